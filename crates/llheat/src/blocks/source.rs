//! `llheat blocks --source`: the source files, with counts in the margin.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::{fs, io};

use llheat_analysis::{BlockRow, LoopRow, Site};
use llheat_report::Options;

use crate::arguments::Selection;
use crate::failure::{self, Failure, Status};
use crate::found::Found;
use crate::inputs::text;
use crate::output::to_stdout;
use crate::selection;

/// The largest amalgamated sources have a few dozen.
const MAX_SOURCE_MEGABYTES: u64 = 256;

/// By program and path.
type Files<'a> = BTreeMap<(Arc<str>, String), (Vec<&'a BlockRow>, Vec<&'a LoopRow>)>;

pub fn list(
    mut found: Found<BlockRow>,
    selection: &Selection,
    options: Options,
) -> Result<Status, Failure> {
    let mut loops: Vec<LoopRow> =
        found.programs.iter().flat_map(llheat_analysis::loop_rows).collect();
    selection::filter(&mut loops, selection);
    let mut loops = llheat_analysis::group_templates(loops);
    loops.sort_by_key(|row| (row.site.column, row.depth));
    let files = by_file(&found.rows, &loops, selection);
    found.warn();
    if files.is_empty() {
        return Err(Failure::new(
            "no block has a source line",
            "compile the IR with -g or -gline-tables-only",
        ));
    }

    to_stdout(true, |out| {
        for (at, ((_, path), (rows, loops))) in files.iter().enumerate() {
            let source = match read(path) {
                Ok(source) => source,
                Err(error) => {
                    let help =
                        "--source reads each file where it was compiled; --file chooses others";
                    found.reader.fail(Failure::new(format!("{path}: {error}"), help));
                    continue;
                }
            };
            let last_line = rows.iter().flat_map(|row| &row.lines).max();
            if last_line.is_some_and(|&last| last as usize > source.lines().count()) {
                failure::warn(&format!(
                    "{path} has changed since it was compiled, so the counts may stand at wrong lines"
                ));
            }
            out.write_all(if at == 0 { b"" } else { b"\n" })?;
            llheat_report::write_source(
                &source,
                rows,
                loops,
                !selection.function.is_empty(),
                options,
                out,
            )?;
        }
        Ok(())
    })?;
    Ok(found.reader.status)
}

/// Without a filter, only the user's own files.
fn by_file<'a>(blocks: &'a [BlockRow], loops: &'a [LoopRow], selection: &Selection) -> Files<'a> {
    let is_chosen = !selection.file.is_empty() || !selection.function.is_empty();
    let key = |site: &Site| {
        Some((site.program.clone(), site.file.clone()?)).filter(|_| is_chosen || !site.is_system)
    };
    let mut files = Files::new();
    for (key, row) in blocks.iter().filter_map(|row| Some((key(&row.site)?, row))) {
        files.entry(key).or_default().0.push(row);
    }
    for (key, row) in loops.iter().filter_map(|row| Some((key(&row.site)?, row))) {
        files.entry(key).and_modify(|(_, loops)| loops.push(row));
    }
    files
}

/// The path comes from debug information, which may name a pipe such as /dev/stdin.
fn read(path: &str) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > MAX_SOURCE_MEGABYTES << 20 {
        return Err(io::Error::other(format!(
            "not a plain file of at most {MAX_SOURCE_MEGABYTES} MB"
        )));
    }
    Ok(String::from_utf8_lossy(&text::decode(&fs::read(path)?)).into_owned())
}
