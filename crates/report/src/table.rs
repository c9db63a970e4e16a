//! The steps that every table of counts takes: choose, sort and write.

use std::io;

use llheat_analysis::{total_work, work_by_package};
use llheat_model::filter::Pattern;
use llheat_model::names::short;
use llheat_model::text::{counted, number, percent};
use llheat_model::{Diagnostic, Diagnostics, Program, Site};
use llheat_table::{Beside, Column, Columns, Format, Query, Sheet, Style, Writer};
use rayon::slice::ParallelSliceMut;

use crate::{Options, Row, Selection, site};

/// A C++ name may fill a screen, which will not do where more columns follow it.
const NAME_WIDTH: usize = 40;

const PACKAGES_NAMED: usize = 6;

pub struct Table<'a, R> {
    pub rows: Vec<&'a R>,
    /// Lines above the rows, for people.
    pub head: Vec<String>,
    pub beside: Beside,
    pub options: Options,
    /// What the rows were sorted by.
    sort_key: Option<String>,
}

impl<'a, R: Row> Table<'a, R> {
    pub fn new(rows: impl IntoIterator<Item = &'a R>) -> Self {
        let rows: Vec<&R> = rows.into_iter().collect();
        let options = R::facets(&rows);
        Self { rows, head: Vec::new(), beside: Vec::new(), options, sort_key: None }
    }

    /// Keeps the rows that are asked for, and warns of each name that matches none.
    pub fn select(
        &mut self,
        selection: &Selection,
        programs: &[Program],
        diagnostics: &mut Diagnostics,
    ) {
        self.options.machine |= programs.iter().any(Program::is_machine);
        self.options.optimised |= programs.iter().any(Program::is_optimised);
        if let Some(stage) = programs.iter().find_map(Program::stage) {
            self.options.staged = true;
            self.head.push(format!("Counted before {}.", stage.pass));
            self.beside.push(("before", stage.pass.as_str().into()));
        }
        if selection.hides_foreign() {
            self.hide_foreign(programs);
        }
        self.choose(selection, None, diagnostics);
        let names = self.programs();
        let is_chosen = |it: &&Program| selection.program.is_empty() || names.contains(&&*it.name);
        self.tell_of_packages(&Vec::from_iter(programs.iter().filter(is_chosen)));
    }

    /// The same by names alone. `flag` is the user's, if that is not the selection's own.
    pub fn choose(
        &mut self,
        selection: &Selection,
        flag: Option<&str>,
        diagnostics: &mut Diagnostics,
    ) {
        let sites: Vec<&Site> = self.rows.iter().map(|row| row.site()).collect();
        let chosen = selection.choose(&sites, Pattern::new);
        let unmatched = chosen.matches.iter().filter(|(.., places)| places.is_empty());
        diagnostics.warn_all(unmatched.map(|(own, text, _)| {
            format!("no {} match {} {text}", R::PLURAL, flag.unwrap_or(own))
        }));
        self.rows = chosen.kept.into_iter().map(|at| self.rows[at]).collect();
    }

    /// Keeps the rows that meet the conditions, and says what share those have.
    pub fn filter(&mut self, query: &Query) -> Result<(), Diagnostic> {
        let (all, programs) = (self.rows.len(), self.programs().len());
        R::columns(self.options).filter(query, &mut self.rows)?;
        if !query.conditions.is_empty() {
            let (kept, all) = (number(self.rows.len() as u64), counted(all, R::PLURAL));
            self.head.push(format!(
                "--where keeps {kept} of {all}{}.",
                with_share(&self.rows, programs == 1)
            ));
        }
        Ok(())
    }

    /// The names of those that have rows.
    pub fn programs(&self) -> Vec<&'a str> {
        let mut programs: Vec<&str> = self.rows.iter().map(|row| &*row.site().program).collect();
        programs.dedup();
        programs.sort_unstable();
        programs.dedup();
        programs
    }

    /// The key of the order that the user did not choose. People get a suite by share, so that each program has a say.
    pub fn usual_key(&self, format: Format) -> &'static str {
        match self.programs().len() {
            _ if self.options.time => "time_share",
            2.. if format.is_for_people() && self.rows.iter().any(|row| row.share().is_some()) => {
                "share"
            }
            _ => "work",
        }
    }

    /// Drops the code from outside a Rust workspace, and says so in the head.
    fn hide_foreign(&mut self, programs: &[Program]) {
        let hiding = programs.iter().filter(|program| program.hides_system());
        let hiding: Vec<&str> = hiding.map(|program| program.name.as_str()).collect();
        let is_hidden =
            |row: &mut &R| row.site().is_system && hiding.contains(&&*row.site().program);
        let hidden: Vec<&R> = self.rows.extract_if(.., is_hidden).collect();
        if !hidden.is_empty() {
            let (rows, share) =
                (counted(hidden.len(), R::PLURAL), with_share(&hidden, programs.len() == 1));
            self.head.push(format!("--all-code adds {rows} from outside the workspace{share}."));
        }
    }

    fn tell_of_packages(&mut self, programs: &[&Program]) {
        let counted = || {
            programs.iter().copied().filter(|program| program.units.iter().any(|unit| unit.is_rust))
        };
        let total = counted().map(total_work).sum::<u128>();
        if total == 0 {
            return;
        }
        let shares = Vec::from_iter(
            work_by_package(counted())
                .into_iter()
                .map(|(name, work)| (name, work as f64 / total as f64)),
        );
        let named = shares
            .iter()
            .take(PACKAGES_NAMED)
            .map(|(name, share)| format!("{name} {}", percent(*share)));
        let more = (shares.len() > PACKAGES_NAMED)
            .then(|| format!("{} more", shares.len() - PACKAGES_NAMED));
        let list = Vec::from_iter(named.chain(more));
        self.head.extend(
            (!list.is_empty()).then(|| format!("Work outside the workspace: {}.", list.join(", "))),
        );
        self.head.push("The standard library is counted only where it is generic or inlined; its prebuilt code and C libraries have no counters.".into());
        let packages = shares
            .into_iter()
            .map(|(name, share)| serde_json::json!({"package": name, "share": share}));
        self.beside.extend([
            ("dependencies", packages.collect()),
            ("uncounted", ["the prebuilt standard library", "C libraries"].into()),
        ]);
    }

    /// By one of the sort keys of the columns, or else in the usual order.
    pub fn sort(&mut self, key: Option<&str>) {
        let columns = R::columns(self.options);
        self.sort_key =
            key.filter(|&key| key != "work" || self.programs().len() > 1).map(String::from);
        match key.and_then(|key| columns.sorter(key)) {
            Some(column) => {
                self.rows.par_sort_by(|a, b| column.compare(a, b).then_with(|| a.rank(b)))
            }
            None => self.rows.par_sort_by(|a, b| a.rank(b)),
        }
    }

    pub fn shown(&self, top: usize) -> &[&'a R] {
        &self.rows[..top.min(self.rows.len())]
    }

    /// Writes the first `top` rows.
    pub fn write(&self, top: usize, writer: &mut Writer) -> io::Result<()> {
        self.write_as(top, writer, |format| {
            self.sheet(R::columns(self.options).showing(self.sort_key.as_deref()), top, format)
        })
    }

    /// As [`Self::write`], but people get another sheet.
    pub fn write_as(
        &self,
        top: usize,
        writer: &mut Writer,
        sheet: impl FnOnce(Format) -> Sheet,
    ) -> io::Result<()> {
        let level = self.options.machine.then(|| ("level", "machine".into()));
        let (columns, beside) =
            (R::columns(self.options), || level.into_iter().chain(self.beside.clone()).collect());
        if writer.format.is_for_people() && !writer.query.columns.is_empty() {
            let (shown, usual) =
                (self.shown(top), self.sheet(Columns::new([]), top, writer.format));
            let chosen = self
                .with_site(columns, shown)
                .chosen_sheet(writer.query, shown)
                .map_err(io::Error::other)?;
            let Sheet { title, caption, rest, .. } = usual;
            return writer.sheet(Sheet { title, caption, rest, head: self.head.clone(), ..chosen });
        }
        writer.table(R::KIND, &columns, self.shown(top), beside, |writer| {
            writer.sheet(Sheet { head: self.head.clone(), ..sheet(writer.format) })
        })
    }

    /// Adds the columns that tell people where the code of the `shown` rows is.
    fn with_site(&self, columns: Columns<'a, &'a R>, shown: &[&'a R]) -> Columns<'a, &'a R> {
        let place = site::Places::new(shown.iter().map(|row| row.site().file.as_deref()));
        columns.and([
            Column::for_people(100, "program", Style::Text, |row: &R| {
                row.site().program.to_string()
            })
            .only_if(self.programs().len() > 1),
            Column::for_people(101, "source", Style::Text, move |row: &R| {
                place.of_site(row.site())
            }),
            Column::for_people(102, R::FUNCTION, Style::Name, |row: &R| {
                row.site().function.to_string()
            }),
        ])
    }

    pub(crate) fn sheet(&self, columns: Columns<'a, &'a R>, top: usize, format: Format) -> Sheet {
        let (programs, rows) = (self.programs(), counted(self.rows.len(), R::PLURAL));
        let mut title = match programs[..] {
            [] => rows,
            [program] => format!("{rows} in {program}"),
            _ => format!("{rows} in {} programs", programs.len()),
        };
        if let idle @ 1.. =
            self.rows.iter().filter(|row| R::TELLS_OF_IDLE && row.never_ran()).count()
        {
            title += &format!(", of which {} never ran", number(idle as u64));
        }
        let (shown, rest) = self.rows.split_at(self.shown(top).len());
        let caption = match self.options {
            Options { machine: true, .. } => R::MACHINE_CAPTION,
            Options { staged: true, .. } => {
                "Counts are of the IR as the pass receives it, with each inlined copy apart."
            }
            Options { time: true, .. } if self.rows.iter().all(|row| row.share().is_none()) => {
                "These are the loops of the binary that have samples."
            }
            Options { optimised: true, .. } => {
                "The IR is optimised, so these are what inlining, unrolling and vectorising left."
            }
            _ => R::CAPTION,
        };
        let mut sheet = self.with_site(columns, shown).sheet(shown).titled(title, caption);
        let before_last = sheet.columns.iter_mut().rev().skip(1);
        for names in
            before_last.filter(|column| column.style == Style::Name && format == Format::Table)
        {
            names.cells.iter_mut().for_each(|name| *name = narrow(name));
        }
        let more = counted(rest.len(), &format!("more {}", R::PLURAL));
        sheet.rest = (!rest.is_empty()).then(|| match rest.iter().all(|row| row.never_ran()) {
            true => format!("and {more}, which never ran"),
            false => format!("and {more}{}", with_share(rest, programs.len() == 1)),
        });
        sheet
    }
}

/// The shares of several programs have no sum.
fn with_share<R: Row>(rows: &[&R], is_one_program: bool) -> String {
    let sum = |share: fn(&R) -> Option<f64>, whole: &str| {
        let sum = rows
            .iter()
            .map(|row| share(row))
            .sum::<Option<f64>>()
            .filter(|_| is_one_program && !rows.is_empty());
        sum.map(|sum| format!("{} of the {whole}", percent(sum)))
    };
    let parts =
        Vec::from_iter([sum(R::time_share, "time"), sum(R::share, R::WHOLE)].into_iter().flatten());
    if parts.is_empty() { String::new() } else { format!(", with {}", parts.join(" and ")) }
}

/// Drops what is in brackets before it cuts, since a name's last part says most.
pub(crate) fn narrow(name: &str) -> String {
    if name.len() <= NAME_WIDTH {
        return name.into();
    }
    let bare = short(name);
    match bare.char_indices().nth_back(NAME_WIDTH - 1) {
        Some((at @ 1.., letter)) => format!("…{}", &bare[at + letter.len_utf8()..]),
        _ => bare,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn long_names_keep_their_last_part() {
        let names = [
            "std::vector<int, std::allocator<int> >::operator[](unsigned long)",
            "std::less<std::pair<int, int> >::operator()(int, int) const",
            "a_very_long_namespace::and_a_very_long_class::method(int)",
            "short<int>(int)",
            "(anonymous namespace)::Table<fn() -> u8>::size() const &",
        ];
        let expected = [
            "std::vector::operator[]",
            "std::less::operator()",
            "…amespace::and_a_very_long_class::method",
            "short<int>(int)",
            "Table::size",
        ];
        assert_eq!(names.map(super::narrow), expected);
    }
}
