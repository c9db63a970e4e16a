//! The table of passes, with its phases above it.

use std::cmp::Ordering;
use std::io;

use llheat_model::text::{counted, number, percent};
use llheat_table::{Beside, Column, Columns, Sheet, Style, Value, Writer, falling};
use llheat_timing::{Part, PassRow, PassTable, Phase, PhaseRow, Time};
use serde_json::json;

/// Unless all are asked for, people see this many parts of a row, if they have this share.
const FEW_PARTS: usize = 3;
const LEAST_PART: f64 = 0.005;
/// The fields of a part, and without the first those of a time that has no name.
const PART: [&str; 5] = ["name", "wall", "user", "system", "share"];

pub struct PassReport<'a> {
    pub table: &'a PassTable,
    /// What a reader must know to read the numbers rightly.
    pub caption: &'a str,
    pub sort: &'a str,
    /// How many rows to show.
    pub top: usize,
    /// Whether people see every part of a row, and the wrappers and analyses.
    pub all_parts: bool,
}

/// A pass, a phase, or a part of one of them.
#[derive(Clone, Copy, Default)]
pub struct Line<'a> {
    name: &'a str,
    time: Time,
    share: f64,
    parts: &'a [Part],
    pass: Option<&'a PassRow>,
    /// Of a phase, the time that is in none of its passes.
    unexplained: Option<&'a Part>,
    /// Whether it stands below the line that it is a part of.
    is_inner: bool,
}

impl<'a> Line<'a> {
    pub fn of_pass(pass: &'a PassRow) -> Self {
        let PassRow { name, time, share, parts, .. } = pass;
        Self { name, time: *time, share: *share, parts, pass: Some(pass), ..Self::default() }
    }

    fn of_part(Part { name, time, share }: &'a Part) -> Self {
        Self { name, time: *time, share: *share, ..Self::default() }
    }

    fn of_phase(PhaseRow { phase, time, share, unexplained, parts }: &'a PhaseRow) -> Self {
        Self {
            name: phase.name(),
            time: *time,
            share: *share,
            parts,
            unexplained: unexplained.as_ref(),
            ..Self::default()
        }
    }
}

/// With `is_phase`, the columns of phases, which JSON has beside the passes.
pub fn columns<'a>(is_phase: bool) -> Columns<'a, Line<'a>> {
    let blank = |time: Option<f64>| time.map(|time| format!("{time:.4}")).unwrap_or_default();
    let mean = |line: Line| Some(line.time.wall? / line.pass?.instances?.max(1) as f64);
    Columns::new([
        Column::new("name", |line: Line<'a>| line.name)
            .shown_as(90, if is_phase { "phase" } else { "pass" }, Style::Text)
            .cell(|line| format!("{}{}", if line.is_inner { "  └ " } else { "" }, line.name))
            .sorts(),
        // The rows come by their share, which is of wall time where there is any.
        Column::new("wall", |line: Line| line.time.wall)
            .shown_as(20, "wall s", Style::Number)
            .sorts_by("wall", |_, _| Ordering::Equal),
        Column::new("user", |line: Line| line.time.user)
            .shown_as(40, "user s", Style::Number)
            .sorts(),
        Column::new("system", |line: Line| line.time.system)
            .shown_as(50, "system s", Style::Number)
            .sorts(),
        Column::new("instances", |line: Line| line.pass?.instances)
            .shown(70, Style::Number)
            .cell(|line| line.pass.and_then(|pass| pass.instances).map(number).unwrap_or_default())
            .sorts()
            .only_if(!is_phase),
        Column::order("mean", move |a, b| falling(mean(a), mean(b))),
        Column::new("share", |line: Line| (!line.is_inner).then_some(line.share))
            .shown(10, Style::Share)
            .cell(|line| percent(line.share)),
        Column::new("phase", |line: Line| line.pass?.phase.map(Phase::name))
            .shown(80, Style::Text)
            .cell(|line| line.pass.and_then(|pass| pass.phase).map_or("", Phase::name).into())
            .only_if(!is_phase),
        Column::new("self", |line: Line| line.pass?.own)
            .shown_as(30, "self s", Style::Number)
            .cell(move |line| blank(line.pass.and_then(|pass| pass.own)))
            .sorts()
            .only_if(!is_phase),
        Column::new("total", |line: Line| line.pass?.total).sorts().only_if(!is_phase),
        Column::new("unexplained", |line: Line<'a>| Some(part(line.unexplained?, &PART[1..])))
            .shown_as(60, "in no pass", Style::Number)
            .cell(move |line| blank(line.unexplained.and_then(|part| part.time.wall)))
            .only_if(is_phase),
        Column::new("parts", |line: Line<'a>| parts(line.parts)).in_csv(false),
    ])
}

fn part<'a>(part: &'a Part, keys: &[&'static str]) -> Value<'a> {
    columns(true).pick(Line::of_part(part), keys)
}

fn parts(parts: &[Part]) -> Value<'_> {
    Value::list(parts.iter().map(|inner| part(inner, &PART)))
}

impl PassReport<'_> {
    pub fn write(&self, writer: &mut Writer) -> io::Result<()> {
        self.write_with(Vec::new, writer)
    }

    pub(super) fn write_with(
        &self,
        more: impl FnOnce() -> Beside,
        writer: &mut Writer,
    ) -> io::Result<()> {
        let PassTable {
            rows, phases, unexplained, total, wrappers, analyses, compilations, ..
        } = self.table;
        let (columns, mut rows) = (columns(false), Vec::from_iter(rows.iter().map(Line::of_pass)));
        writer.filter(&columns, &mut rows)?;
        columns.sort(&mut rows, self.sort);
        let (shown, rest) = rows.split_at(self.top.min(rows.len()));
        let phases: Vec<Line> = phases.iter().map(Line::of_phase).collect();
        let beside = || {
            let whole = Part { name: String::new(), time: *total, share: 1.0 };
            let own = [
                ("phases", self::columns(true).to_json(&phases)),
                ("unexplained", json!(part(unexplained, &PART[1..]))),
                ("total", json!(part(&whole, &PART[1..]))),
                ("compilations", json!(compilations)),
                ("wrappers", json!(parts(wrappers))),
                ("analyses", json!(parts(analyses))),
            ];
            own.into_iter().chain(more()).collect()
        };
        writer.table("passes", &columns, shown, beside, |writer| {
            let overlapping = [
                ("Wrappers", "Each includes the passes that it ran.", wrappers),
                ("Analyses", "They lie within the passes that asked for them.", analyses),
            ];
            let overlapping =
                overlapping.into_iter().filter(|(.., parts)| self.all_parts && !parts.is_empty());
            let overlapping = overlapping.map(|(title, caption, parts)| {
                columns
                    .sheet(&Vec::from_iter(parts.iter().map(Line::of_part)))
                    .titled(title, caption)
            });
            let mut sheets = self
                .phases(&phases)
                .into_iter()
                .chain([self.passes(shown, rest)])
                .chain(overlapping);
            sheets.try_for_each(|sheet| writer.sheet(sheet))
        })
    }

    fn phases(&self, phases: &[Line]) -> Option<Sheet> {
        let PassTable { total, compilations, .. } = self.table;
        let time = total.wall.map_or("Phases".into(), |wall| format!("{wall:.4} s"));
        let count =
            compilations.map(|count| format!(" in {}", counted(count as usize, "compilations")));
        let (title, caption) =
            (time + &count.unwrap_or_default(), "Indented lines are parts of the line above.");
        (!phases.is_empty())
            .then(|| columns(true).sheet(&self.with_parts(phases)).titled(title, caption))
    }

    fn passes(&self, shown: &[Line], rest: &[Line]) -> Sheet {
        let mut lines = self.with_parts(shown);
        let unexplained = Line { name: "(in no pass)", ..Line::of_part(&self.table.unexplained) };
        lines.extend(Some(unexplained).filter(|line| line.share > 0.0));
        let nouns = if self.table.is_ungrouped { ["row", "rows"] } else { ["pass", "passes"] };
        let passes = |count: usize, more| {
            format!("{} {more}{}", number(count as u64), nouns[usize::from(count != 1)])
        };
        let title = passes(shown.len() + rest.len(), "");
        let share = percent(rest.iter().map(|line| line.share).sum());
        let rest = (!rest.is_empty())
            .then(|| format!("and {}, with {share} of the time", passes(rest.len(), "more ")));
        Sheet { rest, ..columns(false).sheet(&lines).titled(title, self.caption) }
    }

    fn with_parts<'a>(&self, lines: &[Line<'a>]) -> Vec<Line<'a>> {
        let (most, least) =
            if self.all_parts { (usize::MAX, 0.0) } else { (FEW_PARTS, LEAST_PART) };
        let expand = |&line: &Line<'a>| {
            let parts = line.parts.iter().take(most).filter(move |part| part.share >= least);
            [line]
                .into_iter()
                .chain(parts.map(|part| Line { is_inner: true, ..Line::of_part(part) }))
        };
        lines.iter().flat_map(expand).collect()
    }
}
