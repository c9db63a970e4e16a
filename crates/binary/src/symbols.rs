//! The functions or variables of a symbol table, by address.

use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::{self, Sym64};

use crate::elf::{Elf, ElfSection};

/// How many symbols may lie inside a function and still leave it found: entry points in assembly.
const MAX_NESTED: usize = 16;

#[derive(Clone, Copy)]
struct Entry {
    start: u64,
    /// 0 where hand-written assembly gave none.
    size: u32,
    index: u32,
}

/// Names stay in the file, so that only the pages of those that are asked for are read.
pub struct Symbols {
    entries: Vec<Entry>,
}

/// A symbol table and the file that it is in.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    pub file: &'a Elf,
    pub section: &'a ElfSection,
}

impl<'a> Table<'a> {
    fn symbol(&self, index: u32) -> Option<&'a Sym64<LE>> {
        self.section.entries().get(index as usize)
    }

    /// The name without a version such as `@@GLIBC_2.34`.
    pub fn name(&self, index: u32) -> Option<&'a str> {
        let name = self.file.string(self.section.link, self.symbol(index)?.st_name.get(LE))?;
        name.split('@').next()
    }
}

impl Symbols {
    pub fn functions(table: Table) -> Self {
        Self::read(table, |symbol, index| {
            let home = table.file.sections.get(usize::from(symbol.st_shndx.get(LE).0));
            let in_code = home.is_some_and(|section| section.executable);
            in_code
                && match symbol.st_type() {
                    elf::STT_FUNC | elf::STT_GNU_IFUNC => true,
                    // `$x` and `$d` only tell code from data on ARM.
                    elf::STT_NOTYPE => {
                        table.name(index).is_some_and(|it| !it.starts_with(['$', '.']))
                    }
                    _ => false,
                }
        })
    }

    pub fn variables(table: Table) -> Self {
        Self::read(table, |symbol, _| symbol.st_type() == elf::STT_OBJECT)
    }

    fn read(table: Table, is_wanted: impl Fn(&Sym64<LE>, u32) -> bool) -> Self {
        let symbols = table.section.entries::<Sym64<LE>>().iter().zip(0..);
        let mut entries: Vec<Entry> = symbols
            .filter(|&(symbol, index)| is_wanted(symbol, index))
            .filter_map(|(symbol, index)| {
                let size = symbol.st_size.get(LE).try_into().ok()?;
                Some(Entry { start: symbol.st_value.get(LE), size, index })
            })
            .collect();
        entries.sort_unstable_by_key(|entry| (entry.start, entry.index));
        Self { entries }
    }

    /// The symbol whose stated size covers the address.
    pub fn covering<'a>(&self, table: Table<'a>, address: u64) -> Option<(Range<u64>, &'a str)> {
        let covers = |entry: &Entry| address - entry.start < u64::from(entry.size);
        let aliases =
            self.starts_up_to(address).take(MAX_NESTED).find(|it| it.iter().any(covers))?;
        let (entry, name) = best(table, aliases.iter().filter(|entry| covers(entry)))?;
        Some((entry.start..entry.start.saturating_add(entry.size.into()), name))
    }

    /// The last symbol before the address if it has no size, with the room up to the next one.
    pub fn unsized_before<'a>(
        &self,
        table: Table<'a>,
        address: u64,
    ) -> Option<(Range<u64>, &'a str)> {
        let aliases = self.starts_up_to(address).next()?;
        let (entry, name) = best(table, aliases.iter()).filter(|(entry, _)| entry.size == 0)?;
        let next = self.entries.get(self.entries.partition_point(|it| it.start <= address));
        Some((entry.start..next.map_or(u64::MAX, |next| next.start), name))
    }

    /// The symbols at or before an address, nearest first, with those of one address together.
    fn starts_up_to(&self, address: u64) -> impl Iterator<Item = &[Entry]> {
        let before = self.entries.partition_point(|entry| entry.start <= address);
        self.entries[..before].chunk_by(|one, other| one.start == other.start).rev()
    }
}

/// Chooses among the names of one function the one that people write: `free` before `cfree` and
/// `__libc_free`. Among mangled names it is the longest, as in perf.
fn best<'a, 'e>(
    table: Table<'a>,
    aliases: impl Iterator<Item = &'e Entry>,
) -> Option<(&'e Entry, &'a str)> {
    let named = aliases.filter_map(|entry| Some((entry, table.name(entry.index)?)));
    named.min_by_key(|(entry, name)| {
        let binding = table.symbol(entry.index).map(Sym64::st_bind);
        let (local, weak) = (binding == Some(elf::STB_LOCAL), binding == Some(elf::STB_WEAK));
        let length = if is_mangled(name) { usize::MAX - name.len() } else { name.len() };
        (entry.size == 0, local, name.starts_with('_'), weak, length)
    })
}

pub fn is_mangled(name: &str) -> bool {
    name.starts_with("_Z") || name.starts_with("_R")
}
