//! Stacks of named functions with their weights, whatever they were read from.

use std::sync::Arc;

pub use llheat_binary::annotation::Heat as Weight;

use crate::data::Thread;
use crate::{FlatRow, Id, Interner, StackId, Stacks};

/// Deeper stacks lose their outer frames, so that nested output cannot exhaust a stack.
const MAX_DEPTH: usize = 2048;
pub(crate) const CUT: &str = "[unknown callers]";
pub(crate) const KERNEL: &str = "[kernel.kallsyms]";

pub type FunctionId = Id<Function>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Function {
    pub name: Arc<str>,
    /// The name of its file, without the folder.
    pub binary: Option<Arc<str>>,
    pub kind: Kind,
    /// Of an unnamed function, the one class whose virtual method it is.
    pub class: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    #[default]
    Named,
    Inlined,
    /// Its name is an address, which means nothing in another build.
    Unnamed,
    /// No function, but a heading for a process or a thread.
    Group,
    /// No function, but stands for the callers that a stack has lost.
    Cut,
}

impl Function {
    pub fn new(name: &str, kind: Kind) -> Self {
        Self { name: name.into(), kind, ..Self::default() }
    }

    pub fn is_real(&self) -> bool {
        !matches!(self.kind, Kind::Group | Kind::Cut)
    }

    pub fn is_in_kernel(&self) -> bool {
        self.binary.as_deref() == Some(KERNEL)
    }
}

llheat_model::named! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub enum Unit {
        Nanoseconds = "nanoseconds",
        /// Cycles, cache misses, or whatever the event is.
        Events = "events",
        /// Samples, or what else the numbers of folded stacks count.
        #[default]
        Count = "count",
        /// Only shares mean anything.
        Relative = "relative",
    }
}

impl Unit {
    pub(crate) fn of_event(name: &str) -> Self {
        let is_clock = name.starts_with("cpu-clock") || name.starts_with("task-clock");
        if is_clock { Self::Nanoseconds } else { Self::Events }
    }
}

/// What the outermost frame of every stack is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Split {
    #[default]
    None,
    /// The name of its process.
    Process,
    Thread,
}

#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub functions: Interner<Function>,
    pub stacks: Stacks<FunctionId>,
    /// By stack, of the samples that end there.
    weights: Vec<Weight>,
    /// What shares are shares of. The stacks of an excerpt add up to less.
    pub total: Weight,
    pub unit: Unit,
    pub event: Option<String>,
    pub counts_samples: bool,
    /// A stack's weight includes callees that perf left out of a report, so it is no self time.
    pub is_pruned: bool,
    /// A report's own list of functions. It may be all that there is.
    pub listed: Vec<FlatRow>,
}

impl Profile {
    /// A profile of the same whole, with no functions yet.
    pub(crate) fn emptied(&self) -> Self {
        let Self { total, unit, counts_samples, is_pruned, .. } = *self;
        Self {
            total,
            unit,
            event: self.event.clone(),
            counts_samples,
            is_pruned,
            ..Self::default()
        }
    }

    /// `frames` come outermost first. The total is the caller's to keep.
    pub(crate) fn add(&mut self, frames: &[FunctionId], weight: Weight) {
        let excess = frames.len().saturating_sub(MAX_DEPTH);
        let cut = (excess > 0).then(|| self.cut());
        let frames = cut.into_iter().chain(frames[excess + cut.iter().len()..].iter().copied());
        if let Some(stack) = self.stacks.add(frames) {
            self.weights.resize(self.stacks.count(), Weight::default());
            self.weights[stack.index()] += weight;
        }
    }

    /// Adds the samples of another profile of the same unit.
    pub fn absorb(&mut self, other: &Self) {
        let ids =
            Vec::from_iter(other.functions.values().map(|it| self.functions.intern(it.clone())));
        other.for_each(|frames, weight| {
            frames.iter_mut().for_each(|id| *id = ids[id.index()]);
            self.add(frames, weight);
        });
        self.total += other.total;
        self.is_pruned |= other.is_pruned;
        let theirs =
            other.listed.iter().map(|row| FlatRow { function: ids[row.function.index()], ..*row });
        let mut rows = Vec::from_iter(self.listed.drain(..).chain(theirs));
        rows.sort_by_key(|row| row.function.index());
        rows.dedup_by(|row, kept| {
            let is_same = row.function == kept.function;
            if is_same {
                let sum = |a: Option<Weight>, b: Option<Weight>| [a, b].into_iter().sum();
                (kept.own, kept.total) = (sum(kept.own, row.own), sum(kept.total, row.total));
                kept.is_lower_bound |= row.is_lower_bound;
            }
            is_same
        });
        self.listed = rows;
    }

    pub(crate) fn cut(&mut self) -> FunctionId {
        self.functions.intern(Function::new(CUT, Kind::Cut))
    }

    pub(crate) fn group(&mut self, split: Split, thread: &Thread) -> Option<FunctionId> {
        let name = match split {
            Split::None => return None,
            Split::Process => format!("[{}]", thread.process),
            Split::Thread => format!("[{} {}]", thread.name, thread.tid),
        };
        Some(self.functions.intern(Function::new(&name, Kind::Group)))
    }

    /// Of the samples that end in this stack.
    pub fn weight(&self, stack: StackId<FunctionId>) -> Weight {
        self.weights[stack.index()]
    }

    /// Visits each stack that samples end in, with its frames outermost first.
    pub fn for_each(&self, mut visit: impl FnMut(&mut Vec<FunctionId>, Weight)) {
        let mut frames = Vec::new();
        for stack in self.stacks.ids().filter(|&stack| !self.weight(stack).is_zero()) {
            frames.clear();
            frames.extend(self.stacks.frames(stack));
            frames.reverse();
            visit(&mut frames, self.weight(stack));
        }
    }

    pub fn has_stacks(&self) -> bool {
        self.stacks.count() > 0
    }

    pub fn share(&self, period: u64) -> f64 {
        period as f64 / self.total.period.max(1) as f64
    }

    /// The share of the stacks that have lost callers.
    pub fn cut_share(&self) -> f64 {
        let is_cut = self.stacks.fold(false, |it, id| it || self.functions[id].kind == Kind::Cut);
        let mut cut = Weight::default();
        self.stacks.ids().filter(|it| is_cut[it.index()]).for_each(|it| cut += self.weight(it));
        self.share(cut.period)
    }
}
