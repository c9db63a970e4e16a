//! Compile times, summed over any number of inputs.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::nanos::{self, Nanos};
use crate::query::allows;
use crate::views::{Details, Run};
use crate::{Part, PassRow, PassTable, Phase, PhaseRow, Query, Unit, View, names};

#[derive(Clone, Debug, Default)]
pub struct Sum {
    pub(crate) passes: FxHashMap<String, PassSum>,
    /// The rows of reports, by their printed name and which of that name in its table.
    pub(crate) places: FxHashMap<(String, u32), PassSum>,
    /// Together, all of the time.
    pub(crate) phases: BTreeMap<Phase, PhaseSum>,
    pub(crate) wrappers: Parts,
    pub(crate) analyses: Parts,
    pub(crate) compilations: u64,
    pub(crate) details: Details,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PassSum {
    pub time: Nanos,
    pub instances: u64,
    /// Wall times that only traces have, and NaN from reports.
    pub own: f64,
    pub total: f64,
    /// Its time in each phase. `None` is a phase that the input does not name.
    pub phases: Vec<(Option<Phase>, Nanos)>,
    pub parts: Parts,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PhaseSum {
    pub time: Nanos,
    pub parts: Parts,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Parts(FxHashMap<String, Nanos>);

impl Parts {
    pub fn add(&mut self, name: &str, time: Nanos) {
        match self.0.get_mut(name) {
            Some(sum) => *sum += time,
            None => _ = self.0.insert(name.into(), time),
        }
    }

    fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|(name, time)| *self.0.entry(name).or_default() += time);
    }

    fn sorted(&self, whole: Nanos) -> Vec<Part> {
        let mut parts: Vec<_> = self.0.iter().map(|(name, time)| time.part(name, whole)).collect();
        parts.sort_by(|a, b| b.share.total_cmp(&a.share).then_with(|| a.name.cmp(&b.name)));
        parts
    }
}

impl PassSum {
    /// One row of a report.
    pub fn of_row(time: Nanos, phase: Option<Phase>) -> Self {
        let (own, total) = (f64::NAN, f64::NAN);
        Self { time, instances: 1, own, total, phases: vec![(phase, time)], ..Self::default() }
    }

    fn absorb(&mut self, other: Self) {
        self.time += other.time;
        self.instances = self.instances.saturating_add(other.instances);
        self.own += other.own;
        self.total += other.total;
        self.parts.absorb(other.parts);
        for (phase, time) in other.phases {
            match self.phases.iter_mut().find(|(known, _)| *known == phase) {
                Some((_, sum)) => *sum += time,
                None => self.phases.push((phase, time)),
            }
        }
    }

    fn phase(&self) -> Option<Phase> {
        if let [(phase, _)] = self.phases[..] { phase } else { None }
    }

    fn row(&self, name: &str, whole: Nanos) -> PassRow {
        let known = |wall| Nanos::of_wall(wall).time().wall;
        PassRow {
            name: name.into(),
            phase: self.phase(),
            time: self.time.time(),
            share: nanos::share(self.time.wall, whole.wall),
            instances: Some(self.instances),
            own: known(self.own),
            total: known(self.total),
            parts: self.parts.sorted(whole),
        }
    }
}

impl Sum {
    pub fn compilations(&self) -> u64 {
        self.compilations
    }

    /// As the inputs spell them.
    pub fn pass_names(&self) -> impl Iterator<Item = &str> {
        self.passes.keys().map(String::as_str)
    }

    pub fn absorb(&mut self, other: Self) {
        for (name, pass) in other.passes {
            self.passes.entry(name).or_default().absorb(pass);
        }
        for (place, pass) in other.places {
            self.places.entry(place).or_default().absorb(pass);
        }
        for (phase, sum) in other.phases {
            self.phase(phase).time += sum.time;
            self.phase(phase).parts.absorb(sum.parts);
        }
        self.wrappers.absorb(other.wrappers);
        self.analyses.absorb(other.analyses);
        self.compilations += other.compilations;
        self.details.absorb(other.details);
    }

    pub(crate) fn phase(&mut self, phase: Phase) -> &mut PhaseSum {
        self.phases.entry(phase).or_default()
    }

    /// A row of a report, the `nth` of its printed name there. It does not add to its phase.
    pub(crate) fn add_row(&mut self, printed: &str, nth: u32, time: Nanos, phase: Option<Phase>) {
        let name = names::without_instance(printed);
        self.passes.entry(name.into()).or_default().absorb(PassSum::of_row(time, phase));
        self.places.entry((printed.into(), nth)).or_default().absorb(PassSum::of_row(time, phase));
    }

    pub(crate) fn total(&self) -> Nanos {
        self.phases.values().map(|phase| phase.time).sum()
    }

    /// The time of the passes in each phase.
    fn explained(&self) -> BTreeMap<Option<Phase>, Nanos> {
        let mut explained = BTreeMap::new();
        for &(phase, time) in self.passes.values().flat_map(|pass| &pass.phases) {
            *explained.entry(phase).or_default() += time;
        }
        explained
    }

    /// Makes this, the reports of one input, what `query` asks for.
    pub(crate) fn answer(mut self, unit: Unit, query: &Query) -> Self {
        if !allows(&query.filter.files, unit.path) {
            return Self::default();
        }
        if query.is_by_pass {
            self.list_passes_in(unit.source.unwrap_or(unit.path));
        }
        if let Some(wanted) = &query.filter.passes {
            self.passes.retain(|name, _| wanted.contains(name));
            self.places.retain(|(name, _), _| wanted.contains(names::without_instance(name)));
            let explained = self.explained();
            self = Self {
                passes: self.passes,
                places: self.places,
                compilations: self.compilations,
                ..Self::default()
            };
            for (phase, time) in explained {
                self.phase(phase.unwrap_or(Phase::Other)).time += time;
            }
        }
        if query.has(View::File) {
            self.list_as_file(unit.source.unwrap_or(unit.path), unit.path, None);
        }
        self
    }

    /// Grouped by pass. A pass that goes by an older and a newer name here gets the newer one.
    pub fn passes(&self) -> PassTable {
        let mut passes: FxHashMap<&str, PassSum> = FxHashMap::default();
        for (name, pass) in &self.passes {
            // Code generation still runs a few legacy passes beside their successors.
            let is_replaced = |newest: &&str| {
                self.passes.get(*newest).is_some_and(|newest| newest.phase() == pass.phase())
            };
            let name = Some(names::newest_name(name)).filter(is_replaced).unwrap_or(name);
            passes.entry(name).or_default().absorb(pass.clone());
        }
        let whole = self.total();
        self.table(passes.iter().map(|(name, pass)| pass.row(name, whole)).collect())
    }

    /// Ungrouped. The runs that were too many to keep are one row.
    pub fn instances(&self) -> PassTable {
        let whole = self.total();
        let runs = self.details.longest_runs();
        let listed = self.places.iter().map(|((name, _), pass)| (name.clone(), pass.clone()));
        let run = |run: &&Run| (run.name(), PassSum::of_row(run.time, Some(run.phase)));
        let mut listed: Vec<_> = listed.chain(runs.iter().map(run)).collect();

        let size = |passes: &mut dyn Iterator<Item = &PassSum>| {
            passes.fold((Nanos::default(), 0u64), |(time, count), pass| {
                (time + pass.time, count.saturating_add(pass.instances))
            })
        };
        let (all, shown) =
            (size(&mut self.passes.values()), size(&mut listed.iter().map(|it| &it.1)));
        if all.1 > shown.1 {
            let rest = PassSum {
                instances: all.1 - shown.1,
                ..PassSum::of_row(all.0.less(shown.0), None)
            };
            listed.push(("(shorter runs)".into(), rest));
        }
        let rows = listed.iter().map(|(name, pass)| pass.row(name, whole)).collect();
        PassTable { is_ungrouped: true, ..self.table(rows) }
    }

    fn table(&self, mut rows: Vec<PassRow>) -> PassTable {
        rows.sort_by(|a, b| b.share.total_cmp(&a.share).then_with(|| a.name.cmp(&b.name)));
        let (whole, explained) = (self.total(), self.explained());
        let phase = |(&phase, sum): (&Phase, &PhaseSum)| {
            let in_passes = explained.get(&Some(phase)).copied().unwrap_or_default();
            let unexplained = sum.time.less(in_passes).part("", whole);
            PhaseRow {
                phase,
                time: sum.time.time(),
                share: nanos::share(sum.time.wall, whole.wall),
                unexplained: (!explained.contains_key(&None)).then_some(unexplained),
                parts: sum.parts.sorted(whole),
            }
        };
        PassTable {
            rows,
            phases: self.phases.iter().filter(|(_, sum)| sum.time.wall > 0.0).map(phase).collect(),
            unexplained: whole.less(explained.values().copied().sum()).part("", whole),
            total: whole.time(),
            wrappers: self.wrappers.sorted(whole),
            analyses: self.analyses.sorted(whole),
            compilations: Some(self.compilations),
            is_ungrouped: false,
        }
    }
}
