//! Chooses where lines leave the bottom of a box and enter the top of one.
//!
//! A label sits on its edge just under the box, so spacing the exits keeps the labels apart.

use super::layers::Layers;
use super::{Rect, even, label_width};
use crate::{Drawing, Edge};

/// More lines than this on one side of a box use its whole width.
pub const WIDE_FAN: usize = 8;
/// Room for an arrowhead.
const PITCH: f64 = 18.0;
/// Kept clear at a box's corners.
const INSET: f64 = 4.0;

pub struct Ports {
    /// The x at which each edge leaves.
    pub exits: Vec<f64>,
    /// The x at which each short edge arrives, and then each trunk.
    entries: Vec<f64>,
    short: usize,
}

/// A line that needs a port.
struct Claim {
    node: usize,
    port: usize,
    /// The x of its other end.
    toward: f64,
    is_square: bool,
    pitch: f64,
}

fn exit_pitch(edge: &Edge) -> f64 {
    PITCH.max(label_width(edge) + 4.0)
}

/// Widens the boxes that are too narrow for their ports.
pub fn make_room(drawing: &Drawing, layers: &Layers, boxes: &mut [Rect]) {
    let mut needs = vec![(0.0, 0.0); boxes.len()];
    for edge in &drawing.edges {
        needs[edge.from].0 += exit_pitch(edge);
    }
    let short = layers.short.iter().map(|&edge| drawing.edges[edge].to);
    for target in short.chain(layers.trunks.iter().map(|trunk| trunk.target)) {
        needs[target].1 += PITCH;
    }
    for (rect, (exits, entries)) in boxes.iter_mut().zip(needs) {
        rect.width = rect.width.max(even(f64::max(exits, entries) + 2.0 * INSET));
    }
}

impl Ports {
    pub fn new(drawing: &Drawing, layers: &Layers, boxes: &[Rect]) -> Self {
        let short = layers.short.len();
        let mut entries = vec![0.0; short + layers.trunks.len()];
        for (entry, &edge) in entries.iter_mut().zip(&layers.short) {
            *entry = layers.slots[drawing.edges[edge].to].x;
        }
        let mut ports = Self { exits: vec![0.0; drawing.edges.len()], entries, short };
        // Each end moves toward the other in turn, which straightens most small kinks.
        settle(ports.exit_claims(drawing, layers), boxes, &mut ports.exits);
        settle(ports.entry_claims(drawing, layers), boxes, &mut ports.entries);
        settle(ports.exit_claims(drawing, layers), boxes, &mut ports.exits);
        ports
    }

    /// Each short edge, with the x of its exit and of its entry.
    pub fn short_edges(&self, layers: &Layers) -> impl Iterator<Item = (usize, f64, f64)> {
        layers
            .short
            .iter()
            .zip(&self.entries)
            .map(|(&edge, &entry)| (edge, self.exits[edge], entry))
    }

    pub fn trunk_entry(&self, trunk: usize) -> f64 {
        self.entries[self.short + trunk]
    }

    fn exit_claims(&self, drawing: &Drawing, layers: &Layers) -> Vec<Claim> {
        let claim = |port: usize, toward, is_square| {
            let edge = &drawing.edges[port];
            Claim { node: edge.from, port, toward, is_square, pitch: exit_pitch(edge) }
        };
        let short = self.short_edges(layers).map(|(edge, _, entry)| claim(edge, entry, false));
        let mut claims: Vec<_> = short.collect();
        for trunk in &layers.trunks {
            for &edge in &trunk.edges {
                let rank = layers.slots[drawing.edges[edge].from].rank + usize::from(!trunk.rises);
                claims.push(claim(edge, layers.trunk_x(trunk, rank), trunk.is_square()));
            }
        }
        claims
    }

    fn entry_claims(&self, drawing: &Drawing, layers: &Layers) -> Vec<Claim> {
        let short =
            self.short_edges(layers).map(|(edge, exit, _)| (drawing.edges[edge].to, exit, false));
        let trunks = layers.trunks.iter().map(|trunk| {
            let rank = if trunk.rises { trunk.ranks.start } else { trunk.ranks.end - 1 };
            (trunk.target, layers.trunk_x(trunk, rank), trunk.is_square())
        });
        let claim = |(port, (node, toward, is_square))| Claim {
            node,
            port,
            toward,
            is_square,
            pitch: PITCH,
        };
        short.chain(trunks).enumerate().map(claim).collect()
    }
}

fn settle(mut claims: Vec<Claim>, boxes: &[Rect], ports: &mut [f64]) {
    // Square turns go outermost, the tightest last, so that they nest and cross nothing.
    let key = |claim: &Claim| match claim.is_square {
        false => (claim.node, 1, claim.toward as i64),
        true if claim.toward < boxes[claim.node].x => (claim.node, 0, -claim.toward as i64),
        true => (claim.node, 2, -claim.toward as i64),
    };
    claims.sort_by_key(key);
    for claims in claims.chunk_by(|a, b| a.node == b.node) {
        spread(claims, &boxes[claims[0].node], ports);
    }
}

/// Puts each port as near its wish as order and pitch allow, by pooling those that collide.
fn spread(claims: &[Claim], rect: &Rect, ports: &mut [f64]) {
    let slack = rect.width / if claims.len() > WIDE_FAN { 2.0 } else { 4.0 };
    // Each pool has the sum of where its members would have the first port start, and their count.
    let mut pools: Vec<(f64, usize)> = Vec::new();
    let mean = |(sum, count): (f64, usize)| sum / count as f64;
    let mut used = 0.0;
    for claim in claims {
        // A line that has to curve anyway looks best near the middle.
        let outer = rect.width / 2.0 - PITCH;
        let is_upright = (claim.toward - rect.centre()).abs() <= outer;
        let slack = if claim.is_square || is_upright { slack.max(outer) } else { slack };
        let wish = claim.toward.clamp(rect.centre() - slack, rect.centre() + slack);
        let mut pool = (wish - used - claim.pitch / 2.0, 1);
        while let Some(before) = pools.pop_if(|before| mean(*before) > mean(pool)) {
            pool = (pool.0 + before.0, pool.1 + before.1);
        }
        pools.push(pool);
        used += claim.pitch;
    }
    let starts = pools.into_iter().flat_map(|pool| {
        let start = mean(pool).round().min(rect.right() - INSET - used).max(rect.x + INSET);
        std::iter::repeat_n(start, pool.1)
    });
    let mut before = 0.0;
    for (claim, start) in claims.iter().zip(starts) {
        ports[claim.port] = start + before + claim.pitch / 2.0;
        before += claim.pitch;
    }
}
