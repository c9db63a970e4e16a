//! The loop nesting forest, irreducible cycles included.
//!
//! Natural loops are collapsed from the inside out, as in Tarjan, "Testing Flow Graph
//! Reducibility" (1974). The cycles that remain are irreducible. Each takes its earliest node as
//! its header, so that a `for` which a `case` jumps into still nests as it was written.

use crate::components::Components;
use crate::limits::MAX_IRREDUCIBLE_DEPTH;
use crate::sets::Sets;
use crate::{Dominators, Graph, LoopId, Node};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cycle {
    pub header: Node,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// Whether control can come in at more than one node.
    pub irreducible: bool,
    /// One past the last loop nested in this one.
    end: LoopId,
}

/// Loops are numbered in preorder, siblings by their headers. No two share a header.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Forest {
    cycles: Vec<Cycle>,
    innermost: Vec<Option<LoopId>>,
    is_pruned: bool,
}

/// The nesting before loops have numbers: each loop goes by its header.
struct Nesting {
    /// The header of the loop around a node, or for a header, around its loop.
    around: Vec<Option<Node>>,
    is_header: Vec<bool>,
    irreducible: Vec<bool>,
    is_pruned: bool,
}

impl Forest {
    pub fn new(graph: &Graph, dominators: &Dominators) -> Self {
        let count = graph.node_count();
        let mut nesting = Nesting {
            around: vec![None; count],
            is_header: vec![false; count],
            irreducible: vec![false; count],
            is_pruned: false,
        };
        let collapsed = nesting.find_natural(graph, dominators);
        nesting.find_irreducible(&collapsed, dominators.preorder());
        nesting.number()
    }

    /// Whether irreducible cycles deeper than [`MAX_IRREDUCIBLE_DEPTH`] were left out. Their nodes
    /// then belong to the cycle around them.
    pub fn is_pruned(&self) -> bool {
        self.is_pruned
    }

    pub fn len(&self) -> usize {
        self.cycles.len()
    }

    pub fn is_empty(&self) -> bool {
        self.cycles.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = LoopId> + use<> {
        (0..self.len()).map(LoopId::new)
    }

    pub fn cycle(&self, id: LoopId) -> &Cycle {
        &self.cycles[id]
    }

    pub fn innermost(&self, node: Node) -> Option<LoopId> {
        self.innermost[node]
    }

    pub fn headed_by(&self, node: Node) -> Option<LoopId> {
        self.innermost[node].filter(|&id| self.cycles[id].header == node)
    }

    pub fn contains(&self, id: LoopId, node: Node) -> bool {
        self.innermost[node].is_some_and(|inner| (id..self.cycles[id].end).contains(&inner))
    }

    /// The loops around `node`, innermost first.
    pub fn around(&self, node: Node) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(self.innermost[node], |&id| self.cycles[id].parent)
    }

    /// The loops that hold `inside` but not `outside`, innermost first: those that an edge
    /// between the two leaves or enters.
    pub fn between(&self, inside: Node, outside: Node) -> impl Iterator<Item = LoopId> + '_ {
        self.around(inside).take_while(move |&id| !self.contains(id, outside))
    }
}

impl Nesting {
    /// Returns the graph that is left with each natural loop shrunk to its header, and with each
    /// loop's inside cut loose from that header.
    fn find_natural(&mut self, graph: &Graph, dominators: &Dominators) -> Graph {
        let mut sets = Sets::new(graph.node_count());
        let mut remaining = Vec::with_capacity(graph.edge_count());
        let mut work = Vec::new();
        let forward_into = |node: Node| {
            graph.predecessors(node).filter(move |&from| {
                dominators.is_reachable(from) && !dominators.dominates(node, from)
            })
        };
        for &header in dominators.preorder().iter().rev() {
            work.extend(
                graph.predecessors(header).filter(|&from| dominators.dominates(header, from)),
            );
            self.is_header[header] = !work.is_empty();
            let mut members = Vec::new();
            while let Some(node) = work.pop() {
                let member = sets.find(node);
                if member == header || self.around[member].replace(header).is_some() {
                    continue;
                }
                members.push(member);
                for from in forward_into(member) {
                    let from = sets.find(from);
                    if from != header {
                        remaining.push((from, member));
                        work.push(from);
                    }
                }
            }
            members.into_iter().for_each(|member| sets.absorb(member, header));
        }
        for &node in dominators.preorder().iter().filter(|&&node| self.around[node].is_none()) {
            remaining.extend(forward_into(node).map(|from| (sets.find(from), node)));
        }
        Graph::new(graph.node_count(), remaining)
    }

    fn find_irreducible(&mut self, collapsed: &Graph, reachable: &[Node]) {
        let mut components = Components::new(collapsed);
        let mut work: Vec<_> = components.cyclic(reachable).into_iter().map(|it| (it, 1)).collect();
        while let Some((mut members, depth)) = work.pop() {
            if depth > MAX_IRREDUCIBLE_DEPTH {
                self.is_pruned = true;
                continue;
            }
            members.sort_unstable();
            let header = members.remove(0);
            self.is_header[header] = true;
            self.irreducible[header] = true;
            members.iter().for_each(|&member| self.around[member] = Some(header));
            work.extend(components.cyclic(&members).into_iter().map(|it| (it, depth + 1)));
        }
    }

    fn number(self) -> Forest {
        let count = self.around.len();
        let top = Node::new(count);
        let headers = (0..count).map(Node::new).filter(|&node| self.is_header[node]);
        let ends = headers.map(|header| (self.around[header].unwrap_or(top), header));
        let tree = Graph::new(count + 1, ends.collect());
        let children = |node: Node| tree.outgoing(node).iter().rev().map(|&edge| tree.target(edge));

        let mut cycles: Vec<Cycle> = Vec::with_capacity(tree.edge_count());
        let mut innermost: Vec<Option<LoopId>> = vec![None; count];
        let mut stack: Vec<Node> = children(top).collect();
        while let Some(header) = stack.pop() {
            let parent = self.around[header].and_then(|outer| innermost[outer]);
            innermost[header] = Some(LoopId::new(cycles.len()));
            cycles.push(Cycle {
                header,
                parent,
                depth: parent.map_or(1, |parent| cycles[parent].depth + 1),
                irreducible: self.irreducible[header],
                end: LoopId::new(cycles.len() + 1),
            });
            stack.extend(children(header));
        }
        for id in (0..cycles.len()).rev() {
            if let Some(parent) = cycles[id].parent {
                cycles[parent].end = cycles[parent].end.max(cycles[id].end);
            }
        }
        for node in (0..count).filter(|&node| !self.is_header[node]) {
            innermost[node] = self.around[node].and_then(|header| innermost[header]);
        }
        Forest { cycles, innermost, is_pruned: self.is_pruned }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random;
    use crate::shapes::{self, Shape};

    fn forest_of(graph: &Graph) -> Forest {
        Forest::new(graph, &Dominators::new(graph))
    }

    #[test]
    fn loops_are_the_cycles_left_when_outer_headers_are_taken_out() {
        let mut irreducible = 0;
        for seed in 0..5000 {
            let graph = random::graph(seed);
            let forest = forest_of(&graph);
            let live = random::reached(&graph, Node::ENTRY, |_| true);
            let cycle_through = |start: Node, outer: Option<LoopId>| -> Vec<Node> {
                let allowed = |node: Node| {
                    live[node]
                        && outer.is_none_or(|id| {
                            forest.contains(id, node) && forest.cycle(id).header != node
                        })
                };
                let ahead = random::reached(&graph, start, allowed);
                let returns = |node: Node| {
                    graph.successors(node).any(|next| random::reached(&graph, next, allowed)[start])
                };
                graph.nodes().filter(|&node| ahead[node] && returns(node)).collect()
            };
            for id in forest.ids() {
                let cycle = forest.cycle(id);
                let members: Vec<_> = graph.nodes().filter(|&n| forest.contains(id, n)).collect();
                assert_eq!(members, cycle_through(cycle.header, cycle.parent), "seed {seed}");
                let is_door = |&&node: &&Node| {
                    graph.predecessors(node).any(|from| live[from] && !members.contains(&from))
                };
                let doors: Vec<_> = members.iter().filter(is_door).collect();
                assert_eq!(cycle.irreducible, doors != [&cycle.header], "seed {seed}");
                assert_eq!(cycle.depth as usize, forest.around(cycle.header).count());
                irreducible += usize::from(cycle.irreducible);
            }
            for node in graph.nodes().filter(|&node| forest.headed_by(node).is_none()) {
                assert_eq!(cycle_through(node, forest.innermost(node)), [], "seed {seed}");
            }
        }
        assert!(irreducible > 100);
    }

    #[test]
    fn irreducible_cycles_are_followed_to_their_limit() {
        for extra in [0, 1, 500] {
            let graph = shapes::build(Shape::NestWithJumpsIn, MAX_IRREDUCIBLE_DEPTH + extra);
            let forest = forest_of(&graph);
            let irreducible = forest.ids().filter(|&id| forest.cycle(id).irreducible).count();
            assert_eq!(
                (irreducible as u32, forest.is_pruned()),
                (MAX_IRREDUCIBLE_DEPTH, extra > 0)
            );
        }
    }

    #[test]
    fn depth_is_no_limit_to_natural_loops() {
        let depth = 100_000;
        let mut ends: Vec<_> = (0..=2 * depth).map(|at| (Node(at), Node(at + 1))).collect();
        ends.extend((1..=depth).map(|level| (Node(2 * depth + 1 - level), Node(level))));
        let forest = forest_of(&Graph::new(2 * depth as usize + 2, ends));
        assert_eq!(forest.len(), depth as usize);
        assert_eq!(forest.cycle(LoopId(depth - 1)).depth, depth);
    }
}
