//! The output of `perf script`, with whichever fields it was given.
//!
//! A sample is a heading such as `clang 12/14 [003] 5.250000: 1000 cycles:u:` and a line for each
//! frame, innermost first. Without call graphs, the one frame follows on the heading's line.

use rustc_hash::FxHashMap;

use super::{CUT_ADDRESS, Options, Read, Skipped, function, is_filler, is_hex};
use crate::data::Thread;
use crate::profile::KERNEL;
use crate::{FunctionId, Interner, Kind, Profile, Unit, Weight};

#[derive(Default)]
struct Heading<'a> {
    name: &'a str,
    pid: u32,
    tid: u32,
    period: Option<u64>,
    event: Option<&'a str>,
    rest: &'a str,
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at(text.find([' ', '\t']).unwrap_or(text.len()))
}

fn is_time(word: &str) -> bool {
    word.strip_suffix(':').is_some_and(|it| it.contains('.') && it.parse::<f64>().is_ok())
}

fn ids(word: &str) -> Option<(u32, u32)> {
    let (pid, tid) = word.split_once('/').unwrap_or((word, word));
    Some((pid.parse::<i32>().ok()? as u32, tid.parse::<i32>().ok()? as u32))
}

impl<'a> Heading<'a> {
    /// `None` unless the line has a time or an event.
    fn parse(line: &'a str) -> Option<Self> {
        const MAX_WORDS: usize = 10;
        let (mut heading, mut rest) = (Self::default(), line);
        let mut before_time = None;
        for _ in 0..MAX_WORDS {
            let (word, after) = first_word(rest);
            let before = line[..line.len() - rest.len()].trim();
            rest = after;
            if is_time(word) {
                (before_time, heading.rest) = (Some(before), rest);
            } else if let Some(event) = word.strip_suffix(':').filter(|it| !it.ends_with(':')) {
                // Without a time, a lone number before the event is the thread.
                let (others, last) = before.rsplit_once(' ').unwrap_or(("", before));
                let has_thread = others.split_whitespace().skip(1).any(|it| ids(it).is_some());
                let is_period = before_time.is_some() || has_thread || others.is_empty();
                heading.period = last.parse().ok().filter(|_| is_period);
                (heading.event, heading.rest) = (Some(event), rest);
                heading.set_thread(before_time.unwrap_or(if heading.period.is_some() {
                    others
                } else {
                    before
                }));
                return Some(heading);
            } else if before_time.is_some() && word.parse::<u64>().is_err() {
                break;
            }
        }
        heading.set_thread(before_time?);
        // A period is told from an address by what follows it.
        let (word, after) = first_word(heading.rest);
        if let Ok(period) = word.parse()
            && (after.trim().is_empty() || is_frame(after))
        {
            (heading.period, heading.rest) = (Some(period), after);
        }
        Some(heading)
    }

    fn set_thread(&mut self, words: &'a str) {
        let words = words.trim();
        let has_processor = words.ends_with(']');
        let words =
            words.rsplit_once('[').filter(|_| has_processor).map_or(words, |it| it.0.trim());
        let (name, last) = words.rsplit_once([' ', '\t']).unwrap_or(("", words));
        (self.name, (self.pid, self.tid)) =
            ids(last).map_or((words, (0, 0)), |ids| (name.trim(), ids));
    }
}

fn is_frame(line: &str) -> bool {
    let (address, rest) = first_word(line);
    is_hex(address) && !rest.trim().is_empty()
}

pub fn is_line(line: &str) -> bool {
    let has_binary = line.trim_end().ends_with(')') && line.contains(" (");
    let is_sure_frame = is_frame(line) && (line.starts_with('\t') || has_binary);
    let is_sure_heading = line.split_whitespace().take(6).skip(1).any(is_time);
    is_sure_frame || is_sure_heading
}

/// The samples of one event.
#[derive(Default)]
struct Sums<'a> {
    profile: Profile,
    /// By the text of a frame without its address.
    known: FxHashMap<&'a str, FunctionId>,
    lacks_periods: bool,
}

impl<'a> Sums<'a> {
    fn add(&mut self, lines: &[&'a str], thread: &Thread, period: Option<u64>, options: &Options) {
        let mut frames = Vec::from_iter(self.profile.group(options.split, thread));
        for (at, line) in lines.iter().enumerate().rev() {
            let id = self.frame(line);
            // perf also calls a function inlined whose symbol merely has another name.
            let is_inlined = self.profile.functions[id].kind == Kind::Inlined
                && lines.get(at + 1).is_some_and(|it| first_word(it).0 == first_word(line).0);
            frames.extend((options.inline_frames || !is_inlined).then_some(id));
        }
        let weight = Weight { period: period.unwrap_or(1), samples: 1 };
        self.lacks_periods |= period.is_none();
        self.profile.total += weight;
        self.profile.add(&frames, weight);
    }

    fn frame(&mut self, line: &'a str) -> FunctionId {
        let (address, text) = first_word(line);
        if address == CUT_ADDRESS {
            return self.profile.cut();
        }
        *self.known.entry(text).or_insert_with(|| {
            let text = text.trim();
            // A BPF program is its own binary.
            let is_binary = |&(name, it): &(&str, &str)| {
                it.starts_with(['/', '[', '.'])
                    || it.contains(".so")
                    || it == "inlined"
                    || it.starts_with("bpf_")
                    || name.contains("+0x")
            };
            let parts = text
                .strip_suffix(')')
                .and_then(|it| it.trim_end_matches(" (deleted)").rsplit_once(" ("));
            let (name, binary) =
                parts.filter(is_binary).map_or((text, None), |it| (it.0, Some(it.1)));
            let name = name.rsplit_once("+0x").filter(|it| is_hex(it.1)).map_or(name, |it| it.0);
            self.profile.functions.intern(match binary {
                Some("inlined") => function(&format!("{name} (inlined)"), None),
                Some(path) if name == "[unknown]" => {
                    let file = llheat_model::file_name(path).trim_matches(['[', ']']);
                    function(&format!("[{file}]"), binary)
                }
                Some(path) if path.starts_with("bpf_") => function(name, Some(KERNEL)),
                _ => function(name, binary),
            })
        })
    }
}

struct Reader<'a> {
    options: &'a Options<'a>,
    events: Interner<Option<&'a str>>,
    /// By event.
    sums: Vec<Sums<'a>>,
    threads: Interner<Thread>,
    heading: Option<Heading<'a>>,
    lines: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    fn end_sample(&mut self) {
        let Heading { name, pid, tid, period, event, rest } =
            self.heading.take().unwrap_or_default();
        if self.lines.is_empty() && is_frame(rest) {
            self.lines.push(rest);
        }
        if self.lines.is_empty() {
            return;
        }
        let thread = Thread { pid, tid, name: name.into(), process: name.into() };
        if (self.options.takes)(&thread) {
            let at = self.events.intern(event).index();
            self.sums.resize_with(self.events.values().len(), Sums::default);
            self.sums[at].add(&self.lines, &thread, period, self.options);
        }
        self.threads.intern(thread);
        self.lines.clear();
    }
}

pub fn read(text: &str, options: &Options) -> Read {
    let (events, sums, threads, heading, lines) = Default::default();
    let mut reader = Reader { options, events, sums, threads, heading, lines };
    let has_tabs = text.contains("\n\t") || text.starts_with('\t');
    let mut skipped = Skipped::default();
    for (number, line) in (1..).zip(text.lines()) {
        let is_indented = line.starts_with([' ', '\t']);
        if line.starts_with('\t') && is_frame(line) {
            reader.lines.push(line);
        } else if is_filler(line) {
            reader.end_sample();
        } else if let Some(heading) = Heading::parse(line) {
            reader.end_sample();
            reader.heading = Some(heading)
                .filter(|it| !line.contains("PERF_RECORD_") && it.event != Some("Warning"));
        } else if is_frame(line) && (is_indented || !has_tabs) {
            reader.lines.push(line);
        } else if !is_indented && reader.lines.is_empty() && reader.heading.is_none() {
            reader.heading.insert(Heading::default()).set_thread(line);
        } else if !is_indented {
            // Indented ones are source lines, registers and the like.
            skipped.add(number);
        }
    }
    reader.end_sample();
    let finish = |(event, Sums { mut profile, lacks_periods, .. }): (Option<&str>, _)| {
        profile.unit =
            if lacks_periods { Unit::Count } else { Unit::of_event(event.unwrap_or("")) };
        profile.event = event.map(String::from);
        profile.counts_samples = true;
        let unweighted = "it gives no periods, so all samples weigh the same; add -F +period";
        let warnings = skipped.warning("a part of a sample").into_iter();
        (profile, warnings.chain(lacks_periods.then(|| unweighted.into())).collect())
    };
    let profiles = reader.events.values().copied().zip(reader.sums).map(finish).collect();
    Read { profiles, threads: reader.threads.values().cloned().collect(), ..Read::default() }
}
