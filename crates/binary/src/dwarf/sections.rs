//! The DWARF sections that positions need, unpacked once.

use std::convert::Infallible;

use gimli::{Dwarf, DwarfSections, LittleEndian, SectionId};

use super::Slice;
use crate::elf::{Bytes, Elf};

pub struct Sections {
    own: DwarfSections<Option<Bytes>>,
    supplement: Option<DwarfSections<Option<Bytes>>>,
}

impl Sections {
    pub fn read(file: &Elf, supplement: Option<&Elf>) -> Self {
        let name = |id: SectionId| Some(id.name());
        Self { own: load(file, name), supplement: supplement.map(|file| load(file, name)) }
    }

    pub fn read_split(file: &Elf) -> Self {
        Self { own: load(file, SectionId::dwo_name), supplement: None }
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
