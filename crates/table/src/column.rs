//! A table's list of columns. `R` is a cheap handle on a row, mostly a reference.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use llheat_model::Diagnostic;
use llheat_model::text::{number, percent};

use crate::sheet::Cells;
use crate::{Query, Sheet, Style, UNKNOWN, Value};

type Get<'a, R, T> = Box<dyn Fn(R) -> T + Send + Sync + 'a>;
type Compare<'a, R> = Box<dyn Fn(R, R) -> Ordering + Send + Sync + 'a>;

/// A field of JSON and CSV, a column for people, a sort key and a measure, or some of these.
pub struct Column<'a, R> {
    /// Empty if it is no field. `trips.min` is `min` within `trips` in JSON, and `trips_min` in CSV.
    pub(crate) key: &'static str,
    value: Get<'a, R, Value<'a>>,
    pub(crate) is_in_csv: bool,
    shown: Option<(u32, &'static str, Style)>,
    cell: Option<Get<'a, R, String>>,
    footnote: Option<Get<'a, R, Option<String>>>,
    sort_key: Option<&'static str>,
    compare: Option<Compare<'a, R>>,
    label: Option<&'static str>,
    measure: Option<Measure>,
}

/// What `diff` needs to compare a column.
#[derive(Clone, Copy)]
pub struct Measure {
    /// What is counted, in the plural.
    pub unit: &'static str,
    /// The key of the column whose sum is the total. Values that overlap have no sum of their own.
    pub total: &'static str,
}

impl<'a, R: Copy> Column<'a, R> {
    /// A field of JSON and CSV.
    pub fn new<V: Into<Value<'a>>>(
        key: &'static str,
        value: impl Fn(R) -> V + Send + Sync + 'a,
    ) -> Self {
        Self {
            key,
            value: Box::new(move |row| value(row).into()),
            is_in_csv: true,
            shown: None,
            cell: None,
            footnote: None,
            sort_key: None,
            compare: None,
            label: None,
            measure: None,
        }
    }

    /// A column that is no field.
    pub fn for_people(
        place: u32,
        title: &'static str,
        style: Style,
        cell: impl Fn(R) -> String + Send + Sync + 'a,
    ) -> Self {
        Self::new("", |_| Value::Absent).shown_as(place, title, style).cell(cell)
    }

    /// A sort key that is no field.
    pub fn order(key: &'static str, compare: impl Fn(R, R) -> Ordering + Send + Sync + 'a) -> Self {
        Self::new("", |_| Value::Absent).sorts_by(key, compare)
    }

    /// People see it too. The list has the order of CSV, and `place` gives theirs, from the left.
    pub fn shown(self, place: u32, style: Style) -> Self {
        let title = self.key.rsplit('.').next().unwrap_or_default();
        self.shown_as(place, title, style)
    }

    /// As [`Self::shown`], under another title than the last part of its key.
    pub fn shown_as(self, place: u32, title: &'static str, style: Style) -> Self {
        Self { shown: Some((place, title, style)), ..self }
    }

    /// What people see instead of the plain value.
    pub fn cell(self, cell: impl Fn(R) -> String + Send + Sync + 'a) -> Self {
        Self { cell: Some(Box::new(cell)), ..self }
    }

    /// A line that people see below the rows, once for all that have it.
    pub fn footnote(self, footnote: impl Fn(R) -> Option<String> + Send + Sync + 'a) -> Self {
        Self { footnote: Some(Box::new(footnote)), ..self }
    }

    /// `--sort` takes the last part of its key.
    pub fn sorts(self) -> Self {
        Self { sort_key: self.key.rsplit('.').next(), ..self }
    }

    pub fn sorts_by(
        self,
        key: &'static str,
        compare: impl Fn(R, R) -> Ordering + Send + Sync + 'a,
    ) -> Self {
        Self { sort_key: Some(key), compare: Some(Box::new(compare)), ..self }
    }

    /// The page lists it under this label among the details of a row.
    pub fn labelled(self, label: &'static str) -> Self {
        Self { label: Some(label), ..self }
    }

    /// `diff --measure` takes its key.
    pub fn measures(self, unit: &'static str) -> Self {
        let total = self.key;
        self.measures_within(unit, total)
    }

    /// As [`Self::measures`], for values that overlap: the total is that of another column.
    pub fn measures_within(self, unit: &'static str, total: &'static str) -> Self {
        Self { measure: Some(Measure { unit, total }), ..self }
    }

    pub fn in_csv(self, is_in_csv: bool) -> Self {
        Self { is_in_csv, ..self }
    }

    /// It is left out altogether unless `is_wanted`.
    pub fn only_if(self, is_wanted: bool) -> Self {
        if is_wanted { self } else { Self::new("", |_| Value::Absent) }
    }

    pub fn key(&self) -> &'static str {
        self.key
    }

    pub fn label(&self) -> Option<&'static str> {
        self.label
    }

    pub fn style(&self) -> Option<Style> {
        self.shown.map(|(.., style)| style)
    }

    pub fn measure(&self) -> Option<Measure> {
        self.measure
    }

    pub fn value(&self, row: R) -> Value<'a> {
        (self.value)(row)
    }

    pub fn compare(&self, a: R, b: R) -> Ordering {
        self.compare
            .as_ref()
            .map_or_else(|| self.value(a).compare(&self.value(b)), |compare| compare(a, b))
    }

    fn text(&self, row: R) -> String {
        self.cell.as_ref().map_or_else(|| self.plain_text(row), |cell| cell(row))
    }

    /// Its own cell may be blank where there is little to say, but this column was asked for.
    fn chosen_cells(&self, rows: &[R]) -> Cells {
        let is_number = rows.iter().any(|&row| self.value(row).number().is_some());
        let style = self.style().unwrap_or(if is_number { Style::Number } else { Style::Text });
        let text = |&row: &R| {
            Some(self.text(row))
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| self.plain_text(row))
        };
        Cells {
            title: self.key.replace('.', "_").into(),
            style,
            cells: rows.iter().map(text).collect(),
        }
    }

    fn plain_text(&self, row: R) -> String {
        match self.value(row) {
            Value::Null | Value::Absent => UNKNOWN.into(),
            Value::Integer(count @ 0..) => number(count as u128),
            Value::Real(share)
                if matches!(self.style(), Some(Style::Share | Style::Percent))
                    || self.key.ends_with("share") =>
            {
                percent(share)
            }
            Value::Real(real) => format!("{real:.4}"),
            Value::Text(text) => text.into(),
            other => {
                let mut cell = Vec::new();
                other.write_cell(&mut cell);
                String::from_utf8_lossy(&cell).into()
            }
        }
    }
}

pub struct Columns<'a, R> {
    list: Vec<Column<'a, R>>,
    /// For a tree, the rows below a row.
    pub(crate) children: Option<Get<'a, R, Vec<R>>>,
}

impl<'a, R: Copy> Columns<'a, R> {
    pub fn new(list: impl IntoIterator<Item = Column<'a, R>>) -> Self {
        Self { list: list.into_iter().collect(), children: None }
    }

    /// JSON nests the rows below a row as `children`, and CSV gives each row its `depth`.
    pub fn nested(self, children: impl Fn(R) -> Vec<R> + Send + Sync + 'a) -> Self {
        Self { children: Some(Box::new(children)), ..self }
    }

    pub fn and(mut self, more: impl IntoIterator<Item = Column<'a, R>>) -> Self {
        self.list.extend(more);
        self
    }

    /// Those that JSON has.
    pub fn fields(&self) -> impl Iterator<Item = &Column<'a, R>> {
        self.list.iter().filter(|column| !column.key.is_empty())
    }

    pub fn field(&self, key: &str) -> Option<&Column<'a, R>> {
        self.fields().find(|column| column.key == key)
    }

    pub fn sort_keys(&self) -> Vec<&'static str> {
        self.list.iter().filter_map(|column| column.sort_key).collect()
    }

    /// The column that has this sort key.
    pub fn sorter(&self, key: &str) -> Option<&Column<'a, R>> {
        self.list.iter().find(|column| column.sort_key == Some(key))
    }

    /// Sorts by `key` if it is one. Rows that tie keep their order.
    pub fn sort(&self, rows: &mut [R], key: &str) {
        self.sorter(key).into_iter().for_each(|column| rows.sort_by(|&a, &b| column.compare(a, b)));
    }

    /// Some fields of a row, as an object within another record.
    pub fn pick(&self, row: R, keys: &[&'static str]) -> Value<'a> {
        let fields = keys.iter().filter_map(|&key| Some((key, self.field(key)?.value(row))));
        Value::Object(fields.collect())
    }

    /// People see the column that has this sort key, so that the order is plain.
    pub fn showing(mut self, sort_key: Option<&str>) -> Self {
        const PLACE: u32 = 11;
        let sorters =
            self.list.iter_mut().filter(|column| sort_key.is_some() && column.sort_key == sort_key);
        for column in sorters.filter(|column| column.label.is_some() || column.measure.is_some()) {
            column.shown.get_or_insert((PLACE, column.sort_key.unwrap_or_default(), Style::Number));
        }
        self
    }

    /// The columns that `query` names, by their fields or else by their titles.
    pub fn chosen_sheet(&self, query: &Query, rows: &[R]) -> Result<Sheet, Diagnostic> {
        if query.columns.is_empty() {
            return Ok(self.sheet(rows));
        }
        let mut sheet = Sheet::default();
        for name in query.columns.iter().map(|name| name.trim()) {
            let titled = self
                .list
                .iter()
                .find_map(|column| Some((column, column.shown.filter(|shown| shown.1 == name)?.1)));
            let (column, cells) = match (self.named(name, "--columns"), titled) {
                (Ok(column), _) => (column, column.chosen_cells(rows)),
                (_, Some((column, title))) => {
                    (column, Cells { title: title.into(), ..column.chosen_cells(rows) })
                }
                (Err(error), None) => return Err(error),
            };
            if cells.style == Style::Share {
                sheet.shares = rows.iter().map(|&row| column.value(row).number()).collect();
            }
            sheet.columns.push(cells);
        }
        // A number that is not exact never goes without its mark.
        let usual = self.sheet(rows);
        let is_missing = !sheet.columns.iter().any(|cells| cells.title == "quality");
        sheet.columns.extend(
            usual.columns.into_iter().filter(|cells| is_missing && cells.title == "quality"),
        );
        Ok(Sheet { footnotes: usual.footnotes, ..sheet })
    }

    /// The columns for people. Each share is coloured by its own size.
    pub fn sheet(&self, rows: &[R]) -> Sheet {
        let mut shown: Vec<_> =
            self.list.iter().filter_map(|column| Some((column.shown?, column))).collect();
        shown.sort_by_key(|&((place, ..), _)| place);
        let mut sheet = Sheet::default();
        for ((_, title, style), column) in shown {
            sheet.push(title, style, rows.iter().map(|&row| column.text(row)).collect());
            if style == Style::Share {
                sheet.shares = rows.iter().map(|&row| column.value(row).number()).collect();
            }
        }
        let footnotes = self.list.iter().filter_map(|column| column.footnote.as_ref());
        let footnotes = footnotes.flat_map(|footnote| rows.iter().filter_map(|&row| footnote(row)));
        sheet.footnotes = BTreeSet::from_iter(footnotes).into_iter().collect();
        sheet
    }
}
