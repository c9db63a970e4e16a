//! Tells what a file holds from its first bytes. No other code asks that.

use std::path::Path;

use llheat_ir::container;
use llheat_profile::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One of the files with counts in a recording.
    Recording,
    IrText,
    Bitcode,
    /// An object file, a program or an archive, which may have bitcode in it.
    Object(container::Kind),
    Profile(Format),
    Remarks(llheat_remarks::Format),
    Trace,
    /// Text with a timing report near its start.
    TimingReport,
    PerfData,
    /// The output of `perf script` or `perf report`, or folded stacks.
    PerfText,
    /// Compressed by this program, in a format that is not read.
    Packed(&'static str),
    /// Of another program.
    Json,
    /// Any other text. It may yet be a log in which a timing report comes late.
    Text,
    Binary,
}

llheat_model::named! {
    /// What files can tell. Of what a folder holds, the earlier is the likelier to be meant.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Subject {
        Recording = "a recording",
        Perf = "a perf profile",
        Timings = "a timing report or trace",
        Ir = "LLVM IR",
        Profiles = "an LLVM profile",
        Remarks = "a file of remarks",
    }
}

impl Kind {
    /// For the formats that have a magic number.
    pub(crate) fn of_binary(head: &[u8]) -> Option<Self> {
        let profile = llheat_profile::sniff(head).map(Self::Profile);
        Some(match (head, container::sniff(head)) {
            (_, Some(container::Kind::Bitcode)) => Self::Bitcode,
            (_, Some(container)) => Self::Object(container),
            ([0xFD, b'7', b'z', b'X', b'Z', 0, ..], _) => Self::Packed("xz"),
            ([b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..], _) => Self::Packed("bzip2"),
            _ if llheat_count::recording::is_counts_head(head) => Self::Recording,
            _ if llheat_perf::data::is_perf_data(head) => Self::PerfData,
            _ => {
                let remarks = llheat_remarks::sniff(head).map(Self::Remarks);
                profile.or(remarks).filter(|kind| !kind.is_text())?
            }
        })
    }

    /// `head` is plain UTF-8, and may end in mid-line.
    pub(crate) fn of_text(head: &[u8]) -> Self {
        if llheat_ir::text::sniff(head) {
            Self::IrText
        } else if llheat_timing::is_trace(head) {
            Self::Trace
        } else if let Some(format) = llheat_remarks::sniff(head) {
            Self::Remarks(format)
        } else if let Some(format) = text_profile(head) {
            Self::Profile(format)
        } else if llheat_timing::has_report_marks(head) {
            Self::TimingReport
        } else if is_binary(head) {
            Self::Binary
        } else if llheat_perf::text::Format::of(&String::from_utf8_lossy(head)).is_some() {
            Self::PerfText
        } else if is_json(head) {
            Self::Json
        } else {
            Self::Text
        }
    }

    /// A file of such a name whose content tells nothing is damaged, and must not be passed over.
    pub(crate) fn of_name(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let name = name.strip_suffix(".gz").or(name.strip_suffix(".zst")).unwrap_or(name);
        Some(match name.rsplit_once('.')? {
            _ if llheat_count::recording::is_counts_path(path) => Self::Recording,
            (_, "ll" | "bc") => Self::IrText,
            (_, "profraw") => Self::Profile(Format::Raw),
            (_, "profdata") => Self::Profile(Format::Indexed),
            (_, "proftext") => Self::Profile(Format::Text),
            (stem, "yaml") if stem.ends_with(".opt") || stem.ends_with(".opt.ld") => {
                Self::Remarks(llheat_remarks::Format::Yaml)
            }
            _ => return None,
        })
    }

    /// Whether its bytes are decoded as text. A log may start with anything, so `Binary` is too.
    pub fn is_text(self) -> bool {
        match self {
            Self::Profile(format) => matches!(format, Format::Text | Format::SampleText),
            Self::Remarks(format) => format == llheat_remarks::Format::Yaml,
            Self::Recording
            | Self::Bitcode
            | Self::Object(_)
            | Self::PerfData
            | Self::Packed(_) => false,
            _ => true,
        }
    }

    /// `None` where the start of the file does not tell.
    pub fn subject(self) -> Option<Subject> {
        match self {
            Self::Recording => Some(Subject::Recording),
            Self::IrText | Self::Bitcode => Some(Subject::Ir),
            Self::Profile(_) => Some(Subject::Profiles),
            Self::Remarks(_) => Some(Subject::Remarks),
            Self::Trace | Self::TimingReport => Some(Subject::Timings),
            Self::PerfData | Self::PerfText => Some(Subject::Perf),
            Self::Object(_) | Self::Packed(_) | Self::Json | Self::Text | Self::Binary => None,
        }
    }
}

impl Subject {
    pub const ALL: [Self; 6] =
        [Self::Recording, Self::Perf, Self::Timings, Self::Ir, Self::Profiles, Self::Remarks];

    /// What to do with such an input, for a user who gave it to the wrong command.
    pub fn use_of(self) -> &'static str {
        match self {
            Self::Recording | Self::Ir => "give it to `llheat loops`",
            Self::Perf => "give it to `llheat tree` or `llheat annotate`",
            Self::Timings => "give it to `llheat passes`",
            Self::Profiles => "it has no code; make a recording of it with `llheat import`",
            Self::Remarks => "give it to `llheat loops` or `llheat calls`, together with counts",
        }
    }

    pub fn how_to_make(self) -> &'static str {
        match self {
            Self::Recording => {
                "make one with `llheat run`, or by running a program built with `llheat cc`"
            }
            Self::Perf => "make a profile with `llheat record -- COMMAND`",
            Self::Timings => {
                "make one with -ftime-trace or -ftime-report (clang, GCC), -time-passes (opt, llc) or \
                 -Z time-passes (rustc), or let `llheat passes --build CMD` do it. Reports go to stderr: 2>&1"
            }
            Self::Ir => {
                "make a recording with `llheat run`, or IR with clang -emit-llvm, -flto or -fembed-bitcode"
            }
            Self::Profiles => {
                "run a program built with -fprofile-generate or -fprofile-instr-generate; \
                 LLVM_PROFILE_FILE says where it writes"
            }
            Self::Remarks => {
                "compile with -O2 -fsave-optimization-record, or use `llheat run --remarks`"
            }
        }
    }
}

fn text_profile(head: &[u8]) -> Option<Format> {
    // A column of numbers below a title begins just as a counted profile without comments does.
    let is_sure = || {
        head.starts_with(b":")
            || memchr::memmem::find(head, b"# Func Hash").is_some()
            || llheat_profile::read(head).is_ok()
    };
    llheat_profile::sniff(head).filter(|&format| format != Format::Text || is_sure())
}

/// A log may have a stray control character, but not one in a hundred.
fn is_binary(head: &[u8]) -> bool {
    let controls = head.iter().filter(|byte| matches!(byte, 0..=6 | 16..=26)).count();
    controls > 1 + head.len() / 100
}

fn is_json(head: &[u8]) -> bool {
    let mut signs = head.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!((signs.next(), signs.next()), (Some(b'{' | b'['), Some(b'{' | b'"' | b']' | b'}')))
}
