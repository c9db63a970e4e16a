//! Reads a perf.data, and words what is amiss with it.

use std::os::unix::fs::{FileExt, MetadataExt};

use llheat_model::text::{number, percent};
use llheat_model::{Diagnostic, Diagnostics};
use llheat_perf::data::{self, Depth, Event, PerfData};
use llheat_perf::{Binaries, WarmUp};

use super::samples::SampleFilter;
use crate::File;

/// The linker gathers the counted modules of a program here.
const COUNTERS_SECTION: &str = "llheat_modules";

/// A smaller share of lost samples is within the error of sampling.
const NOTABLE_LOSS: f64 = 0.01;

/// A perf.data, of whose samples only the chosen are left. There is at least one.
pub struct ChosenSamples {
    pub recording: PerfData,
    pub event: Event,
    /// Opens the recording's files, with those that the unwinder needed open already.
    pub binaries: Binaries,
    /// Of all samples that were taken, the share that perf lost.
    pub lost: f64,
}

pub fn read(
    file: &File,
    parts: &[&File],
    filter: &SampleFilter,
    depth: Depth,
    warm_up: WarmUp,
    diagnostics: &mut Diagnostics,
) -> Result<ChosenSamples, Diagnostic> {
    let open = |file: &File| file.seekable().map_err(|error| file.unreadable(&error));
    let parts = parts.iter().copied().map(open).collect::<Result<_, _>>()?;
    let mut binaries = Binaries::new(filter.search(), file.modified());
    binaries.warm_up = warm_up;
    binaries.recorded_by = file.path.metadata().ok().map(|found| found.uid());
    let mut recording = data::read(open(file)?, parts, depth, &mut binaries)
        .map_err(|error| Diagnostic::error(&error, error.help()))?;
    let (whole, mut end) = (open(file)?, [0; data::KILLED_MARK.len()]);
    let start = whole.metadata().ok().and_then(|found| found.len().checked_sub(end.len() as u64));
    if start.is_some_and(|start| whole.read_exact_at(&mut end, start).is_ok())
        && end == *data::KILLED_MARK
    {
        diagnostics.push(Diagnostic::incomplete("its command was killed"));
    }
    let taken: u64 = recording.samples.iter().map(|samples| samples.count).sum();
    let lost = recording.lost as f64 / (recording.lost as f64 + taken as f64);
    let event = filter.apply(&mut recording, diagnostics)?;
    let mut data = ChosenSamples { recording, event, binaries, lost };
    data.warn(diagnostics);
    if !filter.expects_counters {
        data.warn_of_counters(diagnostics);
    }
    Ok(data)
}

impl ChosenSamples {
    fn warn(&self, diagnostics: &mut Diagnostics) {
        let Self { recording, event, lost, .. } = self;
        diagnostics.extend(recording.damage.iter().map(|damage| {
            Diagnostic::incomplete(format!("{damage}; these are the samples it has"))
        }));
        if recording.lost > 0 {
            let (share, count) = (percent(*lost), number(recording.lost));
            let message =
                format!("perf lost {share} of the samples ({count}); record at a lower frequency");
            diagnostics.push(if *lost < NOTABLE_LOSS {
                Diagnostic::warning(message)
            } else {
                Diagnostic::incomplete(message)
            });
        }
        if event.has_branch_records {
            diagnostics.warn("its branch records (LBR, BRBE) are not read, only its samples");
        }
        if recording.has_deferred_chains {
            diagnostics.push(Diagnostic::incomplete(
                "its deferred call chains are not read, so stacks lack their user parts; record without `defer`",
            ));
        }
        if recording.has_trace {
            diagnostics.warn("its processor trace is not read; `perf inject --itrace` converts it");
        }
        if recording.files.iter().all(|(_, file)| file.build_id.is_none()) {
            diagnostics
                .warn("it has no build ids, so only its date can tell that a binary was rebuilt");
        }
    }

    fn warn_of_counters(&mut self, diagnostics: &mut Diagnostics) {
        let Self { recording, binaries, .. } = self;
        let mut has_samples = vec![false; recording.files.iter().count()];
        recording
            .samples
            .iter()
            .for_each(|samples| has_samples[recording.leaf(samples).file.index()] = true);
        for (id, file) in recording.files.iter().filter(|(id, _)| has_samples[id.index()]) {
            if matches!(binaries.open(id, file), Some(Ok(binary)) if binary.has_section(COUNTERS_SECTION))
            {
                let what = "was built with llheat's counters, which are in these times; rebuild it without them";
                diagnostics.warn(format!("{} {what}", file.path.display()));
            }
        }
    }
}
