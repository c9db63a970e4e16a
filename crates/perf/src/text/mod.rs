//! Reads the profiles that come as text.

mod bpftrace;
mod folded;
mod graph;
mod outline;
mod report;
mod script;
mod style;

use llheat_model::file_name;
use llheat_model::names::demangle;

use crate::data::Thread;
use crate::{Function, Kind, Profile, Split};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Bpftrace,
    Folded,
    Script,
    /// `perf report --stdio`, or a piece of its interactive screen.
    Report,
}

pub struct Options<'a> {
    pub takes: &'a dyn Fn(&Thread) -> bool,
    pub split: Split,
    pub inline_frames: bool,
}

#[derive(Default)]
pub struct Read {
    /// One for each event, with the warnings about it.
    pub profiles: Vec<(Profile, Vec<String>)>,
    /// Only `perf script` names them.
    pub threads: Vec<Thread>,
    /// The line at which reading stopped, because its stacks would not fit in memory.
    pub out_of_memory_at: Option<usize>,
}

/// What perf's unwinder prints where the copied stack ran out.
const CUT_ADDRESS: &str = "ffffffffffffffff";
/// How many lines tell the format.
const TELLING_LINES: usize = 200;

impl Format {
    /// `text` may be only the beginning.
    pub fn of(text: &str) -> Option<Self> {
        let lines: Vec<&str> = content(text).map(|line| line.1).take(TELLING_LINES).collect();
        let count = |test: fn(&str) -> bool| lines.iter().filter(|line| test(line)).count();
        match () {
            () if count(is_own_heading) > 0 => None,
            () if count(bpftrace::opens_stack) > 0 => Some(Self::Bpftrace),
            () if count(folded::is_line) * 2 > lines.len() && count(script::is_line) == 0 => {
                Some(Self::Folded)
            }
            () if count(outline::is_line) > 0 => Some(Self::Report),
            () if count(script::is_line) * 3 > lines.len() => Some(Self::Script),
            () => None,
        }
    }

    pub fn read(self, text: &str, options: &Options) -> Read {
        match self {
            Self::Bpftrace => bpftrace::read(text, options),
            Self::Folded => folded::read(text, options),
            Self::Script => script::read(text, options),
            Self::Report => report::read(text, options),
        }
    }
}

/// Of a table that `llheat tree` wrote, whose rows would pass for a report with other columns.
fn is_own_heading(line: &str) -> bool {
    let mut words = line.split_whitespace();
    matches!((words.next(), words.next_back()), (Some("total" | "self"), Some("function")))
}

/// Numbered lines, without empty ones and comments.
fn content(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines()).filter(|(_, line)| !is_filler(line))
}

fn is_filler(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty() || line.starts_with('#')
}

/// A function as perf prints it. `binary` may be a path.
fn function(name: &str, binary: Option<&str>) -> Function {
    let binary = binary.map(file_name);
    let (name, kind) = match name.strip_suffix(" (inlined)") {
        Some(name) => (demangle(name), Kind::Inlined),
        None if is_address(name) => (format!("0x{:0>1}", spelling(name)), Kind::Unnamed),
        None if name.starts_with('[') && name.ends_with(']') => (name.into(), Kind::Unnamed),
        None => (demangle(name), Kind::Named),
    };
    Function { binary: binary.map(Into::into), ..Function::new(&name, kind) }
}

/// Without the `+18` or `+0x12` that says where in the function it is.
fn without_offset(frame: &str) -> &str {
    let is_offset = |it: &str| it.strip_prefix("0x").map_or(it.parse::<u32>().is_ok(), is_hex);
    frame.rsplit_once('+').filter(|it| !it.0.is_empty() && is_offset(it.1)).map_or(frame, |it| it.0)
}

fn is_address(name: &str) -> bool {
    name.starts_with('0')
        && name.len() <= "0x".len() + CUT_ADDRESS.len()
        && is_hex(name.trim_start_matches("0x"))
}

/// The same for the two ways in which a report writes an address.
fn spelling(name: &str) -> &str {
    if is_address(name) { name.trim_start_matches(['0', 'x']) } else { name }
}

fn is_hex(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The lines that could not be read.
#[derive(Default)]
struct Skipped {
    first: usize,
    count: usize,
}

impl Skipped {
    fn add(&mut self, line: usize) {
        self.first = if self.count == 0 { line } else { self.first };
        self.count += 1;
    }

    fn warning(&self, expected: &str) -> Option<String> {
        let Self { first, count } = self;
        match count {
            0 => None,
            1 => Some(format!("line {first} is not {expected}, and is left out")),
            _ => Some(format!(
                "line {first} and {} more are not {expected}, and are left out",
                count - 1
            )),
        }
    }
}
