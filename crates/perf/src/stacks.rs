//! Call stacks, each kept once as its caller's stack and one more frame.

use std::hash::Hash;

use crate::{Id, Interner};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Link<F> {
    pub caller: Option<StackId<F>>,
    pub frame: F,
}

pub type StackId<F> = Id<Link<F>>;

/// A caller's stack always has a lower number than its callees'.
#[derive(Clone, Debug)]
pub struct Stacks<F>(Interner<Link<F>>);

impl<F> Default for Stacks<F> {
    fn default() -> Self {
        Self(Interner::default())
    }
}

impl<F: Copy + Eq + Hash> Stacks<F> {
    pub fn push(&mut self, caller: Option<StackId<F>>, frame: F) -> StackId<F> {
        self.0.intern(Link { caller, frame })
    }

    /// `frames` come outermost first.
    pub fn extend(
        &mut self,
        caller: Option<StackId<F>>,
        frames: impl IntoIterator<Item = F>,
    ) -> Option<StackId<F>> {
        frames.into_iter().fold(caller, |caller, frame| Some(self.push(caller, frame)))
    }

    pub fn leaf(&self, stack: StackId<F>) -> F {
        self.0[stack].frame
    }

    pub fn caller(&self, stack: StackId<F>) -> Option<StackId<F>> {
        self.0[stack].caller
    }

    /// Innermost first.
    pub fn frames(&self, stack: StackId<F>) -> impl Iterator<Item = F> {
        std::iter::successors(Some(stack), |&at| self.caller(at)).map(|at| self.leaf(at))
    }

    pub fn count(&self) -> usize {
        self.0.values().len()
    }

    /// Callers first.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = StackId<F>> + use<F> {
        (0..self.count()).map(Id::new)
    }

    /// A value for each stack, made from its caller's value and its last frame.
    pub fn fold<T: Copy>(&self, outside: T, mut step: impl FnMut(T, F) -> T) -> Vec<T> {
        let mut values: Vec<T> = Vec::with_capacity(self.count());
        for link in self.0.values() {
            values.push(step(link.caller.map_or(outside, |at| values[at.index()]), link.frame));
        }
        values
    }
}
