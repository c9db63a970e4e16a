//! How counting code is spelled in one module.

use llheat_ir::text::lexer::{self, Lexer, Token};
use llheat_ir::{Module, Traits};
use memchr::memmem;

use super::{Options, assembly};

#[derive(Clone)]
pub struct Dialect {
    /// The type of a pointer to a counter.
    pub pointer: &'static str,
    pub is_x86: bool,
    pub is_opaque: bool,
    /// Unoptimised code is slow to compile that way, so it gets assembly only in a file that
    /// installs signal handlers, which could otherwise count between a load and its store.
    adds_in_assembly: bool,
    /// Whether the optimiser is told that counters are apart from the program's memory.
    is_apart: bool,
    is_sanitized: bool,
    /// The first metadata number that is free.
    first_node: u32,
    alias_root: Option<u32>,
}

/// The metadata that we add, in the order of their numbers. A tag follows its type.
#[derive(Clone, Copy)]
enum Added {
    Likely,
    Empty,
    CounterType,
    CounterTag,
    ThreadType,
    ThreadTag,
}

impl Dialect {
    pub fn new(text: &[u8], module: &Module, options: &Options, installs_handlers: bool) -> Self {
        let number_at = |at: usize| match Lexer::new(text, at).token() {
            Token::Metadata(digits) => lexer::number(digits),
            _ => None,
        };
        // Clang prints nodes in the order of their numbers.
        let last = memmem::rfind_iter(text, b"\n!").find_map(|at| number_at(at + 1));
        let char_type = b"!{!\"omnipotent char\", ";
        let is_x86 = options.triple.starts_with("x86_64");
        // At any level, a few functions are of the other kind.
        let unoptimised = module.functions.iter().filter(|it| it.traits.contains(Traits::OPT_NONE));
        let is_optimised = 2 * unoptimised.count() < module.functions.len();
        Self {
            pointer: if options.has_opaque_pointers { "ptr" } else { "i64*" },
            is_x86,
            is_opaque: options.has_opaque_pointers,
            adds_in_assembly: is_x86 && (is_optimised || installs_handlers),
            is_apart: true,
            is_sanitized: memmem::find(text, b" sanitize_").is_some(),
            first_node: last.map_or(0, |last| last + 1),
            alias_root: memmem::find(text, char_type)
                .and_then(|at| number_at(at + char_type.len())),
        }
    }

    /// The same, but its counters may alias the program's memory for all the optimiser knows.
    pub fn with_aliasing(&self) -> Self {
        Self { is_apart: false, ..self.clone() }
    }

    pub fn pointer_to(&self, pointee: &str) -> String {
        if self.is_opaque { "ptr".into() } else { format!("{pointee}*") }
    }

    fn node(&self, added: Added) -> String {
        format!("!{}", self.first_node + added as u32)
    }

    /// What follows a branch that nearly always goes its first way.
    pub fn likely(&self) -> String {
        format!("!prof {}", self.node(Added::Likely))
    }

    /// What follows the address in a load or store of a counter.
    pub fn counter_access(&self) -> String {
        self.access(self.is_apart.then_some(Added::CounterTag))
    }

    /// The same for one of the runtime's thread-local variables.
    pub fn thread_access(&self) -> String {
        self.access(self.is_apart.then_some(Added::ThreadTag))
    }

    fn access(&self, tag: Option<Added>) -> String {
        let mut access = String::from(", align 8");
        if let Some(tag) = tag.filter(|_| self.alias_root.is_some()) {
            access += &format!(", !tbaa {}", self.node(tag));
        }
        if self.is_sanitized {
            access += &format!(", !nosanitize {}", self.node(Added::Empty));
        }
        access
    }

    /// The attributes of a call that only counts.
    pub fn counting_call(&self) -> &'static str {
        if self.is_apart && self.adds_in_assembly { assembly::APART } else { "nounwind" }
    }

    /// Adds `amount` to a `word` of the `slab`, in memory, so that the count is in the file when
    /// the program is killed. The names of the values that it makes start with `name`.
    pub fn addition(&self, slab: &str, word: &str, amount: &str, name: &str) -> String {
        if self.adds_in_assembly {
            let call = assembly::addition(&format!("{} {slab}", self.pointer), word, amount);
            return format!("{call} {}", self.counting_call());
        }
        let (pointer, access) = (self.pointer, self.counter_access());
        format!(
            "{name} = getelementptr inbounds i64, {pointer} {slab}, i64 {word}\n  \
             {name}a = load volatile i64, {pointer} {name}{access}\n  \
             {name}b = add i64 {name}a, {amount}\n  \
             store volatile i64 {name}b, {pointer} {name}{access}"
        )
    }

    /// Whether trips, too, are counted and filed in assembly. A sanitizer would lose track of them.
    pub fn has_trips_in_assembly(&self) -> bool {
        self.adds_in_assembly && !self.is_sanitized
    }

    /// The definitions of the nodes that the code refers to.
    pub fn metadata(&self) -> String {
        let (likely, empty) = (self.node(Added::Likely), self.node(Added::Empty));
        let mut text =
            format!("{likely} = !{{!\"branch_weights\", i32 2000, i32 1}}\n{empty} = !{{}}\n");
        let Some(root) = self.alias_root else { return text };
        // Types beside `char` rather than below it: nothing of the program's can alias them.
        for (name, kind, tag) in [
            ("llheat counter", Added::CounterType, Added::CounterTag),
            ("llheat slab", Added::ThreadType, Added::ThreadTag),
        ] {
            let (kind, tag) = (self.node(kind), self.node(tag));
            text += &format!("{kind} = !{{!\"{name}\", !{root}, i64 0}}\n");
            text += &format!("{tag} = !{{{kind}, {kind}, i64 0}}\n");
        }
        text
    }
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
