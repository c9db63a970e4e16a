//! The definitions that every counted module gets: its descriptor, its map and a few helpers.

use std::fmt::Write;

use llheat_ir::text::lexer::{self, Lexer, Token};
use memchr::memmem;

use super::Options;
use super::edits::Edits;
use crate::{runtime, trip_record};

const HELPERS: &str = include_str!("helpers.ll");

/// The spellings that depend on the module.
#[derive(Clone)]
pub struct Dialect {
    /// The type of a pointer to a counter.
    pub pointer: &'static str,
    /// What follows the address in a load or store of a counter.
    pub access: String,
    pub is_x86: bool,
    /// Without optimisation an addition is three instructions, and a signal handler that counts
    /// between them loses its count. Assembly prevents that, but is slow to compile.
    adds_in_assembly: bool,
    is_opaque: bool,
    /// The first metadata number that is free.
    node: u32,
    alias_root: Option<u32>,
}

/// What tells the runtime and the reader which module this is.
pub struct Descriptor<'a> {
    pub map_id: u64,
    pub code_id: u64,
    pub words: usize,
    pub map: &'a [u8],
}

impl Dialect {
    pub fn new(text: &[u8], options: &Options, installs_handlers: bool) -> Self {
        let number_at = |at: usize| match Lexer::new(text, at).token() {
            Token::Metadata(digits) => lexer::number(digits),
            _ => None,
        };
        // Clang prints nodes in the order of their numbers.
        let last = memmem::rfind_iter(text, b"\n!").find_map(|at| number_at(at + 1));
        let node = last.map_or(0, |last| last + 1);
        let char_type = b"!{!\"omnipotent char\", ";
        let alias_root =
            memmem::find(text, char_type).and_then(|at| number_at(at + char_type.len()));

        let mut access = String::from(", align 8");
        if alias_root.is_some() {
            _ = write!(access, ", !tbaa !{}", node + 3);
        }
        if memmem::find(text, b" sanitize_").is_some() {
            _ = write!(access, ", !nosanitize !{}", node + 1);
        }
        let is_x86 = options.triple.starts_with("x86_64");
        Self {
            pointer: if options.has_opaque_pointers { "ptr" } else { "i64*" },
            access,
            is_x86,
            adds_in_assembly: is_x86
                && installs_handlers
                && memmem::find(text, b" optnone ").is_some(),
            is_opaque: options.has_opaque_pointers,
            node,
            alias_root,
        }
    }

    /// The same, but its counters may alias the program's memory for all the optimiser knows.
    pub fn without_alias_tags(&self) -> Self {
        let access = self.access.replace(&format!(", !tbaa !{}", self.node + 3), "");
        Self { access, ..self.clone() }
    }

    /// Adds to a counter, with values whose names start with `name`. It is volatile, so that the
    /// count is in the file when the program is killed.
    pub fn addition(&self, address: &str, amount: &str, name: &str) -> String {
        let Self { pointer, access, .. } = self;
        if self.adds_in_assembly {
            let assembly = r#"asm sideeffect "addq $1, ($0)", "r,r,~{memory},~{flags}""#;
            return format!("call void {assembly}({pointer} {address}, i64 {amount}) nounwind");
        }
        format!(
            "{name}a = load volatile i64, {pointer} {address}{access}\n  \
             {name}b = add i64 {name}a, {amount}\n  \
             store volatile i64 {name}b, {pointer} {address}{access}"
        )
    }

    pub fn pointer_to(&self, pointee: &str) -> String {
        if self.is_opaque { "ptr".into() } else { format!("{pointee}*") }
    }

    /// Returns the text for the end of the module.
    pub fn define(&self, text: &[u8], descriptor: &Descriptor, edits: &mut Edits) -> String {
        let Descriptor { map_id, code_id, words, map } = *descriptor;
        let map_type = format!("[{} x i8]", map.len());
        let module_type = format!(
            "{{ i64, i64, i64, i64, i64, {}, {} }}",
            self.pointer_to(&map_type),
            self.pointer
        );
        let spare_words = words.next_power_of_two();
        let spare = match self.is_opaque {
            true => format!("@llheat.spare.{spare_words}"),
            false => {
                format!("bitcast ([{spare_words} x i64]* @llheat.spare.{spare_words} to i64*)")
            }
        };
        let byte_pointer = self.pointer_to("i8");
        let module = if self.is_opaque {
            "ptr @llheat.module".into()
        } else {
            format!("i8* bitcast ({module_type}* @llheat.module to i8*)")
        };

        let mut added = format!("@llheat.map = private constant {map_type} c{}\n", quote(map));
        _ = writeln!(
            added,
            "@llheat.module = internal global {module_type} {{ i64 {}, i64 {}, i64 {words}, \
             i64 {}, i64 0, {} @llheat.map, {} {spare} }}, section \"{}\", align 8",
            map_id as i64,
            code_id as i64,
            map.len(),
            self.pointer_to(&map_type),
            self.pointer,
            runtime::SECTION,
        );
        // Kept even if all of its code is dropped, since a change to it makes another build.
        if !extend_used_list(text, &module, edits) {
            _ = writeln!(
                added,
                "@llvm.used = appending global [1 x {byte_pointer}] [{module}], section \"llvm.metadata\""
            );
        }

        let node = self.node;
        let mut helpers = HELPERS.to_owned();
        for (name, value) in [
            ("$POINTER_TO_POINTER", self.pointer_to("i64*")),
            ("$POINTER", self.pointer.into()),
            ("$BYTES", byte_pointer),
            ("$MODULE", module),
            ("$ADD_ONE_AT", self.addition("%at", "1", "%count.")),
            ("$WORDS", spare_words.to_string()),
            ("$SPARE", spare),
            ("$ACCESS", self.access.clone()),
            ("$THREAD_ACCESS", self.thread_access()),
            ("$LIKELY", format!("!prof !{node}")),
            ("$SHORT_TRIPS", trip_record::SHORT_TRIPS.to_string()),
            ("$LONGEST", trip_record::LONGEST.to_string()),
            ("$SHORTEST", trip_record::SHORTEST.to_string()),
            ("$INHERITED", trip_record::INHERITED.to_string()),
        ] {
            helpers = helpers.replace(name, &value);
        }
        added.extend(helpers.split_inclusive('\n').filter(|line| !line.starts_with(';')));
        if memmem::find(text, b"@llvm.ctlz.i64(").is_none() {
            added += "declare i64 @llvm.ctlz.i64(i64, i1)\n";
        }
        _ = writeln!(
            added,
            "!{node} = !{{!\"branch_weights\", i32 2000, i32 1}}\n!{} = !{{}}",
            node + 1
        );
        // Types beside `char` rather than below it: nothing of the program's can alias them.
        if let Some(root) = self.alias_root {
            for (kind, name) in [(node + 2, "llheat counter"), (node + 4, "llheat slab")] {
                _ = writeln!(added, "!{kind} = !{{!\"{name}\", !{root}, i64 0}}");
                _ = writeln!(added, "!{} = !{{!{kind}, !{kind}, i64 0}}", kind + 1);
            }
        }
        added
    }

    /// What follows the address in a load of one of the runtime's thread-local variables.
    pub fn thread_access(&self) -> String {
        self.access
            .replace(&format!("!tbaa !{}", self.node + 3), &format!("!tbaa !{}", self.node + 5))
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

/// As a string of IR.
pub fn quote(bytes: &[u8]) -> String {
    let hex = |digit: u8| char::from(b"0123456789ABCDEF"[usize::from(digit)]);
    let mut quoted = String::from('"');
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => quoted.push(byte.into()),
            _ => quoted.extend(['\\', hex(byte >> 4), hex(byte & 15)]),
        }
    }
    quoted + "\""
}
