//! The lines of a text profile that say something.

use crate::Error;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: usize,
    /// How many blanks it began with.
    pub indent: usize,
    /// Without the blanks around it.
    pub text: &'a [u8],
}

/// Leaves out comments and empty lines.
pub fn lines(text: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let all = text.split(|&byte| byte == b'\n').zip(1..).map(|(line, number)| Line {
        number,
        indent: line.len() - line.trim_ascii_start().len(),
        text: line.trim_ascii(),
    });
    all.filter(|line| !matches!(line.text, [] | [b'#', ..]))
}

/// Decimal, or hexadecimal after `0x`.
pub fn integer(text: &[u8]) -> Option<u64> {
    let text = str::from_utf8(text).ok().filter(|text| !text.contains('+'))?;
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

/// Splits `name:count` at its last colon, since names have colons too.
pub fn counted_name(text: &[u8]) -> Option<(&[u8], u64)> {
    let colon = text.iter().rposition(|&byte| byte == b':').filter(|&colon| colon > 0)?;
    Some((&text[..colon], integer(&text[colon + 1..])?))
}

impl Line<'_> {
    pub fn expected(&self, what: &str) -> Error {
        const SHOWN_LETTERS: usize = 60;
        let found: String =
            String::from_utf8_lossy(self.text).chars().take(SHOWN_LETTERS).collect();
        Error::at_line(self.number, format!("expected {what}, found `{found}`"))
    }
}
