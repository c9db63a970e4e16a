//! A source file, with counts and loop trips in its margin.

use std::collections::BTreeMap;
use std::io::{self, Write};

use llheat_analysis::{BlockRow, LoopRow, Rate};
use llheat_model::{Quality, text};
use llheat_table::{BOLD, CHART, DIM};
use unicode_width::UnicodeWidthStr;

use crate::{Options, decimal};

const TAB_WIDTH: usize = 8;
/// A macro may put any number on one line.
const MOST_LOOPS_ON_A_LINE: usize = 4;
/// Lines before and after those with counts, where the others are left out.
const CONTEXT: u32 = 3;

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

    fn absorb(&mut self, other: Self, combine: fn(u64, u64) -> u64) {
        let frequencies = self.frequency.into_iter().chain(other.frequency);
        self.count = self.count.into_iter().chain(other.count).reduce(combine);
        self.frequency = frequencies.max_by(|a, b| a.log10().total_cmp(&b.log10()));
        self.quality = self.quality.max(other.quality);
    }
}

/// A line runs as often as its hottest block. Functions defined at one place, as the instances of
/// a template are, add up.
pub fn heat_by_line(rows: &[&BlockRow]) -> BTreeMap<u32, Heat> {
    let mut by_function: BTreeMap<_, Heat> = BTreeMap::new();
    for row in rows {
        let heat = Heat::of(row);
        for &line in &row.lines {
            let key = (line, row.function_line, row.place.0);
            by_function.entry(key).or_default().absorb(heat, u64::max);
        }
    }
    // A definition's line may have no code but a clean-up that never ran.
    for row in rows.iter().filter(|row| row.place.1 == 0) {
        let key = row.function_line.map(|line| (line, row.function_line, row.place.0));
        if let Some(known) = key.and_then(|key| by_function.get_mut(&key)) {
            known.absorb(Heat::of(row), u64::max);
        }
    }
    let mut by_definition: BTreeMap<_, Heat> = BTreeMap::new();
    for ((line, definition, _), heat) in by_function {
        by_definition.entry((line, definition)).or_default().absorb(heat, u64::saturating_add);
    }
    let mut by_line: BTreeMap<_, Heat> = BTreeMap::new();
    for ((line, _), heat) in by_definition {
        by_line.entry(line).or_default().absorb(heat, u64::max);
    }
    by_line
}

pub fn mark(quality: Quality) -> &'static str {
    match quality {
        Quality::Exact => "",
        Quality::LowerBound(_) => "≥",
        Quality::Inferred(_) => "~",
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
            decimal::mean(row.mean_trip()),
            text::number(min),
            text::number(max)
        ),
        _ => decimal::mean(row.mean_trip()),
    };
    format!("{}{entries}{trip}", mark(row.quality()))
}

/// The line is printable too.
pub fn expand_tabs(line: &str) -> String {
    let (mut expanded, mut spaces) = (String::new(), 0);
    for part in line.split('\t').map(text::printable) {
        expanded.extend(std::iter::repeat_n(' ', spaces));
        expanded += &part;
        spaces = TAB_WIDTH - part.width() % TAB_WIDTH;
    }
    expanded
}

/// What stands before a line.
#[derive(Default)]
struct Margin {
    count: String,
    trips: String,
}

fn margins(rows: &[&BlockRow], loops: &[&LoopRow], options: Options) -> BTreeMap<u32, Margin> {
    let mut margins: BTreeMap<u32, Margin> = BTreeMap::new();
    for (line, heat) in heat_by_line(rows) {
        let value = heat
            .count
            .map_or_else(|| decimal::cell(heat.frequency, options.precision), text::number);
        margins.entry(line).or_default().count = format!("{}{value}", mark(heat.quality));
    }
    let mut by_line: BTreeMap<u32, Vec<&LoopRow>> = BTreeMap::new();
    for (line, row) in loops.iter().filter_map(|row| Some((row.id.site.line?, row))) {
        by_line.entry(line).or_default().push(row);
    }
    for (line, loops) in by_line {
        let (shown, rest) = loops.split_at(loops.len().min(MOST_LOOPS_ON_A_LINE));
        let rest = (!rest.is_empty()).then(|| text::counted(rest.len(), "more loops"));
        let parts: Vec<_> = shown.iter().map(|row| trips(row)).chain(rest).collect();
        margins.entry(line).or_default().trips = parts.join("; ");
    }
    margins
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
    let file = site.file.as_deref().unwrap_or_default();
    let title = text::printable(&format!("{file} in {}", site.program));
    let key = "≥ is a lower bound, ~ is inferred, ? is an estimated frequency.";
    writeln!(out, "{BOLD}{title}{BOLD:#}. {DIM}{key}{DIM:#}")?;

    let margins = margins(rows, loops, options);
    let titles = Margin { count: "count".into(), trips: "entries × trip".into() };
    let all = || margins.values().chain([&titles]);
    let count_width = all().map(|margin| margin.count.width()).max().unwrap_or(0);
    let trips_width = all().map(|margin| margin.trips.width()).max().unwrap_or(0);
    let line_width = source.lines().count().to_string().len().max(4);
    let Margin { count, trips } = &titles;
    let head = format!("{count:>count_width$}  {trips:trips_width$}  {:>line_width$}", "line");
    writeln!(out, "{BOLD}{head}{BOLD:#}")?;

    let (blank, mut was_shown) = (Margin::default(), true);
    for (number, line) in (1u32..).zip(source.lines()) {
        let near = number.saturating_sub(CONTEXT)..=number.saturating_add(CONTEXT);
        let is_shown = !only_their_lines || margins.range(near).next().is_some();
        if is_shown {
            let Margin { count, trips } = margins.get(&number).unwrap_or(&blank);
            let margin = format!("{count:>count_width$}  {CHART}{trips:trips_width$}{CHART:#}");
            let line = format!("{DIM}{number:>line_width$}{DIM:#}  {}", expand_tabs(line));
            writeln!(out, "{margin}  {}", line.trim_end())?;
        } else if was_shown {
            writeln!(out, "{DIM}{:>1$}{DIM:#}", "⋮", head.width())?;
        }
        was_shown = is_shown;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tabs_stop_every_eight_columns_however_many_they_are() {
        assert_eq!(expand_tabs("\tab\t漢\t\u{1}"), "        ab      漢      \\u{1}");
        assert_eq!(expand_tabs(&"\t".repeat(300_000)).len(), 2_400_000);
    }
}
