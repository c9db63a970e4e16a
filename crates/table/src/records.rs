//! JSON and CSV, for programs to read.

use std::io::{self, Write};

use rayon::prelude::*;
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::{Column, Columns, Value};

/// Rows are encoded on all cores in pieces of this many, and a few pieces at a time.
const PIECE_ROWS: usize = 256;

/// The members of a row's JSON object. One that has several columns is an object itself.
type Members<'c, 'a, R> = Vec<(&'static str, Vec<(&'static str, &'c Column<'a, R>)>)>;

struct Record<'r, 'c, 'a, R> {
    columns: &'c Columns<'a, R>,
    members: &'r Members<'c, 'a, R>,
    row: R,
}

impl<R: Copy> Serialize for Record<'_, '_, '_, R> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        for (name, parts) in self.members {
            let value = match parts[..] {
                [("", column)] => column.value(self.row),
                _ => {
                    let fields: Vec<_> =
                        parts.iter().map(|&(key, column)| (key, column.value(self.row))).collect();
                    let is_absent = fields.iter().all(|(_, value)| matches!(value, Value::Absent));
                    if is_absent { Value::Null } else { Value::Object(fields) }
                }
            };
            if !matches!(value, Value::Absent) {
                object.serialize_entry(name, &value)?;
            }
        }
        if let Some(children) = &self.columns.children {
            let records: Vec<_> =
                children(self.row).into_iter().map(|row| Record { row, ..*self }).collect();
            object.serialize_entry("children", &records)?;
        }
        object.end()
    }
}

impl<'a, R: Copy + Sync> Columns<'a, R> {
    fn members(&self) -> Members<'_, 'a, R> {
        let mut members: Members<R> = Vec::new();
        for column in self.fields() {
            let (name, part) = column.key.split_once('.').unwrap_or((column.key, ""));
            match members.iter_mut().find(|member| member.0 == name) {
                Some((_, parts)) => parts.push((part, column)),
                None => members.push((name, vec![(part, column)])),
            }
        }
        members
    }

    /// The rows as a list of JSON, to stand beside the rows of another table.
    pub fn to_json(&self, rows: &[R]) -> serde_json::Value {
        let members = &self.members();
        let records: Vec<_> =
            rows.iter().map(|&row| Record { columns: self, members, row }).collect();
        // Only an integer past 64 bits could fail, and no such list has one.
        serde_json::to_value(records).unwrap_or_default()
    }

    /// One row to a line, so that grep and diff work on it too.
    pub(crate) fn write_json(&self, rows: &[R], out: &mut dyn Write) -> io::Result<()> {
        let members = &self.members();
        in_pieces(rows, out, |piece, text| {
            for row in piece {
                text.extend(if std::ptr::eq(row, &rows[0]) { &b"\n"[..] } else { b",\n" });
                serde_json::to_writer(&mut *text, &Record { columns: self, members, row: *row })?;
            }
            Ok(())
        })
    }

    pub(crate) fn write_csv(&self, rows: &[R], out: &mut dyn Write) -> io::Result<()> {
        let fields: Vec<_> = self.fields().filter(|column| column.is_in_csv).collect();
        let names = fields.iter().map(|column| column.key.replace('.', "_"));
        let names: Vec<_> = names.chain(self.children.iter().map(|_| "depth".into())).collect();
        writeln!(out, "{}", names.join(","))?;
        in_pieces(rows, out, |piece, text| {
            let (mut lines, mut line, mut cell) =
                (csv::Writer::from_writer(text), csv::ByteRecord::new(), Vec::new());
            let mut work: Vec<(R, usize)> = piece.iter().rev().map(|&row| (row, 0)).collect();
            while let Some((row, depth)) = work.pop() {
                line.clear();
                let depths = self.children.iter().map(|_| depth.into());
                for value in fields.iter().map(|column| column.value(row)).chain(depths) {
                    cell.clear();
                    value.write_cell(&mut cell);
                    line.push_field(&cell);
                }
                lines.write_byte_record(&line)?;
                let children = self.children.iter().flat_map(|children| children(row));
                work.extend(children.rev().map(|child| (child, depth + 1)));
            }
            lines.flush()
        })
    }
}

fn in_pieces<R: Sync>(
    rows: &[R],
    out: &mut dyn Write,
    encode: impl Fn(&[R], &mut Vec<u8>) -> io::Result<()> + Sync,
) -> io::Result<()> {
    let mut texts = vec![Vec::new(); 2 * rayon::current_num_threads()];
    for batch in rows.chunks(texts.len() * PIECE_ROWS) {
        batch
            .par_chunks(PIECE_ROWS)
            .zip(&mut texts)
            .try_for_each(|(piece, text)| encode(piece, text))?;
        texts.iter_mut().try_for_each(|text| out.write_all(text).map(|()| text.clear()))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written<R: Copy + Sync>(columns: &Columns<R>, rows: &[R]) -> (serde_json::Value, String) {
        let (mut json, mut csv) = (b"[".to_vec(), Vec::new());
        columns.write_json(rows, &mut json).unwrap();
        json.push(b']');
        columns.write_csv(rows, &mut csv).unwrap();
        (serde_json::from_slice(&json).unwrap(), String::from_utf8(csv).unwrap())
    }

    #[test]
    fn a_dotted_key_nests_and_a_list_is_one_cell() {
        let item = |x: &'static str| Value::object([("x", x.into()), ("y", Value::Null)]);
        let columns = Columns::new([
            Column::new("in.b", |row: bool| Value::or_absent(row.then_some(-2.0))),
            Column::new("list", move |_| Value::list([item("=1"), item("")])),
            Column::new("text", |_| "\t\"a\"-b"),
            Column::new("small", |row: bool| Value::or_absent(row.then_some(1e-7))),
        ]);
        let (json, csv) = written(&columns, &[true, false]);
        let rest = "'=1: :,\"'\t\"\"a\"\"-b\"";
        assert_eq!(csv, format!("in_b,list,text,small\n-2.0,{rest},0.0000001\n,{rest},\n"));
        assert_eq!((&json[0]["in"]["b"], &json[0]["list"][0]["x"]), (&(-2.0).into(), &"=1".into()));
        assert_eq!(
            (json[1].get("in"), json[1].get("small")),
            (Some(&serde_json::Value::Null), None)
        );
    }

    #[test]
    fn no_text_can_end_its_cell_or_its_line() {
        let columns = Columns::new([Column::new("a", |text: &str| text)]);
        for text in ["", "x,y", "x\ny", "x\ry"] {
            assert_eq!(written(&columns, &[text]).1, format!("a\n\"{text}\"\n"));
        }
    }

    #[test]
    fn an_integer_past_64_bits_keeps_its_digits() {
        let columns = Columns::new([Column::new("work", |work: u128| work)]);
        assert_eq!(written(&columns, &[(1 << 64) + 1]).1, "work\n18446744073709551617\n");
    }

    #[test]
    fn pieces_keep_their_order() {
        let rows: Vec<usize> = (0..20 * PIECE_ROWS + 3).collect();
        let (json, csv) = written(&Columns::new([Column::new("at", |at: usize| at)]), &rows);
        assert!(
            json.as_array()
                .unwrap()
                .iter()
                .map(|row| row["at"].as_u64().unwrap() as usize)
                .eq(0..rows.len())
        );
        assert!(csv.lines().skip(1).map(|line| line.parse::<usize>().unwrap()).eq(0..rows.len()));
    }
}
