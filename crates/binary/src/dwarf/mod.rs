//! Source positions and inline frames from DWARF.
//!
//! A compilation unit is read when an address in it is first asked for. It becomes two plain tables,
//! of scopes and of lines, which borrow nothing from the file. A call tree needs only the first.

mod lines;
mod routines;
mod scopes;
mod sections;
mod split;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use gimli::{DebugInfoOffset, Dwarf, EndianSlice, LittleEndian, UnitRef};
use rustc_hash::FxHashSet;

use self::lines::{Lines, Position};
use self::scopes::Scopes;
use self::sections::Sections;
use self::split::SplitFiles;
use crate::Search;
use crate::elf::Elf;

pub(crate) type Slice<'a> = EndianSlice<'a, LittleEndian>;

/// A function, inlined or not, and the position in it that was reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame<'a> {
    /// The linkage name where there is one, else the name in the source.
    pub symbol: Option<&'a str>,
    pub has_linkage_name: bool,
    pub file: Option<&'a str>,
    /// `None` also for code that the compiler made up, or merged from several lines.
    pub line: Option<u32>,
    pub column: Option<u32>,
    /// As stored: LLVM packs several numbers into it.
    pub discriminator: u32,
    /// The line on which the function's definition begins.
    pub function_line: Option<u32>,
}

pub(crate) struct DebugInfo {
    path: PathBuf,
    sections: Sections,
    split_files: SplitFiles,
    /// Every unit, in the order of the file.
    starts: Vec<DebugInfoOffset>,
    units: Vec<OnceLock<Unit>>,
    /// Sorted by address.
    ranges: Vec<(Range<u64>, DebugInfoOffset)>,
    warnings: Mutex<BTreeSet<String>>,
}

#[derive(Default)]
struct Unit {
    lines: OnceLock<Lines>,
    scopes: Scopes,
    is_from_gcc: bool,
}

impl DebugInfo {
    pub fn read(file: &Elf, recorded_path: &Path, search: &Search) -> Self {
        let sections = Sections::read(file, search.supplement(file).as_ref());
        let starts = unit_starts(&sections.dwarf());
        let mut ranges = unit_ranges(&sections.dwarf(), &starts);
        // The linker leaves the ranges of code that it dropped, and points them outside the code.
        ranges.retain(|(range, _)| !range.is_empty() && file.code_section(range.start).is_some());
        ranges.sort_by_key(|(range, _)| range.start);
        let info = Self {
            path: file.path.clone(),
            sections,
            split_files: SplitFiles::new(file, recorded_path, search),
            units: starts.iter().map(|_| OnceLock::new()).collect(),
            starts,
            ranges,
            warnings: Mutex::default(),
        };
        if info.starts.is_empty() {
            info.warn_of_damage("no unit can be read");
        }
        info
    }

    pub fn frames(&self, address: u64) -> Vec<Frame<'_>> {
        let Some((start, Unit { lines, scopes, .. })) = self.unit_at(address) else {
            return Vec::new();
        };
        let lines = lines.get_or_init(|| self.read_from(start, Lines::read));
        let frame = |position: Position| Frame {
            file: lines.file(position.file),
            line: Some(position.line).filter(|&line| line != 0),
            column: Some(position.column).filter(|&column| column != 0),
            discriminator: position.discriminator,
            ..Frame::default()
        };
        let mut position = lines.at(address);
        let mut frames = Vec::new();
        for (routine, call) in scopes.chain(address) {
            frames.push(Frame {
                symbol: routine.name.as_deref(),
                has_linkage_name: routine.has_linkage_name,
                function_line: routine.line,
                ..position.map(frame).unwrap_or_default()
            });
            position = call;
        }
        frames.extend(position.map(frame));
        frames
    }

    pub fn routines(&self, address: u64) -> impl Iterator<Item = Option<&str>> {
        let chain = self.unit_at(address).map(|(_, unit)| unit.scopes.chain(address));
        chain.into_iter().flatten().map(|(routine, _)| routine.name.as_deref())
    }

    pub fn is_from_gcc(&self, address: u64) -> bool {
        self.unit_at(address).is_some_and(|(_, unit)| unit.is_from_gcc)
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    fn warn(&self, warning: String) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).insert(warning);
    }

    fn warn_of_damage(&self, cause: &str) {
        let path = self.path.display();
        self.warn(format!(
            "{path} has damaged debug information ({cause}): some lines are missing"
        ));
    }

    fn unit_at(&self, address: u64) -> Option<(DebugInfoOffset, &Unit)> {
        let before = &self.ranges[..self.ranges.partition_point(|it| it.0.start <= address)];
        // Where the linker merged equal functions, several units claim the code: take the first.
        let nearest = before.chunk_by(|one, other| one.0.start == other.0.start).next_back()?;
        let (_, start) = nearest.iter().find(|(range, _)| range.contains(&address))?;
        let unit = &self.units[self.starts.binary_search(start).ok()?];
        Some((*start, unit.get_or_init(|| self.read_from(*start, |it| self.read_unit(it)))))
    }

    /// A damaged unit gives an empty table, and a warning.
    fn read_from<T: Default>(
        &self,
        start: DebugInfoOffset,
        read: impl FnOnce(UnitRef<Slice>) -> gimli::Result<T>,
    ) -> T {
        let dwarf = self.sections.dwarf();
        let unit = dwarf.unit_header(start).and_then(|header| dwarf.unit(header));
        let table = unit.and_then(|unit| read(unit.unit_ref(&dwarf)));
        table.inspect_err(|error| self.warn_of_damage(&error.to_string())).unwrap_or_default()
    }

    fn read_unit(&self, unit: UnitRef<Slice>) -> gimli::Result<Unit> {
        let split = self.split_files.scopes(unit, &self.sections).unwrap_or_else(|warning| {
            self.warn(warning);
            None
        });
        let scopes = split.map_or_else(|| Scopes::read(unit, &self.starts), Ok)?;
        let producer = unit.entry(unit.header.root_offset())?.attr_value(gimli::DW_AT_producer);
        let producer = producer.and_then(|producer| unit.attr_string(producer).ok());
        let is_from_gcc = producer.is_some_and(|producer| producer.starts_with(b"GNU"));
        Ok(Unit { lines: OnceLock::new(), scopes, is_from_gcc })
    }
}

fn unit_starts(dwarf: &Dwarf<Slice>) -> Vec<DebugInfoOffset> {
    let mut headers = dwarf.units();
    std::iter::from_fn(|| headers.next().ok()??.debug_info_offset()).collect()
}

/// The code of each unit: from GCC's index, or else from the unit itself, as clang writes none.
fn unit_ranges(
    dwarf: &Dwarf<Slice>,
    starts: &[DebugInfoOffset],
) -> Vec<(Range<u64>, DebugInfoOffset)> {
    let mut ranges = Vec::new();
    let mut headers = dwarf.debug_aranges.headers();
    while let Ok(Some(header)) = headers.next() {
        let mut entries = header.entries();
        while let Ok(Some(entry)) = entries.next() {
            ranges.push((entry.range().begin..entry.range().end, header.debug_info_offset()));
        }
    }
    let indexed: FxHashSet<_> = ranges.iter().map(|&(_, start)| start).collect();
    for &start in starts.iter().filter(|start| !indexed.contains(start)) {
        let Ok(unit) = dwarf.unit_header(start).and_then(|it| dwarf.unit(it)) else { continue };
        let Ok(mut own) = dwarf.unit_ranges(&unit) else { continue };
        while let Ok(Some(range)) = own.next() {
            ranges.push((range.begin..range.end, start));
        }
    }
    ranges
}

fn text(bytes: Slice) -> String {
    bytes.to_string_lossy().into_owned()
}
