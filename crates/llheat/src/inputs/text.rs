//! Text as editors and Windows shells save it.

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
