//! Chooses the stretches of a function that are worth reading.

use std::cmp::Reverse;
use std::ops::Range;

use super::{Annotation, Heat, heat_of};

/// An instruction with this share of its function is shown.
const HOT_SHARE: f64 = 0.01;
/// So are this many, however evenly the samples are spread, until they hold `ENOUGH`.
const LEAST_INSTRUCTIONS: usize = 10;
const ENOUGH: f64 = 0.95;
/// More come before a hot instruction than after it, since samples land late.
const BEFORE: usize = 4;
const AFTER: usize = 2;
/// A gap of no more rows than this is shown, as it is hardly longer than saying that it is left out.
const SHORT_GAP: usize = 4;
/// A loop of no more rows than this is shown whole.
const SHORT_LOOP: usize = 60;

#[derive(Clone, Debug)]
pub struct Region {
    pub rows: Range<usize>,
    pub heat: Heat,
}

impl Annotation {
    /// The hot stretches, hottest first. They do not overlap.
    pub fn regions(&self) -> Vec<Region> {
        let mut stretches: Vec<_> = self.hot_rows().map(|row| self.around(row)).collect();
        stretches.sort_by_key(|stretch| stretch.start);
        stretches.dedup_by(|later, earlier| {
            let is_near = later.start <= earlier.end + SHORT_GAP;
            if is_near {
                earlier.end = earlier.end.max(later.end);
            }
            is_near
        });
        let region = |rows: Range<usize>| Region { heat: heat_of(&self.rows[rows.clone()]), rows };
        let mut regions: Vec<_> = stretches.into_iter().map(region).collect();
        regions.sort_by_key(|region| Reverse(region.heat.period));
        regions
    }

    /// The indices of all rows, hottest first.
    pub fn rows_by_heat(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.rows.len()).collect();
        order.sort_by_key(|&row| Reverse(self.rows[row].heat.period));
        order
    }

    fn hot_rows(&self) -> impl Iterator<Item = usize> {
        let mut taken = Heat::default();
        let is_hot = move |&(rank, row): &(usize, usize)| {
            let heat = self.rows[row].heat;
            let is_needed = rank < LEAST_INSTRUCTIONS && self.share(taken) < ENOUGH;
            taken += heat;
            heat.samples > 0 && (is_needed || self.share(heat) >= HOT_SHARE)
        };
        self.rows_by_heat().into_iter().enumerate().take_while(is_hot).map(|(_, row)| row)
    }

    fn around(&self, row: usize) -> Range<usize> {
        let loops = std::iter::successors(self.rows[row].in_loop, |&it| self.loops[it].parent);
        let spans = loops.map(|it| self.loops[it].span.clone());
        let core = spans.take_while(|span| span.len() <= SHORT_LOOP).last().unwrap_or(row..row);
        let (start, end) =
            (core.start.min(row.saturating_sub(BEFORE)), core.end.max(row + AFTER + 1));
        let count = self.rows.len();
        let start = if start <= SHORT_GAP { 0 } else { start };
        let end = if end + SHORT_GAP >= count { count } else { end };
        start..end
    }
}
