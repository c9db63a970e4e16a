//! Counts a plain program's instructions by function, with tools that share nothing with llheat.
//! `cargo xtask real` uses this file too.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

/// Writes `callgrind.out`. The program and its arguments follow.
pub const CALLGRIND: &str = "valgrind -q --tool=callgrind --callgrind-out-file=callgrind.out --dump-instr=yes \
    --dump-line=no --compress-pos=no --compress-strings=no --skip-plt=no --demangle=no";
/// The program follows.
pub const DISASSEMBLE: &str = "llvm-objdump-22 -d --no-show-raw-insn";

/// How often each instruction of the object with this file name ran, by its link address.
pub fn callgrind_counts(profile: &str, object: &str) -> HashMap<u64, u64> {
    let (mut counts, mut is_own, mut lines) = (HashMap::new(), false, profile.lines());
    while let Some(line) = lines.next() {
        if let Some(path) = line.strip_prefix("ob=") {
            is_own = path.rsplit('/').next() == Some(object);
        } else if line.starts_with("calls=") {
            // The next line is the cost of the callee.
            lines.next();
        } else if let Some((address, count)) =
            line.strip_prefix("0x").and_then(|rest| rest.split_once(' ')).filter(|_| is_own)
        {
            *counts.entry(u64::from_str_radix(address, 16).unwrap()).or_default() +=
                count.trim().parse::<u64>().unwrap();
        }
    }
    counts
}

/// Leaves out padding, and counts a repeated string instruction once.
pub fn by_function(disassembly: &str, counts: &HashMap<u64, u64>) -> BTreeMap<String, u64> {
    let (mut sums, mut function, mut before) = (BTreeMap::new(), "", 0);
    for line in disassembly.lines() {
        if let Some((_, name)) = line.strip_suffix(">:").and_then(|line| line.split_once(" <")) {
            function = name.trim_end_matches(".cold");
        } else if let Some((Ok(address), text)) = line
            .split_once(':')
            .map(|(address, text)| (u64::from_str_radix(address.trim(), 16), text))
        {
            let mnemonic = text.split_whitespace().next().unwrap_or_default();
            let count = if mnemonic.starts_with("rep") && text.contains("%es:") {
                before
            } else {
                counts.get(&address).copied().unwrap_or(0)
            };
            *sums.entry(function.to_owned()).or_default() +=
                if mnemonic.starts_with("nop") { 0 } else { count };
            before = count;
        }
    }
    sums
}

/// `rows` are those of `llheat functions`. Returns how many of them ran.
pub fn compare(rows: &[Value], truth: &BTreeMap<String, u64>) -> Result<usize, String> {
    let mut ours: BTreeMap<&str, u64> = BTreeMap::new();
    for row in rows {
        *ours.entry(row["symbol"].as_str().unwrap()).or_default() +=
            row["instructions"].as_u64().unwrap();
        if row["quality"] != "exact" {
            return Err(format!("{} is {}", row["symbol"], row["quality_reason"]));
        }
    }
    // The disassembler shows only one of the names of a constructor or destructor.
    let true_count = |symbol: &str| {
        let names = [symbol.into(), symbol.replace("C2E", "C1E"), symbol.replace("D2E", "D1E")];
        names.iter().find_map(|name| truth.get(name)).copied().unwrap_or(0)
    };
    let wrong = ours.iter().filter(|&(symbol, &count)| true_count(symbol) != count);
    let wrong: Vec<String> = wrong
        .map(|(symbol, count)| format!("{symbol}: {count}, not {}", true_count(symbol)))
        .collect();
    match ours.values().filter(|&&count| count > 0).count() {
        ran @ 1.. if wrong.is_empty() => Ok(ran),
        ran => Err(format!(
            "{} of {ran} functions differ: {:?}",
            wrong.len(),
            &wrong[..wrong.len().min(8)]
        )),
    }
}
