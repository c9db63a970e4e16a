//! The DWARF sections that positions need, unpacked once.

use std::convert::Infallible;
use std::sync::OnceLock;

use gimli::{Dwarf, DwarfSections, LittleEndian, SectionId};

use super::Slice;
use crate::Bytes;
use crate::elf::{Elf, ElfSection};

pub struct Sections {
    own: DwarfSections<Option<Bytes>>,
    supplement: Option<DwarfSections<Option<Bytes>>>,
    /// Only unpacked for a command that shows lines.
    line_section: Option<ElfSection>,
    lines: OnceLock<Option<Bytes>>,
}

impl Sections {
    pub fn read(file: &Elf, supplement: Option<&Elf>) -> Self {
        let name = |id: SectionId| Some(id.name());
        Self {
            own: load(file, name),
            supplement: supplement.map(|file| load(file, name)),
            line_section: file.section(".debug_line").cloned(),
            lines: OnceLock::new(),
        }
    }

    pub fn read_split(file: &Elf) -> Self {
        let own = load(file, SectionId::dwo_name);
        Self { own, supplement: None, line_section: None, lines: OnceLock::new() }
    }

    pub fn dwarf_with_lines(&self) -> Dwarf<Slice<'_>> {
        let lines = self.lines.get_or_init(|| self.line_section.as_ref()?.contents());
        Dwarf { debug_line: slice(lines).into(), ..self.dwarf() }
    }

    pub fn dwarf(&self) -> Dwarf<Slice<'_>> {
        self.own.borrow_with_sup(self.supplement.as_ref(), slice)
    }
}

fn load(file: &Elf, name: fn(SectionId) -> Option<&'static str>) -> DwarfSections<Option<Bytes>> {
    use SectionId::*;
    let Ok::<_, Infallible>(sections) = DwarfSections::load(|id| match id {
        // Variables, types and macros take much room, and say nothing of positions.
        DebugLoc | DebugLocLists | DebugTypes | DebugMacinfo | DebugMacro | DebugNames => Ok(None),
        DebugLine => Ok(None),
        _ => Ok(contents(file, name(id))),
    });
    sections
}

pub fn contents(file: &Elf, name: Option<&str>) -> Option<Bytes> {
    // Before they are linked, type units have sections of the same name, which come first.
    let mut sections = file.sections.iter().rev();
    sections.find(|section| Some(section.name.as_str()) == name)?.contents()
}

pub fn slice(bytes: &Option<Bytes>) -> Slice<'_> {
    Slice::new(bytes.as_deref().unwrap_or_default(), LittleEndian)
}
