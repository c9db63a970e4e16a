//! Which of a profile's samples the user asked for.

use std::path::PathBuf;

use llheat_binary::Search;
use llheat_model::{Diagnostic, Diagnostics};
use llheat_perf::data::{Event, PerfData, Thread};
use wildmatch::WildMatch;

#[derive(Clone, Default)]
pub struct SampleFilter {
    /// The default is the first that has samples.
    pub event: Option<String>,
    /// Names or patterns of processes or threads.
    pub comm: Vec<String>,
    pub pid: Vec<u32>,
    pub tid: Vec<u32>,
    /// The folder below which binaries are sought, as if it were the root.
    pub symfs: Option<PathBuf>,
    /// Whether the program is known to have llheat's counters.
    pub expects_counters: bool,
}

impl SampleFilter {
    pub fn search(&self) -> Search {
        Search { symfs: self.symfs.clone(), ..Search::default() }
    }

    pub(super) fn filters_threads(&self) -> bool {
        !(self.comm.is_empty() && self.pid.is_empty() && self.tid.is_empty())
    }

    pub(super) fn takes(&self, thread: &Thread) -> bool {
        let is_named = |pattern: &String| {
            // The kernel keeps 15 bytes of a name.
            let is_cut = |name: &str| name.len() == 15 && pattern.starts_with(name);
            let names = [&thread.name, &thread.process];
            names.iter().any(|name| is_cut(name) || WildMatch::new(pattern).matches(name))
        };
        (self.comm.is_empty() || self.comm.iter().any(is_named))
            && (self.pid.is_empty() || self.pid.contains(&thread.pid))
            && (self.tid.is_empty() || self.tid.contains(&thread.tid))
    }

    /// Places among `events`, which are the names of those with samples, and what to call them.
    /// There are several where each kind of core has its own event.
    pub(super) fn pick(
        &self,
        events: &[&str],
        diagnostics: &mut Diagnostics,
    ) -> Result<(Vec<usize>, String), Diagnostic> {
        let (all, wanted) = (events.join(", "), self.event.as_deref());
        // `cycles` also finds `cycles:u` and `cpu_core/cycles/P`.
        let has_part = |name: &&str| name.split([':', '/']).any(|part| Some(part) == wanted);
        let whole = events.iter().position(|&name| Some(name) == wanted);
        let at = match wanted {
            None => (!events.is_empty()).then_some(0).ok_or_else(|| no_samples(None))?,
            Some(wanted) => (whole.or_else(|| events.iter().position(has_part)))
                .or_else(|| {
                    events.iter().position(|name| on_any_core(name).as_deref() == Some(wanted))
                })
                .ok_or_else(|| {
                    Diagnostic::error(
                        format!("it has no samples of {wanted}, only of: {all}"),
                        "see --event",
                    )
                })?,
        };
        let names_core = wanted.is_some_and(|wanted| events[at].starts_with(wanted));
        let general = on_any_core(events[at]).filter(|_| !names_core);
        let is_same = |&other: &usize| {
            other == at || general.is_some() && on_any_core(events[other]) == general
        };
        let places = Vec::from_iter((0..events.len()).filter(is_same));
        let name = general.filter(|_| places.len() > 1).unwrap_or(events[at].into());
        if wanted.is_none() && events.len() > places.len() {
            diagnostics
                .warn(format!("it has several events ({all}); this is {name} (see --event)"));
        }
        Ok((places, name))
    }

    /// Drops the other samples, and returns the event of those that stay.
    pub(super) fn apply(
        &self,
        recording: &mut PerfData,
        diagnostics: &mut Diagnostics,
    ) -> Result<Event, Diagnostic> {
        let PerfData { events, threads, samples, damage, .. } = recording;
        if samples.is_empty() {
            return Err(no_samples(damage.first().map(ToString::to_string)));
        }
        let mut sampled: Vec<usize> = samples.iter().map(|samples| samples.event).collect();
        sampled.sort_unstable();
        sampled.dedup();
        let names: Vec<&str> = sampled.iter().map(|&event| events[event].name.as_str()).collect();
        let (places, name) = self.pick(&names, diagnostics)?;
        let chosen = Vec::from_iter(places.into_iter().map(|at| sampled[at]));
        let is_taken: Vec<bool> = threads.iter().map(|(_, thread)| self.takes(thread)).collect();
        samples
            .retain(|samples| chosen.contains(&samples.event) && is_taken[samples.thread.index()]);
        if samples.is_empty() {
            return Err(self.no_thread_matches(threads.iter().map(|(_, thread)| thread)));
        }
        Ok(Event { name, ..events[chosen[0]].clone() })
    }

    pub(super) fn no_thread_matches<'a>(
        &self,
        threads: impl Iterator<Item = &'a Thread>,
    ) -> Diagnostic {
        const LISTED: usize = 10;
        let mut listed: Vec<String> = threads
            .take(LISTED + 1)
            .map(|Thread { name, pid, tid, .. }| format!("{name} {pid}/{tid}"))
            .collect();
        listed.iter_mut().skip(LISTED).for_each(|last| *last = "and more".into());
        let pids = self.pid.iter().map(|pid| format!("process {pid}"));
        let tids = self.tid.iter().map(|tid| format!("thread {tid}"));
        let wanted: Vec<String> = self.comm.iter().cloned().chain(pids).chain(tids).collect();
        Diagnostic::error(
            format!("no sample matches {}", wanted.join(", ")),
            format!("it has (name pid/tid): {}", listed.join(", ")),
        )
    }
}

/// `cycles:u` for `cpu_atom/cycles:u/`, or for its like on Arm. `None` for other events.
fn on_any_core(event: &str) -> Option<String> {
    let (unit, rest) = event.split_once('/')?;
    let is_core = ["cpu_", "armv", "apple_"].iter().any(|start| unit.starts_with(start));
    is_core.then(|| rest.trim_end_matches('/').replace('/', ":"))
}

fn no_samples(damage: Option<String>) -> Diagnostic {
    let why = damage.map(|damage| format!(", as {damage}")).unwrap_or_default();
    let help = "record a command that runs for longer, or raise --frequency";
    Diagnostic::error(format!("it holds no samples{why}"), help)
}
