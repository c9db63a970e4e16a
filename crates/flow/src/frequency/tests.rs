//! Holds the solver against exact rationals, known values and large graphs.

use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::*;
use crate::random;
use crate::shapes::{self, Shape};

fn solved(count: usize, edges: &[(u32, u32, f64)]) -> Vec<Option<f64>> {
    let ends = edges.iter().map(|&(source, target, _)| (Node(source), Node(target)));
    let weights: Vec<f64> = edges.iter().map(|edge| edge.2).collect();
    let frequencies = solve(&Graph::new(count, ends.collect()), &weights).unwrap();
    frequencies.iter().map(|frequency| frequency.finite().map(Magnitude::to_f64)).collect()
}

/// Gauss-Jordan elimination on the textbook equations. `None` is unbounded.
fn exact(graph: &Graph, weights: &[f64]) -> Vec<Option<BigRational>> {
    let count = graph.node_count();
    let rational = |value: f64| BigRational::from_float(value).unwrap();
    let (possible, weights) = possible_edges(graph, weights);
    let reach: Vec<_> =
        graph.nodes().map(|node| random::reached(&possible, node, |_| true)).collect();
    let leaves = |node: Node| possible.outgoing(node).is_empty();
    let is_trapped = |node: Node| {
        graph.nodes().all(|other| !reach[node][other] || (reach[other][node] && !leaves(other)))
    };

    let mut matrix = vec![vec![BigRational::zero(); count + 1]; count];
    matrix[0][count] = BigRational::one();
    for node in graph.nodes() {
        matrix[node][node] += BigRational::one();
        let edges = possible.outgoing(node);
        let total: BigRational = edges.iter().map(|&edge| rational(weights[edge])).sum();
        for &edge in edges.iter().filter(|_| !is_trapped(node)) {
            matrix[possible.target(edge)][node] -= rational(weights[edge]) / &total;
        }
    }
    for at in 0..count {
        let pivot: Vec<_> = matrix[at].iter().map(|value| value / &matrix[at][at]).collect();
        for row in matrix.iter_mut().filter(|row| !row[at].is_zero()) {
            let factor = row[at].clone();
            row.iter_mut().zip(&pivot).for_each(|(value, term)| *value -= &factor * term);
        }
        matrix[at] = pivot;
    }
    let visits = |node: Node| matrix[node][count].clone();
    graph.nodes().map(|node| (!reach[0][node] || !is_trapped(node)).then(|| visits(node))).collect()
}

fn check_against_exact(seed: u64, graph: &Graph, choices: &[f64]) {
    let mut random = fastrand::Rng::with_seed(seed);
    // Some nodes get an edge to an exit, so that few cycles are endless.
    let exit = Node::new(graph.node_count());
    let mut ends: Vec<_> = graph.edges().map(|it| (graph.source(it), graph.target(it))).collect();
    ends.extend(graph.nodes().filter(|_| random.u32(..8) == 0).map(|node| (node, exit)));
    let graph = Graph::new(exit.index() + 1, ends);
    let weights: Vec<f64> = graph.edges().map(|_| *random.choice(choices).unwrap()).collect();
    for (found, expected) in solve(&graph, &weights).unwrap().iter().zip(exact(&graph, &weights)) {
        assert_eq!(found.finite().is_some(), expected.is_some(), "seed {seed}");
        let (Some(found), Some(expected)) = (found.finite(), expected) else { continue };
        assert_eq!(found.is_zero(), expected.is_zero(), "seed {seed}");
        if !found.is_zero() {
            let (mantissa, exponent) = found.parts();
            let found = rational_power(exponent) * BigRational::from_integer(mantissa.into());
            let error = (found / expected - BigRational::one()).abs().to_f64().unwrap();
            assert!(error < 1e-17, "seed {seed}: off by {error:e}");
        }
    }
}

fn rational_power(exponent: i64) -> BigRational {
    BigRational::from_integer(2.into()).pow(exponent as i32)
}

#[test]
fn agrees_with_exact_rationals() {
    for seed in 0..600 {
        let choices = [0.0, 1.0, 3.0, 0.1, 2000.0, 3_999_999_999.0, 1.8e19];
        check_against_exact(seed, &random::tangle(seed), &choices);
    }
}

#[test]
fn agrees_with_exact_rationals_at_the_ends_of_the_range() {
    for seed in 0..40 {
        check_against_exact(seed, &random::graph(seed), &[5e-324, 1e-200, 1.0, 7.0, f64::MAX]);
    }
}

#[test]
fn agrees_with_exact_rationals_where_rows_are_long() {
    for seed in 0..10 {
        let mut random = fastrand::Rng::with_seed(seed);
        let ends = (0..150).map(|_| (Node(random.u32(..18)), Node(random.u32(..18))));
        check_against_exact(seed, &Graph::new(18, ends.collect()), &[1.0, 2.0, 50.0]);
    }
}

#[test]
fn branches() {
    let diamond = [(0, 1, 64.0), (0, 2, 4.0), (1, 3, 1.0), (2, 3, 1.0)];
    assert_eq!(solved(4, &diamond), [1.0, 16.0 / 17.0, 1.0 / 17.0, 1.0].map(Some));
    let cases = [(0, 1, 4.0), (0, 2, 4.0), (0, 3, 64.0), (0, 2, 4.0), (0, 4, 4.0)];
    let choice = [&cases[..], &[(1, 4, 1.0), (2, 4, 1.0), (3, 4, 1.0)]].concat();
    assert_eq!(solved(5, &choice), [1.0, 0.05, 0.1, 0.8, 1.0].map(Some));
}

#[test]
fn loops() {
    for trips in [32.0, 4e9] {
        let edges = [(0, 1, 1.0), (1, 1, trips - 1.0), (1, 2, 1.0)];
        assert_eq!(solved(3, &edges), [1.0, trips, 1.0].map(Some));
    }
    let irreducible =
        [(0, 1, 3.0), (0, 2, 1.0), (1, 2, 3.0), (1, 3, 1.0), (2, 1, 1.0), (2, 3, 1.0)];
    assert_eq!(solved(4, &irreducible), [1.0, 1.4, 1.3, 1.0].map(Some));
}

#[test]
fn a_cycle_with_no_way_out_is_unbounded_only_if_reached() {
    let edges = [(0, 1, 1.0), (0, 2, 1.0), (0, 3, 0.0), (1, 1, 1.0), (1, 2, 0.0), (3, 3, 1.0)];
    assert_eq!(solved(4, &edges), [Some(1.0), None, Some(0.5), Some(0.0)]);
}

#[test]
fn senseless_input_gives_no_nan() {
    assert_eq!(solved(0, &[]), []);
    let edges = [(0, 1, f64::NAN), (0, 2, -1.0), (0, 3, f64::INFINITY)];
    assert_eq!(solved(4, &edges), [1.0, 0.0, 0.0, 1.0].map(Some));
}

#[test]
fn a_frequency_past_f64_is_finite_and_harms_no_other() {
    let depth = 10_000;
    let mut ends: Vec<_> = (0..=2 * depth).map(|at| (Node(at), Node(at + 1))).collect();
    let mut weights = vec![1.0; ends.len()];
    ends.extend((1..=depth).map(|level| (Node(2 * depth + 1 - level), Node(level))));
    weights.resize(ends.len(), 31.0);
    let found = solve(&Graph::new(2 * depth as usize + 2, ends), &weights).unwrap();
    let visits = |node: u32| found[Node(node)].finite().unwrap();
    assert_eq!([1, 2, 2 * depth + 1].map(|node| visits(node).to_f64()), [32.0, 1024.0, 1.0]);
    assert!((visits(depth).log10() - f64::from(depth) * 32f64.log10()).abs() < 1e-9);
}

#[test]
fn what_enters_a_large_function_leaves_it() {
    for shape in Shape::ALL {
        let graph = shapes::build(shape, 5000);
        let mut random = fastrand::Rng::with_seed(0);
        let weights: Vec<f64> = graph.edges().map(|_| random.u32(1..1000).into()).collect();
        let exit = solve(&graph, &weights).unwrap().pop().unwrap().finite().unwrap();
        assert!((exit.to_f64() - 1.0).abs() <= 2.0 * f64::EPSILON, "{shape:?}");
    }
}

#[test]
fn what_enters_an_irreducible_function_leaves_it() {
    for seed in 0..5000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let exit = random.u32(2..60);
        let mut edges: Vec<_> = (0..exit).map(|at| (at, at + 1, 1.0)).collect();
        let jumps = 0..random.u32(..3 * exit);
        edges.extend(jumps.map(|_| (random.u32(..exit), random.u32(..exit), 1000.0)));
        assert_eq!(solved(exit as usize + 1, &edges).pop(), Some(Some(1.0)), "seed {seed}");
    }
}

#[test]
fn a_large_tangle_is_given_up_and_a_small_one_is_not() {
    let is_solved = |exit: u32| {
        let mut random = fastrand::Rng::with_seed(0);
        let ends =
            (0..exit).flat_map(|at| [at + 1, random.u32(..exit)].map(|to| (Node(at), Node(to))));
        let graph = Graph::new(exit as usize + 1, ends.collect());
        solve(&graph, &vec![1.0; graph.edge_count()]).is_some()
    };
    assert_eq!([300, 5000].map(is_solved), [true, false]);
}
