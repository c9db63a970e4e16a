//! Chooses the functions that are worth an audit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use llheat_driver::Error;
use llheat_driver::audit::Module;
use llheat_driver::pipeline::Opt;
use llheat_model::filter::{Pattern, choose};
use llheat_model::names::{demangle, without_parameters};
use llheat_model::{Diagnostic, Progress};
use rayon::prelude::*;

use crate::state::State;
use crate::{MOST_NOISE, steps};

/// A function with a smaller share of all block runs is left alone, unless it is named.
const LEAST_SHARE: f64 = 0.005;

/// A module that has hot functions.
pub struct Subject<'a> {
    pub module: &'a Module,
    pub opt: Opt,
    pub pipeline: String,
    /// Just after the profile was applied.
    pub start: Arc<State>,
    /// For each function that is watched, by how much its counts differ between two runs.
    pub noise: BTreeMap<String, f64>,
    /// Whether the user chose them, so that they need not be hot.
    pub is_named: bool,
}

impl Subject<'_> {
    pub fn steady(&self) -> impl Iterator<Item = &str> + Clone {
        self.noise.iter().filter(|&(_, &noise)| noise <= MOST_NOISE).map(|(symbol, _)| &**symbol)
    }
}

/// Also returns the block runs of the whole program.
pub fn subjects<'a>(
    modules: &'a [Module],
    named: &[Pattern],
    scratch: &Path,
    progress: &dyn Progress,
) -> Result<(Vec<Subject<'a>>, f64), Diagnostic> {
    if let Some(module) = modules.iter().find(|module| module.is_for_lto()) {
        return Err(Diagnostic::error(
            format!(
                "{} is compiled for LTO, and the link's passes cannot be followed",
                module.source
            ),
            "build without -flto",
        ));
    }
    progress.start("applying the profile", modules.len());
    let start = |module: &'a Module| {
        let Some(step) = steps::profile_step(module)? else { return Ok(None) };
        let (start, noise) = Default::default();
        let subject = Subject {
            module,
            opt: module.opt()?,
            pipeline: String::new(),
            start,
            noise,
            is_named: !named.is_empty(),
        };
        let start = Arc::new(State::read(&subject, step, None, scratch)?);
        progress.step(&module.source);
        Ok(Some(Subject { start, ..subject }))
    };
    let subjects =
        modules.par_iter().with_max_len(1).map(start).collect::<Result<Vec<_>, Error>>()?;
    let mut subjects = Vec::from_iter(subjects.into_iter().flatten());
    progress.finish();
    let all = subjects.iter().enumerate().flat_map(|(at, subject)| {
        subject.start.functions.iter().map(move |(symbol, own)| {
            (at, symbol.clone(), own.analyses.counts.iter().map(|&count| count as f64).sum::<f64>())
        })
    });
    let all = Vec::from_iter(all.filter(|&(.., runs)| runs > 0.0));
    let total: f64 = all.iter().map(|&(.., runs)| runs).sum();
    let (is_named, unmatched) = choose(&all, named, |(_, symbol, _), pattern| {
        let name = demangle(symbol);
        pattern.test([symbol, &name, without_parameters(&name)])
    });
    if let Some(text) = unmatched.first() {
        return Err(Diagnostic::error(
            format!("no function that ran matches --function {text}"),
            "a small one may have been inlined before the profile was applied",
        ));
    }
    for ((at, symbol, runs), is_named) in all.into_iter().zip(is_named) {
        if is_named || (named.is_empty() && runs >= LEAST_SHARE * total) {
            subjects[at].noise.insert(symbol, 0.0);
        }
    }
    subjects.retain(|subject| !subject.noise.is_empty());
    if subjects.is_empty() {
        return Err(Diagnostic::error(
            "no optimised code of the build ran",
            "compile with -O1 or more, and run what was built",
        ));
    }
    subjects.par_iter_mut().try_for_each(|subject| {
        watch_callers(subject);
        subject.module.pipeline().map(|pipeline| subject.pipeline = pipeline)
    })?;
    Ok((subjects, total))
}

/// Inlining moves heat into them.
fn watch_callers(subject: &mut Subject) {
    let mut callers: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (symbol, own) in &subject.start.functions {
        let ran =
            own.function.blocks.iter().zip(&own.analyses.counts).filter(|&(_, &count)| count > 0);
        let callees =
            ran.flat_map(|(block, _)| &block.calls).filter_map(|call| call.callee.symbol());
        callees.for_each(|callee| _ = callers.entry(callee).or_default().insert(symbol));
    }
    let mut work = Vec::from_iter(subject.noise.keys().cloned());
    while let Some(callee) = work.pop() {
        let new = callers
            .get(&*callee)
            .into_iter()
            .flatten()
            .filter(|&&caller| subject.noise.insert(caller.into(), 0.0).is_none());
        work.extend(new.map(|&caller| caller.to_owned()));
    }
}
