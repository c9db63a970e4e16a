//! `llheat blocks`: as a table, as a picture of one function, or in the margin of the source.

use std::collections::BTreeMap;
use std::path::Path;

use clap::{Args, ValueEnum};
use llheat_analysis::{BlockRow, IrInstructions, LoopRow, block_rows, group_templates, loop_rows};
use llheat_ir::Detail;
use llheat_load::source::{self, Compiled};
use llheat_model::{Diagnostic, Diagnostics, Program, Site};
use llheat_query::Counts;
use llheat_report::source::write_source;
use llheat_report::{Options, Selection, Table, drawing};
use llheat_table::Format;

use super::flags::{CountPaths, RowFlags, never_freed, sort_keys};
use crate::console::{Console, Outcome, Status};
use crate::output::to_stdout;

#[derive(Args)]
#[command(after_help = "Examples:
  llheat blocks program.ll --function main --edges
  llheat blocks llheat-out --function parse --format svg > parse.svg
  llheat blocks llheat-out --source --file parse.c")]
pub struct Blocks {
    #[command(flatten)]
    inputs: CountPaths,
    /// How to write the rows; dot and svg draw the hottest function chosen
    #[arg(long, default_value = "table")]
    format: BlockFormat,
    /// The order of the rows [default: work; share in a table of several programs; source for one function, or without a profile]
    #[arg(long, value_name = "KEY", value_parser = sort_keys::<BlockRow>())]
    sort: Option<String>,
    /// Decimal places of frequencies [default: 6; all in JSON and CSV]
    #[arg(long, value_name = "N")]
    precision: Option<u8>,
    /// Show each block's successors, with their probabilities
    #[arg(long)]
    edges: bool,
    /// Print the source files, with counts and loop trips in the margin
    #[arg(long, conflicts_with_all = ["conditions", "columns"])]
    source: bool,
    #[command(flatten)]
    rows: RowFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum BlockFormat {
    Table,
    Json,
    Csv,
    Markdown,
    Lines,
    Dot,
    Svg,
}

impl Blocks {
    pub fn run(&self, console: &mut Console) -> Outcome {
        if self.source && self.format != BlockFormat::Table {
            return Err(Diagnostic::usage("--source has only one format", "leave out --format"));
        }
        let detail = if self.source { Detail::Full } else { Detail::Blocks };
        let inputs = self.inputs.open(&[], &mut console.diagnostics);
        let counts = self.inputs.read(inputs, detail, &mut console.diagnostics)?;
        let (rows, selection) = (&*never_freed(counts.rows(block_rows)), self.rows.selection());
        let mut table = Table::new(rows);
        table.options = Options { precision: self.precision, edges: self.edges, ..table.options };
        table.select(&selection, &counts.programs, &mut console.diagnostics);
        let query = self.rows.query.query();
        table.filter(&query)?;
        let format = match self.format {
            _ if self.source => return list_sources(&table, rows, counts, &selection, console),
            BlockFormat::Dot | BlockFormat::Svg => return self.draw(&table, rows, console),
            BlockFormat::Table => Format::Table,
            BlockFormat::Json => Format::Json,
            BlockFormat::Csv => Format::Csv,
            BlockFormat::Markdown => Format::Markdown,
            BlockFormat::Lines => Format::Lines,
        };

        // One function reads best whole and in order, and estimates cannot rank functions.
        let is_one_function = table.rows.chunk_by(|a, b| is_same_function(a, b)).count() == 1;
        let is_in_order = is_one_function || table.rows.iter().all(|row| row.count.is_none());
        table.sort(self.sort.as_deref().or((!is_in_order).then(|| table.usual_key(format))));
        let top = format.top(self.rows.top.or(is_one_function.then_some(usize::MAX)));
        console.print(format, &query, |writer| table.write(top, writer))
    }

    /// Draws the hottest function that has a chosen row, with `all` of its blocks.
    fn draw(&self, table: &Table<BlockRow>, all: &[BlockRow], console: &mut Console) -> Outcome {
        let work = |rows: &[&BlockRow]| rows.iter().map(|row| row.work).sum::<IrInstructions>();
        let functions: Vec<_> = table.rows.chunk_by(|a, b| is_same_function(a, b)).collect();
        let Some([first, ..]) = functions.iter().copied().min_by(|a, b| work(b).compare(work(a)))
        else {
            let help = "`llheat functions` lists the names that --function takes";
            return Err(Diagnostic::error("there is no function to draw", help));
        };
        if let (name, count @ 2..) = (&first.site.function, functions.len()) {
            console.note(&format!(
                "drawing {name}, the hottest of {count} functions; --function chooses another"
            ));
        }
        let rows = all.chunk_by(is_same_function).find(|rows| is_same_function(&rows[0], first));
        let drawing = drawing::drawing(rows.unwrap_or_default(), table.options);
        let write = if self.format == BlockFormat::Dot {
            llheat_draw::write_dot
        } else {
            llheat_draw::write_svg
        };
        to_stdout(false, |out| write(&drawing, out)).map(|()| Status::DONE)
    }
}

fn is_same_function(a: &BlockRow, b: &BlockRow) -> bool {
    a.place.0 == b.place.0 && a.site.program == b.site.program
}

fn list_sources(
    blocks: &Table<BlockRow>,
    all: &[BlockRow],
    counts: &'static Counts,
    selection: &Selection,
    console: &mut Console,
) -> Outcome {
    let loops = counts.rows(loop_rows);
    let mut chosen = Table::new(&loops);
    // A function without loops is no mistake here.
    chosen.select(selection, &counts.programs, &mut Diagnostics::default());
    let mut loops = group_templates(chosen.rows.into_iter().cloned().collect());
    loops.sort_by_key(|row| (row.id.site.column, row.depth));

    let key = |site: &Site| {
        Some((site.program.clone(), site.file.clone()?))
            .filter(|_| selection.names_code() || !site.is_system)
    };
    let mut files: BTreeMap<_, (Vec<&BlockRow>, Vec<&LoopRow>)> = BTreeMap::new();
    let others: Vec<BlockRow> = all.iter().flat_map(BlockRow::in_other_files).collect();
    let mut others = Table::new(&others);
    others.select(selection, &counts.programs, &mut Diagnostics::default());
    for (key, row) in blocks
        .rows
        .iter()
        .copied()
        .chain(others.rows)
        .filter_map(|row| Some((key(&row.site)?, row)))
    {
        files.entry(key).or_default().0.push(row);
    }
    for (key, row) in loops.iter().filter_map(|row| Some((key(&row.id.site)?, row))) {
        files.entry(key).and_modify(|(_, loops)| loops.push(row));
    }
    if files.is_empty() {
        return Err(Diagnostic::error(
            "no block has a source line",
            "compile the IR with -g or -gline-tables-only",
        ));
    }
    let (mut listings, written) = (Vec::new(), counts.inputs.last_written());
    let of_program =
        |program: &'static Program| (&*program.name, Compiled::of_programs([program], written));
    let compiled: BTreeMap<_, _> = counts.programs.iter().map(of_program).collect();
    for ((program, path), (rows, loops)) in files {
        let compiled = compiled.get(&*program).and_then(|files| files.get(&*path));
        let text = source::Reader::default()
            .read(Path::new(&*path), compiled.unwrap_or(&Compiled::default()));
        let help = "--source needs each file as and where it was compiled; count again, or choose others with --file";
        let text =
            console.diagnostics.ok(text.map_err(|why| Diagnostic::error(why, help).about(&path)));
        listings.extend(text.map(|text| (text, rows, loops)));
    }
    let is_excerpt = !selection.function.is_empty();
    console.print(Format::Table, &Default::default(), |writer| {
        listings.iter().try_for_each(|(text, rows, loops)| {
            write_source(text, rows, loops, is_excerpt, blocks.options, writer.section()?)
        })
    })
}
