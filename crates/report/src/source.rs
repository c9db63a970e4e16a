//! A source file, with counts and loop trips in its margin.

use std::collections::BTreeMap;
use std::io::{self, Write};

use llheat_hotness::{BlockRow, LoopRow, Rate};
use llheat_outline::Quality;
use unicode_width::UnicodeWidthStr;

use crate::terminal::{BOLD, CHART, DIM};
use crate::{Options, blocks, text};

const TAB_WIDTH: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Heat {
    pub count: Option<u64>,
    pub frequency: Option<Rate>,
    pub quality: Quality,
}

impl Heat {
    fn of(row: &BlockRow) -> Self {
        Self { count: row.count, frequency: row.frequency, quality: row.quality }
    }

    fn join(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        let frequencies = self.frequency.into_iter().chain(other.frequency);
        Self {
            count: self.count.into_iter().chain(other.count).reduce(combine),
            frequency: frequencies.max_by(|a, b| a.log10().total_cmp(&b.log10())),
            quality: self.quality.max(other.quality),
        }
    }
}

/// A line runs as often as its hottest block. Functions defined at one place, as the instances of
/// a template are, add up.
pub fn heat_by_line(rows: &[&BlockRow]) -> BTreeMap<u32, Heat> {
    let mut by_function: BTreeMap<_, Heat> = BTreeMap::new();
    for row in rows {
        let heat = Heat::of(row);
        for &line in &row.lines {
            let known = by_function.entry((line, row.function_line, row.place.0)).or_default();
            *known = known.join(heat, u64::max);
        }
    }
    // A definition's line may have no code but a clean-up that never ran.
    for row in rows.iter().filter(|row| row.place.1 == 0) {
        let key = row.function_line.map(|line| (line, row.function_line, row.place.0));
        if let Some(known) = key.and_then(|key| by_function.get_mut(&key)) {
            *known = known.join(Heat::of(row), u64::max);
        }
    }
    let mut by_definition: BTreeMap<_, Heat> = BTreeMap::new();
    for ((line, definition, _), heat) in by_function {
        let known = by_definition.entry((line, definition)).or_default();
        *known = known.join(heat, u64::saturating_add);
    }
    let mut by_line: BTreeMap<_, Heat> = BTreeMap::new();
    for ((line, _), heat) in by_definition {
        let known = by_line.entry(line).or_default();
        *known = known.join(heat, u64::max);
    }
    by_line
}

pub fn mark(quality: Quality) -> &'static str {
    match quality {
        Quality::Exact => "",
        Quality::LowerBound => "≥",
        Quality::Inferred => "~",
        Quality::Estimated => "?",
    }
}

fn trips(row: &LoopRow) -> String {
    let entries =
        row.counts.as_ref().map(|counts| text::number(counts.entries) + " × ").unwrap_or_default();
    let trip = match row.range() {
        (Some(min), Some(max))
            if row.mean_trip().map(Rate::to_f64) == Some(max as f64) && min == max =>
        {
            text::number(min)
        }
        (Some(min), Some(max)) => format!(
            "{} ({} to {})",
            text::mean(row.mean_trip()),
            text::number(min),
            text::number(max)
        ),
        _ => text::mean(row.mean_trip()),
    };
    format!("{}{entries}{trip}", mark(row.quality()))
}

/// The line is printable too.
pub fn expand_tabs(line: &str) -> String {
    let mut parts = line.split('\t').map(text::printable);
    let first = parts.next().unwrap_or_default();
    parts.fold(first, |line, part| {
        format!("{line}{}{part}", " ".repeat(TAB_WIDTH - line.width() % TAB_WIDTH))
    })
}

/// `rows` and `loops` are those of one file in one program. With `only_their_lines`, stretches of
/// the file that are far from any of them are left out.
pub fn write_source(
    source: &str,
    rows: &[&BlockRow],
    loops: &[&LoopRow],
    only_their_lines: bool,
    options: Options,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Some(site) = rows.first().map(|row| &row.site) else { return Ok(()) };
    let mut margins: BTreeMap<u32, (String, Vec<String>)> = BTreeMap::new();
    for (line, heat) in heat_by_line(rows) {
        let value = heat.count.map_or_else(|| blocks::rate(heat.frequency, options), text::number);
        margins.entry(line).or_default().0 = format!("{}{value}", mark(heat.quality));
    }
    for (line, row) in loops.iter().filter_map(|row| Some((row.site.line?, row))) {
        margins.entry(line).or_default().1.push(trips(row));
    }
    let margins: BTreeMap<_, _> = margins
        .into_iter()
        .map(|(line, (count, trips))| (line, (count, trips.join("; "))))
        .collect();
    let title = text::printable(&format!(
        "{} in {}",
        site.file.as_deref().unwrap_or_default(),
        site.program
    ));
    writeln!(
        out,
        "{BOLD}{title}{BOLD:#}. {DIM}≥ is a lower bound, ~ is inferred, ? is an estimated frequency.{DIM:#}"
    )?;

    let titles = ("count".to_owned(), "entries × trip".to_owned());
    let all = || margins.values().chain([&titles]);
    let count_width = all().map(|margin| margin.0.width()).max().unwrap_or(0);
    let trips_width = all().map(|margin| margin.1.width()).max().unwrap_or(0);
    let line_width = source.lines().count().to_string().len().max(4);
    writeln!(
        out,
        "{BOLD}{:>count_width$}  {:trips_width$}  {:>line_width$}{BOLD:#}",
        titles.0, titles.1, "line"
    )?;
    let blank = (String::new(), String::new());
    let mut is_skipping = false;
    for (number, line) in (1u32..).zip(source.lines()) {
        let was_skipping = is_skipping;
        is_skipping = only_their_lines
            && margins.range(number.saturating_sub(3)..number + 4).next().is_none();
        let (count, trips) = margins.get(&number).unwrap_or(&blank);
        if !is_skipping {
            let margin = format!(
                "{count:>count_width$}  {CHART}{trips:trips_width$}{CHART:#}  {DIM}{number:>line_width$}{DIM:#}"
            );
            writeln!(out, "{}", format!("{margin}  {}", expand_tabs(line)).trim_end())?;
        } else if !was_skipping {
            writeln!(out, "{DIM}{:>1$}{DIM:#}", "⋮", count_width + trips_width + line_width + 4)?;
        }
    }
    Ok(())
}
