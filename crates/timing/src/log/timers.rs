//! LLVM's timers as JSON: `"time.GROUP.NAME.wall": 0.5`.
//!
//! A key is repeated for each instance of a pass, and the object may stand in a log, so this is
//! not read as a JSON document.

use super::roles::TIMERS;
use super::tables::{Row, Table};
use crate::limits::LONGEST_NAME;
use crate::nanos::{Nanos, parse_seconds};
use crate::{Warning, names};

const START: &str = "\"time.";

#[derive(Default)]
pub struct Scanner {
    /// Of the object that is being read, each titled by its group.
    open: Vec<Table>,
    last_line: u64,
    done: Vec<Table>,
    warnings: Vec<Warning>,
}

impl Scanner {
    /// Returns whether the line had timers.
    pub fn read(&mut self, line: &str, number: u64) -> bool {
        let mut has_timers = false;
        let mut pieces = line.split(START);
        let before = pieces.next().unwrap_or_default();
        if before.ends_with('{') || before.ends_with('}') {
            self.close(before.ends_with('}'));
        }
        for piece in pieces {
            let is_timer = self.add(piece).is_some();
            if !is_timer && !self.open.is_empty() {
                let message = "a timer is cut or mixed with other output here".into();
                self.warnings.push(Warning { line: number, message });
            }
            has_timers |= is_timer;
            self.last_line = number;
            if piece.contains('}') {
                self.close(true);
            }
        }
        has_timers
    }

    fn add(&mut self, entry: &str) -> Option<()> {
        let (key, value) = entry.split_once('"').filter(|it| it.0.len() <= LONGEST_NAME)?;
        let (timer, measure) = key.rsplit_once('.')?;
        let (group, name) = timer.split_once('.')?;
        let value = value.trim_start().strip_prefix(':')?.split([',', '}']).next()?.trim();
        if matches!(measure, "mem" | "instr") {
            return Some(());
        }
        let time = parse_seconds(value)?;
        let (rows, at) = (self.rows_of(group), |row: &Row| row.name == name);
        // Sorting the keys puts `wall` last.
        let is_free = |row: &Row| match measure {
            "wall" => row.time.wall.is_nan(),
            "user" => row.time.user.is_nan(),
            _ => row.time.system.is_nan(),
        };
        if !rows.last().is_some_and(|row| at(row) && is_free(row)) {
            rows.push(Row::new(name, Nanos::of_wall(f64::NAN)));
        }
        let row = &mut rows.last_mut()?.time;
        match measure {
            "wall" => row.wall = time,
            "user" => row.user = time,
            "sys" => row.system = time,
            _ => return None,
        }
        Some(())
    }

    fn rows_of(&mut self, group: &str) -> &mut Vec<Row> {
        if self.open.last().is_none_or(|table| table.title != group) {
            self.open.push(Table { title: group.into(), ..Table::default() });
        }
        let last = self.open.len() - 1;
        &mut self.open[last].rows
    }

    fn close(&mut self, is_whole: bool) {
        if !is_whole && !self.open.is_empty() {
            let message = "the timers are cut short here".into();
            self.warnings.push(Warning { line: self.last_line, message });
        }
        // Up to LLVM 15 all targets' instruction selectors share one key.
        let has = |name| self.open.iter().flat_map(|it| &it.rows).any(|row| row.name == name);
        let targets =
            [("X86 Assembly Printer", "x86-isel"), ("AArch64 Assembly Printer", "aarch64-isel")];
        let selector = targets.into_iter().find(|(printer, _)| has(*printer)).map(|it| it.1);
        for mut table in self.open.drain(..) {
            table.rows.retain(|row| !row.time.wall.is_nan());
            for row in &mut table.rows {
                let key = selector.filter(|_| row.name == "amdgpu-isel").unwrap_or(&row.name);
                if let Some(name) = printed_name(&table.title, key) {
                    row.name = name.into();
                }
            }
            self.done.extend((!table.rows.is_empty()).then_some(table));
        }
    }

    pub fn finish(mut self, warnings: &mut Vec<Warning>) -> Vec<Table> {
        self.close(false);
        warnings.append(&mut self.warnings);
        self.done
    }
}

fn printed_name(group: &str, key: &str) -> Option<&'static str> {
    if group == "pass" {
        return names::description(key);
    }
    let timer = TIMERS.iter().find(|timer| timer.0.split_once('.') == Some((group, key)));
    timer.map(|timer| timer.1)
}
