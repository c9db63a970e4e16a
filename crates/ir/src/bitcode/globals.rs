//! The module's variables, functions and aliases, and their names.

use compact_str::ToCompactString;

use super::codes::ModuleCode;
use super::cursor::Record;
use super::error::{BitOffset, ErrorKind, Paid, Result};
use crate::budget::Account;
use crate::{Attributes, Linkage, Name};

pub(super) struct Global {
    pub symbol: Name,
    pub role: Role,
    pub function: Option<Header>,
    code: ModuleCode,
}

/// What a call of it means to us.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Marker,
    Expect,
}

pub(super) struct Header {
    pub signature: u64,
    pub convention: u64,
    pub attribute_list: u64,
    pub linkage: Linkage,
    /// Those that stand in the record itself.
    pub attributes: Attributes,
    pub has_body: bool,
    pub at: BitOffset,
}

pub(super) struct Globals<'a> {
    list: Vec<Global>,
    strings: Option<&'a [u8]>,
    /// Where the names so far end in the string table.
    names_end: u64,
}

impl<'a> Globals<'a> {
    /// How many operands [`Self::read`] looks at.
    pub const OPERANDS: usize = 12;

    pub fn new(strings: Option<&'a [u8]>) -> Self {
        Self { list: Vec::new(), strings, names_end: 0 }
    }

    /// Takes any record of the module's block.
    pub fn read(&mut self, record: &Record<ModuleCode>, account: &Account) -> Result<()> {
        let function = match record.code {
            ModuleCode::VARIABLE | ModuleCode::ALIAS | ModuleCode::IFUNC => None,
            ModuleCode::FUNCTION => Some(Header {
                signature: record.get(2)?,
                convention: record.get(3)?,
                has_body: record.get(4)? == 0,
                linkage: linkage(record.get(5)?),
                attribute_list: record.get(6)?,
                attributes: match record.operands.get(11) {
                    Some(2) => Attributes::LOCAL_UNNAMED_ADDR,
                    _ => Attributes::empty(),
                },
                at: record.at,
            }),
            code if !code.is_known() && self.claims_next_name(record.operands) => {
                return Err(record.at.unknown("kind of global", code.0));
            }
            _ => return Ok(()),
        };
        let Some(strings) = self.strings else {
            let message = "no string table follows the module; the file is cut short";
            return Err(record.at.error(ErrorKind::CutShort, message));
        };
        let (start, length) = (record.get(0)?, record.get(1)?);
        let Some(name) = slice(strings, start, length) else {
            return Err(record.at.damaged("a name lies outside the string table"));
        };
        account.spend(size_of::<Global>() + name.len()).at(record.at)?;
        self.names_end = self.names_end.max(start + length);
        let role = match name {
            _ if crate::is_marker(name) => Role::Marker,
            _ if crate::is_expect(name) => Role::Expect,
            _ => Role::Plain,
        };
        let symbol = crate::name_from_bytes(name);
        self.list.push(Global { symbol, role, function, code: record.code });
        Ok(())
    }

    /// A new kind of global would shift all value numbers. It gives itself away by opening, as the
    /// others do, with the next place in the string table.
    fn claims_next_name(&self, operands: &[u64]) -> bool {
        matches!(*operands, [start, length, _, ..] if start == self.names_end
            && length > 0
            && self.strings.and_then(|strings| slice(strings, start, length)).is_some())
    }

    /// Numbers the unnamed ones in the order in which LLVM prints them.
    pub fn finish(mut self) -> Vec<Global> {
        use ModuleCode as Code;
        let mut numbers = 0u64..;
        for code in [Code::VARIABLE, Code::ALIAS, Code::IFUNC, Code::FUNCTION] {
            let unnamed = self.list.iter_mut().filter(|g| g.code == code && g.symbol.is_empty());
            unnamed.zip(&mut numbers).for_each(|(g, number)| g.symbol = number.to_compact_string());
        }
        self.list
    }
}

pub(super) fn slice(bytes: &[u8], start: u64, length: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(start).ok()?..)?.get(..usize::try_from(length).ok()?)
}

fn linkage(code: u64) -> Linkage {
    match code {
        3 | 9 => Linkage::Local,
        12 => Linkage::AvailableExternally,
        16 | 18 => Linkage::Interposable,
        17 | 19 => Linkage::Inline,
        _ => Linkage::External,
    }
}
