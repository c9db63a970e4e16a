//! Opens a unit without its line table.
//!
//! gimli's own way reads that table's header, so all of `.debug_line` would have to be unpacked for
//! a call tree, which shows no lines.

use gimli::{
    AttributeValue, DebugAddrBase, DebugInfoOffset, DebugLocListsBase, DebugRngListsBase,
    DebugStrOffsetsBase, Dwarf, Unit, UnitType,
};

use super::Slice;

pub fn unit_without_lines<'d>(
    dwarf: &Dwarf<Slice<'d>>,
    start: DebugInfoOffset,
) -> gimli::Result<Unit<Slice<'d>>> {
    let header = dwarf.unit_header(start)?;
    let (encoding, file) = (header.encoding(), dwarf.file_type);
    let abbreviations = dwarf.abbreviations(&header)?;
    let root = header.entry(&abbreviations, header.root_offset())?;
    let mut unit = Unit {
        dwo_id: match header.type_() {
            UnitType::Skeleton(id) | UnitType::SplitCompilation(id) => Some(id),
            _ => None,
        },
        header,
        abbreviations,
        name: None,
        comp_dir: None,
        low_pc: 0,
        str_offsets_base: DebugStrOffsetsBase::default_for_encoding_and_file(encoding, file),
        addr_base: DebugAddrBase(0),
        loclists_base: DebugLocListsBase(0),
        rnglists_base: DebugRngListsBase::default_for_encoding_and_file(encoding, file),
        line_program: None,
    };
    for attribute in root.attrs() {
        match attribute.value() {
            AttributeValue::DebugStrOffsetsBase(base) => unit.str_offsets_base = base,
            AttributeValue::DebugAddrBase(base) => unit.addr_base = base,
            AttributeValue::DebugRngListsBase(base) => unit.rnglists_base = base,
            AttributeValue::DwoId(id) => unit.dwo_id = Some(id),
            _ => {}
        }
    }
    // These two may be indices, which count from the bases.
    let folder = root.attr_value(gimli::DW_AT_comp_dir);
    unit.comp_dir = folder.and_then(|folder| dwarf.attr_string(&unit, folder).ok());
    if let Some(address) = root.attr_value(gimli::DW_AT_low_pc) {
        unit.low_pc = dwarf.attr_address(&unit, address)?.unwrap_or(0);
    }
    Ok(unit)
}
