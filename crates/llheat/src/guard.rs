//! Keeps an output from replacing a file that the user would miss, as in `--html *.c`.

use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use llheat_load::{File, Kind, is_stdio};
use llheat_model::{Diagnostic, is_source_name};
use llheat_perf::text::Format as PerfFormat;
use llheat_profile::Format;

/// Its first sample type, which names strings 1 and 2.
const PPROF_START: &str = "\n\x04\x08\x01\x10\x02";

/// From the captions and the CSV of `tree`.
const TABLE_SIGNS: [&str; 6] = [
    "the one that it hangs from",
    "Total is with callees",
    "function,self,total,",
    "name,wall,user,",
    " passes. From ",
    " passes**. From ",
];

/// What a command writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Page,
    Replay,
    PerfData,
    /// A merged profile of any kind.
    Profile,
    SampleProfile,
    FlameGraph,
    Folded,
    Pprof,
    Rows(llheat_table::Format),
}

impl Product {
    /// A file whose content tells nothing may be replaced if its name ends so.
    fn suits(self, ending: &str) -> bool {
        let endings: &[&str] = match self {
            Self::Page => &["html", "htm"],
            Self::Replay => &["", "replay"],
            Self::PerfData => &["data"],
            Self::Profile | Self::SampleProfile => &["profdata", "proftext", "prof", "afdo"],
            Self::FlameGraph => &["svg"],
            Self::Folded => &["", "txt", "folded"],
            Self::Pprof => &["gz", "pb", "pprof"],
            Self::Rows(llheat_table::Format::Markdown) => &["md", "markdown"],
            Self::Rows(_) => &["", "txt", "log", "out"],
        };
        endings.iter().any(|known| known.eq_ignore_ascii_case(ending))
    }

    /// Fails if `output` is one of `inputs`, or a file that is not of this kind. Call it before the work.
    pub fn check<'a>(
        self,
        output: &Path,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<(), Diagnostic> {
        let Some(old) = output.metadata().ok().filter(|old| old.is_file() && !is_stdio(output))
        else {
            return Ok(());
        };
        let is_same = |input: &Path| {
            let input = if is_stdio(input) { Path::new("/dev/stdin") } else { input };
            input.metadata().is_ok_and(|input| (input.dev(), input.ino()) == (old.dev(), old.ino()))
        };
        let obstacle = match inputs.into_iter().any(is_same) {
            true => Some("an input"),
            false => self.other_kind(output).filter(|_| old.len() > 0),
        };
        obstacle.map_or(Ok(()), |what| {
            Err(Diagnostic::usage(
                format!("the output would replace {}, which is {what}", output.display()),
                "give the output another name, or remove that file first",
            ))
        })
    }

    /// What the file is, unless this product may take its place.
    fn other_kind(self, path: &Path) -> Option<&'static str> {
        // Through a symbolic link, it is the target that would be lost.
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        if is_source_name(&target) {
            return Some("a source file");
        }
        let Ok(file) = File::open(&target) else { return Some("a file that cannot be read") };
        let mut head = Vec::new();
        _ = file.stream().and_then(|stream| stream.take(4096).read_to_end(&mut head));
        let head = String::from_utf8_lossy(&head);
        let opens = |start: &str| {
            head.trim_start().get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
        };
        let is_suited = self.suits(&target.extension().unwrap_or_default().to_string_lossy());
        let is_rows = matches!(self, Self::Rows(_));
        let (is_own, what) = match file.kind {
            Kind::Object(_) => (false, "a program or an object file"),
            _ if opens("#!") => (false, "a script"),
            _ if opens("<!doctype html") || opens("<html") => (
                self == Self::Page && head.contains(r#"name="generator" content="llheat"#),
                "another web page",
            ),
            _ if opens("<svg") || opens("<?xml") => (
                self == Self::FlameGraph && head.contains("Click a box to zoom in"),
                "other SVG or XML",
            ),
            _ if head.starts_with(PPROF_START) => (self == Self::Pprof, "a pprof profile"),
            _ if opens("llheat: '") => (self == Self::Replay, "a replay file"),
            Kind::PerfData => (self == Self::PerfData, "a perf profile"),
            // Our own table of a tree can look like a paste from perf.
            Kind::PerfText | Kind::Text
                if is_rows && TABLE_SIGNS.iter().any(|sign| head.contains(sign)) =>
            {
                (true, "")
            }
            Kind::Text if opens("# ") => (false, "a document"),
            Kind::PerfText => (
                self == Self::Folded && PerfFormat::of(&head) == Some(PerfFormat::Folded),
                "a perf profile",
            ),
            Kind::Profile(Format::Raw) => (false, "a raw profile"),
            Kind::Profile(Format::SampleText | Format::SampleBinary) => {
                (matches!(self, Self::Profile | Self::SampleProfile), "a sample profile")
            }
            Kind::Profile(Format::Indexed | Format::Text) => {
                (self == Self::Profile, "an LLVM profile")
            }
            Kind::Json => (is_rows && head.contains(r#""kind""#), "JSON of another kind"),
            Kind::Binary => (is_suited && !is_rows, "of another kind"),
            Kind::Text => (is_suited, "text of another kind"),
            kind => (false, kind.subject().map_or("of another kind", |subject| subject.name())),
        };
        (!is_own).then_some(what)
    }
}
