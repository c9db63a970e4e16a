//! `--where` and `--columns`, which name the fields of any table as CSV does.

use std::cmp::Ordering;
use std::str::FromStr;

use llheat_model::Diagnostic;

use crate::{Column, Columns, Value};

#[derive(Clone, Debug, Default)]
pub struct Query {
    /// A row must meet all.
    pub conditions: Vec<Condition>,
    /// The fields that people see. With none, the table's own.
    pub columns: Vec<String>,
}

/// Such as `entries>1000`.
#[derive(Clone, Debug)]
pub struct Condition {
    field: String,
    /// How a row's value may compare with ours.
    accepted: &'static [Ordering],
    text: String,
    number: Option<Value<'static>>,
}

const OPERATORS: [(&str, &[Ordering]); 7] = [
    ("<=", &[Ordering::Less, Ordering::Equal]),
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("!=", UNEQUAL),
    ("==", &[Ordering::Equal]),
    ("<", &[Ordering::Less]),
    (">", &[Ordering::Greater]),
    ("=", &[Ordering::Equal]),
];
const UNEQUAL: &[Ordering] = &[Ordering::Less, Ordering::Greater];

impl FromStr for Condition {
    type Err = String;

    fn from_str(whole: &str) -> Result<Self, String> {
        const FORM: &str =
            "give a field, one of < <= = != >= > and a value, in quotes: 'entries>1000'";
        let (field, rest) = whole.split_at(whole.find(['<', '>', '=', '!']).ok_or(FORM)?);
        let (sign, accepted) =
            OPERATORS.into_iter().find(|(sign, _)| rest.starts_with(sign)).ok_or(FORM)?;
        let text = rest[sign.len()..].trim();
        let unquoted =
            ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
        let (text, number) = (unquoted.unwrap_or(text), number(text));
        if field.trim().is_empty()
            || (text.is_empty() && unquoted.is_none())
            || text.starts_with(['<', '>', '=']) && unquoted.is_none()
        {
            return Err(FORM.into());
        }
        if number.is_none() && sign.contains(['<', '>']) {
            return Err(format!("{sign} needs a number, such as 1000, 2.5 or 10%"));
        }
        Ok(Self { field: field.trim().into(), accepted, text: text.into(), number })
    }
}

/// As a table shows it too: `1,000` or `2.5%`.
fn number(text: &str) -> Option<Value<'static>> {
    let is_grouped = text.split('.').next()?.split(',').skip(1).all(|group| group.len() == 3);
    let digits = Some(text.replace([',', '_'], "")).filter(|_| is_grouped)?;
    let real = |digits: &str| digits.trim().parse().ok().filter(|real: &f64| real.is_finite());
    match digits.strip_suffix('%') {
        Some(percent) => real(&format!("{}e-2", percent.trim())).map(Value::Real),
        None => digits.parse().map(Value::Integer).ok().or(real(&digits).map(Value::Real)),
    }
}

impl Condition {
    /// An error says what the field takes instead.
    fn holds(&self, value: &Value) -> Result<bool, &'static str> {
        // Tables show only the end of a path.
        let is_same = |own: &str| {
            own == self.text
                || (self.field == "file"
                    && std::path::Path::new(own).ends_with(&self.text)
                    && !self.text.is_empty())
        };
        let by_text = |own: &str| match self.accepted {
            [Ordering::Equal] => is_same(own),
            accepted => accepted == UNEQUAL && !is_same(own),
        };
        let order = match (value, &self.number) {
            (Value::Absent | Value::Null, _) => None,
            (Value::Integer(own), Some(Value::Integer(bound))) => Some(own.cmp(bound)),
            (Value::Integer(_) | Value::Real(_), Some(bound)) => {
                value.number().partial_cmp(&bound.number())
            }
            // A count of `unroll` stands beside `full`.
            (Value::Integer(_), None) if self.field == "unroll" => {
                return Ok(self.accepted == UNEQUAL);
            }
            (Value::Integer(_) | Value::Real(_), None) => return Err("a number"),
            (Value::Bool(own), _) => {
                Some(own.cmp(&self.text.to_lowercase().parse().or(Err("true or false"))?))
            }
            (Value::Text(own), _) => return Ok(by_text(own)),
            (Value::List(_) | Value::Object(_), _) => {
                return Err("no condition, since it is a list");
            }
        };
        Ok(order.is_some_and(|order| self.accepted.contains(&order)))
    }
}

impl Query {
    pub fn is_empty(&self) -> bool {
        self.conditions.is_empty() && self.columns.is_empty()
    }
}

impl<'a, R: Copy> Columns<'a, R> {
    /// `flag` is for the error, which lists the fields.
    pub(crate) fn named(&self, name: &str, flag: &str) -> Result<&Column<'a, R>, Diagnostic> {
        let in_csv = |key: &str| key.replace('.', "_");
        self.fields().find(|column| in_csv(column.key) == in_csv(name)).ok_or_else(|| {
            let names: Vec<String> = self.fields().map(|column| in_csv(column.key)).collect();
            Diagnostic::usage(
                format!("{flag}: this table has no field {name}"),
                format!("its fields are {}", names.join(", ")),
            )
        })
    }

    /// Fails if `query` names a field that there is not.
    pub fn check(&self, query: &Query) -> Result<(), Diagnostic> {
        self.filter(query, &mut Vec::new())?;
        self.chosen_sheet(query, &[]).map(drop)
    }

    /// Keeps the rows that meet all conditions.
    pub fn filter(&self, query: &Query, rows: &mut Vec<R>) -> Result<(), Diagnostic> {
        for condition in &query.conditions {
            let (column, mut wanted) = (self.named(&condition.field, "--where")?, None);
            rows.retain(|&row| {
                condition.holds(&column.value(row)).unwrap_or_else(|what| {
                    wanted = Some(what);
                    false
                })
            });
            if let Some(wanted) = wanted {
                let Condition { field, text, .. } = condition;
                return Err(Diagnostic::usage(
                    format!("--where: {field} cannot be compared with {text}"),
                    format!("it takes {wanted}"),
                ));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(condition: &str, value: impl Into<Value<'static>>) -> Result<bool, &'static str> {
        condition.parse::<Condition>().unwrap().holds(&value.into())
    }

    #[test]
    fn numbers_are_taken_as_tables_show_them() {
        assert_eq!(
            [holds("a > 1,000", 1001u64), holds("a>=7%", 0.07), holds("a<1e3", 999u64)],
            [Ok(true); 3]
        );
        assert_eq!(holds("a=18446744073709551615", u64::MAX - 1), Ok(false));
        assert!(
            ["a>1,5", "a", ">1", "a=", "a=>1", "a<x", "a<nan"]
                .iter()
                .all(|text| text.parse::<Condition>().is_err())
        );
    }

    #[test]
    fn a_null_never_matches_and_a_wrong_type_is_named() {
        assert_eq!([holds("a!=1", Value::Null), holds("a=x", Value::Null)], [Ok(false); 2]);
        assert_eq!(
            [holds("unroll!=full", 4u64), holds("unroll!=1", "full"), holds("a='<b>'", "<b>")],
            [Ok(true); 3]
        );
        assert_eq!(
            [holds("a=yes", true), holds("a=many", 1u64)],
            [Err("true or false"), Err("a number")]
        );
    }
}
