//! Holds the repair against the checker, real executions and worked examples.

use super::checker::{is_connected, is_conserved, is_optimal};
use super::*;
use crate::shapes::{self, Shape};
use crate::{Node, random};

fn seen(count: u64, trust: u32) -> Option<Observation> {
    Some(Observation { count, up: trust, down: trust })
}

/// A graph with a well trusted entry count, and with the edge counts that are given.
fn example(count: usize, entries: u64, edges: &[(u32, u32, Option<u64>)]) -> (Graph, Observed) {
    let ends = edges.iter().map(|&(source, target, _)| (Node(source), Node(target)));
    let graph = Graph::new(count, ends.collect());
    let edges = edges.iter().map(|edge| seen(edge.2?, 10)).collect();
    let observed = Observed { entries: seen(entries, 100), edges, ..Observed::unknown(&graph) };
    (graph, observed)
}

fn arbitrary(graph: &Graph, seed: u64) -> Observed {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut observed = Observed::unknown(graph);
    for ending in &mut observed.endings {
        let others = [Ending::Never, Ending::Exit, Ending::Leak(random.u32(1..6))];
        *ending = others.get(random.usize(..20)).copied().unwrap_or(*ending);
    }
    let largest = random.choice([1, 3, 1000, u64::MAX]).unwrap();
    let dearest = random.choice([1, 5, u32::MAX]).unwrap();
    let mut draw = || {
        let between = random.u64(..=largest);
        let count = random.choice([0, between, largest]).unwrap();
        let (up, down) = (random.u32(1..=dearest), random.u32(1..=dearest));
        random.bool().then_some(Observation { count, up, down })
    };
    observed.nodes.fill_with(&mut draw);
    observed.edges.fill_with(&mut draw);
    observed.entries = draw();
    observed
}

/// Returns whether there were islands.
fn check(graph: &Graph, observed: &Observed, seed: u64) -> bool {
    let network = Network::new(graph, observed);
    let counts = Simplex::new(&network, MAX_REPAIR_STEPS_PER_COUNT).optimise(&network);
    let cheapest = network.flow(graph, &counts.unwrap());
    assert!(is_conserved(graph, observed, &cheapest), "seed {seed}");
    assert!(is_optimal(graph, observed, &cheapest), "seed {seed}");
    let flow = solve(graph, observed);
    assert!(is_conserved(graph, observed, &flow), "seed {seed}");
    assert!(is_connected(graph, &flow), "seed {seed}");
    assert_eq!(flow == cheapest, is_connected(graph, &cheapest), "seed {seed}");
    flow != cheapest
}

/// The counts of a few walks. Wherever one stops is an exit.
fn execution(graph: &Graph, seed: u64) -> (Observed, Flow) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut observed = Observed::unknown(graph);
    let entries = random.u64(..4);
    let (mut nodes, mut edges) = (vec![0; graph.node_count()], vec![0; graph.edge_count()]);
    let mut ended = nodes.clone();
    for _ in 0..entries {
        let mut at = Node::ENTRY;
        nodes[at] += 1;
        while let Some(&edge) = random.choice(graph.outgoing(at)).filter(|_| random.u8(..40) > 0) {
            at = graph.target(edge);
            edges[edge] += 1;
            nodes[at] += 1;
        }
        ended[at] += 1;
        observed.endings[at] = Ending::Exit;
    }
    let mut observe = |&count: &u128| seen(count as u64, random.u32(..5));
    observed.entries = seen(entries, 1);
    observed.nodes = nodes.iter().map(&mut observe).collect();
    observed.edges = edges.iter().map(&mut observe).collect();
    (observed, Flow { entries: entries.into(), nodes, edges, ended, is_rough: false })
}

#[test]
fn the_flow_is_cheapest_conserved_and_connected() {
    let mut with_islands = 0;
    for seed in 0..10_000 {
        for graph in [random::graph(seed), random::tangle(seed)] {
            with_islands += usize::from(check(&graph, &arbitrary(&graph, seed), seed));
        }
    }
    assert!(with_islands > 1000);
}

#[test]
fn the_same_holds_for_the_shapes_that_compilers_make() {
    for shape in Shape::ALL {
        let graph = shapes::build(shape, 150);
        for seed in 0..20 {
            check(&graph, &arbitrary(&graph, seed), seed);
        }
    }
}

#[test]
fn a_real_execution_comes_back_unchanged() {
    for seed in 0..3000 {
        let graph = random::graph(seed);
        let (observed, truth) = execution(&graph, seed);
        assert_eq!(solve(&graph, &observed), truth, "seed {seed}");
    }
}

#[test]
fn the_least_trusted_count_gives_way() {
    let edges = [(0, 1, Some(70)), (0, 2, Some(20)), (1, 3, None), (2, 3, None)];
    let (graph, mut observed) = example(4, 100, &edges);
    observed.edges[1] = Some(Observation { count: 20, up: 1, down: 50 });
    assert_eq!(solve(&graph, &observed).edges, [70, 30, 70, 30]);
}

#[test]
fn flow_leaks_only_where_that_is_cheaper() {
    let (graph, mut observed) = example(3, 100, &[(0, 1, Some(100)), (1, 2, Some(75))]);
    observed.endings[1] = Ending::Leak(9);
    assert_eq!(solve(&graph, &observed).ended, [0, 25, 75]);
    observed.endings[1] = Ending::Leak(11);
    assert_eq!(solve(&graph, &observed).ended, [0, 0, 100]);
}

#[test]
fn counts_can_add_up_to_more_than_64_bits() {
    let most = Some(u64::MAX);
    let (graph, observed) = example(3, u64::MAX, &[(0, 1, most), (1, 1, most), (1, 2, most)]);
    assert_eq!(solve(&graph, &observed).nodes[1], 2 * u128::from(u64::MAX));
}

#[test]
fn a_cycle_with_no_way_out_keeps_its_counts() {
    let (graph, observed) = example(3, 1, &[(0, 1, None), (1, 2, Some(500)), (2, 1, Some(499))]);
    let flow = solve(&graph, &observed);
    assert_eq!((flow.edges, flow.ended), (vec![1, 500, 499], vec![0, 0, 1]));
}

#[test]
fn an_unreachable_cycle_gets_nothing() {
    let (graph, observed) = example(3, 5, &[(0, 1, None), (2, 2, Some(9)), (2, 1, Some(9))]);
    assert_eq!(solve(&graph, &observed).nodes, [5, 5, 0]);
    let empty = Graph::new(0, Vec::new());
    assert_eq!(solve(&empty, &Observed::unknown(&empty)), Flow::default());
}

#[test]
fn one_entry_is_diverted_through_islands_in_a_row() {
    let optional_loop = |top: u32| {
        let (body, next) = (top + 1, top + 2);
        [(top, next, None), (top, body, None), (body, body, Some(50)), (body, next, None)]
    };
    let (graph, observed) = example(7, 1, &[0, 2, 4].map(optional_loop).concat());
    assert_eq!(solve(&graph, &observed).nodes, [1, 51, 1, 51, 1, 51, 1]);
}

#[test]
fn a_repair_that_is_given_up_keeps_the_counts_and_fills_the_gaps() {
    let edges = [(0, 1, Some(71)), (0, 2, Some(20)), (1, 3, None), (1, 2, None), (2, 3, None)];
    let (graph, observed) = example(4, 100, &edges);
    assert_eq!(repair(&graph, &observed, 0), None);
    let flow = rough(&graph, &observed);
    assert_eq!((flow.edges, flow.nodes), (vec![71, 20, 36, 35, 55], vec![100, 71, 55, 91]));
}
