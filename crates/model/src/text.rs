//! Numbers and names, as messages and tables show them.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Formats a number with commas between thousands.
pub fn number(value: impl Into<u128>) -> String {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value.into());
    let mut grouped = String::with_capacity(digits.len() * 4 / 3);
    for (at, digit) in digits.char_indices() {
        if at > 0 && (digits.len() - at).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// Formats a change to two or three digits, as in `+2.1M`.
pub fn rounded_change(change: i128) -> String {
    let (sign, size) = (if change < 0 { "-" } else { "+" }, change.unsigned_abs() as f64);
    let unit = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|it| size >= it.0 * 0.9995);
    match unit.map(|(whole, letter)| (size / whole, letter)) {
        Some((size @ ..99.95, letter)) => format!("{sign}{size:.1}{letter}"),
        Some((size, letter)) => format!("{sign}{size:.0}{letter}"),
        None => format!("{sign}{size}"),
    }
}

/// Formats a fraction as a percentage. Only 0 itself shows as 0%.
pub fn percent(share: f64) -> String {
    match share {
        0.0 => "0%".into(),
        ..0.0005 => "<0.1%".into(),
        _ => format!("{:.1}%", share * 100.0),
    }
}

/// Formats a count with its noun. For one, `plural` loses its last `s`.
pub fn counted(count: usize, plural: &str) -> String {
    let noun = if count == 1 { plural.strip_suffix('s').unwrap_or(plural) } else { plural };
    [&number(count as u64), " ", noun].concat()
}

/// Spells out control characters, which a terminal would obey.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        let turns_text = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if letter.is_control() || turns_text {
            safe.extend(letter.escape_default());
        } else {
            safe.push(letter);
        }
    }
    safe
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

/// "a.c", or "a.c and 2 more". `None` if there is nothing.
pub fn first_and_more(items: impl IntoIterator<Item: std::fmt::Display>) -> Option<String> {
    let mut items = items.into_iter();
    let first = items.next()?;
    Some(match items.count() {
        0 => first.to_string(),
        more => format!("{first} and {more} more"),
    })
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
        assert_eq!([0.0, 1e-9, 0.1234].map(percent), ["0%", "<0.1%", "12.3%"]);
        assert_eq!(printable("é\u{1b}[2J\n"), "é\\u{1b}[2J\\n");
        assert_eq!((fit("abcdef", 4), fit("abcd", 4)), ("abc…".into(), "abcd".into()));
    }
}
