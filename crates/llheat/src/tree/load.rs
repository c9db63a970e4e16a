//! From a path to a profile of named stacks, whatever kind of perf input it is.

use std::io::Read;
use std::path::Path;

use llheat_perf::data::{self, CallGraph, Depth, Event};
use llheat_perf::naming::{self, Gaps};
use llheat_perf::text::{self, Format};
use llheat_perf::{Profile, Split, WarmUp};
use llheat_report::text::percent;

use super::choice::{Choice, no_thread_matches};
use super::open::{Input, Opened, RECORD_HELP};
use crate::failure::Failure;
use crate::inputs::text::decode_ir;

/// Fewer cut stacks are in the tree and the JSON, but not worth a warning.
const NOTABLE_SHARE: f64 = 0.01;
/// Nor is a stray sample or two, unless the whole has hardly more.
const STRAY_SAMPLES: f64 = 2.0;
const MOST_STRAY_SHARE: f64 = 0.1;

#[derive(Clone, Copy)]
pub struct Detail {
    pub inline_frames: bool,
    /// Whether to find the classes of a stripped compiler's passes, which `Profile::by_pass` needs.
    pub classes: bool,
    pub split: Split,
}

impl Default for Detail {
    fn default() -> Self {
        Self { inline_frames: true, classes: true, split: Split::None }
    }
}

pub struct Loaded {
    /// With whole names. `simplified` gives what `tree` shows.
    pub profile: Profile,
    /// The share of all samples that perf lost, if the input tells.
    pub lost: Option<f64>,
    /// They have not been printed.
    pub warnings: Vec<String>,
}

/// Whether a file that begins so is a perf.data, `perf script` output, folded stacks or a report.
/// 64 KB are enough to tell.
pub fn is_perf_input(start: &[u8]) -> bool {
    data::is_perf_data(start) || Format::of(&String::from_utf8_lossy(&decode_ir(start))).is_some()
}

/// `path` is a file, a folder or `-`.
pub fn load(path: &Path, choice: &Choice, detail: Detail) -> Result<Loaded, Failure> {
    let mut input = Input::open(path)?;
    if input.is_perf_data() {
        let name = input.name.clone();
        let warm_up =
            if detail.inline_frames { WarmUp::SymbolsAndInlineFrames } else { WarmUp::Symbols };
        return Ok(of_recording(&name, input.read(choice, Depth::Stacks, warm_up)?, detail));
    }
    let Input { name, mut file, .. } = input;
    let mut bytes = Vec::new();
    let loaded = file.read_to_end(&mut bytes).map_err(|it| (it.to_string(), RECORD_HELP.into()));
    let loaded =
        loaded.and_then(|_| of_text(&String::from_utf8_lossy(&decode_ir(&bytes)), choice, detail));
    let mut loaded =
        loaded.map_err(|(what, help)| Failure::new(format!("{name}: {what}"), help))?;
    loaded.warnings.iter_mut().for_each(|warning| *warning = format!("{name}: {warning}"));
    Ok(loaded)
}

fn of_recording(name: &str, opened: Opened, detail: Detail) -> Loaded {
    let Opened { recording, event, mut binaries, lost, mut warnings } = opened;
    let Detail { inline_frames, classes, split } = detail;
    let options = naming::Options { inline_frames, classes, split };
    let (profile, gaps) = naming::profile(&recording, &event, &mut binaries, options);
    if event.call_graph == CallGraph::None {
        warnings.push(format!("{name}: it has no call stacks; `llheat record` records them"));
    }
    warnings.extend(gap_warnings(name, &event, &profile, gaps));
    Loaded { profile, lost: Some(lost), warnings }
}

fn gap_warnings(name: &str, event: &Event, profile: &Profile, gaps: Gaps) -> Vec<String> {
    let files = gaps.files.iter().map(|(why, share)| {
        format!("{why}; its frames, on {} of the stacks, have no names", percent(*share))
    });
    let mut warnings: Vec<String> = files.chain(gaps.notes).collect();
    let binary = gaps.lacks_unwind_table.as_deref().unwrap_or("a binary");
    let no_table = format!(
        "the code at which they end, mostly in {binary}, is missing or has no unwind table"
    );
    let cuts = [
        (gaps.too_deep, why_too_deep(event)),
        (gaps.no_unwind_table, &no_table),
        (gaps.no_frame_pointer, "the code keeps no frame pointers; `llheat record` needs none"),
    ];
    for (share, why) in cuts.into_iter().filter(|cut| is_notable(cut.0, profile)) {
        let share = percent(share);
        warnings.push(format!(
            "{name}: {share} of the stacks are cut, and their callers' totals too low, as {why}"
        ));
    }
    warnings
}

fn why_too_deep(event: &Event) -> &'static str {
    match event.call_graph {
        CallGraph::Dwarf if event.stack_bytes < data::MAX_STACK_BYTES.into() => {
            "perf kept only the top of the stack; `llheat record` keeps 64 KB"
        }
        CallGraph::Dwarf => "they are deeper than 64 KB, which is the most that the kernel copies",
        _ => {
            "they have more frames than the kernel follows; see `sysctl kernel.perf_event_max_stack`"
        }
    }
}

fn is_notable(share: f64, profile: &Profile) -> bool {
    let samples = (share * profile.total.samples as f64).round();
    let is_stray = profile.counts_samples && samples <= STRAY_SAMPLES && share < MOST_STRAY_SHARE;
    share >= NOTABLE_SHARE && !is_stray
}

/// An error is what is wrong, and what to do.
fn of_text(text: &str, choice: &Choice, detail: Detail) -> Result<Loaded, (String, String)> {
    let kinds = "it is no perf.data, `perf script` output, folded stacks or `perf report` tree";
    let format = Format::of(text).ok_or((kinds.into(), RECORD_HELP.into()))?;
    if format != Format::Script && (choice.filters_threads() || detail.split != Split::None) {
        let help = "choose or split them in a perf.data or in `perf script` output";
        return Err(("it does not tell processes and threads apart".into(), help.into()));
    }
    let (Detail { inline_frames, split, .. }, takes) = (detail, &|it: &_| choice.takes(it));
    let mut read = format.read(text, &text::Options { takes, split, inline_frames });
    read.profiles.retain(|(profile, _)| profile.has_stacks() || !profile.listed.is_empty());
    if read.profiles.is_empty() && !read.threads.is_empty() {
        return Err(no_thread_matches(&read.threads));
    }
    let events = read.profiles.iter().map(|it| it.0.event.as_deref().unwrap_or("an unnamed event"));
    let (at, several) =
        choice.pick(&events.collect::<Vec<_>>()).map_err(|it| (it, RECORD_HELP.into()))?;
    let (profile, mut warnings) = read.profiles.swap_remove(at);
    warnings.extend(several);
    let cut = profile.cut_share();
    if is_notable(cut, &profile) {
        warnings.push(format!(
            "{} of the stacks are cut, and their callers' totals too low",
            percent(cut)
        ));
    }
    Ok(Loaded { profile, lost: None, warnings })
}
