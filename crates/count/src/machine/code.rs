//! Collects inserted assembly, and keeps the unwind tables right around it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use super::listing::Line;

/// The symbol of a module's words.
pub const WORDS: &str = ".Lllheat.words";

/// What the unwind directives so far say.
#[derive(Clone, Default, PartialEq)]
pub struct Frame<'a> {
    /// Empty where there are no directives.
    register: &'a str,
    offset: i64,
    saved: BTreeMap<&'a str, &'a str>,
}

/// Follows the unwind directives of a function.
#[derive(Default)]
pub struct Frames<'a> {
    pub current: Arc<Frame<'a>>,
    remembered: Vec<Arc<Frame<'a>>>,
}

impl<'a> Frames<'a> {
    pub fn follow(&mut self, line: &Line<'a>, (stack_pointer, entry_offset): (&'static str, i64)) {
        let Some(directive) = line.word.strip_prefix(".cfi_") else { return };
        let (first, last) =
            line.operands.split_once(", ").unwrap_or((line.operands, line.operands));
        let number = last.parse().unwrap_or(0);
        let frame = Arc::make_mut(&mut self.current);
        match directive {
            "startproc" => {
                *frame = Frame { register: stack_pointer, offset: entry_offset, ..Frame::default() }
            }
            "def_cfa" => (frame.register, frame.offset) = (first, number),
            "def_cfa_register" => frame.register = first,
            "def_cfa_offset" => frame.offset = number,
            "adjust_cfa_offset" => frame.offset += number,
            "offset" => _ = frame.saved.insert(first, last),
            "restore" | "same_value" => _ = frame.saved.remove(first),
            "remember_state" => self.remembered.push(self.current.clone()),
            "restore_state" => self.current = self.remembered.pop().unwrap_or_default(),
            _ => {}
        }
    }
}

pub struct Code<'a> {
    text: String,
    /// That of the place where the text will stand.
    pub frame: Arc<Frame<'a>>,
    stack_pointer: &'static str,
    /// Code that goes after the function's last instruction.
    cold: Vec<(Arc<Frame<'a>>, String)>,
    function: usize,
    labels: usize,
}

impl<'a> Code<'a> {
    pub fn new(function: usize, stack_pointer: &'static str) -> Self {
        Self {
            text: String::new(),
            frame: Arc::default(),
            stack_pointer,
            cold: Vec::new(),
            function,
            labels: 0,
        }
    }

    pub fn line(&mut self, line: impl std::fmt::Display) {
        _ = writeln!(self.text, "{line}");
    }

    /// An instruction after which the stack pointer is `depth` bytes below the program's own.
    pub fn move_stack(&mut self, line: impl std::fmt::Display, depth: i64) {
        self.line(line);
        if self.frame.register == self.stack_pointer {
            self.line(format!(".cfi_def_cfa_offset {}", self.frame.offset + depth));
        }
    }

    pub fn new_label(&mut self) -> String {
        self.labels += 1;
        format!(".Lh{}_{}", self.function, self.labels)
    }

    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    /// Puts what `write` writes out of line, and returns its label.
    pub fn cold(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let (label, hot) = (self.new_label(), self.take());
        self.line(format_args!("{label}:"));
        write(self);
        let cold = std::mem::replace(&mut self.text, hot);
        self.cold.push((self.frame.clone(), cold));
        label
    }

    /// The code that is out of line, for a place where `last` holds.
    pub fn take_cold(&mut self, mut last: Arc<Frame<'a>>) -> String {
        for (frame, text) in std::mem::take(&mut self.cold) {
            if (frame.register, frame.offset) != (last.register, last.offset) {
                self.line(format_args!(".cfi_def_cfa {}, {}", frame.register, frame.offset));
            }
            for register in
                last.saved.keys().filter(|&register| !frame.saved.contains_key(register))
            {
                self.line(format_args!(".cfi_restore {register}"));
            }
            for (register, offset) in frame
                .saved
                .iter()
                .filter(|&(register, offset)| last.saved.get(register) != Some(offset))
            {
                self.line(format_args!(".cfi_offset {register}, {offset}"));
            }
            self.text += &text;
            last = frame;
        }
        self.take()
    }
}
