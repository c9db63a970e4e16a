//! `llheat blocks`: as a table, as a picture of one function, or in the margin of the source.

mod source;

use std::cmp::Ordering;

use clap::{Args, ValueEnum};
use llheat_analysis::{BlockRow, IrInstructions, Rate};
use llheat_ir::Detail;
use llheat_report::{Options, graph};

use crate::arguments::{Format, Inputs, Selection};
use crate::failure::{self, Failure, Status};
use crate::found::{Found, falling};
use crate::output::to_stdout;

#[derive(Args)]
pub struct Blocks {
    #[command(flatten)]
    pub inputs: Inputs,
    /// How to write the rows; dot and svg draw the hottest function chosen
    #[arg(long, default_value = "table")]
    pub format: BlockFormat,
    /// The order of the rows [default: work; source for one function, or without a profile]
    #[arg(long, value_name = "KEY")]
    pub sort: Option<BlockKey>,
    /// Decimal places of frequencies [default: 6; all in JSON and CSV]
    #[arg(long, value_name = "N")]
    pub precision: Option<u8>,
    /// Show each block's successors, with their probabilities
    #[arg(long, alias = "probabilities")]
    pub edges: bool,
    /// Print the source files, with counts and loop trips in the margin
    #[arg(long)]
    pub source: bool,
    #[command(flatten)]
    pub selection: Selection,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum BlockFormat {
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
    Dot,
    Svg,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum BlockKey {
    Work,
    Share,
    Count,
    Frequency,
    #[value(alias = "name")]
    Function,
    #[value(alias = "file", alias = "line", alias = "program")]
    Source,
}

pub fn run(arguments: &Blocks) -> Result<Status, Failure> {
    let Blocks { inputs, selection, format, sort, precision, edges, source } = arguments;
    if *source && *format != BlockFormat::Table {
        return Err(Failure::usage("--source has only one format", "leave out --format"));
    }
    let detail = if *source { Detail::Full } else { Detail::Blocks };
    let Some(mut found) = Found::read(inputs, detail, selection, llheat_analysis::block_rows)
    else {
        return Ok(Status::FAILED);
    };
    let options = Options { precision: *precision, edges: *edges };
    let format = match format {
        _ if *source => return source::list(found, selection, options),
        BlockFormat::Dot | BlockFormat::Svg => return draw(found, *format, options),
        BlockFormat::Table => Format::Table,
        BlockFormat::Json => Format::Json,
        BlockFormat::Csv => Format::Csv,
        BlockFormat::Markdown => Format::Markdown,
    };

    // One function reads best whole and in order, and estimates cannot rank functions.
    let is_one_function = found.rows.chunk_by(is_same_function).count() == 1;
    let is_in_order = is_one_function || found.rows.iter().all(|row| row.count.is_none());
    let key = sort.unwrap_or(if is_in_order { BlockKey::Source } else { BlockKey::Work });
    found.rows.sort_by(|a, b| compare(key, a, b));
    let top = selection.top.or(is_one_function.then_some(usize::MAX));
    found.print(format, top, options, |_, _| Ok(()))
}

fn is_same_function(a: &BlockRow, b: &BlockRow) -> bool {
    a.place.0 == b.place.0 && a.site.program == b.site.program
}

/// Rows come in the order of the IR, and keep it where they tie.
fn compare(key: BlockKey, a: &BlockRow, b: &BlockRow) -> Ordering {
    match key {
        BlockKey::Work => b.work.compare(a.work),
        BlockKey::Share => falling(a.share, b.share),
        BlockKey::Count => b.count.cmp(&a.count),
        BlockKey::Frequency => falling(a.frequency.map(Rate::log10), b.frequency.map(Rate::log10)),
        BlockKey::Function => a.site.function.cmp(&b.site.function),
        BlockKey::Source => Ordering::Equal,
    }
}

/// Draws the hottest function that has a chosen row, with all of its blocks.
fn draw(found: Found<BlockRow>, format: BlockFormat, options: Options) -> Result<Status, Failure> {
    found.warn();
    let work = |rows: &[BlockRow]| rows.iter().map(|row| row.work).sum::<IrInstructions>();
    let functions: Vec<&[BlockRow]> = found.rows.chunk_by(is_same_function).collect();
    let Some([first, ..]) = functions.iter().copied().min_by(|a, b| work(b).compare(work(a)))
    else {
        return Err(Failure::new(
            "there is no function to draw",
            "`llheat functions` lists the names that --function takes",
        ));
    };
    if functions.len() > 1 {
        let (name, count) = (&first.site.function, functions.len());
        failure::progress(&format!(
            "drawing {name}, the hottest of {count} functions; --function chooses another"
        ));
    }
    let program = found.programs.iter().filter(|program| *program.name == *first.site.program);
    let rows: Vec<_> = program
        .flat_map(llheat_analysis::block_rows)
        .filter(|row| is_same_function(row, first))
        .collect();
    let drawing = llheat_report::drawing(&rows, options);
    let write = if format == BlockFormat::Dot { graph::write_dot } else { graph::write_svg };
    to_stdout(false, |out| write(&drawing, out))?;
    Ok(found.reader.status)
}
