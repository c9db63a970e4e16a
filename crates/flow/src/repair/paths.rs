//! A spanning tree in which a path of any length is priced, or has flow pushed along it, in
//! logarithmic amortised time. These are the link-cut trees of Sleator and Tarjan, "Self-Adjusting
//! Binary Search Trees" (1985).
//!
//! The tree is cut into paths, each held in a splay tree with an item for every node and arc.

use std::mem::{replace, take};

use super::arc::{Direction, ENDLESS, Step, Stretch};
use crate::graph::index_type;
use crate::{Edge, Node};

index_type!(ItemId);

/// An item that stands for no item, so that sums need no test for a missing child.
const NONE: ItemId = ItemId(0);

/// All values are for going from the left child to the right one.
#[derive(Clone)]
struct Item {
    children: [ItemId; 2],
    /// For the root of a splay tree, the item from which its path hangs.
    parent: ItemId,
    /// Whether the children are still to be turned round.
    turned: bool,
    direction: Direction,
    own: Stretch,
    /// The item and all below it, end to end.
    all: Stretch,
    /// Flow that the children are still to be given.
    pending: i128,
}

const FREE: Stretch = Stretch { slope: 0, ahead: ENDLESS, behind: ENDLESS };

pub(super) struct Paths {
    /// After `NONE`, each node's item and then a place for an arc.
    items: Vec<Item>,
    /// The arc in each of those places.
    arcs: Vec<Edge>,
    /// The root of the splay tree of the selected path.
    selected: ItemId,
    stack: Vec<ItemId>,
}

fn item_of(node: Node) -> ItemId {
    ItemId(2 * node.0 + 1)
}

impl Paths {
    pub fn new(node_count: usize) -> Self {
        let item = Item {
            children: [NONE; 2],
            parent: NONE,
            turned: false,
            direction: Direction::Along,
            own: FREE,
            all: FREE,
            pending: 0,
        };
        let (items, arcs) = (vec![item; 2 * node_count + 1], vec![Edge(0); node_count]);
        Self { items, arcs, selected: NONE, stack: Vec::new() }
    }

    /// Builds the tree, before any other use. `step` leads from `parent` to `child`.
    pub fn attach(&mut self, parent: Node, child: Node, step: Step, stretch: Stretch) {
        let place = ItemId(item_of(child).0 + 1);
        self.items[item_of(child)].parent = place;
        self.items[place].parent = item_of(parent);
        self.set(place, step, stretch);
    }

    /// Chooses the path that the methods below work on.
    pub fn select(&mut self, from: Node, to: Node) {
        self.expose(item_of(from));
        self.turn(item_of(from));
        self.expose(item_of(to));
        self.selected = item_of(to);
    }

    pub fn reverse(&mut self) {
        self.turn(self.selected);
    }

    pub fn stretch(&self) -> Stretch {
        self.items[self.selected].all
    }

    pub fn push(&mut self, amount: i128) {
        self.shift(self.selected, amount);
    }

    /// The step that has least room ahead. The path must have an arc.
    pub fn tightest(&mut self) -> Step {
        let mut at = self.selected;
        loop {
            self.hand_down(at);
            let Item { children: [left, right], own, all, .. } = self.items[at];
            if own.ahead == all.ahead {
                break;
            }
            at = if self.items[left].all.ahead == all.ahead { left } else { right };
        }
        self.splay(at);
        self.selected = at;
        Step { arc: self.arcs[at.index() / 2 - 1], direction: self.items[at].direction }
    }

    /// Changes the step that [`Self::tightest`] has just returned.
    pub fn reprice(&mut self, step: Step, stretch: Stretch) {
        self.set(self.selected, step, stretch);
    }

    /// Drops the step that [`Self::tightest`] has just returned, for one that leads from the end
    /// of the path to its start.
    pub fn exchange(&mut self, step: Step, stretch: Stretch) {
        self.items[self.selected].children.reverse();
        self.set(self.selected, step, stretch);
    }

    fn set(&mut self, at: ItemId, step: Step, stretch: Stretch) {
        self.arcs[at.index() / 2 - 1] = step.arc;
        self.items[at].direction = step.direction;
        self.items[at].own = stretch;
        self.sum_up(at);
    }

    fn turn(&mut self, at: ItemId) {
        let item = &mut self.items[at];
        item.children.reverse();
        item.turned = !item.turned;
        item.direction = item.direction.reversed();
        (item.own, item.all) = (item.own.reversed(), item.all.reversed());
        item.pending = -item.pending;
    }

    fn shift(&mut self, at: ItemId, amount: i128) {
        let item = &mut self.items[at];
        if at.0.is_multiple_of(2) {
            item.own = item.own.after(amount);
        } else if item.children == [NONE; 2] {
            // A node alone has no flow to change.
            return;
        }
        item.all = item.all.after(amount);
        item.pending += amount;
    }

    fn hand_down(&mut self, at: ItemId) {
        let item = &mut self.items[at];
        if !item.turned && item.pending == 0 {
            return;
        }
        let (turned, pending) = (take(&mut item.turned), take(&mut item.pending));
        for child in item.children.into_iter().filter(|&child| child != NONE) {
            if turned {
                self.turn(child);
            }
            if pending != 0 {
                self.shift(child, pending);
            }
        }
    }

    fn sum_up(&mut self, at: ItemId) {
        let Item { children: [left, right], own, .. } = self.items[at];
        self.items[at].all = self.items[left].all.then(own).then(self.items[right].all);
    }

    /// Which child of its parent the item is; `None` for the root of a splay tree.
    fn side(&self, at: ItemId) -> Option<usize> {
        self.items[self.items[at].parent].children.iter().position(|&child| child == at)
    }

    /// Lifts an item over its parent, and leaves the item's own sum out of date.
    fn rotate(&mut self, at: ItemId, side: usize) {
        let parent = self.items[at].parent;
        let above = self.items[parent].parent;
        if let Some(side) = self.side(parent) {
            self.items[above].children[side] = at;
        }
        let inner = replace(&mut self.items[at].children[1 - side], parent);
        self.items[parent].children[side] = inner;
        self.items[inner].parent = parent;
        self.items[parent].parent = at;
        self.items[at].parent = above;
        self.sum_up(parent);
    }

    fn splay(&mut self, at: ItemId) {
        let mut top = at;
        while self.side(top).is_some() {
            top = self.items[top].parent;
            self.stack.push(top);
        }
        while let Some(above) = self.stack.pop() {
            self.hand_down(above);
        }
        self.hand_down(at);
        while let Some(side) = self.side(at) {
            let parent = self.items[at].parent;
            match self.side(parent) {
                None => self.rotate(at, side),
                Some(upper) => {
                    self.rotate(if upper == side { parent } else { at }, side);
                    self.rotate(at, upper);
                }
            }
        }
        self.sum_up(at);
    }

    /// Makes the way from the tree's root to the item one path, with the item at its splay root.
    fn expose(&mut self, item: ItemId) {
        let (mut at, mut below) = (item, NONE);
        while at != NONE {
            self.splay(at);
            self.items[at].children[1] = below;
            (at, below) = (self.items[at].parent, at);
        }
        self.splay(item);
    }
}
