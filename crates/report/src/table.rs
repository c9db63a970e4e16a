//! The steps that every table of counts takes: choose, sort and write.

use std::io;

use llheat_model::filter::Pattern;
use llheat_model::names::short;
use llheat_model::text::{counted, percent};
use llheat_model::{Diagnostics, Program, Site};
use llheat_table::{Beside, Column, Columns, Format, Sheet, Style, Writer};
use rayon::slice::ParallelSliceMut;

use crate::{Options, Row, Selection, site};

/// A C++ name may fill a screen, which will not do where more columns follow it.
const NAME_WIDTH: usize = 40;

pub struct Table<'a, R> {
    pub rows: Vec<&'a R>,
    /// Lines above the rows, for people.
    pub head: Vec<String>,
    pub beside: Beside,
    pub options: Options,
}

impl<'a, R: Row> Table<'a, R> {
    pub fn new(rows: impl IntoIterator<Item = &'a R>) -> Self {
        let rows: Vec<&R> = rows.into_iter().collect();
        let options = Options {
            machine: rows.first().is_some_and(|row| row.site().is_machine),
            ..Options::default()
        };
        Self { rows, head: Vec::new(), beside: Vec::new(), options }
    }

    /// Keeps the rows that are asked for, and warns of each name that matches none.
    pub fn select(
        &mut self,
        selection: &Selection,
        programs: &[Program],
        diagnostics: &mut Diagnostics,
    ) {
        self.options.machine |= programs.iter().any(Program::is_machine);
        if selection.hides_foreign() {
            self.hide_foreign(programs);
        }
        let sites: Vec<&Site> = self.rows.iter().map(|row| row.site()).collect();
        let chosen = selection.choose(&sites, Pattern::new);
        let unmatched = chosen.matches.iter().filter(|(.., places)| places.is_empty());
        diagnostics.warn_all(
            unmatched.map(|(flag, text, _)| format!("no {} match {flag} {text}", R::PLURAL)),
        );
        self.rows = chosen.kept.into_iter().map(|at| self.rows[at]).collect();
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

    /// By one of the sort keys of the columns, or else in the usual order.
    pub fn sort(&mut self, key: Option<&str>) {
        let columns = R::columns(self.options);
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
        self.write_as(top, writer, |format| self.sheet(R::columns(self.options), top, format))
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
        writer.table(R::KIND, &columns, self.shown(top), beside, |writer| {
            writer.sheet(Sheet { head: self.head.clone(), ..sheet(writer.format) })
        })
    }

    pub(crate) fn sheet(&self, columns: Columns<'a, &'a R>, top: usize, format: Format) -> Sheet {
        let mut programs: Vec<&str> = self.rows.iter().map(|row| &*row.site().program).collect();
        programs.dedup();
        programs.sort_unstable();
        programs.dedup();
        let rows = counted(self.rows.len(), R::PLURAL);
        let title = match programs[..] {
            [] => rows,
            [program] => format!("{rows} in {program}"),
            _ => format!("{rows} in {} programs", programs.len()),
        };
        let (shown, rest) = self.rows.split_at(self.shown(top).len());
        let place = site::Places::new(shown.iter().map(|row| row.site().file.as_deref()));
        let columns = columns.and([
            Column::for_people(100, "program", Style::Text, |row: &R| {
                row.site().program.to_string()
            })
            .only_if(programs.len() > 1),
            Column::for_people(101, "source", Style::Text, move |row: &R| {
                place.of_site(row.site())
            }),
            Column::for_people(102, R::FUNCTION, Style::Name, |row: &R| {
                row.site().function.to_string()
            }),
        ]);
        let mut sheet = columns
            .sheet(shown)
            .titled(title, if self.options.machine { R::MACHINE_CAPTION } else { R::CAPTION });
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
    let share = rows.iter().map(|row| row.share()).sum::<Option<f64>>().filter(|_| is_one_program);
    share.map(|share| format!(", with {} of the {}", percent(share), R::WHOLE)).unwrap_or_default()
}

/// Drops what is in brackets before it cuts, since a name's last part says most.
fn narrow(name: &str) -> String {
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
