//! Follows references from a piece of code to the entries that name its function.

use std::cell::OnceCell;
use std::rc::Rc;

use gimli::{AttributeValue, DebugInfoOffset, Unit, UnitOffset, UnitRef};
use rustc_hash::FxHashMap;

use super::allowance::{Allowance, Damage, ENTRY_BYTES};
use super::root::unit_without_lines;
use super::{Slice, text, unit_starts};

/// From code to its abstract function to its declaration is two steps; link-time optimisation adds some.
const MAX_REFERENCES: usize = 8;

/// A function of the source.
#[derive(Default)]
pub struct Routine {
    pub name: Option<String>,
    pub has_linkage_name: bool,
    pub line: Option<u32>,
}

/// Where an entry is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reference {
    Unit(UnitOffset),
    File(DebugInfoOffset),
    Supplement(DebugInfoOffset),
}

impl Reference {
    pub fn of(value: AttributeValue<Slice>) -> Option<Self> {
        match value {
            AttributeValue::UnitRef(offset) => Some(Self::Unit(offset)),
            AttributeValue::DebugInfoRef(offset) => Some(Self::File(offset)),
            AttributeValue::DebugInfoRefSup(offset) => Some(Self::Supplement(offset)),
            _ => None,
        }
    }

    /// The same place as seen from outside the unit that refers to it.
    fn outside(self, unit: &Unit<Slice>, in_supplement: bool) -> Option<Self> {
        let offset = match self {
            Self::Unit(offset) if offset.is_in_bounds(&unit.header) => {
                offset.to_debug_info_offset(&unit.header)?
            }
            Self::Unit(_) => return None,
            Self::File(offset) => offset,
            Self::Supplement(_) => return Some(self),
        };
        Some(if in_supplement { Self::Supplement(offset) } else { Self::File(offset) })
    }
}

/// The routines that one unit refers to.
pub struct Routines<'a, 'd> {
    home: UnitRef<'a, Slice<'d>>,
    starts: &'a [DebugInfoOffset],
    supplement_starts: OnceCell<Vec<DebugInfoOffset>>,
    other_units: FxHashMap<(bool, DebugInfoOffset), Rc<Unit<Slice<'d>>>>,
    indices: FxHashMap<Reference, u32>,
    pub found: Vec<Routine>,
}

impl<'a, 'd> Routines<'a, 'd> {
    pub fn new(home: UnitRef<'a, Slice<'d>>, starts: &'a [DebugInfoOffset]) -> Self {
        Self {
            home,
            starts,
            supplement_starts: OnceCell::new(),
            other_units: FxHashMap::default(),
            indices: FxHashMap::default(),
            found: Vec::new(),
        }
    }

    /// The index in `found` of the routine that an entry describes.
    pub fn index(&mut self, entry: Reference, allowance: &Allowance) -> Result<u32, Damage> {
        if let Some(&index) = self.indices.get(&entry) {
            return Ok(index);
        }
        let mut routine = Routine::default();
        let mut next = Some(entry);
        for _ in 0..MAX_REFERENCES {
            next = next.and_then(|entry| self.visit(entry, &mut routine));
        }
        allowance.spend(ENTRY_BYTES + routine.name.as_ref().map_or(0, String::len))?;
        let index = self.found.len() as u32;
        self.found.push(routine);
        self.indices.insert(entry, index);
        Ok(index)
    }

    /// Adds what an entry knows, and gives the entry that may know more.
    fn visit(&mut self, entry: Reference, routine: &mut Routine) -> Option<Reference> {
        let (offset, in_supplement) = match entry {
            Reference::Unit(offset) => return describe(self.home, offset, routine),
            Reference::File(offset) => (offset, false),
            Reference::Supplement(offset) => (offset, true),
        };
        let (dwarf, starts) = if in_supplement {
            let dwarf = self.home.dwarf.sup()?;
            (dwarf, self.supplement_starts.get_or_init(|| unit_starts(dwarf).collect()).as_slice())
        } else {
            (self.home.dwarf, self.starts)
        };
        let start = *starts[..starts.partition_point(|&start| start <= offset)].last()?;
        let unit = match self.other_units.get(&(in_supplement, start)) {
            Some(unit) => unit.clone(),
            None => Rc::new(unit_without_lines(dwarf, start).ok()?),
        };
        self.other_units.insert((in_supplement, start), unit.clone());
        let next = describe(unit.unit_ref(dwarf), offset.to_unit_offset(&unit.header)?, routine)?;
        next.outside(&unit, in_supplement)
    }
}

fn describe(unit: UnitRef<Slice>, offset: UnitOffset, routine: &mut Routine) -> Option<Reference> {
    let mut entries = unit.entries_raw(Some(offset)).ok()?;
    let mut next = None;
    for &specification in entries.read_abbreviation().ok()??.attributes() {
        let attribute = entries.read_attribute(specification).ok()?;
        let name = || unit.attr_string(attribute.value()).ok().map(text);
        match attribute.name() {
            gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name
                if !routine.has_linkage_name =>
            {
                if let Some(name) = name() {
                    (routine.name, routine.has_linkage_name) = (Some(name), true);
                }
            }
            gimli::DW_AT_name if routine.name.is_none() => routine.name = name(),
            gimli::DW_AT_decl_line if routine.line.is_none() => {
                routine.line = attribute.udata_value().map(|line| line as u32);
            }
            gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
                next = Reference::of(attribute.value());
            }
            _ => {}
        }
    }
    next.filter(|_| !routine.has_linkage_name || routine.line.is_none())
}
