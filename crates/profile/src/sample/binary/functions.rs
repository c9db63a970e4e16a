//! Reads the records of functions, and the metadata that a later section adds to them.

use std::collections::BTreeMap;

use super::flag;
use crate::Error;
use crate::bytes::Cursor;
use crate::limits::{Allowance, MAX_INLINE_DEPTH};
use crate::sample::sum::add;
use crate::sample::{Function, Location, Symbol};

/// Roughly what each takes in memory. Compressed, a thousand of them can fit in a few bytes.
const ITEM_BYTES: u64 = 256;
const FUNCTION_BYTES: u64 = 2048;

/// What records refer to.
pub struct Tables {
    pub names: Vec<Symbol>,
    /// If there are any, outermost functions are named by them.
    pub contexts: Vec<Symbol>,
    pub has_virtual_tables: bool,
    allowance: Allowance,
}

/// What a section of metadata says about each function.
#[derive(Clone, Copy)]
pub struct MetadataLayout {
    pub flags: u64,
    pub has_inlinees: bool,
}

fn small(data: &mut Cursor) -> Result<u32, Error> {
    let (at, number) = (data.offset(), data.varint()?);
    number.try_into().map_err(|_| Error::at_byte(at, format!("{number} has more than 32 bits")))
}

pub fn location(data: &mut Cursor) -> Result<Location, Error> {
    let (at, offset) = (data.offset(), small(data)?);
    if offset > Location::MAX_OFFSET {
        return Err(Error::at_byte(at, format!("the line offset {offset} has more than 16 bits")));
    }
    Ok(Location { offset, discriminator: small(data)? })
}

impl Tables {
    pub fn new(allowance: Allowance) -> Self {
        Self { names: Vec::new(), contexts: Vec::new(), has_virtual_tables: false, allowance }
    }

    /// The number of items that follow, each at least a byte long.
    pub fn count(&self, data: &mut Cursor, what: &str) -> Result<usize, Error> {
        let (at, announced) = (data.offset(), data.varint()?);
        let count = data.at_most(announced, 1, what)?;
        self.allowance.take(announced.saturating_mul(ITEM_BYTES), at).map(|()| count)
    }

    pub fn name(&self, data: &mut Cursor) -> Result<Symbol, Error> {
        self.look_up(&self.names, data)
    }

    fn outermost(&self, data: &mut Cursor) -> Result<Symbol, Error> {
        self.look_up(if self.contexts.is_empty() { &self.names } else { &self.contexts }, data)
    }

    fn look_up(&self, table: &[Symbol], data: &mut Cursor) -> Result<Symbol, Error> {
        let (at, index) = (data.offset(), small(data)?);
        let missing = || Error::at_byte(at, format!("name {index} is wanted, of {}", table.len()));
        let name = table.get(index as usize).ok_or_else(missing)?;
        self.allowance.take(name.len() as u64, at).map(|()| name.clone())
    }

    /// The depth of an inlinee of what is at `depth`.
    fn deeper(&self, depth: usize, data: &Cursor) -> Result<usize, Error> {
        if depth >= MAX_INLINE_DEPTH {
            return Err(data.error(format!("calls are inlined more than {MAX_INLINE_DEPTH} deep")));
        }
        self.allowance.take(FUNCTION_BYTES, data.offset()).map(|()| depth + 1)
    }

    pub fn functions(
        &self,
        mut data: Cursor,
        functions: &mut BTreeMap<Symbol, Function>,
    ) -> Result<(), Error> {
        while !data.is_empty() {
            let head = data.varint()?;
            let function = functions.entry(self.outermost(&mut data)?).or_default();
            add(&mut function.head, head, 1);
            self.body(&mut data, function, 0)?;
        }
        Ok(())
    }

    fn body(&self, data: &mut Cursor, function: &mut Function, depth: usize) -> Result<(), Error> {
        add(&mut function.total, data.varint()?, 1);
        for _ in 0..self.count(data, "lines")? {
            let line = function.lines.entry(location(data)?).or_default();
            add(&mut line.count, data.varint()?, 1);
            self.counted_names(data, &mut line.calls)?;
        }
        for _ in 0..self.count(data, "inlined calls")? {
            let inlinee = function.inlinee(location(data)?, self.name(data)?);
            self.body(data, inlinee, self.deeper(depth, data)?)?;
        }
        if self.has_virtual_tables {
            for _ in 0..self.count(data, "virtual calls")? {
                let tables = function.virtual_tables.entry(location(data)?).or_default();
                self.counted_names(data, tables)?;
            }
        }
        Ok(())
    }

    fn counted_names(
        &self,
        data: &mut Cursor,
        counts: &mut BTreeMap<Symbol, u64>,
    ) -> Result<(), Error> {
        for _ in 0..self.count(data, "targets")? {
            add(counts.entry(self.name(data)?).or_default(), data.varint()?, 1);
        }
        Ok(())
    }

    /// With no `functions`, it only checks that the layout fits.
    pub fn metadata(
        &self,
        mut data: Cursor,
        layout: MetadataLayout,
        functions: &mut BTreeMap<Symbol, Function>,
    ) -> Result<(), Error> {
        while !data.is_empty() {
            let function = functions.get_mut(&self.outermost(&mut data)?);
            self.annotate(&mut data, layout, function.unwrap_or(&mut Function::default()), 0)?;
        }
        Ok(())
    }

    fn annotate(
        &self,
        data: &mut Cursor,
        layout: MetadataLayout,
        function: &mut Function,
        depth: usize,
    ) -> Result<(), Error> {
        if layout.flags & flag::CHECKSUMS != 0 {
            function.checksum = Some(data.varint()?).filter(|&checksum| checksum != 0);
        }
        if layout.flags & flag::ATTRIBUTES != 0 {
            function.attributes = small(data)?;
        }
        if layout.has_inlinees {
            for _ in 0..self.count(data, "inlined calls")? {
                let inlinee = function.inlinee(location(data)?, self.name(data)?);
                self.annotate(data, layout, inlinee, self.deeper(depth, data)?)?;
            }
        }
        Ok(())
    }
}
