//! Tells which copies of a source loop one entry of it chooses among.
//!
//! Unswitching, and unrolling what is around a loop, leave several such families of one loop.

use llheat_flow::{LoopId, Node};
use llheat_ir::Function;
use llheat_model::ControlFlow;
use llheat_model::machine::Role;

use super::origins::Origin;

/// How many blocks before a copy are searched for the copy that hands over to it.
const REACH: usize = 32;

/// Sets each one's family. Returns for each whether it hands over to another of its family.
pub fn assign(origins: &mut [Origin], function: &Function, control: &ControlFlow) -> Vec<bool> {
    let ControlFlow { graph, forest, .. } = control;
    // The order in which one entry runs them.
    let stage = |id: LoopId, origin: &Origin| match origin.kind {
        Role::Vector => 0,
        Role::VectorEpilogue => 1,
        Role::Remainder if function.blocks[forest.cycle(id).header].name.contains(".prol") => 2,
        Role::Scalar | Role::Unrolled => 3,
        Role::Remainder => 4,
    };
    let (mut hands_over, mut ranks) = (vec![false; origins.len()], vec![0; origins.len()]);
    let mut stages = vec![0u8; origins.len()];
    let in_order = graph.reverse_postorder().into_iter().filter_map(|node| forest.headed_by(node));
    for (id, rank) in in_order.zip(1..) {
        let (own, own_stage) = (&origins[id], stage(id, &origins[id]));
        let before = loops_before(id, control).into_iter().filter(|&other| {
            ranks[other] > 0
                && own.position.is_some()
                && (origins[other].position, origins[other].frame) == (own.position, own.frame)
        });
        let before = before.max_by_key(|&other| ranks[other]).filter(|&other| {
            stage(other, &origins[other]) < own_stage
                && stages[origins[other].family] & 1 << own_stage == 0
        });
        before.into_iter().for_each(|other| hands_over[other] = true);
        origins[id].family = before.map_or(id.index(), |other| origins[other].family);
        stages[origins[id].family] |= 1 << own_stage;
        ranks[id] = rank;
    }
    hands_over
}

/// Its siblings from which control comes to it through no other loop.
fn loops_before(id: LoopId, ControlFlow { graph, forest, .. }: &ControlFlow) -> Vec<LoopId> {
    let cycle = forest.cycle(id);
    let (mut found, mut seen, mut next): (_, Vec<Node>, _) = (Vec::new(), vec![cycle.header], 0);
    while let Some(&node) = seen.get(next).filter(|_| next < REACH) {
        next += 1;
        if node != cycle.header && forest.headed_by(node).is_some() {
            continue;
        }
        for from in graph.predecessors(node).take(REACH) {
            match forest.around(from).find(|&other| forest.cycle(other).parent == cycle.parent) {
                Some(sibling) => found.extend((sibling != id).then_some(sibling)),
                None => seen.extend((!seen.contains(&from)).then_some(from)),
            }
        }
    }
    found
}
