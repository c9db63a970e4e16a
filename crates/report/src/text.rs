//! Numbers and names, as people read them.

use llheat_analysis::Rate;
pub use llheat_model::text::{counted, number, percent, printable};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::decimal;

/// Stands for a value that is not known.
pub const UNKNOWN: &str = "-";

pub fn optional(value: Option<u64>) -> String {
    value.map_or(UNKNOWN.into(), number)
}

/// To one decimal.
pub fn mean(rate: Option<Rate>) -> String {
    let tenths = match rate {
        None => return UNKNOWN.into(),
        Some(Rate::Ratio(over, under)) => {
            (u128::from(over) * 20 + u128::from(under)) / (2 * u128::from(under))
        }
        Some(rate) if rate.to_f64() < 1e14 => (rate.to_f64() * 10.0).round() as u128,
        Some(rate) => return decimal::plain(rate, None),
    };
    format!("{}.{}", number(tenths / 10), tenths % 10)
}

pub fn share(share: Option<f64>) -> String {
    share.map_or(UNKNOWN.into(), percent)
}

/// Cuts `text` to `width` columns, with an ellipsis if it was longer.
pub fn fit(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 0;
    let kept = text.chars().take_while(|letter| {
        used += letter.width().unwrap_or(0);
        used < width
    });
    kept.chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats() {
        assert_eq!(
            [0, 999, 1000, u64::MAX].map(number),
            ["0", "999", "1,000", "18,446,744,073,709,551,615"]
        );
        assert_eq!(
            [Rate::ratio(199_996, 100), Rate::ratio(1, 4), None].map(mean),
            ["2,000.0", "0.3", "-"]
        );
        assert_eq!([0.0, 1e-9, 0.1234].map(percent), ["0%", "<0.1%", "12.3%"]);
        assert_eq!(printable("é\u{1b}[2J\n"), "é\\u{1b}[2J\\n");
        assert_eq!((fit("abcdef", 4), fit("abcd", 4)), ("abc…".into(), "abcd".into()));
    }
}
