//! Decides whether a step made the error grow.

use llheat_model::audit::{BlockCounts, Finding};

use crate::cause;
use crate::hot::Subject;
use crate::state::Measured;
use crate::steps::Step;

/// Of the error of the functions that a step changed.
const LEAST_GROWTH: f64 = 0.02;
/// Of all block runs.
const LEAST_ADDED: f64 = 0.002;
const MOST_BLOCKS: usize = 50;

pub struct Suspect<'a> {
    pub step: &'a Step,
    pub after: &'a Measured,
}

/// `states` follow the pipeline.
pub fn suspects<'a>(subject: &Subject, states: &'a [Measured], total: f64) -> Vec<Suspect<'a>> {
    let grown =
        states.windows(2).filter(|pair| growth(subject, &pair[0], &pair[1], total).is_some());
    grown
        .filter_map(|pair| Some(Suspect { step: pair[1].state.step.as_ref()?, after: &pair[1] }))
        .collect()
}

/// The function that is most to blame, and the error that was added. The inliner changes callees too.
fn growth<'a>(
    subject: &'a Subject,
    before: &Measured,
    after: &Measured,
    total: f64,
) -> Option<(&'a str, f64)> {
    let branches = |side: &Measured, symbol: &str| {
        side.state.functions.get(symbol).map(|own| own.branches(0.0))
    };
    let changed = Vec::from_iter(
        subject.steady().filter(|symbol| branches(before, symbol) != branches(after, symbol)),
    );
    let [old, new] = [before, after].map(|side| side.totals(changed.iter().copied()));
    let noise = changed.iter().map(|&symbol| subject.noise[symbol]).fold(0.0, f64::max);
    let (growth, more_wrong) = (new.error() - old.error(), |symbol| {
        after.totals([symbol]).wrong - before.totals([symbol]).wrong
    });
    // A callee whose profile was right may be gone, and that adds nothing.
    let added = (growth * new.actual).min(new.wrong) / total;
    let worst = changed
        .into_iter()
        .filter(|&symbol| after.totals([symbol]).wrong > 0.0)
        .max_by(|a, b| more_wrong(*a).total_cmp(&more_wrong(*b)))?;
    (growth >= LEAST_GROWTH + 2.0 * noise && (added >= LEAST_ADDED || subject.is_named))
        .then_some((worst, added))
}

/// `None` if the state just before the step clears it.
pub fn finding(
    subject: &Subject,
    Suspect { step, after }: &Suspect,
    before: &Measured,
    total: f64,
) -> Option<Finding> {
    let (symbol, added) = growth(subject, before, after, total)?;
    let function = &after.state.functions[symbol].function;
    let file = |at: Option<llheat_ir::Position>| {
        at.map(|at| subject.module.path_of(&after.state.files[at.file.0 as usize]))
    };
    let mut blocks = Vec::from_iter(
        function
            .blocks
            .iter()
            .zip(after.blocks(symbol))
            .filter(|(_, (expected, actual))| expected != actual),
    );
    blocks.sort_by_key(|&(_, (expected, actual))| std::cmp::Reverse(expected.abs_diff(actual)));
    let blocks = blocks.into_iter().take(MOST_BLOCKS).map(|(block, (expected, actual))| {
        let at = block.position.or(block.terminator.position);
        BlockCounts {
            block: block.name.to_string(),
            file: file(at),
            line: at.map(|at| at.line),
            actual,
            expected,
        }
    });
    Some(Finding {
        pass: step.pass.clone(),
        symbol: symbol.into(),
        file: file(function.position),
        line: function.position.map(|at| at.line),
        step: after.state.number,
        error_before: before.totals([symbol]).error(),
        error_after: after.totals([symbol]).error(),
        added,
        cause: cause::of(symbol, &step.pass, before, after),
        blocks: blocks.collect(),
        reproducer: None,
        reproduces: false,
    })
}
