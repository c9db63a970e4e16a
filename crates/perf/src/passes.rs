//! Charges each sample to the innermost LLVM pass on its stack.

use llheat_timing::{Part, PassRow, PassTable, Phase, Time, pass_name};
use rustc_hash::FxHashMap;

use crate::names::{Role, class_and_method};
use crate::{Function, FunctionId, Kind, Profile, Unit};

/// The table, and why the shares that are in no pass are not.
#[derive(Default)]
pub struct ByPass {
    pub table: PassTable,
    /// No pass manager is on the stack: the front end, start-up, other programs.
    pub outside: f64,
    pub in_managers: f64,
    /// A manager called a function that has no name.
    pub unnamed: f64,
    /// The stack was cut before a pass came.
    pub cut: f64,
}

/// What a function tells about the pass that is running.
struct Clue {
    role: Role,
    kind: Kind,
    /// The pass that is running if a manager called this.
    pass: Option<String>,
    phase: Option<Phase>,
    is_legacy_manager: bool,
    /// If its class is a target's version of one of `TARGET_PASSES`: which, and that pass's name.
    target: Option<(usize, String)>,
}

/// Passes that each target derives and names. These are how their classes end, and the base
/// classes whose methods the manager calls.
const TARGET_PASSES: [(&str, &[&str]); 2] = [
    ("DAGToDAGISel", &["SelectionDAGISel", "SelectionDAGISelLegacy"]),
    ("AsmPrinter", &["AsmPrinter"]),
];

/// Gives base classes the name of the target's pass, if the profile has only one target.
fn name_target_passes(clues: &mut [Clue]) {
    for (at, (_, bases)) in TARGET_PASSES.iter().enumerate() {
        let mut names = clues.iter().filter_map(|it| it.target.as_ref()).filter(|it| it.0 == at);
        let only = names.next().filter(|first| names.all(|other| other == *first)).cloned();
        let Some((_, name)) = only else { continue };
        let passes = clues.iter_mut().filter_map(|clue| clue.pass.as_mut());
        passes
            .filter(|pass| bases.contains(&pass.as_str()))
            .for_each(|pass| pass.clone_from(&name));
    }
}

const LEGACY_MANAGERS: [&str; 4] =
    ["FPPassManager", "LPPassManager", "MPPassManager", "PassManagerImpl"];

/// A compiler that optimises with the new manager keeps the legacy one only for generating code.
fn place_legacy_managers(clues: &mut [Clue]) {
    if clues.iter().any(|clue| clue.phase == Some(Phase::Optimiser)) {
        let managers = clues.iter_mut().filter(|clue| clue.is_legacy_manager);
        managers.for_each(|clue| clue.phase = Some(Phase::CodeGeneration));
    }
}

impl Clue {
    fn of(function: &Function) -> Self {
        let (name, role) = function.short_name();
        let (class, method) = class_and_method(&name);
        let is_entry =
            role == Role::Pass || ["run", "doInitialization", "doFinalization"].contains(&method);
        let own_class = function.class.as_deref().and_then(|it| it.rsplit("::").next());
        let class = own_class.unwrap_or(class);
        let target = TARGET_PASSES
            .iter()
            .position(|(ending, _)| class.len() > ending.len() && class.ends_with(ending));
        let target = target.map(|at| (at, pass_name(class).to_string()));
        let class = Some(class).filter(|_| is_entry || own_class.is_some());
        let class = class.filter(|it| !it.is_empty() && !llheat_timing::is_wrapper(it));
        // An entry that ends in a jump leaves only a helper on the stack, whose scope may tell.
        let by_scope = || name.rsplit("::").skip(1).find(|&scope| pass_name(scope) != scope);
        let class = class.or_else(|| by_scope().filter(|_| role == Role::Other));
        let phase = match class_and_method(&name) {
            ("MachineFunctionPass", _) => Some(Phase::CodeGeneration),
            ("PassManager", _) if !name.contains("legacy") => Some(Phase::Optimiser),
            (class, _) => class.ends_with("PassAdaptor").then_some(Phase::Optimiser),
        };
        Self {
            role,
            kind: function.kind,
            pass: class.map(|it| pass_name(it).into()),
            phase,
            is_legacy_manager: LEGACY_MANAGERS.contains(&class_and_method(&name).0),
            target,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner<'a> {
    Pass(&'a str),
    Outside,
    Managers,
    Unnamed,
    Cut,
}

/// Only the first clue after a manager counts, since passes have helpers with the same methods.
fn owner<'a>(frames: &[FunctionId], clues: &'a [Clue]) -> (Owner<'a>, Option<Phase>) {
    let clue = |frame: &FunctionId| &clues[frame.index()];
    let mut stretches = frames.rsplit(|frame| clue(frame).role == Role::Manager).peekable();
    let mut end = frames.len();
    let mut owner = None;
    while let Some(stretch) = stretches.next() {
        let is_managed = stretches.peek().is_some();
        let first = stretch.first().map(clue).filter(|_| is_managed);
        let called = first.and_then(|it| it.pass.as_deref());
        let entry = || stretch.iter().map(clue).find(|it| it.role == Role::Pass)?.pass.as_deref();
        if let Some(pass) = called.or_else(entry) {
            let manager = frames[..end - stretch.len()].last();
            return (Owner::Pass(pass), manager.and_then(|it| clue(it).phase));
        }
        let is_cut = stretch.iter().any(|frame| clue(frame).kind == Kind::Cut);
        owner.get_or_insert(match first {
            Some(first) if first.kind == Kind::Unnamed => Owner::Unnamed,
            _ if is_managed => Owner::Managers,
            _ if is_cut => Owner::Cut,
            _ => Owner::Outside,
        });
        end = end.saturating_sub(stretch.len() + 1);
    }
    (owner.unwrap_or(Owner::Outside), None)
}

#[derive(Clone, Copy, Default)]
struct Sum {
    period: u64,
    in_kernel: u64,
    phase: Option<Phase>,
}

impl Profile {
    /// For a profile that has not been simplified.
    pub fn by_pass(&self) -> ByPass {
        let mut clues: Vec<Clue> = self.functions.values().map(Clue::of).collect();
        name_target_passes(&mut clues);
        place_legacy_managers(&mut clues);
        let mut sums: FxHashMap<Owner, Sum> = FxHashMap::default();
        let mut whole = Sum { period: self.total.period, ..Sum::default() };
        self.for_each(|frames, weight| {
            let (owner, phase) = owner(frames, &clues);
            let is_in_kernel = frames.last().is_some_and(|&it| self.functions[it].is_in_kernel());
            let in_kernel = if is_in_kernel { weight.period } else { 0 };
            let sum = sums.entry(owner).or_default();
            sum.period = sum.period.saturating_add(weight.period);
            sum.in_kernel = sum.in_kernel.saturating_add(in_kernel);
            sum.phase = sum.phase.or(phase);
            whole.in_kernel = whole.in_kernel.saturating_add(in_kernel);
        });
        // Samples tell the time on a processor, not on the wall.
        let time = |sum: Sum| {
            let seconds = |it: u64| (self.unit == Unit::Nanoseconds).then_some(it as f64 / 1e9);
            let user = seconds(sum.period.saturating_sub(sum.in_kernel));
            Time {
                wall: None,
                user,
                system: seconds(sum.in_kernel).filter(|_| whole.in_kernel > 0),
            }
        };
        let mut found = ByPass::default();
        let mut rest = whole;
        for (owner, sum) in sums {
            let share = self.share(sum.period);
            match owner {
                Owner::Pass(name) => {
                    rest.period = rest.period.saturating_sub(sum.period);
                    rest.in_kernel = rest.in_kernel.saturating_sub(sum.in_kernel);
                    let (name, phase, time) = (name.into(), sum.phase, time(sum));
                    found.table.rows.push(PassRow {
                        name,
                        phase,
                        time,
                        share,
                        ..PassRow::default()
                    });
                }
                Owner::Outside => found.outside = share,
                Owner::Managers => found.in_managers = share,
                Owner::Unnamed => found.unnamed = share,
                Owner::Cut => found.cut = share,
            }
        }
        found.table.rows.sort_by(|a, b| b.share.total_cmp(&a.share).then(a.name.cmp(&b.name)));
        found.table.total = time(whole);
        found.table.unexplained =
            Part { time: time(rest), share: self.share(rest.period), ..Part::default() };
        found
    }
}
