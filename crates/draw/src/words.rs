//! Keeps users' text short, measures it, and keeps it from being read as markup.

use unicode_width::UnicodeWidthStr;

use llheat_model::text;

pub const TITLE_COLUMNS: usize = 100;
pub const NAME_COLUMNS: usize = 40;
pub const LABEL_COLUMNS: usize = 16;
const DETAIL_COLUMNS: usize = 48;
const DETAIL_LINES: usize = 12;

/// Font sizes, in pixels.
pub const TITLE_SIZE: f64 = 17.0;
pub const NAME_SIZE: f64 = 13.0;
pub const DETAIL_SIZE: f64 = 11.0;
pub const LABEL_SIZE: f64 = 10.0;

/// All monospaced, so that text can be measured without knowing which one the viewer has.
pub const FONTS: &str = "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace";

/// In pixels. No common monospaced font is wider than this.
pub fn width(text: &str, size: f64) -> f64 {
    (text.width() as f64 * size * 0.62).ceil()
}

/// Printable, and cut to `columns`.
pub fn shown(text: &str, columns: usize) -> String {
    // Combining marks take no columns, so the characters need a limit too.
    let mut letters = text.chars();
    let mut start: String = letters.by_ref().take(4 * columns).collect();
    start.extend(letters.next().map(|_| '…'));
    // XML has no way to write these two.
    let safe = text::printable(&start).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text::fit(&safe, columns)
}

pub fn details(lines: &[String]) -> Vec<String> {
    let kept = lines.iter().take(DETAIL_LINES).map(|line| shown(line, DETAIL_COLUMNS));
    kept.chain((lines.len() > DETAIL_LINES).then(|| "…".into())).collect()
}

/// For the content of an element. Users' text never goes in an attribute.
pub fn for_xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// For a quoted label, in which Graphviz expands both `\N` and `&lt;`.
pub fn for_dot(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
