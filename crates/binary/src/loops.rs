//! The loops of one function's machine code, by address.

use std::ops::Range;

use llheat_flow::{Dominators, Forest};

use crate::annotation::skeletons;
use crate::code::{Blocks, Code};
use crate::{Binary, Function, LinkAddress};

#[derive(Default)]
pub struct MachineLoops {
    /// Each before those nested in it.
    pub list: Vec<MachineLoop>,
    /// Where each block starts, rising, with the innermost loop around it.
    blocks: Vec<(LinkAddress, Option<usize>)>,
}

pub struct MachineLoop {
    pub parent: Option<usize>,
    pub header: LinkAddress,
    /// Those that are in no nested loop.
    pub blocks: Vec<Range<LinkAddress>>,
    pub branches: Vec<Branch>,
}

/// The last instruction of a block that may leave its loop, or go back to the header.
pub struct Branch {
    pub address: LinkAddress,
    pub ends: bool,
    pub repeats: bool,
}

impl MachineLoops {
    /// There are none if the code cannot be decoded.
    pub fn new(binary: &Binary, function: &Function) -> Self {
        let Some(code) = Code::decode(binary, function, None) else { return Self::default() };
        let blocks = Blocks::new(binary, &code);
        let (graph, address) =
            (&blocks.graph, |at: usize| LinkAddress(code.instructions[at].address));
        let forest = Forest::new(graph, &Dominators::new(graph));
        let (loops, indices) = skeletons(&blocks, &forest);
        let list = loops.iter().map(|it| MachineLoop {
            parent: it.parent,
            header: address(it.header),
            blocks: Vec::new(),
            branches: Vec::new(),
        });
        let mut found = Self { list: list.collect(), blocks: Vec::new() };
        for node in graph.nodes().filter(|&node| !blocks.spans[node].is_empty()) {
            let (span, innermost) = (blocks.spans[node].clone(), forest.innermost(node));
            found.blocks.push((address(span.start), innermost.map(|id| indices[id])));
            let Some(id) = innermost else { continue };
            let ends = graph.successors(node).any(|next| !forest.contains(id, next));
            let repeats = graph.successors(node).any(|next| next == forest.cycle(id).header);
            let own = &mut found.list[indices[id]];
            own.branches.extend((ends || repeats).then(|| Branch {
                address: address(span.end - 1),
                ends,
                repeats,
            }));
            let end = code.instructions.get(span.end).map_or(code.addresses.end, |it| it.address);
            own.blocks.push(address(span.start)..LinkAddress(end));
        }
        found
    }

    pub fn innermost(&self, address: LinkAddress) -> Option<usize> {
        self.blocks[..self.blocks.partition_point(|&(start, _)| start <= address)].last()?.1
    }
}
