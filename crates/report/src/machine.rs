//! JSON and CSV, for programs to read.

use std::io::{self, Write};

use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use crate::cells::Cells;

const SCHEMA: u32 = 1;
/// Rows are encoded on all cores, a batch of pieces at a time, so that memory does not grow.
const PIECE_ROWS: usize = 128;
const BATCH_ROWS: usize = 16 * PIECE_ROWS;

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

fn in_pieces<'a, R: Sync>(
    rows: &'a [R],
    out: &mut dyn Write,
    encode: impl Fn(&'a [R], &mut Vec<u8>) -> io::Result<()> + Sync,
) -> io::Result<()> {
    let mut texts = vec![Vec::new(); BATCH_ROWS / PIECE_ROWS];
    for batch in rows.chunks(BATCH_ROWS) {
        let pieces = batch.par_chunks(PIECE_ROWS).zip(&mut texts);
        pieces.try_for_each(|(piece, text)| encode(piece, text))?;
        for text in &mut texts {
            out.write_all(text)?;
            text.clear();
        }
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
    csv_lines(fields, records, out)
}

/// As [`write_csv`], on all cores.
pub(crate) fn write_csv_rows<'a, R: Sync, S: Serialize>(
    fields: &[&str],
    rows: &'a [R],
    record: impl Fn(&'a R) -> S + Sync,
    out: &mut dyn Write,
) -> io::Result<()> {
    write_csv(fields, None::<S>, out)?;
    in_pieces(rows, out, |piece, text| csv_lines(fields, piece.iter().map(&record), text))
}

fn csv_lines(
    fields: &[&str],
    records: impl IntoIterator<Item = impl Serialize>,
    out: impl Write,
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    // The csv crate would otherwise hide that a pipe was closed.
    let unwrap = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    let mut cells = Cells::new(fields);
    for record in records {
        csv.write_record(cells.of(&record)?).map_err(unwrap)?;
    }
    csv.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_join_into_what_one_core_writes() {
        let record = |&at: &usize| serde_json::json!({"at": at, "inner": {"name": "a,b"}});
        let fields = ["at", "inner.name"];
        for count in [0, 1, PIECE_ROWS + 1, 2 * BATCH_ROWS + 3] {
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
