//! Works out how a module's counts were turned into weights, and undoes it.

use llheat_flow::{Edge, Graph, Node};
use llheat_ir::{Function, Module, ProfileKind, TerminatorKind, Traits, Weights};
use llheat_model::{ControlFlow, ProfileUse};

use crate::equations::{Assume, Equations};

/// A branch's counts are divided by the least number that brings its largest below this.
const WEIGHT_LIMIT: u64 = u32::MAX as u64;
/// A branch whose largest weight is less cannot have been divided.
const LEAST_SCALED: u64 = WEIGHT_LIMIT / 2;
/// Enough functions for a clear vote, and few enough to cost nothing.
const MOST_VOTERS: usize = 40;

/// How a compiler turned counts into weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Clang's front end adds one, so that no edge looks impossible.
    PlusOne,
    Plain,
}

#[derive(Clone, Copy)]
pub struct Reading {
    pub encoding: Encoding,
    /// Whether some function closes under this encoding and not under the other.
    pub is_established: bool,
    pub is_sampled: bool,
    /// Weights are then odds and no longer counts, and loops no longer those of the source.
    pub is_optimised: bool,
    /// Weights are counts, but of code that passes had changed before it was counted.
    pub is_simplified: bool,
    has_summary: bool,
    max_count: Option<u64>,
}

/// What the weights of one function say.
#[derive(Clone)]
pub struct Observed {
    pub entries: Option<u64>,
    pub edges: Vec<Option<u64>>,
    /// For each block whose weights may have been divided: by what, or 1 if that is not known.
    pub divisors: Vec<(Node, u64)>,
    /// Whether a count was left out because it must have wrapped.
    pub has_wrapped: bool,
}

impl Reading {
    pub fn new(module: &Module, profile_use: Option<&ProfileUse>) -> Self {
        let declared = module.declarations.iter().map(|it| it.traits);
        let mut traits = module.functions.iter().map(|it| it.traits).chain(declared);
        let plain = Self {
            encoding: Encoding::Plain,
            is_established: false,
            is_sampled: module.profile == Some(ProfileKind::Sampled),
            is_optimised: traits.any(|traits| traits.contains(Traits::LOCAL_UNNAMED_ADDR)),
            is_simplified: false,
            has_summary: module.profile.is_some(),
            max_count: module.max_count,
        };
        match profile_use {
            Some(profile_use) => Self {
                encoding: if profile_use.is_front_end {
                    Encoding::PlusOne
                } else {
                    Encoding::Plain
                },
                is_established: !plain.is_sampled,
                is_optimised: false,
                is_simplified: profile_use.is_simplified,
                ..plain
            },
            None if plain.is_sampled => plain,
            None => plain.vote(module),
        }
    }

    fn vote(self, module: &Module) -> Self {
        let plus_one = Self { encoding: Encoding::PlusOne, ..self };
        let all_weights =
            |function| -> Vec<&Weights> { counted_weights(function).map(|it| it.1).collect() };
        let (mut votes, mut errors) = ([0usize; 2], [0u128; 2]);
        let voters = module.functions.iter().filter(|function| {
            let weights = all_weights(function);
            function.entry_count.is_some()
                && !weights.is_empty()
                && !weights.iter().any(|it| self.may_be_scaled(it))
        });
        for function in voters {
            let graph = ControlFlow::graph_of(function);
            let equations = Equations::new(function, &graph);
            let error = [self, plus_one].map(|reading| {
                equations.propagate(&reading.observe(function, &graph), Assume::NoUnwinding).error()
            });
            for side in 0..2 {
                votes[side] += usize::from(error[side] == 0 && error[1 - side] != 0);
                errors[side] += error[side];
            }
            if votes[0].abs_diff(votes[1]) >= MOST_VOTERS {
                break;
            }
        }
        let has_zero =
            || module.functions.iter().flat_map(all_weights).any(|it| it.values.contains(&0));
        let is_plus_one = match (votes[1].cmp(&votes[0]), errors[1].cmp(&errors[0])) {
            (by_votes, _) if by_votes.is_ne() => by_votes.is_gt(),
            // Without a summary the weights were written by hand, and mean what they say.
            (_, by_error) => self.has_summary && by_error.is_le() && !has_zero(),
        };
        Self { is_established: votes[0] != votes[1], ..if is_plus_one { plus_one } else { self } }
    }

    /// Whether these are the weights of IR PGO, as it left them.
    pub fn may_rescale_entries(&self) -> bool {
        self.encoding == Encoding::Plain
            && self.has_summary
            && !self.is_sampled
            && !self.is_optimised
    }

    fn may_be_scaled(&self, weights: &Weights) -> bool {
        self.max_count.is_some_and(|most| most >= WEIGHT_LIMIT)
            && weights.values.iter().any(|&weight| weight >= LEAST_SCALED)
    }

    /// Known only for a branch that holds the program's largest count.
    fn divisor(&self, weights: &Weights) -> u64 {
        let (most, largest) =
            (self.max_count.unwrap_or(0), weights.values.iter().copied().max().unwrap_or(0));
        let divisor = most / WEIGHT_LIMIT + 1;
        if (most / divisor).abs_diff(largest) <= 2 { divisor } else { 1 }
    }

    fn decode(&self, weight: u64) -> u64 {
        weight.saturating_sub(u64::from(self.encoding == Encoding::PlusOne))
    }

    pub fn observe(&self, function: &Function, graph: &Graph) -> Observed {
        // A derived count is a sum of counters. One that is more than all of them has wrapped.
        let terms = graph.edge_count() as u64 + 1;
        let most = self
            .max_count
            .filter(|_| !self.is_sampled)
            .map_or(u64::MAX / 2, |most| most.saturating_add(1).saturating_mul(terms));
        let entries = function.entry_count.filter(|&count| count <= most);
        let mut observed = Observed {
            entries,
            edges: vec![None; graph.edge_count()],
            divisors: Vec::new(),
            has_wrapped: entries.is_none(),
        };
        let mut edge_to = vec![Edge(0); graph.node_count()];
        for (node, weights) in counted_weights(function).filter(|(_, it)| !self.is_made_up(it)) {
            if weights.values.iter().any(|&weight| weight > most) {
                observed.has_wrapped |= !is_guard(weights);
                continue;
            }
            let divisor = self.may_be_scaled(weights).then(|| self.divisor(weights));
            observed.divisors.extend(divisor.map(|divisor| (node, divisor)));
            graph.outgoing(node).iter().for_each(|&edge| edge_to[graph.target(edge)] = edge);
            let terminator = &function.blocks[node].terminator;
            for (&target, &weight) in terminator.successors.iter().zip(&weights.values) {
                let count = observed.edges[edge_to[target as usize]].get_or_insert(0);
                *count =
                    count.saturating_add(self.decode(weight).saturating_mul(divisor.unwrap_or(1)));
            }
            // The front end has no counter for a `default` that was not written, and gives it 0.
            if self.encoding == Encoding::PlusOne
                && terminator.kind == TerminatorKind::Switch
                && weights.values[0] == 1
            {
                observed.edges[edge_to[terminator.successors[0] as usize]] = None;
            }
        }
        observed
    }

    /// The fixed odds that the front end gives to the guard of a static and to sanitizer checks.
    fn is_made_up(&self, weights: &Weights) -> bool {
        self.encoding == Encoding::PlusOne
            && matches!(weights.values[..], [1, 1_048_575] | [1_048_575, 1])
    }

    /// Replaces the guesses for each branch that has weights.
    pub fn apply_odds(&self, function: &Function, graph: &Graph, odds: &mut [f64]) {
        let mut edge_to = vec![Edge(0); graph.node_count()];
        let are_counts = function.entry_count.is_some() && !self.is_optimised;
        for (node, block) in graph.nodes().zip(&function.blocks) {
            let Some(weights) = &block.terminator.weights else { continue };
            let value = |weight: u64| {
                if are_counts && !weights.expected { self.decode(weight) } else { weight }
            };
            if weights.values.iter().all(|&weight| value(weight) == 0) {
                continue;
            }
            for &edge in graph.outgoing(node) {
                (edge_to[graph.target(edge)], odds[edge]) = (edge, 0.0);
            }
            for (&target, &weight) in block.terminator.successors.iter().zip(&weights.values) {
                odds[edge_to[target as usize]] += value(weight) as f64;
            }
        }
    }
}

/// Whether these may be the fixed odds of a static's guard, or of a `thread_local`'s. IR PGO leaves
/// them on a guard that never ran.
pub fn is_guard(weights: &Weights) -> bool {
    matches!(weights.values[..], [1, 1_023 | 1_048_575])
}

/// The weights that are not marked as guesses.
fn counted_weights(function: &Function) -> impl Iterator<Item = (Node, &Weights)> {
    let weights = function.blocks.iter().map(|block| block.terminator.weights.as_deref());
    let weights = weights.enumerate().filter_map(|(at, weights)| Some((Node::new(at), weights?)));
    weights.filter(|(_, weights)| !weights.expected && weights.values.len() > 1)
}
