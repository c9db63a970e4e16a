//! Any column of a table, by its name.

use llheat_table::{Columns, Value};

/// The value of one field of a row, as the program's JSON has it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Field {
    /// It is not known.
    Null,
    /// Yes or no.
    Bool(bool),
    /// A count.
    Integer(i128),
    /// A share, a mean or a time.
    Real(f64),
    /// A name or a word.
    Text(String),
    /// Several values, such as the buckets of a histogram.
    List(Vec<Field>),
    /// Values with their names.
    Object(Vec<(&'static str, Field)>),
}

impl Field {
    fn new(value: Value) -> Self {
        match value {
            Value::Absent | Value::Null => Self::Null,
            Value::Bool(is_so) => Self::Bool(is_so),
            Value::Integer(count) => Self::Integer(count),
            Value::Real(number) => Self::Real(number),
            Value::Text(text) => Self::Text(text.into()),
            Value::List(items) => Self::List(items.into_iter().map(Self::new).collect()),
            Value::Object(fields) => Self::Object(
                fields.into_iter().map(|(key, value)| (key, Self::new(value))).collect(),
            ),
        }
    }
}

/// All fields of a row.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Fields(Vec<(&'static str, Field)>);

impl Fields {
    pub fn new<R: Copy>(columns: &Columns<R>, row: R) -> Self {
        Self(columns.fields().map(|column| (column.key(), Field::new(column.value(row)))).collect())
    }

    pub fn get(&self, name: &str) -> Option<&Field> {
        self.0
            .iter()
            .find(|(key, _)| *key == name || key.replace('.', "_") == name)
            .map(|(_, field)| field)
    }
}
