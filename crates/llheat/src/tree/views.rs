//! Writes a profile in the view and the format that were asked for.

use std::cmp::Reverse;
use std::io::{self, Write};

use llheat_perf::{ByPass, FlatRow, Kind, Profile};
use llheat_report::passes::PassReport;
use llheat_report::text::percent;
use llheat_report::tree::{self, Direction, Extent, TreeReport};
use serde_json::Value;

use super::arguments::{By, Key, Output, Tree};
use crate::arguments::Format;
use crate::failure::{self, Failure};
use crate::output;

/// What a tree is cut down to, unless the user says.
const SCREEN_LINES: usize = 40;
const LEAST_SHARE_ON_SCREEN: f64 = 0.005;
const NOTABLE_UNNAMED_SHARE: f64 = 0.05;

pub struct View<'a> {
    pub arguments: &'a Tree,
    pub profile: &'a Profile,
    /// By function.
    pub is_focus: Option<&'a [bool]>,
    pub beside: &'a [(&'static str, Value)],
    pub warnings: Vec<String>,
}

impl View<'_> {
    pub fn write(self) -> Result<(), Failure> {
        self.warnings.iter().for_each(|warning| failure::warn(warning));
        let Self { arguments, profile, .. } = self;
        let is_by_pass = arguments.by == Some(By::Pass);
        let output = arguments.output_format();
        let is_list = !profile.has_stacks() && !profile.listed.is_empty();
        if is_list && (is_by_pass || output.of_rows().is_none()) {
            let message = format!("{} has no stacks, which this needs", arguments.path.display());
            return Err(Failure::new(
                message,
                "give the perf.data, or a report with its call graphs",
            ));
        }
        let least_share = arguments.threshold.unwrap_or(0.0);
        self.emit(|out| match (output, output.of_rows()) {
            (_, Some(format)) if is_by_pass => self.write_passes(format, out),
            (_, Some(format)) if is_list || arguments.flat => self.write_flat(format, out),
            (_, Some(format)) => self.write_tree(format, out),
            (Output::Svg, _) => tree::write_flame_graph(profile, &self.tree().0, least_share, out),
            (Output::Folded, _) => tree::write_folded(profile, out),
            _ => tree::write_pprof(profile, out),
        })
    }

    fn emit(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
        let has_colours = self.arguments.output_format() == Output::Table;
        match &self.arguments.output {
            None => output::to_stdout(has_colours, write),
            Some(path) if has_colours => output::to_file(path, |out| {
                let mut coloured = Vec::new();
                write(&mut coloured)?;
                anstream::adapter::strip_bytes(&coloured).try_for_each(|plain| out.write_all(plain))
            }),
            Some(path) => output::to_file(path, write),
        }
    }

    fn width(&self) -> Option<usize> {
        output::terminal_width().filter(|_| self.arguments.output.is_none() && !self.arguments.raw)
    }

    fn report<'a>(&'a self, head: &'a [String]) -> TreeReport<'a> {
        let Self { profile, beside, .. } = *self;
        TreeReport { profile, head, beside, warnings: &self.warnings, width: self.width() }
    }

    fn head(&self) -> Vec<String> {
        let profile = self.profile;
        if profile.is_pruned {
            let held: f64 =
                profile.stacks.ids().map(|it| profile.share(profile.weight(it).period)).sum();
            let held = percent(held.min(1.0));
            return vec![format!(
                "The report's call graphs hold {held} of the whole, without small calls."
            )];
        }
        let is_unnamed = |it: &_| profile.functions[profile.stacks.leaf(*it)].kind == Kind::Unnamed;
        let unnamed = profile.stacks.ids().filter(is_unnamed);
        let unnamed: f64 = unnamed.map(|it| profile.share(profile.weight(it).period)).sum();
        let note = format!("{} is self time of functions that have no symbol.", percent(unnamed));
        Vec::from_iter((unnamed >= NOTABLE_UNNAMED_SHARE).then_some(note))
    }

    fn tree(&self) -> (llheat_perf::Tree, Direction) {
        match (self.arguments.callers, self.is_focus) {
            (false, _) => (self.profile.top_down(), Direction::Callees),
            (true, None) => (self.profile.callers(None), Direction::CallersOfLeaves),
            (true, is_focus) => (self.profile.callers(is_focus), Direction::Callers),
        }
    }

    fn write_tree(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let Tree { threshold, top, raw, .. } = *self.arguments;
        let (tree, direction) = self.tree();
        let mut extent =
            Extent { least_share: threshold.unwrap_or(0.0), most: top, shortens_chains: !raw };
        if format == Format::Table && !raw && threshold.is_none() && top.is_none() {
            // What is in focus may itself be a small part of the whole.
            let shown =
                tree.roots.iter().map(|&root| self.profile.share(tree.nodes[root].total.period));
            extent.least_share = LEAST_SHARE_ON_SCREEN * shown.sum::<f64>();
            extent.most = Some(SCREEN_LINES);
        }
        self.report(&self.head()).write_tree(&tree, direction, extent, format.into(), out)
    }

    fn write_flat(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let (Tree { threshold, top, raw, sort, .. }, profile) = (self.arguments, self.profile);
        let mut rows = profile.flat();
        let own_first = |row: &FlatRow| row.own.or(row.total).unwrap_or_default().period;
        let total_first = |row: &FlatRow| row.total.or(row.own).unwrap_or_default().period;
        match sort {
            Some(Key::Total) => rows.sort_by_key(|row| Reverse(total_first(row))),
            Some(Key::Function) => rows.sort_by_key(|row| &profile.functions[row.function].name),
            _ => {}
        }
        let is_light = |row: &FlatRow| {
            let period = if *sort == Some(Key::Total) { total_first(row) } else { own_first(row) };
            profile.share(period) < threshold.unwrap_or(0.0)
        };
        rows.sort_by_key(is_light);
        let top = if *raw || threshold.is_some() { *top } else { format.top(*top) };
        let shown = rows.partition_point(|row| !is_light(row)).min(top.unwrap_or(usize::MAX));
        self.report(&self.head()).write_flat(&rows, shown, format.into(), out)
    }

    fn write_passes(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let by_pass = self.profile.by_pass();
        let (table, Tree { threshold, top, .. }) = (&by_pass.table, self.arguments);
        let heavy = threshold.map(|least| table.rows.partition_point(|row| row.share >= least));
        let top = heavy.map_or(format.top(*top), |it| Some(it.min(top.unwrap_or(it))));
        let caption = &format!("From {}. {}", tree::title(self.profile), unattributed(&by_pass));
        let (warnings, width) = (&self.warnings, self.width());
        PassReport { table, caption, top, all_parts: false, warnings, width }
            .write(format.into(), out)
    }
}

fn unattributed(by_pass: &ByPass) -> String {
    let parts = [
        (by_pass.outside, "outside pass managers (the front end, for one)"),
        (by_pass.in_managers, "in the managers themselves"),
        (by_pass.unnamed, "in passes that have no name"),
        (by_pass.cut, "in stacks that are cut"),
    ];
    let parts = parts.iter().filter(|part| part.0 > 0.0);
    let parts: Vec<_> = parts.map(|(share, what)| format!("{} {what}", percent(*share))).collect();
    if parts.is_empty() { String::new() } else { format!("In no pass: {}.", parts.join(", ")) }
}
