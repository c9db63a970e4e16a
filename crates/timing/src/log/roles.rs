//! What each row of LLVM's tables stands for.
//!
//! A row is known by its name where possible, since a title is easily lost: pasting drops it, and
//! parallel jobs put it above another table.

use super::tables::Table;
use crate::{Phase, names};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Pass(Phase),
    /// Includes the passes that it ran.
    Wrapper,
    /// Lies within the passes that asked for it.
    Analysis,
    /// Lies within one pass.
    Step(Host),
    /// Of a table that is not known, so it may overlap anything.
    Stranger,
    Clock(Clock),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    Selector,
    Allocator,
    Printer,
}

/// The timers around the passes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clock {
    /// Up to clang 19: the whole compilation, the back end in it, and IR generation in the rest.
    Whole,
    BackEnd,
    IrWithinFrontEnd,
    /// From clang 20: four that do not overlap.
    FrontEnd,
    IrGeneration,
    Optimiser,
    CodeGeneration,
    /// Of opt and llc.
    IrParsing,
}

const MLIR_TITLE: &str = "Execution time report";
const SELECTOR: Role = Role::Step(Host::Selector);
const ALLOCATOR: Role = Role::Step(Host::Allocator);
const PRINTER: Role = Role::Step(Host::Printer);

/// The key in JSON, the name in tables, and the role.
pub const TIMERS: &[(&str, &str, Role)] = &[
    ("frontend.frontend", "Clang front-end timer", Role::Clock(Clock::Whole)),
    ("misc.codegen", "Code Generation Time", Role::Clock(Clock::BackEnd)),
    ("misc.irgen", "LLVM IR Generation Time", Role::Clock(Clock::IrWithinFrontEnd)),
    ("clang.frontend", "Front end", Role::Clock(Clock::FrontEnd)),
    ("clang.irgen", "LLVM IR generation", Role::Clock(Clock::IrGeneration)),
    ("clang.optimizer", "Optimizer", Role::Clock(Clock::Optimiser)),
    ("clang.codegen", "Machine code generation", Role::Clock(Clock::CodeGeneration)),
    ("irparse.parse", "Parse IR", Role::Clock(Clock::IrParsing)),
    ("sdag.combine1", "DAG Combining 1", SELECTOR),
    ("sdag.combine2", "DAG Combining 2", SELECTOR),
    ("sdag.combine_lt", "DAG Combining after legalize types", SELECTOR),
    ("sdag.combine_lv", "DAG Combining after legalize vectors", SELECTOR),
    ("sdag.legalize", "DAG Legalization", SELECTOR),
    ("sdag.legalize_types", "Type Legalization", SELECTOR),
    ("sdag.legalize_types2", "Type Legalization 2", SELECTOR),
    ("sdag.legalize_vec", "Vector Legalization", SELECTOR),
    ("sdag.isel", "Instruction Selection", SELECTOR),
    ("sdag.sched", "Instruction Scheduling", SELECTOR),
    ("sdag.emit", "Instruction Creation", SELECTOR),
    ("sdag.cleanup", "Instruction Scheduling Cleanup", SELECTOR),
    ("regalloc.seed", "Seed Live Regs", ALLOCATOR),
    ("regalloc.evict", "Evict", ALLOCATOR),
    ("regalloc.spill", "Spiller", ALLOCATOR),
    ("regalloc.global_split", "Global Splitting", ALLOCATOR),
    ("regalloc.local_split", "Local Splitting", ALLOCATOR),
    ("dwarf.emit", "Debug Info Emission", PRINTER),
    ("dwarf.write_exception", "DWARF Exception Writer", PRINTER),
];

impl Host {
    pub const ALL: [Self; 3] = [Self::Selector, Self::Allocator, Self::Printer];

    pub fn is(self, pass: &str) -> bool {
        match self {
            Self::Selector => pass.contains("Instruction Selection") || pass.contains("DAG->DAG"),
            Self::Allocator => {
                matches!(pass, "Greedy Register Allocator" | "Basic Register Allocator")
            }
            Self::Printer => pass.ends_with("Assembly Printer"),
        }
    }

    /// For a row, where a log has the steps and not their pass.
    pub fn name(self) -> &'static str {
        match self {
            Self::Selector => "Instruction Selection and Scheduling",
            Self::Allocator => "Register Allocation",
            Self::Printer => "DWARF Emission",
        }
    }
}

/// The role of the rows that their names do not explain. `None` for a table of passes.
fn role_by_title(title: &str) -> Option<Role> {
    match title {
        _ if title.contains("Pass execution") => None,
        "" | "pass" => None,
        _ if title == "analysis" || title.contains("Analysis execution") => Some(Role::Analysis),
        _ if title == "sdag" || title.contains(Host::Selector.name()) => Some(SELECTOR),
        _ if title == "regalloc" || title.contains(Host::Allocator.name()) => Some(ALLOCATOR),
        _ if title == "dwarf" || title.contains(Host::Printer.name()) => Some(PRINTER),
        _ => Some(Role::Stranger),
    }
}

/// One for each row.
pub fn roles(table: &Table) -> Vec<Role> {
    let names: Vec<&str> =
        table.rows.iter().map(|row| names::without_instance(&row.name)).collect();
    let is_all_new = names.iter().all(|name| names::is_class(name) && !name.contains('-'));
    let has_legacy_optimiser = names.iter().any(|name| names::is_legacy_optimiser(name));
    let has_code_generation = names.iter().any(|name| Host::ALL.iter().any(|host| host.is(name)));
    let phase = |name: &str| match () {
        () if is_all_new => Phase::Optimiser,
        () if has_legacy_optimiser && has_code_generation => legacy_phase(name),
        () if has_code_generation && names::is_new_pass(name) && !names::is_legacy(name) => {
            Phase::Optimiser
        }
        () if has_code_generation => Phase::CodeGeneration,
        () if has_legacy_optimiser || names::is_new_pass(name) => Phase::Optimiser,
        () => legacy_phase(name),
    };
    let by_title = role_by_title(&table.title);
    let role = |&name: &&str| match (TIMERS.iter().find(|timer| timer.1 == name), by_title) {
        (Some(timer), _) => timer.2,
        _ if table.title.starts_with("Flang ") => match name {
            "Parse" => Role::Clock(Clock::FrontEnd),
            "LLVM IR optimizations" => Role::Clock(Clock::Optimiser),
            "Assembly/Object code generation" => Role::Clock(Clock::CodeGeneration),
            _ => Role::Pass(Phase::FrontEnd),
        },
        _ if table.title == MLIR_TITLE => Role::Pass(Phase::Other),
        _ if names::is_wrapper(name) => Role::Wrapper,
        _ if names::is_analysis(name) => Role::Analysis,
        (None, Some(role)) if !names::is_new_pass(name) && !names::is_legacy(name) => role,
        _ => Role::Pass(phase(name)),
    };
    names.iter().map(role).collect()
}

/// Where one table has both phases, only the name can tell.
fn legacy_phase(name: &str) -> Phase {
    let words = ["Machine", "Register", "DAG", "Live ", "X86", "ARM", "AArch64", "Assembly"];
    let is_of_machine = words.iter().any(|word| name.contains(word));
    names::usual_phase(name).unwrap_or(if is_of_machine {
        Phase::CodeGeneration
    } else {
        Phase::BackEnd
    })
}
