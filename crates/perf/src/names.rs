//! What a function's name says about its part in running LLVM's passes.

use llheat_model::names::{short, template_argument};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Runs passes.
    Manager,
    /// Stands between a pass and an analysis that it asks for.
    AnalysisManager,
    /// The method by which a manager runs a pass.
    Pass,
    Other,
}

impl Role {
    pub fn is_plumbing(self) -> bool {
        matches!(self, Self::Manager | Self::AnalysisManager)
    }
}

const LEGACY_METHODS: [&str; 6] = [
    "runOnFunction",
    "runOnMachineFunction",
    "runOnModule",
    "runOnLoop",
    "runOnSCC",
    "runOnRegion",
];

/// The short name and the role. A pass's model goes by the name of the pass, since the compiler
/// may have inlined the pass into it.
pub fn simplify(name: &str) -> (String, Role) {
    let mut name_left = short(name);
    if let ("PassModel" | "AnalysisPassModel", "run") = class_and_method(&name_left)
        && let Some(pass) = template_argument(name, "PassModel<", 1)
    {
        name_left = short(pass) + "::run";
    }
    let role = role(&name_left);
    (name_left, role)
}

/// Whether `wanted` is a short name, with or without its namespaces. Rust's `<A as T>::f` and
/// `m::<impl T for A>::f` also go by `A::f`.
pub fn goes_by(name: &str, wanted: &str) -> bool {
    let is_tail = |name: &str| {
        name.strip_suffix(wanted).is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
    };
    is_tail(name) || as_method_of_type(name).is_some_and(|name| is_tail(&name))
}

fn as_method_of_type(name: &str) -> Option<String> {
    let (head, method) = name.rsplit_once(">::")?;
    let owner = match head.split_once("::<impl ") {
        Some((_, block)) if !head.starts_with('<') => block.rsplit(" for ").next()?,
        _ => head.strip_prefix('<')?.split(" as ").next()?,
    };
    Some(format!("{}::{method}", owner.trim_start_matches("&mut ").trim_start_matches('&')))
}

/// Of a short name, and without namespaces.
pub(crate) fn class_and_method(name: &str) -> (&str, &str) {
    let mut parts = name.rsplit("::");
    let method = parts.next().unwrap_or(name);
    (parts.next().unwrap_or(""), method)
}

fn role(name: &str) -> Role {
    let (class, method) = class_and_method(name);
    // `…` is what is left of a name that was cut at the edge of a screen.
    let starts = ["run", "Run", "doInitialization", "doFinalization", "…"];
    let runs = starts.iter().any(|start| method.starts_with(start));
    let is_manager = llheat_timing::is_wrapper(class.trim_end_matches("Impl"))
        || ["PassModel", "MachineFunctionPass"].contains(&class);
    match (class, method) {
        _ if runs && is_manager => Role::Manager,
        ("AnalysisManager", "getResult" | "getResultImpl") => Role::AnalysisManager,
        ("AnalysisPassModel", _) if runs => Role::AnalysisManager,
        (_, "run") if class.ends_with("Pass") => Role::Pass,
        _ if !class.is_empty() && LEGACY_METHODS.contains(&method) => Role::Pass,
        _ => Role::Other,
    }
}

/// Whether a stack that begins with this function has all its frames.
pub(crate) fn starts_a_thread(name: &str) -> bool {
    let name = name.trim_start_matches("__GI_").trim_start_matches('_');
    let whole =
        ["start", "main", "clone", "clone3", "start_thread", "thread_start", "start_context"];
    let starts =
        ["libc_start_", "dl_start", "ret_from_fork", "secondary_startup", "runtime.goexit"];
    whole.contains(&name) || starts.iter().any(|start| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_goes_by_its_pass() {
        let of = |pass: &str| {
            simplify(&format!(
                "llvm::detail::PassModel<llvm::Loop, {pass}, llvm::X<A, B>&>::run(int)"
            ))
        };
        assert_eq!(of("llvm::LICMPass"), ("llvm::LICMPass::run".into(), Role::Pass));
        assert_eq!(of("llvm::PassManager<llvm::Loop, A<B, C>>").1, Role::Manager);
        assert_eq!(of("llvm::FunctionToLoopPassAdaptor").1, Role::Manager);
        assert_eq!(simplify("llvm::detail::PassModel<llvm::Loop, llvm::LI").1, Role::Manager);
    }

    #[test]
    fn a_rust_method_goes_by_its_type() {
        for name in
            ["<m::A as t::T>::f", "<m::A>::f", "<&mut m::A as T>::f", "x::<impl T for m::A>::f"]
        {
            let found =
                ["f", "A::f", "m::A::f", name, "T::f", "B::f", "A"].map(|it| goes_by(name, it));
            assert_eq!(found, [true, true, true, true, false, false, false], "{name}");
        }
        assert!(!goes_by("<m::BA as T>::f", "A::f") && !goes_by("<B as m::A>::f", "A::f"));
    }

    #[test]
    fn only_running_is_plumbing() {
        assert_eq!(role("llvm::legacy::PassManagerImpl::run"), Role::Manager);
        assert_eq!(role("CGPassManager::RunPassOnSCC"), Role::Manager);
        assert_eq!(role("llvm::PassManager::addPass"), Role::Other);
        assert_eq!(role("runOnFunction"), Role::Other);
    }
}
