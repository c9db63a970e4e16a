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

    /// A place among `events`, which are the names of those with samples.
    pub(super) fn pick(
        &self,
        events: &[&str],
        diagnostics: &mut Diagnostics,
    ) -> Result<usize, Diagnostic> {
        let all = events.join(", ");
        let Some(wanted) = &self.event else {
            let first = events.first().ok_or_else(|| no_samples(None))?;
            if events.len() > 1 {
                diagnostics
                    .warn(format!("it has several events ({all}); this is {first} (see --event)"));
            }
            return Ok(0);
        };
        // `cycles` also finds `cycles:u` and `cpu_core/cycles/P`.
        let has_part = |name: &&str| name.split([':', '/']).any(|part| part == wanted);
        let whole = events.iter().position(|name| name == wanted);
        whole.or_else(|| events.iter().position(has_part)).ok_or_else(|| {
            Diagnostic::error(
                format!("it has no samples of {wanted}, only of: {all}"),
                "see --event",
            )
        })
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
        let event = sampled[self.pick(&names, diagnostics)?];
        let is_taken: Vec<bool> = threads.iter().map(|(_, thread)| self.takes(thread)).collect();
        samples.retain(|samples| samples.event == event && is_taken[samples.thread.index()]);
        if samples.is_empty() {
            return Err(self.no_thread_matches(threads.iter().map(|(_, thread)| thread)));
        }
        Ok(events[event].clone())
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

fn no_samples(damage: Option<String>) -> Diagnostic {
    let why = damage.map(|damage| format!(", as {damage}")).unwrap_or_default();
    let help = "record a command that runs for longer, or raise --frequency";
    Diagnostic::error(format!("it holds no samples{why}"), help)
}
