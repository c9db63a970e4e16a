//! Writes the text form, in llvm-profdata's order.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{ATTRIBUTES, CHECKSUM, VIRTUAL_TABLES};
use crate::sample::{Function, Samples, Symbol};

struct Writer {
    out: String,
}

pub fn write(profile: &Samples) -> String {
    let mut functions: Vec<_> = profile.functions.iter().collect();
    functions.sort_by_key(|(_, function)| Reverse(function.total));
    let mut writer = Writer { out: String::new() };
    for (name, function) in functions {
        writer.line(0, format!("{name}:{}:{}", function.total, function.head));
        writer.body(function, 1);
    }
    writer.out
}

impl Writer {
    fn line(&mut self, depth: usize, text: String) {
        self.out.extend(std::iter::repeat_n(' ', depth));
        self.out.extend([&text, "\n"]);
    }

    fn body(&mut self, function: &Function, depth: usize) {
        for (at, line) in &function.lines {
            self.line(depth, format!("{at}: {}{}", line.count, commonest_first(&line.calls)));
        }
        for (at, tables) in &function.virtual_tables {
            let word = VIRTUAL_TABLES.trim_end();
            self.line(depth, format!("{at}: {word}{}", commonest_first(tables)));
        }
        for (at, name, inlinee) in function.each_inlinee() {
            self.line(depth, format!("{at}: {name}:{}", inlinee.total));
            self.body(inlinee, depth + 1);
        }
        if let Some(checksum) = function.checksum {
            self.line(depth, format!("{CHECKSUM} {checksum}"));
        }
        if function.attributes != 0 {
            self.line(depth, format!("{ATTRIBUTES} {}", function.attributes));
        }
    }
}

fn commonest_first(counts: &BTreeMap<Symbol, u64>) -> String {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts.iter().map(|(name, count)| format!(" {name}:{count}")).collect()
}
