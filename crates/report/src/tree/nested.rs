//! The tree, in each format.

use std::io::{self, Write};

use llheat_perf::Tree;

use super::TreeReport;
use super::outline::{self, Line};
use super::records::{self, Nodes, Record};
use crate::column::{Column, Kind};
use crate::{Format, Sheet, machine, text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Callees,
    /// From the functions that were running.
    CallersOfLeaves,
    /// From chosen functions.
    Callers,
}

/// How much of a tree to show. The heaviest nodes come first.
#[derive(Clone, Copy)]
pub struct Extent {
    pub least_share: f64,
    /// Of lines for people, and of nodes for programs.
    pub most: Option<usize>,
    /// Whether people see one line for a run of calls that only pass their time on.
    pub shortens_chains: bool,
}

impl TreeReport<'_> {
    pub fn write_tree(
        &self,
        tree: &Tree,
        direction: Direction,
        extent: Extent,
        format: Format,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let profile = self.profile;
        let heavy =
            tree.nodes.partition_point(|it| profile.share(it.total.period) >= extent.least_share);
        let shown = heavy.min(extent.most.unwrap_or(usize::MAX));
        let roots = Nodes { profile, tree, shown, places: &tree.roots };
        match format {
            Format::Json => {
                let beside = records::beside(profile, self.beside);
                machine::write_json("tree", roots.nested_records(), &beside, self.warnings, out)
            }
            Format::Csv => {
                let fields = [records::FLAT_FIELDS, &["depth"]].concat();
                machine::write_csv(&fields, in_reading_order(roots), out)
            }
            _ => {
                let roots = outline::fitted(Nodes { shown: heavy, ..roots }, extent);
                let lines = outline::lines(roots, extent.shortens_chains);
                self.write_sheet(sheet(roots, &lines, direction, format), format, out)
            }
        }
    }
}

fn in_reading_order(roots: Nodes<'_>) -> impl Iterator<Item = Record<'_>> {
    let mut work: Vec<(usize, usize)> = roots.visible().iter().rev().map(|&it| (it, 0)).collect();
    std::iter::from_fn(move || {
        let (place, depth) = work.pop()?;
        work.extend(roots.below(place).visible().iter().rev().map(|&child| (child, depth + 1)));
        let mut record = roots.record(place);
        record.depth = Some(depth);
        Some(record)
    })
}

fn sheet(roots: Nodes, lines: &[Line], direction: Direction, format: Format) -> Sheet<'static> {
    let Nodes { profile, tree, shown, .. } = roots;
    let total = |line: &Line| line.node.map(|it| profile.share(it.total.period));
    let has_own = direction != Direction::CallersOfLeaves && !profile.is_pruned;
    let own = |line: &Line| {
        let own = line.node.map(|it| it.own.period).filter(|&own| own > 0 && has_own);
        own.map(|own| text::percent(profile.share(own))).unwrap_or_default()
    };
    // Markdown would close up ordinary spaces.
    let space = if format == Format::Markdown { "\u{a0}\u{a0}" } else { " " };
    let function = |line: &Line| line.guides.replace(' ', space) + &line.text;
    let (title, caption) = match direction {
        Direction::Callees => (
            "total",
            "Each line is called by the one that it hangs from, or else by the one above.",
        ),
        Direction::Callers => {
            ("total", "Each line calls the one that it hangs from, or else the one above.")
        }
        Direction::CallersOfLeaves => (
            "self",
            "Self time, split by callers: each line calls the one that it hangs from, or else the one above.",
        ),
    };
    let rest = tree.nodes.get(shown).map(|next| {
        let count = text::counted(tree.nodes.len() - shown, "more calls");
        format!(
            "and {count}, none above {}",
            text::percent(profile.share(next.total.period).max(0.001))
        )
    });
    Sheet {
        caption,
        columns: vec![
            Column::new(title, Kind::Share, lines, |it| {
                total(it).map(text::percent).unwrap_or_default()
            }),
            Column::new("self", Kind::Number, lines, own),
            Column::new("function", Kind::Text, lines, function),
        ],
        shares: lines.iter().map(total).collect(),
        rest,
        ..Sheet::default()
    }
}
