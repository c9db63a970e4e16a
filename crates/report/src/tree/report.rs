//! A perf profile as a tree, as a list of functions, or by pass.

use std::io;

use llheat_model::text::{counted, percent};
use llheat_perf::{FlatRow, Profile, Tree};
use llheat_table::{Beside, Column, Columns, Format, Sheet, Style, Writer};

use super::columns::{columns, weight};
use super::head;
use super::lines::{self, Line};
use super::nodes::{Extent, Nodes};
use crate::passes::PassReport;

pub struct TreeReport<'a> {
    pub profile: &'a Profile,
    /// The shares of all samples that perf lost, and whose stacks are cut, if the input tells.
    pub lost: Option<f64>,
    pub cut: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Callees,
    /// From the functions that were running.
    CallersOfLeaves,
    /// From chosen functions.
    Callers,
}

impl TreeReport<'_> {
    fn beside(&self) -> Beside {
        let profile = self.profile;
        vec![
            ("event", profile.event.as_deref().into()),
            ("unit", profile.unit.name().into()),
            ("period", profile.total.period.into()),
            ("samples", profile.counts_samples.then_some(profile.total.samples).into()),
            ("lost", self.lost.into()),
            ("cut", self.cut.into()),
        ]
    }

    fn headed(&self, sheet: Sheet, caption: &str, rest: Option<String>) -> Sheet {
        let head = Vec::from_iter(head::gap(self.profile));
        Sheet { head, rest, ..sheet.titled(head::title(self.profile), caption) }
    }

    pub fn write_flat(&self, sort: &str, extent: Extent, writer: &mut Writer) -> io::Result<()> {
        let (profile, mut rows) = (self.profile, self.profile.flat());
        let columns = columns(profile, |row| row);
        writer.filter(&columns, &mut rows)?;
        columns.sort(&mut rows, sort);
        let is_light =
            |&row: &FlatRow| profile.share(weight(row, sort == "total")) < extent.least_share;
        rows.sort_by_key(is_light);
        let heavy = rows.partition_point(|row| !is_light(row));
        let (shown, rest) = rows.split_at(heavy.min(extent.most.unwrap_or(usize::MAX)));
        writer.table(
            "tree",
            &columns,
            shown,
            || self.beside(),
            |writer| {
                let own: Option<f64> =
                    rest.iter().map(|row| Some(profile.share(row.own?.period))).sum();
                let own =
                    own.map(|own| format!(", with {} self", percent(own))).unwrap_or_default();
                let rest = (!rest.is_empty())
                    .then(|| format!("and {}{own}", counted(rest.len(), "more functions")));
                let caption = "Total is with callees, and counts a recursive function once.";
                writer.sheet(self.headed(columns.sheet(shown), caption, rest))
            },
        )
    }

    pub fn write_passes(&self, extent: Extent, writer: &mut Writer) -> io::Result<()> {
        let by_pass = self.profile.by_pass();
        let heavy = by_pass.table.rows.partition_point(|row| row.share >= extent.least_share);
        let caption =
            &format!("From {}. {}", head::title(self.profile), head::in_no_pass(&by_pass));
        let top = heavy.min(extent.most.unwrap_or(usize::MAX));
        PassReport { table: &by_pass.table, caption, sort: "wall", top, all_parts: false }
            .write(writer)
    }

    pub fn write_tree(
        &self,
        tree: &Tree,
        direction: Direction,
        extent: Extent,
        writer: &mut Writer,
    ) -> io::Result<()> {
        let profile = self.profile;
        let heavy = tree
            .nodes
            .partition_point(|node| profile.share(node.total.period) >= extent.least_share);
        let roots = Nodes {
            profile,
            tree,
            shown: heavy.min(extent.most.unwrap_or(usize::MAX)),
            places: &tree.roots,
        };
        let flat = |place: usize| {
            let node = &tree.nodes[place];
            let (own, total) = ((!profile.is_pruned).then_some(node.own), Some(node.total));
            FlatRow { function: node.function, own, total, is_lower_bound: false }
        };
        let columns =
            columns(profile, flat).nested(move |place| roots.below(place).visible().into());
        writer.table(
            "tree",
            &columns,
            roots.visible(),
            || self.beside(),
            |writer| {
                let roots = lines::fitted(Nodes { shown: heavy, ..roots }, extent);
                writer.sheet(self.tree_sheet(
                    roots,
                    &lines::lines(roots, extent.shortens_chains),
                    direction,
                    writer.format,
                ))
            },
        )
    }

    /// A line may stand for a run of calls, so people get other columns than programs do.
    fn tree_sheet(
        &self,
        Nodes { profile, tree, shown, .. }: Nodes,
        lines: &[Line],
        direction: Direction,
        format: Format,
    ) -> Sheet {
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
        let has_own = direction != Direction::CallersOfLeaves && !profile.is_pruned;
        let total = |line: &Line| line.node.map(|node| profile.share(node.total.period));
        let own = |line: &Line| {
            line.node.map(|node| profile.share(node.own.period)).filter(|&own| own > 0.0 && has_own)
        };
        // Markdown would close up ordinary spaces.
        let space = if format == Format::Markdown { "\u{a0}\u{a0}" } else { " " };
        let columns = Columns::new([
            Column::new("total", total)
                .shown_as(1, title, Style::Share)
                .cell(|line| total(line).map(percent).unwrap_or_default()),
            Column::for_people(2, "self", Style::Number, |line| {
                own(line).map(percent).unwrap_or_default()
            }),
            Column::for_people(3, "function", Style::Text, |line: &Line| {
                line.guides.replace(' ', space) + &line.text
            }),
        ]);
        let rest = tree.nodes.get(shown).map(|next| {
            let count = counted(tree.nodes.len() - shown, "more calls");
            format!(
                "and {count}, none above {}",
                percent(profile.share(next.total.period).max(0.001))
            )
        });
        self.headed(columns.sheet(&Vec::from_iter(lines)), caption, rest)
    }
}
