//! Which of a profile's samples the user asked for.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use llheat_binary::Search;
use llheat_perf::data::{self, Event, Recording};
use wildmatch::WildMatch;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Samples")]
pub struct Choice {
    /// Which event, if the profile has several [default: the first that has samples]
    #[arg(long, short, value_name = "NAME")]
    pub event: Option<String>,
    /// Only processes or threads of this name; * and ? make a pattern
    #[arg(long, alias = "program", alias = "process", value_name = "NAME", value_delimiter = ',')]
    pub comm: Vec<String>,
    /// Only this process
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub pid: Vec<u32>,
    /// Only this thread
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub tid: Vec<u32>,
    /// Look for binaries and debug files below this folder, as if it were the root
    #[arg(long, value_name = "DIR", value_parser = PathBufValueParser::new().try_map(folder))]
    pub symfs: Option<PathBuf>,
}

fn folder(path: PathBuf) -> Result<PathBuf, &'static str> {
    if path.is_dir() { Ok(path) } else { Err("that is no folder") }
}

impl Choice {
    pub fn search(&self) -> Search {
        Search { symfs: self.symfs.clone(), ..Search::default() }
    }

    pub(super) fn filters_threads(&self) -> bool {
        !(self.comm.is_empty() && self.pid.is_empty() && self.tid.is_empty())
    }

    pub(super) fn takes(&self, thread: &data::Thread) -> bool {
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

    /// `events` are the names of those with samples. Returns a place among them, and a warning.
    pub(super) fn pick(&self, events: &[&str]) -> Result<(usize, Option<String>), String> {
        let all = events.join(", ");
        let Some(wanted) = &self.event else {
            let first = events.first().ok_or("it holds no samples")?;
            let warning = format!("it has several events ({all}); this is {first} (see --event)");
            return Ok((0, (events.len() > 1).then_some(warning)));
        };
        // `cycles` also finds `cycles:u` and `cpu_core/cycles/P`.
        let has_part = |name: &&str| name.split([':', '/']).any(|part| part == wanted);
        let whole = events.iter().position(|name| name == wanted);
        let at = whole.or_else(|| events.iter().position(has_part));
        at.map(|at| (at, None)).ok_or(format!("it has no samples of {wanted}, only of: {all}"))
    }
}

/// Drops the other samples. Returns the event and a warning, or what is wrong and what to do.
pub(super) fn keep_chosen(
    recording: &mut Recording,
    choice: &Choice,
) -> Result<(Event, Option<String>), (String, String)> {
    let Recording { events, threads, samples, damage, .. } = recording;
    if samples.is_empty() {
        let why = damage.first().map(|damage| format!(", as {damage}")).unwrap_or_default();
        let help = "record a command that runs for longer, or raise --frequency";
        return Err((format!("it holds no samples{why}"), help.into()));
    }
    let mut sampled: Vec<usize> = samples.iter().map(|samples| samples.event).collect();
    sampled.sort_unstable();
    sampled.dedup();
    let names: Vec<&str> = sampled.iter().map(|&event| events[event].name.as_str()).collect();
    let (at, warning) = choice.pick(&names).map_err(|what| (what, "see --event".into()))?;
    let is_taken: Vec<bool> = threads.values().iter().map(|it| choice.takes(it)).collect();
    samples.retain(|samples| samples.event == sampled[at] && is_taken[samples.thread.index()]);
    if samples.is_empty() {
        return Err(no_thread_matches(threads.values()));
    }
    Ok((events[sampled[at]].clone(), warning))
}

pub(super) fn no_thread_matches(threads: &[data::Thread]) -> (String, String) {
    const LISTED: usize = 10;
    let some = threads.iter().take(LISTED).map(|it| format!("{} {}/{}", it.name, it.pid, it.tid));
    let more = if threads.len() > LISTED { " and more" } else { "" };
    let help = format!("it has (name pid/tid): {}{more}", some.collect::<Vec<_>>().join(", "));
    ("no sample matches --comm, --pid and --tid".into(), help)
}
