//! Compile time by file, function, header and template.

use std::collections::HashMap;
use std::io::{self, Write};

use llheat_model::file_name;
use llheat_timing::{Breakdown, Chain, View, ViewRow};
use serde_json::{Value, json};

use super::words::words;
use super::{PassReport, records, seconds, view_records, write_sheets};
use crate::column::{Column, Kind};
use crate::{Format, Sheet, machine, text};

/// A template's name can fill a screen, so for people it is cut also where there is no terminal.
const LONGEST_NAME: usize = 160;
const LONGEST_PATH: usize = 56;
const CHAINS_FOR_PEOPLE: usize = 3;

pub struct ViewReport<'a> {
    /// Its rows are in the order to show them.
    pub breakdown: &'a Breakdown,
    /// Whether the families are the rows, and the instances are left out.
    pub only_families: bool,
    /// How many rows to show.
    pub top: Option<usize>,
    /// How many chains of includes to show for a header.
    pub chains: Option<usize>,
    /// What the time was narrowed to, for people.
    pub head: &'a [String],
    pub warnings: &'a [String],
    /// Of the terminal, if there is one.
    pub width: Option<usize>,
}

/// Without its first folders if it is long, since its end says most.
fn short_path(path: &str) -> String {
    let mut ends = path.match_indices('/').map(|(at, _)| &path[at..]);
    let end = ends.find(|end| end.len() <= LONGEST_PATH).filter(|_| path.len() > LONGEST_PATH);
    end.map_or(path.into(), |end| format!("…{end}"))
}

impl ViewReport<'_> {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let Breakdown { view, rows, families, total, compilations } = self.breakdown;
        let records = self.records(if self.only_families { families } else { rows });
        match format {
            Format::Json => {
                let by =
                    words(*view).by.to_owned() + if self.only_families { "-family" } else { "" };
                let mut beside = vec![
                    ("by", by.into()),
                    ("total", json!({ "wall": total })),
                    ("compilations", (*compilations).into()),
                ];
                if self.has_families() && !self.only_families {
                    beside.push(("families", self.records(families).collect()));
                }
                machine::write_json("passes", records, &beside, self.warnings, out)
            }
            Format::Csv => machine::write_csv(words(*view).fields, records, out),
            Format::Table | Format::Markdown => {
                write_sheets(self.sheets(), format, self.width, self.warnings, out)
            }
        }
    }

    fn has_families(&self) -> bool {
        matches!(self.breakdown.view, View::Function | View::Template)
    }

    fn shown<'r>(&self, rows: &'r [ViewRow]) -> &'r [ViewRow] {
        &rows[..self.top.unwrap_or(usize::MAX).min(rows.len())]
    }

    fn records(&self, rows: &[ViewRow]) -> impl Iterator<Item = Value> {
        self.shown(rows).iter().map(|row| view_records::row(row, self.breakdown.view, self.chains))
    }

    fn sheets(&self) -> Vec<Sheet<'_>> {
        let Breakdown { view, rows, families, .. } = self.breakdown;
        let words = words(*view);
        let of_families = || {
            let caption = "Instances and overloads together; <$> stands for any arguments.";
            let plural = if families.len() == 1 { "family" } else { "families" };
            let title = format!("{} {} {plural}", text::number(families.len() as u64), words.by);
            Sheet { title, caption, ..self.sheet(families, true) }
        };
        if self.only_families {
            return vec![Sheet { head: self.head, ..of_families() }];
        }
        let title = text::counted(rows.len(), words.plural);
        let mut sheets = vec![Sheet {
            title,
            caption: words.caption,
            head: self.head,
            ..self.sheet(rows, false)
        }];
        // In C they would only repeat the functions.
        if self.has_families() && families.len() < rows.len() {
            sheets.push(of_families());
        }
        sheets
    }

    fn sheet(&self, all: &[ViewRow], is_of_families: bool) -> Sheet<'static> {
        let (view, shown) = (self.breakdown.view, self.shown(all));
        let words = words(view);
        let lines = self.lines(shown, all);
        let time = |title, time: fn(&ViewRow) -> Option<f64>| {
            Column::new(title, Kind::Number, &lines, |line| match line {
                Line::Row(row, _) => seconds(time(row)),
                Line::Chain(..) => String::new(),
            })
        };
        let mut columns = vec![
            Column::new("share", Kind::Share, &lines, |line| {
                line.share().map_or(String::new(), text::percent)
            }),
            Column::new("total s", Kind::Number, &lines, |line| seconds(Some(line.size().0))),
        ];
        if matches!(view, View::Header | View::Template) {
            columns.extend([time("self s", |row| Some(row.own)), time("mean s", ViewRow::mean)]);
        }
        columns.extend([
            time("front end", |row| row.split?.front_end),
            time("optimiser", |row| row.split?.optimiser.filter(|&time| time > 0.0)),
            time("code generation", |row| row.split?.code_generation.filter(|&time| time > 0.0)),
        ]);
        if view == View::File {
            columns.push(time("back end", |row| row.split?.back_end));
        }
        if view != View::File || shown.iter().any(|row| row.count != 1) {
            let title =
                if is_of_families && view == View::Function { "compiled" } else { words.count };
            columns
                .push(Column::new(title, Kind::Number, &lines, |line| text::number(line.size().1)));
        }
        if view == View::Function && !is_of_families {
            columns.push(Column::new("longest in", Kind::Text, shown, |row| {
                row.dearest.as_ref().map_or("", |(file, _)| file_name(file)).into()
            }));
        }
        columns.push(Column::new(words.by, Kind::Text, &lines, |line| line.name(view)));
        let rest = &all[shown.len()..];
        let rest = (!rest.is_empty()).then(|| {
            let own = seconds(Some(rest.iter().map(|row| row.own).sum()));
            format!("and {} more, with {own} s of their own", text::number(rest.len() as u64))
        });
        Sheet { columns, shares: lines.iter().map(Line::share).collect(), rest, ..Sheet::default() }
    }

    fn lines<'r>(&self, shown: &'r [ViewRow], all: &[ViewRow]) -> Vec<Line<'r>> {
        let mut namesakes: HashMap<&str, usize> = HashMap::new();
        if self.breakdown.view == View::File {
            all.iter().for_each(|row| *namesakes.entry(&row.name).or_default() += 1);
        }
        let path_helps = |row: &ViewRow| {
            namesakes.get(&*row.name) > Some(&1) && row.key.as_ref() != Some(&row.name)
        };
        let lines = shown.iter().flat_map(|row| {
            let chains = row.chains.iter().take(self.chains.unwrap_or(CHAINS_FOR_PEOPLE));
            [Line::Row(row, path_helps(row))].into_iter().chain(chains.map(Line::Chain))
        });
        lines.collect()
    }
}

enum Line<'a> {
    /// With whether another row has its name.
    Row(&'a ViewRow, bool),
    Chain(&'a Chain),
}

impl Line<'_> {
    fn share(&self) -> Option<f64> {
        if let Self::Row(row, _) = self { Some(row.share) } else { None }
    }

    /// Its time and its count.
    fn size(&self) -> (f64, u64) {
        match self {
            Self::Row(row, _) => (row.total, row.count),
            Self::Chain(chain) => (chain.total, chain.count),
        }
    }

    fn name(&self, view: View) -> String {
        match self {
            Self::Row(ViewRow { name, key: Some(path), .. }, true) => {
                format!("{} ({})", short_path(name), short_path(path))
            }
            Self::Row(row, _) if matches!(view, View::File | View::Header) => short_path(&row.name),
            Self::Row(row, _) => text::fit(&row.name, LONGEST_NAME),
            Self::Chain(Chain { headers, count, file, .. }) => {
                let source = format!("{}{}", file_name(file), if *count > 1 { ", …" } else { "" });
                let links = headers.iter().map(|header| format!(" > {}", file_name(header)));
                format!("  └ from {source}{}", links.collect::<String>())
            }
        }
    }
}

/// The passes, and then every view that has rows. In JSON the views stand beside the passes.
pub fn write_overview(
    passes: &PassReport,
    views: &[ViewReport],
    format: Format,
    out: &mut dyn Write,
) -> io::Result<()> {
    if format != Format::Json {
        let views = views.iter().filter(|view| !view.breakdown.rows.is_empty());
        let sheets =
            passes.sheets().into_iter().chain(views.flat_map(ViewReport::sheets)).collect();
        return write_sheets(sheets, format, passes.width, passes.warnings, out);
    }
    let mut beside = records::beside(passes.table);
    for view in views {
        let Breakdown { view: kind, rows, families, .. } = view.breakdown;
        beside.push((words(*kind).plural, view.records(rows).collect()));
        match kind {
            View::Function => beside.push(("function_families", view.records(families).collect())),
            View::Template => beside.push(("template_families", view.records(families).collect())),
            _ => {}
        }
    }
    machine::write_json(
        "passes",
        passes.shown().iter().map(records::row),
        &beside,
        passes.warnings,
        out,
    )
}
