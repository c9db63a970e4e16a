//! Writes the text form, in llvm-profdata's order.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{ATTRIBUTES, CHECKSUM, VIRTUAL_TABLES};
use crate::sample::{Function, Samples, Symbol};

pub fn write(profile: &Samples) -> String {
    let mut functions: Vec<_> = profile.functions.iter().collect();
    functions.sort_by_key(|(_, function)| Reverse(function.total));
    let mut out = String::new();
    for (name, function) in functions {
        put_line(&mut out, 0, format!("{name}:{}:{}", function.total, function.head));
        put_body(&mut out, function, 1);
    }
    out
}

fn put_line(out: &mut String, depth: usize, text: String) {
    out.extend(std::iter::repeat_n(' ', depth));
    out.extend([&text, "\n"]);
}

fn put_body(out: &mut String, function: &Function, depth: usize) {
    for (at, line) in &function.lines {
        put_line(out, depth, format!("{at}: {}{}", line.count, commonest_first(&line.calls)));
    }
    for (at, tables) in &function.virtual_tables {
        let word = VIRTUAL_TABLES.trim_end();
        put_line(out, depth, format!("{at}: {word}{}", commonest_first(tables)));
    }
    for (at, name, inlinee) in function.each_inlinee() {
        put_line(out, depth, format!("{at}: {name}:{}", inlinee.total));
        put_body(out, inlinee, depth + 1);
    }
    if let Some(checksum) = function.checksum {
        put_line(out, depth, format!("{CHECKSUM} {checksum}"));
    }
    if function.attributes != 0 {
        put_line(out, depth, format!("{ATTRIBUTES} {}", function.attributes));
    }
}

fn commonest_first(counts: &BTreeMap<Symbol, u64>) -> String {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts.iter().map(|(name, count)| format!(" {name}:{count}")).collect()
}
