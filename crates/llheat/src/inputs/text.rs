//! Text as editors, Windows shells and pasting leave it.

use std::borrow::Cow;

/// As UTF-8 without a byte order mark. UTF-16 is known by its mark, or by a first letter in ASCII.
pub fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (units, to_unit): (_, fn([u8; 2]) -> u16) = match bytes {
        [0xEF, 0xBB, 0xBF, rest @ ..] => return rest.into(),
        [0xFF, 0xFE, rest @ ..] => (rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => (rest, u16::from_be_bytes),
        [1..=127, 0, 1..=127, 0, ..] => (bytes, u16::from_le_bytes),
        [0, 1..=127, 0, 1..=127, ..] => (bytes, u16::from_be_bytes),
        _ => return bytes.into(),
    };
    let letters = char::decode_utf16(units.as_chunks().0.iter().copied().map(to_unit));
    let text: String =
        letters.map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect();
    text.into_bytes().into()
}

/// Also undoes what copying from a terminal or a web page does, and ends lines with a line feed.
/// That is safe for IR, which writes all such characters in its strings as escapes.
pub fn decode_ir(bytes: &[u8]) -> Cow<'_, [u8]> {
    const ESCAPE: u8 = 0x1B;
    const LONGEST_CODE: usize = 64;
    let text = decode(bytes);
    let has_line_feeds = memchr::memchr(b'\n', &text).is_some();
    if has_line_feeds && memchr::memchr2(ESCAPE, 0xA0, &text).is_none() {
        return text;
    }
    let mut plain = Vec::with_capacity(text.len());
    let mut rest = &text[..];
    while let Some((&first, others)) = rest.split_first() {
        let (kept, length) = match (first, others) {
            (0xC2, [0xA0, ..]) => (Some(b' '), 2),
            (b'\r', _) if !has_line_feeds => (Some(b'\n'), 1),
            (ESCAPE, [b'[', code @ ..]) => (
                None,
                code.iter()
                    .take(LONGEST_CODE)
                    .position(u8::is_ascii_alphabetic)
                    .map_or(1, |at| at + 3),
            ),
            _ => (Some(first), 1),
        };
        plain.extend(kept);
        rest = &rest[length..];
    }
    plain.into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn pasted_ir_is_made_plain() {
        let pasted = "\u{feff}\u{1b}[1;34mret\u{1b}[0m\u{a0}void ; à\r}";
        assert_eq!(*super::decode_ir(pasted.as_bytes()), *"ret void ; à\n}".as_bytes());
    }
}
