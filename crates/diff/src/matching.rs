//! Finds each item again in the other runs, whatever lines moved and wherever they were built.

use std::cmp::Reverse;

use llheat_model::file_name;
use rustc_hash::FxHashMap;

use crate::{Item, Run};

/// In a group that is larger, as in generated code, an item is sought only this far from its place.
const REACH: usize = 200;
/// In a huge group the reach shrinks, so that no more pairs than this are weighed.
const MOST_PAIRS: usize = 4_000_000;

/// One thing, as each run has it.
pub type Track<'a> = Vec<Option<&'a Item>>;

pub fn tracks<'a>(runs: &[&'a Run]) -> Vec<Track<'a>> {
    // The only program is the same program, whatever its file was called.
    let has_one_program =
        |run: &&Run| run.items.windows(2).all(|it| it[0].program == it[1].program);
    let goes_by_program = !runs.iter().all(has_one_program);
    let mut tracks: Vec<Track> = Vec::new();
    let mut groups: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (number, run) in runs.iter().enumerate() {
        let mut arriving: FxHashMap<_, Vec<&Item>> = FxHashMap::default();
        for item in &run.items {
            let program = item.program.as_deref().filter(|_| goes_by_program);
            arriving.entry((program, item.key.as_str())).or_default().push(item);
        }
        for (key, mut items) in arriving {
            let group = groups.entry(key).or_default();
            let latest = |track: usize| tracks[track].iter().rev().find_map(|&item| item);
            group.sort_by_key(|&track| latest(track).map(source_order));
            items.sort_by_key(|&item| source_order(item));
            let known: Vec<&Item> = group.iter().filter_map(|&track| latest(track)).collect();
            for (partner, item) in pair(&known, &items).into_iter().zip(items) {
                let track = partner.map_or(tracks.len(), |at| group[at]);
                if partner.is_none() {
                    group.push(track);
                    tracks.push(vec![None; runs.len()]);
                }
                tracks[track][number] = Some(item);
            }
        }
    }
    tracks
}

fn source_order(item: &Item) -> impl Ord + '_ {
    (&item.file, item.line, item.likeness.column)
}

/// For each of `new`, its place in `old`. The likest pairs are made first.
fn pair(old: &[&Item], new: &[&Item]) -> Vec<Option<usize>> {
    let has_one_file = |items: &[&Item]| items.windows(2).all(|it| it[0].file == it[1].file);
    let may_have_moved = has_one_file(old) && has_one_file(new);
    let reach = (MOST_PAIRS / 2 / new.len().max(1)).clamp(2, REACH);
    let mut pairs = Vec::new();
    for (to, b) in new.iter().enumerate() {
        for (from, a) in old.iter().enumerate().skip(to.saturating_sub(reach)).take(2 * reach) {
            let shared_path = shared_path(a, b);
            let has_same_place = from == to && old.len() == new.len();
            if let Some(score) =
                score(a, b, has_same_place).filter(|_| may_have_moved || shared_path > 0)
            {
                pairs.push((Reverse((shared_path, score)), from.abs_diff(to), from, to));
            }
        }
    }
    pairs.sort_unstable();
    let (mut is_taken, mut partners) = (vec![false; old.len()], vec![None; new.len()]);
    for (_, _, from, to) in pairs {
        if !is_taken[from] && partners[to].is_none() {
            (is_taken[from], partners[to]) = (true, Some(from));
        }
    }
    partners
}

/// How many parts their paths end with alike. Two without a path count as in one file.
fn shared_path(a: &Item, b: &Item) -> usize {
    let (a, b) = (a.file.as_deref().unwrap_or_default(), b.file.as_deref().unwrap_or_default());
    if file_name(a) != file_name(b) {
        return 0;
    }
    a.rsplit('/').zip(b.rsplit('/')).take_while(|(a, b)| a == b).count()
}

/// Costs weigh least, or two loops that swapped theirs would show no change.
fn score(a: &Item, b: &Item, has_same_place: bool) -> Option<u32> {
    let (ours, theirs) = (a.likeness, b.likeness);
    let has_same_offset = ours.offset.is_some() && ours.offset == theirs.offset;
    let signs = [
        (ours.code == theirs.code, 16),
        (has_same_place, 6),
        (ours.sort == theirs.sort, 5),
        (a.cost == b.cost, 3),
        (has_same_offset, 2),
        (ours.column == theirs.column, 1),
    ];
    let may_be_same = ours.code == theirs.code || ours.sort == theirs.sort || has_same_offset;
    may_be_same.then(|| signs.iter().filter(|sign| sign.0).map(|sign| sign.1).sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_group_is_paired_across_an_insertion() {
        let item = |code| {
            let mut item = Item::named("f", None);
            (item.likeness.code, item.likeness.sort) = (code, code);
            item
        };
        let items: Vec<Item> = (0..=50_000).map(item).collect();
        let items: Vec<&Item> = items.iter().collect();
        let expected = [None].into_iter().chain((0..50_000).map(Some));
        assert!(pair(&items[1..], &items).into_iter().eq(expected));
    }
}
