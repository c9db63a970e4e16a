//! Reads the bitcode that a native file carries in its sections.

use object::{FileKind, Object, ObjectSection};

use crate::bitcode::{self, Error, ErrorKind};
use crate::budget::{Account, Budget};
use crate::{Detail, Module};

pub(super) fn has_magic(head: &[u8]) -> bool {
    use FileKind::{Coff, CoffBig, MachO32, MachO64, Pe32, Pe64};
    head.starts_with(b"\x7FELF")
        || matches!(FileKind::parse(head), Ok(MachO32 | MachO64 | Coff | CoffBig | Pe32 | Pe64))
}

/// Empty if the file is sound and has no bitcode.
pub(super) fn read(bytes: &[u8], detail: Detail, budget: &Budget) -> Vec<Result<Module, Error>> {
    let sections = match find_sections(bytes, &budget.account()) {
        Ok(sections) => sections,
        Err(error) => return vec![Err(error)],
    };
    let read = |(start, section): (usize, &[u8])| {
        let modules = bitcode::read_all(section, detail, budget).into_iter();
        modules.map(move |module| module.map_err(|error| error.within(start)))
    };
    sections.into_iter().flat_map(read).collect()
}

/// Each section of bitcode, with its offset.
fn find_sections<'a>(bytes: &'a [u8], account: &Account) -> Result<Vec<(usize, &'a [u8])>, Error> {
    let damaged = |reason: &dyn std::fmt::Display| {
        let message = format!("the object file is damaged or cut short: {reason}");
        Error::new(ErrorKind::Damaged, 0, message)
    };
    let file = object::File::parse(bytes).map_err(|error| damaged(&error))?;
    let (mut found, mut total) = (Vec::new(), 0);
    for section in file.sections() {
        let name = section.name_bytes().map_err(|error| damaged(&error))?;
        account.spend(name.len()).map_err(|error| damaged(&error))?;
        let is_apple = matches!(section.segment_name_bytes(), Ok(Some(b"__LLVM")));
        let start = section.file_range().map_or(0, |(start, _)| start as usize);
        match (name, is_apple) {
            (b".llvmbc" | b".llvm.lto", _) | (b"__bitcode", true) => {}
            (b"__bundle", true) if section.size() > 1 => {
                let message = "the bitcode is in a xar bundle, which is not read; give the objects";
                return Err(Error::new(ErrorKind::Unsupported, start, message));
            }
            _ => continue,
        }
        let data = section.data().map_err(|error| damaged(&error))?;
        total += data.len();
        if total > bytes.len() {
            return Err(damaged(&"its sections overlap"));
        }
        // `-fembed-bitcode=marker` leaves nothing but a zero.
        if let Some(padding) = data.iter().position(|&byte| byte != 0) {
            found.push((start + padding, &data[padding..]));
        }
    }
    account.settle().map_err(|error| damaged(&error))?;
    Ok(found)
}
