//! Reads remarks in LLVM's bitstream format.

use std::borrow::Cow;

use llheat_ir::bitcode::{PlainRecord, visit_records};

use crate::{Error, Kind, Location, Remark};

const META_BLOCK: u64 = 8;
const REMARK_BLOCK: u64 = 9;
const STRING_TABLE: u64 = 3;
const HEADER: u64 = 5;
const LOCATION: u64 = 6;
const PLACED_ARGUMENT: u64 = 8;
const ARGUMENT: u64 = 9;

/// As [`crate::read`]. The strings may follow the remarks, so the file is needed whole.
pub fn read_bitstream(
    bytes: &[u8],
    wants: impl Fn(&str) -> bool,
    mut visit: impl FnMut(&Remark),
) -> Result<(), Error> {
    let (mut strings, mut has_remarks): (Option<Vec<Cow<str>>>, _) = (None, false);
    visit_records(bytes, |record| {
        if (record.block, record.code) == (META_BLOCK, STRING_TABLE) {
            strings =
                Some(record.blob.split(|&byte| byte == 0).map(String::from_utf8_lossy).collect());
        }
        has_remarks |= record.block == REMARK_BLOCK;
        Ok(())
    })?;
    let Some(strings) = strings else {
        return if has_remarks { Err(Error::NoStrings) } else { Ok(()) };
    };
    let text = |&at: &u64| {
        usize::try_from(at)
            .ok()
            .and_then(|at| strings.get(at))
            .map(|text| &**text)
            .ok_or("a string lies outside the table")
    };
    let mut open: Option<Remark> = None;
    visit_records(bytes, |PlainRecord { block, code, operands, .. }| {
        match (code, operands, &mut open) {
            _ if block != REMARK_BLOCK => {}
            (HEADER, [kind, name, pass, function], open) => {
                open.iter().for_each(&mut visit);
                let kind = match kind {
                    1 => Kind::Passed,
                    2 | 6 => Kind::Missed,
                    3..=5 => Kind::Analysis,
                    _ => return Err("this is no kind of remark"),
                };
                let (name, pass, function) =
                    (text(name)?.into(), text(pass)?, text(function)?.into());
                *open = wants(pass).then(|| Remark {
                    kind,
                    name,
                    pass: pass.into(),
                    function,
                    ..Remark::default()
                });
            }
            (HEADER, ..) => return Err("a remark's header is too short"),
            (LOCATION, &[ref file, line, column], Some(remark)) => {
                remark.location = Some(Location {
                    file: text(file)?.into(),
                    line: line as u32,
                    column: column as u32,
                });
            }
            (ARGUMENT | PLACED_ARGUMENT, [key, value, ..], Some(remark)) => {
                remark.arguments.push((text(key)?, text(value)?.into()))
            }
            _ => {}
        }
        Ok(())
    })?;
    open.iter().for_each(visit);
    Ok(())
}
