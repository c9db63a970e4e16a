//! rustc's `-Z time-passes`, as text or JSON.
//!
//! A step is printed when it ends, so before the one that it is part of. Old versions indent it.
//! Newer ones do not, and which step lies in which has to be known.

mod steps;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::nanos::{Nanos, parse_seconds};
use crate::{Phase, Sum, Warning};
use steps::{OLD_WAITING, WAITING};

/// A step that so many others have followed has no parent.
const MOST_WAITING: usize = 1000;
/// Fewer, with no total, are taken for another program's lines.
const LEAST_STEPS: usize = 3;
/// By which a printed time may be off, in nanoseconds.
const ROUNDING: f64 = 500_000.0;

struct Step {
    name: String,
    time: Nanos,
    indent: usize,
}

/// A step, and all that lie within it.
struct Tree<'a> {
    step: &'a Step,
    parts: Vec<&'a Step>,
}

#[derive(Default)]
pub struct Scanner {
    steps: Vec<Step>,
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
            let (_, name) = memory.rsplit_once("MB")?;
            let is_cut = name.contains("->") || name.trim_start().starts_with('(');
            (!is_cut).then(|| name.trim_start_matches(')'))?
        }
        None if text.contains('\t') && !text.contains(';') => rest,
        None => return None,
    };
    let time =
        parse_seconds(time).filter(|_| time.split_once('.').is_some_and(|it| it.1.len() == 3))?;
    (!name.trim().is_empty() && !rest.contains("time: ")).then(|| (name.into(), time))
}

/// Without the unit or query that it ran on: `LLVM_lto_optimize(a.0)`, `codegen passes [3]`.
fn without_subject(name: &str) -> &str {
    let name = name.trim();
    let subject = name.find(['(', '[']).filter(|&at| at > 0 && name.ends_with([')', ']']));
    name[..subject.unwrap_or(name.len())].trim_end()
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
        let name = without_subject(&name).into();
        self.steps.push(Step { name, time: Nanos::of_wall(wall), indent });
        self.last_line = number;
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
        self.steps.last().filter(|last| last.name == "total" || self.steps.len() >= LEAST_STEPS)?;
        let is_old = self.is_old();
        // In some versions it also holds the wait for LLVM.
        let is_link_a_wrapper = self.has("link_crate");

        let mut sum = Sum::default();
        let mut on_main_thread = Vec::new();
        for step @ Step { name, time, .. } in &self.steps {
            match name.as_str() {
                "total" => {}
                "link" if is_link_a_wrapper => sum.wrappers.add(name, *time),
                _ if steps::is_alongside(name) && has_llvm => sum.wrappers.add(name, *time),
                _ if steps::is_alongside(name) => sum.phase(Phase::BackEnd).parts.add(name, *time),
                _ => on_main_thread.push(step),
            }
        }
        let trees = if is_old { by_indent(&on_main_thread) } else { by_name(&on_main_thread) };
        let mut waited = None;
        for tree @ Tree { step: Step { name, time, .. }, .. } in &trees {
            if has_llvm && [WAITING, OLD_WAITING].contains(&name.as_str()) {
                *waited.get_or_insert_default() += *time;
                sum.wrappers.add(name, *time);
            } else {
                tree.add_to(&mut sum);
            }
        }
        let rows: Nanos = trees.iter().map(|tree| tree.step.time).sum();
        let total: Nanos = self.named("total").map(|step| step.time).sum();
        sum.phase(Phase::Other).time += total.less(rows);
        sum.compilations =
            self.named(if is_old { "parsing" } else { "total" }).count().max(1) as u64;

        let message = self.doubt(rows, total);
        warnings.extend(message.map(|it| Warning { line: self.last_line, message: it.into() }));
        Some((sum, waited))
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(move |step| step.name == name)
    }

    fn has(&self, name: &str) -> bool {
        self.named(name).next().is_some()
    }

    /// Versions that indent have names of several words.
    fn is_old(&self) -> bool {
        let with = |sign| self.steps.iter().filter(|step| step.name.contains(sign)).count();
        self.has("parsing") || with(' ') > with('_')
    }

    /// Why the sum may be off. `rows` is the time of the outermost steps.
    fn doubt(&self, rows: Nanos, total: Nanos) -> Option<&'static str> {
        if self.is_old() {
            let has_overlap = self.has("translate to LLVM IR") || self.has("codegen to LLVM IR");
            (has_overlap && self.has(OLD_WAITING)).then_some(
                "this rustc began its LLVM passes during the step before them, so the two overlap",
            )
        } else if self.steps.last()?.name != "total" {
            Some("rustc's times are cut short before their total")
        } else {
            (rows.wall > total.wall + ROUNDING * self.steps.len() as f64).then_some(
                "rustc's steps come to more than their total, so some that llheat does not know overlap",
            )
        }
    }
}

fn by_indent<'a>(steps: &[&'a Step]) -> Vec<Tree<'a>> {
    let mut trees: Vec<Tree> = Vec::new();
    for step in steps {
        let inner = trees.iter().rev().take_while(|it| it.step.indent > step.indent).count();
        let tree = Tree::new(step, trees.drain(trees.len() - inner..));
        trees.push(tree);
    }
    trees
}

/// A step whose parent never comes, as in a compilation that was stopped, stands for itself.
fn by_name<'a>(steps: &[&'a Step]) -> Vec<Tree<'a>> {
    let (mut done, mut waiting) = (Vec::new(), Vec::<Tree>::new());
    let mut known = FxHashMap::default();
    for &step in steps {
        // Some versions save the graph as the last thing in code generation, and others after it.
        let is_saved =
            |it: &mut Tree| step.name == "codegen_crate" && it.step.name == "serialize_dep_graph";
        let saved = waiting.pop_if(is_saved);
        let is_child = |it: &mut Tree<'a>| {
            let (inner, outer) = (it.step.name.as_str(), step.name.as_str());
            // A longer one is of a parallel job.
            it.step.time.wall <= step.time.wall + 2.0 * ROUNDING
                && *known.entry((inner, outer)).or_insert_with(|| steps::is_within(inner, outer))
        };
        let sought = if steps::has_children(&step.name) { waiting.len() } else { 0 };
        let tree = Tree::new(step, waiting.extract_if(..sought, is_child).chain(saved));
        waiting.push(tree);
        if waiting.len() == 2 * MOST_WAITING {
            done.extend(waiting.drain(..MOST_WAITING));
        }
    }
    done.extend(waiting);
    done
}

impl<'a> Tree<'a> {
    fn new(step: &'a Step, children: impl Iterator<Item = Self>) -> Self {
        let parts = children.flat_map(|child| child.parts.into_iter().chain([child.step]));
        Self { step, parts: parts.collect() }
    }

    fn add_to(&self, sum: &mut Sum) {
        let Step { name, time, .. } = self.step;
        let phase = steps::phase(name);
        sum.add_row(name, 0, *time, Some(phase));
        sum.phase(phase).time += *time;
        if let Some(pass) = sum.passes.get_mut(name) {
            self.parts.iter().for_each(|part| pass.parts.add(&part.name, part.time));
        }
    }
}
