//! Gives calls their names and places.

use std::sync::Arc;

use llheat_ir::TerminatorKind;
use llheat_model::{Body, Program};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::counts::CallCount;
use super::graph::{CallEdge, CallGraph};
use super::replay::{self, Callsite};
use super::targets::Symbols;
use super::{AdviceReason, CallRow, Enclosing, Named};
use crate::Site;

pub fn describe(
    program: &Program,
    graph: &CallGraph,
    sums: Vec<CallCount>,
    reasons: &[AdviceReason],
) -> Vec<CallRow> {
    let name: Arc<str> = program.name.as_str().into();
    let sites: Vec<Site> = graph.functions.par_iter().map(|copies| copies.site(&name)).collect();
    let has_targets = sums.iter().any(|sum| !sum.targets.is_empty());
    let symbols = if has_targets { Symbols::new(program) } else { Symbols::default() };
    let others = other_names(&sums);
    let callers = graph.functions.par_iter().map(|copies| &copies.variants[0].profile.function);
    let parts: Vec<_> = callers.map(replay::parts_by_line).collect();
    let row = |(number, sum): (usize, CallCount)| {
        let (edge, variant, block) = (sum.edge, graph.variant(sum.edge), graph.block(sum.edge));
        let mut site = sites[edge.caller].at(variant.unit, edge.call.position);
        if edge.call.frame.is_some() {
            Named { function: site.function, symbol: site.symbol } =
                others[sum.written_in.symbol].clone();
        }
        let callee = match edge.callee().map(|id| &sites[id]) {
            Some(site) => {
                Some(Named { function: site.function.clone(), symbol: site.symbol.clone() })
            }
            None => edge.symbol().map(|symbol| others[symbol].clone()),
        };
        CallRow {
            site,
            callee,
            block: block.name.clone(),
            is_invoke: block.terminator.kind == TerminatorKind::Invoke
                && block.calls.last().is_some_and(|last| std::ptr::eq(last, edge.call)),
            enclosing: enclosing(graph, edge),
            count: sum.count,
            block_count: sum.block_count,
            is_sampled: sum.is_sampled,
            frequency: variant.frequency(edge.block).filter(|_| sum.copies == 1),
            hotness: sum.hotness,
            reason: reasons[number].clone(),
            copies: sum.copies,
            quality: sum.quality,
            decision: None,
            number,
            callee_id: edge.callee(),
            callsite: Callsite::new(edge.call, sum.written_in, &parts[edge.caller]),
            targets: symbols.targets(sum.targets),
        }
    };
    sums.into_par_iter().enumerate().map(row).collect()
}

/// The names that no function's site has ready. Demangling is dear, so each is done once.
fn other_names<'r>(sums: &[CallCount<'r>]) -> FxHashMap<&'r str, Named> {
    let callees =
        sums.iter().filter(|sum| sum.edge.callee().is_none()).filter_map(|sum| sum.edge.symbol());
    let inlined = sums.iter().filter(|sum| sum.edge.call.frame.is_some());
    let symbols: FxHashSet<&str> =
        callees.chain(inlined.map(|sum| sum.written_in.symbol)).collect();
    symbols.into_par_iter().map(|symbol| (symbol, Named::new(symbol))).collect()
}

fn enclosing(graph: &CallGraph, edge: &CallEdge) -> Option<Enclosing> {
    let profile = graph.variant(edge).profile;
    let loops = &profile.loops;
    let outwards = std::iter::successors(loops.innermost[edge.block], |&id| loops.list[id].parent);
    let written = outwards.map(|id| &loops.list[id]).find(|written| written.body != Body::Never)?;
    Some(Enclosing {
        header: profile.function.blocks[written.header].name.clone(),
        line: written.position.map(|at| at.line),
        depth: written.depth,
    })
}
