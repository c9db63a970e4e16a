//! One row for each block at which a profile does not conserve flow.

use std::sync::Arc;

use llheat_model::{Cause, CompileUnit, FunctionProfile, Imbalance, Program, Site, names};

#[derive(Clone, Debug)]
pub struct CheckRow {
    pub site: Site,
    pub block: String,
    pub inflow: u128,
    pub outflow: u128,
    pub amount: u128,
    /// The amount, as a fraction of the largest count in its function.
    pub fraction: f64,
    pub cause: Cause,
    /// Demangled.
    pub callee: Option<String>,
}

impl CheckRow {
    pub fn is_damage(&self) -> bool {
        self.cause == Cause::Damage
    }
}

/// Each copy of a function has its own rows, since each has its own weights.
pub fn check_rows(program: &Program) -> Vec<CheckRow> {
    let name: Arc<str> = program.name.as_str().into();
    let functions =
        program.units.iter().flat_map(|unit| unit.functions.iter().map(move |it| (unit, it)));
    let unbalanced = functions.filter(|(_, counted)| !counted.imbalances.is_empty());
    unbalanced.flat_map(|(unit, counted)| of_function(&name, unit, counted)).collect()
}

fn of_function(program: &Arc<str>, unit: &CompileUnit, counted: &FunctionProfile) -> Vec<CheckRow> {
    let site = Site::of_function(program, unit, &counted.function);
    let largest = counted
        .counts
        .iter()
        .flat_map(|counts| &counts.blocks)
        .max()
        .map_or(0, |&it| u128::from(it));
    let row = |imbalance: &Imbalance| {
        let Imbalance { block, inflow, outflow, cause, ref callee } = *imbalance;
        let block = &counted.function.blocks[block];
        CheckRow {
            site: site.at(unit, block.terminator.position.or(block.position)),
            block: block.name.to_string(),
            inflow,
            outflow,
            amount: imbalance.amount(),
            fraction: imbalance.amount() as f64 / largest.max(inflow).max(outflow).max(1) as f64,
            cause,
            callee: callee.as_deref().map(names::demangle),
        }
    };
    counted.imbalances.iter().map(row).collect()
}
