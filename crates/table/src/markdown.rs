//! A table to paste into a review or an issue.

use std::io::{self, Write};

use llheat_model::text;

use crate::sheet::{Cells, Sheet};

pub fn write(sheet: &Sheet, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "**{}**. {}\n", escape(&sheet.title), escape(&sheet.caption))?;
    sheet.head.iter().try_for_each(|line| writeln!(out, "{}\n", escape(line)))?;
    let columns = &sheet.columns;
    let mut line = |cell: &dyn Fn(&Cells) -> String| {
        writeln!(out, "| {} |", columns.iter().map(cell).collect::<Vec<_>>().join(" | "))
    };
    if !columns.is_empty() {
        line(&|column| column.title.to_string())?;
        line(&|column| if column.is_right_aligned() { "---:" } else { "---" }.into())?;
    }
    for at in 0..sheet.row_count() {
        line(&|column| escape(&column.cells[at]))?;
    }
    sheet
        .rest
        .iter()
        .chain(&sheet.footnotes)
        .try_for_each(|line| writeln!(out, "\n{}", escape(line)))
}

/// Keeps a user's text from being read as markup.
pub fn escape(text: &str) -> String {
    let letters: Vec<char> = text::printable(text).chars().collect();
    let is_word = |at: usize| letters.get(at).is_some_and(|letter| letter.is_alphanumeric());
    let mut escaped = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        match letter {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // Within a word it cannot start emphasis.
            '_' if is_word(at.wrapping_sub(1)) && is_word(at + 1) => escaped.push(letter),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', letter]),
            _ => escaped.push(letter),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_stay_text() {
        let escaped = super::escape("__a_b|c<T*>[x](y)\n");
        assert_eq!(escaped, "\\_\\_a_b\\|c&lt;T\\*&gt;\\[x\\](y)\\\\n");
    }
}
