//! How counting code is spelled in one module.

use llheat_ir::text::lexer::{self, Lexer, Token};
use llheat_ir::{Module, Traits};
use memchr::memmem;

use super::Options;

#[derive(Clone)]
pub struct Dialect {
    /// The type of a pointer to a counter.
    pub pointer: &'static str,
    pub is_x86: bool,
    pub is_opaque: bool,
    /// An addition is then one instruction, which no signal handler can come between, and which
    /// the optimiser neither merges with others nor holds against inlining. Unoptimised code is
    /// slow to compile that way, so it gets assembly only in a file that installs handlers.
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
        match self.is_apart && self.adds_in_assembly {
            true => r#"nounwind willreturn inaccessiblememonly "call-inline-cost"="0""#,
            false => "nounwind",
        }
    }

    /// Adds `amount` to a `word` of the `slab`, in memory, so that the count is in the file when
    /// the program is killed. The names of the values that it makes start with `name`.
    pub fn addition(&self, slab: &str, word: &str, amount: &str, name: &str) -> String {
        if self.adds_in_assembly {
            return self.addition_in_assembly(slab, word, amount);
        }
        let (pointer, access) = (self.pointer, self.counter_access());
        format!(
            "{name} = getelementptr inbounds i64, {pointer} {slab}, i64 {word}\n  \
             {name}a = load volatile i64, {pointer} {name}{access}\n  \
             {name}b = add i64 {name}a, {amount}\n  \
             store volatile i64 {name}b, {pointer} {name}{access}"
        )
    }

    fn addition_in_assembly(&self, slab: &str, word: &str, amount: &str) -> String {
        let (mut constraints, mut operands) = (vec!["r"], format!("{} {slab}", self.pointer));
        let mut operand = |constraint, value| {
            constraints.push(constraint);
            operands += &format!(", i64 {value}");
            format!("${}", constraints.len() - 1)
        };
        let place = match word.parse::<u64>() {
            Ok(word) => format!("{}($0)", 8 * word),
            Err(_) => format!("($0,{},8)", operand("r", word)),
        };
        let instruction = match amount {
            "1" => format!("incq {place}"),
            _ => format!("addq {}, {place}", operand("r", amount)),
        };
        let (constraints, attributes) = (constraints.join(","), self.counting_call());
        format!(
            r#"call void asm sideeffect "{instruction}", "{constraints},~{{flags}}"({operands}) {attributes}"#
        )
    }

    /// An instruction that gives `value` plus one, and that the optimiser cannot see through.
    pub fn opaque_increment(&self, value: &str) -> Option<String> {
        let assembly = r#"asm "incq $0", "=r,0,~{flags}""#;
        let attributes = r#"nounwind willreturn readnone "call-inline-cost"="0""#;
        (self.adds_in_assembly && !self.is_sanitized)
            .then(|| format!("call i64 {assembly}(i64 {value}) {attributes}"))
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
