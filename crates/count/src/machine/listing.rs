//! Reads the assembly that LLVM prints: its lines, functions, tables and references.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::target::{Control, Target};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Comment,
    Label,
    Directive,
    /// An instruction's prefix on a line of its own.
    Prefix,
    Instruction,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Section {
    #[default]
    Code,
    Data,
    Exceptions,
    Debug,
    /// It may name labels, but nothing jumps to them by it.
    Notes,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Line<'a> {
    pub kind: Kind,
    pub section: Section,
    /// Its text, without the comment.
    pub code: &'a str,
    /// The label, directive or mnemonic.
    pub word: &'a str,
    pub operands: &'a str,
    pub comment: &'a str,
}

pub struct Function<'a> {
    pub symbol: &'a str,
    /// From its label to its `.size`. Cold parts in other sections lie within.
    pub lines: Range<usize>,
}

#[derive(Default)]
pub struct Listing<'a> {
    pub lines: Vec<Line<'a>>,
    pub functions: Vec<Function<'a>>,
    /// The lines of each jump table's entries.
    pub tables: FxHashMap<&'a str, Range<usize>>,
    /// By the label at which a range of calls begins: the label of its end, and its landing pad.
    pub landing_pads: FxHashMap<&'a str, (&'a str, &'a str)>,
    /// The symbols and labels that are named other than by a direct call or jump, or that are global.
    pub escaping: FxHashSet<&'a str>,
    pub resolvers: Vec<&'a str>,
}

/// The names in an expression or in operands.
pub fn symbols(text: &str) -> impl Iterator<Item = &str> {
    let is_part =
        |letter: char| letter.is_alphanumeric() || "_.$%".contains(letter) || !letter.is_ascii();
    let words = text
        .split('"')
        .enumerate()
        .flat_map(move |(at, part)| part.split(move |letter| at % 2 == 0 && !is_part(letter)));
    words
        .map(|word| word.trim_start_matches('$'))
        .filter(|word| word.starts_with(|first: char| !first.is_ascii_digit() && first != '%'))
        .map(plain_symbol)
}

/// Without quotes, and the function itself for its local alias.
pub fn plain_symbol(symbol: &str) -> &str {
    let symbol = symbol.trim_matches('"');
    symbol.strip_prefix(".L").and_then(|rest| rest.strip_suffix("$local")).unwrap_or(symbol)
}

impl<'a> Line<'a> {
    pub fn new(text: &'a str, target: &dyn Target) -> Self {
        let is_indented = text.starts_with(['\t', ' ']);
        let trimmed = text.trim();
        let has_string = is_indented && trimmed.starts_with('.') && trimmed.contains('"');
        let (code, comment) = trimmed
            .split_once(target.comment_mark())
            .filter(|_| !has_string)
            .unwrap_or((trimmed, ""));
        let (code, comment) = (code.trim_end(), comment.trim_start());
        let split = |code: &'a str| {
            code.split_once(['\t', ' '])
                .map_or((code, ""), |(word, rest)| (word, rest.trim_start()))
        };
        let (kind, (word, operands)) = match code.strip_suffix(':') {
            _ if code.is_empty() => (Kind::Comment, ("", "")),
            Some(label) if !is_indented => (Kind::Label, (plain_symbol(label), "")),
            _ if !is_indented && code.contains(" = ") => (Kind::Directive, (".set", code)),
            _ if code.starts_with('.') => (Kind::Directive, split(code)),
            _ => match target.without_prefixes(code) {
                "" => (Kind::Prefix, ("", "")),
                rest => (Kind::Instruction, split(rest)),
            },
        };
        Self { kind, section: Section::Code, code, word, operands, comment }
    }

    /// Commas within brackets do not part operands.
    pub fn operand_list(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut depth = 0;
        let parts = self.operands.split(move |letter| {
            depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
            letter == ',' && depth == 0
        });
        parts.map(str::trim).filter(|part| !part.is_empty())
    }

    pub fn switches_section(&self) -> bool {
        self.kind == Kind::Directive && matches!(self.word, ".text" | ".data" | ".bss" | ".section")
    }

    pub fn is_data(&self) -> bool {
        self.kind == Kind::Directive
            && matches!(
                self.word,
                ".byte"
                    | ".short"
                    | ".hword"
                    | ".long"
                    | ".word"
                    | ".quad"
                    | ".xword"
                    | ".inst"
                    | ".ascii"
                    | ".asciz"
                    | ".zero"
            )
    }
}

impl<'a> Listing<'a> {
    pub fn new(text: &'a str, target: &dyn Target) -> Self {
        let mut listing = Self {
            lines: text.lines().map(|line| Line::new(line, target)).collect(),
            ..Self::default()
        };
        let (mut section, mut sections) = (Section::Code, FxHashMap::default());
        for line in &mut listing.lines {
            if line.switches_section() {
                // Only a section's first mention need have its flags.
                let name = line
                    .operands
                    .split(',')
                    .next()
                    .filter(|name| !name.is_empty())
                    .unwrap_or(line.word);
                section =
                    *sections.entry(name).or_insert_with(|| section_kind(name, line.operands));
            }
            line.section = section;
        }
        listing.find_functions();
        listing.find_references(target);
        listing.find_landing_pads();
        listing
    }

    fn find_functions(&mut self) {
        let (mut declared, mut open, mut indirect) =
            (FxHashSet::default(), None, FxHashSet::default());
        for (at, line) in self.lines.iter().enumerate() {
            let named = || symbols(line.operands).next().unwrap_or_default();
            match (line.kind, line.word) {
                (Kind::Directive, ".type") if line.operands.ends_with("gnu_indirect_function") => {
                    _ = indirect.insert(named())
                }
                // Nothing inside a function begins another, and a label's last declaration is the one that counts.
                (Kind::Directive, ".type")
                    if line.operands.ends_with("function") && open.is_none() =>
                {
                    declared = FxHashSet::from_iter([named()])
                }
                (Kind::Directive, ".set") if indirect.contains(named()) => {
                    self.resolvers.extend(symbols(line.operands).nth(1))
                }
                (Kind::Label, symbol) if open.is_none() && declared.remove(symbol) => {
                    open = Some((symbol, at))
                }
                (Kind::Directive, ".size") => {
                    let closed = open.take_if(|(symbol, _)| *symbol == named());
                    self.functions.extend(
                        closed.map(|(symbol, start)| Function { symbol, lines: start..at }),
                    );
                }
                // Assembly at file scope may leave out `.size`.
                (Kind::Comment, _) if line.comment.starts_with("End of file scope") => open = None,
                _ => {}
            }
        }
    }

    fn find_references(&mut self, target: &dyn Target) {
        let (mut table, mut is_inline) = (None, false);
        for (at, line) in self.lines.iter().enumerate() {
            is_inline = (is_inline || line.comment == "APP") && line.comment != "NO_APP";
            let is_reference = match line.kind {
                Kind::Label => {
                    table = Some(line.word).filter(|name| name.starts_with(".LJTI"));
                    false
                }
                Kind::Directive if table.is_some() && line.is_data() => {
                    self.tables.entry(table.unwrap_or_default()).or_insert(at..at).end = at + 1;
                    false
                }
                Kind::Directive => {
                    table = None;
                    matches!(line.word, ".globl" | ".weak" | ".set")
                        || (line.is_data()
                            && !line.word.starts_with(".asci")
                            && matches!(line.section, Section::Data | Section::Code))
                }
                Kind::Instruction => is_inline || target.takes_address(line),
                Kind::Comment | Kind::Prefix => false,
            };
            if is_reference {
                // The labels that inline assembly names are its own successors.
                self.escaping.extend(
                    symbols(line.operands)
                        .filter(|symbol| !(is_inline && symbol.starts_with(".L"))),
                );
            }
        }
    }

    /// A call site's entry is `begin - function`, `end - begin` and `pad - function`.
    fn find_landing_pads(&mut self) {
        for entry in self.lines.windows(3).filter(|lines| lines[0].section == Section::Exceptions) {
            if let [Some((begin, _)), Some((end, from)), Some((pad, _))] =
                [0, 1, 2].map(|at| entry[at].operands.split_once('-'))
                && begin == from
            {
                self.landing_pads.insert(begin, (end, pad));
            }
        }
    }

    /// The calls and tail calls of a function. `None` stands for one whose callee is not known.
    pub fn callees(&self, function: &Function, target: &dyn Target) -> Vec<Option<&'a str>> {
        let lines = &self.lines[function.lines.clone()];
        let is_own = |label: &str| {
            label.starts_with(".L")
                || lines[1..].iter().any(|line| {
                    line.kind == Kind::Label && line.word == label && label != function.symbol
                })
        };
        let callee = |line: &Line<'a>| match line.kind {
            Kind::Instruction => match target.control(line) {
                Control::Call(callee) => Some(callee),
                Control::Jump(label) | Control::Branch(label) => {
                    (!is_own(label)).then_some(Some(label))
                }
                Control::IndirectJump { is_tail_call } => {
                    (is_tail_call != Some(false)).then_some(None)
                }
                Control::Next | Control::Return | Control::Trap => None,
            },
            _ => None,
        };
        lines.iter().filter_map(callee).collect()
    }
}

fn section_kind(name: &str, operands: &str) -> Section {
    let name = name.trim_matches('"');
    let notes = [
        ".note",
        ".stack_sizes",
        ".llvm",
        ".pseudo_probe",
        "__sancov_pcs",
        "__mcount_loc",
        ".kcfi",
    ];
    match () {
        () if name.starts_with(".text") || operands.contains(",\"ax") => Section::Code,
        () if name.starts_with(".debug_") => Section::Debug,
        () if name.starts_with(".gcc_except_table") => Section::Exceptions,
        () if notes.iter().any(|start| name.starts_with(start)) => Section::Notes,
        () => Section::Data,
    }
}
