//! Estimates how often each instruction ran from where the time went.
//!
//! A block's samples grow with both its runs and its length, so they are divided by its length.
//! Slow instructions and chance still distort them; the nearest counts that conserve flow are
//! taken, which also fills in the blocks that no sample hit.

use llheat_flow::Node;
use llheat_flow::repair::{self, Ending, Observation, Observed};

use crate::code::Destination::{Address, Table};
use crate::code::{Blocks, Code, Control, Instruction, WayOut};
use crate::{Binary, Function, LinkAddress};

/// The runs that one sample stands for in a block of one instruction. Only ratios have meaning:
/// this keeps them from being rounded away, and leaves room in LLVM's 32-bit weights.
const RUNS_PER_SAMPLE: f64 = 1000.0;

/// A sample proves that a block ran, while its absence proves little. So it costs this much more
/// to lower a count than to raise it.
const LOWERING_COST: u32 = 2;
/// A failed assertion is the shortest way out of many a function, but hardly the one that was taken.
const ABRUPT_END_COST: u32 = 1000;

#[derive(Clone, Copy, Debug)]
pub struct Execution<'a> {
    pub address: LinkAddress,
    pub runs: u64,
    /// Whether it calls a function, or may jump to one in place of returning.
    pub is_call: bool,
    /// The function that it calls, where the code says so.
    pub callee: Option<&'a str>,
}

pub struct Executions<'a> {
    pub entries: u64,
    end: LinkAddress,
    /// By address, without padding.
    pub instructions: Vec<Execution<'a>>,
}

impl<'a> Executions<'a> {
    /// `samples` are those in `function`, weighted so that an ordinary one is 1. An address with a
    /// weight of 0 is only known to have run. `None` if the code cannot be decoded.
    pub fn estimate(
        binary: &'a Binary,
        function: &Function,
        samples: &[(LinkAddress, f64)],
    ) -> Option<Self> {
        let code = Code::decode(binary, function, None)?;
        let blocks = Blocks::new(binary, &code);
        let mut weights = vec![None; blocks.spans.len()];
        for &(address, weight) in samples {
            *weights[blocks.node_of(code.holding(address))].get_or_insert(0.0) += weight;
        }
        let flow = repair::solve(&blocks.graph, &observed(&code, &blocks, &weights));
        let narrow = |count: u128| u64::try_from(count).unwrap_or(u64::MAX);
        let runs = |node: Node| narrow(flow.nodes[node]).max(weights[node].is_some().into());
        let instructions = code.instructions.iter().enumerate().filter(|(_, it)| !it.is_padding);
        let instructions =
            instructions.map(|(at, it)| execution(binary, &code, it, runs(blocks.node_of(at))));
        let entries = narrow(flow.edges[blocks.graph.outgoing(Node::ENTRY)[0]]).max(1);
        Some(Self { entries, end: function.addresses.end, instructions: instructions.collect() })
    }

    pub fn holding(&self, address: LinkAddress) -> Option<&Execution<'a>> {
        let before =
            &self.instructions[..self.instructions.partition_point(|it| it.address <= address)];
        before.last().filter(|_| address < self.end)
    }
}

fn observed(code: &Code, blocks: &Blocks, weights: &[Option<f64>]) -> Observed {
    let mut observed = Observed::unknown(&blocks.graph);
    for node in blocks.graph.nodes().skip(Blocks::FIRST.index()) {
        let instructions = &code.instructions[blocks.spans[node].clone()];
        let length = instructions.iter().filter(|it| !it.is_padding).count().max(1) as u32;
        let runs =
            weights[node].map_or(0.0, |it| (it * RUNS_PER_SAMPLE / f64::from(length)).max(1.0));
        // Costs by length make the error that is kept least an error in samples.
        let (count, down) = (runs.round() as u64, length * LOWERING_COST);
        observed.nodes[node] = Some(Observation { count, up: length, down });
        observed.endings[node] = match blocks.ways_out[node] {
            WayOut::None => Ending::Never,
            WayOut::Ordinary | WayOut::UnknownJump => Ending::Exit,
            WayOut::Abrupt => Ending::Leak(ABRUPT_END_COST),
        };
    }
    observed
}

fn execution<'a>(binary: &'a Binary, code: &Code, it: &Instruction, runs: u64) -> Execution<'a> {
    let is_call = match it.control {
        Control::Call(_) => true,
        Control::Jump(Address(to)) => !code.addresses.contains(&to),
        Control::Jump(destination) => !matches!(destination, Table(_)),
        _ => false,
    };
    let callee = if is_call && runs > 0 { it.callee(binary) } else { None };
    Execution { address: LinkAddress(it.address), runs, is_call, callee }
}
