//! A unit's functions and inlined calls, and which of them holds each address.

use std::cmp::Reverse;
use std::ops::Range;

use gimli::{Abbreviation, AttributeValue, DebugInfoOffset, EntriesRaw, UnitRef};

use super::Slice;
use super::allowance::{Allowance, Damage, ENTRY_BYTES};
use super::lines::Position;
use super::routines::{Reference, Routine, Routines};

/// Far above real code, and also the most that llheat reads of a sample profile.
const MAX_INLINE_DEPTH: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ScopeId(pub u32);

struct Scope {
    routine: u32,
    /// For an inlined call, the scope that made it, and where.
    caller: Option<(ScopeId, Position)>,
}

#[derive(Default)]
pub struct Scopes {
    routines: Vec<Routine>,
    scopes: Vec<Scope>,
    /// Each address at which the innermost scope changes.
    changes: Vec<(u64, Option<ScopeId>)>,
}

/// What the entry of a function or an inlined call says.
#[derive(Default)]
struct Entry {
    origin: Option<Reference>,
    call: Position,
    ranges: Vec<Range<u64>>,
}

/// A range of a scope, with how deeply the scope is nested.
type Piece = (Range<u64>, isize, ScopeId);

impl Scopes {
    pub fn read(
        unit: UnitRef<Slice>,
        unit_starts: &[DebugInfoOffset],
        allowance: &Allowance,
    ) -> Result<Self, Damage> {
        let mut routines = Routines::new(unit, unit_starts);
        let (mut scopes, mut pieces) = (Vec::new(), Vec::new());
        // The enclosing scopes with their depths; `None` for one without code.
        let mut open: Vec<(isize, Option<ScopeId>)> = Vec::new();
        let mut entries = unit.entries_raw(None)?;
        while !entries.is_empty() {
            let (depth, offset) = (entries.next_depth(), entries.next_offset());
            let Some(abbreviation) = entries.read_abbreviation()? else { continue };
            while open.pop_if(|scope| scope.0 >= depth).is_some() {}
            let parent = match (abbreviation.tag(), open.last()) {
                (gimli::DW_TAG_subprogram, _) => None,
                (gimli::DW_TAG_inlined_subroutine, Some(&(_, Some(parent)))) => Some(parent),
                _ => {
                    entries.skip_attributes(abbreviation.attributes())?;
                    continue;
                }
            };
            if open.len() > MAX_INLINE_DEPTH {
                return Err(Damage::TooDeep(MAX_INLINE_DEPTH));
            }
            let entry = read_entry(unit, &mut entries, abbreviation, allowance)?;
            let id = (!entry.ranges.is_empty()).then_some(ScopeId(scopes.len() as u32));
            open.push((depth, id));
            let Some(id) = id else { continue };
            let origin = entry.origin.filter(|_| parent.is_some());
            let routine = routines.index(origin.unwrap_or(Reference::Unit(offset)), allowance)?;
            scopes.push(Scope { routine, caller: parent.map(|parent| (parent, entry.call)) });
            pieces.extend(entry.ranges.into_iter().map(|range| (range, depth, id)));
        }
        Ok(Self { routines: routines.found, scopes, changes: flatten(pieces) })
    }

    pub fn innermost(&self, address: u64) -> Option<ScopeId> {
        self.changes[..self.changes.partition_point(|&(at, _)| at <= address)].last()?.1
    }

    /// The scopes at an address, innermost first, each with the position of its inlined call.
    pub fn outwards(
        &self,
        address: u64,
    ) -> impl Iterator<Item = (ScopeId, &Routine, Option<Position>)> {
        let scope = |id: ScopeId| &self.scopes[id.0 as usize];
        let ids =
            std::iter::successors(self.innermost(address), move |&id| Some(scope(id).caller?.0));
        ids.map(move |id| {
            let Scope { routine, caller } = scope(id);
            (id, &self.routines[*routine as usize], caller.map(|(_, call)| call))
        })
    }
}

fn read_entry<'d>(
    unit: UnitRef<Slice<'d>>,
    entries: &mut EntriesRaw<Slice<'d>>,
    abbreviation: &Abbreviation,
    allowance: &Allowance,
) -> Result<Entry, Damage> {
    let mut entry = Entry::default();
    let specifications = abbreviation.attributes();
    if !specifications
        .iter()
        .any(|it| matches!(it.name(), gimli::DW_AT_low_pc | gimli::DW_AT_ranges))
    {
        entries.skip_attributes(specifications)?;
        return Ok(entry);
    }
    let (mut start, mut end, mut size) = (None, None, None);
    for &specification in specifications {
        let attribute = entries.read_attribute(specification)?;
        let number = || attribute.udata_value().unwrap_or(0) as u32;
        match attribute.name() {
            gimli::DW_AT_low_pc => start = unit.attr_address(attribute.value())?,
            gimli::DW_AT_high_pc => match attribute.value() {
                AttributeValue::Udata(bytes) => size = Some(bytes),
                address => end = unit.attr_address(address)?,
            },
            gimli::DW_AT_ranges => {
                let Some(mut ranges) = unit.attr_ranges(attribute.value())? else { continue };
                while let Some(range) = ranges.next()? {
                    allowance.spend(ENTRY_BYTES)?;
                    entry.ranges.push(range.begin..range.end);
                }
            }
            gimli::DW_AT_abstract_origin => entry.origin = Reference::of(attribute.value()),
            gimli::DW_AT_call_file => entry.call.file = number(),
            gimli::DW_AT_call_line => entry.call.line = number(),
            gimli::DW_AT_call_column => entry.call.column = number(),
            gimli::DW_AT_GNU_discriminator => entry.call.discriminator = number(),
            _ => {}
        }
    }
    allowance.spend(ENTRY_BYTES)?;
    let end = end.or_else(|| start?.checked_add(size?));
    entry.ranges.extend(start.zip(end).map(|(start, end)| start..end));
    // Code that the linker dropped is left at address 0, or at 1 in a list that 0 would end.
    entry.ranges.retain(|range| range.start > 1 && !range.is_empty());
    Ok(entry)
}

/// Turns nested ranges into the addresses at which the innermost one changes.
fn flatten(mut pieces: Vec<Piece>) -> Vec<(u64, Option<ScopeId>)> {
    pieces
        .sort_unstable_by_key(|(range, depth, id)| (range.start, *depth, Reverse(range.end), *id));
    let mut changes = Vec::with_capacity(pieces.len() * 2);
    let mut open: Vec<(u64, ScopeId)> = Vec::new();
    let mut pieces = pieces.into_iter();
    loop {
        let piece = pieces.next();
        let next = piece.as_ref().map_or(u64::MAX, |piece| piece.0.start);
        while let Some((end, _)) = open.pop_if(|(end, _)| *end <= next) {
            while open.pop_if(|outer| outer.0 <= end).is_some() {}
            changes.push((end, open.last().map(|outer| outer.1)));
        }
        let Some((range, _, id)) = piece else { return changes };
        changes.push((range.start, Some(id)));
        open.push((range.end, id));
    }
}
