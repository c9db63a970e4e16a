//! The call trees of a profile and its baseline, laid over one another by the names on each path.

use std::cmp::Reverse;

use llheat_model::text;
use llheat_perf::{Profile, Unit};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::limits::FRAMES;
use crate::values::Text;
use crate::{Notes, Topic};

const ROOT: usize = 0;
/// Places in a pair of costs.
const NEW: usize = 0;
const OLD: usize = 1;

#[derive(Serialize)]
pub struct Frames {
    names: Vec<Text>,
    /// The parent, name, total cost, own cost and the baseline's total cost of each. The first is
    /// the whole profile, and each comes after its parent.
    frames: Vec<(usize, usize, f64, f64, f64)>,
}

#[derive(Default)]
struct Node<'a> {
    parent: usize,
    name: &'a str,
    total: [u64; 2],
    own: [u64; 2],
}

#[derive(Default)]
struct Overlay<'a> {
    nodes: Vec<Node<'a>>,
    children: FxHashMap<(usize, &'a str), usize>,
}

impl<'a> Overlay<'a> {
    fn add(&mut self, profile: &'a Profile, side: usize) {
        self.nodes[ROOT].total[side] = profile.total.period;
        let tree = profile.top_down();
        let mut parents = vec![ROOT; tree.nodes.len()];
        for (at, node) in tree.nodes.iter().enumerate() {
            let (parent, name) = (parents[at], &*profile.functions[node.function].name);
            let place = *self.children.entry((parent, name)).or_insert(self.nodes.len());
            if place == self.nodes.len() {
                self.nodes.push(Node { parent, name, ..Node::default() });
            }
            let Node { total, own, .. } = &mut self.nodes[place];
            total[side] = total[side].saturating_add(node.total.period);
            own[side] = own[side].saturating_add(node.own.period);
            node.children.iter().for_each(|&child| parents[child] = place);
        }
    }

    /// Heaviest first. The sort is stable, so a parent stays ahead of a child of its own weight.
    fn order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.nodes.len()).collect();
        order[1..].sort_by_key(|&at| Reverse(self.nodes[at].total.into_iter().max()));
        order
    }
}

impl Frames {
    pub fn new(profile: &Profile, baseline: Option<&Profile>, notes: &mut Notes) -> Self {
        let mut overlay = Overlay::default();
        overlay.nodes.push(Node { name: "all", ..Node::default() });
        overlay.add(profile, NEW);
        baseline.into_iter().for_each(|baseline| overlay.add(baseline, OLD));
        let mut order = overlay.order();
        if order.len() > FRAMES {
            let rest = text::counted(order.len() - FRAMES, "narrowest frames");
            let note =
                format!("The {rest} are left out. Their cost stays in their callers' width.");
            notes.add(Topic::Flame, note);
            order.truncate(FRAMES);
        }

        let mut places = vec![ROOT; overlay.nodes.len()];
        order.iter().enumerate().for_each(|(place, &at)| places[at] = place);
        let per_unit = if profile.unit == Unit::Nanoseconds { 1e9 } else { 1.0 };
        let cost = |period: u64| period as f64 / per_unit;
        let mut names = Vec::new();
        let mut numbers = FxHashMap::default();
        let frame = |&at: &usize| {
            let Node { parent, name, total, own } = overlay.nodes[at];
            // The root's name is no function's, even if one is called so.
            let number = *numbers.entry((name, at == ROOT)).or_insert_with(|| {
                names.push(Text::from(name));
                names.len() - 1
            });
            (places[parent], number, cost(total[NEW]), cost(own[NEW]), cost(total[OLD]))
        };
        let frames = order.iter().map(frame).collect();
        Self { names, frames }
    }
}
