//! Values that must reach the script unharmed.

use llheat_diff::Cost;
use llheat_report::printable;
use serde::{Serialize, Serializer};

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
        match self.0 {
            count @ ..=MAX_SAFE_INTEGER => serializer.serialize_u64(count as u64),
            count => serializer.collect_str(&count),
        }
    }
}

/// A cost or a change of one. A whole one stays exact, as a [`Count`] does.
pub struct Amount(pub Cost);

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Cost::Whole(count) if count.unsigned_abs() > MAX_SAFE_INTEGER => {
                serializer.collect_str(&count)
            }
            cost => serializer.serialize_f64(cost.to_f64()),
        }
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
