//! Joins the blocks that a drawing keeps by the ways through those that it leaves out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use llheat_draw::{Drawing, Edge};

/// The edges among `kept`, numbered by their places there.
pub fn edges(whole: &Drawing, kept: &[usize]) -> Vec<Edge> {
    let mut places = vec![None; whole.nodes.len()];
    kept.iter().enumerate().for_each(|(place, &block)| places[block] = Some(place));
    let renumbered =
        |edge: &Edge| Some(Edge { from: places[edge.from]?, to: places[edge.to]?, ..edge.clone() });
    let mut edges: Vec<Edge> = whole.edges.iter().filter_map(renumbered).collect();

    let onward = Ways::new(whole, &places, Direction::Forwards);
    let leaving = whole.edges.iter().filter(|edge| places[edge.from].is_some());
    let bridges = leaving.filter_map(|edge| renumbered(&onward.bridge(edge)?));
    edges.extend(hottest_of_each(bridges, |bridge| (bridge.from, bridge.to)));

    // A block that nothing leads down to would float at the top.
    let mut floats: Vec<bool> = (0..kept.len()).map(|place| place > 0).collect();
    edges.iter().for_each(|edge| floats[edge.to] &= edge.is_back || edge.from == edge.to);
    let back = Ways::new(whole, &places, Direction::Backwards);
    let arriving = whole.edges.iter().filter(|edge| places[edge.to].is_some_and(|at| floats[at]));
    let bridges = arriving.filter_map(|edge| renumbered(&back.bridge(edge)?));
    edges.extend(hottest_of_each(bridges, |bridge| bridge.to));
    edges
}

fn hottest_of_each<K: Ord>(
    edges: impl Iterator<Item = Edge>,
    key: impl Fn(&Edge) -> K,
) -> impl Iterator<Item = Edge> {
    let mut hottest: BTreeMap<K, Edge> = BTreeMap::new();
    for edge in edges {
        if hottest.get(&key(&edge)).is_none_or(|known| edge.heat > known.heat) {
            hottest.insert(key(&edge), edge);
        }
    }
    hottest.into_values()
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forwards,
    Backwards,
}

impl Direction {
    /// The block that a step along `edge` leaves, and the one that it comes to.
    fn ends(self, edge: &Edge) -> (usize, usize) {
        if self == Self::Forwards { (edge.from, edge.to) } else { (edge.to, edge.from) }
    }

    /// `None` if the step is not taken. Heats are not negative, so their bits sort as they do.
    fn heat(self, edge: &Edge) -> Option<u64> {
        edge.heat.filter(|_| self == Self::Forwards || !edge.is_back).map(f64::to_bits)
    }
}

/// From a block that is left out to one that is kept. The greater is the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Way {
    /// That of its coldest step.
    heat: u64,
    blocks: Reverse<usize>,
    /// The edge that comes to the kept block.
    last_step: usize,
}

struct Ways<'a> {
    edges: &'a [Edge],
    direction: Direction,
    /// The widest from each block that is left out.
    widest: Vec<Option<Way>>,
}

impl<'a> Ways<'a> {
    /// Dijkstra's search, from all kept blocks at once and against the direction.
    fn new(
        Drawing { edges, .. }: &'a Drawing,
        places: &[Option<usize>],
        direction: Direction,
    ) -> Self {
        let mut steps_to = vec![Vec::new(); places.len()];
        let mut agenda = BinaryHeap::new();
        for (last_step, edge) in edges.iter().enumerate() {
            let (from, to) = direction.ends(edge);
            match direction.heat(edge).filter(|_| places[from].is_none()) {
                Some(heat) if places[to].is_none() => steps_to[to].push((from, heat)),
                Some(heat) => agenda.push((Way { heat, blocks: Reverse(1), last_step }, from)),
                None => {}
            }
        }
        let mut widest = vec![None; places.len()];
        while let Some((way, block)) = agenda.pop() {
            if widest[block].is_none() {
                widest[block] = Some(way);
                let blocks = Reverse(way.blocks.0 + 1);
                let longer =
                    |&(from, heat)| (Way { heat: way.heat.min(heat), blocks, ..way }, from);
                agenda.extend(steps_to[block].iter().map(longer));
            }
        }
        Self { edges, direction, widest }
    }

    /// `start` and the widest way on from it, as one edge. `None` if it leads to a kept block.
    fn bridge(&self, start: &Edge) -> Option<Edge> {
        let way = self.widest[self.direction.ends(start).1]?;
        let heat = f64::from_bits(way.heat.min(self.direction.heat(start)?));
        let end = &self.edges[way.last_step];
        let (first, last) =
            if self.direction == Direction::Forwards { (start, end) } else { (end, start) };
        let label = format!("via {}", way.blocks.0);
        Some(Edge { from: first.from, label, heat: Some(heat), ..last.clone() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use llheat_draw::Node;

    /// Each edge that is drawn, as its ends, heat and label.
    fn drawn(steps: &[(usize, usize, f64)], kept: &[usize]) -> Vec<String> {
        let node = Node { name: String::new(), details: vec![], heat: None, is_header: false };
        let edge = |&(from, to, heat): &(_, _, f64)| Edge {
            from,
            to,
            label: String::new(),
            heat: Some(heat),
            is_back: false,
        };
        let count = steps.iter().map(|step| step.1 + 1).max().unwrap();
        let (nodes, all) = (vec![node; count], steps.iter().map(edge).collect());
        let found = edges(&Drawing { title: String::new(), nodes, edges: all }, kept);
        found
            .iter()
            .map(|it| format!("{}-{} {} {}", it.from, it.to, it.heat.unwrap(), it.label))
            .collect()
    }

    #[test]
    fn the_widest_way_is_drawn_and_no_block_floats() {
        let steps = [(0, 1, 0.9), (1, 3, 0.2), (1, 2, 0.8), (2, 3, 0.7), (1, 4, 0.1)];
        assert_eq!(drawn(&steps, &[0, 3, 4]), ["0-1 0.7 via 2", "0-2 0.1 via 1"]);
    }

    #[test]
    fn the_cases_of_a_long_fall_through_share_one_search() {
        let last = 50_000;
        let steps = (1..last).flat_map(|case| [(0, case, 0.5), (case, case + 1, 0.5)]);
        assert_eq!(drawn(&steps.collect::<Vec<_>>(), &[0, last]), ["0-1 0.5 via 49999"]);
    }
}
