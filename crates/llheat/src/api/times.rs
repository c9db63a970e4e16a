//! The library's answers about where time went.

use llheat_perf::Profile;
use llheat_timing::{PassRow, PassTable};

/// Compile time by pass.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Passes {
    /// The largest first. No time is in two of them.
    pub rows: Vec<Pass>,
    /// The wall time of all that was timed.
    pub total: Option<f64>,
    /// The part of it that is in no row, such as the front end's.
    pub unexplained: Option<f64>,
    /// What a reader of the rows should know, in sentences.
    pub warnings: Vec<String>,
}

/// A pass, summed over its places in the pipeline and over all compilations.
///
/// From traces, the time of a pass of code generation lacks the runs that were too short to trace.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pass {
    /// As the compiler names it.
    pub name: String,
    /// With the analyses that it asked for, and without the passes that it ran.
    pub wall: Option<f64>,
    /// The same in user time, which traces do not have.
    pub user: Option<f64>,
    /// The same in system time.
    pub system: Option<f64>,
    /// The rows of reports that were summed, or the runs in traces.
    pub instances: Option<u64>,
    /// Of the total.
    pub share: f64,
}

/// A call tree, from callers to callees. It comes from samples, so each share is an estimate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tree {
    /// The outermost frames, the heaviest first. Stacks that were cut are below `[unknown callers]`.
    pub roots: Vec<Node>,
    /// What a reader of the tree should know, in sentences.
    pub warnings: Vec<String>,
}

/// A function, as it was reached through the nodes above it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// Demangled and shortened.
    pub function: String,
    /// The share of the profile in it and below it.
    pub total: f64,
    /// The share in its own code. `None` if the input is a report that left small callees out.
    pub own: Option<f64>,
    /// What it called, the heaviest first.
    pub children: Vec<Node>,
}

impl Passes {
    pub(super) fn new(table: PassTable, warnings: Vec<String>) -> Self {
        let pass = |PassRow { name, time, instances, share, .. }| Pass {
            name,
            wall: time.wall,
            user: time.user,
            system: time.system,
            instances,
            share,
        };
        Self {
            rows: table.rows.into_iter().map(pass).collect(),
            total: table.total.wall,
            unexplained: table.unexplained.time.wall,
            warnings,
        }
    }
}

impl Tree {
    pub(super) fn new(profile: &Profile, warnings: Vec<String>) -> Self {
        let tree = profile.top_down();
        let mut made: Vec<Option<Node>> = vec![None; tree.nodes.len()];
        // Children come after their parents.
        for (place, node) in tree.nodes.iter().enumerate().rev() {
            made[place] = Some(Node {
                function: profile.functions[node.function].name.to_string(),
                total: profile.share(node.total.period),
                own: (!profile.is_pruned).then(|| profile.share(node.own.period)),
                children: node.children.iter().filter_map(|&child| made[child].take()).collect(),
            });
        }
        Self { roots: tree.roots.iter().filter_map(|&root| made[root].take()).collect(), warnings }
    }
}
