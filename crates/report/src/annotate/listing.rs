//! The disassembly for people: shares, loops and arrows in the margin, and source lines between.

use std::io::{self, Write};
use std::ops::Range;

use anstyle::Style;
use llheat_binary::annotation::{Annotation, Heat, Place, Row};
use llheat_model::text;
use llheat_table::{BOLD, CHART, DIM, Format, Writer, escape};
use unicode_width::UnicodeWidthStr;

use super::arrows::Arrows;
use super::places::{inline_chain, instruction, loop_name, position};

const CAPTION: &str =
    "Shares are of this function. A sample tends to land just after the slow instruction.";
const COUNTS_CAPTION: &str = "Each instruction has its count, and its number in the function.";
/// Of the loops around a row, the innermost say the most.
const MAX_LOOPS_NAMED: usize = 3;
const SHARE_WIDTH: usize = "100.0%".len();
/// Text is cut to fit the terminal, but to no less than this.
const LEAST_TEXT_WIDTH: usize = 40;

struct Listing<'a> {
    annotation: &'a Annotation,
    width: Option<usize>,
    has_colours: bool,
    out: &'a mut dyn Write,
}

/// With `regions`, only so many of the hottest. Without, the whole function by address.
pub fn write(
    annotation: &Annotation,
    title: &str,
    regions: Option<usize>,
    writer: &mut Writer,
) -> io::Result<()> {
    let (is_terminal, width) = (writer.format == Format::Table, writer.width);
    let caption = if annotation.is_counted { COUNTS_CAPTION } else { CAPTION };
    let out = writer.section()?;
    if is_terminal {
        writeln!(out, "{BOLD}{}{BOLD:#}. {DIM}{caption}{DIM:#}", text::printable(title))?;
        return Listing { annotation, width, has_colours: true, out }.body(regions);
    }
    let mut body = Vec::new();
    Listing { annotation, width: None, has_colours: false, out: &mut body }.body(regions)?;
    let body = String::from_utf8_lossy(&body);
    // The fence must be longer than any run of backticks in the source.
    let longest = body.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    writeln!(out, "**{}**. {caption}\n", escape(title))?;
    writeln!(out, "{fence}text\n{}{fence}", body.trim_start_matches('\n'))
}

impl Listing<'_> {
    fn body(&mut self, most: Option<usize>) -> io::Result<()> {
        let annotation = self.annotation;
        if annotation.name.full != annotation.name.short {
            self.line("", DIM, &annotation.name.full)?;
        }
        let Some(most) = most else {
            writeln!(self.out)?;
            return self.stretch(0..annotation.rows.len());
        };
        let regions = annotation.regions();
        let shown = &regions[..regions.len().min(most)];
        for region in shown {
            let (first, last) =
                (annotation.address(region.rows.start), annotation.address(region.rows.end - 1));
            let share = self.percent(region.heat);
            writeln!(self.out)?;
            self.line("", BOLD, &format!("{share} from {first} to {last}"))?;
            self.stretch(region.rows.clone())?;
        }
        let left = annotation.rows.len() - shown.iter().map(|it| it.rows.len()).sum::<usize>();
        if left > 0 {
            let heat: Heat = shown.iter().map(|region| region.heat).sum();
            let share = text::percent(1.0 - annotation.share(heat));
            let left = text::counted(left, "more instructions");
            let more =
                if shown.len() < regions.len() { "--top N shows more regions, " } else { "" };
            writeln!(self.out)?;
            self.line("", DIM, &format!("and {left}, with {share} ({more}--all shows all)"))?;
        }
        Ok(())
    }

    fn stretch(&mut self, stretch: Range<usize>) -> io::Result<()> {
        let annotation = self.annotation;
        let arrows = Arrows::new(&annotation.rows, stretch.clone());
        let rows = &annotation.rows[stretch.clone()];
        let address = |at: usize| annotation.address(stretch.start + at).replace("0x", "");
        let address_width = rows.len().checked_sub(1).map_or(0, |last| address(last).len());
        let amount = |row: &Row| match (annotation.is_counted, row.heat.samples) {
            (true, count) => text::number(count),
            (false, 0) => String::new(),
            (false, _) => text::percent(annotation.share(row.heat)),
        };
        let share_width = rows.iter().map(|row| amount(row).len()).fold(SHARE_WIDTH, usize::max);
        let loop_width =
            rows.iter().filter_map(|row| row.in_loop).max().map_or(0, |it| loop_name(it).len() + 1);
        let indent = " ".repeat(share_width + 2 + address_width + 1 + loop_width);
        let mut introduced = vec![false; annotation.loops.len()];
        for (at, row) in rows.iter().enumerate() {
            let margin = format!("{indent}{} ", arrows.above(at));
            self.introduce_loops(&margin, row, &mut introduced)?;
            self.source(&margin, &row.frames, at.checked_sub(1).map(|at| &*rows[at].frames))?;

            let share = amount(row);
            let heat = self.style(llheat_table::heat(annotation.share(row.heat)));
            let (chart, in_loop) =
                (self.style(CHART), row.in_loop.map(loop_name).unwrap_or_default());
            let code = self.fit(indent.len() + arrows.width() + 1, &instruction(row));
            writeln!(
                self.out,
                "{heat}{share:>share_width$}{heat:#}  {:>address_width$} {chart}{in_loop:loop_width$}{}{chart:#} {heat}{code}{heat:#}",
                address(at),
                arrows.at(at),
            )?;
        }
        Ok(())
    }

    /// Says each loop's share before the first of its rows that is shown.
    fn introduce_loops(
        &mut self,
        margin: &str,
        row: &Row,
        introduced: &mut [bool],
    ) -> io::Result<()> {
        let loops = &self.annotation.loops;
        let around = std::iter::successors(row.in_loop, |&it| loops[it].parent);
        let new: Vec<usize> =
            around.take(MAX_LOOPS_NAMED).take_while(|&it| !introduced[it]).collect();
        for index in new.into_iter().rev() {
            introduced[index] = true;
            let it = &loops[index];
            let inside = it.parent.map(|it| format!(" in {}", loop_name(it))).unwrap_or_default();
            let (name, share) = (loop_name(index), self.percent(it.heat));
            let (size, header) = (
                text::counted(it.instructions, "instructions"),
                self.annotation.address(it.header),
            );
            self.line(
                margin,
                CHART.bold(),
                &format!("loop {name}{inside}: {share}, {size}, head at {header}"),
            )?;
        }
        Ok(())
    }

    /// Writes what differs from the row before.
    fn source(
        &mut self,
        margin: &str,
        frames: &[Place],
        before: Option<&[Place]>,
    ) -> io::Result<()> {
        let Some(place) = frames.first() else { return Ok(()) };
        let before = before.unwrap_or_default();
        let chain = inline_chain(frames);
        let is_new_chain = chain != inline_chain(before);
        if is_new_chain || before.first().map(position) != Some(position(place)) {
            let source = place.source.as_deref().unwrap_or_default();
            self.line(margin, DIM, format!("; {}  {source}", position(place)).trim_end())?;
        }
        if is_new_chain && !chain.is_empty() {
            self.line(margin, DIM, &format!(";   in {chain}"))?;
        }
        Ok(())
    }

    fn line(&mut self, margin: &str, style: Style, text: &str) -> io::Result<()> {
        let (chart, style, text) =
            (self.style(CHART), self.style(style), self.fit(margin.width(), text));
        writeln!(self.out, "{chart}{margin}{chart:#}{style}{text}{style:#}")
    }

    fn fit(&self, margin: usize, text: &str) -> String {
        let room = self.width.map(|all| all.saturating_sub(margin).max(LEAST_TEXT_WIDTH));
        text::fit(&text::printable(text), room.unwrap_or(usize::MAX))
    }

    fn style(&self, style: Style) -> Style {
        if self.has_colours { style } else { Style::new() }
    }

    fn percent(&self, heat: Heat) -> String {
        text::percent(self.annotation.share(heat))
    }
}
