//! What changed between two sides, and whether that is more than noise.

use llheat_analysis::parts::Part;
use llheat_model::Quality;

use crate::matching::{self, Track};
use crate::programs::Suite;
use crate::run::Precision;
use crate::{Cost, Item, Run, Unit, statistics};

/// The chance that noise makes any row `real`, and apart from that the total.
const LEVEL: f64 = 0.05;

pub struct Comparison {
    /// Largest change first, and those that are not known last.
    pub rows: Vec<Row>,
    pub total: Change,
    pub unit: Unit,
    pub test: Test,
    /// On the old side, and on the new.
    pub runs: [usize; 2],
    /// For stacks: the functions that each hold most of the change, with their callees; outermost first.
    pub explanation: Vec<Row>,
    /// For machine code: the programs, and the parts that the rows are of.
    pub suite: Option<Suite>,
    pub(crate) parts: Vec<Part>,
}

pub struct Row {
    /// The item from the last run that contains it.
    pub item: Item,
    pub status: Status,
    pub change: Change,
    /// For machine code, what made it change.
    pub why: Vec<String>,
    /// The [`Item::source`] of each side's last run.
    pub(crate) sources: [Option<usize>; 2],
}

/// The costs are means of a side's runs. What a run lacks costs nothing there.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub old: Option<Cost>,
    pub new: Option<Cost>,
    pub verdict: Verdict,
    pub p_value: Option<f64>,
}

llheat_model::named! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Status {
        New = "new",
        Vanished = "vanished",
        Changed = "changed",
        Same = "same",
        /// On one side its cost is not known.
        Unknown = "unknown",
    }
}

llheat_model::named! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Verdict {
        Real = "real",
        Noise = "noise",
        Unknown = "unknown",
    }
}

llheat_model::named! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Test {
        /// A difference of exact counts needs none.
        Exact = "exact",
        Welch = "welch",
        Poisson = "poisson",
        None = "none",
    }
}

impl Row {
    /// The total as a row.
    pub fn of_total(change: Change) -> Self {
        let (item, why, sources) = Default::default();
        Self { item, status: Status::Changed, change, why, sources }
    }

    /// Of its change, up or down. One that is not known is less than any.
    fn size(&self) -> f64 {
        self.change.difference().map_or(-1.0, |it| it.to_f64().abs())
    }

    fn place(&self) -> impl Ord + '_ {
        (&self.item.name, &self.item.program, &self.item.file, self.item.line)
    }
}

impl Change {
    pub fn difference(&self) -> Option<Cost> {
        Some(self.new? - self.old?)
    }

    /// As a fraction of the old cost, if there was one.
    pub fn relative(&self) -> Option<f64> {
        let old = Some(self.old?.to_f64()).filter(|&old| old > 0.0)?;
        Some(self.difference()?.to_f64() / old)
    }

    /// Whether it grew by more than `fraction`, and is not known to be noise.
    pub fn exceeds(&self, fraction: f64) -> bool {
        let [old, growth] = [self.old, self.difference()].map(|it| it.map_or(0.0, Cost::to_f64));
        growth > old * fraction && self.verdict != Verdict::Noise
    }
}

struct Judge {
    test: Test,
    old_runs: usize,
    /// Each run's.
    precisions: Vec<Precision>,
}

impl Comparison {
    /// Each side has a run, and all are in one unit.
    pub fn new(old: &[Run], new: &[Run]) -> Self {
        let runs: Vec<&Run> = old.iter().chain(new).collect();
        let judge = Judge::new(&runs, old.len());
        let tracks = matching::tracks(&runs);
        let size =
            |track: &Track| costs(track).into_iter().flatten().map(Cost::to_f64).sum::<f64>();
        let whole = tracks.iter().map(size).sum::<f64>().max(f64::MIN_POSITIVE);
        // Bonferroni's rule. Half of the level goes by cost, so that many small rows do not hide a large one.
        let level = |track: &Track| LEVEL * (size(track) / whole + 1.0 / tracks.len() as f64) / 2.0;
        let mut rows: Vec<Row> =
            tracks.iter().filter_map(|track| judge.row(track, level(track))).collect();
        rows.sort_by(|a, b| b.size().total_cmp(&a.size()).then_with(|| a.place().cmp(&b.place())));

        let totals: Vec<Option<Cost>> = runs.iter().map(|run| Some(run.total)).collect();
        let is_exact =
            rows.iter().all(|row| row.item.quality == Quality::Exact || row.status == Status::Same);
        Self {
            total: judge.change(&totals, is_exact, LEVEL),
            rows,
            unit: runs[0].unit,
            test: judge.test,
            runs: [old.len(), new.len()],
            explanation: Vec::new(),
            suite: None,
            parts: Vec::new(),
        }
    }

    /// For machine code, what each side ran of a row.
    pub fn parts_of(&self, row: &Row) -> [Option<&Part>; 2] {
        row.sources.map(|at| self.parts.get(at?))
    }

    /// Of some runs' wall times in seconds.
    pub fn of_seconds(sides: &[Vec<f64>; 2]) -> Self {
        let [old, new] = sides.each_ref().map(|times| {
            Vec::from_iter(
                times.iter().map(|&time| crate::timings::run(Vec::new(), Cost::Real(time))),
            )
        });
        Self::new(&old, &new)
    }
}

fn costs(track: &Track) -> Vec<Option<Cost>> {
    track.iter().map(|item| item.map_or(Some(Cost::ZERO), |item| item.cost)).collect()
}

impl Judge {
    fn new(runs: &[&Run], old_runs: usize) -> Self {
        let precisions: Vec<Precision> = runs.iter().map(|run| run.precision).collect();
        let test = match precisions[..] {
            [Precision::Counted, Precision::Counted] => Test::Exact,
            [Precision::Sampled(_), Precision::Sampled(_)] => Test::Poisson,
            [_, _] => Test::None,
            _ => Test::Welch,
        };
        Self { test, old_runs, precisions }
    }

    fn row(&self, track: &Track, level: f64) -> Option<Row> {
        let quality = track.iter().flatten().map(|item| item.quality).max()?;
        let change = self.change(&costs(track), quality == Quality::Exact, level);
        let (old, new) = track.split_at(self.old_runs);
        let status = match change.difference() {
            _ if old.iter().all(Option::is_none) => Status::New,
            _ if new.iter().all(Option::is_none) => Status::Vanished,
            None if change.old.is_none() && change.new.is_none() => return None,
            None => Status::Unknown,
            Some(difference) if difference.to_f64() == 0.0 => Status::Same,
            Some(_) => Status::Changed,
        };
        Some(Row {
            item: Item { quality, ..(*track.iter().flatten().last()?).clone() },
            status,
            change,
            why: Vec::new(),
            sources: [old, new].map(|side| side.last().copied().flatten().map(|item| item.source)),
        })
    }

    fn change(&self, costs: &[Option<Cost>], is_exact: bool, level: f64) -> Change {
        let known = |side: &[Option<Cost>]| side.iter().copied().collect::<Option<Vec<Cost>>>();
        let (old, new) = (known(&costs[..self.old_runs]), known(&costs[self.old_runs..]));
        let p_value = old.as_ref().zip(new.as_ref()).and_then(|(old, new)| self.p_value(old, new));
        let (old, new) = (old.map(|it| Cost::mean(&it)), new.map(|it| Cost::mean(&it)));
        let verdict = match (p_value, old.zip(new)) {
            (Some(chance), _) if chance < level => Verdict::Real,
            (Some(_), _) => Verdict::Noise,
            (None, Some((old, new))) if self.test == Test::Exact && old == new => Verdict::Noise,
            (None, Some(_)) if self.test == Test::Exact && is_exact => Verdict::Real,
            (None, _) => Verdict::Unknown,
        };
        Change { old, new, verdict, p_value }
    }

    fn p_value(&self, old: &[Cost], new: &[Cost]) -> Option<f64> {
        let [old, new] =
            [old, new].map(|side| side.iter().map(|it| it.to_f64()).collect::<Vec<_>>());
        if let [Precision::Sampled(before), Precision::Sampled(after)] = self.precisions[..] {
            return Some(statistics::of_samples(old[0], new[0], [before, after]));
        }
        let mean = old.iter().chain(&new).sum::<f64>() / self.precisions.len() as f64;
        let least = self.precisions.iter().map(|precision| match *precision {
            Precision::Sampled(step) => (step, step * mean),
            Precision::Timed(step) => (step, step * step),
            Precision::Counted | Precision::Unknown => (0.0, 0.0),
        });
        let (step, variance) = least.fold((0.0, 0.0), |a, b| (b.0.max(a.0), b.1.max(a.1)));
        match step > 0.0 {
            true => statistics::of_times(&old, &new, step, variance / (mean + step).powi(2)),
            false => statistics::of_runs(&old, &new, 0.0),
        }
    }
}
