//! Finds the branches that came into a function by inlining.
//!
//! Clang inlines `always_inline` functions even at -O0. Each copy keeps the weights of all calls
//! together, so there they are branch probabilities, and no longer counts.

use std::hash::BuildHasher;

use llheat_flow::{Graph, Node};
use llheat_ir::{Function, Module, Weights};
use llheat_model::Estimate;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::encoding::Observed;

/// The weights that stand at more than one branch of a module, as those of inlined copies do.
pub struct RepeatedWeights(FxHashSet<u64>);

fn hash(weights: &Weights) -> u64 {
    FxBuildHasher.hash_one(&weights.values)
}

impl RepeatedWeights {
    pub fn new(module: &Module) -> Self {
        let blocks = module.functions.iter().flat_map(|function| &function.blocks);
        let mut seen = FxHashSet::default();
        let all = blocks.filter_map(|block| block.terminator.weights.as_deref()).map(hash);
        Self(all.filter(|&weights| !seen.insert(weights)).collect())
    }
}

/// The branches whose name or position is not of this function.
pub fn by_origin(function: &Function) -> Vec<Node> {
    let is_foreign = |&node: &Node| {
        let block = &function.blocks[node];
        let places = block.terminator.position.zip(function.position);
        let has_inliners_suffix =
            |part: &str| part.trim_end_matches(|letter: char| letter.is_ascii_digit()) == "i";
        let targets =
            block.terminator.successors.iter().map(|&to| &function.blocks[to as usize].name);
        block.terminator.weights.is_some()
            && (places.is_some_and(|(at, start)| at.file != start.file || at.line < start.line)
                || targets.flat_map(|name| name.split('.').skip(1)).any(has_inliners_suffix))
    };
    (0..function.blocks.len()).map(Node::new).filter(is_foreign).collect()
}

/// The branches whose weights exceed the flow that the estimate brings to them, provided that the
/// weights of each are repeated elsewhere in the module.
pub fn by_excess(
    function: &Function,
    graph: &Graph,
    observed: &Observed,
    estimate: &Estimate,
    repeated: &RepeatedWeights,
) -> Vec<Node> {
    let mut found = Vec::new();
    for (node, block) in graph.nodes().zip(&function.blocks) {
        let claimed: Option<u64> = graph
            .outgoing(node)
            .iter()
            .try_fold(0u64, |sum, &edge| sum.checked_add(observed.edges[edge]?));
        let brought = estimate.blocks[node]
            .finite()
            .zip(observed.entries)
            .map(|(frequency, entries)| frequency.to_f64() * entries as f64);
        if let (Some(weights), Some(claimed), Some(brought)) =
            (&block.terminator.weights, claimed, brought)
            && claimed as f64 > brought + 0.001
        {
            if !repeated.0.contains(&hash(weights)) {
                return Vec::new();
            }
            found.push(node);
        }
    }
    found
}
