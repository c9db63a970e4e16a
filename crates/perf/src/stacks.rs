//! Call stacks, each kept once as its caller's stack and one more frame.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::Id;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Link<F> {
    pub caller: Option<StackId<F>>,
    pub frame: F,
    /// The first stack that was made on top of this one, or 0.
    first_callee: u32,
}

pub type StackId<F> = Id<Link<F>>;

/// A caller's stack always has a lower number than its callees'.
#[derive(Clone, Debug)]
pub struct Stacks<F> {
    links: Vec<Link<F>>,
    /// Most stacks have one callee, and a table of all would outgrow the processor's caches.
    later_callees: FxHashMap<(Option<StackId<F>>, F), StackId<F>>,
    /// The stack that was added last, outermost first. The next mostly begins in the same way.
    last: Vec<(F, StackId<F>)>,
}

impl<F> Default for Stacks<F> {
    fn default() -> Self {
        Self { links: Vec::new(), later_callees: FxHashMap::default(), last: Vec::new() }
    }
}

impl<F: Copy + Eq + Hash> Stacks<F> {
    pub fn push(&mut self, caller: Option<StackId<F>>, frame: F) -> StackId<F> {
        let new = Id::new(self.links.len());
        let found = match caller
            .map(|caller| (caller.index(), self.links[caller.index()].first_callee as usize))
        {
            Some((caller, 0)) => {
                self.links[caller].first_callee = new.index() as u32;
                new
            }
            Some((_, first)) if self.links[first].frame == frame => Id::new(first),
            _ => *self.later_callees.entry((caller, frame)).or_insert(new),
        };
        if found == new {
            self.links.push(Link { caller, frame, first_callee: 0 });
        }
        found
    }

    /// `frames` come outermost first.
    pub fn add(&mut self, frames: impl IntoIterator<Item = F>) -> Option<StackId<F>> {
        let mut stack = None;
        for (depth, frame) in frames.into_iter().enumerate() {
            if self.last.get(depth).is_none_or(|last| last.0 != frame) {
                let link = self.push(stack, frame);
                self.last.truncate(depth);
                self.last.push((frame, link));
            }
            stack = Some(self.last[depth].1);
        }
        stack
    }

    pub fn leaf(&self, stack: StackId<F>) -> F {
        self.links[stack.index()].frame
    }

    pub fn caller(&self, stack: StackId<F>) -> Option<StackId<F>> {
        self.links[stack.index()].caller
    }

    /// Innermost first.
    pub fn frames(&self, stack: StackId<F>) -> impl Iterator<Item = F> {
        std::iter::successors(Some(stack), |&at| self.caller(at)).map(|at| self.leaf(at))
    }

    pub fn count(&self) -> usize {
        self.links.len()
    }

    /// Callers first.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = StackId<F>> + use<F> {
        (0..self.count()).map(Id::new)
    }

    /// A value for each stack, made from its caller's value and its last frame.
    pub fn fold<T: Copy>(&self, outside: T, mut step: impl FnMut(T, F) -> T) -> Vec<T> {
        let mut values: Vec<T> = Vec::with_capacity(self.count());
        for link in &self.links {
            values.push(step(link.caller.map_or(outside, |at| values[at.index()]), link.frame));
        }
        values
    }
}
