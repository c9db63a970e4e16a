//! The table of passes, with its phases above it.

use std::io::{self, Write};

use llheat_timing::{Part, PassRow, PassTable, Phase, PhaseRow};

use super::{records, seconds};
use crate::column::{Column, Kind};
use crate::{Format, Sheet, machine, text};

/// Unless all are asked for, people see this many parts of a row, if they have this share.
const FEW_PARTS: usize = 3;
const LEAST_PART: f64 = 0.005;

pub struct PassReport<'a> {
    /// Its rows are in the order to show them.
    pub table: &'a PassTable,
    /// What a reader must know to read the numbers rightly.
    pub caption: &'a str,
    /// How many rows to show.
    pub top: Option<usize>,
    /// Whether people see every part of a row, and the wrappers and analyses.
    pub all_parts: bool,
    pub warnings: &'a [String],
    /// Of the terminal, if there is one.
    pub width: Option<usize>,
}

/// A line for people: a phase, a pass, or a part of the one above it.
#[derive(Default)]
struct Line {
    part: Part,
    instances: Option<u64>,
    own: Option<f64>,
    unexplained: Option<f64>,
    phase: Option<Phase>,
    is_inner: bool,
}

impl PassReport<'_> {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.shown().iter().map(records::row);
        match format {
            Format::Json => {
                let beside = records::beside(self.table);
                machine::write_json("passes", rows, &beside, self.warnings, out)
            }
            Format::Csv => machine::write_csv(records::FIELDS, rows, out),
            Format::Table | Format::Markdown => {
                super::write_sheets(self.sheets(), format, self.width, self.warnings, out)
            }
        }
    }

    pub(super) fn shown(&self) -> &[PassRow] {
        &self.table.rows[..self.top.unwrap_or(usize::MAX).min(self.table.rows.len())]
    }

    pub(super) fn sheets(&self) -> Vec<Sheet<'_>> {
        let overlapping = [
            ("Wrappers", "Each includes the passes that it ran.", &self.table.wrappers),
            ("Analyses", "They lie within the passes that asked for them.", &self.table.analyses),
        ];
        let overlapping = overlapping.into_iter().filter(|it| self.all_parts && !it.2.is_empty());
        let overlapping = overlapping.map(|(title, caption, parts)| {
            let lines = parts.iter().map(|part| Line { part: part.clone(), ..Line::default() });
            Sheet { title: title.into(), caption, ..sheet("name", &lines.collect::<Vec<_>>()) }
        });
        self.phases().into_iter().chain([self.passes()]).chain(overlapping).collect()
    }

    fn phases(&self) -> Option<Sheet<'_>> {
        let PassTable { phases, total, compilations, .. } = self.table;
        let lines = |row: &PhaseRow| {
            let part = Part { name: row.phase.name().into(), time: row.time, share: row.share };
            let unexplained = row.unexplained.as_ref().and_then(|it| it.time.wall);
            let line = Line { part, unexplained, ..Line::default() };
            [line].into_iter().chain(self.inner_lines(&row.parts)).collect::<Vec<_>>()
        };
        let lines: Vec<Line> = phases.iter().flat_map(lines).collect();
        let time = total.wall.map_or("Phases".into(), |_| format!("{} s", seconds(total.wall)));
        let count =
            compilations.map(|it| format!(" in {}", text::counted(it as usize, "compilations")));
        (!lines.is_empty()).then(|| Sheet {
            title: time + &count.unwrap_or_default(),
            caption: "Indented lines are parts of the line above.",
            ..sheet("phase", &lines)
        })
    }

    fn passes(&self) -> Sheet<'_> {
        let PassTable { rows, unexplained, .. } = self.table;
        let mut lines = Vec::new();
        for row in self.shown() {
            let &PassRow { time, share, instances, own, phase, .. } = row;
            let part = Part { name: row.name.clone(), time, share };
            lines.push(Line { part, instances, own, phase, ..Line::default() });
            lines.extend(self.inner_lines(&row.parts));
        }
        if unexplained.share > 0.0 {
            let part = Part { name: "(in no pass)".into(), ..*unexplained };
            lines.push(Line { part, ..Line::default() });
        }
        let nouns = if self.table.is_ungrouped { ["row", "rows"] } else { ["pass", "passes"] };
        let passes = |count| nouns[usize::from(count != 1)];
        let rest = Some(&rows[self.shown().len()..]).filter(|rest| !rest.is_empty()).map(|rest| {
            let share = text::percent(rest.iter().map(|row| row.share).sum());
            let count = text::number(rest.len() as u64);
            format!("and {count} more {}, with {share} of the time", passes(rest.len()))
        });
        let title = format!("{} {}", text::number(rows.len() as u64), passes(rows.len()));
        Sheet { title, caption: self.caption, rest, ..sheet("pass", &lines) }
    }

    fn inner_lines<'a>(&self, parts: &'a [Part]) -> impl Iterator<Item = Line> + 'a {
        let (most, least) =
            if self.all_parts { (usize::MAX, 0.0) } else { (FEW_PARTS, LEAST_PART) };
        parts.iter().take(most).filter(move |part| part.share >= least).map(|part| Line {
            part: Part { name: format!("  └ {}", part.name), ..*part },
            is_inner: true,
            ..Line::default()
        })
    }
}

fn sheet(subject: &'static str, lines: &[Line]) -> Sheet<'static> {
    let number = |title, cell: fn(&Line) -> String| Column::new(title, Kind::Number, lines, cell);
    let mut columns = vec![
        Column::new("share", Kind::Share, lines, |line| text::percent(line.part.share)),
        number("wall s", |line| seconds(line.part.time.wall)),
        number("self s", |line| line.own.map_or(String::new(), |own| seconds(Some(own)))),
        number("user s", |line| seconds(line.part.time.user)),
        number("system s", |line| seconds(line.part.time.system)),
        number("in no pass", |line| line.unexplained.map_or(String::new(), |it| seconds(Some(it)))),
        number("instances", |line| line.instances.map_or(String::new(), text::number)),
        Column::new("phase", Kind::Text, lines, |line| line.phase.map_or("", Phase::name).into()),
    ];
    columns.push(Column::new(subject, Kind::Text, lines, |line| line.part.name.clone()));
    let shares = lines.iter().map(|line| (!line.is_inner).then_some(line.part.share)).collect();
    Sheet { columns, shares, ..Sheet::default() }
}
