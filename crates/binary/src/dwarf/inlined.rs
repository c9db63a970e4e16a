//! The inlined calls of code that is in no file yet, from the bytes of its DWARF sections.

use std::convert::Infallible;

use gimli::{Dwarf, LittleEndian};

use super::Slice;
use super::allowance::Allowance;
use super::root::unit_without_lines;
use super::scopes::{ScopeId, Scopes};
use super::units::unit_starts;

/// Those of each compilation unit.
#[derive(Default)]
pub struct InlinedCalls(Vec<Scopes>);

#[derive(Clone, Copy)]
pub struct OfUnit<'a>(&'a Scopes);

pub struct InlinedCall<'a> {
    /// No other call of its unit has this.
    pub id: u32,
    pub symbol: &'a str,
    /// The line on which the function's definition begins.
    pub function_line: Option<u32>,
    /// The number of the call's file in the line table, and its line.
    pub place: (u32, u32),
}

impl InlinedCalls {
    /// `section` gives the bytes for a name such as `.debug_info`.
    pub fn read<'a>(section: impl Fn(&str) -> &'a [u8]) -> Self {
        let Ok::<_, Infallible>(dwarf) =
            Dwarf::load(|id| Ok(Slice::new(section(id.name()), LittleEndian)));
        let (starts, allowance) = (Vec::from_iter(unit_starts(&dwarf)), Allowance::new());
        allowance.add(section(".debug_info"));
        let read = |&start| {
            let unit = unit_without_lines(&dwarf, start).ok()?;
            Scopes::read(unit.unit_ref(&dwarf), &starts, &allowance).ok()
        };
        Self(starts.iter().filter_map(read).collect())
    }

    pub fn of_unit_at(&self, address: u64) -> Option<OfUnit<'_>> {
        self.0.iter().find(|scopes| scopes.innermost(address).is_some()).map(OfUnit)
    }
}

impl<'a> OfUnit<'a> {
    /// Innermost first.
    pub fn at(self, address: u64) -> impl Iterator<Item = InlinedCall<'a>> {
        self.0.outwards(address).map_while(|(ScopeId(id), routine, call)| {
            Some(InlinedCall {
                id,
                symbol: routine.name.as_deref().unwrap_or_default(),
                function_line: routine.line,
                place: (call?.file, call?.line),
            })
        })
    }
}
