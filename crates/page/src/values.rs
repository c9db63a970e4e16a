//! Values that must reach the script unharmed.

use llheat_diff::Cost;
use llheat_model::text::printable;
use llheat_table::{Column, Style, Value};
use rayon::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

/// The largest integer that a script's number tells from its neighbours.
const MAX_SAFE_INTEGER: u128 = (1 << 53) - 1;

/// An exact count: a number where the script can hold it, and else a string of digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Count(pub u128);

impl From<u64> for Count {
    fn from(count: u64) -> Self {
        Self(count.into())
    }
}

impl Serialize for Count {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        harmless(self.0.into()).serialize(serializer)
    }
}

/// A cost or a change of one. A whole one stays exact, as a [`Count`] does.
pub fn amount(cost: Cost) -> Value<'static> {
    match cost {
        Cost::Whole(count) => harmless(Value::Integer(count)),
        cost => cost.to_f64().into(),
    }
}

/// A user's text, with the characters spelled out that would hide or reorder it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Text(String);

impl<T: AsRef<str>> From<T> for Text {
    fn from(text: T) -> Self {
        Self(printable(text.as_ref()))
    }
}

/// The fields of a row that people see in some output, under their names in CSV.
pub struct Fields<'c, 'a, R>(Vec<(String, &'c Column<'a, R>)>);

impl<'c, 'a, R: Copy> Fields<'c, 'a, R> {
    /// `also` are the keys of further fields that the script needs, and `except` of those that it gets otherwise.
    pub fn new(columns: &'c llheat_table::Columns<'a, R>, also: &[&str], except: &[&str]) -> Self {
        let is_seen = |column: &&Column<R>| {
            column.style().is_some() || column.label().is_some() || also.contains(&column.key())
        };
        let fields =
            columns.fields().filter(is_seen).filter(|column| !except.contains(&column.key()));
        Self(fields.map(|column| (column.key().replace('.', "_"), column)).collect())
    }

    /// The name, the label and whether it is a fraction, of each field that a row's details list.
    pub fn details(&self) -> Vec<(String, &'static str, bool)> {
        let is_share =
            |column: &Column<R>| matches!(column.style(), Some(Style::Share | Style::Percent));
        self.0
            .iter()
            .filter_map(|(name, column)| Some((name.clone(), column.label()?, is_share(column))))
            .collect()
    }

    /// The members of one object.
    pub fn of(&self, row: R) -> impl Serialize {
        Record(self, row)
    }
}

struct Record<'f, 'c, 'a, R>(&'f Fields<'c, 'a, R>, R);

impl<R: Copy> Serialize for Record<'_, '_, '_, R> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(
            self.0.0.iter().map(|(name, column)| (name, harmless(column.value(self.1)))),
        )
    }
}

/// Does for any value what [`Count`] and [`Text`] do.
fn harmless(value: Value) -> Value {
    match value {
        Value::Integer(count) if count.unsigned_abs() > MAX_SAFE_INTEGER => {
            count.to_string().into()
        }
        Value::Text(text) => printable(&text).into(),
        Value::List(items) => Value::list(items.into_iter().map(harmless)),
        Value::Object(fields) => {
            Value::Object(fields.into_iter().map(|(key, value)| (key, harmless(value))).collect())
        }
        other => other,
    }
}

/// Rows that are encoded already, so that the page need not keep what they were made from.
pub fn encode<R: Sync, S: Serialize>(
    rows: &[R],
    record: impl Fn(&R) -> S + Sync,
) -> Vec<Box<RawValue>> {
    // Only a key that is no string could fail.
    rows.par_iter().filter_map(|row| serde_json::value::to_raw_value(&record(row)).ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_that_a_double_would_round_is_a_string() {
        let counts = [(1 << 53) - 1, (1 << 53) + 1].map(Count);
        let json = serde_json::to_string(&counts).unwrap();
        assert_eq!(json, r#"[9007199254740991,"9007199254740993"]"#);
    }
}
