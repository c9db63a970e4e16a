//! What a source loop's row says of the machine loops that were made of it.

use std::sync::Arc;

use llheat_model::machine::{MachineCode, MachineLoop, MixTotals, Role};
use llheat_model::{
    Body, ControlFlow, Counts, FunctionProfile, Loop, LoopCounts, Loops, Node, Trips,
};

use crate::copies::Variant;
use crate::{LoopRow, Site};

#[derive(Clone, Debug)]
pub struct MachineLoops {
    pub mix: MixTotals,
    pub copies: Vec<LoopCopy>,
}

#[derive(Clone, Debug)]
pub struct LoopCopy {
    /// The function of the binary that it is in.
    pub function: Arc<str>,
    pub role: Role,
    pub step: Option<u32>,
    /// Its trips are in passes.
    pub counts: LoopCounts,
    /// Those of the source that it ran.
    pub iterations: Option<u64>,
    pub instructions: u128,
    pub width: Option<u32>,
    pub has_other_vectors: Option<bool>,
    /// How often a check that its arrays do not overlap kept control out of it.
    pub overlaps: u64,
    /// Among the loops of its function.
    pub(crate) depth: u32,
    /// Those of its own instructions, sorted, each once.
    pub(crate) lines: Vec<u32>,
}

impl MachineLoops {
    pub(crate) fn add(&mut self, other: &Self) {
        self.mix = self.mix + other.mix;
        self.copies.extend_from_slice(&other.copies);
    }

    /// The fraction of iterations that ran in vector copies.
    pub fn vector_share(&self) -> Option<f64> {
        let ran = || self.copies.iter().filter(|copy| copy.counts.header_count > 0);
        let sum = |is_vector: bool| {
            ran()
                .filter(|copy| copy.role.is_vector() == is_vector)
                .map(|copy| copy.iterations.map(u128::from))
                .sum::<Option<u128>>()
        };
        ran().next()?;
        match (sum(true), sum(false)) {
            (Some(0), _) => Some(0.0),
            (_, Some(0)) => Some(1.0),
            (vector, scalar) => Some(vector? as f64 / (vector? + scalar?) as f64),
        }
    }
}

/// Turns the row of each machine loop of a function into its part of its source loop's row.
pub(crate) fn as_copies(rows: &mut [LoopRow], variant: &Variant, site: &Site) {
    let (Some(code), Some(counts)) = (&variant.profile.machine, &variant.counts) else { return };
    let loops = &variant.profile.loops;
    let mut mixes = vec![MixTotals::default(); rows.len()];
    for (innermost, mix) in loops.innermost.iter().zip(variant.block_mixes()) {
        innermost.iter().for_each(|&id| mixes[id] = mixes[id] + mix);
    }
    let mut lines = vec![Vec::new(); rows.len()];
    for (innermost, block) in loops.innermost.iter().zip(&variant.profile.function.blocks) {
        innermost
            .iter()
            .for_each(|&id| lines[id].extend(block.lines.iter().map(|&(_, line)| line)));
    }
    let overlaps = overlaps(variant, code, counts);
    // One loop may have been split into a nest, and then no one header need see each iteration.
    let identity = |id: usize| (loops.list[id].position, &code.loops[id].written_in);
    let outwards = |id: usize| {
        std::iter::successors(loops.list[id].parent, |&outer| loops.list[outer].parent)
            .map(|outer| outer.index())
    };
    let is_inner: Vec<bool> = (0..rows.len())
        .map(|id| outwards(id).next().is_some_and(|outer| identity(outer) == identity(id)))
        .collect();
    let entries = family_entries(code, counts, &is_inner);
    let shells = shells(variant.profile, code, counts, &is_inner);
    let is_in_shells = |id: usize| {
        let nest = [id].into_iter().chain(outwards(id)).zip(outwards(id));
        nest.take_while(|&(inner, _)| is_inner[inner]).all(|(_, outer)| shells[outer])
    };
    rows.iter_mut().for_each(|row| (row.is_innermost, row.last_line) = (true, 0));
    for id in (0..rows.len()).filter(|&id| !is_inner[id]) {
        outwards(id).take(1).for_each(|outer| rows[outer].is_innermost = false);
    }
    for (id, (row, mut lines)) in rows.iter_mut().zip(lines).enumerate() {
        lines.sort_unstable();
        lines.dedup();
        let (copy, own) = (&code.loops[id], &counts.loops[id]);
        let iterations = match own.header_count {
            0 => Some(0),
            _ if shells[id] => Some(0),
            // A way out to the rest of the nest may have been taken for the loop's test.
            _ if is_inner[id] && !(is_in_shells(id) && loops.list[id].body == Body::Header) => None,
            _ => own
                .iterations
                .zip(copy.step)
                .and_then(|(passes, step)| passes.checked_mul(step.into())),
        };
        let is_alone = own.entries == entries[copy.family as usize] && !is_inner[id];
        row.counts = Some(LoopCounts {
            entries: entries[id],
            iterations,
            header_count: if shells[id] { 0 } else { own.header_count },
            trips: trips_in_iterations(own, loops, id, copy.step.filter(|_| is_alone)),
            ..own.clone()
        });
        if let Some(symbol) = &copy.written_in {
            row.id.site = row.id.site.in_function(symbol);
        }
        row.id.within =
            copy.within.as_ref().map(|symbol| llheat_model::names::demangle(symbol).into());
        let around = outwards(id)
            .chain([id])
            .filter(|&other| !is_inner[other] && code.loops[other].written_in == copy.written_in);
        (row.depth, row.frequency, row.id.ordinal) = (around.count() as u32, None, 0);
        if is_inner[id] {
            row.total_work = crate::IrInstructions::NONE;
        }
        let (function, instructions) = (site.function.clone(), row.work.counted().unwrap_or(0));
        let copies = vec![LoopCopy {
            function,
            role: copy.role,
            step: copy.step,
            counts: own.clone(),
            iterations,
            instructions,
            width: copy.width,
            has_other_vectors: copy.has_other_vectors,
            overlaps: overlaps[id],
            depth: loops.list[id].depth,
            lines,
        }];
        row.machine = Some(MachineLoops { mix: mixes[id], copies });
    }
}

/// For each loop, whether LoopSimplify has put it around the rest of its statement, which each pass enters.
fn shells(
    FunctionProfile { function, loops, .. }: &FunctionProfile,
    code: &MachineCode,
    counts: &Counts,
    is_inner: &[bool],
) -> Vec<bool> {
    let mut shells = vec![false; is_inner.len()];
    for (id, inner) in loops.list.iter().enumerate().filter(|&(id, _)| is_inner[id]) {
        let Some(outer) = inner.parent else { continue };
        shells[outer] |= function.blocks[loops.list[outer].header].is_split_off_header()
            && code.loops[outer].step == Some(1)
            && counts.loops[outer].header_count == counts.loops[id].entries;
    }
    let blocks = loops.innermost.iter().zip(&function.blocks);
    let peeled = blocks.filter(|(_, block)| block.name.contains(".peel"));
    peeled.filter_map(|(id, _)| *id).for_each(|id| shells[id] = false);
    shells
}

/// For each loop, its [`LoopCopy::overlaps`]: what flows from the blocks of the check to others than those that lead to it.
fn overlaps(variant: &Variant, code: &MachineCode, counts: &Counts) -> Vec<u64> {
    /// How many blocks before a vector loop are searched.
    const REACH: usize = 64;
    let FunctionProfile { function, loops, .. } = variant.profile;
    let is_check = |node: Node| function.blocks[node].name.contains("vector.memcheck");
    if !(0..function.blocks.len()).map(Node::new).any(is_check) {
        return vec![0; code.loops.len()];
    }
    let graph = ControlFlow::graph_of(function);
    let of_loop = |(written, copy): (&Loop, &MachineLoop)| {
        let (mut before, mut next) = (vec![written.header], 0);
        while let Some(&node) =
            before.get(next).filter(|_| copy.role == Role::Vector && next < REACH)
        {
            next += 1;
            let is_first = node.0 == copy.choice
                || (next > 1
                    && loops.innermost[node].is_some_and(|id| loops.list[id].header == node));
            for from in graph
                .predecessors(node)
                .filter(|&from| !is_first && loops.innermost[from] == written.parent)
                .take(REACH)
            {
                before.extend((!before.contains(&from)).then_some(from));
            }
        }
        let edges =
            before.iter().filter(|&&node| is_check(node)).flat_map(|&node| graph.outgoing(node));
        edges
            .filter(|&&edge| !before.contains(&graph.target(edge)))
            .fold(0, |sum: u64, &edge| sum.saturating_add(counts.edges[edge]))
    };
    loops.list.iter().zip(&code.loops).map(of_loop).collect()
}

/// One entry of a source loop may enter its vector copy and then its remainder. The first copy of
/// each family gets the entries of all.
fn family_entries(code: &MachineCode, counts: &Counts, is_inner: &[bool]) -> Vec<u64> {
    let (mut entries, mut sizes) = (vec![0u64; code.loops.len()], vec![0; code.loops.len()]);
    for (id, copy) in code.loops.iter().enumerate().filter(|&(id, _)| !is_inner[id]) {
        let family = copy.family as usize;
        sizes[family] += 1;
        entries[family] = entries[family].saturating_add(counts.loops[id].entries);
    }
    for ((entries, size), copy) in entries.iter_mut().zip(sizes).zip(&code.loops) {
        *entries =
            if size > 1 { counts.blocks[copy.choice as usize].min(*entries) } else { *entries };
    }
    entries
}

/// A copy's trips are the source loop's only if a pass is an iteration, and no other copy ran beside it.
fn trips_in_iterations(
    own: &LoopCounts,
    loops: &Loops,
    id: usize,
    step: Option<u32>,
) -> Option<Trips> {
    match own.header_count {
        0 => Some(Trips::default()),
        _ => own.trips.clone().filter(|_| step == Some(1) && loops.list[id].body == Body::Header),
    }
}
