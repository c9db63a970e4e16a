//! Compares perf profiles, and finds the function that explains the change.

use llheat_analysis::LoopRow;
use llheat_analysis::time::Timing;
use llheat_model::{Quality, Reason};
use llheat_perf::{Function, Kind, Profile, Weight};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::counts::Comparable;
use crate::run::{Likeness, Precision, sum_namesakes};
use crate::{Comparison, Cost, Item, Row, Run, Unit, Verdict};

/// A function explains the change if it and its callees hold this much of it.
const MOST: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Time {
    Own,
    WithCallees,
}

/// All profiles are of one event.
pub fn compare(old: &[Profile], new: &[Profile], time: Time) -> Comparison {
    let rebuilt = rebuilt_binaries(old, new);
    let processes = [old, new].map(|side| Vec::from_iter(side.iter().map(Profile::by_process)));
    let shared = shared_processes(&processes);
    let compare = |time| {
        let of_profile = |(profile, processes): (&Profile, &Vec<(String, Profile)>)| {
            if shared.len() < 2 {
                return with_items(profile, items(profile, time, &rebuilt));
            }
            let items = processes.iter().flat_map(|(name, part)| {
                let program = shared.contains(name.as_str()).then(|| name.clone());
                items(part, time, &rebuilt)
                    .into_iter()
                    .map(move |item| Item { program: program.clone(), ..item })
            });
            with_items(profile, items.collect())
        };
        let [old, new] = [(old, &processes[0]), (new, &processes[1])]
            .map(|(side, processes)| Vec::from_iter(side.iter().zip(processes).map(of_profile)));
        Comparison::new(&old, &new)
    };
    let mut comparison = compare(time);
    let change = comparison.total.difference().map_or(0.0, Cost::to_f64);
    if change != 0.0 && comparison.total.verdict != Verdict::Noise {
        let holds_most =
            |row: &Row| row.change.difference().is_some_and(|it| it.to_f64() / change > MOST);
        let mut path: Vec<Row> =
            compare(Time::WithCallees).rows.into_iter().filter(holds_most).collect();
        let profiles = if change > 0.0 { new } else { old };
        sort_by_depth(&mut path, profiles);
        if profiles.iter().any(Profile::has_stacks) {
            keep_one_chain(&mut path, profiles);
        }
        comparison.explanation = path;
    }
    comparison
}

/// The names that both sides have. The others may be one program under two names, as with
/// `clang-19` and `clang-22`, and are compared together.
fn shared_processes(sides: &[Vec<Vec<(String, Profile)>>; 2]) -> FxHashSet<&str> {
    let [old, new]: [FxHashSet<&str>; 2] =
        sides.each_ref().map(|side| side.iter().flatten().map(|(name, _)| name.as_str()).collect());
    let mut shared = &old & &new;
    shared.extend((!shared.is_empty() && old != new).then_some(""));
    shared
}

/// The profile must have been split by process.
pub fn of_processes(profile: &Profile) -> Run {
    let item = |(name, part): &(String, Profile)| {
        Item::named(name, Some(cost(profile, part.total.period)))
    };
    with_items(profile, profile.by_process().iter().map(item).collect())
}

/// `rows` are the loops that `timing` is of.
pub fn of_loops(rows: &[LoopRow], timing: &Timing, time: Time) -> Run {
    let whole = |program: &str| {
        timing.programs.iter().find(|it| *it.name == *program).map_or(0.0, |it| it.time)
    };
    let item = |row: &LoopRow| {
        let (site, item) = row.item();
        let own = row.time.as_ref();
        let cost = match time {
            Time::Own => own.map(|own| own.own),
            Time::WithCallees => own.and_then(|own| Some(own.total_share? * whole(&site.program))),
        };
        Item {
            program: Some(site.program.to_string()),
            file: site.file.clone(),
            line: site.line,
            cost: cost.map(Cost::Real),
            likeness: Likeness {
                code: site.line.unwrap_or(0).into(),
                column: site.column,
                ..item.likeness
            },
            ..item
        }
    };
    let total: f64 = timing.programs.iter().map(|program| program.time).sum();
    let samples: u64 = timing.programs.iter().map(|program| program.samples).sum();
    Run {
        items: rows.iter().map(item).collect(),
        total: Cost::Real(total),
        unit: if timing.is_clock { Unit::Seconds } else { Unit::Count("events") },
        precision: Precision::Sampled(total / samples.max(1) as f64),
    }
}

/// Each sample is the innermost pass's.
pub fn of_passes(profile: &Profile) -> Run {
    let table = profile.by_pass().table;
    let item = |name: &str, share: f64| {
        let period = (share * profile.total.period as f64).round() as u64;
        Item::named(name, Some(cost(profile, period)))
    };
    let passes = table.rows.iter().map(|row| item(&row.name, row.share));
    with_items(profile, passes.chain([item("[in no pass]", table.unexplained.share)]).collect())
}

fn cost(profile: &Profile, period: u64) -> Cost {
    match profile.unit {
        llheat_perf::Unit::Nanoseconds => Cost::Real(period as f64 / 1e9),
        _ => Cost::of_count(period),
    }
}

fn with_items(profile: &Profile, items: Vec<Item>) -> Run {
    let unit = match profile.unit {
        llheat_perf::Unit::Nanoseconds => Unit::Seconds,
        llheat_perf::Unit::Events => Unit::Count("events"),
        llheat_perf::Unit::Count | llheat_perf::Unit::Relative => Unit::Count("samples"),
    };
    let total = cost(profile, profile.total.period);
    let precision = match profile.counts_samples {
        true => Precision::Sampled(total.to_f64() / profile.total.samples.max(1) as f64),
        false => Precision::Unknown,
    };
    let sampled =
        items.into_iter().map(|item| Item { quality: Quality::Inferred(Reason::Sampled), ..item });
    Run { items: sum_namesakes(sampled.collect()), total, unit, precision }
}

fn items(profile: &Profile, time: Time, rebuilt: &FxHashSet<&str>) -> Vec<Item> {
    let cost = |weight: Weight| cost(profile, weight.period);
    let items = profile.flat().into_iter().filter_map(|row| {
        let function = &profile.functions[row.function];
        let weight = if time == Time::Own { row.own } else { row.total };
        match unnamed_in(function).filter(|binary| rebuilt.contains(binary)) {
            // Their totals overlap, and have no sum.
            Some(_) if time == Time::WithCallees => None,
            Some(binary) => Some(Item::named(&format!("[unnamed, in {binary}]"), weight.map(cost))),
            None if weight.is_some_and(Weight::is_zero) => None,
            None => Some(Item::named(&function.name, weight.map(cost))),
        }
    });
    items.collect()
}

fn unnamed_in(function: &Function) -> Option<&str> {
    function.binary.as_deref().filter(|_| function.kind == Kind::Unnamed)
}

/// Those whose unnamed functions are at other addresses on the two sides.
fn rebuilt_binaries<'a>(old: &'a [Profile], new: &'a [Profile]) -> FxHashSet<&'a str> {
    let unnamed = |side: &'a [Profile]| {
        let mut names: FxHashMap<&str, FxHashSet<&str>> = FxHashMap::default();
        for function in side.iter().flat_map(|profile| profile.functions.values()) {
            if let Some(binary) = unnamed_in(function) {
                names.entry(binary).or_default().insert(&function.name);
            }
        }
        names
    };
    let (old, new) = (unnamed(old), unnamed(new));
    let is_same = |binary: &str| {
        let both = old.get(binary).zip(new.get(binary));
        both.is_some_and(|(old, new)| old.intersection(new).count() * 4 >= old.len().min(new.len()))
    };
    old.keys().chain(new.keys()).copied().filter(|binary| !is_same(binary)).collect()
}

/// Outermost first. The stacks that they share tell their order.
fn sort_by_depth(path: &mut [Row], profiles: &[Profile]) {
    let mut above: FxHashMap<String, (f64, f64)> =
        path.iter().map(|row| (row.item.name.clone(), (0.0, 0.0))).collect();
    for profile in profiles {
        let is_on_path: Vec<bool> =
            profile.functions.values().map(|it| above.contains_key(&*it.name)).collect();
        profile.for_each(|frames, weight| {
            let mut seen = FxHashSet::default();
            let firsts = frames
                .iter()
                .filter(|frame| is_on_path[frame.index()] && seen.insert(frame.index()));
            for (depth, &frame) in firsts.enumerate() {
                if let Some((sum, all)) = above.get_mut(&*profile.functions[frame].name) {
                    (*sum, *all) =
                        (*sum + depth as f64 * weight.period as f64, *all + weight.period as f64);
                }
            }
        });
    }
    let depth = |row: &Row| above.get(&row.item.name).map_or(0.0, |(sum, all)| sum / all.max(1.0));
    path.sort_by(|a, b| depth(a).total_cmp(&depth(b)));
}

/// Where something else shrank, two functions can each hold most of the change, though neither runs below the other.
fn keep_one_chain(path: &mut Vec<Row>, profiles: &[Profile]) {
    let places: FxHashMap<&str, usize> =
        path.iter().enumerate().map(|(at, row)| (row.item.name.as_str(), at)).collect();
    let mut stacks: FxHashSet<Vec<usize>> = FxHashSet::default();
    for profile in profiles {
        let functions = profile.functions.values();
        let places: Vec<_> = functions.map(|it| places.get(&*it.name).copied()).collect();
        profile.for_each(|frames, _| {
            stacks.insert(frames.iter().filter_map(|frame| places[frame.index()]).collect());
        });
    }
    let is_below = |outer: usize, inner: usize| {
        stacks
            .iter()
            .any(|stack| stack.iter().skip_while(|&&at| at != outer).any(|&at| at == inner))
    };
    let (mut last, mut at) = (None, 0);
    path.retain(|_| {
        let is_kept = last.is_none_or(|outer| is_below(outer, at));
        last = if is_kept { Some(at) } else { last };
        at += 1;
        is_kept
    });
}
