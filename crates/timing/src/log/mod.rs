//! Finds timing reports in a log, whatever stands between their lines or before them.

mod cells;
mod gcc;
mod llvm;
mod roles;
mod rustc;
mod tables;
mod timers;

use memchr::memmem;

use crate::{Query, Sum, Unit, Warning};

/// One of these is in the first lines of each kind of report.
const MARKS: [&str; 7] = [
    "timing report",
    "Wall Time-",
    "\"time.",
    "Time variable ",
    "Execution times (seconds)",
    "; rss: ",
    "time: {\"pass\"",
];

pub fn has_report_marks(text: &[u8]) -> bool {
    MARKS.iter().any(|mark| memmem::find(text, mark.as_bytes()).is_some())
}

#[derive(Default)]
pub struct Log {
    line: u64,
    tables: tables::Scanner,
    timers: timers::Scanner,
    gcc: gcc::Scanner,
    rustc: rustc::Scanner,
}

/// What a log held. One compilation can write both tables and timers, so they are kept apart.
#[derive(Default)]
pub struct Reports {
    /// LLVM's tables.
    pub tables: Option<Sum>,
    /// LLVM's JSON timers.
    pub timers: Option<Sum>,
    /// GCC's and rustc's.
    pub others: Option<Sum>,
    pub warnings: Vec<Warning>,
}

impl Log {
    /// Takes whole lines, without colour codes.
    pub fn read(&mut self, text: &str) {
        for line in text.lines() {
            self.line += 1;
            // A progress line is written over, after a carriage return.
            for line in line.split('\r').map(str::trim_end).filter(|line| !line.is_empty()) {
                _ = self.timers.read(line, self.line)
                    || self.rustc.read(line, self.line)
                    || self.gcc.read(line, self.line)
                    || self.tables.read(line, self.line);
            }
        }
    }

    pub fn finish(self, unit: Unit, query: &Query) -> Reports {
        let mut warnings = Vec::new();
        let mut tables = self.tables.finish(&mut warnings);
        let timers = self.timers.finish(&mut warnings);
        let mut others = self.gcc.finish(&mut warnings);
        let is_of_rustc = llvm::is_only_passes(&tables);
        if let Some((mut sum, waited)) = self.rustc.finish(is_of_rustc, &mut warnings) {
            if is_of_rustc {
                let passes = llvm::sum(&std::mem::take(&mut tables), waited);
                sum.absorb(Sum { compilations: 0, ..passes });
            }
            others.get_or_insert_default().absorb(sum);
        }
        warnings.sort();
        let of = |tables: Vec<_>| (!tables.is_empty()).then(|| llvm::sum(&tables, None));
        let [tables, timers, others] =
            [of(tables), of(timers), others].map(|sum| Some(sum?.answer(unit, query)));
        Reports { tables, timers, others, warnings }
    }
}
