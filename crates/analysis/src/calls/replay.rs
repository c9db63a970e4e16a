//! Turns advice into the lines that `-cgscc-inline-replay` reads.
//!
//! LLVM looks a call up by its callee and its inline stack, and obeys without any check of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use llheat_ir::{Call, Function, Name};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::counts::SourceFunction;
use super::{Advice, AdviceReason, CallRow};

/// A refusal holds for one inline stack only, so it is repeated for this many that may arise.
const MOST_STACKS: usize = 32;
const MOST_DISCRIMINATORS: u32 = 64;

/// A call's place, as LLVM names it.
#[derive(Clone, Debug)]
pub(super) struct Callsite {
    /// The caller's name under `-gline-tables-only`, if that is not its symbol.
    plain_name: Option<Name>,
    line_offset: u32,
    /// Those that it may have in a build with `-fdebug-info-for-profiling`.
    discriminators: RangeInclusive<u32>,
}

/// For each line of a function, how many blocks and calls it has. LLVM numbers no more than those.
pub(super) fn parts_by_line(function: &Function) -> FxHashMap<u32, u32> {
    let mut parts = FxHashMap::with_capacity_and_hasher(2 * function.blocks.len(), FxBuildHasher);
    let mut lines = Vec::new();
    for block in &function.blocks {
        let ends = [block.position, block.terminator.position].into_iter().flatten();
        lines.extend(block.lines.iter().map(|&(_, line)| line).chain(ends.map(|at| at.line)));
        lines.sort_unstable();
        lines.dedup();
        lines.extend(block.calls.iter().filter_map(|call| Some(call.position?.line)));
        lines.drain(..).for_each(|line| *parts.entry(line).or_default() += 1);
    }
    parts
}

impl Callsite {
    pub fn new(
        call: &Call,
        written_in: SourceFunction,
        parts: &FxHashMap<u32, u32>,
    ) -> Option<Self> {
        let most = parts.get(&call.position?.line).map_or(0, |parts| parts.saturating_sub(2));
        Some(Self {
            plain_name: written_in.plain_name.map(Name::from),
            line_offset: call.position?.line.wrapping_sub(written_in.position?.line),
            discriminators: match base_discriminator(call.discriminator) {
                0 => 1..=most.min(MOST_DISCRIMINATORS),
                known => known..=known,
            },
        })
    }
}

/// The first of the numbers that are packed into it, in 7 bits or in 14. An odd code stands for 0.
fn base_discriminator(packed: u32) -> u32 {
    match packed >> 1 {
        _ if packed & 1 == 1 => 0,
        long if long & 0x20 != 0 => (long >> 1) & 0xFE0 | long & 0x1F,
        short => short & 0x1F,
    }
}

#[derive(Default)]
pub struct Replay {
    pub lines: BTreeSet<String>,
    /// Numbers of call sites.
    pub inlined: usize,
    pub kept: usize,
    pub over_budget: usize,
    /// Those without a source position, or with a name that the format cannot hold.
    pub unnamed: usize,
    /// In IR instructions.
    pub growth: u64,
}

/// One way to name a call. Which one LLVM uses depends on the flags for debug information.
#[derive(Clone, Copy)]
struct Style {
    is_plain: bool,
    has_discriminators: bool,
}

impl Style {
    fn all() -> [Self; 4] {
        [0, 1, 2, 3].map(|at| Self { is_plain: at & 1 != 0, has_discriminators: at & 2 != 0 })
    }

    /// The likeliest comes last.
    fn frames(self, row: &CallRow) -> Vec<String> {
        let Some(callsite) = &row.callsite else { return Vec::new() };
        let name =
            callsite.plain_name.as_deref().filter(|_| self.is_plain).unwrap_or(&row.site.symbol);
        let frame = format!("{name}:{}:{}", callsite.line_offset, row.site.column.unwrap_or(0));
        let numbers = callsite.discriminators.clone().filter(|_| self.has_discriminators);
        let numbered = Vec::from_iter(numbers.map(|number| format!("{frame}.{number}")));
        [vec![frame], numbered].concat()
    }
}

fn callee(row: &CallRow) -> &str {
    row.callee.as_ref().map_or("", |callee| &callee.symbol)
}

/// One malformed line would stop the compiler.
fn can_be_named(row: &CallRow) -> bool {
    let is_safe = |name: &str| {
        !name.is_empty()
            && !name.contains([';', '\'', '\n', '\r', '\0'])
            && !name.contains(" at callsite ")
    };
    let is_placed = row
        .callsite
        .as_ref()
        .is_some_and(|callsite| callsite.plain_name.as_deref().is_none_or(is_safe));
    is_placed && is_safe(callee(row)) && is_safe(&row.site.symbol)
}

/// Inlines the calls that save most for their growth, until `budget` instructions have been added.
pub fn plan(rows: &[CallRow], budget: u64) -> Replay {
    let mut replay = Replay::default();
    let has_advice = |row: &CallRow| {
        matches!(row.advice(), Advice::Inline | Advice::Keep)
            && row.reason != AdviceReason::AlwaysInline
    };
    replay.unnamed = rows.iter().filter(|row| has_advice(row) && !can_be_named(row)).count();

    // LLVM cannot tell the calls of one macro apart, so they get the same advice.
    let mut same_name: BTreeMap<_, Vec<&CallRow>> = BTreeMap::new();
    let mut callers: FxHashMap<&str, Vec<&CallRow>> = FxHashMap::default();
    for row in rows.iter().filter(|row| can_be_named(row)) {
        let offset = row.callsite.as_ref().map(|callsite| callsite.line_offset);
        same_name
            .entry((&row.site.symbol, offset, row.site.column, callee(row)))
            .or_default()
            .push(row);
        if matches!(row.advice(), Advice::Inline | Advice::NoOpinion) {
            callers.entry(callee(row)).or_default().push(row);
        }
    }

    let mut candidates = Vec::new();
    for group in same_name.into_values() {
        let sizes: Option<Vec<_>> = group.iter().map(|row| row.reason.size()).collect();
        if group.iter().all(|row| row.advice() == Advice::Keep) {
            group.iter().for_each(|row| replay.refuse(row, &callers));
            replay.kept += group.len();
        } else if let Some(sizes) =
            sizes.filter(|_| group.iter().any(|row| row.advice() == Advice::Inline))
        {
            let growth: u64 = sizes.into_iter().map(|size| size.growth()).sum();
            let count: f64 =
                group.iter().filter_map(|row| row.count).map(|count| count as f64).sum();
            candidates.push((count / growth as f64, growth, group));
        }
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, growth, group) in candidates {
        if growth > budget - replay.growth {
            replay.over_budget += group.len();
            continue;
        }
        replay.growth += growth;
        replay.inlined += group.len();
        group.iter().for_each(|&row| replay.write("inlined", &[row]));
    }
    replay
}

impl Replay {
    /// `stack` is the call, and then the calls through which its caller was inlined.
    fn write(&mut self, verb: &str, stack: &[&CallRow]) {
        let (callee, caller) = (callee(stack[0]), &stack[stack.len() - 1].site.symbol);
        for style in Style::all() {
            // Every guess is tried for the call itself. Those around it would multiply the lines.
            let outer = stack[1..].iter().filter_map(|row| style.frames(row).pop());
            let outer = String::from_iter(outer.map(|frame| format!(" @ {frame}")));
            for frame in style.frames(stack[0]).into_iter().rev().take(if stack.len() > 1 {
                1
            } else {
                usize::MAX
            }) {
                self.lines.insert(format!(
                    "llheat: '{callee}' {verb} into '{caller}' at callsite {frame}{outer};"
                ));
            }
        }
    }

    fn refuse(&mut self, row: &CallRow, callers: &FxHashMap<&str, Vec<&CallRow>>) {
        let mut stacks = vec![vec![row]];
        let mut done = 0;
        while let Some(stack) = stacks.get(done).cloned() {
            self.write("will not be inlined", &stack);
            let outer = callers.get(&*stack[stack.len() - 1].site.symbol).into_iter().flatten();
            let room = MOST_STACKS - stacks.len();
            stacks.extend(outer.take(room).map(|&call| [&stack[..], &[call]].concat()));
            done += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn unpacks_discriminators() {
        assert_eq!(
            [0, 4, 1, 9, 62, 0xC0, 0x204].map(super::base_discriminator),
            [0, 2, 0, 0, 31, 32, 2]
        );
    }
}
