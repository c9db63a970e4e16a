//! Gathers the values of a record into a line of CSV.
//!
//! A list is one cell, with spaces between its items and colons between the values of an object.

use std::io::Write;
use std::ops::Range;

#[derive(Default)]
pub struct Cells<'a> {
    /// Paths into a record, such as `trips.min`.
    fields: &'a [&'a str],
    /// The values so far, in the order in which they came.
    text: Vec<u8>,
    /// For each field, its part of `text`.
    spans: Vec<Range<usize>>,
    /// Where in `text` a key begins, until its value takes its place.
    key_start: usize,
    /// The keys that lead to the current value.
    path: Vec<u8>,
    /// Fields mostly come in order, so this one is tried first.
    next_column: usize,
    is_in_cell: bool,
}

impl<'a> Cells<'a> {
    pub fn new(fields: &'a [&'a str]) -> Self {
        Self { fields, spans: vec![0..0; fields.len()], ..Self::default() }
    }

    /// Adds the record that was given to `out`, and starts another. What it lacked is empty.
    pub fn end_line(&mut self, out: &mut Vec<u8>) {
        let start = out.len();
        for (at, span) in self.spans.iter_mut().enumerate() {
            if at > 0 {
                out.push(b',');
            }
            write_cell(&self.text[std::mem::take(span)], out);
        }
        // Readers skip an empty line.
        out.extend_from_slice(if out.len() == start { b"\"\"\n" } else { b"\n" });
        self.text.clear();
        self.next_column = 0;
    }

    /// Runs `write` for a key of an object. [`Self::member`] must follow.
    pub fn key<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.key_start = self.text.len();
        write(self)
    }

    /// Runs `write` for the value of the last key.
    pub fn member<T>(&mut self, is_first: bool, write: impl FnOnce(&mut Self) -> T) -> T {
        let (parent, start) = (self.path.len(), self.key_start);
        if self.is_in_cell {
            self.text.truncate(start);
            self.text.extend((!is_first).then_some(b':'));
            return write(self);
        }
        if parent > 0 {
            self.path.push(b'.');
        }
        self.path.extend_from_slice(&self.text[start..]);
        self.text.truncate(start);
        let mut columns = (self.next_column..self.fields.len()).chain(0..self.next_column);
        let column = columns.find(|&at| self.fields[at].as_bytes() == self.path);

        self.is_in_cell = column.is_some();
        let written = write(self);
        self.is_in_cell = false;
        self.path.truncate(parent);
        if let Some(column) = column {
            self.spans[column] = start..self.text.len();
            self.next_column = column + 1;
        }
        written
    }

    /// Runs `write` for an item of a list.
    pub fn item<T>(&mut self, is_first: bool, write: impl FnOnce(&mut Self) -> T) -> T {
        self.text.extend((!is_first).then_some(b' '));
        // The keys within a list that is no cell name no cell either.
        let was_in_cell = std::mem::replace(&mut self.is_in_cell, true);
        let written = write(self);
        self.is_in_cell = was_in_cell;
        written
    }

    pub fn plain(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }

    pub fn string(&mut self, text: &str) {
        // A spreadsheet would run it as a formula.
        if let [b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r', ..] = text.as_bytes() {
            self.text.push(b'\'');
        }
        self.plain(text);
    }

    /// Without an exponent. Like JSON, it has nothing for infinity.
    pub fn decimal(&mut self, value: f64) {
        if value.is_finite() {
            // Writing to a vector cannot fail.
            _ = write!(self.text, "{value}");
            self.plain(if value.fract() == 0.0 { ".0" } else { "" });
        }
    }
}

/// As RFC 4180 has it. The csv crate goes byte by byte, which took a fifth of a table's encoding.
fn write_cell(cell: &[u8], out: &mut Vec<u8>) {
    let is_special = |byte: u8| (byte == b'"') | (byte == b',') | (byte == b'\n') | (byte == b'\r');
    // Without an early exit, this is vectorised.
    if !cell.iter().fold(false, |found, &byte| found | is_special(byte)) {
        return out.extend_from_slice(cell);
    }
    out.push(b'"');
    for part in cell.split_inclusive(|&byte| byte == b'"') {
        out.extend_from_slice(part);
        out.extend(part.ends_with(b"\"").then_some(b'"'));
    }
    out.push(b'"');
}

#[cfg(test)]
mod tests {
    use serde::Serialize;
    use serde_json::json;

    use super::*;

    fn line(cells: &mut Cells, record: impl Serialize) -> String {
        let mut line = Vec::new();
        record.serialize(&mut *cells).unwrap();
        cells.end_line(&mut line);
        String::from_utf8(line).unwrap()
    }

    #[test]
    fn fields_are_found_by_path_and_lists_are_one_cell() {
        let cells = &mut Cells::new(&["in.b", "list", "text", "small", "b"]);
        let record = json!({
            "text": "\t\"a\"-b",
            "b": -4,
            "skipped": [{"b": 9}],
            "in": {"a": 1, "b": -2.0},
            "list": [{"x": "=1", "y": null, "z": 3}, {"x": "", "y": [true, false]}],
            "small": 1e-7,
        });
        let expected = "-2.0,'=1::3 :true false,\"'\t\"\"a\"\"-b\",0.0000001,-4\n";
        assert_eq!(line(cells, record), expected);
        assert_eq!(line(cells, json!({"in": null, "b": 1})), ",,,,1\n");
    }

    #[test]
    fn no_text_can_end_its_cell_or_its_line() {
        let cells = &mut Cells::new(&["a"]);
        for text in ["", "x,y", "x\ny", "x\ry"] {
            assert_eq!(line(cells, json!({"a": text})), format!("\"{text}\"\n"));
        }
    }

    #[test]
    fn an_integer_past_64_bits_keeps_its_digits() {
        let record = std::collections::BTreeMap::from([("work", (1u128 << 64) + 1)]);
        assert_eq!(line(&mut Cells::new(&["work"]), record), "18446744073709551617\n");
    }
}
