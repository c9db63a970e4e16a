//! Chooses the order in which the simplex method tries arcs.
//!
//! Any order reaches the optimum. Each round begins with a pass over the whole network, so the aim
//! is few rounds, and every rule here removes a case in which their number grew with the graph.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Edge;

/// Neighbouring arcs are shuffled in runs of this length, which keeps them in the cache.
const RUN: u32 = 256;

/// An arc that has left the tree this often is taken to be one that many others wait for, as the
/// handlers of a dispatch wait for its hub.
const BUSY: u8 = 8;

/// Most networks are solved in this many rounds, with no need to look back at the last one.
const EARLY_ROUNDS: u32 = 8;

/// What came of trying an arc.
#[derive(PartialEq, Eq)]
pub(super) enum Outcome {
    InTree,
    StaysOut,
    /// It came into the tree, and this arc left.
    Replaced(Edge),
}

pub(super) struct Agenda {
    rounds: u32,
    /// The gainful arcs of the last round.
    earlier: Vec<(i128, Edge)>,
    /// The direction of the last sweep.
    backwards: bool,
    /// The clock by which retries fall due.
    tries: u64,
    departures: Vec<u8>,
    /// When to try a busy arc again, and how long that wait is.
    retries: BinaryHeap<Reverse<(u64, u64, Edge)>>,
}

impl Agenda {
    pub fn new(arc_count: usize) -> Self {
        let (departures, retries) = (vec![0; arc_count], BinaryHeap::new());
        Self { rounds: 0, earlier: Vec::new(), backwards: true, tries: 0, departures, retries }
    }

    /// `gainful` has the arcs that would lower the cost as the round begins, and their slopes.
    /// It ends early, with `None`, when `pivot` gives up.
    pub fn round(
        &mut self,
        mut gainful: Vec<(i128, Edge)>,
        mut pivot: impl FnMut(Edge) -> Option<Outcome>,
    ) -> Option<()> {
        self.rounds += 1;
        let earlier = std::mem::take(&mut self.earlier);
        let is_stalled = self.rounds > 1 && gainful.len() > earlier.len() / 4 * 3;

        // Steepest first. Shuffling the ties splits a long chain in the middle, not from one end.
        let salt = self.rounds.wrapping_mul(7919);
        let shuffled = |arc: Edge| ((arc.0 / RUN) ^ salt).wrapping_mul(0x9e37_79b9);
        gainful.sort_by_key(|&(slope, arc)| (slope, shuffled(arc)));
        // Two sets of arcs can take turns, a pivot in one making the other gainful.
        let mut partners = if self.rounds > EARLY_ROUNDS { &earlier[..] } else { &[] }.iter();
        for &(_, arc) in &gainful {
            self.try_arc(arc, &mut pivot)?;
            if let Some(&(_, partner)) = partners.next() {
                self.try_arc(partner, &mut pivot)?;
            }
        }
        self.earlier = gainful;

        // Where each pivot only makes way for its neighbour, one sweep does the work of many
        // rounds, provided that it goes the right way.
        if is_stalled {
            self.backwards = !self.backwards;
            let count = self.departures.len();
            for at in 0..count {
                let at = if self.backwards { count - 1 - at } else { at };
                self.try_arc(Edge::new(at), &mut pivot)?;
            }
        }
        Some(())
    }

    fn try_arc(
        &mut self,
        arc: Edge,
        pivot: &mut impl FnMut(Edge) -> Option<Outcome>,
    ) -> Option<()> {
        let outcome = pivot(arc)?;
        self.tries += u64::from(outcome != Outcome::InTree);
        self.note(outcome);
        while let Some(&Reverse((due, wait, arc))) = self.retries.peek()
            && due <= self.tries
        {
            self.retries.pop();
            match pivot(arc)? {
                Outcome::StaysOut => self.retry(arc, 4 * wait),
                outcome => self.note(outcome),
            }
        }
        Some(())
    }

    fn note(&mut self, outcome: Outcome) {
        if let Outcome::Replaced(arc) = outcome {
            self.departures[arc] = self.departures[arc].saturating_add(1);
            if self.departures[arc] >= BUSY {
                self.retry(arc, 2);
            }
        }
    }

    fn retry(&mut self, arc: Edge, wait: u64) {
        self.retries.push(Reverse((self.tries + wait, wait, arc)));
    }
}
