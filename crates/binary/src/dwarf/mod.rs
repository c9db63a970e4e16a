//! Source positions and inline frames from DWARF.
//!
//! A compilation unit is read when an address in it is first asked for. It becomes two plain tables,
//! of scopes and of lines, which borrow nothing from the file. A call tree needs only the first.

mod allowance;
pub mod inlined;
mod lines;
mod root;
mod routines;
mod scopes;
mod sections;
mod split;
mod units;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use gimli::{DebugInfoOffset, EndianSlice, LittleEndian};

use self::allowance::{Allowance, Damage};
use self::lines::{Lines, Position};
use self::root::unit_without_lines;
use self::scopes::Scopes;
use self::sections::Sections;
use self::split::SplitFiles;
use self::units::{Index, unit_starts};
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
    index: Index,
    /// As in the index.
    units: Vec<OnceLock<Box<Unit>>>,
    allowance: Allowance,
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
        let (supplement, allowance) = (search.supplement(file), Allowance::new());
        supplement.iter().chain([file]).for_each(|file| allowance.add(&file.bytes));
        let sections = Sections::read(file, supplement.as_ref());
        let (index, damage) = match Index::read(file, &sections.dwarf(), &allowance) {
            Ok(index) if index.starts.is_empty() => (index, Some("no unit can be read".into())),
            Ok(index) => (index, None),
            Err(damage) => (Index::default(), Some(damage.to_string())),
        };
        let info = Self {
            path: file.path.clone(),
            sections,
            split_files: SplitFiles::new(file, recorded_path, search),
            units: index.starts.iter().map(|_| OnceLock::new()).collect(),
            index,
            allowance,
            warnings: Mutex::default(),
        };
        damage.inspect(|cause| info.warn_of_damage(cause));
        info
    }

    pub fn frames(&self, address: u64) -> Vec<Frame<'_>> {
        let Some((start, Unit { lines, scopes, .. })) = self.unit_at(address) else {
            return Vec::new();
        };
        let lines = lines.get_or_init(|| self.or_empty(self.read_lines(start)));
        let frame = |position: Position| Frame {
            file: lines.file(position.file),
            line: Some(position.line).filter(|&line| line != 0),
            column: Some(position.column).filter(|&column| column != 0),
            discriminator: position.discriminator,
            ..Frame::default()
        };
        let mut position = lines.at(address);
        let mut frames = Vec::new();
        for (_, routine, call) in scopes.outwards(address) {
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

    pub fn lines(&self, code: Range<u64>) -> impl Iterator<Item = u32> {
        let positions = self.unit_at(code.start).map(|(start, unit)| {
            unit.lines.get_or_init(|| self.or_empty(self.read_lines(start))).within(code)
        });
        positions.into_iter().flatten().map(|at| at.line).filter(|&line| line != 0)
    }

    pub fn routines(&self, address: u64) -> impl Iterator<Item = Option<&str>> {
        let chain = self.unit_at(address).map(|(_, unit)| unit.scopes.outwards(address));
        chain.into_iter().flatten().map(|(_, routine, _)| routine.name.as_deref())
    }

    pub fn checksums(&self, file: &str) -> impl Iterator<Item = u128> {
        self.units.iter().filter_map(move |unit| unit.get()?.lines.get()?.checksum(file))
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
            "{path} has damaged debug information ({cause}): some lines and inlined calls are missing"
        ));
    }

    fn unit_at(&self, address: u64) -> Option<(DebugInfoOffset, &Unit)> {
        let at = self.index.holding(address)?;
        let start = self.index.starts[at];
        let read = || Box::new(self.or_empty(self.read_unit(start)));
        Some((start, self.units[at].get_or_init(read)))
    }

    /// A damaged unit gives an empty table, and a warning.
    fn or_empty<T: Default>(&self, table: Result<T, Damage>) -> T {
        table.inspect_err(|error| self.warn_of_damage(&error.to_string())).unwrap_or_default()
    }

    fn read_lines(&self, start: DebugInfoOffset) -> Result<Lines, Damage> {
        let dwarf = self.sections.dwarf_with_lines();
        Lines::read(dwarf.unit(dwarf.unit_header(start)?)?.unit_ref(&dwarf), &self.allowance)
    }

    fn read_unit(&self, start: DebugInfoOffset) -> Result<Unit, Damage> {
        let dwarf = self.sections.dwarf();
        let unit = unit_without_lines(&dwarf, start)?;
        let unit = unit.unit_ref(&dwarf);
        let split = self.split_files.scopes(unit, &self.allowance);
        let split = split.unwrap_or_else(|warning| {
            self.warn(warning);
            None
        });
        let scopes =
            split.map_or_else(|| Scopes::read(unit, &self.index.starts, &self.allowance), Ok)?;
        let producer = unit.entry(unit.header.root_offset())?.attr_value(gimli::DW_AT_producer);
        let producer = producer.and_then(|producer| unit.attr_string(producer).ok());
        let is_from_gcc = producer.is_some_and(|producer| producer.starts_with(b"GNU"));
        Ok(Unit { lines: OnceLock::new(), scopes, is_from_gcc })
    }
}

fn text(bytes: Slice) -> String {
    bytes.to_string_lossy().into_owned()
}
