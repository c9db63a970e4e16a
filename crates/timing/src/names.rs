//! One name for each pass: the one that `-ftime-report` prints.
//!
//! A pass of the new manager goes by its class everywhere. A legacy pass, and so all of code
//! generation, has a description in reports and traces, an option's name in JSON timers, and a
//! class in a profile. `names.txt` ties these together.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::Phase;

/// What LLVM puts after the name of a legacy pass's class, or of the class that does its work.
const CLASS_ENDINGS: [&str; 6] =
    ["LegacyPass", "WrapperPass", "WrapperLegacy", "Legacy", "Impl", "Base"];

#[derive(Default)]
struct Names {
    by_option: FxHashMap<&'static str, &'static str>,
    by_class: FxHashMap<&'static str, &'static str>,
    phases: FxHashMap<&'static str, Phase>,
    successors: FxHashMap<&'static str, &'static str>,
}

static NAMES: LazyLock<Names> = LazyLock::new(|| {
    let mut names = Names::default();
    let mut phase = Phase::BackEnd;
    let lines = include_str!("names.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(found) = Phase::ALL.iter().find(|it| line.trim_matches(['[', ']']) == it.name())
        {
            phase = *found;
            continue;
        }
        let mut fields = line.split('|').map(str::trim);
        let [name, options, classes, successor] = [(); 4].map(|()| fields.next().unwrap_or(""));
        names.by_option.extend(options.split_whitespace().map(|option| (option, name)));
        names.by_class.extend(classes.split_whitespace().map(|class| (class, name)));
        names.phases.insert(name, phase);
        names.successors.extend((!successor.is_empty()).then_some((name, successor)));
    }
    names
});

/// The name of a pass, from any spelling: `Machine Instruction Scheduler #2`, `machine-scheduler`
/// or `(anonymous namespace)::MachineScheduler`. An unknown class only loses its namespace.
pub fn pass_name(spelling: &str) -> &str {
    let name = without_namespace(without_instance(spelling.trim()));
    let class = class_of(name);
    let stem = CLASS_ENDINGS.iter().find_map(|ending| class.strip_suffix(ending));
    let by_class = |class| NAMES.by_class.get(class);
    let known = NAMES.by_option.get(name).or(by_class(class)).or(stem.and_then(by_class));
    known.unwrap_or(&name)
}

/// What the newest LLVM calls a pass, by which the times of two versions can be matched:
/// `InstCombinePass` for `Combine redundant instructions`.
pub fn newest_name(name: &str) -> &str {
    NAMES.successors.get(name).unwrap_or(&name)
}

/// Whether this only runs other passes.
pub fn is_wrapper(name: &str) -> bool {
    let class = class_of(name);
    let endings = ["PassManager", "Pass Manager", "PassAdaptor", "RepeatedPass"];
    endings.iter().any(|ending| class.ends_with(ending))
        || matches!(class, "ModuleInlinerWrapperPass" | "CoroConditionalWrapper")
}

/// An analysis of the new manager, which runs inside the pass that asks for it. A legacy analysis
/// has a place of its own in the pipeline.
pub(crate) fn is_analysis(name: &str) -> bool {
    let class = class_of(name);
    let is_named_so = ["Analysis", "AA", "AAManager", "Proxy"].iter().any(|it| class.ends_with(it))
        || class.starts_with("ShouldRunExtra");
    is_named_so && is_class(name) && !is_legacy(name)
}

/// Whether the name alone shows it to be a pass of the new manager.
pub(crate) fn is_new_pass(name: &str) -> bool {
    let class = class_of(name);
    let others = ["GVN", "SROA", "InjectTLIMappings", "InstrProfiling", "MemProfRemoveInfo"];
    is_class(name)
        && (class.ends_with("Pass")
            || others.contains(&class)
            || class.starts_with("PGO") && !is_legacy(name))
}

pub(crate) fn is_class(name: &str) -> bool {
    !without_namespace(class_of(name)).contains(' ')
}

fn class_of(name: &str) -> &str {
    name.split('<').next().unwrap_or(name)
}

/// The description of the legacy pass that JSON timers call `option`.
pub(crate) fn description(option: &str) -> Option<&'static str> {
    NAMES.by_option.get(option).copied()
}

pub(crate) fn is_legacy(name: &str) -> bool {
    NAMES.phases.contains_key(name)
}

/// Of a legacy pass that `names.txt` has.
pub(crate) fn usual_phase(name: &str) -> Option<Phase> {
    NAMES.phases.get(name).copied()
}

/// Whether this shows that the legacy manager ran the optimiser too, and not only code generation.
pub(crate) fn is_legacy_optimiser(name: &str) -> bool {
    matches!(name, "Combine redundant instructions" | "Function Integration/Inlining")
}

/// Takes off the `#2` of a pass's second place in the pipeline.
pub(crate) fn without_instance(name: &str) -> &str {
    name.rsplit_once(" #").filter(|it| it.1.parse::<u32>().is_ok()).map_or(name, |it| it.0)
}

fn without_namespace(name: &str) -> &str {
    let before_arguments = name.find('<').unwrap_or(name.len());
    name[..before_arguments].rfind("::").map_or(name, |at| &name[at + 2..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_one_name() {
        for spelling in [
            "Machine Instruction Scheduler #2",
            "machine-scheduler",
            "(anonymous namespace)::MachineScheduler",
            "(anonymous namespace)::MachineSchedulerLegacy",
            "llvm::impl_detail::MachineSchedulerImpl",
        ] {
            assert_eq!(pass_name(spelling), "Machine Instruction Scheduler");
        }
        assert_eq!(pass_name("llvm::SLPVectorizerPass"), "SLPVectorizerPass");
        assert_eq!(pass_name("llvm::RAGreedy"), "Greedy Register Allocator");
        assert_eq!(pass_name("mine::Own<llvm::Module>"), "Own<llvm::Module>");
    }

    #[test]
    fn the_two_managers_keep_their_names() {
        assert_eq!(pass_name("llvm::LoopSimplifyPass"), "LoopSimplifyPass");
        assert_eq!(pass_name("LoopSimplify"), "Canonicalize natural loops");
        assert_eq!(pass_name("llvm::GVN"), "GVN");
        assert_eq!(["GVN", "Global Value Numbering", "GVNPass"].map(newest_name), ["GVNPass"; 3]);
    }
}
