//! Compares timing reports and traces.

use llheat_diff::Comparison;
use llheat_diff::timings::{self, Clock};
use llheat_load::timings::Timings;
use llheat_model::{Diagnostic, Diagnostics};

use super::question::{By, Compared, Run, Sides};

/// `measure` is `wall` or `cpu`. A run has no timings if a filter left nothing of it.
pub fn timings(
    sides: &Sides<Option<Timings>>,
    by: By,
    measure: &str,
    is_filtered: bool,
    diagnostics: &mut Diagnostics,
) -> Result<Compared, Diagnostic> {
    let (clock, measure) = if measure == "cpu" {
        (Clock::Processor, "user and system time")
    } else {
        (Clock::Wall, "wall time")
    };
    let all = || sides.iter().flatten().flat_map(|run| &run.data);
    if all().any(|timings| timings.has_traces) && all().any(|timings| !timings.has_traces) {
        diagnostics
            .warn("traces are compared with reports, which divide the same time differently");
    }
    let costs = |Run { name, data }: &Run<Option<Timings>>| {
        let Some(Timings { sum, .. }) = data else { return Ok(timings::nothing()) };
        let table = sum.passes();
        let run = match by {
            By::Pass => timings::of_passes(&table, clock),
            _ => table
                .total
                .wall
                .map(|total| timings::of_breakdown(&sum.breakdown(by.view()), total)),
        };
        run.ok_or_else(|| {
            Diagnostic::error(format!("{name} has no such times"), "traces have wall time only")
        })
    };
    let [old, new] =
        sides.each_ref().map(|side| side.iter().map(costs).collect::<Result<Vec<_>, _>>());
    let mut runs = [old?, new?];
    if by == By::File && !is_filtered {
        timings::pair_only_files(&mut runs);
    }
    Ok(Compared::new(Comparison::new(&runs[0], &runs[1]), by, measure, diagnostics))
}
