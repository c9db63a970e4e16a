//! Finds the blocks at which a function's weights do not conserve flow.

use llheat_flow::{Edge, Node};
use llheat_model::{Cause, Imbalance, Network, Part};

use crate::encoding::Observed;
use crate::equations::{Assume, Equations};

/// Returns the unbalanced blocks, each marked as damage until the caller finds a better cause.
///
/// Flow is carried forwards where there is only one way on, so that a fault shows at the branch
/// whose weights disagree with what reaches it.
pub fn imbalances(
    equations: &Equations,
    observed: &Observed,
    unreachable: Option<Node>,
) -> Vec<Imbalance> {
    let Network { graph, outside, .. } = &equations.network;
    let mut flows = equations.given_flows(observed, Assume::NoUnwinding);
    let sum = |flows: &[Option<i128>], edges: &[Edge]| {
        edges.iter().filter_map(|&edge| flows[edge]).sum::<i128>()
    };

    let unknown_into =
        |node| graph.incoming(node).iter().filter(|&&edge| flows[edge].is_none()).count();
    let mut waiting: Vec<usize> = graph.nodes().map(unknown_into).collect();
    let mut ready: Vec<Node> = graph.nodes().filter(|&node| waiting[node] == 0).collect();
    while let Some(node) = ready.pop() {
        let rest = (sum(&flows, graph.incoming(node)) - sum(&flows, graph.outgoing(node))).max(0);
        let unknown = graph.outgoing(node).iter().filter(|&&edge| flows[edge].is_none());
        let unknown: Vec<_> = unknown.copied().collect();
        if node == *outside || (unknown.len() > 1 && rest > 0) {
            continue;
        }
        for edge in unknown {
            flows[edge] = Some(rest);
            waiting[graph.target(edge)] -= 1;
            ready.extend(Some(graph.target(edge)).filter(|&target| waiting[target] == 0));
        }
    }
    equations.complete(&mut flows, |_| 0);
    // A negative count on an exit means that flow came from nowhere, which is an imbalance.
    for edge in graph.edges().filter(|&edge| {
        matches!(equations.network.part(edge), Part::Return(_) | Part::AbnormalExit(_))
    }) {
        flows[edge] = flows[edge].map(|flow| flow.max(0));
    }

    let at_block = |block: Node| {
        let through = equations.network.block(block);
        let inflow = sum(&flows, graph.incoming(graph.source(through)));
        let outflow = sum(&flows, graph.outgoing(graph.target(through)));
        let lift = inflow.min(outflow).min(0);
        let (inflow, outflow) = ((inflow - lift) as u128, (outflow - lift) as u128);
        (inflow != outflow).then_some(Imbalance {
            block,
            inflow,
            outflow,
            cause: Cause::Damage,
            callee: None,
        })
    };
    let mut found: Vec<Imbalance> = equations.graph.nodes().filter_map(at_block).collect();
    if let Some(block) = unreachable.filter(|_| found.is_empty()) {
        let outflow = flows[equations.network.block(block)].unwrap_or(0).unsigned_abs();
        found.push(Imbalance { block, inflow: 0, outflow, cause: Cause::Damage, callee: None });
    }
    found
}
