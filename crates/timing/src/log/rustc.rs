//! rustc's `-Z time-passes`, as text or JSON.
//!
//! A step is printed when it ends, so before the one that it is part of. Old versions indent it.
//! Newer ones do not, and which step lies in which has to be known.

use serde::Deserialize;

use crate::nanos::{Nanos, parse_seconds};
use crate::{Phase, Sum, Warning};

/// Steps, and the steps within them. A name that ends with `_` stands for all that start so.
const WITHIN: &[(&[&str], &[&str])] = &[
    (
        &["macro_expand_crate"],
        &["expand_crate", "check_unused_macros", "pre_AST_expansion_lint_checks"],
    ),
    (
        &["resolve_crate"],
        &[
            "finalize_",
            "compute_effective_visibilities",
            "late_resolve_crate",
            "lint_reexports",
            "resolve_",
        ],
    ),
    (
        &["misc_checking_1"],
        &["looking_for_", "check_externally_implementable_items", "unused_lib_feature_checking"],
    ),
    (
        &["type_check_crate"],
        &[
            "coherence_checking",
            "emit_ast_lowering_delayed_lints",
            "type_collecting",
            "wf_checking",
            "item_",
            "impl_wf_inference",
        ],
    ),
    (
        &["misc_checking_3"],
        &[
            "module_lints",
            "crate_lints",
            "lint_checking",
            "check_lint_expectations",
            "privacy_checking_modules",
        ],
    ),
    (
        &["generate_crate_metadata", "codegen_crate"],
        &["monomorphization_", "partition_and_assert_distinct_symbols"],
    ),
    (
        &["codegen_crate"],
        &[
            "write_allocator_module",
            "codegen_to_LLVM_IR",
            "find_cgu_reuse",
            "compile_first_CGU_batch",
        ],
    ),
    (
        &["serialize_dep_graph"],
        &[
            "incr_comp_persist_",
            "incr_comp_serialize_result_cache",
            "encode_query_results",
            "encode_query_results_",
            "assert_dep_graph",
            "check_dirty_clean",
            "check_clean",
        ],
    ),
    (&[WAITING], &["join_worker_thread", "copy_all_cgu_workproducts_to_incr_comp_cache_dir"]),
    (&["link"], &["run_linker", "link_"]),
];
/// The main thread waits here for LLVM's.
const WAITING: &str = "finish_ongoing_codegen";
/// Steps that wait for a parent longer than this have none.
const MOST_WAITING: usize = 1000;
/// Fewer, with no total, are taken for another program's lines.
const LEAST_STEPS: usize = 3;
/// By which a printed time may be off, in nanoseconds.
const ROUNDING: f64 = 500_000.0;

struct Step {
    name: String,
    time: Nanos,
    is_indented: bool,
}

#[derive(Default)]
pub struct Scanner {
    steps: Vec<Step>,
    /// The column of the least indented `time:`.
    margin: Option<usize>,
    last_line: u64,
    damaged: Vec<u64>,
}

#[derive(Deserialize)]
struct JsonStep {
    pass: String,
    time: f64,
}

fn parse(text: &str) -> Option<(String, f64)> {
    if text.starts_with('{') {
        let JsonStep { pass, time } = serde_json::from_str(text).ok()?;
        return Some((pass, parse_seconds(&time.to_string())?));
    }
    let (time, rest) = text.split_once([';', '\t'])?;
    let name = match rest.trim_start().strip_prefix("rss:") {
        // Pasting turns the tab before the name into spaces.
        Some(memory) => {
            memory
                .split_once("MB)")
                .or(memory.split_once("MB").filter(|_| !memory.contains("->")))?
                .1
        }
        None if text.contains('\t') && !text.contains(';') => rest,
        None => return None,
    };
    let time =
        parse_seconds(time).filter(|_| time.split_once('.').is_some_and(|it| it.1.len() == 3))?;
    (!name.trim().is_empty() && !name.contains("time: ")).then(|| (name.trim().into(), time))
}

fn parents(name: &str) -> Option<&'static [&'static str]> {
    let is_it = |child: &&str| name == *child || child.ends_with('_') && name.starts_with(child);
    let is_parent = WITHIN.iter().any(|(parents, _)| parents.contains(&name));
    WITHIN.iter().find(|(_, children)| !is_parent && children.iter().any(is_it)).map(|it| it.0)
}

fn phase_of(name: &str) -> Phase {
    match name {
        "link" | "linking" => Phase::Link,
        "codegen_crate" | "codegen" | "translation" | "LLVM passes" | WAITING => Phase::BackEnd,
        _ if ["incr_comp_", "serialize_", "drop_", "free_"]
            .iter()
            .any(|it| name.starts_with(it)) =>
        {
            Phase::Other
        }
        _ => Phase::FrontEnd,
    }
}

impl Scanner {
    /// Returns whether the line was a step's.
    pub fn read(&mut self, line: &str, number: u64) -> bool {
        let Some(column) = line.find("time: ") else { return false };
        let Some((name, wall)) = parse(line[column + "time: ".len()..].trim_start()) else {
            let is_damaged = line.contains("; rss:") || line.contains("time: {\"pass\"");
            self.damaged.extend(is_damaged.then_some(number));
            return is_damaged;
        };
        let indent = column - line[..column].trim_end_matches(' ').len();
        let margin = self.margin.map_or(indent, |margin| margin.min(indent));
        self.steps.push(Step { name, time: Nanos::of_wall(wall), is_indented: indent > margin });
        (self.margin, self.last_line) = (Some(margin), number);
        true
    }

    /// With `has_llvm`, LLVM's own tables tell what the wait for it was spent on. That time is then
    /// left out of the sum, and returned.
    pub fn finish(
        self,
        has_llvm: bool,
        warnings: &mut Vec<Warning>,
    ) -> Option<(Sum, Option<Nanos>)> {
        let message = "a step of rustc's is cut or mixed with other output here";
        warnings.extend(self.damaged.iter().map(|&line| Warning { line, message: message.into() }));
        let last = self
            .steps
            .last()
            .filter(|last| last.name == "total" || self.steps.len() >= LEAST_STEPS)?;
        let mut sum = Sum::default();
        let (mut total, mut rows, mut waited) = (Nanos::default(), Nanos::default(), None);
        let mut waiting: Vec<&Step> = Vec::new();
        for step @ Step { name, time, .. } in &self.steps {
            if name == "total" {
                total += *time;
                sum.compilations += 1;
            } else if name.starts_with("LLVM_") {
                // On other threads, while the main one goes on.
                sum.phase(Phase::BackEnd).parts.add(name, *time);
            } else if step.is_indented || parents(name).is_some() {
                waiting.push(step);
            } else {
                rows += *time;
                let is_child = |it: &mut &Step| {
                    parents(&it.name)
                        .filter(|_| !it.is_indented)
                        .is_none_or(|it| it.contains(&name.as_str()))
                };
                let children: Vec<&Step> = waiting.extract_if(.., is_child).collect();
                if has_llvm && [WAITING, "LLVM passes"].contains(&name.as_str()) {
                    *waited.get_or_insert_default() += *time;
                    sum.wrappers.add(name, *time);
                } else {
                    add_step(&mut sum, step, &children);
                }
            }
            let orphans = waiting.drain(..waiting.len().saturating_sub(MOST_WAITING));
            orphans.for_each(|step| sum.analyses.add(&step.name, step.time));
        }
        waiting.iter().for_each(|step| sum.analyses.add(&step.name, step.time));
        sum.phase(Phase::Other).time += total.less(rows);

        // Versions that indent have no total.
        let is_old = self.steps.iter().any(|step| step.is_indented || step.name == "parsing");
        let message = if last.name != "total" && !is_old {
            Some("rustc's times are cut short before their total")
        } else if !is_old && rows.wall > total.wall + ROUNDING * self.steps.len() as f64 {
            Some(
                "rustc's steps come to more than their total, so some that llheat does not know overlap",
            )
        } else {
            None
        };
        warnings.extend(message.map(|it| Warning { line: self.last_line, message: it.into() }));
        sum.compilations = sum.compilations.max(1);
        Some((sum, waited))
    }
}

fn add_step(sum: &mut Sum, step: &Step, children: &[&Step]) {
    let phase = phase_of(&step.name);
    sum.add_row(&step.name, 0, step.time, Some(phase));
    sum.phase(phase).time += step.time;
    if let Some(pass) = sum.passes.get_mut(&step.name) {
        children.iter().for_each(|child| pass.parts.add(&child.name, child.time));
    }
}
