//! Gives everything an x, keeping trunks straight and branches balanced, after Brandes and Köpf.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Rect;
use super::layers::{Kind, Layers, number};
use super::ports::WIDE_FAN;

/// Clear on each side of a box, and of a line.
const BOX_ROOM: f64 = 14.0;
const LINE_ROOM: f64 = 8.0;

/// Places the slots, the boxes and the lanes of the margin. Returns the width of it all.
pub fn across(layers: &mut Layers, boxes: &mut [Rect]) -> f64 {
    let reach = |slot: usize| boxes.get(slot).map_or(LINE_ROOM, |rect| rect.width / 2.0 + BOX_ROOM);
    let reaches: Vec<_> = (0..layers.slots.len()).map(reach).collect();
    let centres = balanced(layers, &reaches);
    let (left, right) = extent(layers, &centres, &reaches);
    for (slot, x) in layers.slots.iter_mut().zip(centres) {
        slot.x = x - left;
    }
    for (rect, slot) in boxes.iter_mut().zip(&layers.slots) {
        rect.x = slot.x - rect.width / 2.0;
    }
    stretch(layers, boxes, right - left);
    lanes(layers, right - left)
}

fn extent(layers: &Layers, centres: &[f64], reaches: &[f64]) -> (f64, f64) {
    let sides = layers
        .rows
        .iter()
        .flatten()
        .map(|&at| (centres[at] - reaches[at], centres[at] + reaches[at]));
    sides.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
}

/// The median of four placings, each of which leans toward one corner.
fn balanced(layers: &Layers, reaches: &[f64]) -> Vec<f64> {
    let corners = [(false, false), (false, true), (true, false), (true, true)];
    let placings = corners.map(|(upward, mirrored)| {
        let mut rows = layers.rows.clone();
        if upward {
            rows.reverse();
        }
        if mirrored {
            rows.iter_mut().for_each(|row| row.reverse());
        }
        let mut centres = pack(&rows, &columns(layers, &rows, upward), reaches);
        if mirrored {
            centres.iter_mut().for_each(|x| *x = -*x);
        }
        let (left, right) = extent(layers, &centres, reaches);
        (centres, if mirrored { right } else { left }, right - left, mirrored)
    });
    let narrowest = placings.iter().map(|placing| placing.2).fold(f64::INFINITY, f64::min);
    let median = |slot: usize| {
        let mut xs = placings.each_ref().map(|(centres, side, _, mirrored)| {
            centres[slot] - side + if *mirrored { narrowest } else { 0.0 }
        });
        xs.sort_by(f64::total_cmp);
        ((xs[1] + xs[2]) / 2.0).floor()
    };
    (0..layers.slots.len()).map(median).collect()
}

/// Lines slots up with a median neighbour in the row before. Returns the head of each one's column.
fn columns(layers: &Layers, rows: &[Vec<usize>], upward: bool) -> Vec<usize> {
    let mut heads: Vec<_> = (0..layers.slots.len()).collect();
    let mut positions = vec![0; heads.len()];
    let is_waypoint = |slot: usize| layers.slots[slot].kind == Kind::Waypoint;
    let links =
        |slot: usize| if upward { &layers.slots[slot].below } else { &layers.slots[slot].above };
    let mut sorted = Vec::new();
    for row in rows {
        number(row, &mut positions);
        // Trunks choose first, and no other column may cross them.
        let mut trunks: Vec<(usize, usize)> = Vec::new();
        for &slot in row.iter().filter(|&&slot| is_waypoint(slot)) {
            if let Some(&link) = links(slot).iter().find(|&&link| is_waypoint(link))
                && trunks.last().is_none_or(|&(_, last)| positions[last] < positions[link])
            {
                trunks.push((slot, link));
            }
        }
        let (mut trunks, mut free) = (trunks.into_iter().peekable(), 0);
        for &slot in row {
            let chosen =
                trunks.next_if(|trunk| trunk.0 == slot).map(|trunk| trunk.1).or_else(|| {
                    let open = free..trunks.peek().map_or(usize::MAX, |trunk| positions[trunk.1]);
                    sorted.clone_from(links(slot));
                    sorted.sort_unstable_by_key(|&link| positions[link]);
                    let medians = &sorted[sorted.len().checked_sub(1)? / 2..=sorted.len() / 2];
                    medians.iter().copied().find(|&link| open.contains(&positions[link]))
                });
            if let Some(link) = chosen {
                heads[slot] = heads[link];
                free = positions[link] + 1;
            }
        }
    }
    heads
}

/// Pushes the columns to the left, then pulls each up to its neighbours on the right.
fn pack(rows: &[Vec<usize>], heads: &[usize], reaches: &[f64]) -> Vec<f64> {
    let mut rights = vec![Vec::new(); heads.len()];
    let mut waiting = vec![0_usize; heads.len()];
    for pair in rows.iter().flat_map(|row| row.windows(2)) {
        rights[heads[pair[0]]].push((heads[pair[1]], reaches[pair[0]] + reaches[pair[1]]));
        waiting[heads[pair[1]]] += 1;
    }
    let mut xs = vec![0.0_f64; heads.len()];
    let mut order: Vec<_> = (0..heads.len()).filter(|&head| waiting[head] == 0).collect();
    let mut done = 0;
    while let Some(&head) = order.get(done) {
        done += 1;
        for &(right, distance) in &rights[head] {
            xs[right] = xs[right].max(xs[head] + distance);
            waiting[right] -= 1;
            if waiting[right] == 0 {
                order.push(right);
            }
        }
    }
    for &head in order.iter().rev() {
        let limits = rights[head].iter().map(|&(right, distance)| xs[right] - distance);
        xs[head] = limits.reduce(f64::min).unwrap_or(xs[head]);
    }
    heads.iter().map(|&head| xs[head]).collect()
}

/// Widens a big switch or join over its neighbours, as far as its row allows. Its edges then go
/// straight down, where a fan of them would be too flat to follow.
fn stretch(layers: &Layers, boxes: &mut [Rect], width: f64) {
    for row in &layers.rows {
        for (place, &index) in row.iter().enumerate() {
            let slot = &layers.slots[index];
            if slot.kind != Kind::Block {
                continue;
            }
            let taken = |&other: &usize| match boxes.get(other) {
                Some(rect) => (rect.x - BOX_ROOM, rect.right() + BOX_ROOM),
                None => (layers.slots[other].x - LINE_ROOM, layers.slots[other].x + LINE_ROOM),
            };
            let low = row[..place].last().map_or(0.0, |other| taken(other).1) + BOX_ROOM;
            let high = row.get(place + 1).map_or(width, |other| taken(other).0) - BOX_ROOM;
            let fans = [&slot.above, &slot.below].into_iter().filter(|fan| fan.len() > WIDE_FAN);
            let rect = &mut boxes[index];
            let (mut left, mut right) = (rect.x, rect.right());
            for x in fans.flatten().map(|&link| layers.slots[link].x) {
                (left, right) = (left.min((x - 40.0).max(low)), right.max((x + 40.0).min(high)));
            }
            (rect.x, rect.width) = (left, right - left);
        }
    }
}

/// Gives each trunk without waypoints a lane to the right of `left`. Returns the new right edge.
fn lanes(layers: &mut Layers, left: f64) -> f64 {
    let mut trunks: Vec<_> =
        layers.trunks.iter_mut().filter(|trunk| trunk.first.is_none()).collect();
    // From the bottom up by their tops, so that inner loops get the inner lanes.
    trunks.sort_by_key(|trunk| Reverse(trunk.ranks.start));
    let mut tops = BinaryHeap::new();
    for trunk in trunks {
        let is_free = tops.peek().is_some_and(|&(top, _)| top > trunk.ranks.end);
        let reused = if is_free { tops.pop() } else { None };
        let lane = reused.map_or(tops.len(), |(_, lane)| lane);
        tops.push((trunk.ranks.start, lane));
        trunk.lane = left + LINE_ROOM * (lane as f64 + 0.5);
    }
    left + LINE_ROOM * tops.len() as f64
}
