//! Tells from clang's block names which statement made a loop, and where its body begins.

use llheat_flow::Node;
use llheat_ir::{Function, TerminatorKind};

use crate::ControlFlow;

/// The keyword that made a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statement {
    For,
    While,
    Do,
    /// Made of `goto`s, made by the compiler, or not known.
    Other,
}

/// A block's name without the numbers that make it unique, and the `.i` that each inlining adds.
/// Empty for an unnamed block.
pub(crate) fn stem(name: &str) -> &str {
    let bare = |name| str::trim_end_matches(name, |letter: char| letter.is_ascii_digit());
    let mut stem = bare(name);
    while let Some(before) = stem.strip_suffix(".i") {
        stem = bare(before);
    }
    stem
}

impl Statement {
    /// The statement that starts at a block of this name.
    pub(crate) fn starting_at(name: &str) -> Self {
        match stem(name) {
            "for.cond" | "omp.inner.for.cond" | "omp.dispatch.cond" => Self::For,
            // `while (1)` has no block for its test.
            "while.cond" | "while.body" => Self::While,
            "do.body" => Self::Do,
            _ => Self::Other,
        }
    }
}

/// For each `for.cond` or `while.cond` that holds a test, the block where its body begins.
///
/// Blocks stand in source order, so a body belongs to the last such block that has none yet.
/// `for (;;)` never gets one.
pub(crate) fn bodies(function: &Function, control: &ControlFlow) -> Vec<Option<Node>> {
    let mut bodies = vec![None; function.blocks.len()];
    let mut waiting: Vec<(Node, &str)> = Vec::new();
    for node in control.graph.nodes() {
        let name = &function.blocks[node].name;
        let (kind, part) = stem(name).rsplit_once('.').unwrap_or_default();
        if part == "cond" && Statement::starting_at(name) != Statement::Other {
            waiting.push((node, kind));
        }
        if part != "body" || Statement::starting_at(&format!("{kind}.cond")) == Statement::Other {
            continue;
        }
        let is_test = |&from: &Node| {
            let terminator = &function.blocks[from].terminator;
            // `while (f(), true)` has no branch after its test. In `while (1)`, the body is the header.
            let may_be_constant = kind == "while" && control.forest.headed_by(node).is_none();
            from < node
                && terminator.kind == TerminatorKind::Branch
                && (terminator.successors.len() == 2 || may_be_constant)
        };
        let Some(test) = control.graph.predecessors(node).find(is_test) else { continue };
        while let Some((start, waiting_kind)) = waiting.pop() {
            // A `for (;;)` in a statement expression in the condition has ended by now.
            let has_ended = (control.forest.headed_by(start))
                .is_some_and(|id| !control.forest.contains(id, test));
            if waiting_kind == kind && !has_ended {
                bodies[start] = Some(node);
                break;
            }
        }
    }
    bodies
}
