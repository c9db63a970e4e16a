//! Takes a record apart into the cells of a CSV row, as it is serialised.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::{CharEscape, Formatter};

/// A list is one cell, with spaces between its items and colons between the values of an object.
#[derive(Default)]
pub struct Cells<'a> {
    /// Paths into a record, such as `trips.min`.
    fields: &'a [&'a str],
    cells: Vec<String>,
    path: String,
    /// Where in `path` the keys of each open object begin.
    key_starts: Vec<usize>,
    is_in_key: bool,
    /// The cell that `path` names, if it names one.
    column: Option<usize>,
    /// Fields mostly come in order, so this one is tried first.
    next_column: usize,
    /// The lists and objects that are open within one cell.
    nesting: usize,
    starts_text: bool,
}

impl<'a> Cells<'a> {
    pub fn new(fields: &'a [&'a str]) -> Self {
        Self { fields, cells: vec![String::new(); fields.len()], ..Self::default() }
    }

    /// What the record lacks, or has as null, is empty.
    pub fn of(&mut self, record: &impl Serialize) -> io::Result<&[String]> {
        self.cells.iter_mut().for_each(String::clear);
        self.path.clear();
        self.next_column = 0;
        record.serialize(&mut Serializer::with_formatter(io::sink(), &mut *self))?;
        Ok(&self.cells)
    }

    fn target(&mut self) -> Option<&mut String> {
        match self.is_in_key {
            true => Some(&mut self.path).filter(|_| self.nesting == 0),
            false => self.column.map(|at| &mut self.cells[at]),
        }
    }

    fn put(&mut self, text: &str) -> io::Result<()> {
        // A spreadsheet would run it as a formula.
        let is_formula = std::mem::take(&mut self.starts_text)
            && text.starts_with(['=', '+', '-', '@', '\t', '\r']);
        if let Some(target) = self.target() {
            target.extend(is_formula.then_some('\''));
            target.push_str(text);
        }
        Ok(())
    }

    fn show(&mut self, value: impl Display) -> io::Result<()> {
        self.target().map_or(Ok(()), |target| write!(target, "{value}")).map_err(io::Error::other)
    }
}

/// The methods of a formatter, without the writer that none of them uses.
macro_rules! methods {
    ($(fn $name:ident($cells:ident $(, $argument:ident: $kind:ty)?) $body:block)*) => {$(
        fn $name<W: ?Sized + Write>(&mut self, _: &mut W $(, $argument: $kind)?) -> io::Result<()> {
            let $cells = self;
            $body
        }
    )*};
}

impl Formatter for &mut Cells<'_> {
    methods! {
        fn write_bool(cells, value: bool) { cells.put(if value { "true" } else { "false" }) }
        fn write_u8(cells, value: u8) { cells.show(value) }
        fn write_u16(cells, value: u16) { cells.show(value) }
        fn write_u32(cells, value: u32) { cells.show(value) }
        fn write_u64(cells, value: u64) { cells.show(value) }
        fn write_u128(cells, value: u128) { cells.show(value) }
        fn write_i8(cells, value: i8) { cells.show(value) }
        fn write_i16(cells, value: i16) { cells.show(value) }
        fn write_i32(cells, value: i32) { cells.show(value) }
        fn write_i64(cells, value: i64) { cells.show(value) }
        fn write_i128(cells, value: i128) { cells.show(value) }
        fn write_f32(cells, value: f32) { cells.show(value) }

        // Without an exponent.
        fn write_f64(cells, value: f64) {
            match value.fract() == 0.0 {
                true => cells.show(format_args!("{value:.1}")),
                false => cells.show(value),
            }
        }

        fn begin_string(cells) {
            cells.starts_text = !cells.is_in_key;
            Ok(())
        }

        fn write_string_fragment(cells, text: &str) { cells.put(text) }

        fn write_char_escape(cells, escape: CharEscape) {
            cells.put(unescape(escape).encode_utf8(&mut [0; 4]))
        }

        fn begin_array(cells) {
            cells.nesting += 1;
            Ok(())
        }

        fn begin_array_value(cells, is_first: bool) { cells.put(if is_first { "" } else { " " }) }

        fn end_array(cells) {
            cells.nesting -= 1;
            Ok(())
        }

        fn begin_object(cells) {
            if cells.nesting > 0 || cells.column.is_some() {
                cells.nesting += 1;
            } else {
                let dot = (!cells.key_starts.is_empty()).then_some('.');
                cells.path.extend(dot);
                cells.key_starts.push(cells.path.len());
            }
            Ok(())
        }

        fn begin_object_key(cells, is_first: bool) {
            if cells.nesting == 0 {
                let start = cells.key_starts.last().copied().unwrap_or(0);
                cells.path.truncate(start);
            } else if !is_first {
                cells.put(":")?;
            }
            cells.is_in_key = true;
            Ok(())
        }

        fn end_object_key(cells) {
            cells.is_in_key = false;
            if cells.nesting == 0 {
                let mut columns = (cells.next_column..cells.fields.len()).chain(0..cells.next_column);
                cells.column = columns.find(|&at| cells.fields[at] == cells.path);
            }
            Ok(())
        }

        fn end_object_value(cells) {
            if cells.nesting == 0 && let Some(column) = cells.column.take() {
                cells.next_column = column + 1;
            }
            Ok(())
        }

        fn end_object(cells) {
            match cells.nesting {
                0 => _ = cells.key_starts.pop(),
                _ => cells.nesting -= 1,
            }
            Ok(())
        }
    }
}

fn unescape(escape: CharEscape) -> char {
    match escape {
        CharEscape::Quote => '"',
        CharEscape::ReverseSolidus => '\\',
        CharEscape::Solidus => '/',
        CharEscape::Backspace => '\u{8}',
        CharEscape::FormFeed => '\u{c}',
        CharEscape::LineFeed => '\n',
        CharEscape::CarriageReturn => '\r',
        CharEscape::Tab => '\t',
        CharEscape::AsciiControl(byte) => byte.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fields_are_found_by_path_and_lists_are_one_cell() {
        let mut cells = Cells::new(&["in.b", "list", "text", "small", "b"]);
        let record = json!({
            "text": "\t\"a\"-b",
            "skipped": [{"b": 9}],
            "in": {"a": 1, "b": -2.0},
            "list": [{"x": "=1", "y": null, "z": 3}, {"x": "", "y": [true, false]}],
            "small": 1e-7,
            "b": -4,
        });
        let expected = ["-2.0", "'=1::3 :true false", "'\t\"a\"-b", "0.0000001", "-4"];
        assert_eq!(cells.of(&record).unwrap(), expected);
        assert_eq!(cells.of(&json!({"in": null, "b": 1})).unwrap(), ["", "", "", "", "1"]);
    }

    #[test]
    fn an_integer_past_64_bits_keeps_its_digits() {
        let record = std::collections::BTreeMap::from([("work", (1u128 << 64) + 1)]);
        assert_eq!(Cells::new(&["work"]).of(&record).unwrap(), ["18446744073709551617"]);
    }
}
