//! The value of one field of one row.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::io::Write;

use serde::{Serialize, Serializer};

/// What people see for a value that is not known.
pub const UNKNOWN: &str = "-";

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value<'a> {
    /// The row has no such field. JSON leaves it out, and an object that has only these is null.
    Absent,
    /// It is not known.
    Null,
    Bool(bool),
    Integer(i128),
    Real(f64),
    Text(Cow<'a, str>),
    List(Vec<Value<'a>>),
    #[serde(serialize_with = "present")]
    Object(Vec<(&'static str, Value<'a>)>),
}

impl<'a> Value<'a> {
    pub fn list(items: impl IntoIterator<Item: Into<Self>>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    pub fn object(fields: impl Into<Vec<(&'static str, Self)>>) -> Self {
        Self::Object(fields.into())
    }

    pub fn or_absent(value: Option<impl Into<Self>>) -> Self {
        value.map_or(Self::Absent, Into::into)
    }

    /// `None` unless it is an integer of 0 or more.
    pub fn count(&self) -> Option<u128> {
        if let &Self::Integer(count) = self { count.try_into().ok() } else { None }
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(count) => Some(count as f64),
            Self::Real(number) => Some(number),
            _ => None,
        }
    }

    /// Numbers fall and texts rise. What is not known comes last.
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Integer(ours), Self::Integer(theirs)) => theirs.cmp(ours),
            (Self::Text(ours), Self::Text(theirs)) => ours.cmp(theirs),
            (Self::Text(_), _) => Ordering::Less,
            (_, Self::Text(_)) => Ordering::Greater,
            _ => falling(self.number(), other.number()),
        }
    }

    /// A list is one cell, with spaces between its items and colons between an object's values.
    pub(crate) fn write_cell(&self, cell: &mut Vec<u8>) {
        let mut join = |separator: u8, values: &mut dyn Iterator<Item = &Self>| {
            for (at, value) in values.enumerate() {
                cell.extend((at > 0).then_some(separator));
                value.write_cell(cell);
            }
        };
        match self {
            Self::List(items) => join(b' ', &mut items.iter()),
            Self::Object(fields) => join(b':', &mut fields.iter().map(|(_, value)| value)),
            Self::Bool(is_so) => cell.extend(if *is_so { &b"true"[..] } else { b"false" }),
            Self::Integer(count) => cell.extend(itoa::Buffer::new().format(*count).as_bytes()),
            Self::Real(number) if number.is_finite() => {
                // Writing to a vector cannot fail.
                _ = write!(cell, "{number}{}", if number.fract() == 0.0 { ".0" } else { "" });
            }
            Self::Text(text) => {
                // A spreadsheet would run it as a formula.
                cell.extend(text.starts_with(['=', '+', '-', '@', '\t', '\r']).then_some(b'\''));
                cell.extend(text.as_bytes());
            }
            Self::Absent | Self::Null | Self::Real(_) => {}
        }
    }
}

/// Falling, with what is not known last.
pub fn falling(a: Option<f64>, b: Option<f64>) -> Ordering {
    b.is_some().cmp(&a.is_some()).then(b.unwrap_or(0.0).total_cmp(&a.unwrap_or(0.0)))
}

fn present<S: Serializer>(fields: &[(&str, Value)], serializer: S) -> Result<S::Ok, S::Error> {
    let present = fields.iter().filter(|(_, value)| !matches!(value, Value::Absent));
    serializer.collect_map(present.map(|(key, value)| (key, value)))
}

macro_rules! convert {
    ($($source:ty => |$value:ident| $made:expr),* $(,)?) => {$(
        impl<'a> From<$source> for Value<'a> {
            fn from($value: $source) -> Self {
                $made
            }
        }
    )*};
}

convert! {
    bool => |is_so| Self::Bool(is_so),
    u32 => |count| Self::Integer(count.into()),
    u64 => |count| Self::Integer(count.into()),
    usize => |count| Self::Integer(count as i128),
    u128 => |count| Self::Integer(count.try_into().unwrap_or(i128::MAX)),
    f64 => |number| Self::Real(number),
    &'a str => |text| Self::Text(text.into()),
    String => |text| Self::Text(text.into()),
}

impl<'a, T: Into<Self>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
