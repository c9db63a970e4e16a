//! Folded stacks, which most flame graph tools take.

use std::io::{self, Write};

use llheat_model::text;
use llheat_perf::{Kind, Profile};

/// A line's number is its weight in the profile's unit.
pub fn write_folded(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let names = profile.functions.values().map(|function| {
        let suffix = if function.kind == Kind::Inlined { "_[i]" } else { "" };
        text::printable(&function.name).replace(';', ":") + suffix
    });
    let names: Vec<String> = names.collect();
    let mut written = Ok(());
    profile.for_each(|frames, weight| {
        if written.is_ok() {
            let stack: Vec<&str> = frames.iter().map(|frame| &*names[frame.index()]).collect();
            written = writeln!(out, "{} {}", stack.join(";"), weight.period);
        }
    });
    written
}
