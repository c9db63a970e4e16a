//! Reads a binary sample profile, section by section.

use std::collections::BTreeMap;

use super::functions::{MetadataLayout, Tables, location};
use super::{PLAIN_MAGIC, TABLE_ENTRY_BYTES, VERSION, flag, section};
use crate::bytes::Cursor;
use crate::limits::{Allowance, MAX_SECTIONS};
use crate::sample::{Samples, Symbol, contexts};
use crate::{Error, Position};

struct Reader {
    profile: Samples,
    tables: Tables,
}

pub fn read(bytes: &[u8]) -> Result<Samples, Error> {
    let mut file = Cursor::new(bytes);
    let (magic, at, version) = (file.varint()?, file.offset(), file.varint()?);
    if version != VERSION {
        return Err(Error::refused(
            Position::Byte(at),
            format!("this is a sample profile of version {version}; llheat reads {VERSION}"),
            "convert it with `llvm-profdata merge --sample --text` of the LLVM that made it",
        ));
    }
    let tables = Tables::new(Allowance::for_records(bytes));
    let mut reader = Reader { profile: Samples::default(), tables };
    if magic == PLAIN_MAGIC {
        reader.plain(file)?;
    } else {
        reader.sections(file, &Cursor::new(bytes))?;
    }
    Ok(reader.profile)
}

fn symbol(name: &[u8]) -> Symbol {
    String::from_utf8_lossy(name).into()
}

impl Reader {
    fn plain(&mut self, mut file: Cursor) -> Result<(), Error> {
        // The summary: its total, two maxima and number of lines, then its number of functions.
        (0..4).try_for_each(|_| file.varint().map(drop))?;
        let announced = file.varint()?;
        let cutoffs = self.tables.count(&mut file, "cut-offs")?;
        (0..3 * cutoffs).try_for_each(|_| file.varint().map(drop))?;
        self.names(&mut file, 0)?;
        let end = file.offset() + file.rest().len();
        self.tables.functions(file, &mut self.profile.functions)?;
        let present = self.profile.functions.len() as u64;
        if present < announced {
            let message = format!("{announced} functions announced, {present} present");
            return Err(Error::at_byte(end, message));
        }
        Ok(())
    }

    fn sections(&mut self, mut file: Cursor, whole: &Cursor) -> Result<(), Error> {
        let (at, sections) = (file.offset(), file.u64()?);
        if sections > MAX_SECTIONS {
            let message = format!("{sections} sections announced; the limit is {MAX_SECTIONS}");
            return Err(Error::at_byte(at, message));
        }
        let mut table = file.items(sections, TABLE_ENTRY_BYTES, "sections")?;
        let to_inflate = Allowance::to_inflate(whole.rest());
        while !table.is_empty() {
            let at = table.offset();
            let (kind, flags, offset, size) =
                (table.u64()?, table.u64()?, table.u64()?, table.u64()?);
            let mut data = whole.ahead(offset, at, "a section")?.items(size, 1, "bytes")?;
            if data.is_empty() {
                continue;
            } else if flags & flag::COMPRESSED == 0 {
                self.section(kind, flags, data)?;
                continue;
            }
            let (start, plain, packed) = (data.offset(), data.varint()?, data.varint()?);
            let inflated = data.inflate(packed, plain, &to_inflate)?;
            self.section(kind, flags, Cursor::new(&inflated)).map_err(|error| Error {
                position: Position::Byte(start),
                message: format!("in the compressed section that begins here, {error}"),
                help: error.help,
            })?;
        }
        Ok(())
    }

    fn section(&mut self, kind: u64, flags: u64, mut data: Cursor) -> Result<(), Error> {
        match kind {
            // The summary itself is worked out again from the functions.
            section::SUMMARY => {
                let own = &mut self.profile.flags;
                own.is_partial = flags & flag::PARTIAL != 0;
                own.has_flow_sensitive_discriminators = flags & flag::FLOW_SENSITIVE != 0;
                own.is_preinlined = flags & flag::PREINLINED != 0;
                self.tables.has_virtual_tables = flags & flag::VIRTUAL_TABLES != 0;
            }
            section::NAMES => self.names(&mut data, flags)?,
            section::CONTEXTS => self.contexts(data)?,
            section::FUNCTIONS => self.tables.functions(data, &mut self.profile.functions)?,
            section::METADATA => self.metadata(data, flags)?,
            section::SYMBOL_LIST => {
                while !data.is_empty() {
                    self.profile.symbol_list.insert(symbol(data.c_string()?));
                }
            }
            // LLVM also passes over the sections that it does not know.
            _ => {}
        }
        Ok(())
    }

    fn names(&mut self, data: &mut Cursor, flags: u64) -> Result<(), Error> {
        let are_hashed = flags & flag::HASHED_NAMES != 0;
        self.profile.flags.has_hashed_names = are_hashed;
        self.profile.flags.has_unique_suffixes = flags & flag::UNIQUE_SUFFIXES != 0;
        let names = (0..self.tables.count(data, "names")?).map(|_| {
            Ok(match are_hashed {
                true if flags & flag::FIXED_HASHES != 0 => data.u64()?.to_string().into(),
                true => data.varint()?.to_string().into(),
                false => symbol(data.c_string()?),
            })
        });
        self.tables.names = names.collect::<Result<_, Error>>()?;
        Ok(())
    }

    fn contexts(&mut self, mut data: Cursor) -> Result<(), Error> {
        self.tables.contexts.clear();
        for _ in 0..self.tables.count(&mut data, "contexts")? {
            let mut frames = Vec::new();
            for _ in 0..self.tables.count(&mut data, "frames")? {
                frames.push((self.tables.name(&mut data)?, location(&mut data)?));
            }
            self.tables.contexts.push(contexts::spell(&frames));
        }
        Ok(())
    }

    /// LLVM 13 wrote nothing about inlinees, and no flag says so.
    fn metadata(&mut self, data: Cursor, flags: u64) -> Result<(), Error> {
        let layout = |has_inlinees| MetadataLayout { flags, has_inlinees };
        let fits =
            |layout| self.tables.metadata(data.clone(), layout, &mut BTreeMap::new()).is_ok();
        let has_inlinees = !self.profile.has_contexts() && fits(layout(true));
        self.tables.metadata(data, layout(has_inlinees), &mut self.profile.functions)
    }
}
