//! A program or library, with whatever files hold its symbols and debug information.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::code::EndlessCalls;
use crate::dwarf::{DebugInfo, Frame};
use crate::elf::{Architecture, Elf};
use crate::stubs::{self, Slots, Target};
use crate::symbols::{Symbols, Table, is_mangled};
use crate::unwind::EhFrames;
use crate::{Bytes, FileOffset, LinkAddress, OpenError, Search};

pub struct Binary {
    file: Elf,
    recorded_path: PathBuf,
    search: Search,
    debug_file: OnceLock<Option<Elf>>,
    symbols: OnceLock<Symbols>,
    variables: OnceLock<Symbols>,
    slots: Slots,
    eh_frames: EhFrames,
    debug_info: OnceLock<Option<DebugInfo>>,
    pub(crate) endless_calls: EndlessCalls,
}

/// A function in machine code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function<'a> {
    pub addresses: Range<LinkAddress>,
    /// The linkage name. `None` in stripped code, where only the bounds are known.
    pub symbol: Option<&'a str>,
    /// This is not `symbol` itself but the stub that jumps to it, written `symbol@plt`.
    pub is_stub: bool,
}

/// A section, in a form that an unwinder can keep.
#[derive(Clone)]
pub struct Section {
    pub addresses: Range<u64>,
    pub bytes: Bytes,
}

impl Binary {
    /// Finds the file that was mapped from `path`. Given a build id, it takes no other build.
    pub fn open(path: &Path, build_id: Option<&[u8]>, search: &Search) -> Result<Self, OpenError> {
        Ok(Self {
            file: search.binary(path, build_id)?,
            recorded_path: path.into(),
            search: search.clone(),
            debug_file: OnceLock::new(),
            symbols: OnceLock::new(),
            variables: OnceLock::new(),
            slots: Slots::default(),
            eh_frames: EhFrames::default(),
            debug_info: OnceLock::new(),
            endless_calls: EndlessCalls::default(),
        })
    }

    /// Where the file was found, which may be in a cache.
    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// Where the file was when it ran.
    pub fn recorded_path(&self) -> &Path {
        &self.recorded_path
    }

    pub fn architecture(&self) -> Architecture {
        self.file.architecture
    }

    pub fn link_address(&self, offset: FileOffset) -> Option<LinkAddress> {
        self.file.link_address(offset)
    }

    /// A section of the file or else of its debug file. Each call unpacks a compressed one anew.
    pub fn section(&self, name: &str) -> Option<Section> {
        let section = self.file.section(name).or_else(|| self.debug_file()?.section(name))?;
        Some(Section { addresses: section.addresses.clone(), bytes: section.contents()? })
    }

    pub fn has_section(&self, name: &str) -> bool {
        self.file.section(name).is_some()
    }

    /// The offset in `.eh_frame` of the last entry that begins at or before an address.
    pub fn eh_frame_entry(&self, LinkAddress(address): LinkAddress) -> Option<usize> {
        self.eh_frames.entry_before(&self.file, address)
    }

    pub fn code(&self, addresses: Range<LinkAddress>) -> Option<&[u8]> {
        self.file.loaded(addresses.start.0..addresses.end.0)
    }

    /// The function that holds an address. A symbol that merely comes before it is never taken.
    pub fn function_at(&self, LinkAddress(address): LinkAddress) -> Option<Function<'_>> {
        let function = |range: Range<u64>, symbol, is_stub| Function {
            addresses: LinkAddress(range.start)..LinkAddress(range.end),
            symbol,
            is_stub,
        };
        if let Some((range, name)) = self.symbol_covering(address) {
            return Some(function(range, Some(name), false));
        }
        if let Some((range, slot)) = stubs::stub_at(&self.file, address) {
            let symbol = self.symbol_in_slot(LinkAddress(slot));
            return Some(function(range, symbol, symbol.is_some()));
        }
        if let Some(range) = self.eh_frames.covering(&self.file, address) {
            let label =
                self.label_before(range.start).filter(|(room, _)| room.start == range.start);
            return Some(function(range, label.map(|(_, name)| name), false));
        }
        // Only in a full table is the next symbol sure to be the next function.
        self.symbol_table().filter(|table| table.section.name == ".symtab")?;
        let (room, name) = self.label_before(address)?;
        let section = self.file.code_section(room.start)?;
        let range = room.start..room.end.min(section.addresses.end);
        let has_own_bounds = self.eh_frames.covering(&self.file, room.start).is_some();
        (range.contains(&address) && !has_own_bounds).then(|| function(range, Some(name), false))
    }

    pub fn function_starting_at(&self, address: LinkAddress) -> Option<Function<'_>> {
        self.file.code_section(address.0)?;
        self.function_at(address).filter(|function| function.addresses.start == address)
    }

    /// The symbol of the variable that holds an address.
    pub(crate) fn variable_at(&self, LinkAddress(address): LinkAddress) -> Option<&str> {
        let table = self.symbol_table()?;
        let variables = self.variables.get_or_init(|| Symbols::variables(table));
        variables.covering(table, address).map(|(_, name)| name)
    }

    /// The address in this file that the loader writes at a place.
    pub(crate) fn relocated(&self, place: u64) -> Option<u64> {
        self.slots.own_address(&self.file, place)
    }

    /// The function whose address the loader puts into a slot of the global offset table.
    pub fn symbol_in_slot(&self, LinkAddress(slot): LinkAddress) -> Option<&str> {
        match self.slots.target(&self.file, slot)? {
            Target::Imported(name) => Some(name),
            Target::Own(address) => {
                let (range, name) = self.symbol_covering(address)?;
                (range.start == address).then_some(name)
            }
        }
    }

    pub fn has_debug_info(&self) -> bool {
        self.dwarf_file().is_some()
    }

    /// The source positions of an instruction: first the innermost inlined function, last the one
    /// that holds the code. Empty without debug information. For a return address, ask for the
    /// byte before it.
    pub fn frames(&self, address: LinkAddress) -> Vec<Frame<'_>> {
        let mut frames = self.debug_info().map(|info| info.frames(address.0)).unwrap_or_default();
        // Line tables alone describe a function only if something was inlined into it, and then
        // without its linkage name.
        if let Some(outermost) = frames.last_mut().filter(|frame| !frame.has_linkage_name) {
            let symbol = self.symbol_covering(address.0).map(|(_, name)| name);
            outermost.symbol = symbol.filter(|it| is_mangled(it)).or(outermost.symbol).or(symbol);
        }
        frames
    }

    /// The lines of a stretch of one function's code, each as the first of `frames` has it.
    pub fn lines(&self, code: &Range<LinkAddress>) -> impl Iterator<Item = u32> {
        self.debug_info().map(|info| info.lines(code.start.0..code.end.0)).into_iter().flatten()
    }

    /// The names in the debug information for `frames`, without the cost of reading line tables.
    pub fn routines(&self, address: LinkAddress) -> impl Iterator<Item = Option<&str>> {
        self.debug_info().into_iter().flat_map(move |info| info.routines(address.0))
    }

    /// The MD5 of a source file, from each unit that `frames` has read so far.
    pub fn checksums(&self, file: &str) -> impl Iterator<Item = u128> {
        self.debug_info().into_iter().flat_map(move |info| info.checksums(file))
    }

    pub(crate) fn is_from_gcc(&self, address: LinkAddress) -> bool {
        self.debug_info().is_some_and(|info| info.is_from_gcc(address.0))
    }

    /// What has kept `frames` from answering in full so far, such as a missing `.dwo` file.
    pub fn warnings(&self) -> Vec<String> {
        self.debug_info.get().and_then(Option::as_ref).map(DebugInfo::warnings).unwrap_or_default()
    }

    fn debug_info(&self) -> Option<&DebugInfo> {
        let read = || Some(DebugInfo::read(self.dwarf_file()?, &self.recorded_path, &self.search));
        self.debug_info.get_or_init(read).as_ref()
    }

    fn debug_file(&self) -> Option<&Elf> {
        let find = || self.search.debug_file(&self.file, &self.recorded_path);
        self.debug_file.get_or_init(find).as_ref()
    }

    fn dwarf_file(&self) -> Option<&Elf> {
        let has_dwarf = |file: &&Elf| file.section(".debug_info").is_some();
        Some(&self.file).filter(has_dwarf).or_else(|| self.debug_file().filter(has_dwarf))
    }

    fn symbol_table<'a>(&'a self) -> Option<Table<'a>> {
        let table = |file: &'a Elf, name| Some(Table { file, section: file.section(name)? });
        table(&self.file, ".symtab")
            .or_else(|| table(self.debug_file()?, ".symtab"))
            .or_else(|| table(&self.file, ".dynsym"))
    }

    fn symbol_covering(&self, address: u64) -> Option<(Range<u64>, &str)> {
        let table = self.symbol_table()?;
        self.symbols.get_or_init(|| Symbols::functions(table)).covering(table, address)
    }

    fn label_before(&self, address: u64) -> Option<(Range<u64>, &str)> {
        let table = self.symbol_table()?;
        self.symbols.get_or_init(|| Symbols::functions(table)).unsized_before(table, address)
    }
}
