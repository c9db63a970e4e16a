//! Finds the calls that the optimiser may turn into jumps.
//!
//! A counter after one would keep its caller's frame, and a program that recurs by tail calls
//! would run out of stack.

use llheat_flow::Node;
use llheat_ir::text::FunctionText;
use llheat_ir::{Attributes, Callee, Function, TerminatorKind};

use super::scan;

#[derive(Clone)]
pub struct TailCall {
    /// The block whose last call it is.
    pub block: Node,
    /// The blocks from there to the `ret`.
    pub way_out: Vec<Node>,
}

/// Clang nests at most a few blocks between a statement and its function's end.
const LONGEST_WAY_OUT: usize = 64;

pub fn find(text: &[u8], function: &Function, place: &FunctionText) -> Vec<TailCall> {
    let allocas = scan::allocas(text, place);
    let tail_call = |block: Node| {
        let call = function.blocks[block].calls.last()?;
        if function.attributes.contains(Attributes::OPT_NONE)
            && !call.attributes.contains(Attributes::MUST_TAIL)
        {
            return None;
        }
        let mut way_out = Vec::new();
        let mut at = block;
        loop {
            let terminator = &function.blocks[at].terminator;
            match (terminator.kind, &terminator.successors[..]) {
                (TerminatorKind::Return, _) => break,
                (TerminatorKind::Branch, &[next]) if way_out.len() < LONGEST_WAY_OUT => {
                    at = Node(next)
                }
                _ => return None,
            }
            way_out.push(at);
        }
        let after_call =
            place.blocks[block].calls.last()?.end..place.blocks[block].terminator.start;
        let is_recursion = call.callee.symbol() == Some(&function.symbol);
        let mut rest = way_out.iter().map(|&next| scan::inside(&place.blocks[next]));
        (call.callee != Callee::Assembly
            && scan::only_forwards_result(text, after_call, &allocas, is_recursion)
            && rest.all(|range| scan::only_forwards_result(text, range, &allocas, is_recursion)))
        .then_some(TailCall { block, way_out })
    };
    (0..function.blocks.len()).map(Node::new).filter_map(tail_call).collect()
}
