//! The lines of LLVM's timer tables.

use crate::limits::LONGEST_NAME;
use crate::nanos::{Nanos, parse_seconds};

/// What a column prints when its total is zero.
const DASHES: &str = "-----";
/// The nanoseconds by which a printed time may be off.
pub const ROUNDING: f64 = 50_000.0;

/// The columns before the name. Wall time is always there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Columns {
    user: bool,
    system: bool,
    process: bool,
    /// Memory and instructions, which are plain integers after the times.
    counts: usize,
    /// MLIR indents the name of a row that lies within the one above.
    pub nests: bool,
}

/// A line that has times, read without knowing its table.
#[derive(Debug)]
pub struct Cells<'a> {
    /// Whatever a log puts before each line.
    pub prefix: &'a str,
    times: Vec<f64>,
    /// Of the last time, which is the wall's.
    pub percent: f64,
    rest: &'a str,
}

impl Columns {
    pub fn of_head(line: &str) -> Option<Self> {
        line.contains("-Wall Time-").then(|| Self {
            user: line.contains("-User Time-"),
            system: line.contains("-System Time-"),
            process: line.contains("-User+System-"),
            counts: ["-Mem-", "-Instr-"].iter().filter(|title| line.contains(*title)).count(),
            nests: line.contains("-Name-"),
        })
    }

    fn times(self) -> usize {
        1 + usize::from(self.user) + usize::from(self.system) + usize::from(self.process)
    }
}

/// `0.0123 ( 4.5%)`: the time, the percentage, and the text after them.
fn cell(text: &str) -> Option<(f64, f64, &str)> {
    let text = text.trim_start();
    if let Some(rest) = text.strip_prefix(DASHES).filter(|rest| rest.starts_with([' ', '\t'])) {
        return Some((0.0, 0.0, rest));
    }
    let (time, rest) = text.split_once('(')?;
    let (percent, rest) = rest.split_once("%)")?;
    let has_four_places = time.trim_end().split_once('.')?.1.len() == 4;
    let time = parse_seconds(time.trim_end()).filter(|_| has_four_places)?;
    Some((time, percent.trim().parse().ok()?, rest))
}

impl<'a> Cells<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let start = |(at, _)| {
            let before = line[..line[..at].rfind('(')?].trim_end();
            let start = before.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.').len();
            cell(&line[start..]).map(|_| start)
        };
        // A prefix may have a percentage of its own, but not many.
        let mut prefix = &line[..line.match_indices("%)").take(3).find_map(start)?];
        while let Some(before) = prefix.trim_end().strip_suffix(DASHES) {
            prefix = before;
        }
        let mut cells =
            Self { prefix, times: Vec::new(), percent: 0.0, rest: &line[prefix.len()..] };
        while let Some((time, percent, rest)) = cell(cells.rest) {
            cells.times.push(time);
            (cells.percent, cells.rest) = (percent, rest);
        }
        (!cells.times.is_empty()).then_some(cells)
    }

    /// How many rows it lies within, in a table that nests them.
    pub fn depth(&self) -> usize {
        ((self.rest.len() - self.rest.trim_start().len()) / 2).saturating_sub(1)
    }

    pub fn wall(&self) -> f64 {
        self.times.last().copied().unwrap_or_default()
    }

    /// The name and times, if this is a sound row under `columns`. Those of a table that has lost
    /// its head are `None`. `is_idle` says that the table's processor time is zero.
    pub fn row(&self, columns: Option<Columns>, is_idle: bool) -> Option<(&'a str, Nanos)> {
        let wall = self.wall();
        let (user, system) = match (columns, &self.times[..]) {
            (Some(columns), times) if columns.times() != times.len() => return None,
            (_, &[user, system, both, _]) if (user + system - both).abs() > 3.0 * ROUNDING => {
                return None;
            }
            (_, &[user, system, _, _]) => (user, system),
            // LLVM leaves out a column that is all zero.
            (Some(Columns { user: true, process: true, .. }), &[user, both, _]) => {
                (user, (both - user).max(0.0))
            }
            (Some(Columns { system: true, process: true, .. }), &[system, both, _]) => {
                ((both - system).max(0.0), system)
            }
            (Some(_), &[user, system, _]) => (user, system),
            (Some(Columns { user: true, .. }), &[user, _]) => (user, f64::NAN),
            (Some(Columns { system: true, .. }), &[system, _]) => (f64::NAN, system),
            (_, times) if times.len() > 4 => return None,
            _ if is_idle => (0.0, 0.0),
            _ => (f64::NAN, f64::NAN),
        };
        let mut name = self.rest.trim();
        for _ in 0..columns.map_or(2, |columns| columns.counts) {
            let (first, rest) = name.split_once([' ', '\t']).unwrap_or((name, ""));
            match first.parse::<i64>() {
                Ok(_) => name = rest.trim_start(),
                Err(_) if columns.is_some() => return None,
                Err(_) => break,
            }
        }
        let is_pipelines = name.starts_with("Pipeline Collection") && name.len() <= LONGEST_NAME;
        (is_sound(name) || is_pipelines).then_some((name, Nanos { wall, user, system }))
    }
}

/// Whether nothing that another job wrote has run into it.
fn is_sound(name: &str) -> bool {
    let signs = ["%)", "[", "===", "---", "   ", ": ", " -o ", "timing report", "time report"];
    name.len() <= LONGEST_NAME && !signs.iter().any(|sign| name.contains(sign))
}

/// The processor time and the wall time of `Total Execution Time: 1.2 seconds (1.3 wall clock)`.
pub fn announced(line: &str) -> Option<(f64, f64)> {
    let (process, rest) = line.split_once("Total Execution Time:")?.1.split_once("seconds")?;
    let wall = rest.split_once('(')?.1.split_once("wall")?.0;
    Some((parse_seconds(process.trim())?, parse_seconds(wall.trim())?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(head: &str, line: &str) -> Option<String> {
        let (name, time) = Cells::parse(line)?.row(Columns::of_head(head), false)?;
        let time = time.time();
        Some(format!("{name} {:?} {:?} {:?}", time.wall?, time.user, time.system))
    }

    #[test]
    fn any_set_of_columns() {
        let line = "(5%) 12:00:01.1234 >  0.1000 ( 10.0%)   0.1000 ( 10.0%)   0.3000 ( 30.0%)  -64  12  A B #2";
        let head = "--System Time--   --User+System--   ---Wall Time---  ---Mem---  ---Instr---";
        assert_eq!(row(head, line).unwrap(), "A B #2 0.3 Some(0.0) Some(0.1)");
        let head = "---User Time---   --System Time--   --User+System--   ---Wall Time---";
        let line = "        -----        0.2000 (100.0%)   0.2000 (100.0%)  120.5000 (100.0%)  A";
        assert_eq!(row(head, line).unwrap(), "A 120.5 Some(0.0) Some(0.2)");
        assert_eq!(row("---Wall Time---", "0.5000 ( 50.0%)  A").unwrap(), "A 0.5 None None");
    }

    #[test]
    fn rows_that_two_jobs_wrote_are_refused() {
        let head = "---User Time---   --System Time--   --User+System--   ---Wall Time---";
        let cell = "   0.1000 ( 10.0%)";
        assert_eq!(row(head, &format!("{}  A", cell.repeat(5))), None);
        assert_eq!(
            row(head, &format!("{}  A", cell.repeat(4))),
            None,
            "user and system make no sum"
        );
        assert_eq!(row("---Wall Time---", &format!("{cell}  A{cell}")), None);
        assert_eq!(row("---Wall Time---", &format!("{cell}  A[3/9] Building a.o")), None);
    }
}
