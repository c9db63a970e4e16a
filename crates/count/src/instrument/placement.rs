//! Chooses the edges of a function that get a counter.
//!
//! Each loop's entries and iterations are counted directly, so that they hold even after a kill, and
//! so are a function's entries unless they follow from its calls. Every way out of a loop is known too, so that a disturbance in one loop
//! cannot spoil another. The rest comes from as few and as cold counters as will do.

use llheat_flow::{Edge, Node};
use llheat_ir::TerminatorKind;
use llheat_model::{Loops, Network, Part, guess};

use super::plan::{Crossing, Place, Planner};
use crate::map::{CallCount, CountOf, Counters};
use crate::tree::{Frequencies, Role, chords};

/// For each block, where it stands to the function's tail calls.
struct Tails {
    ends_in_one: Vec<bool>,
    follows_one: Vec<bool>,
}

impl Planner<'_> {
    pub fn choose(&self, loops: &Loops, crossings: &[Crossing]) -> (Network, Counters) {
        let graph = &self.control.graph;
        let weights = guess::edge_weights(self.function, self.control, &self.module_info.callees);
        let (tails, frequencies) = (self.tails(), Frequencies::new(self.control, &weights));
        let abnormal_exits = self.abnormal_exits(&tails.ends_in_one);
        let network = Network::new(self.function, graph, &abnormal_exits);
        let role = |edge| match network.part(edge) {
            Part::Block(node) => self.block_role(node, &tails, &frequencies),
            Part::Branch(edge) => self.branch_role(edge, &crossings[edge], &tails, &frequencies),
            Part::Return(node) if abnormal_exits.binary_search(&node).is_ok() => Role::Counted,
            Part::Enter | Part::Return(_) | Part::AbnormalExit(_) => Role::DERIVED,
        };
        let mut roles: Vec<Role> = network.graph.edges().map(role).collect();

        let mut exits = vec![Vec::new(); loops.list.len()];
        for edge in graph.edges() {
            crossings[edge].left.iter().for_each(|&id| exits[id].push(edge));
        }
        for (written, exits) in loops.list.iter().zip(&mut exits) {
            roles[network.block(written.iteration_block())] = Role::Counted;
            if let Some(hottest) = hottest_plain_exit(exits, crossings, &frequencies) {
                exits.swap(0, hottest);
                roles[network.branch(exits[0])] = Role::FromElsewhere;
            }
            exits.iter_mut().for_each(|edge| *edge = network.branch(*edge));
        }

        let (counted, never_taken) = chords(&network, &roles);
        let after_tail_call = self.after_abnormal_tail_calls();
        let counters = Counters {
            abnormal_exits,
            counted,
            never_taken,
            after_tail_call,
            exits,
            ..Counters::default()
        };
        (network, counters)
    }

    /// How each call of a function with derived entries comes to be known. `Word`s count from 0.
    pub fn call_counts(&self, abnormal_exits: &[Node]) -> Vec<CallCount> {
        let (mut counts, mut words) = (Vec::new(), 0);
        for node in self.control.graph.nodes().filter(|&node| !self.never_runs[node]) {
            let calls = &self.function.blocks[node].calls;
            let last_risk = calls.iter().rposition(|call| self.module_info.may_not_return(call));
            let is_end_known = abnormal_exits.binary_search(&node).is_ok()
                && !self.control.graph.outgoing(node).is_empty();
            let mut known = Some(CountOf::Start(node.0));
            for (place, call) in calls.iter().enumerate() {
                let callee = self.module_info.body_of(call);
                if let Some(callee) =
                    callee.filter(|&callee| self.module_info.functions[callee].has_derived_entries)
                {
                    let count = *known.get_or_insert_with(|| {
                        match is_end_known && Some(place) > last_risk {
                            true => CountOf::End(node.0),
                            false => (CountOf::Word(words), words += 1).0,
                        }
                    });
                    counts.push(CallCount { callee, count, place: (node, place) });
                }
                known = known.filter(|_| !self.module_info.may_not_return(call));
            }
        }
        counts
    }

    fn tails(&self) -> Tails {
        let none = vec![false; self.function.blocks.len()];
        let mut tails = Tails { ends_in_one: none.clone(), follows_one: none };
        for tail in &self.info.tail_calls {
            tails.ends_in_one[tail.block] = true;
            tail.way_out.iter().for_each(|&node| tails.follows_one[node] = true);
        }
        tails
    }

    fn after_abnormal_tail_calls(&self) -> Vec<Node> {
        let may_not_return =
            self.info.tail_calls.iter().filter(|tail| self.may_not_return[tail.block]);
        let mut blocks: Vec<Node> =
            may_not_return.flat_map(|tail| &tail.way_out).copied().collect();
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }

    /// The blocks that get an abnormal-exit edge. Where a `ret` follows, its edge serves for both.
    fn abnormal_exits(&self, ends_in_tail_call: &[bool]) -> Vec<Node> {
        let has_own_edge = |&node: &Node| match self.function.blocks[node].terminator.kind {
            _ if self.never_runs[node] || ends_in_tail_call[node] => false,
            TerminatorKind::Return => self.may_not_return[node] && self.info.is_handler,
            TerminatorKind::Resume => false,
            TerminatorKind::Unreachable => true,
            _ => self.may_not_return[node] || self.control.graph.outgoing(node).is_empty(),
        };
        self.control.graph.nodes().filter(has_own_edge).collect()
    }

    fn block_role(&self, node: Node, tails: &Tails, frequencies: &Frequencies) -> Role {
        let suspends =
            self.control.graph.incoming(node).iter().any(|&edge| self.is_suspension(edge));
        match node {
            Node::ENTRY if self.info.has_derived_entries => Role::FromElsewhere,
            Node::ENTRY => Role::Counted,
            _ if self.never_runs[node] => Role::NeverTaken,
            _ if tails.follows_one[node] || suspends => Role::DERIVED,
            _ => Role::Open(frequencies.blocks[node]),
        }
    }

    /// Among equally hot places, a block is the cheapest to count, then an edge with room for code.
    fn branch_role(
        &self,
        edge: Edge,
        crossing: &Crossing,
        tails: &Tails,
        frequencies: &Frequencies,
    ) -> Role {
        let (source, target) = (self.control.graph.source(edge), self.control.graph.target(edge));
        match crossing.place {
            _ if self.is_never_taken(edge) => Role::NeverTaken,
            _ if !crossing.left.is_empty() || !crossing.entered.is_empty() => Role::Counted,
            _ if tails.ends_in_one[source] || tails.follows_one[source] => Role::DERIVED,
            Place::UnderPhi => Role::Open(frequencies.blocks[target] * 1.5),
            Place::NewBlock => Role::Open(frequencies.edges[edge] * 1.2),
            Place::EndOfSource | Place::StartOfTarget => Role::Open(frequencies.edges[edge] * 1.01),
        }
    }
}

/// The place in `exits` of the hottest one that leaves no other loop and enters none.
fn hottest_plain_exit(
    exits: &[Edge],
    crossings: &[Crossing],
    frequencies: &Frequencies,
) -> Option<usize> {
    let is_plain = |crossing: &Crossing| crossing.left.len() == 1 && crossing.entered.is_empty();
    let plain = (0..exits.len()).filter(|&at| is_plain(&crossings[exits[at]]));
    plain.max_by(|&a, &b| frequencies.edges[exits[a]].total_cmp(&frequencies.edges[exits[b]]))
}
