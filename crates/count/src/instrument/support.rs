//! The definitions that every counted module gets: its descriptor, its map and a few helpers.

use llheat_ir::text::lexer::{self, Lexer, Token};
use memchr::memmem;

use super::dialect::{Dialect, quote};
use super::edits::Edits;
use crate::{runtime, trip_record};

const HELPERS: &str = include_str!("helpers.ll");

/// What tells the runtime and the reader which module this is: `struct module` of the runtime.
pub struct Descriptor<'a> {
    pub map_id: u64,
    pub code_id: u64,
    pub words: usize,
    pub map: &'a [u8],
}

impl Descriptor<'_> {
    /// Returns the text for the end of the module.
    pub fn define(&self, text: &[u8], dialect: &Dialect, edits: &mut Edits) -> String {
        let mut added = self.globals(dialect);
        // Kept even if all of its code is dropped, since a change to it makes another build.
        let (module, byte_pointer) = (self.as_operand(dialect), dialect.pointer_to("i8"));
        if !extend_used_list(text, &module, edits) {
            added += &format!(
                "@llvm.used = appending global [1 x {byte_pointer}] [{module}], section \"llvm.metadata\"\n"
            );
        }
        added += &self.helpers(dialect);
        if memmem::find(text, b"@llvm.ctlz.i64(").is_none() {
            added += "declare i64 @llvm.ctlz.i64(i64, i1)\n";
        }
        added + &dialect.metadata()
    }

    fn map_type(&self) -> String {
        format!("[{} x i8]", self.map.len())
    }

    fn own_type(&self, dialect: &Dialect) -> String {
        let map = dialect.pointer_to(&self.map_type());
        format!("{{ i64, i64, i64, i64, i64, {map}, {} }}", dialect.pointer)
    }

    fn as_operand(&self, dialect: &Dialect) -> String {
        match dialect.is_opaque {
            true => "ptr @llheat.module".into(),
            false => format!("i8* bitcast ({}* @llheat.module to i8*)", self.own_type(dialect)),
        }
    }

    fn spare_words(&self) -> usize {
        self.words.next_power_of_two()
    }

    fn spare(&self, dialect: &Dialect) -> String {
        let words = self.spare_words();
        match dialect.is_opaque {
            true => format!("@llheat.spare.{words}"),
            false => format!("bitcast ([{words} x i64]* @llheat.spare.{words} to i64*)"),
        }
    }

    fn globals(&self, dialect: &Dialect) -> String {
        let numbers = [self.map_id, self.code_id, self.words as u64, self.map.len() as u64, 0];
        format!(
            "@llheat.map = private constant {map_type} c{map}\n\
             @llheat.module = internal global {own_type} \
             {{ {numbers}, {map_pointer} @llheat.map, {pointer} {spare} }}, \
             section \"{section}\", align 8\n",
            map_type = self.map_type(),
            map = quote(self.map),
            own_type = self.own_type(dialect),
            numbers = numbers.map(|number| format!("i64 {}", number as i64)).join(", "),
            map_pointer = dialect.pointer_to(&self.map_type()),
            pointer = dialect.pointer,
            spare = self.spare(dialect),
            section = runtime::SECTION,
        )
    }

    fn helpers(&self, dialect: &Dialect) -> String {
        let mut helpers: String =
            HELPERS.split_inclusive('\n').filter(|line| !line.starts_with(';')).collect();
        for (name, value) in [
            ("$POINTER_TO_POINTER", dialect.pointer_to("i64*")),
            ("$POINTER", dialect.pointer.into()),
            ("$BYTES", dialect.pointer_to("i8")),
            ("$MODULE", self.as_operand(dialect)),
            ("$ADD_ONE_TO_WORD", dialect.addition("%slab", "%word", "1", "%count.")),
            ("$COUNTING_CALL", dialect.counting_call().into()),
            ("$WORDS", self.spare_words().to_string()),
            ("$SPARE", self.spare(dialect)),
            ("$ACCESS", dialect.counter_access()),
            ("$THREAD_ACCESS", dialect.thread_access()),
            ("$LIKELY", dialect.likely()),
            ("$SHORT_TRIPS", trip_record::SHORT_TRIPS.to_string()),
            ("$LONGEST", trip_record::LONGEST.to_string()),
            ("$SHORTEST", trip_record::SHORTEST.to_string()),
            ("$INHERITED", trip_record::INHERITED.to_string()),
        ] {
            helpers = helpers.replace(name, &value);
        }
        helpers
    }
}

fn extend_used_list(text: &[u8], member: &str, edits: &mut Edits) -> bool {
    let head = b"\n@llvm.used = appending global [";
    let Some(start) = memmem::find(text, head).map(|at| at + head.len()) else { return false };
    let mut lexer = Lexer::new(text, start);
    let Token::Word(digits) = lexer.token() else { return false };
    let (Some(length), Some(list)) =
        (lexer::number(digits), memmem::find(lexer.rest_of_line(), b"] ["))
    else {
        return false;
    };
    let length_end = start + digits.len();
    edits.replace(start..length_end, (length + 1).to_string());
    edits.insert(length_end + list + 3, format!("{member}, "));
    true
}
