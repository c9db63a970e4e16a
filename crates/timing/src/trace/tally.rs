//! The times of one trace, while it is walked, and then as a sum. Times are microseconds.

use rustc_hash::FxHashMap;

use super::kinds::Kind;
use super::name_tables::{NameTables, nanos};
use super::spans::Trace;
use super::store::Span;
use super::strings::Id;
use super::walk::Context;
use crate::limits::{LONGEST_SYMBOL, cut};
use crate::nanos::Nanos;
use crate::sum::PassSum;
use crate::views::{MOST_RUNS, Run};
use crate::{Filter, Phase, Query, Sum, View};

const TOO_SHORT: &str = "runs of passes too short for the trace";
/// The fraction by which written runs may differ from their total, being cut to microseconds.
const ROUNDING: f64 = 0.005;

pub struct Tally<'a> {
    pub tables: &'a mut NameTables,
    pub filter: &'a Filter,
    pub is_filtered: bool,
    /// Headers have no passes, functions or templates of their own to filter by.
    pub counts_headers: bool,
    pub in_headers: f64,
    keeps_runs: bool,
    phases: [f64; Phase::ALL.len()],
    back_end: f64,
    activities: [f64; Kind::COUNT],
    /// By label.
    labels: Vec<LabelTime>,
    /// By pass and analysis.
    parts: FxHashMap<(Id, Id), f64>,
    /// By pass and function, if the query asks for that.
    in_functions: Option<FxHashMap<(Id, Id), f64>>,
    /// In legacy passes and their managers, as far as the trace shows them.
    in_legacy_runs: f64,
    runs: Vec<(f64, Id, Option<Id>, Phase)>,
}

#[derive(Clone, Default)]
struct LabelTime {
    /// What its spans turned out to be.
    kind: Kind,
    open: u32,
    runs: u64,
    /// As a pass, with its analyses, in each phase.
    phases: [f64; Phase::ALL.len()],
    /// Without analyses.
    own: f64,
    total: f64,
}

fn wall(microseconds: f64) -> Nanos {
    Nanos::of_wall(nanos(microseconds))
}

impl<'a> Tally<'a> {
    pub fn new(tables: &'a mut NameTables, query: &'a Query) -> Self {
        let filter = &query.filter;
        Self {
            labels: vec![LabelTime::default(); tables.labels.ids().len()],
            tables,
            filter,
            is_filtered: filter.passes.is_some() || filter.needs_events(),
            counts_headers: filter.passes.is_none()
                && filter.functions.is_none()
                && filter.templates.is_none(),
            in_headers: 0.0,
            keeps_runs: query.has(View::Instance),
            phases: Default::default(),
            back_end: 0.0,
            activities: Default::default(),
            parts: FxHashMap::default(),
            in_functions: query.is_by_pass.then(FxHashMap::default),
            in_legacy_runs: 0.0,
            runs: Vec::new(),
        }
    }

    #[inline]
    pub fn open(&mut self, span: &Span) {
        self.labels[span.label.0 as usize].open += 1;
        if let (Kind::Template, Some(template)) = (span.kind, span.subject) {
            self.tables.templates[template].open += 1;
            if let Some(family) = self.tables.templates[template].above {
                self.tables.families[family].open += 1;
            }
        }
    }

    /// The times are the span's own, that without the passes within it, and its total.
    #[inline]
    pub fn close(
        &mut self,
        span: &Span,
        context: &Context,
        is_chosen: bool,
        [own, as_pass, total]: [f64; 3],
    ) {
        if let (Kind::Template, Some(template)) = (span.kind, span.subject) {
            self.tables.templates.close(template, is_chosen, own, total);
            if let Some(family) = self.tables.templates[template].above {
                self.tables.families.close(family, is_chosen, own, total);
            }
        }
        let label = &mut self.labels[span.label.0 as usize];
        label.open -= 1;
        if !is_chosen {
            return;
        }
        label.kind = span.kind;
        label.runs += 1;
        label.total += if label.open == 0 { total } else { 0.0 };
        let phase = context.phase.unwrap_or(Phase::Other);
        self.in_legacy_runs += match span.kind {
            Kind::Legacy => as_pass,
            Kind::Wrapper if self.tables.labels.bytes(span.label).ends_with(b" Manager") => own,
            _ => 0.0,
        };
        if self.keeps_runs && matches!(span.kind, Kind::Pass | Kind::Legacy) {
            self.keep_run((as_pass, span.label, context.function, phase));
        }
        self.spend(own, phase, context);
    }

    #[inline]
    fn spend(&mut self, time: f64, phase: Phase, context: &Context) {
        self.phases[phase as usize] += time;
        let is_back_end =
            matches!(phase, Phase::Optimiser | Phase::CodeGeneration | Phase::BackEnd);
        self.back_end += if is_back_end || context.is_back_end { time } else { 0.0 };
        self.activities[context.activity.unwrap_or_default() as usize] += time;
        if let Some(pass) = context.pass {
            self.labels[pass.0 as usize].phases[phase as usize] += time;
            if let Some(analysis) = context.analysis {
                *self.parts.entry((pass, analysis)).or_default() += time;
            }
        }
        if let Some(label) = context.analysis.or(context.pass) {
            self.labels[label.0 as usize].own += time;
        }
        if let Some(function) = context.function {
            if let Some((times, pass)) = self.in_functions.as_mut().zip(context.pass) {
                *times.entry((pass, function)).or_default() += time;
            }
            self.tables.functions.add_to_total(function, time);
            let entry = &mut self.tables.functions[function].entry;
            entry.own += time;
            match phase {
                Phase::Optimiser => entry.optimiser += time,
                Phase::CodeGeneration => entry.code_generation += time,
                _ => {}
            }
        }
    }

    fn keep_run(&mut self, run: (f64, Id, Option<Id>, Phase)) {
        self.runs.push(run);
        if self.runs.len() >= 4 * MOST_RUNS {
            self.trim_runs();
        }
    }

    fn trim_runs(&mut self) {
        self.runs.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.runs.truncate(MOST_RUNS);
    }

    /// Runs that were too short to be written are still in the trace's totals. The new manager has
    /// one for each pass. Returns the time of such runs of legacy passes, which share one total.
    fn add_unwritten_runs(&mut self, trace: &Trace) -> f64 {
        let mut totals: FxHashMap<Id, (f64, u64)> = FxHashMap::default();
        for &(label, time, count) in &trace.totals {
            let total = totals.entry(label).or_default();
            *total = (total.0 + time, total.1.saturating_add(count));
        }
        let (mut legacy, mut added) = (0.0, 0.0);
        for (id, (time, count)) in totals {
            let (known, label) = (&self.tables.labels[id], &mut self.labels[id.0 as usize]);
            let written: f64 = label.phases.iter().sum();
            let is_pass = known.kind == Kind::Pass && label.runs == 0 || label.kind == Kind::Pass;
            // Each written time may be up to a microsecond too long.
            let is_plausible = time + label.runs as f64 >= written && count >= label.runs;
            if self.tables.labels.bytes(id) == b"RunPass" {
                legacy += time;
            } else if is_pass
                && known.is_wanted
                && is_plausible
                && (label.total - written).abs() < 1.0
            {
                let unwritten = time - written;
                label.phases[Phase::Optimiser as usize] += unwritten;
                label.own = (label.own + unwritten).max(0.0);
                (label.kind, label.total, label.runs) = (Kind::Pass, time, count);
                added += unwritten;
            }
        }
        let in_passes =
            self.labels.iter().map(|label| label.phases[Phase::Optimiser as usize]).sum();
        let optimiser = self.phases[Phase::Optimiser as usize];
        let grown =
            if self.is_filtered { added } else { f64::max(in_passes, optimiser) - optimiser };
        self.phases[Phase::Optimiser as usize] += grown;
        // Where no event says where the optimiser ends, that time has been counted as the back end's.
        let counted =
            if self.is_filtered { 0.0 } else { grown.min(self.phases[Phase::BackEnd as usize]) };
        self.phases[Phase::BackEnd as usize] -= counted;
        self.back_end += grown - counted;
        let unwritten = legacy - self.in_legacy_runs;
        if self.is_filtered || unwritten < ROUNDING * legacy { 0.0 } else { unwritten }
    }

    /// Returns also the nanoseconds of the back end, if there was one.
    pub fn finish(mut self, trace: &Trace, file: &str) -> (Sum, Option<f64>) {
        let too_short =
            if self.filter.needs_events() { 0.0 } else { self.add_unwritten_runs(trace) };
        if self.filter.headers.is_some() && self.counts_headers {
            self.phases = Default::default();
        }
        // A trace that is cut short has its headers, and not the span around them.
        let front_end = &mut self.phases[Phase::FrontEnd as usize];
        *front_end = front_end.max(self.in_headers);
        let mut sum = Sum { compilations: trace.count(Kind::Compiler).max(1), ..Sum::default() };
        for phase in Phase::ALL.into_iter().filter(|&phase| self.phases[phase as usize] > 0.0) {
            sum.phase(phase).time = wall(self.phases[phase as usize]);
        }
        if self.is_filtered && sum.phases.is_empty() {
            sum.compilations = 0;
        }
        self.add_phase_parts(trace, too_short, &mut sum);
        self.add_labels(&mut sum);
        sum.details.runs = self.longest_runs(file);
        for (&(pass, function), &time) in self.in_functions.iter().flatten() {
            let [_, functions] =
                sum.details.by_pass.entry(self.tables.labels.name(pass)).or_default();
            *functions.entry(self.tables.functions.name(function)).or_default() +=
                crate::nanos::seconds(nanos(time));
        }
        let NameTables { functions, templates, families, headers, chains, .. } = self.tables;
        functions.end_trace(file, true);
        for table in [templates, families, headers, chains] {
            table.end_trace(file, false);
        }
        (sum, (self.back_end > 0.0).then(|| nanos(self.back_end)))
    }

    fn add_phase_parts(&self, trace: &Trace, too_short: f64, sum: &mut Sum) {
        let legacy_phase =
            if trace.has_legacy_optimiser { Phase::BackEnd } else { Phase::CodeGeneration };
        for (phase, name, time) in [
            (Phase::FrontEnd, "in headers", self.in_headers),
            (Phase::FrontEnd, "template instantiation", self.activities[Kind::Template as usize]),
            (Phase::FrontEnd, "LLVM IR generation", self.activities[Kind::IrGeneration as usize]),
            (Phase::FrontEnd, "constant evaluation", self.activities[Kind::Evaluation as usize]),
            (legacy_phase, TOO_SHORT, too_short),
        ] {
            if let Some(phase) = sum.phases.get_mut(&phase).filter(|_| time > 0.0) {
                phase.parts.add(name, wall(time));
            }
        }
    }

    fn longest_runs(&mut self, file: &str) -> Vec<Run> {
        self.trim_runs();
        let NameTables { labels, functions, .. } = &*self.tables;
        let symbol = |id| String::from_utf8_lossy(cut(functions.bytes(id), LONGEST_SYMBOL)).into();
        let run = |&(time, pass, function, phase): &(f64, Id, Option<Id>, Phase)| Run {
            pass: labels.name(pass),
            function: function.map(symbol),
            file: file.into(),
            phase,
            time: wall(time),
        };
        self.runs.iter().map(run).collect()
    }

    fn add_labels(&self, sum: &mut Sum) {
        let labels = &self.tables.labels;
        for (id, label) in labels.ids().zip(&self.labels).filter(|(_, label)| label.runs > 0) {
            match label.kind {
                Kind::Wrapper => sum.wrappers.add(&labels.name(id), wall(label.total)),
                Kind::Analysis => sum.analyses.add(&labels.name(id), wall(label.own)),
                Kind::Pass | Kind::Legacy => {
                    _ = sum.passes.insert(labels.name(id), label.pass_sum())
                }
                _ => {}
            }
        }
        for (&(pass, analysis), &time) in &self.parts {
            if let Some(pass) = sum.passes.get_mut(&labels.name(pass)) {
                pass.parts.add(&labels.name(analysis), wall(time));
            }
        }
    }
}

impl LabelTime {
    fn pass_sum(&self) -> PassSum {
        let phases = Phase::ALL.into_iter().zip(self.phases).filter(|&(_, time)| time != 0.0);
        PassSum {
            time: wall(self.phases.iter().sum()),
            instances: self.runs,
            own: nanos(self.own),
            total: nanos(self.total),
            phases: phases.map(|(phase, time)| (Some(phase), wall(time))).collect(),
            ..PassSum::default()
        }
    }
}
