//! Time by file, function, header and template.

use std::cmp::Ordering;
use std::sync::Arc;

use llheat_model::names::{demangle, family};
use rustc_hash::FxHashMap;

use crate::nanos::{self, Nanos, seconds};
use crate::{Phase, Sum, View};

/// How many single runs of passes are kept.
pub(crate) const MOST_RUNS: usize = 1000;

/// Times are seconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ViewRow {
    pub name: String,
    /// A function's symbol, or the path of a file's input. Filters name rows by it.
    pub key: Option<String>,
    /// Each moment once, also where a template instantiates itself.
    pub total: f64,
    /// Without the headers or templates within it.
    pub own: f64,
    /// Of `total`, so those of headers and templates overlap.
    pub share: f64,
    /// Compilations, inclusions or instantiations.
    pub count: u64,
    /// The source in which it took longest, and its time there.
    pub dearest: Option<(String, f64)>,
    /// Of files and functions.
    pub split: Option<Split>,
    /// Of a header, the dearest first.
    pub chains: Vec<Chain>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Split {
    pub front_end: Option<f64>,
    pub optimiser: Option<f64>,
    pub code_generation: Option<f64>,
    /// Those two, and what lies between them.
    pub back_end: Option<f64>,
}

/// One way in which a header came to be included.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain {
    /// From the one that the source includes; none if it includes the header itself.
    pub headers: Vec<Arc<str>>,
    pub count: u64,
    pub total: f64,
    /// The source in which this took longest.
    pub file: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Breakdown {
    pub view: View,
    /// The largest total first.
    pub rows: Vec<ViewRow>,
    /// Functions or templates that differ only in their arguments, likewise.
    pub families: Vec<ViewRow>,
    /// The time that shares are of.
    pub total: f64,
    pub compilations: u64,
}

/// In nanoseconds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    pub total: f64,
    pub own: f64,
    pub count: u64,
    pub optimiser: f64,
    pub code_generation: f64,
    pub dearest: Option<(String, f64)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub pass: String,
    pub function: Option<String>,
    pub file: String,
    pub phase: Phase,
    pub time: Nanos,
}

pub(crate) type Entries = FxHashMap<String, Entry>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Details {
    /// Their shares are not yet set.
    files: Vec<ViewRow>,
    pub functions: Entries,
    pub templates: Entries,
    pub template_families: Entries,
    pub headers: Entries,
    /// By the headers that lead to one, and that one last.
    pub chains: FxHashMap<Vec<Arc<str>>, Entry>,
    pub runs: Vec<Run>,
    /// For each pass, its seconds by file and by the symbol of a function.
    pub by_pass: FxHashMap<String, [FxHashMap<String, f64>; 2]>,
}

impl ViewRow {
    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.total / self.count as f64)
    }
}

impl Entry {
    pub fn absorb(&mut self, other: Self) {
        self.total += other.total;
        self.own += other.own;
        self.count += other.count;
        self.optimiser += other.optimiser;
        self.code_generation += other.code_generation;
        if let Some((file, time)) = other.dearest {
            self.took(&file, time);
        }
    }

    /// A tie goes to the first name, so that the order of the inputs does not matter.
    pub fn took(&mut self, file: &str, time: f64) {
        let is_dearer =
            |(known, most): &(String, f64)| time > *most || time == *most && file < known;
        if self.dearest.as_ref().is_none_or(is_dearer) {
            self.dearest = Some((file.into(), time));
        }
    }

    fn row(&self, name: String) -> ViewRow {
        ViewRow {
            name,
            total: seconds(self.total),
            own: seconds(self.own),
            count: self.count,
            dearest: self.dearest.clone().map(|(file, time)| (file, seconds(time))),
            ..ViewRow::default()
        }
    }

    fn function_row(&self, name: String, key: Option<String>) -> ViewRow {
        // Old traces do not tell the two phases apart.
        let is_split = self.optimiser + self.code_generation > 0.0;
        let [optimiser, code_generation] =
            [self.optimiser, self.code_generation].map(|time| is_split.then(|| seconds(time)));
        let back_end = Some(seconds(self.total));
        let split = Split { front_end: None, optimiser, code_generation, back_end };
        ViewRow { key, split: Some(split), ..self.row(name) }
    }
}

impl Run {
    pub fn name(&self) -> String {
        match &self.function {
            Some(symbol) => {
                format!("{} on {} in {}", self.pass, function_name(symbol), self.file)
            }
            None => format!("{} in {}", self.pass, self.file),
        }
    }

    fn order(&self, other: &Self) -> Ordering {
        let [own, others] = [self, other].map(|run| (&run.pass, &run.function, &run.file));
        other.time.wall.total_cmp(&self.time.wall).then_with(|| own.cmp(&others))
    }
}

impl Details {
    pub fn absorb(&mut self, other: Self) {
        self.files.extend(other.files);
        for (ours, theirs) in [
            (&mut self.functions, other.functions),
            (&mut self.templates, other.templates),
            (&mut self.template_families, other.template_families),
            (&mut self.headers, other.headers),
        ] {
            theirs
                .into_iter()
                .for_each(|(name, entry)| ours.entry(name).or_default().absorb(entry));
        }
        for (chain, entry) in other.chains {
            self.chains.entry(chain).or_default().absorb(entry);
        }
        for (pass, theirs) in other.by_pass {
            for (ours, theirs) in self.by_pass.entry(pass).or_default().iter_mut().zip(theirs) {
                theirs.into_iter().for_each(|(name, time)| *ours.entry(name).or_default() += time);
            }
        }
        self.runs.extend(other.runs);
        if self.runs.len() > 2 * MOST_RUNS {
            self.runs.select_nth_unstable_by(MOST_RUNS, Run::order);
            self.runs.truncate(MOST_RUNS);
        }
    }

    pub fn longest_runs(&self) -> Vec<&Run> {
        let mut runs: Vec<&Run> = self.runs.iter().collect();
        runs.sort_by(|a, b| a.order(b));
        runs.truncate(MOST_RUNS);
        runs
    }

    fn functions(&self) -> (Vec<ViewRow>, Vec<ViewRow>) {
        let mut families = Entries::default();
        let mut rows = Vec::new();
        for (symbol, entry) in &self.functions {
            let name = function_name(symbol);
            families.entry(family(&name)).or_default().absorb(entry.clone());
            rows.push(entry.function_row(name, Some(symbol.clone())));
        }
        (rows, families.into_iter().map(|(name, entry)| entry.function_row(name, None)).collect())
    }

    fn headers(&self) -> Vec<ViewRow> {
        let mut chains: FxHashMap<&str, Vec<Chain>> = FxHashMap::default();
        for (path, entry) in &self.chains {
            let (Some((header, before)), Some((file, _))) = (path.split_last(), &entry.dearest)
            else {
                continue;
            };
            let (count, total) = (entry.count, seconds(entry.total));
            let chain = Chain { headers: before.into(), count, total, file: file.clone() };
            chains.entry(header).or_default().push(chain);
        }
        let row = |(name, entry): (&String, &Entry)| {
            let mut chains = chains.remove(name.as_str()).unwrap_or_default();
            chains.sort_by(|a, b| {
                b.total.total_cmp(&a.total).then_with(|| a.headers.cmp(&b.headers))
            });
            ViewRow { chains, ..entry.row(name.clone()) }
        };
        self.headers.iter().map(row).collect()
    }
}

/// Functions that call each other are optimised together, and a trace lists them in brackets.
fn function_name(symbol: &str) -> String {
    match symbol.strip_prefix('(').and_then(|list| list.strip_suffix(')')) {
        Some(list) => {
            format!("({})", list.split(", ").map(demangle).collect::<Vec<_>>().join(", "))
        }
        None => demangle(symbol),
    }
}

impl Sum {
    /// Lists this, the sum of one input, as a file. Only a trace knows the back end as a whole.
    pub(crate) fn list_as_file(&mut self, name: &str, path: &str, back_end: Option<f64>) {
        let wall = |phase| self.phases.get(&phase).map(|sum| sum.time.wall).filter(|&it| it > 0.0);
        let in_phases = [Phase::Optimiser, Phase::CodeGeneration, Phase::BackEnd].map(wall);
        let split = Split {
            front_end: wall(Phase::FrontEnd).map(seconds),
            optimiser: in_phases[0].map(seconds),
            code_generation: in_phases[1].map(seconds),
            back_end: back_end
                .or(in_phases.into_iter().flatten().reduce(|a, b| a + b))
                .map(seconds),
        };
        let total = seconds(self.total().wall);
        self.details.files.push(ViewRow {
            name: name.into(),
            key: Some(path.into()),
            total,
            own: total,
            count: self.compilations,
            split: Some(split),
            ..ViewRow::default()
        });
    }

    /// Notes each pass's time in this, the sum of one input.
    pub(crate) fn list_passes_in(&mut self, file: &str) {
        for (name, pass) in &self.passes {
            self.details.by_pass.entry(name.clone()).or_default()[0]
                .insert(file.into(), seconds(pass.time.wall));
        }
    }

    /// The `most` files and functions in which a pass took longest, with its seconds there.
    pub fn places_of(&self, pass: &str, most: usize) -> [Vec<(String, f64)>; 2] {
        let longest = |at: usize, name: fn(&str) -> String| {
            let mut all =
                Vec::from_iter(self.details.by_pass.get(pass).into_iter().flat_map(|it| &it[at]));
            all.sort_unstable_by(|a, b| b.1.total_cmp(a.1).then(a.0.cmp(b.0)));
            all.into_iter().take(most).map(|(key, &time)| (name(key), time)).collect()
        };
        [longest(0, str::to_owned), longest(1, function_name)]
    }

    /// Empty unless the query had `view`. Passes have tables of their own.
    pub fn breakdown(&self, view: View) -> Breakdown {
        let details = &self.details;
        let plain =
            |entries: &Entries| entries.iter().map(|(name, it)| it.row(name.clone())).collect();
        let (mut rows, mut families) = match view {
            View::Pass | View::Instance => (Vec::new(), Vec::new()),
            View::File => (details.files.clone(), Vec::new()),
            View::Function => details.functions(),
            View::Header => (details.headers(), Vec::new()),
            View::Template => (plain(&details.templates), plain(&details.template_families)),
        };
        let total = seconds(self.total().wall);
        for rows in [&mut rows, &mut families] {
            rows.iter_mut().for_each(|row| row.share = nanos::share(row.total, total));
            rows.sort_unstable_by(|a, b| {
                b.total.total_cmp(&a.total).then_with(|| (&a.name, &a.key).cmp(&(&b.name, &b.key)))
            });
        }
        Breakdown { view, rows, families, total, compilations: self.compilations }
    }
}
