//! JSON and CSV, for programs to read.

mod cells;
mod pieces;
mod serialiser;

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;

use cells::Cells;
use pieces::in_pieces;

const SCHEMA: u32 = 1;

/// One row to a line, so that grep and diff work on it too. `beside` are fields next to `rows`.
pub fn write_json(
    kind: &str,
    records: impl IntoIterator<Item = impl Serialize>,
    beside: &[(&str, Value)],
    warnings: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    json_around(kind, beside, warnings, out, |out| json_lines(records, true, out))
}

/// As [`write_json`], on all cores.
pub(crate) fn write_json_rows<'a, R: Sync, S: Serialize>(
    kind: &str,
    rows: &'a [R],
    record: impl Fn(&'a R) -> S + Sync,
    beside: &[(&str, Value)],
    warnings: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    json_around(kind, beside, warnings, out, |out| {
        in_pieces(rows, out, |piece, text| {
            json_lines(piece.iter().map(&record), piece.as_ptr() == rows.as_ptr(), text)
        })
    })
}

fn json_around(
    kind: &str,
    beside: &[(&str, Value)],
    warnings: &[String],
    mut out: &mut dyn Write,
    write_rows: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    write!(out, "{{\"schema\": {SCHEMA}, \"kind\": \"{kind}\", \"rows\": [")?;
    write_rows(out)?;
    write!(out, "\n], ")?;
    beside.iter().try_for_each(|(name, value)| write!(out, "\"{name}\": {value}, "))?;
    write!(out, "\"warnings\": ")?;
    serde_json::to_writer(&mut out, warnings)?;
    writeln!(out, "}}")
}

fn json_lines(
    records: impl IntoIterator<Item = impl Serialize>,
    starts_list: bool,
    mut out: impl Write,
) -> io::Result<()> {
    for (at, record) in records.into_iter().enumerate() {
        out.write_all(if at == 0 && starts_list { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut out, &record)?;
    }
    Ok(())
}

/// `fields` are paths into a record, such as `trips.min`.
pub fn write_csv(
    fields: &[&str],
    records: impl IntoIterator<Item = impl Serialize>,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "{}", fields.join(",").replace('.', "_"))?;
    let (mut cells, mut line) = (Cells::new(fields), Vec::new());
    records.into_iter().try_for_each(|record| {
        line.clear();
        csv_line(&mut cells, record, &mut line)?;
        out.write_all(&line)
    })
}

/// As [`write_csv`], on all cores.
pub(crate) fn write_csv_rows<'a, R: Sync, S: Serialize>(
    fields: &[&str],
    rows: &'a [R],
    record: impl Fn(&'a R) -> S + Sync,
    out: &mut dyn Write,
) -> io::Result<()> {
    write_csv(fields, None::<S>, out)?;
    in_pieces(rows, out, |piece, text| {
        let mut cells = Cells::new(fields);
        piece.iter().try_for_each(|row| csv_line(&mut cells, record(row), text))
    })
}

fn csv_line(cells: &mut Cells, record: impl Serialize, out: &mut Vec<u8>) -> io::Result<()> {
    record.serialize(&mut *cells)?;
    cells.end_line(out);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_join_into_what_one_core_writes() {
        let record = |&at: &usize| serde_json::json!({"at": at, "inner": {"name": "a,b"}});
        let fields = ["at", "inner.name"];
        for count in [0, 1, pieces::PIECE_ROWS + 1, 3 * pieces::batch_rows() + 3] {
            let rows: Vec<usize> = (0..count).collect();
            let (mut plain, mut pieced) = (Vec::new(), Vec::new());
            write_json("k", rows.iter().map(record), &[], &[], &mut plain).unwrap();
            write_csv(&fields, rows.iter().map(record), &mut plain).unwrap();
            write_json_rows("k", &rows, record, &[], &[], &mut pieced).unwrap();
            write_csv_rows(&fields, &rows, record, &mut pieced).unwrap();
            assert!(plain == pieced, "{count} rows");
        }
    }
}
