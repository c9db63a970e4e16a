//! `llheat functions` on profiles.

use std::cmp::Ordering;
use std::collections::HashSet;

use llheat_analysis::thresholds::Policy;
use llheat_model::Quality;
use llheat_report::Options;
use llheat_report::profile::{self, Overview, ProfileRow};

use super::rows::{self, Part};
use super::{Rivals, are_profiles, find, programs, sum};
use crate::arguments::{Inputs, Table};
use crate::failure::{Failure, Status};
use crate::found::{Found, falling};
use crate::functions::{FunctionKey, Functions};
use crate::inputs::Reader;
use crate::selection;

/// `None` if the inputs are not profiles.
pub fn functions(arguments: &Functions) -> Result<Option<Status>, Failure> {
    let Functions { inputs, table: Table { format, selection }, sort, cutoffs, .. } = arguments;
    if !are_profiles(&inputs.paths, Rivals::RecordingsAndIr) {
        return Ok(None);
    }
    let (mut reader, mut warnings) = (Reader::new(), Vec::new());
    let parts = read_parts(inputs, cutoffs.policy(), &mut reader, &mut warnings);
    if parts.is_empty() {
        return Ok(Some(Status::FAILED));
    }
    let (overviews, rows): (Vec<Overview>, Vec<_>) =
        parts.into_iter().map(|part| (part.overview, part.rows)).unzip();
    let mut rows: Vec<ProfileRow> = rows.into_iter().flatten().collect();
    warnings.extend(selection::filter(&mut rows, selection));

    let beside = profile::beside(&overviews);
    let mut found =
        Found { programs: Vec::new(), rows, head: Vec::new(), beside, warnings, reader };
    found.sort(|a, b| compare(*sort, a, b).then_with(|| heat(b).cmp(&heat(a))));
    let shown = found.rows.iter().take(format.top(selection.top).unwrap_or(usize::MAX));
    let shown: HashSet<&str> = shown.map(|row| &*row.site.program).collect();
    let is_shown = |it: &&Overview| overviews.len() == 1 || shown.contains(&*it.program);
    found.head = profile::head(&overviews.iter().filter(is_shown).collect::<Vec<_>>());
    found.print(*format, selection.top, Options::default(), |_, _| Ok(())).map(Some)
}

/// Each program's functions and summary. What cannot be read is reported to `reader`.
fn read_parts(
    inputs: &Inputs,
    policy: Policy,
    reader: &mut Reader,
    warnings: &mut Vec<String>,
) -> Vec<Part> {
    let paths: Vec<_> = inputs.paths.iter().map(|path| (path.as_path(), 1)).collect();
    let mut parts = Vec::new();
    for program in programs::group(find(&paths, None, reader), inputs.suite) {
        match sum(&program.inputs, reader) {
            Ok(Some(mut summed)) => {
                warnings.append(&mut summed.warnings);
                parts.extend(rows::parts(&program.name, &summed, policy));
            }
            Ok(None) => {}
            Err(failure) => reader.fail(failure),
        }
    }
    parts
}

/// A profile does not know instructions, so work gives way to llvm-profdata's orders: by the
/// largest counter, and for samples by the total.
fn heat(row: &ProfileRow) -> (Option<u128>, Option<u128>) {
    let max_count = row.max_count.map(u128::from);
    if matches!(row.quality, Quality::Inferred(_)) {
        (row.total, max_count)
    } else {
        (max_count, row.total)
    }
}

fn compare(key: FunctionKey, a: &ProfileRow, b: &ProfileRow) -> Ordering {
    match key {
        FunctionKey::Work => Ordering::Equal,
        FunctionKey::Share => falling(a.share, b.share),
        FunctionKey::Entries => b.entries.cmp(&a.entries),
        FunctionKey::MaxCount => b.max_count.cmp(&a.max_count),
        FunctionKey::Function => a.site.function.cmp(&b.site.function),
        FunctionKey::Source => a.site.order().cmp(&b.site.order()),
    }
}
