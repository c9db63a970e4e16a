//! Folded stacks: `main;parse;lex 120`.

use rustc_hash::FxHashMap;

use super::{Options, Read, Skipped, content, function, without_offset};
use crate::profile::{CUT, KERNEL};
use crate::{FunctionId, Kind, Profile, Unit, Weight};

/// Where counts have fractions, they are kept in parts of this size.
const PARTS: f64 = 1e6;
/// What a frame of a distinct stack takes in all, by the time that a tree has been made.
const BYTES_PER_LINK: usize = 220;

fn split(line: &str) -> Option<(&str, &str)> {
    let (stack, count) = line.trim().rsplit_once([' ', '\t'])?;
    let (whole, fraction) = count.split_once('.').unwrap_or((count, "0"));
    let is_digits = |it: &str| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit());
    (is_digits(whole) && is_digits(fraction)).then_some((stack.trim_end(), count))
}

pub fn is_line(line: &str) -> bool {
    // Other formats also have lines that end in a number.
    let is_stack =
        |stack: &str| stack.contains(';') || !stack.contains([' ', '\t']) && !stack.ends_with(':');
    split(line).is_some_and(|(stack, _)| is_stack(stack) && !stack.starts_with(';'))
}

/// The stacks of a comparison have two counts each, which are read as two events.
pub fn read(text: &str, options: &Options) -> Read {
    let first = |line| split(split(line)?.0);
    if content(text).next().is_none() || !content(text).all(|(_, line)| first(line).is_some()) {
        return read_counts(text, options, &split);
    }
    let second = |line| Some((first(line)?.0, split(line)?.1));
    let (mut read, other) =
        (read_counts(text, options, &first), read_counts(text, options, &second));
    read.profiles.extend(other.profiles);
    read.out_of_memory_at = read.out_of_memory_at.or(other.out_of_memory_at);
    for ((profile, _), name) in read.profiles.iter_mut().zip(["first", "second"]) {
        profile.event = Some(name.into());
    }
    read
}

/// `split` gives a line's stack and count.
fn read_counts<'a>(
    text: &'a str,
    options: &Options,
    split: &dyn Fn(&'a str) -> Option<(&'a str, &'a str)>,
) -> Read {
    let has_fractions = content(text).filter_map(|it| split(it.1)).any(|it| it.1.contains('.'));
    let mut profile = Profile::default();
    profile.unit = if has_fractions { Unit::Relative } else { Unit::Count };
    profile.counts_samples = !has_fractions;
    let weight = |count: &str| match has_fractions {
        true => count
            .parse()
            .ok()
            .map(|it: f64| Weight { period: (it * PARTS).round() as u64, samples: 0 }),
        false => count.parse().ok().map(|period| Weight { period, samples: period }),
    };
    let mut known: FxHashMap<&str, FunctionId> = FxHashMap::default();
    let (mut frames, mut skipped) = (Vec::new(), Skipped::default());
    let mut has_room_for = 0;
    for (number, line) in content(text) {
        // An allocation that fails later could only abort.
        if profile.stacks.count() > has_room_for {
            has_room_for = profile.stacks.count() * 9 / 8 + (1 << 16);
            let mut room = Vec::<u8>::new();
            if std::hint::black_box(&mut room)
                .try_reserve_exact(has_room_for * BYTES_PER_LINK)
                .is_err()
            {
                return Read { out_of_memory_at: Some(number), ..Read::default() };
            }
        }
        let Some((stack, weight)) = split(line).and_then(|it| Some((it.0, weight(it.1)?))) else {
            skipped.add(number);
            continue;
        };
        frames.clear();
        for name in names(stack) {
            let id = *known.entry(name).or_insert_with(|| intern(name, &mut profile));
            frames.extend(
                (options.inline_frames || profile.functions[id].kind != Kind::Inlined)
                    .then_some(id),
            );
        }
        if !weight.is_zero() {
            profile.total += weight;
            profile.add(&frames, weight);
        }
    }
    let warnings = skipped.warning("a stack and a count").into_iter().collect();
    Read { profiles: vec![(profile, warnings)], ..Read::default() }
}

/// Rust's `[u8; 4]` has a semicolon of its own, and always a space and a digit after it.
fn names(mut stack: &str) -> impl Iterator<Item = &str> {
    let next = move || {
        let is_border = |&at: &usize| {
            !matches!(stack.as_bytes()[at + 1..], [b' ', b'0'..=b'9' | b'A'..=b'Z', ..])
        };
        let end = memchr::memchr_iter(b';', stack.as_bytes()).find(is_border);
        let name = &stack[..end.unwrap_or(stack.len())];
        let had_any = !stack.is_empty();
        stack = end.map_or("", |end| &stack[end + 1..]);
        had_any.then_some(name.trim())
    };
    std::iter::from_fn(next).filter(|name| !name.is_empty())
}

/// Collapsing scripts mark inlined, kernel and generated functions by a suffix.
fn intern(name: &str, profile: &mut Profile) -> FunctionId {
    let function = match name.rsplit_once("_[") {
        _ if name == CUT => return profile.cut(),
        Some((name, "i]")) => function(&format!("{name} (inlined)"), None),
        Some((name, "k]")) => function(without_offset(name), Some(KERNEL)),
        Some((name, "j]")) => function(name, None),
        _ => function(without_offset(name), None),
    };
    profile.functions.intern(function)
}
