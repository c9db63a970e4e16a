//! Gives the stacks of a perf.data or of a text their names, and words where they are cut.

use llheat_model::text::percent;
use llheat_model::{Diagnostic, Diagnostics};
use llheat_perf::data::{self, CallGraph, Event};
use llheat_perf::text::{self, Format};
use llheat_perf::{Profile, Split, Unit, naming};

use super::data::ChosenSamples;
use super::samples::SampleFilter;
use crate::Subject;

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
    /// Whether a text that cannot be split is read whole, instead of being refused.
    pub may_stay_whole: bool,
}

impl Default for Detail {
    fn default() -> Self {
        Self { inline_frames: true, classes: true, split: Split::None, may_stay_whole: false }
    }
}

pub struct Stacks {
    /// With whole names. `simplified` gives what `tree` shows.
    pub profile: Profile,
    /// The samples behind it, if the input is a perf.data.
    pub data: Option<ChosenSamples>,
}

pub fn of_data(mut data: ChosenSamples, detail: Detail, diagnostics: &mut Diagnostics) -> Stacks {
    let Detail { inline_frames, classes, split, .. } = detail;
    let options = naming::Options { inline_frames, classes, split };
    let (profile, gaps) =
        naming::profile(&data.recording, &data.event, &mut data.binaries, options);
    if data.event.call_graph == CallGraph::None {
        diagnostics.warn("it has no call stacks; `llheat record` records them");
    }
    diagnostics.warn_all(gaps.files.iter().map(|(why, share)| {
        format!("{why}; its frames, on {} of the stacks, have no names", percent(*share))
    }));
    diagnostics.warn_all(gaps.notes);
    let binary = gaps.lacks_unwind_table.as_deref().unwrap_or("a binary");
    let no_table = format!(
        "the code at which they end, mostly in {binary}, is missing or has no unwind table"
    );
    let causes = [
        (gaps.too_deep, why_too_deep(&data.event)),
        (gaps.no_unwind_table, &no_table),
        (gaps.no_frame_pointer, "the code keeps no frame pointers; `llheat record` needs none"),
    ];
    for (share, why) in causes {
        diagnostics
            .warn_all(cut_stacks(share, &profile).map(|warning| format!("{warning}, as {why}")));
    }
    Stacks { profile, data: Some(data) }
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

/// `None` if they are too few to matter.
fn cut_stacks(share: f64, profile: &Profile) -> Option<String> {
    let samples = (share * profile.total.samples as f64).round();
    let is_stray = profile.counts_samples && samples <= STRAY_SAMPLES && share < MOST_STRAY_SHARE;
    (share >= NOTABLE_SHARE && !is_stray).then(|| {
        format!("{} of the stacks are cut, and their callers' totals too low", percent(share))
    })
}

pub fn of_text(
    text: &str,
    filter: &SampleFilter,
    detail: Detail,
    diagnostics: &mut Diagnostics,
) -> Result<Stacks, Diagnostic> {
    if !text.trim().contains('\n') && text.trim().contains('\r') {
        let message = "line 1: its lines end in carriage returns alone";
        return Err(Diagnostic::error(message, "turn them into line feeds: tr '\\r' '\\n'"));
    }
    let format = Format::of(text).ok_or_else(|| {
        let message =
            "it is no perf.data, `perf script` output, folded stacks or `perf report` tree";
        Diagnostic::error(message, Subject::Perf.how_to_make())
    })?;
    if format != Format::Script
        && (filter.filters_threads() || (detail.split != Split::None && !detail.may_stay_whole))
    {
        let help = "choose or split them in a perf.data or in `perf script` output";
        return Err(Diagnostic::error("it does not tell processes and threads apart", help));
    }
    let (Detail { inline_frames, split, .. }, takes) = (detail, &|thread: &_| filter.takes(thread));
    let mut read = format.read(text, &text::Options { takes, split, inline_frames });
    if let Some(line) = read.out_of_memory_at {
        let message =
            format!("line {line}: there is not enough memory for so many different stacks");
        return Err(Diagnostic::error(message, "give fewer stacks, or allow llheat more memory"));
    }
    read.profiles.retain(|(profile, _)| profile.has_stacks() || !profile.listed.is_empty());
    if read.profiles.is_empty() && !read.threads.is_empty() {
        return Err(filter.no_thread_matches(read.threads.iter()));
    }
    let events = read
        .profiles
        .iter()
        .map(|(profile, _)| profile.event.as_deref().unwrap_or("an unnamed event"));
    let (places, name) = filter.pick(&events.collect::<Vec<_>>(), diagnostics)?;
    let (mut profile, mut warnings) = std::mem::take(&mut read.profiles[places[0]]);
    for &at in &places[1..] {
        let (other, more) = &mut read.profiles[at];
        if [profile.unit, other.unit].contains(&Unit::Relative) {
            let message = "it has shares for each kind of core, and no counts by which to add them";
            return Err(Diagnostic::error(message, "choose one by its whole name, with --event"));
        }
        profile.absorb(other);
        profile.event = Some(name.clone());
        warnings.extend(more.drain(..).filter(|it| !warnings.contains(it)).collect::<Vec<_>>());
    }
    diagnostics.warn_all(warnings.into_iter().chain(cut_stacks(profile.cut_share(), &profile)));
    Ok(Stacks { profile, data: None })
}
