//! Finds the steps of the optimiser after which the error may be another.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use llheat_driver::Error;
use llheat_driver::audit::Module;
use llheat_driver::pipeline::Pipeline;
use llheat_model::Progress;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHasher};

use crate::hot::Subject;
use crate::state::State;

/// A branch with a smaller share of all block runs is not worth a run of its own.
pub const LEAST_BRANCH_SHARE: f64 = 0.0002;
/// Loop passes that leave every branch alone. A loop pass prints only its loop, which does not tell.
const HARMLESS: [&str; 2] = ["licm", "loop-instsimplify"];
/// Before LLVM 21 steps go by their classes. Most of those are their pass's name without dashes.
const CLASSES: [(&str, &str); 13] = [
    ("ArgumentPromotion", "argpromotion"),
    ("ControlHeightReduction", "chr"),
    ("CorrelatedValuePropagation", "correlated-propagation"),
    ("DeadArgumentElimination", "deadargelim"),
    ("IndVarSimplify", "indvars"),
    ("Inliner", "inline"),
    ("LoopFullUnroll", "loop-unroll-full"),
    ("LoopIdiomRecognize", "loop-idiom"),
    ("LoopLoadElimination", "loop-load-elim"),
    ("MergedLoadStoreMotion", "mldst-motion"),
    ("PGOIndirectCallPromotion", "pgo-icall-prom"),
    ("PGOInstrumentationUse", "pgo-instr-use"),
    ("PGOMemOPSizeOpt", "pgo-memop-opt"),
];

/// One pass's turns on one function, with no other change of branches between them.
#[derive(Clone)]
pub struct Step {
    pub pass: String,
    pub first: u32,
    last: u32,
    /// What it ran on, as LLVM says it, but for a loop its function.
    pub target: String,
}

/// Of a line `BISECT: running pass (N) NAME on TARGET`.
fn parse<'a>(line: &'a str, names: &[&'a str]) -> Option<(u32, &'a str, &'a str)> {
    let (number, rest) = line.strip_prefix("BISECT: running pass (")?.split_once(") ")?;
    let (name, target) = rest.split_once(" on ")?;
    let class = name.strip_suffix("Pass").unwrap_or(name);
    let known = CLASSES.iter().find(|known| known.0 == class).map(|known| known.1);
    let spelt =
        || names.iter().copied().find(|name| name.replace('-', "").eq_ignore_ascii_case(class));
    Some((number.parse().ok()?, known.or_else(spelt).unwrap_or(name), target))
}

/// `None` if the module's pipeline applies no profile.
pub fn profile_step(module: &Module) -> Result<Option<u32>, Error> {
    let mut found = None;
    module.watch(&[], |line| {
        found = parse(line, &[])
            .filter(|&(_, name, _)| name == "pgo-instr-use")
            .map(|(number, ..)| number);
        found.is_none()
    })?;
    Ok(found)
}

/// The steps that changed where a watched function's branches lead, or whether they have weights.
fn candidates(subject: &Subject) -> Result<Vec<Step>, Error> {
    let (pipeline, mut steps) = (Pipeline::parse(&subject.pipeline), Vec::<Step>::new());
    let (names, symbols) =
        (pipeline.names(), Vec::from_iter(subject.noise.keys().map(String::as_str)));
    let (mut current, mut shapes, mut open) =
        (None, FxHashMap::<String, u64>::default(), None::<(String, FxHasher)>);
    subject.module.watch(&symbols, |line| {
        let mut has_changed = false;
        if let Some((number, pass, target)) = parse(line, &names) {
            let function =
                target.rsplit_once(" in function ").map_or(target, |(_, function)| function);
            current = Some((
                Step { pass: pass.into(), first: number, last: number, target: function.into() },
                target.starts_with("loop "),
            ))
            .filter(|_| number > subject.start.number);
        } else if let Some(rest) = line.strip_prefix("define ") {
            open = rest
                .split_once('@')
                .and_then(|(_, rest)| rest.split_once('('))
                .map(|(symbol, _)| (symbol.into(), FxHasher::default()));
        } else if let Some((symbol, hasher)) = open.take_if(|_| line == "}") {
            has_changed = shapes.insert(symbol, hasher.finish()) != Some(hasher.finish());
        } else if let Some((_, hasher)) = &mut open {
            let is_end = line.starts_with("  br i1")
                || line.starts_with("  switch")
                || line.starts_with("  ]");
            let targets =
                line.split("label ").skip(1).filter_map(|rest| rest.split([',', ' ']).next());
            targets.filter(|_| !line.starts_with("  br label")).for_each(|name| name.hash(hasher));
            is_end.then(|| line.contains("!prof").hash(hasher));
        } else if line.contains("*** IR Dump After") {
            has_changed = current
                .as_ref()
                .is_some_and(|(step, is_loop)| *is_loop && !HARMLESS.contains(&&*step.pass));
        }
        match (current.as_ref().filter(|_| has_changed), steps.last_mut()) {
            (Some((step, _)), Some(last))
                if (&last.pass, &last.target) == (&step.pass, &step.target) =>
            {
                last.last = step.last
            }
            (step, _) => steps.extend(step.map(|(step, _)| step.clone())),
        }
        true
    })?;
    Ok(steps)
}

/// For each subject, the states after the steps that changed the weights of its hot branches.
pub fn telling_states(
    subjects: &[Subject],
    total: f64,
    scratch: &Path,
    progress: &dyn Progress,
) -> Result<Vec<Vec<Arc<State>>>, Error> {
    let candidates =
        subjects.par_iter().with_max_len(1).map(candidates).collect::<Result<Vec<_>, Error>>()?;
    progress.start("following the passes", candidates.iter().map(Vec::len).sum());
    let of_subject = |(subject, steps): (&Subject, Vec<Step>)| {
        let read = |step: Step| {
            let state = State::read(subject, step.last, Some(step), scratch);
            progress.step(&subject.module.source);
            state
        };
        let states =
            steps.into_par_iter().with_max_len(1).map(read).collect::<Result<Vec<_>, Error>>()?;
        let floor = if subject.is_named { 1.0 } else { LEAST_BRANCH_SHARE * total };
        let branches = |state: &State| {
            Vec::from_iter(subject.steady().map(|symbol| {
                state.functions.get(symbol).map_or(Vec::new(), |own| own.branches(floor))
            }))
        };
        let (mut known, mut kept) = (branches(&subject.start), Vec::new());
        for state in states {
            match std::mem::replace(&mut known, branches(&state)) == known {
                true => _ = std::fs::remove_file(&state.file),
                false => kept.push(Arc::new(state)),
            }
        }
        Ok(kept)
    };
    let states = subjects.par_iter().zip(candidates).with_max_len(1).map(of_subject).collect();
    progress.finish();
    states
}
