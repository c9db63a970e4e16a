//! GCC's `-ftime-report`.

use crate::nanos::{Nanos, parse_seconds};
use crate::{Phase, Sum, Warning};

/// These run alongside the other timers, although nothing marks them so.
const WRAPPERS: [&str; 3] =
    ["callgraph functions expansion", "callgraph ipa passes", "phase generate"];
const FIRST_ROWS: [&str; 2] = ["phase setup ", "phase parsing "];

#[derive(Default)]
pub struct Scanner {
    sum: Sum,
    /// The first lines of the reports that have not reached their total. Parallel jobs may mix.
    open: Vec<u64>,
    last_line: u64,
    /// How many words a log puts before each line.
    prefix_words: usize,
    /// Of the reports that are open: their phases, rows and totals.
    phases: Nanos,
    rows: Nanos,
    totals: Nanos,
    warnings: Vec<Warning>,
}

fn phase_of(name: &str) -> Phase {
    match name {
        "parsing" | "lang. deferred" | "late parsing cleanups" => Phase::FrontEnd,
        "setup" | "finalize" => Phase::Other,
        _ => Phase::BackEnd,
    }
}

/// User, system and wall time, or from GCC 15 on the last alone. Times have two decimals, and
/// the memory after them has none.
fn times(cells: &str) -> Option<Nanos> {
    let words = cells.split([' ', '\t', '(']).filter(|word| word.contains('.'));
    let is_time =
        |word: &str| word.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 2);
    let times = words.map(|word| parse_seconds(word).filter(|_| is_time(word)));
    match times.collect::<Option<Vec<f64>>>()?[..] {
        [wall] if cells.matches('%').count() <= 2 && !cells.ends_with("usr") => {
            Some(Nanos::of_wall(wall))
        }
        [user, system, wall] => Some(Nanos { wall, user, system }),
        _ => None,
    }
}

impl Scanner {
    /// Returns whether the line was of a report.
    pub fn read(&mut self, line: &str, number: u64) -> bool {
        let head = line.find("Time variable ").filter(|_| line.contains(" wall"));
        if let Some(at) = head.or_else(|| line.find("Execution times (seconds)")) {
            self.start(&line[..at], number);
            return true;
        }
        if self.open.is_empty() {
            // Pasting often leaves the head out.
            let first_row =
                line.contains("%)").then(|| FIRST_ROWS.iter().find_map(|it| line.find(it)));
            let Some(at) = first_row.flatten() else { return false };
            self.start(&line[..at], number);
        }
        let mut text = line.trim_start();
        for _ in 0..self.prefix_words {
            text = text.split_once([' ', '\t']).map_or("", |(_, rest)| rest.trim_start());
        }
        let Some((name, cells)) = text.split_once(':') else { return false };
        let name = name.trim_end();
        if name != "TOTAL" && !cells.contains("%)") {
            return false;
        }
        self.last_line = number;
        // A row that is whole ends with its memory.
        let is_whole = name == "TOTAL"
            || cells.ends_with("%)")
            || cells.ends_with("ggc")
            || cells.ends_with("wall");
        match times(cells).filter(|_| is_whole && !name.is_empty() && !cells.contains(':')) {
            Some(time) => self.add(name, time),
            None => {
                let message = "a row of GCC's report is cut or mixed with other output here".into();
                self.warnings.push(Warning { line: number, message });
            }
        }
        true
    }

    fn start(&mut self, prefix: &str, number: u64) {
        self.prefix_words = prefix.split_whitespace().count();
        self.open.push(number);
        self.sum.compilations += 1;
        self.last_line = number;
    }

    fn add(&mut self, name: &str, time: Nanos) {
        if name == "TOTAL" {
            self.totals += time;
            self.open.pop();
            if self.open.is_empty() {
                self.settle();
            }
        } else if WRAPPERS.contains(&name) {
            self.sum.wrappers.add(name, time);
        } else if let Some(phase) = name.strip_prefix("phase ") {
            self.phases += time;
            self.sum.phase(phase_of(phase)).time += time;
        } else if let Some(overlapping) = name.strip_prefix('|') {
            self.sum.analyses.add(overlapping, time);
        } else if !name.starts_with("`-") {
            // A detail line repeats time that has a row of its own.
            self.rows += time;
            self.sum.add_row(name, 0, time, None);
        }
    }

    /// Versions before 4.7 have no phases.
    fn settle(&mut self) {
        let [phases, rows, totals] =
            [&mut self.phases, &mut self.rows, &mut self.totals].map(std::mem::take);
        let whole = if self.open.is_empty() { totals } else { totals.at_least(rows) };
        self.sum.phase(Phase::Other).time += whole.less(phases);
    }

    pub fn finish(mut self, warnings: &mut Vec<Warning>) -> Option<Sum> {
        if let Some(first) = self.open.first() {
            let message = format!("GCC's report from line {first} is cut short before its TOTAL");
            warnings.push(Warning { line: self.last_line, message });
            self.settle();
        }
        warnings.append(&mut self.warnings);
        (!self.sum.passes.is_empty() || self.sum.total().wall > 0.0).then_some(self.sum)
    }
}
