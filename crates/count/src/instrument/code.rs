//! Writes the instructions that count.

use std::fmt::Write;

use llheat_flow::LoopId;

use super::styles::LoopStyle;
use super::support::Dialect;
use crate::trip_record;

/// Marks the trip count of a loop that has been left, in a function that calls `setjmp`.
const LEFT: u64 = 1 << 55;

#[derive(Clone, Copy)]
pub enum Exit<'a> {
    Inline,
    /// Inline, and the optimiser may move it out of the loops around.
    Promotable,
    /// Slower to run, and quicker to compile.
    Called,
    /// Taken if this `i1` is true.
    If(&'a str),
}

/// Collects instructions, each followed by the indentation for the next.
pub struct Code<'a> {
    pub dialect: &'a Dialect,
    pub styles: &'a [LoopStyle],
    /// Whether it must find its counters anew each time, since it may move to another thread.
    pub may_change_thread: bool,
    pub first_record: usize,
    /// Trip counts then have to stay in memory, to be right after a `longjmp`.
    pub calls_setjmp: bool,
    pub text: String,
    pub names_used: u32,
}

macro_rules! line {
    ($code:expr, $($format:tt)*) => {{
        _ = write!($code.text, $($format)*);
        $code.text.push_str("\n  ");
    }};
}

/// Writes an instruction with a result, and returns the result's name.
macro_rules! value {
    ($code:expr, $($format:tt)*) => {{
        let name = $code.new_name();
        _ = write!($code.text, "{name} = ");
        line!($code, $($format)*);
        name
    }};
}

impl Code<'_> {
    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    /// No name from C or C++ starts with a dot, and clang's own that do are words.
    pub fn new_name(&mut self) -> String {
        self.names_used += 1;
        format!("%.h{}", self.names_used)
    }

    pub fn prologue(&mut self, deferred: &[usize], is_optimised: bool) {
        let Dialect { pointer, .. } = self.dialect;
        for id in 0..self.styles.len() {
            line!(self, "%.trip{id} = alloca i64, align 8");
        }
        deferred.iter().for_each(|word| line!(self, "%.sum{word} = alloca i64, align 8"));
        deferred.iter().for_each(|word| line!(self, "store i64 0, {pointer} %.sum{word}, align 8"));
        if !self.may_change_thread {
            line!(self, "{}", self.dialect.find_counters(is_optimised));
        }
    }

    /// `incoming` holds a value and a `%label` for each edge into the block.
    pub fn phi(&mut self, kind: &str, incoming: impl Iterator<Item = (String, String)>) -> String {
        let list: Vec<_> = incoming.map(|(value, label)| format!("[ {value}, {label} ]")).collect();
        value!(self, "phi {kind} {}", list.join(", "))
    }

    fn address(&mut self, word: &str) -> String {
        let pointer = self.dialect.pointer;
        let slab = match self.may_change_thread {
            true => value!(self, "call {pointer} @llheat.counters.now()"),
            false => "%.slab".into(),
        };
        value!(self, "getelementptr inbounds i64, {pointer} {slab}, i64 {word}")
    }

    pub fn add(&mut self, word: &str, amount: &str) {
        let address = self.address(word);
        line!(self, "{}", self.dialect.addition(&address, amount, &address));
    }

    pub fn add_promotably(&mut self, word: usize, amount: &str) {
        let address = self.address(&word.to_string());
        line!(self, "{}", self.dialect.promotable_addition(&address, amount, &address));
    }

    /// Adds to the local variable that stands for a counter.
    pub fn defer(&mut self, word: usize, amount: &str) {
        let pointer = self.dialect.pointer;
        let old = value!(self, "load i64, {pointer} %.sum{word}, align 8");
        let new = value!(self, "add i64 {old}, {amount}");
        line!(self, "store i64 {new}, {pointer} %.sum{word}, align 8");
    }

    /// Returns what has been deferred for a counter, and starts it anew.
    pub fn take_deferred(&mut self, word: usize) -> String {
        let pointer = self.dialect.pointer;
        let sum = value!(self, "load i64, {pointer} %.sum{word}, align 8");
        line!(self, "store i64 0, {pointer} %.sum{word}, align 8");
        sum
    }

    fn volatile(&self) -> &'static str {
        if self.calls_setjmp { "volatile " } else { "" }
    }

    pub fn load_trip(&mut self, id: LoopId) -> String {
        let (volatile, pointer) = (self.volatile(), self.dialect.pointer);
        value!(self, "load {volatile}i64, {pointer} %.trip{}, align 8", id.0)
    }

    fn store_trip(&mut self, id: LoopId, new: &str, condition: Option<&str>) {
        let (volatile, pointer) = (self.volatile(), self.dialect.pointer);
        let chosen = condition.map(|condition| {
            let old = self.load_trip(id);
            value!(self, "select i1 {condition}, i64 {new}, i64 {old}")
        });
        let new = chosen.as_deref().unwrap_or(new);
        line!(self, "store {volatile}i64 {new}, {pointer} %.trip{}, align 8", id.0);
    }

    /// The value that a loop's trip count starts from.
    fn origin(&mut self, id: LoopId) -> String {
        if !self.styles[id].may_fork {
            return "0".into();
        }
        let (pointer, access) = (self.dialect.pointer, self.dialect.thread_access());
        value!(self, "load i64, {pointer} @llheat.epoch{access}")
    }

    fn record(&self, id: LoopId) -> usize {
        self.first_record + id.index() * trip_record::WORDS
    }

    pub fn enter_loop(&mut self, id: LoopId, condition: Option<&str>) {
        let origin = self.origin(id);
        self.store_trip(id, &origin, condition);
    }

    pub fn iterate(&mut self, id: LoopId) {
        let old = self.load_trip(id);
        let new = value!(self, "add i64 {old}, 1");
        self.store_trip(id, &new, None);
    }

    /// Records a trip count.
    pub fn leave_loop(&mut self, id: LoopId, exit: Exit) {
        let (helper, condition) = match exit {
            Exit::Inline => ("void @llheat.trip", None),
            Exit::Promotable => ("void @llheat.trip.promotable", None),
            Exit::Called => ("preserve_mostcc void @llheat.trip.called", None),
            Exit::If(flag) => ("void @llheat.trip", Some(flag)),
        };
        let may_fork = self.styles[id].may_fork;
        let mut trip = self.load_trip(id);
        if may_fork {
            let origin = self.origin(id);
            trip = value!(self, "sub i64 {trip}, {origin}");
        }
        let record = self.address(&self.record(id).to_string());
        let (pointer, has_ended) = (self.dialect.pointer, condition.unwrap_or("true"));
        line!(self, "call {helper}({pointer} {record}, i64 {trip}, i1 {may_fork}, i1 {has_ended})");
        if self.calls_setjmp {
            self.store_trip(id, &LEFT.to_string(), condition);
        }
    }

    /// After `setjmp` returns: if the loop had been left, this is a new entry.
    pub fn rejoin_loop(&mut self, id: LoopId) {
        let trip = self.load_trip(id);
        let mark = value!(self, "and i64 {trip}, {LEFT}");
        let had_left = value!(self, "icmp ne i64 {mark}, 0");
        let amount = value!(self, "zext i1 {had_left} to i64");
        self.add(&(self.record(id) + trip_record::REJOINED).to_string(), &amount);
        self.enter_loop(id, Some(&had_left));
    }

    /// Calls a function of the runtime, with the type and name of a result if it takes one.
    pub fn tell_runtime(&mut self, what: &str, result: Option<(&str, &str)>) {
        let argument = match result {
            None => String::new(),
            Some(("i64", name)) => format!("i64 {name}"),
            Some((kind, name)) => format!("i64 {}", value!(self, "sext {kind} {name} to i64")),
        };
        line!(self, "call void @__llheat_{what}({argument})");
    }

    pub fn jump(&mut self, label: &str) {
        _ = writeln!(self.text, "br label {label}");
    }
}
