//! Finds the registers and flags that inserted code must leave as they are.

use llheat_flow::{Graph, Node};

use super::Context;
use super::blocks::Body;
use super::callees::is_outlined;
use super::target::{Control, Effects, Registers};

pub struct Liveness {
    /// For each step.
    pub effects: Vec<Effects>,
    pub before_step: Vec<Registers>,
    /// For each block.
    pub at_start: Vec<Registers>,
}

impl Liveness {
    pub fn new(context: &Context, body: &Body, graph: &Graph, symbol: &str) -> Self {
        let effects = body.steps.iter().map(|step| match step.control {
            _ if step.is_inline_assembly => Effects::UNKNOWN,
            Control::Call(Some(callee)) if is_outlined(callee) => Effects::UNKNOWN,
            _ => context.target.effects(&context.listing.lines[step.lines.end - 1]),
        });
        let kept = context.always_live;
        let effects = effects.map(|own| Effects { may_read: own.may_read | kept, ..own });
        let mut liveness = Self {
            effects: effects.collect(),
            before_step: vec![0; body.steps.len()],
            at_start: vec![0; body.blocks.len()],
        };
        let at_exit = if is_outlined(symbol) { !0 } else { context.target.live_at_exit() | kept };
        let (mut work, mut is_waiting): (Vec<Node>, _) =
            (graph.nodes().collect(), vec![true; body.blocks.len()]);
        while let Some(node) = work.pop() {
            is_waiting[node] = false;
            let block = &body.blocks[node];
            let leaves = block.returns || (block.may_not_return && block.steps.is_empty());
            let mut live =
                graph.successors(node).fold(if leaves { at_exit } else { 0 }, |live, next| {
                    live | liveness.at_start[next]
                });
            for step in block.steps.clone().rev() {
                live =
                    live & !liveness.effects[step].must_overwrite | liveness.effects[step].may_read;
                liveness.before_step[step] = live;
            }
            if std::mem::replace(&mut liveness.at_start[node], live) != live {
                work.extend(
                    graph
                        .predecessors(node)
                        .filter(|&from| !std::mem::replace(&mut is_waiting[from], true)),
                );
            }
        }
        liveness
    }
}
