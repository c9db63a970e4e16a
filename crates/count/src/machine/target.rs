//! What machine counting needs to know of a processor. Each has one module that implements it.

use llheat_model::machine::Mix;

use super::code::Code;
use super::listing::Line;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control<'a> {
    Next,
    Call(Option<&'a str>),
    Jump(&'a str),
    /// To this label or to the next instruction.
    Branch(&'a str),
    IndirectJump {
        is_tail_call: Option<bool>,
    },
    Return,
    Trap,
}

/// A bit for each register, in the target's own order, and [`FLAGS`].
pub type Registers = u32;
pub const FLAGS: Registers = 1 << 31;

/// Each errs on the safe side.
#[derive(Clone, Copy, Default)]
pub struct Effects {
    pub may_read: Registers,
    pub must_overwrite: Registers,
    pub may_write: Registers,
}

impl Effects {
    pub const UNKNOWN: Self = Self { may_read: !0, must_overwrite: 0, may_write: !0 };
}

/// An instruction that adds a constant to a register.
#[derive(Clone, Copy)]
pub struct Stride {
    pub register: u32,
    pub is_64_bit: bool,
    pub amount: i64,
}

/// What an instruction does to the place that a jump table's address is in.
pub enum Definition<'a> {
    Untouched,
    Table(&'a str),
    CopyOf(&'a str),
    Unknown,
}

/// The trip record of a loop, whose first word holds eight times the passes of the current entry.
#[derive(Clone, Copy)]
pub struct Record {
    pub word: usize,
    /// For a loop with a call that may not return or may recur, its depth among the function's loops.
    pub guarded_depth: Option<u32>,
}

impl Record {
    /// Its place in bytes, as the runtime takes it: the low bits have the depth, or 0 if it is not guarded.
    pub fn tagged_offset(self) -> usize {
        8 * self.word + self.guarded_depth.map_or(0, |depth| 1 + (depth as usize - 1) % 7)
    }
}

/// The methods that write code may clobber only what is not `live`.
pub trait Target: Sync {
    fn comment_mark(&self) -> &'static str;
    fn without_prefixes<'a>(&self, code: &'a str) -> &'a str {
        code
    }
    fn control<'a>(&self, line: &Line<'a>) -> Control<'a>;
    /// Whether a symbol among its operands is one that control may reach in other ways than by this instruction.
    fn takes_address(&self, line: &Line) -> bool;
    /// Whether an indirect jump or call must find it at its destination.
    fn is_landing(&self, line: &Line) -> bool;
    fn mix(&self, line: &Line) -> Mix;
    fn effects(&self, _: &Line) -> Effects {
        Effects::UNKNOWN
    }
    /// At a return or a tail call.
    fn live_at_exit(&self) -> Registers {
        !0
    }
    /// Those that are free at a call and a return only in the usual calling conventions.
    fn free_by_convention(&self) -> Registers {
        0
    }
    fn stride(&self, _: &Line) -> Option<Stride> {
        None
    }
    /// `Some` if it sets the first argument of a call, with the value if that is a constant.
    fn first_argument(&self, line: &Line) -> Option<Option<u32>>;
    /// The register or table that the last of `lines`, an indirect jump, is indexed from, and the line that reads it.
    fn table_base<'a>(&self, lines: &[&Line<'a>]) -> Option<(usize, &'a str)>;
    fn definition<'a>(&self, line: &Line<'a>, place: &str) -> Definition<'a>;

    /// How unwind directives name the stack pointer, and the frame's offset from it on entry.
    fn stack_pointer(&self) -> (&'static str, i64);
    /// Whether an addition to a counter is safe from a signal handler.
    fn adds_atomically(&self, live: Registers) -> bool;
    fn add(&self, code: &mut Code, word: usize, amount: u32, live: Registers);
    /// At a function's entry, gives the thread its counters if it has none.
    fn attach(&self, code: &mut Code, is_position_independent: bool, live: Registers);
    /// Calls one of the runtime's hooks, just before a call or, with its result, just after one.
    fn tell_runtime(&self, code: &mut Code, hook: &str, has_result: bool);
    fn enter_loop(&self, code: &mut Code, record: Record, live: Registers);
    fn leave_loop(&self, code: &mut Code, record: Record, live: Registers, is_hot: bool);
    fn start_induction(&self, _: &mut Code, _: Record, _: Stride) {}
    /// Sets the record's passes from how far the register has moved, and one more if `is_behind`.
    fn end_induction(
        &self,
        _: &mut Code,
        _: Record,
        _: Stride,
        _is_behind: bool,
        _live: Registers,
    ) {
    }
    fn jump(&self, label: &str) -> String;
    /// A rewritten line that still reaches its labels in a function of so many bytes, if this one may not.
    fn lengthen(
        &self,
        _: &mut Code,
        _line: &Line,
        _earlier: &[Line],
        _bytes: usize,
    ) -> Option<String> {
        None
    }
}
