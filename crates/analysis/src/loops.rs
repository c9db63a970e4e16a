//! One row for each loop of the source.

use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use llheat_model::{
    Body, FunctionProfile, Loop, LoopCounts, LoopIdentity, Program, Quality, Statement, Trips,
    names,
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHasher};

use crate::calls::remarks::{self, Decision};
use crate::copies::{self, Copies, Variant};
use crate::machine::{self, MachineLoops};
use crate::optimised::Optimised;
use crate::staged::Staged;
use crate::thresholds::Thresholds;
use crate::time::LoopTime;
use crate::{Hotness, IrInstructions, Rate, Site};

/// A loop of the source, with each facet that the inputs have of it.
#[derive(Clone, Debug)]
pub struct LoopRow {
    pub id: LoopIdentity,
    pub header: String,
    pub statement: Statement,
    pub depth: u32,
    pub irreducible: bool,
    pub is_innermost: bool,
    /// The last line of its file that it has code on, as far as that is known.
    pub(crate) last_line: u32,
    /// `None` without a profile.
    pub counts: Option<LoopCounts>,
    /// `None` unless remarks were given.
    pub remarks: Option<LoopRemarks>,
    /// `None` unless the counts are of machine code.
    pub machine: Option<MachineLoops>,
    /// `None` without samples of its program.
    pub time: Option<LoopTime>,
    /// `None` unless it was counted before a pass.
    pub staged: Option<Staged>,
    /// Runs of its header for each entry of its function.
    pub frequency: Option<Rate>,
    /// IR instructions run in its own blocks.
    pub work: IrInstructions,
    /// The same, with the loops nested in it.
    pub total_work: IrInstructions,
    /// Its work, as a fraction of the program's.
    pub share: Option<f64>,
    estimated_trip: Option<Rate>,
    /// How many template instances it stands for.
    pub instances: usize,
    /// Whether several loops of the source share its header.
    pub is_merged: bool,
    /// Of the sizes of its own blocks and of what they call, by which it is known in another build.
    pub code_hash: u64,
    /// The constant that its test compares with, where that is known.
    bound: Option<u32>,
}

/// What LLVM did with a loop.
#[derive(Clone, Debug)]
pub struct LoopRemarks {
    /// Those of its program, by which a loop that was not vectorised is worth a look.
    pub thresholds: Option<Thresholds>,
    /// Whether LLVM vectorised it. It considers only innermost loops.
    pub decision: Option<Decision>,
    pub optimised: Optimised,
}

impl LoopRow {
    /// For a loop of which only samples are known.
    pub(crate) fn uncounted(id: LoopIdentity, header: String, depth: u32) -> Self {
        Self {
            last_line: id.site.line.unwrap_or(0),
            id,
            header,
            statement: Statement::Other,
            depth,
            irreducible: false,
            is_innermost: true,
            counts: None,
            remarks: None,
            machine: None,
            time: None,
            staged: None,
            frequency: None,
            work: IrInstructions::Estimated(0.0),
            total_work: IrInstructions::Estimated(0.0),
            share: None,
            estimated_trip: None,
            instances: 1,
            is_merged: false,
            code_hash: 0,
            bound: None,
        }
    }

    /// Whether it is hot and innermost, and yet no remark says what became of it.
    pub fn lacks_decision(&self) -> bool {
        let is_unjudged = self.remarks.as_ref().is_some_and(|remarks| remarks.decision.is_none());
        is_unjudged
            && self.is_innermost
            && !self.id.site.is_system
            && self.hotness() == Some(Hotness::Hot)
    }

    pub fn time_per_iteration(&self) -> Option<f64> {
        let iterations = self.counts.as_ref()?.iterations.filter(|&iterations| iterations > 0)?;
        Some(self.time.as_ref().filter(|time| !time.is_shared)?.own / iterations as f64)
    }

    /// By the count of its header. It is judged only where there are remarks.
    pub fn hotness(&self) -> Option<Hotness> {
        Some(self.remarks.as_ref()?.thresholds?.judge(self.counts.as_ref()?.header_count))
    }

    /// LLVM's decision, if the loop is hot and was not vectorised. A hot test alone leaves nothing to vectorise.
    pub fn missed(&self) -> Option<&Decision> {
        let decision = self.remarks.as_ref()?.decision.as_ref();
        let is_gone = decision.is_some_and(|it| it.reason.as_deref() == Some(remarks::DELETED));
        let has_body = self.counts.as_ref()?.iterations != Some(0) && !is_gone;
        decision.filter(|_| has_body && remarks::is_missed(self.hotness(), decision))
    }

    pub fn quality(&self) -> Quality {
        match (&self.counts, &self.time) {
            (Some(counts), _) => counts.quality,
            (None, Some(_)) if self.frequency.is_none() => {
                Quality::Inferred(llheat_model::Reason::Sampled)
            }
            (None, _) => Quality::Estimated,
        }
    }

    /// Iterations for each entry, the unfinished ones too.
    pub fn mean_trip(&self) -> Option<Rate> {
        match &self.counts {
            Some(counts) => Rate::ratio(counts.iterations?, counts.entries),
            None => self.estimated_trip,
        }
    }

    pub fn trips(&self) -> Option<&Trips> {
        self.counts.as_ref()?.trips.as_ref()
    }

    /// The shortest and the longest trip.
    pub fn range(&self) -> (Option<u64>, Option<u64>) {
        self.trips().and_then(|trips| trips.range).unzip()
    }
}

pub fn loop_rows(program: &Program) -> Vec<LoopRow> {
    let functions = copies::find(program);
    let total = copies::total_work(&functions);
    let name: Arc<str> = program.name.as_str().into();
    let has_loops =
        |copies: &&Copies| copies.variants.iter().any(|it| !it.profile.loops.list.is_empty());
    let rows = functions.par_iter().filter(has_loops);
    let mut rows: Vec<LoopRow> =
        rows.flat_map_iter(|copies| of_function(copies, &copies.site(&name), total)).collect();
    let is_simplified = program.profile_use.as_ref().is_some_and(|it| it.is_simplified);
    if !program.is_machine() && !is_simplified && !program.hides_system() {
        return rows;
    }
    // Inlined copies, and the instances of a generic Rust function, which have one name.
    rows.sort_by(|a, b| b.work.compare(a.work));
    sum_alike(rows.into_iter(), |row| row.id.site.function.clone(), |_, _| {})
}

pub(crate) fn of_function(copies: &Copies, site: &Site, total: u128) -> Vec<LoopRow> {
    let rows = copies.variants.iter().flat_map(|variant| of_variant(variant, site, total));
    if (copies.variants.len() == 1 && !site.is_machine) || copies.variants[0].unit.stage.is_some() {
        rows.collect()
    } else {
        sum_alike(rows, |_| (), |_, _| {})
    }
}

/// For each loop, the work of its own blocks, and that with the loops nested in it.
fn work_of_loops(variant: &Variant) -> (Vec<IrInstructions>, Vec<IrInstructions>) {
    let loops = &variant.profile.loops;
    let mut own = vec![IrInstructions::NONE; loops.list.len()];
    for (innermost, work) in loops.innermost.iter().zip(variant.block_work()) {
        innermost.iter().for_each(|&id| own[id] = own[id] + work);
    }
    let mut total = own.clone();
    for (id, written) in loops.list.iter().enumerate().rev() {
        written.parent.iter().for_each(|&parent| total[parent] = total[parent] + total[id]);
    }
    (own, total)
}

/// For each loop, its [`LoopRow::code_hash`].
fn code_hashes(FunctionProfile { function, loops, .. }: &FunctionProfile) -> Vec<u64> {
    /// A mangled name may have a hash in it, or a suffix, but keeps its start.
    const LASTING_BYTES: usize = 24;
    let mut hashers = vec![FxHasher::default(); loops.list.len()];
    for (innermost, block) in loops.innermost.iter().zip(&function.blocks) {
        let Some(hasher) = innermost.map(|id| &mut hashers[id]) else { continue };
        block.instructions.hash(hasher);
        for symbol in block.calls.iter().filter_map(|call| call.callee.symbol()) {
            let start = names::original_symbol(symbol).bytes().take(LASTING_BYTES);
            start.for_each(|byte| hasher.write_u8(byte));
        }
    }
    hashers.iter().map(Hasher::finish).collect()
}

/// For each loop, its [`LoopRow::last_line`].
fn last_lines(FunctionProfile { function, loops, .. }: &FunctionProfile) -> Vec<u32> {
    let mut last =
        Vec::from_iter(loops.list.iter().map(|written| written.position.map_or(0, |at| at.line)));
    let file = |id: usize| loops.list[id].position.map(|at| at.file);
    for (innermost, block) in loops.innermost.iter().zip(&function.blocks) {
        let Some(id) = innermost.map(|id| id.index()) else { continue };
        let ends = [block.position, block.terminator.position]
            .into_iter()
            .flatten()
            .map(|at| (at.file, at.line));
        let lines =
            block.lines.iter().copied().chain(ends).filter(|&(own, _)| Some(own) == file(id));
        // The lines of inlined code say nothing of where the loop ends.
        if function.frames.is_empty() {
            last[id] = lines.fold(last[id], |last, (_, line)| last.max(line));
        }
    }
    for (id, written) in loops.list.iter().enumerate().rev() {
        let parent = written
            .parent
            .map(|id| id.index())
            .filter(|&parent| file(parent) == file(id) && function.frames.is_empty());
        parent.into_iter().for_each(|parent| last[parent] = last[parent].max(last[id]));
    }
    last
}

fn of_variant(variant: &Variant, site: &Site, total: u128) -> Vec<LoopRow> {
    let Variant { unit, profile, counts } = variant;
    let loops = &profile.loops;
    let ((work, total_work), hashes) = (work_of_loops(variant), code_hashes(profile));
    let (last_lines, mut is_innermost) = (last_lines(profile), vec![true; loops.list.len()]);
    let nested = loops.list.iter().filter(|written| written.body != Body::Never);
    for written in nested {
        let mut outwards = std::iter::successors(written.parent, |&id| loops.list[id].parent);
        let parent = outwards.find(|&id| loops.list[id].body != Body::Never);
        parent.into_iter().for_each(|id| is_innermost[id] = false);
    }
    let mut seen = FxHashMap::default();
    let rows = loops
        .list
        .iter()
        .enumerate()
        .filter(|(_, written)| written.body != Body::Never || unit.is_machine);
    let written_in = |written: &Loop| match profile.function.inline_stack(written.frame).next() {
        Some(frame) => site.in_function(&frame.subprogram.name).at(unit, written.position),
        None => site.at(unit, written.position),
    };
    // Those around an inlined call are not around the loop as it was written.
    let depth = |written: &Loop| {
        let outwards =
            std::iter::successors(Some(written), |it| it.parent.map(|id| &loops.list[id]));
        outwards.filter(|it| it.frame == written.frame).count() as u32
    };
    let rows = rows.map(|(id, written)| LoopRow {
        id: LoopIdentity {
            site: written
                .traced_to
                .as_ref()
                .map_or_else(|| written_in(written), |caller| site.of_caller(caller)),
            ordinal: *seen
                .entry((written.position, written.frame))
                .and_modify(|count| *count += 1)
                .or_insert(0),
            within: written.traced_to.as_ref().map(|_| written_in(written).function),
        },
        remarks: None,
        machine: None,
        time: None,
        staged: written.staged.as_deref().map(|staged| Staged::new(staged, unit)),
        is_innermost: is_innermost[id],
        last_line: if written.traced_to.is_some() { 0 } else { last_lines[id] },
        is_merged: written.is_merged,
        header: profile.function.blocks[written.header].name.to_string(),
        statement: written.statement,
        depth: written.frame.map_or(written.depth, |_| depth(written)),
        irreducible: written.irreducible,
        counts: counts.as_ref().map(|counts| counts.loops[id].clone()),
        frequency: variant
            .frequency(written.header)
            .filter(|_| written.frame.is_none() && written.traced_to.is_none()),
        estimated_trip: variant.estimate().and_then(|it| it.trips[id]).map(Rate::Solved),
        work: work[id],
        total_work: total_work[id],
        share: work[id].share(total),
        instances: 1,
        code_hash: hashes[id],
        bound: written.bound,
    });
    let mut rows: Vec<LoopRow> = rows.collect();
    machine::as_copies(&mut rows, variant, site);
    rows
}

/// Sums the rows that are one loop of the source. `kind` keeps more of them apart, and `also` sees
/// each sum and the row just added.
fn sum_alike<K: Hash + Eq>(
    rows: impl Iterator<Item = LoopRow>,
    kind: impl Fn(&LoopRow) -> K,
    also: impl Fn(&mut LoopRow, &LoopRow),
) -> Vec<LoopRow> {
    let mut sums: Vec<LoopRow> = Vec::new();
    let mut places = FxHashMap::default();
    for row in rows {
        match places.entry((row.id.key(), row.counts.is_some(), kind(&row))) {
            Entry::Vacant(place) => {
                place.insert(sums.len());
                sums.push(row);
            }
            Entry::Occupied(place) => {
                let sum = &mut sums[*place.get()];
                sum.counts.iter_mut().zip(&row.counts).for_each(|(sum, more)| sum.add(more));
                sum.machine.iter_mut().zip(&row.machine).for_each(|(sum, more)| sum.add(more));
                sum.time.iter_mut().zip(&row.time).for_each(|(sum, more)| sum.add(more));
                sum.is_merged |= row.is_merged;
                sum.is_innermost &= row.is_innermost;
                sum.work = sum.work + row.work;
                sum.total_work = sum.total_work + row.total_work;
                sum.share = sum.share.zip(row.share).map(|(sum, more)| sum + more);
                // Each had its own function's entries to go by.
                sum.frequency = sum.frequency.filter(|_| sum.counts.is_none());
                also(sum, &row);
            }
        }
    }
    sums
}

/// Makes one row of all instances of a template's loop, with the hottest one's symbol.
pub fn group_templates(mut rows: Vec<LoopRow>) -> Vec<LoopRow> {
    rows.sort_by(|a, b| b.work.compare(a.work));
    // A macro's loops have one position. Where an instance lacks some of them, their order no longer
    // tells which is which, so only those with the same code and bound are taken for one.
    let position = |row: &LoopRow| LoopIdentity { ordinal: 0, ..row.id.clone() }.key();
    let mut sizes: FxHashMap<_, FxHashMap<Arc<str>, usize>> = FxHashMap::default();
    for row in &rows {
        *sizes.entry(position(row)).or_default().entry(row.id.site.symbol.clone()).or_default() +=
            1;
    }
    sizes.retain(|_, sizes| sizes.values().min() != sizes.values().max());
    let mut seen = FxHashMap::default();
    for row in rows.iter_mut().filter(|row| sizes.contains_key(&position(row))) {
        let mut hasher = FxHasher::default();
        (row.code_hash, row.bound.ok_or(&row.id.site.symbol)).hash(&mut hasher);
        let repeats = seen
            .entry((position(row), row.id.site.symbol.clone(), hasher.finish()))
            .and_modify(|count| *count += 1)
            .or_insert(0usize);
        row.id.ordinal = (hasher.finish() as usize).wrapping_add(*repeats);
    }
    sum_alike(
        rows.into_iter(),
        |_| (),
        |sum, row| {
            if sum.instances == 1 && sum.id.site.function != row.id.site.function {
                sum.id.site.function = names::template_name(&sum.id.site.symbol).into();
            }
            sum.instances += 1;
        },
    )
}
