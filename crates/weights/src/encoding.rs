//! Works out how a module's counts were turned into weights, and undoes it.

use llheat_flow::{Edge, Graph, Node};
use llheat_ir::{Attributes, Function, Module, ProfileKind, TerminatorKind, Weights};
use llheat_model::{ControlFlow, ProfileUse};

use crate::equations::{Assume, Equations};

/// LLVM divides a branch's counts by the least number that brings the largest below this.
const WEIGHT_LIMIT: u64 = u32::MAX as u64;
/// A branch whose largest weight is less cannot have been divided.
const LEAST_SCALED: u64 = WEIGHT_LIMIT / 2;
/// Enough functions for a clear vote, and few enough to cost nothing.
const MOST_VOTERS: usize = 40;

/// What a compiler adds to a count to make a weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bias {
    /// Clang's front end adds one, so that no edge looks impossible.
    PlusOne,
    Zero,
}

/// What a module's weights mean.
#[derive(Clone, Copy)]
pub struct WeightEncoding {
    pub bias: Bias,
    /// Whether the bias is certain: it was given, or some function balances under it alone.
    pub is_established: bool,
    pub is_sampled: bool,
    /// In optimised IR, weights are branch probabilities, and loops are not those of the source.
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

impl WeightEncoding {
    pub fn new(module: &Module, profile_use: Option<&ProfileUse>) -> Self {
        let declared = module.declarations.iter().map(|declaration| declaration.attributes);
        let mut attributes =
            module.functions.iter().map(|function| function.attributes).chain(declared);
        let plain = Self {
            bias: Bias::Zero,
            is_established: false,
            is_sampled: module.profile == Some(ProfileKind::Sampled),
            is_optimised: attributes
                .any(|attributes| attributes.contains(Attributes::LOCAL_UNNAMED_ADDR)),
            is_simplified: false,
            has_summary: module.profile.is_some(),
            max_count: module.max_count,
        };
        match profile_use {
            Some(profile_use) => Self {
                bias: if profile_use.is_front_end { Bias::PlusOne } else { Bias::Zero },
                is_established: !plain.is_sampled,
                is_optimised: false,
                is_simplified: profile_use.is_simplified,
                ..plain
            },
            None if plain.is_sampled => plain,
            None => plain.vote(module),
        }
    }

    pub fn may_be_front_end(&self) -> bool {
        !self.is_sampled && (self.bias == Bias::PlusOne || !self.is_established)
    }

    /// Picks the bias under which more functions conserve flow.
    fn vote(self, module: &Module) -> Self {
        let plus_one = Self { bias: Bias::PlusOne, ..self };
        let all_weights = |function| -> Vec<&Weights> {
            counted_weights(function).map(|branch| branch.1).collect()
        };
        let (mut votes, mut errors) = ([0usize; 2], [0u128; 2]);
        let voters = module.functions.iter().filter(|function| {
            let weights = all_weights(function);
            function.entry_count.is_some()
                && !weights.is_empty()
                && !weights.iter().any(|weights| self.may_be_scaled(weights))
        });
        for function in voters {
            let graph = ControlFlow::graph_of(function);
            let equations = Equations::new(function, &graph);
            let error = [self, plus_one].map(|encoding| {
                equations
                    .propagate(&encoding.observe(function, &graph), Assume::NoUnwinding)
                    .error()
            });
            for side in 0..2 {
                votes[side] += usize::from(error[side] == 0 && error[1 - side] != 0);
                errors[side] += error[side];
            }
            if votes[0].abs_diff(votes[1]) >= MOST_VOTERS {
                break;
            }
        }
        let has_zero = || {
            module.functions.iter().flat_map(all_weights).any(|weights| weights.values.contains(&0))
        };
        let is_plus_one = match (votes[1].cmp(&votes[0]), errors[1].cmp(&errors[0])) {
            (by_votes, _) if by_votes.is_ne() => by_votes.is_gt(),
            // Without a summary the weights were written by hand, and mean what they say.
            (_, by_error) => self.has_summary && by_error.is_le() && !has_zero(),
        };
        Self { is_established: votes[0] != votes[1], ..if is_plus_one { plus_one } else { self } }
    }

    /// Whether these are the weights of IR PGO, as it left them.
    pub fn may_rescale_entries(&self) -> bool {
        self.bias == Bias::Zero && self.has_summary && !self.is_sampled && !self.is_optimised
    }

    fn may_be_scaled(&self, weights: &Weights) -> bool {
        self.max_count.is_some_and(|most| most >= WEIGHT_LIMIT)
            && weights.values.iter().any(|&weight| weight >= LEAST_SCALED)
    }

    /// What a branch's counts were divided by. That is known only for the branch that holds the
    /// program's largest count, and is 1 for the others.
    fn divisor(&self, weights: &Weights) -> u64 {
        let (most, largest) =
            (self.max_count.unwrap_or(0), weights.values.iter().copied().max().unwrap_or(0));
        let divisor = most / WEIGHT_LIMIT + 1;
        if (most / divisor).abs_diff(largest) <= 2 { divisor } else { 1 }
    }

    fn decode(&self, weight: u64) -> u64 {
        weight.saturating_sub(u64::from(self.bias == Bias::PlusOne))
    }

    /// Decodes a function's weights into counts.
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
        for (node, weights) in
            counted_weights(function).filter(|(_, weights)| !self.is_made_up(weights))
        {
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
            if self.bias == Bias::PlusOne
                && terminator.kind == TerminatorKind::Switch
                && weights.values[0] == 1
            {
                observed.edges[edge_to[terminator.successors[0] as usize]] = None;
            }
        }
        observed
    }

    /// Whether these are the fixed weights that the front end gives to the guard of a static and to
    /// sanitizer checks.
    fn is_made_up(&self, weights: &Weights) -> bool {
        self.bias == Bias::PlusOne && matches!(weights.values[..], [1, 1_048_575] | [1_048_575, 1])
    }

    /// Replaces the guesses for each branch that has weights.
    pub fn apply_weights(&self, function: &Function, graph: &Graph, relative: &mut [f64]) {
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
                (edge_to[graph.target(edge)], relative[edge]) = (edge, 0.0);
            }
            for (&target, &weight) in block.terminator.successors.iter().zip(&weights.values) {
                relative[edge_to[target as usize]] += value(weight) as f64;
            }
        }
    }
}

/// Whether these may be the fixed weights of the guard of a static or a `thread_local`. IR PGO
/// leaves them on a guard that never ran.
pub fn is_guard(weights: &Weights) -> bool {
    matches!(weights.values[..], [1, 1_023 | 1_048_575])
}

/// The weights that are not marked as guesses.
fn counted_weights(function: &Function) -> impl Iterator<Item = (Node, &Weights)> {
    let weights = function.blocks.iter().map(|block| block.terminator.weights.as_deref());
    let weights = weights.enumerate().filter_map(|(at, weights)| Some((Node::new(at), weights?)));
    weights.filter(|(_, weights)| !weights.expected && weights.values.len() > 1)
}
