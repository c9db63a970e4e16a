//! Compile time by file, function, header and template.

use std::collections::HashMap;
use std::io;

use llheat_model::file_name;
use llheat_model::text::{counted, fit, number, percent};
use llheat_table::{Beside, Column, Columns, Query, Sheet, Style, UNKNOWN, Value, Writer};
use llheat_timing::{Breakdown, Chain, View, ViewRow};
use serde_json::json;

/// A template's name can fill a screen, so for people it is cut also where there is no terminal.
const LONGEST_NAME: usize = 160;
const LONGEST_PATH: usize = 56;
const CHAINS_FOR_PEOPLE: usize = 3;

pub struct ViewReport<'a> {
    pub breakdown: &'a Breakdown,
    /// Whether the families are the rows, and the instances are left out.
    pub only_families: bool,
    pub sort: &'a str,
    /// How many rows to show.
    pub top: usize,
    /// How many chains of includes to show for a header.
    pub chains: Option<usize>,
    /// What the time was narrowed to, for people.
    pub head: &'a [String],
    pub query: &'a Query,
}

/// A row, or for people one of the chains below it.
#[derive(Clone, Copy)]
struct Line<'a> {
    row: &'a ViewRow,
    chain: Option<&'a Chain>,
    /// Whether another file has its name.
    has_namesake: bool,
}

/// What a view calls its rows, one row, and their count; and its caption.
fn headings(view: View) -> [&'static str; 4] {
    match view {
        View::Function => [
            "functions",
            "function",
            "files",
            "Time in the optimiser and in code generation, summed over the files that compile it.",
        ],
        View::Header => [
            "headers",
            "header",
            "included",
            "Totals have the headers within, so they overlap. Below each, the ways to it.",
        ],
        View::Template => [
            "templates",
            "template",
            "instantiated",
            "Totals have the instantiations within, so they overlap.",
        ],
        View::File | View::Pass | View::Instance => {
            ["files", "file", "compilations", "Wall time of each compilation."]
        }
    }
}

fn columns<'a>(view: View, is_family: bool, most_chains: usize) -> Columns<'a, Line<'a>> {
    let [is_file, is_function, is_header] =
        [View::File, View::Function, View::Header].map(|other| view == other);
    let ([_, singular, count_title, _], has_split) = (headings(view), is_file || is_function);
    let count_title = if is_family && is_function { "compiled" } else { count_title };
    let time = |key, place, title, time: fn(&ViewRow) -> Option<f64>, is_shown: bool| {
        Column::new(key, move |line: Line| time(line.row))
            .sorts()
            .shown_as(place, title, Style::Number)
            .cell(move |line| match time(line.row).filter(|&time| time > 0.0 || !has_split) {
                _ if line.chain.is_some() || !is_shown => String::new(),
                time => time.map_or(UNKNOWN.into(), |time| format!("{time:.4}")),
            })
    };
    let direct = |line: Line| {
        line.row.chains.iter().find(|chain| chain.headers.is_empty()).map_or(0, |chain| chain.count)
    };
    let dearest = |line: Line<'a>| line.row.dearest.as_ref();
    Columns::new([
        Column::new("name", |line: Line<'a>| &*line.row.name)
            .shown_as(90, singular, Style::Text)
            .cell(move |line| line.name(view))
            .sorts(),
        Column::new(if is_file { "path" } else { "symbol" }, |line: Line<'a>| {
            line.row.key.as_deref()
        })
        .only_if(has_split),
        Column::new("total", |line: Line| line.chain.map_or(line.row.total, |chain| chain.total))
            .shown_as(20, "total s", Style::Number)
            .sorts(),
        time("self", 30, "self s", |row| Some(row.own), !has_split),
        Column::new("share", |line: Line| line.chain.is_none().then_some(line.row.share))
            .shown(10, Style::Share)
            .cell(
                |line| if line.chain.is_none() { percent(line.row.share) } else { String::new() },
            ),
        Column::new("count", |line: Line| line.chain.map_or(line.row.count, |chain| chain.count))
            .shown_as(70, count_title, Style::Number),
        time("mean", 40, "mean s", ViewRow::mean, !has_split).in_csv(!is_file),
        time("front_end", 50, "front end", |row| row.split?.front_end, true).only_if(is_file),
        time("back_end", 56, "back end", |row| row.split?.back_end, true).only_if(is_file),
        time("optimiser", 52, "optimiser", |row| row.split?.optimiser, true).only_if(has_split),
        time("code_generation", 54, "code generation", |row| row.split?.code_generation, true)
            .only_if(has_split),
        Column::new("direct", direct).only_if(is_header),
        Column::new("file", move |line| Value::or_absent(dearest(line).map(|(file, _)| &**file)))
            .in_csv(!is_file),
        Column::new("longest", move |line| Value::or_absent(dearest(line).map(|&(_, time)| time)))
            .in_csv(!is_file),
        Column::for_people(80, "longest in", Style::Text, move |line| {
            dearest(line).map_or("", |(file, _)| file_name(file)).into()
        })
        .only_if(is_function && !is_family),
        Column::new("chains", move |line: Line<'a>| {
            Value::list(line.row.chains.iter().take(most_chains).map(chain))
        })
        .in_csv(false)
        .only_if(is_header),
        // These give every row of the kind `passes` the same first fields.
        Column::new("wall", |line: Line| line.row.total).in_csv(false).sorts(),
        Column::new("user", |_| Value::Null).in_csv(false),
        Column::new("system", |_| Value::Null).in_csv(false),
        Column::new("instances", |line: Line| line.row.count).in_csv(false).sorts(),
    ])
}

pub fn sort_keys(view: View) -> Vec<&'static str> {
    columns(view, false, 0).sort_keys()
}

fn chain(Chain { headers, count, total, file }: &Chain) -> Value<'_> {
    Value::object([
        ("headers", Value::list(headers.iter().map(|header| &**header))),
        ("count", (*count).into()),
        ("total", (*total).into()),
        ("file", file.as_str().into()),
    ])
}

/// Without its first folders if it is long, since its end says most.
fn short_path(path: &str) -> String {
    let mut ends = path.match_indices('/').map(|(at, _)| &path[at..]);
    let end = ends.find(|end| end.len() <= LONGEST_PATH).filter(|_| path.len() > LONGEST_PATH);
    end.map_or(path.into(), |end| format!("…{end}"))
}

impl<'a> Line<'a> {
    fn of(row: &'a ViewRow) -> Self {
        Self { row, chain: None, has_namesake: false }
    }

    fn name(self, view: View) -> String {
        let ViewRow { name, key, .. } = self.row;
        match (self.chain, key) {
            (Some(Chain { headers, count, file, .. }), _) => {
                let source = format!("{}{}", file_name(file), if *count > 1 { ", …" } else { "" });
                let links = headers.iter().map(|header| format!(" > {}", file_name(header)));
                format!("  └ from {source}{}", links.collect::<String>())
            }
            (None, Some(path)) if self.has_namesake && path != name => {
                format!("{} ({})", short_path(name), short_path(path))
            }
            _ if matches!(view, View::File | View::Header) => short_path(name),
            _ => fit(name, LONGEST_NAME),
        }
    }
}

impl<'a> ViewReport<'a> {
    pub fn write(&self, writer: &mut Writer) -> io::Result<()> {
        let Breakdown { view, total, compilations, .. } = self.breakdown;
        let beside = || {
            let by =
                headings(*view)[1].to_owned() + if self.only_families { "-family" } else { "" };
            let mut beside = vec![
                ("by", by.into()),
                ("total", json!({ "wall": total })),
                ("compilations", json!(compilations)),
            ];
            beside.extend(
                (self.has_families() && !self.only_families)
                    .then(|| ("families", self.to_json(true))),
            );
            beside
        };
        let (columns, shown) = (self.columns(self.only_families), self.lines(self.only_families).0);
        let all = self.rows(self.only_families).iter().map(Line::of);
        writer.filter(&columns, &mut all.collect())?;
        writer.table("passes", &columns, &shown, beside, |writer| {
            self.sheets().into_iter().try_for_each(|sheet| writer.sheet(sheet))
        })
    }

    /// Its rows and families, to stand beside the passes.
    pub(super) fn lists(&self) -> Beside {
        let view = self.breakdown.view;
        let families =
            if view == View::Function { "function_families" } else { "template_families" };
        let families = self.has_families().then(|| (families, self.to_json(true)));
        [(headings(view)[0], self.to_json(false))].into_iter().chain(families).collect()
    }

    fn to_json(&self, is_family: bool) -> serde_json::Value {
        self.columns(is_family).to_json(&self.lines(is_family).0)
    }

    fn columns(&self, is_family: bool) -> Columns<'a, Line<'a>> {
        columns(self.breakdown.view, is_family, self.chains.unwrap_or(usize::MAX))
    }

    fn has_families(&self) -> bool {
        matches!(self.breakdown.view, View::Function | View::Template)
    }

    fn rows(&self, is_family: bool) -> &'a [ViewRow] {
        if is_family { &self.breakdown.families } else { &self.breakdown.rows }
    }

    /// Those that are shown, and the rest.
    fn lines(&self, is_family: bool) -> (Vec<Line<'a>>, Vec<Line<'a>>) {
        let rows = self.rows(is_family);
        let mut uses: HashMap<&str, usize> = HashMap::new();
        let files = rows.iter().filter(|_| self.breakdown.view == View::File);
        files.for_each(|row| *uses.entry(&row.name).or_default() += 1);
        let line = |row: &'a ViewRow| Line {
            has_namesake: uses.get(&*row.name) > Some(&1),
            ..Line::of(row)
        };
        let mut lines: Vec<Line> = rows.iter().map(line).collect();
        // `write` has reported what is wrong with the query.
        _ = self.columns(is_family).filter(self.query, &mut lines);
        self.columns(is_family).sort(&mut lines, self.sort);
        let rest = lines.split_off(self.top.min(lines.len()));
        (lines, rest)
    }

    pub(super) fn sheets(&self) -> Vec<Sheet> {
        let Breakdown { view, rows, families, .. } = self.breakdown;
        let [plural, singular, _, caption] = headings(*view);
        let mut sheets = Vec::new();
        if !self.only_families {
            let (sheet, count) = self.sheet(false);
            sheets.push(sheet.titled(counted(count, plural), caption));
        }
        // In C the families would only repeat the functions.
        if self.only_families || self.has_families() && families.len() < rows.len() {
            let (sheet, count) = self.sheet(true);
            let noun = if count == 1 { "family" } else { "families" };
            let title = format!("{} {singular} {noun}", number(count as u64));
            sheets.push(
                sheet.titled(
                    title,
                    "Instances and overloads together; <$> stands for any arguments.",
                ),
            );
        }
        sheets[0].head = self.head.into();
        sheets
    }

    /// Also returns how many rows there are in all.
    fn sheet(&self, is_family: bool) -> (Sheet, usize) {
        let (shown, rest) = self.lines(is_family);
        let with_chains = |&line: &Line<'a>| {
            let chains = line.row.chains.iter().take(self.chains.unwrap_or(CHAINS_FOR_PEOPLE));
            [line].into_iter().chain(chains.map(move |chain| Line { chain: Some(chain), ..line }))
        };
        let mut sheet =
            self.columns(is_family).sheet(&shown.iter().flat_map(with_chains).collect::<Vec<_>>());
        sheet.columns.retain(|column| {
            column.title != "compilations" || column.cells.iter().any(|count| count != "1")
        });
        let own: f64 = rest.iter().map(|line| line.row.own).sum();
        sheet.rest = (!rest.is_empty()).then(|| {
            format!("and {} more, with {own:.4} s of their own", number(rest.len() as u64))
        });
        (sheet, shown.len() + rest.len())
    }
}
