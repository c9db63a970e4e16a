//! Makes an LLVM sample profile of one binary from plain samples.

mod discriminator;
mod executions;

use std::collections::BTreeMap;

use llheat_profile::sample::{self, Location, Symbol};
use rayon::prelude::*;

use self::discriminator::Encoding;
use self::executions::{Execution, Executions};
use crate::{Binary, Frame, Function, LinkAddress};

/// What was seen of one binary. Samples are weighted so that an ordinary one is 1.
#[derive(Default)]
pub struct Evidence<'a> {
    functions: BTreeMap<LinkAddress, Sampled<'a>>,
    /// For a call instruction and the function that it entered, the samples in that function.
    calls: BTreeMap<(LinkAddress, LinkAddress), f64>,
}

struct Sampled<'a> {
    function: Function<'a>,
    samples: Vec<(LinkAddress, f64)>,
    weight: f64,
}

#[derive(Default)]
pub struct Profile {
    pub functions: BTreeMap<Symbol, sample::Function>,
    /// The samples in those functions.
    pub weight: f64,
    /// Functions were left out that have lines, but do not say at which they begin.
    pub lacks_first_lines: bool,
    pub has_discriminators: bool,
}

/// For an indirect call, the functions that it was seen to enter, with their shares of its calls.
type Callees<'a> = BTreeMap<LinkAddress, Vec<(&'a str, f64)>>;

impl<'a> Evidence<'a> {
    /// A weight of 0 says only that the instruction ran, as a caller's on a stack did.
    pub fn add_sample(&mut self, function: Function<'a>, address: LinkAddress, weight: f64) {
        let start = function.addresses.start;
        let empty = || Sampled { function, samples: Vec::new(), weight: 0.0 };
        let sampled = self.functions.entry(start).or_insert_with(empty);
        sampled.samples.push((address, weight));
        sampled.weight += weight;
    }

    /// `site` is any byte of the call; `weight` is of samples in `callee` itself.
    pub fn add_call(&mut self, site: LinkAddress, callee: &Function, weight: f64) {
        *self.calls.entry((site, callee.addresses.start)).or_default() += weight;
    }

    pub fn weight(&self) -> f64 {
        self.functions.values().map(|function| function.weight).sum()
    }

    pub fn profile(&self, binary: &'a Binary) -> Profile {
        let mut profile = Profile::default();
        let estimates: BTreeMap<LinkAddress, Executions> = (self.functions.par_iter())
            .filter(|(_, it)| !it.function.is_stub && !binary.frames(it.samples[0].0).is_empty())
            .filter_map(|(&start, it)| {
                Some((start, Executions::estimate(binary, &it.function, &it.samples)?))
            })
            .collect();
        let callees = self.callees(binary, &estimates);
        let llvm_encoding = Encoding::of(binary);
        for (start, executions) in &estimates {
            let sampled = &self.functions[start];
            let encoding =
                if binary.is_from_gcc(*start) { Encoding::Foreign } else { llvm_encoding };
            let outermost = binary.frames(sampled.samples[0].0).pop();
            let Some(name) = outermost.and_then(|it| name(it.function_line.and(it.symbol)?)) else {
                profile.lacks_first_lines = true;
                continue;
            };
            profile.weight += sampled.weight;
            let function = profile.functions.entry(name).or_default();
            function.head = function.head.max(executions.entries);
            for execution in &executions.instructions {
                let frames = binary.frames(execution.address);
                profile.has_discriminators |=
                    frames.iter().any(|it| encoding.base(it.discriminator) > 0);
                add(function, execution, &frames, encoding, &callees);
            }
        }
        profile.functions.values_mut().for_each(sample::Function::set_totals);
        profile
    }

    /// Time in a callee is not calls of it: a slow one has more samples for each call.
    fn callees(
        &self,
        binary: &'a Binary,
        estimates: &BTreeMap<LinkAddress, Executions>,
    ) -> Callees<'a> {
        let mut callees = Callees::new();
        let call = |(&(site, start), &weight): (&(LinkAddress, LinkAddress), &f64)| {
            let (_, caller) = estimates.range(..=site).next_back()?;
            let site = caller.holding(site).filter(|it| it.is_call && it.callee.is_none())?;
            let callee = &self.functions.get(&start).filter(|it| it.weight > 0.0)?;
            let calls = estimates.get(&start)?.entries as f64 * weight / callee.weight;
            let symbol = binary.frames(start).pop().and_then(|it| it.symbol);
            Some((site.address, symbol.or(callee.function.symbol)?, calls))
        };
        for (site, symbol, calls) in self.calls.iter().filter_map(call) {
            callees.entry(site).or_default().push((symbol, calls));
        }
        for targets in callees.values_mut() {
            let all: f64 = targets.iter().map(|(_, calls)| calls).sum();
            targets.iter_mut().for_each(|(_, calls)| *calls /= all);
        }
        callees
    }
}

/// A line runs as often as its commonest instruction, while the calls on it add up.
fn add(
    mut function: &mut sample::Function,
    execution: &Execution,
    frames: &[Frame],
    encoding: Encoding,
    callees: &Callees,
) -> Option<()> {
    let location = |frame: &Frame| {
        let line = frame.line.unwrap_or(0);
        Some(Location::new(line, frame.function_line?, encoding.base(frame.discriminator)))
    };
    let innermost = frames.first().filter(|frame| frame.line.is_some())?;
    for pair in frames.windows(2).rev() {
        function = function.inlinee(location(&pair[1])?, name(pair[0].symbol?)?);
    }
    let line = function.lines.entry(location(innermost)?).or_default();
    let duplication = encoding.duplication(innermost.discriminator);
    line.count = line.count.max(execution.runs.saturating_mul(duplication.into()));
    let seen = callees.get(&execution.address).into_iter().flatten().copied();
    for (symbol, share) in execution.callee.map(|symbol| (symbol, 1.0)).into_iter().chain(seen) {
        let calls = (execution.runs as f64 * share).round() as u64;
        if let Some(name) = name(symbol).filter(|_| calls > 0) {
            let sum = line.calls.entry(name).or_default();
            *sum = sum.saturating_add(calls);
            line.count = line.count.max(*sum);
        }
    }
    Some(())
}

/// The name by which the compiler looks a function up, if the text form can hold it.
fn name(symbol: &str) -> Option<Symbol> {
    let name = symbol.split(".llvm.").next()?;
    // A profile is applied before a coroutine is split into these.
    let parts = [".resume", ".destroy", ".cleanup"];
    let name = parts.iter().find_map(|part| name.strip_suffix(part)).unwrap_or(name);
    let is_writable = !name.contains(char::is_control) && !name.starts_with([' ', '[', '#', '!']);
    (is_writable && !name.is_empty()).then(|| name.into())
}
