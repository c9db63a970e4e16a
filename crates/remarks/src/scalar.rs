//! YAML's four ways to write a string: plain, in either kind of quotes, and as a block.

use std::borrow::Cow;

use crate::document::Parsed;

const UNCLOSED: &str = "this quote is never closed";

/// Reads the string that `rest` starts with, and leaves `rest` on its last line.
pub fn read<'a>(rest: &mut &'a str, is_in_braces: bool) -> Parsed<Cow<'a, str>> {
    let text = rest.trim_start_matches([' ', '\t']);
    let (value, after) = match text.as_bytes().first() {
        Some(b'\'') => single_quoted(&text[1..])?,
        Some(b'"') => double_quoted(&text[1..])?,
        Some(b'|') if !is_in_braces => block(text),
        _ => {
            let ends = |byte| byte == b'\n' || (is_in_braces && matches!(byte, b',' | b'}'));
            let (value, after) = text.split_at(text.bytes().position(ends).unwrap_or(text.len()));
            let value = value.split_once(" #").map_or(value, |(value, _comment)| value);
            (value.trim_ascii_end().into(), after)
        }
    };
    *rest = after;
    Ok(value)
}

/// A quote within is written twice.
fn single_quoted(text: &str) -> Parsed<(Cow<'_, str>, &str)> {
    let (mut end, mut has_quotes) = (0, false);
    loop {
        end += text[end..].find('\'').ok_or(UNCLOSED)?;
        if !text[end + 1..].starts_with('\'') {
            let value = &text[..end];
            let value = if has_quotes { value.replace("''", "'").into() } else { value.into() };
            return Ok((value, &text[end + 1..]));
        }
        (end, has_quotes) = (end + 2, true);
    }
}

fn double_quoted(text: &str) -> Parsed<(Cow<'_, str>, &str)> {
    let (mut value, mut letters) = (String::new(), text.chars());
    loop {
        match letters.next().ok_or(UNCLOSED)? {
            '"' => return Ok((value.into(), letters.as_str())),
            '\\' => value.push(escape(&mut letters).ok_or("this escape is not YAML's")?),
            letter => value.push(letter),
        }
    }
}

fn escape(letters: &mut std::str::Chars) -> Option<char> {
    let digits = match letters.next()? {
        'x' => 2,
        'u' => 4,
        'U' => 8,
        letter => {
            let mut named = "0abtnvfreN_LP"
                .chars()
                .zip("\0\x07\x08\t\n\x0B\x0C\r\x1B\u{85}\u{A0}\u{2028}\u{2029}".chars());
            return Some(named.find(|pair| pair.0 == letter).map_or(letter, |pair| pair.1));
        }
    };
    let (code, rest) = letters.as_str().split_at_checked(digits)?;
    *letters = rest.chars();
    char::from_u32(u32::from_str_radix(code, 16).ok()?)
}

/// The lines after a `|`, as far as they are indented like the first.
fn block(text: &str) -> (Cow<'_, str>, &str) {
    let indent_of = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let mut lines = text.split('\n');
    let mut end = lines.next().map_or(0, str::len);
    let is_blank = |line: &str| line.trim_ascii().is_empty();
    let indent = lines.clone().find(|line| !is_blank(line)).map_or(0, indent_of).max(1);
    let mut value = String::new();
    for line in lines.take_while(|line| is_blank(line) || indent_of(line) >= indent) {
        value.extend([line.get(indent..).unwrap_or_default().trim_ascii_end(), "\n"]);
        end += line.len() + 1;
    }
    (value.into(), &text[end..])
}
