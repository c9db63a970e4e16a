//! JSON and CSV, for programs to read.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;

const SCHEMA: u32 = 1;

/// One row to a line, so that grep and diff work on it too. `beside` are fields next to `rows`.
pub fn write_json(
    kind: &str,
    records: impl IntoIterator<Item = impl Serialize>,
    beside: &[(&str, Value)],
    warnings: &[String],
    mut out: &mut dyn Write,
) -> io::Result<()> {
    write!(out, "{{\"schema\": {SCHEMA}, \"kind\": \"{kind}\", \"rows\": [")?;
    for (at, record) in records.into_iter().enumerate() {
        out.write_all(if at == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut out, &record)?;
    }
    write!(out, "\n], ")?;
    beside.iter().try_for_each(|(name, value)| write!(out, "\"{name}\": {value}, "))?;
    write!(out, "\"warnings\": ")?;
    serde_json::to_writer(&mut out, warnings)?;
    writeln!(out, "}}")
}

/// `fields` are paths into a record, such as `trips.min`.
pub fn write_csv(
    fields: &[&str],
    records: impl IntoIterator<Item = impl Serialize>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    // The csv crate would otherwise hide that a pipe was closed.
    let unwrap = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    csv.write_record(fields.iter().map(|field| field.replace('.', "_"))).map_err(unwrap)?;
    for record in records {
        // By way of text, since a `Value` cannot be made from an integer past 64 bits.
        let record: Value = serde_json::from_slice(&serde_json::to_vec(&record)?)?;
        let value = |field: &&str| field.split('.').fold(&record, |value, name| &value[name]);
        csv.write_record(fields.iter().map(value).map(cell)).map_err(unwrap)?;
    }
    csv.flush()
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        // A spreadsheet would run it as a formula.
        Value::String(text) if text.starts_with(['=', '+', '-', '@', '\t', '\r']) => {
            format!("'{text}")
        }
        Value::String(text) => text.clone(),
        // Without an exponent.
        Value::Number(number) if number.is_f64() => {
            number.as_f64().map_or_else(String::new, |value| {
                if value.fract() == 0.0 { format!("{value:.1}") } else { value.to_string() }
            })
        }
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(" "),
        Value::Object(fields) => fields.values().map(cell).collect::<Vec<_>>().join(":"),
        other => other.to_string(),
    }
}
