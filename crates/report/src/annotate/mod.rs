//! How a function's instructions are shown.

mod arrows;
mod listing;
mod records;
mod tables;

use std::io::{self, Write};

use llheat_binary::annotation::{Annotation, Level, Place, Row};
use llheat_model::file_name;

use crate::{Format, machine, text};

/// What each row stands for, and which rows there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// For people the hot regions, hottest first; for programs all instructions.
    Regions,
    /// All instructions, by address.
    Whole,
    /// The instructions that have samples, hottest first.
    Hottest,
    Lines(Level),
}

pub struct Report<'a> {
    pub annotation: &'a Annotation,
    pub event: &'a str,
    pub view: View,
    /// How many regions, instructions or lines to show.
    pub top: Option<usize>,
    pub warnings: &'a [String],
    /// Of the terminal, if there is one.
    pub width: Option<usize>,
}

impl Report<'_> {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let sheet = match (format, self.view) {
            (Format::Json | Format::Csv, _) => return self.write_records(format, out),
            (_, View::Lines(level)) => tables::lines(self, level),
            (_, View::Hottest) => tables::instructions(self),
            (Format::Table, _) => return listing::write(self, out),
            (Format::Markdown, _) => return listing::write_markdown(self, out),
        };
        match format {
            Format::Markdown => sheet.write_markdown(self.warnings, out),
            _ => sheet.write_table(self.width, out),
        }
    }

    fn write_records(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let annotation = self.annotation;
        let (kind, fields, records): (_, _, Vec<_>) = match self.view {
            View::Lines(level) => {
                let lines = annotation.lines(level).into_iter().take(self.limit());
                let records = lines.map(|line| records::line(annotation, &line));
                ("annotate-lines", records::LINE_FIELDS, records.collect())
            }
            _ => {
                let rows = self.rows().into_iter();
                let records = rows.map(|row| records::instruction(annotation, row));
                ("annotate", records::INSTRUCTION_FIELDS, records.collect())
            }
        };
        match format {
            Format::Csv => machine::write_csv(fields, records, out),
            _ => machine::write_json(kind, records, &records::beside(self), self.warnings, out),
        }
    }

    fn limit(&self) -> usize {
        self.top.unwrap_or(usize::MAX)
    }

    /// The instructions of a flat list. Where `top` cuts it, the hottest stay.
    fn rows(&self) -> Vec<&Row> {
        let all = &self.annotation.rows;
        let mut order = self.annotation.rows_by_heat();
        order.truncate(self.limit());
        match self.view {
            View::Hottest => order.retain(|&row| all[row].heat.samples > 0),
            View::Regions if self.top.is_some() => {}
            _ => order.sort_unstable(),
        }
        order.into_iter().map(|row| &all[row]).collect()
    }

    fn title(&self) -> String {
        let Annotation { name, binary, heat, profile, .. } = self.annotation;
        format!(
            "{} in {}: {} of {}, {}",
            name.short,
            file_name(&binary.to_string_lossy()),
            text::percent(heat.share_of(*profile)),
            self.event,
            text::counted(heat.samples as usize, "samples"),
        )
    }
}

/// Such as `parse.c:12`.
pub fn position(place: &Place) -> String {
    let file = place.file.as_deref().map_or("?", file_name);
    place.line.map_or_else(|| format!("{file}, no line"), |line| format!("{file}:{line}"))
}

/// Such as `hash < lookup (table.c:30) < main (main.c:8)`. Empty for code that was not inlined.
pub fn inline_chain(frames: &[Place]) -> String {
    let [innermost, callers @ ..] = frames else { return String::new() };
    let calls = callers.iter().map(|it| format!(" < {} ({})", short_name(it), position(it)));
    if callers.is_empty() {
        String::new()
    } else {
        short_name(innermost).to_owned() + &calls.collect::<String>()
    }
}

/// The instruction, with the name of what it calls.
pub fn instruction(row: &Row) -> String {
    match &row.target {
        Some(target) => format!("{}  <{}>", row.instruction, target.short),
        None => row.instruction.clone(),
    }
}

fn short_name(place: &Place) -> &str {
    place.function.as_ref().map_or("?", |name| &name.short)
}

fn loop_name(index: usize) -> String {
    format!("L{}", index + 1)
}
