//! A unit's line table.

use std::ops::Range;
use std::path::PathBuf;

use gimli::{ColumnType, LineProgramHeader, UnitRef};

use super::allowance::{Allowance, Damage, ENTRY_BYTES};
use super::{Slice, text};

/// A line or column of 0 is unknown.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    pub discriminator: u32,
}

/// Rows for adjoining instructions.
struct Sequence {
    addresses: Range<u64>,
    rows: Range<usize>,
}

#[derive(Default)]
pub struct Lines {
    files: Vec<Option<String>>,
    /// The MD5 of each file. DWARF has it for all of them or for none.
    checksums: Vec<u128>,
    rows: Vec<(u64, Position)>,
    sequences: Vec<Sequence>,
}

impl Lines {
    pub fn read(unit: UnitRef<Slice>, allowance: &Allowance) -> Result<Self, Damage> {
        let Some(program) = unit.line_program.clone() else { return Ok(Self::default()) };
        let mut lines = Self::default();
        let mut program = program.rows();
        let mut first = 0;
        while let Some((_, row)) = program.next_row()? {
            allowance.spend(size_of::<(u64, Position)>())?;
            if !row.end_sequence() {
                let position = Position {
                    file: row.file_index() as u32,
                    line: row.line().map_or(0, |line| line.get() as u32),
                    column: match row.column() {
                        ColumnType::Column(column) => column.get() as u32,
                        ColumnType::LeftEdge => 0,
                    },
                    discriminator: row.discriminator() as u32,
                };
                lines.rows.push((row.address(), position));
                continue;
            }
            match lines.rows.get(first) {
                // Code that the linker dropped is left at address 0.
                Some(&(start, _)) if start != 0 && start < row.address() => {
                    let rows = first..lines.rows.len();
                    lines.sequences.push(Sequence { addresses: start..row.address(), rows });
                }
                _ => lines.rows.truncate(first),
            }
            first = lines.rows.len();
        }
        lines.rows.shrink_to_fit();
        lines.sequences.sort_by_key(|sequence| sequence.addresses.start);
        lines.sequences.dedup_by_key(|sequence| sequence.addresses.start);
        let header = program.header();
        for index in 0..=header.file_names().len() {
            let path = path(unit, header, index);
            allowance.spend(ENTRY_BYTES + path.as_ref().map_or(0, String::len))?;
            lines.files.push(path);
            let file = header.file(index as u64).filter(|_| header.file_has_md5());
            lines.checksums.extend(file.map(|file| u128::from_be_bytes(*file.md5())));
        }
        Ok(lines)
    }

    pub fn at(&self, address: u64) -> Option<Position> {
        self.rows_from(address)?.first().map(|row| row.1)
    }

    /// Those of a stretch of one function's code.
    pub fn within(&self, Range { start, end }: Range<u64>) -> impl Iterator<Item = Position> {
        let rows = self.rows_from(start).unwrap_or_default();
        // Of several rows for one address, the last holds.
        let last = rows.chunk_by(|a, b| a.0 == b.0).filter_map(<[_]>::last);
        last.take_while(move |row| row.0 < end).map(|row| row.1)
    }

    /// The row for `address`, and the rest of its sequence.
    fn rows_from(&self, address: u64) -> Option<&[(u64, Position)]> {
        let before = self.sequences.partition_point(|it| it.addresses.start <= address);
        let sequence = self.sequences[..before].last().filter(|it| address < it.addresses.end)?;
        let rows = &self.rows[sequence.rows.clone()];
        Some(&rows[rows.partition_point(|&(start, _)| start <= address).checked_sub(1)?..])
    }

    pub fn checksum(&self, path: &str) -> Option<u128> {
        self.checksums
            .get(self.files.iter().position(|file| file.as_deref() == Some(path))?)
            .copied()
    }

    pub fn file(&self, index: u32) -> Option<&str> {
        self.files.get(index as usize)?.as_deref()
    }
}

fn path<'d>(
    unit: UnitRef<Slice<'d>>,
    header: &LineProgramHeader<Slice<'d>>,
    index: usize,
) -> Option<String> {
    let file = header.file(index as u64)?;
    // An absolute part replaces what came before it. Folder 0 is the compiler's own.
    let mut path = PathBuf::from(unit.comp_dir.map(text).unwrap_or_default());
    if let Some(folder) = file.directory(header) {
        let folder = text(unit.attr_string(folder).ok()?);
        if file.directory_index() == 0 { path = folder.into() } else { path.push(folder) }
    }
    path.push(text(unit.attr_string(file.path_name()).ok()?));
    path.into_os_string().into_string().ok()
}
