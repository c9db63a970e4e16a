//! The definitions that every counted module gets: its descriptor, its map and a few helpers.

use std::fmt::Write;

use llheat_ir::text::lexer::{self, Lexer, Token};
use memchr::memmem;
use xxhash_rust::xxh3::xxh3_64;

use super::Options;
use super::edits::Edits;
use super::module_info::ModuleInfo;
use crate::map::Map;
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
    pub adds_in_assembly: bool,
    /// A sanitizer cannot see into assembly, and SVE's registers would not survive the slow path.
    attaches_in_assembly: bool,
    /// Whether a frame stays on its thread, and so with one slab.
    stays_on_thread: bool,
    /// The name of the module's descriptor. It is not local, or ThinLTO would import no function.
    descriptor: String,
    is_opaque: bool,
    /// The first metadata number that is free.
    node: u32,
    alias_root: Option<u32>,
}

impl Dialect {
    pub fn new(text: &[u8], options: &Options, module_info: &ModuleInfo) -> Self {
        let node = first_free_node(text);
        let char_type = b"!{!\"omnipotent char\", ";
        let alias_root =
            memmem::find(text, char_type).and_then(|at| node_at(text, at + char_type.len()));

        let mut access = String::from(", align 8");
        if alias_root.is_some() {
            _ = write!(access, ", !tbaa !{}", node + 3);
        }
        let is_sanitized = memmem::find(text, b" sanitize_").is_some();
        if is_sanitized {
            _ = write!(access, ", !nosanitize !{}", node + 1);
        }
        let is_x86 = options.triple.starts_with("x86_64");
        Self {
            pointer: if options.has_opaque_pointers { "ptr" } else { "i64*" },
            access,
            is_x86,
            adds_in_assembly: is_x86
                && !module_info.handlers.is_empty()
                && memmem::find(text, b" optnone ").is_some(),
            attaches_in_assembly: !is_sanitized
                && (is_x86 || memmem::find(text, b"+sve").is_none()),
            stays_on_thread: !module_info.functions.iter().any(|info| info.is_coroutine),
            descriptor: format!("@llheat.module.{:016x}", xxh3_64(text)),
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

    /// The same, but the optimiser may keep the counter in a register throughout a loop.
    pub fn promotable_addition(&self, address: &str, amount: &str, name: &str) -> String {
        self.addition(address, amount, name).replace(" volatile ", " ")
    }

    /// Sets `%.slab` to the thread's counters, and attaches the thread if it has none yet.
    ///
    /// The assembly claims to have no effect. So when functions are inlined into one another, the
    /// optimiser keeps only the outermost copy, and no loop is left with a check or a call in it.
    pub fn find_counters(&self, is_optimised: bool) -> String {
        let pointer = self.pointer;
        if !is_optimised || !self.attaches_in_assembly {
            return format!("%.slab = call {pointer} @llheat.counters()");
        }
        let (assembly, constraints) = match self.is_x86 {
            true => (
                "testq $0, $0\njz .Lattach${:uid}\n.Lattached${:uid}: addq ${2:c}+32(%rip), $0\n\
                 .subsection 1\n.Lattach${:uid}: leaq -136(%rsp), %rsp\ncall __llheat_attach_saving\n\
                 popq $0\nleaq 128(%rsp), %rsp\njmp .Lattached${:uid}\n.subsection 0",
                "=r,0,i,~{flags}",
            ),
            false => (
                "cbnz $0, .Lattached${:uid}\nbl __llheat_attach_saving\nmov $0, x16\n\
                 .Lattached${:uid}: adrp x16, $2+32\nldr x16, [x16, :lo12:$2+32]\nadd $0, $0, x16",
                "=r,0,S,~{x16},~{x17},~{lr},~{cc}",
            ),
        };
        // A null that is out of date only costs the slow path again.
        let invariant = if self.stays_on_thread {
            format!(", !invariant.load !{}", self.node + 1)
        } else {
            String::new()
        };
        format!(
            "%.first = load {pointer}, {} @llheat.slab{}{invariant}\n  \
             %.slab = call {pointer} asm {}, \"{constraints}\"({pointer} %.first, {} {}) nounwind readnone willreturn",
            self.pointer_to(pointer),
            self.thread_access(),
            quote(assembly.as_bytes()),
            self.pointer_to(&self.descriptor_type()),
            self.descriptor,
        )
    }

    /// `struct module` of the runtime.
    fn descriptor_type(&self) -> String {
        format!("{{ i64, i64, i64, i64, i64, {}, i64, i64 }}", self.pointer_to("i8"))
    }

    pub fn pointer_to(&self, pointee: &str) -> String {
        if self.is_opaque { "ptr".into() } else { format!("{pointee}*") }
    }

    /// Returns the text for the end of the module.
    pub fn define(&self, text: &[u8], map: &Map, code_id: u64, edits: &mut Edits) -> String {
        let (Map { words, first_record, .. }, map) = (map, &map.encode());
        let (name, module_type, map_type) =
            (&self.descriptor, self.descriptor_type(), format!("[{} x i8]", map.len()));
        let byte_pointer = self.pointer_to("i8");
        let as_bytes = |pointee: &str, name: &str| match self.is_opaque {
            true => format!("ptr {name}"),
            false => format!("i8* bitcast ({pointee}* {name} to i8*)"),
        };
        let module = as_bytes(&module_type, name);
        let offset = format!(
            "getelementptr ({module_type}, {} {name}, i32 0, i32 4)",
            self.pointer_to(&module_type)
        );

        // No symbol that a module defines is a name of C, or libtool would declare it in its tables.
        let mut added = format!("@llheat.map = private constant {map_type} c{}\n", quote(map));
        _ = writeln!(
            added,
            "{name} = weak hidden global {module_type} {{ i64 {}, i64 {}, i64 {words}, i64 {}, i64 0, {}, \
             i64 {first_record}, i64 0 }}, section \"{}\", align 8",
            xxh3_64(map) as i64,
            code_id as i64,
            map.len(),
            as_bytes(&map_type, "@llheat.map"),
            runtime::SECTION,
        );
        // A shared library that is linked without the C library must not need this at link time.
        if self.is_x86
            && memmem::find(text, b"!\"PIC Level\"").is_some()
            && memmem::find(text, b"!\"PIE Level\"").is_none()
        {
            added += "module asm \".weak __tls_get_addr\"\n";
        }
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
            ("$OFFSET", offset),
            ("$PROMOTABLY_ADD_ONE_AT", self.promotable_addition("%at", "1", "%count.")),
            ("$ADD_ONE_AT", self.addition("%at", "1", "%count.")),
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

pub fn node_at(text: &[u8], at: usize) -> Option<u32> {
    match Lexer::new(text, at).token() {
        Token::Metadata(digits) => lexer::number(digits),
        _ => None,
    }
}

/// LLVM prints nodes in the order of their numbers.
pub fn first_free_node(text: &[u8]) -> u32 {
    memmem::rfind_iter(text, b"\n!").find_map(|at| node_at(text, at + 1)).map_or(0, |last| last + 1)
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
