//! Source files, and each program's counts for their lines.

use std::collections::{BTreeMap, BTreeSet};

use llheat_analysis::{BlockRow, Rate};
use llheat_model::short_names;
use llheat_model::text;
use llheat_report::source::{Heat, heat_by_line};
use serde::Serialize;

use super::excerpt::{self, Stretch};
use super::index::Index;
use crate::limits::{SOURCE_BYTES, WHOLE_FILE_LINES};
use crate::values::{Count, Text};
use crate::{Notes, Topic};

/// Gives the file at a path, or a few words on why it cannot.
pub type ReadSource<'a> = &'a dyn Fn(&str) -> Result<String, String>;

#[derive(Serialize)]
pub struct File {
    path: Text,
    /// As little of the path as tells it from the others.
    name: Text,
    /// Of the whole file, if it was read.
    length: Option<usize>,
    stretches: Vec<Stretch>,
    /// Why its text is missing.
    caveat: Option<Text>,
}

/// One file in one program.
#[derive(Serialize)]
pub struct Listing {
    program: usize,
    file: usize,
    #[serde(skip)]
    is_system: bool,
    #[serde(skip)]
    is_hidden: bool,
    share: Option<f64>,
    /// The number, count, frequency and quality of each line that has code. The frequency is given
    /// only where the count is not known.
    lines: Vec<(u32, Option<Count>, Option<f64>, &'static str)>,
}

/// What the programs did in one file.
#[derive(Default)]
struct Use {
    last_line: u32,
    /// The lines that ran, or may have run.
    wanted: BTreeSet<u32>,
    is_system: bool,
}

/// Gives a file for each path of `index`. Listings come with the largest share first, and hidden
/// library code last.
pub fn collect(
    blocks: &[&[BlockRow]],
    index: &Index,
    read: Option<ReadSource>,
    notes: &mut Notes,
) -> (Vec<File>, Vec<Listing>) {
    let listings = listings(blocks, index);
    let uses = uses(&listings, index);
    let names = short_names(&index.paths);
    let mut files: Vec<File> = index.paths.iter().zip(names).map(File::unread).collect();
    let Some(read) = read else {
        let note = "Source text is left out, as --no-source asked.";
        notes.add(Topic::Source, note);
        files.iter_mut().for_each(|file| file.caveat = Some(Text::from(note)));
        return (files, listings);
    };
    let mut is_read = vec![false; files.len()];
    let (mut room, mut libraries_lacking) = (SOURCE_BYTES, 0);
    for &Listing { file: at, .. } in &listings {
        if std::mem::replace(&mut is_read[at], true) {
            continue;
        }
        let (path, file) = (index.paths[at], &mut files[at]);
        let filled = read(path).and_then(|text| file.fill(&text, &uses[at], &mut room));
        let caveat = filled.err().map(|why| format!("The text of {path} is left out: {why}."));
        match &caveat {
            Some(_) if uses[at].is_system => libraries_lacking += 1,
            Some(caveat) => notes.add(Topic::Source, caveat),
            None => {}
        }
        file.caveat = caveat.map(Text::from);
    }
    if libraries_lacking > 0 {
        let count = text::counted(libraries_lacking, "library files");
        notes.add(Topic::Source, format!("The text of {count} is left out. Each says why."));
    }
    note_excerpts(&files, notes);
    (files, listings)
}

fn listings(blocks: &[&[BlockRow]], index: &Index) -> Vec<Listing> {
    let mut by_file: BTreeMap<_, Vec<&BlockRow>> = BTreeMap::new();
    let others: Vec<BlockRow> =
        blocks.iter().copied().flatten().flat_map(BlockRow::in_other_files).collect();
    for row in blocks.iter().copied().flatten().chain(&others) {
        if let Some(file) = index.file(&row.site) {
            by_file.entry((index.program(&row.site), file)).or_default().push(row);
        }
    }
    let line = |(line, Heat { count, frequency, quality }): (u32, Heat)| {
        let frequency = frequency.filter(|_| count.is_none()).map(Rate::to_f64);
        (line, count.map(Count::from), frequency, quality.name())
    };
    let listing = |((program, file), rows): (_, Vec<&BlockRow>)| Listing {
        program,
        file,
        is_system: rows[0].site.is_system,
        is_hidden: index.is_hidden(&rows[0].site),
        share: rows.iter().filter_map(|row| row.share).reduce(|sum, share| sum + share),
        lines: heat_by_line(&rows).into_iter().filter(|(line, _)| *line > 0).map(line).collect(),
    };
    let mut listings: Vec<Listing> = by_file.into_iter().map(listing).collect();
    listings.retain(|listing| !listing.lines.is_empty());
    listings.sort_by(|a, b| b.share.unwrap_or(0.0).total_cmp(&a.share.unwrap_or(0.0)));
    listings.sort_by_key(|listing| listing.is_hidden);
    listings
}

fn uses(listings: &[Listing], index: &Index) -> Vec<Use> {
    let mut uses: Vec<Use> = index.paths.iter().map(|_| Use::default()).collect();
    for listing in listings {
        let used = &mut uses[listing.file];
        used.is_system = listing.is_system;
        used.last_line = used.last_line.max(listing.lines.last().map_or(0, |line| line.0));
        let ran = listing.lines.iter().filter(|(_, count, ..)| *count != Some(Count(0)));
        used.wanted.extend(ran.map(|line| line.0));
    }
    uses
}

impl File {
    fn unread((path, name): (&&str, String)) -> Self {
        let (path, name) = (Text::from(path), Text::from(name));
        Self { path, name, length: None, stretches: Vec::new(), caveat: None }
    }

    /// Takes the bytes that it keeps from `room`. The error says why it keeps none.
    fn fill(&mut self, text: &str, used: &Use, room: &mut usize) -> Result<(), String> {
        let lines: Vec<&str> = text.lines().collect();
        if used.last_line as usize > lines.len() {
            return Err("it has changed since it was compiled".into());
        }
        let stretches = match lines.len() {
            ..=WHOLE_FILE_LINES if !used.is_system && !used.wanted.is_empty() => {
                vec![Stretch::new(1, &lines)]
            }
            _ => excerpt::around(&lines, used.wanted.iter().copied()),
        };
        *room = room.checked_sub(stretches.iter().map(Stretch::bytes).sum()).ok_or_else(|| {
            format!("a page holds {} MiB of source, the hottest files first", SOURCE_BYTES >> 20)
        })?;
        (self.length, self.stretches) = (Some(lines.len()), stretches);
        Ok(())
    }
}

fn note_excerpts(files: &[File], notes: &mut Notes) {
    let kept = |file: &File| file.stretches.iter().map(Stretch::line_count).sum::<usize>();
    let gaps = files.iter().filter_map(|file| Some(file.length? - kept(file)));
    let gaps: Vec<usize> = gaps.filter(|&lines| lines > 0).collect();
    if !gaps.is_empty() {
        let note = format!(
            "Lines far from any code that ran are left out of library files, of files that never \
             ran and of files over {} lines: {} in {}.",
            text::number(WHOLE_FILE_LINES as u64),
            text::counted(gaps.iter().sum(), "lines"),
            text::counted(gaps.len(), "files"),
        );
        notes.add(Topic::Source, note);
    }
}
