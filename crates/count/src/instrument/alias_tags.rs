//! Gives alias tags to a module that has none, as Rust's and those of `-fno-strict-aliasing`.
//!
//! Every access of the program gets one type, so they alias each other as before. The counters get
//! another, and can then stay in registers throughout a loop.

use std::borrow::Cow;

use memchr::memmem;

use super::edits::Edits;
use super::scan;
use super::support::first_free_node;

pub fn add(text: &[u8]) -> Cow<'_, [u8]> {
    if [&b", !tbaa !"[..], b" optnone "].iter().any(|sign| memmem::find(text, sign).is_some()) {
        return text.into();
    }
    let (root, mut edits) = (first_free_node(text), Edits::default());
    let (byte, tag) = (root + 1, root + 2);
    for start in memmem::find_iter(text, b"\n  ").map(|at| at + 1) {
        let end = memchr::memchr(b'\n', &text[start..]).map_or(text.len(), |length| start + length);
        if scan::lines(text, start..end).any(|line| matches!(line.opcode, b"load" | b"store")) {
            edits.insert(end, format!(", !tbaa !{tag}"));
        }
    }
    let nodes = format!(
        "\n!{root} = !{{!\"llheat\"}}\n!{byte} = !{{!\"omnipotent char\", !{root}, i64 0}}\n!{tag} = !{{!{byte}, !{byte}, i64 0}}\n"
    );
    edits.insert(text.len(), nodes);
    edits.apply(text).map_or(text.into(), Cow::Owned)
}
