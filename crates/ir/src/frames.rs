//! The calls that were inlined into a function, as its debug information tells them.

use std::collections::hash_map::Entry;
use std::num::NonZeroU32;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{Call, Function, Name, Position};

/// How far a chain of scopes or of inlined calls is followed. Real ones stay below 200.
const MOST_LINKS: usize = 1024;

/// Names one of [`Function::frames`]. Code without one was written in the function itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameId(NonZeroU32);

/// One inlined copy of a function.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// The function that was inlined.
    pub subprogram: Arc<Subprogram>,
    /// Of the call that it replaced.
    pub call: Option<Position>,
    /// Of the same call, as in [`Call::discriminator`].
    pub discriminator: u32,
    /// The frame that the call stood in. It comes earlier in the list.
    pub parent: Option<FrameId>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Subprogram {
    /// The linkage name, or the plain one where there is none, as in C and with line tables only.
    pub name: Name,
    /// Its file and first line.
    pub position: Option<Position>,
}

impl FrameId {
    pub fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl Function {
    /// `frame` and the frames around it, innermost first. The last one's call is in this function.
    pub fn inline_stack(&self, frame: Option<FrameId>) -> impl Iterator<Item = &Frame> {
        let find = |id: Option<FrameId>| self.frames.get(id?.index());
        std::iter::successors(find(frame), move |frame| find(frame.parent))
    }
}

impl Call {
    pub(crate) fn locate(&mut self, place: Place, frame: Option<FrameId>) {
        if place.position.is_some() {
            (self.position, self.discriminator) = (place.position, place.discriminator);
            self.frame = frame;
        }
    }
}

/// A metadata node, in a reader's own numbering.
pub(crate) type NodeNumber = u32;

/// What a `DILocation` says.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    pub position: Option<Position>,
    pub discriminator: u32,
    pub scope: NodeNumber,
    pub inlined_at: Option<NodeNumber>,
}

/// A reader's metadata. Each answer is `None` for a node of another kind, and once the reader's
/// budget is spent.
pub(crate) trait DebugInfo {
    fn location(&mut self, node: NodeNumber) -> Option<Place>;
    /// The scope that a lexical block lies in.
    fn outer_scope(&self, node: NodeNumber) -> Option<NodeNumber>;
    fn subprogram(&mut self, node: NodeNumber) -> Option<Subprogram>;
}

/// Gathers the frames of one function, in the order in which they are asked for.
#[derive(Default)]
pub(crate) struct Frames {
    pub list: Vec<Frame>,
    /// By subprogram and `inlinedAt`. `None` while the chain is followed, which ends a cycle.
    known: FxHashMap<(NodeNumber, NodeNumber), Option<FrameId>>,
    /// For each of the list, how many frames are around it.
    depths: Vec<u32>,
    outermost_scopes: FxHashMap<NodeNumber, NodeNumber>,
    subprograms: FxHashMap<NodeNumber, Arc<Subprogram>>,
}

impl Frames {
    #[inline]
    pub fn of(&mut self, place: Place, info: &mut impl DebugInfo) -> Option<FrameId> {
        place.position.and(place.inlined_at)?;
        self.follow(place, info)
    }

    fn follow(&mut self, mut place: Place, info: &mut impl DebugInfo) -> Option<FrameId> {
        let (mut missing, mut parent) = (Vec::new(), None);
        while let Some(call) = place.inlined_at.filter(|_| missing.len() < MOST_LINKS) {
            let key = (self.outermost_scope(place.scope, info), call);
            match self.known.entry(key) {
                Entry::Occupied(known) => {
                    parent = *known.get();
                    break;
                }
                Entry::Vacant(vacant) => vacant.insert(None),
            };
            place = info.location(call).unwrap_or_default();
            missing.push((key, place));
        }
        for (key, call) in missing.into_iter().rev() {
            let read = || Arc::new(info.subprogram(key.0).unwrap_or_default());
            let subprogram = self.subprograms.entry(key.0).or_insert_with(read).clone();
            let Place { position, discriminator, .. } = call;
            let depth = parent.map_or(0, |outer: FrameId| self.depths[outer.index()] + 1);
            // A chain that was met piece by piece may be longer than any that is followed.
            let (depth, outer) =
                if (depth as usize) < MOST_LINKS { (depth, parent) } else { (0, None) };
            self.depths.push(depth);
            self.list.push(Frame { subprogram, call: position, discriminator, parent: outer });
            parent = Some(FrameId::new(self.list.len() - 1));
            self.known.insert(key, parent);
        }
        parent
    }

    fn outermost_scope(&mut self, scope: NodeNumber, info: &impl DebugInfo) -> NodeNumber {
        *self.outermost_scopes.entry(scope).or_insert_with(|| {
            let outwards = std::iter::successors(Some(scope), |&inner| info.outer_scope(inner));
            outwards.take(MOST_LINKS).last().unwrap_or(scope)
        })
    }
}
