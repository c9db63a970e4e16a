//! Takes each sample of a perf.data to its machine loop and its inline chain.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use llheat_binary::loops::{MachineLoop, MachineLoops};
use llheat_binary::{Binary, FileOffset, Function, LinkAddress};
use llheat_model::text::percent;
use llheat_model::time::{Frame, LoopSamples, Place, SampledFunction, SampledLoop, Stack};
use llheat_model::{Diagnostics, file_name};
use llheat_perf::Binaries;
use llheat_perf::data::{CallGraph, Event, PerfData, StackEnd};
use rustc_hash::FxHashMap;

/// An interpreter's loop has hundreds, and a few say as much.
const MOST_BRANCHES: usize = 16;
/// A smaller share of samples that cannot be placed is not worth a warning.
const NOTABLE_SHARE: f64 = 0.01;
const RUNTIME_PREFIX: &str = "__llheat_";

pub fn loop_samples(
    data: &PerfData,
    event: &Event,
    binaries: &mut Binaries,
    diagnostics: &mut Diagnostics,
) -> LoopSamples {
    let (mut is_used, mut periods) =
        (vec![false; data.locations.iter().len()], vec![0u64; data.files.iter().len()]);
    for samples in &data.samples {
        data.stacks.frames(samples.stack).for_each(|location| is_used[location.index()] = true);
        let period = &mut periods[data.leaf(samples).file.index()];
        *period = period.saturating_add(samples.period);
    }
    let share = |period: f64| period / periods.iter().map(|&period| period as f64).sum::<f64>();
    let mut opened: FxHashMap<_, Option<Arc<Binary>>> = FxHashMap::default();
    let used = || data.locations.iter().filter(|(id, _)| is_used[id.index()]);
    for (_, location) in used() {
        opened.entry(location.file).or_insert_with(|| {
            match binaries.open(location.file, &data.files[location.file])? {
                Ok(binary) => Some(binary.clone()),
                Err(why) => {
                    let lost = Some(share(periods[location.file.index()] as f64))
                        .filter(|&share| share >= NOTABLE_SHARE);
                    diagnostics.warn_all(lost.map(|share| {
                        format!("{why}; its {} of the time counts as in no loop", percent(share))
                    }));
                    None
                }
            }
        });
    }
    let cut = data
        .samples
        .iter()
        .filter(|it| matches!(it.end, StackEnd::TooDeep | StackEnd::NoUnwindTable));
    let cut = Some(share(cut.map(|it| it.period as f64).sum()))
        .filter(|&share| share >= 5.0 * NOTABLE_SHARE);

    let mut by_function: FxHashMap<_, (&Binary, Vec<(usize, LinkAddress)>)> = FxHashMap::default();
    for (id, location) in used() {
        let Some(binary) = &opened[&location.file] else { continue };
        let address = binary.link_address(FileOffset(location.offset));
        let Some((address, function)) = address.and_then(|at| Some((at, binary.function_at(at)?)))
        else {
            continue;
        };
        by_function
            .entry((location.file, function))
            .or_insert((binary, Vec::new()))
            .1
            .push((id.index(), address));
    }
    let mut by_function = Vec::from_iter(by_function);
    // The hottest file comes first, while the C library's packed tables may still be being read.
    by_function.sort_by_key(|((file, function), _)| {
        (Reverse(periods[file.index()]), file.index(), function.addresses.start)
    });
    // A binary builds its tables on first use with the whole pool, so these threads must not be of it.
    let next = AtomicUsize::new(0);
    let work = || {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let described = taken.map_while(|at| {
            let ((_, function), (binary, addresses)) = by_function.get(at)?;
            Some((at, describe(binary, function, at, addresses)))
        });
        Vec::from_iter(described)
    };
    let mut described = std::thread::scope(|scope| {
        let workers = Vec::from_iter((0..rayon::current_num_threads()).map(|_| scope.spawn(work)));
        Vec::from_iter(
            workers.into_iter().flat_map(|it| it.join().expect("describing does not panic")),
        )
    });
    described.sort_unstable_by_key(|&(at, _)| at);
    let (functions, placed): (Vec<SampledFunction>, Vec<_>) =
        described.into_iter().map(|it| it.1).unzip();
    let mut places = Vec::from_iter(std::iter::repeat_with(Place::default).take(is_used.len()));
    placed.into_iter().flatten().for_each(|(at, place)| places[at] = place);

    let processes: Vec<Arc<str>> =
        data.threads.values().map(|thread| thread.process.as_str().into()).collect();
    let stacks = data.samples.iter().map(|samples| Stack {
        process: processes[samples.thread.index()].clone(),
        places: data.stacks.frames(samples.stack).map(|location| location.index()).collect(),
        samples: samples.count,
        period: samples.period,
    });
    let is_runtimes = |&place: &usize| {
        places[place].function.is_some_and(|at| functions[at].symbol.starts_with(RUNTIME_PREFIX))
    };
    let stacks = stacks.filter(|stack| !stack.places.iter().any(is_runtimes)).collect();
    LoopSamples {
        event: event.name.clone(),
        is_clock: event.is_clock,
        has_callers: event.call_graph != CallGraph::None,
        cut_share: cut,
        last_run: None,
        functions,
        places,
        stacks,
    }
}

fn describe(
    binary: &Binary,
    function: &Function,
    number: usize,
    addresses: &[(usize, LinkAddress)],
) -> (SampledFunction, Vec<(usize, Place)>) {
    let loops = MachineLoops::new(binary, function);
    let mut names: FxHashMap<&str, Arc<str>> = FxHashMap::default();
    let mut chain = |address: LinkAddress| -> Vec<Frame> {
        let frames = binary.frames(address).into_iter().rev().map(|frame| {
            let [symbol, file] = [frame.symbol, frame.file].map(|text| {
                names
                    .entry(text.unwrap_or_default())
                    .or_insert_with_key(|&text| text.into())
                    .clone()
            });
            Frame { symbol, file, line: frame.line.unwrap_or(0), column: frame.column.unwrap_or(0) }
        });
        frames.collect()
    };
    let mut is_sampled = vec![false; loops.list.len()];
    let place = |&(at, address): &(usize, LinkAddress)| {
        let in_loop = loops.innermost(address);
        std::iter::successors(in_loop, |&id| loops.list[id].parent)
            .for_each(|id| is_sampled[id] = true);
        (at, Place { function: Some(number), in_loop, frames: chain(address) })
    };
    let places: Vec<(usize, Place)> = addresses.iter().map(place).collect();
    let sampled_loop = |(own, is_sampled): (&MachineLoop, bool)| {
        let mut chains = |ends: bool, repeats: bool| -> Vec<Vec<Frame>> {
            let branches =
                own.branches.iter().filter(|it| (it.ends, it.repeats) == (ends, repeats));
            let chains = branches.map(|branch| chain(branch.address));
            chains
                .filter(|chain| chain.last().is_some_and(|frame| frame.line > 0))
                .take(MOST_BRANCHES)
                .collect()
        };
        let blocks = own.blocks.iter().filter(|_| is_sampled);
        let mut lines = Vec::from_iter(blocks.flat_map(|block| binary.lines(block)));
        lines.sort_unstable();
        lines.dedup();
        let (tests, other_branches) =
            (chains(true, true), [chains(true, false), chains(false, true)].concat());
        SampledLoop { parent: own.parent, header: own.header.0, lines, tests, other_branches }
    };
    let unnamed = || {
        format!(
            "{}+{}",
            file_name(&binary.recorded_path().to_string_lossy()),
            function.addresses.start
        )
        .into()
    };
    let function = SampledFunction {
        symbol: function.symbol.map_or_else(unnamed, Arc::from),
        has_lines: places.iter().any(|(_, place)| !place.frames.is_empty()),
        loops: loops.list.iter().zip(is_sampled).map(sampled_loop).collect(),
    };
    (function, places)
}
