//! Orders each row so that few links cross: barycentre sweeps and swaps of neighbours, after
//! Gansner, Koutsofios, North and Vo.

use super::crossings;
use super::layers::{Kind, Layers, number};

/// How many slots and links may be visited, over all sweeps. Small graphs get many fresh starts.
const EFFORT: usize = 1_000_000;
const MAX_STARTS: usize = 40;
const MAX_SWEEPS: usize = 12;
const SWAP_PASSES: usize = 4;

pub fn untangle(layers: &mut Layers) {
    let size = layers.slots.iter().map(|slot| 1 + slot.below.len()).sum::<usize>().max(1);
    let sweeps = (EFFORT / size).clamp(2, MAX_SWEEPS);
    let mut best = (usize::MAX, Vec::new());
    'search: for start in 0..(EFFORT / size / sweeps).clamp(1, MAX_STARTS) {
        layers.rows = depth_first(layers, start as u64);
        let mut positions = layers.positions();
        for sweep in 0..=sweeps {
            if sweep > 0 {
                improve(layers, &mut positions, sweep - 1);
            }
            // A tie goes to the earlier order, which is nearer to the source's.
            let crossings = crossings::total(layers, &positions);
            if crossings < best.0 {
                best = (crossings, layers.rows.clone());
            }
            if crossings == 0 {
                break 'search;
            }
        }
    }
    layers.rows = best.1;
}

/// An order in which a tree has no crossings. Seed 0 follows the source, with back edges on the
/// right; the others shuffle each slot's links.
fn depth_first(layers: &Layers, seed: u64) -> Vec<Vec<usize>> {
    let mut rows = vec![Vec::new(); layers.rows.len()];
    let mut seen = vec![false; layers.slots.len()];
    let mut stack: Vec<_> = (0..layers.slots.len()).rev().collect();
    while let Some(index) = stack.pop() {
        if std::mem::replace(&mut seen[index], true) {
            continue;
        }
        let slot = &layers.slots[index];
        rows[slot.rank].push(index);
        let start = stack.len();
        stack.extend(slot.above.iter().filter(|&&upper| layers.slots[upper].kind == Kind::Turn));
        stack.extend(slot.below.iter().rev());
        if seed != 0 {
            stack[start..].sort_by_key(|&next| scramble(seed << 32 | next as u64));
        }
    }
    rows
}

/// Fixed, so that one graph always gives one picture.
fn scramble(value: u64) -> u64 {
    (0..3).fold(value, |value, _| (value ^ value >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

fn improve(layers: &mut Layers, positions: &mut [usize], sweep: usize) {
    let (count, downward) = (layers.rows.len(), sweep.is_multiple_of(2));
    let ranks = (0..count).map(|step| if downward { step } else { count - 1 - step });
    for rank in ranks.clone() {
        sort_row(layers, positions, rank, downward);
    }
    for rank in ranks {
        // Swaps that gain nothing get the search off a plateau.
        swap_neighbours(layers, positions, rank, sweep % 4 >= 2);
    }
}

/// By the mean position of each slot's links to the row before. Those with none stay put.
fn sort_row(layers: &mut Layers, positions: &mut [usize], rank: usize, downward: bool) {
    let row = &mut layers.rows[rank];
    let (mut places, mut keyed) = (Vec::new(), Vec::new());
    for (place, &index) in row.iter().enumerate() {
        let slot = &layers.slots[index];
        let links = if downward { &slot.above } else { &slot.below };
        if !links.is_empty() {
            let sum: usize = links.iter().map(|&link| positions[link]).sum();
            places.push(place);
            keyed.push((sum as f64 / links.len() as f64, index));
        }
    }
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (place, (_, index)) in places.into_iter().zip(keyed) {
        row[place] = index;
    }
    number(row, positions);
}

fn swap_neighbours(layers: &mut Layers, positions: &mut [usize], rank: usize, on_ties: bool) {
    let row = &mut layers.rows[rank];
    let sorted = |links: &Vec<usize>| {
        let mut ends: Vec<_> = links.iter().map(|&link| positions[link]).collect();
        ends.sort_unstable();
        ends
    };
    let slots = row.iter().map(|&index| &layers.slots[index]);
    let mut ends: Vec<_> = slots.map(|slot| [&slot.above, &slot.below].map(sorted)).collect();
    for pass in 0..SWAP_PASSES {
        let mut moved = false;
        for right in 1..row.len() {
            let cost = |a: usize, b: usize| -> usize {
                ends[a].iter().zip(&ends[b]).map(|(a, b)| crossings::between(a, b)).sum()
            };
            let (kept, swapped) = (cost(right - 1, right), cost(right, right - 1));
            if swapped < kept || (on_ties && pass == 0 && kept > 0 && swapped == kept) {
                row.swap(right - 1, right);
                ends.swap(right - 1, right);
                moved = true;
            }
        }
        if !moved {
            break;
        }
    }
    number(row, positions);
}
