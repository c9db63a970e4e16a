//! Reads unroll counts off the names in optimised IR, for code without duplication factors.
//!
//! The unroller calls the copies of a value `name.1`, `name.2` and so on, and only the last copy
//! of a loop's test stays.

use llheat_ir::Function;
use llheat_model::ControlFlow;
use rustc_hash::{FxHashMap, FxHashSet};

/// The name without its number, and that number.
fn numbered(name: &str) -> Option<(&str, u32)> {
    let (base, number) = name.trim_end_matches(".not").rsplit_once('.')?;
    Some((base, number.parse().ok()?))
}

/// For each loop, the source iterations in one pass, where the names leave no doubt.
pub fn named_steps(function: &Function, control: &ControlFlow) -> Vec<Option<u32>> {
    let ControlFlow { graph, forest, .. } = control;
    let tests: FxHashMap<_, _> = function.test_names.iter().map(|(at, name)| (*at, name)).collect();
    let names = || function.blocks.iter().map(|block| block.name.as_str());
    let with_remainder: FxHashSet<&str> = names()
        .filter_map(|name| name.strip_suffix(".prol").or(name.strip_suffix(".epil")))
        .collect();
    let step = |id| {
        let header = forest.cycle(id).header;
        let mut latches = graph.predecessors(header).filter(|&from| forest.contains(id, from));
        let (latch, header_name) = (latches.next()?, function.blocks[header].name.as_str());
        let is_copied = with_remainder.contains(header_name)
            || latch != header && numbered(&function.blocks[latch].name).is_some();
        // In rustc's names, `_5.1` is also the second half of the pair `_5`.
        let is_local =
            |base: &str| base.strip_prefix('_').is_some_and(|it| it.parse::<u32>().is_ok());
        match tests.get(&latch.0).and_then(|name| numbered(name)) {
            Some((base, 1)) if is_local(base) && !is_copied => None,
            Some((_, last @ 1..)) => last.checked_add(1),
            _ => (!is_copied).then_some(1),
        }
    };
    forest.ids().map(step).collect()
}
