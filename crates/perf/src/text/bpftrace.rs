//! The maps that bpftrace prints: `@name[`, a frame on each line with the innermost first, and `]: 30`.

use std::collections::BTreeMap;

use super::{Options, Read, content, folded, is_hex};

/// Keys that are no stacks, such as a command's name, may come before the first frame.
pub fn opens_stack(line: &str) -> bool {
    let line = line.trim();
    line.starts_with('@') && line.contains('[') && line.ends_with(['[', ','])
}

/// In perf's style, a frame has an address before it and its binary after it.
fn frame(line: &str) -> &str {
    let named = line.split_once(' ').filter(|(address, _)| is_hex(address));
    named.map_or(line, |(_, rest)| rest.rsplit_once(" (").map_or(rest, |(name, _)| name))
}

/// Each map is an event. Keys that are no stacks become its outermost frames.
pub fn read(text: &str, options: &Options) -> Read {
    let mut maps: BTreeMap<&str, String> = BTreeMap::new();
    let mut open: Option<(usize, &str, &str)> = None;
    let (mut frames, mut cut_at) = (Vec::new(), None);
    for (number, line) in content(text).map(|(number, line)| (number, line.trim())) {
        if let Some((name, keys)) = line.split_once('[').filter(|_| opens_stack(line)) {
            cut_at = cut_at.or(open.map(|(first, ..)| first));
            open = Some((number, name, keys));
            frames.clear();
        } else if let Some((last_keys, count)) = line.rsplit_once("]: ")
            && let Some((_, name, keys)) = open.take()
        {
            let keys = keys.split(',').chain(last_keys.split(',')).map(str::trim);
            let stack = keys.chain(frames.drain(..).rev()).filter(|it| !matches!(*it, "" | ","));
            *maps.entry(name).or_default() +=
                &format!("{} {count}\n", Vec::from_iter(stack).join(";"));
        } else if open.is_some() {
            frames.push(frame(line));
        }
    }
    let cut_at = cut_at.or(open.map(|(first, ..)| first));
    let mut all = Read::default();
    for (name, stacks) in maps {
        let read = folded::read(&stacks, options);
        all.out_of_memory_at = all.out_of_memory_at.or(read.out_of_memory_at);
        for (mut profile, skipped) in read.profiles {
            profile.event = Some(name.into());
            let cut = cut_at
                .map(|line| format!("the stack at line {line} has no count, and is left out"));
            let odd = skipped
                .first()
                .map(|_| format!("in {name}, the stacks whose values are no counts are left out"));
            all.profiles.push((profile, Vec::from_iter(cut.into_iter().chain(odd))));
        }
    }
    all
}
