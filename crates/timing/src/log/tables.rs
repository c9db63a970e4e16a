//! Puts the lines of LLVM's timer tables together, also where parallel jobs have mixed them.

use super::cells::{self, Cells, Columns, ROUNDING};
use crate::Warning;
use crate::limits::{LONGEST_NAME, LONGEST_TITLE};
use crate::nanos::{Nanos, seconds};

/// More tables than this are not being written at once; the oldest was cut short.
const MOST_OPEN: usize = 16;
/// Fewer rows, with no head above them, are taken for chance.
const LEAST_HEADLESS_ROWS: usize = 3;

#[derive(Debug, Default)]
pub struct Table {
    pub title: String,
    pub rows: Vec<Row>,
    /// What the table says that its rows come to.
    pub total: Option<Nanos>,
}

#[derive(Debug)]
pub struct Row {
    pub name: String,
    pub time: Nanos,
    percent: f64,
    /// The passes that ran within it.
    pub parts: Vec<(String, Nanos)>,
}

#[derive(Default)]
struct Open {
    table: Table,
    first_line: u64,
    last_line: u64,
    columns: Option<Columns>,
    /// The processor and wall time above the table.
    announced: Option<(f64, f64)>,
    /// The first line that looked like a row and was none.
    damage: Option<u64>,
    /// The depth of the last part, whose own parts are left out.
    part_depth: Option<usize>,
}

#[derive(Default)]
pub struct Scanner {
    /// The length of what stood before the rule on the line before, if that was one.
    after_rule: Option<usize>,
    next: Open,
    open: Vec<Open>,
    done: Vec<Table>,
    warnings: Vec<Warning>,
    /// The line of a quoted row, which a mail program may have wrapped, and its table.
    quoted: Option<(u64, usize)>,
}

impl Row {
    pub fn new(name: &str, time: Nanos) -> Self {
        Self { name: name.into(), time, percent: 0.0, parts: Vec::new() }
    }
}

/// Whether `wall` is `percent` of `whole`, as far as printed numbers can show.
fn is_share(wall: f64, percent: f64, whole: f64) -> bool {
    (wall - percent / 100.0 * whole).abs() <= 0.000_51 * whole + 2.0 * ROUNDING
}

impl Open {
    /// Settles the total, and drops the rows of other tables. Returns what the rows come to and
    /// what they should, if they did not add up.
    fn reconcile(&mut self) -> Option<(f64, f64)> {
        let Table { rows, total, .. } = &mut self.table;
        let whole = self.announced.map(|(_, wall)| wall).or(total.map(|total| total.wall))?;
        // The total of another job's table may have come first.
        *total = total.filter(|total| total.wall == whole).or(Some(Nanos::of_wall(whole)));
        let sum = |rows: &[Row]| rows.iter().map(|row| row.time.wall).sum::<f64>();
        if (sum(rows) - whole).abs() <= (rows.len() + 1) as f64 * ROUNDING {
            return None;
        }
        rows.retain(|row| is_share(row.time.wall, row.percent, whole));
        Some((sum(rows), whole))
    }

    fn warning(&self, has_total: bool, lack: Option<(f64, f64)>) -> Option<Warning> {
        let (line, fault) = match self.damage {
            Some(line) => (line, "is cut or mixed with other output here"),
            None if !has_total => (self.last_line, "is cut short before its Total"),
            None if lack.is_some() => (self.last_line, "does not add up to its Total"),
            None if self.columns.is_none() => {
                let message = "these rows have no head, and are taken for a table of passes".into();
                return Some(Warning { line: self.first_line, message });
            }
            None => return None,
        };
        let lack = lack.map_or(String::new(), |(sound, whole)| {
            format!("; its sound rows have {:.4} s of {:.4} s", seconds(sound), seconds(whole))
        });
        let message = format!("the table from line {} {fault}{lack}", self.first_line);
        Some(Warning { line, message })
    }
}

impl Scanner {
    pub fn read(&mut self, line: &str, number: u64) -> bool {
        let after_rule = std::mem::replace(&mut self.after_rule, line.find("===-----"));
        if let Some(cells) = Cells::parse(line) {
            self.add_row(&cells, number);
        } else if let Some(columns) = Columns::of_head(line) {
            self.start(Some(columns), number);
        } else if let Some(times) = cells::announced(line) {
            self.next.announced = Some(times);
        } else if self.after_rule.is_some() {
            self.quoted = None;
        } else if let Some(prefix) =
            after_rule.filter(|_| self.next.first_line + 3 < number || self.next.first_line == 0)
        {
            let title = line.get(prefix..).unwrap_or(line).trim_matches([' ', '\t', '.']);
            self.next = Open { first_line: number, ..Open::default() };
            self.next.table.title = title.chars().take(LONGEST_TITLE).collect();
        } else {
            self.continue_name(line, number);
        }
        true
    }

    fn start(&mut self, columns: Option<Columns>, number: u64) {
        if self.open.len() == MOST_OPEN {
            self.close(0);
        }
        let mut open = std::mem::take(&mut self.next);
        // A title long before is of something else, such as LLVM's statistics.
        if open.first_line == 0 || open.first_line + 20 < number {
            (open.first_line, open.table.title) = (number, String::new());
        }
        self.open.push(Open { columns, last_line: number, ..open });
    }

    fn add_row(&mut self, cells: &Cells, number: u64) {
        if self.open.is_empty() {
            self.start(None, number);
        }
        let read =
            |open: &Open| cells.row(open.columns, open.announced.is_some_and(|it| it.0 == 0.0));
        let is_its = |open: &Open| {
            let fits = |(_, whole)| is_share(cells.wall(), cells.percent, whole);
            open.announced.is_some_and(fits) && read(open).is_some()
        };
        let newest = self.open.len() - 1;
        let at = self.open.iter().rposition(is_its).unwrap_or(newest);
        let open = &mut self.open[at];
        open.last_line = number;
        let is_quoted = cells.prefix.trim_start().starts_with('>');
        let depth = if open.columns.is_some_and(|it| it.nests) { cells.depth() } else { 0 };
        open.part_depth = open.part_depth.filter(|&above| above < depth);
        match read(open) {
            Some((name, time)) if depth > 0 && !open.table.rows.is_empty() => {
                if open.part_depth.is_none() && !name.contains("Pipeline") {
                    open.part_depth = Some(depth);
                    let last = open.table.rows.len() - 1;
                    open.table.rows[last].parts.push((name.into(), time));
                }
            }
            Some((name, time)) if name.eq_ignore_ascii_case("Total") => {
                open.table.total = Some(time);
                self.close(at);
            }
            Some((name, time)) if !name.is_empty() || is_quoted => {
                open.table.rows.push(Row { percent: cells.percent, ..Row::new(name, time) });
                self.quoted = is_quoted.then_some((number, at));
            }
            _ => _ = open.damage.get_or_insert(number),
        }
    }

    fn continue_name(&mut self, line: &str, number: u64) {
        let Some((_, at)) = self.quoted.take().filter(|(row, _)| row + 1 == number) else { return };
        let Some(words) = line.trim_start().strip_prefix('>') else { return };
        let words = words.trim_start_matches(['>', ' ']);
        let Some(table) = self.open.get_mut(at).map(|open| &mut open.table) else { return };
        let is_name = words.starts_with(|it: char| it.is_alphanumeric() || "#(&".contains(it))
            && !words.ends_with(['.', ':', '?'])
            && words.len() <= LONGEST_NAME;
        let Some(row) = table.rows.last_mut().filter(|_| is_name) else { return };
        row.name = format!("{} {words}", row.name).trim().into();
        if row.name == "Total" {
            table.total = table.rows.pop().map(|row| row.time);
            self.close(at);
        }
    }

    fn close(&mut self, at: usize) {
        self.quoted = None;
        let mut open = self.open.remove(at);
        open.table.rows.retain(|row| !row.name.is_empty());
        if open.columns.is_none() && open.table.rows.len() < LEAST_HEADLESS_ROWS {
            return;
        }
        let has_total = open.table.total.is_some();
        let lack = open.reconcile();
        self.warnings.extend(open.warning(has_total, lack));
        self.done.extend((!open.table.rows.is_empty()).then_some(open.table));
    }

    pub fn finish(mut self, warnings: &mut Vec<Warning>) -> Vec<Table> {
        while !self.open.is_empty() {
            self.close(0);
        }
        if self.next.table.title.ends_with(" report") || self.next.announced.is_some() {
            let message = "a table is cut short before its rows".into();
            warnings.push(Warning { line: self.next.first_line.max(1), message });
        }
        warnings.append(&mut self.warnings);
        self.done
    }
}
