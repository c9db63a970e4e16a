//! One name for each pass: the one that `-ftime-report` prints.
//!
//! A pass of the new manager goes by its class everywhere. A legacy pass, and so all of code
//! generation, has a description in reports and traces, an option's name in JSON timers, and a
//! class in a profile. `names.txt` ties these together.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// What LLVM puts after the name of a legacy pass's class, or of the class that does its work.
const CLASS_ENDINGS: [&str; 6] =
    ["LegacyPass", "WrapperPass", "WrapperLegacy", "Legacy", "Impl", "Base"];

#[derive(Default)]
struct Names {
    by_option: FxHashMap<&'static str, &'static str>,
    by_class: FxHashMap<&'static str, &'static str>,
    successors: FxHashMap<&'static str, &'static str>,
}

static NAMES: LazyLock<Names> = LazyLock::new(|| {
    let mut names = Names::default();
    for line in include_str!("names.txt").lines().filter(|line| !line.starts_with('#')) {
        let mut fields = line.split('|').map(str::trim);
        let [name, options, classes, successor] = [(); 4].map(|()| fields.next().unwrap_or(""));
        names.by_option.extend(options.split_whitespace().map(|option| (option, name)));
        names.by_class.extend(classes.split_whitespace().map(|class| (class, name)));
        names.successors.extend((!successor.is_empty()).then_some((name, successor)));
    }
    names
});

/// The name of a pass, from any spelling: `Machine Instruction Scheduler #2`, `machine-scheduler`
/// or `(anonymous namespace)::MachineScheduler`. An unknown class only loses its namespace.
pub fn pass_name(spelling: &str) -> &str {
    let name = without_namespace(split_instance(spelling.trim()).0);
    let class = name.split('<').next().unwrap_or(name);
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
    let class = name.split('<').next().unwrap_or(name);
    let endings = ["PassManager", "Pass Manager", "PassAdaptor", "RepeatedPass"];
    endings.iter().any(|ending| class.ends_with(ending)) || class == "ModuleInlinerWrapperPass"
}

/// Takes off the `#2` of a pass's second place in the pipeline.
pub(crate) fn split_instance(name: &str) -> (&str, Option<u32>) {
    let split =
        name.rsplit_once(" #").and_then(|(name, number)| Some((name, number.parse().ok()?)));
    split.map_or((name, None), |(name, number)| (name, Some(number)))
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
