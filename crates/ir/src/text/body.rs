//! Reads one function definition into blocks.

use compact_str::ToCompactString;
use rustc_hash::FxHashMap;

use super::debug::Places;
use super::error::Fault;
use super::index::Index;
use super::instruction::{self, Conditions, Operands, Target};
use super::layout::{BlockText, FunctionText};
use super::lexer::{self, Lexer, Token};
use super::metadata::Reference;
use super::{header, node, targets, vectors};
use crate::budget::Account;
use crate::frames::{Frames, Place};
use crate::vectors::{MOST_TESTS, Vectors};
use crate::{Attributes, Block, Call, Callee, Detail, Function, Name, Position, TerminatorKind};

/// `start` is the offset of the `define`, which `lexer` has passed.
pub(super) fn read(
    lexer: &mut Lexer,
    start: usize,
    index: &Index,
    detail: Detail,
    account: &Account,
) -> Result<(Function, FunctionText), Fault> {
    let mut places = Places::new(&index.metadata, account);
    let (function, next_number) = header::read_definition(lexer, index, &mut places, detail)?;
    let mut reader = Reader {
        index,
        detail,
        places,
        frames: Frames::default(),
        loop_starts: Vec::new(),
        next_number,
        function,
        text: FunctionText { header: start..lexer.offset(), ..FunctionText::default() },
        open: None,
        targets: Vec::new(),
        vectors: (detail == Detail::CodeGeneration).then(Vectors::default),
        tests: FxHashMap::default(),
    };
    // A copy, which need live no longer than the account.
    let mut ahead = lexer.clone();
    while reader.statement(&mut ahead)? {}
    lexer.seek(ahead.offset());
    targets::link(&mut reader.function, &reader.targets, reader.text.closing_brace)?;
    reader.finish_frames();
    reader.function.vector_blocks = reader.vectors.map(Vectors::finish).unwrap_or_default();
    Ok((reader.function, reader.text))
}

struct Reader<'a> {
    index: &'a Index<'a>,
    detail: Detail,
    places: Places<'a>,
    frames: Frames,
    /// By block. Their frames are numbered last, as they are in bitcode.
    loop_starts: Vec<(usize, Place)>,
    /// The number that LLVM would give the next unnamed block.
    next_number: u32,
    function: Function,
    text: FunctionText,
    open: Option<OpenBlock<'a>>,
    /// The successors of all blocks so far, in order.
    targets: Vec<Target<'a>>,
    vectors: Option<Vectors<&'a [u8]>>,
    /// How many blocks branch on each named value.
    tests: FxHashMap<&'a [u8], usize>,
}

/// A block whose terminator has not come yet.
#[derive(Default)]
struct OpenBlock<'a> {
    block: Block,
    text: BlockText,
    conditions: Conditions<'a>,
    /// The start of the last instruction that was skipped, and the offset past its opcode.
    skipped: Option<(usize, usize)>,
}

impl<'a> Reader<'a> {
    /// Returns false at the closing brace.
    fn statement(&mut self, lexer: &mut Lexer<'a>) -> Result<bool, Fault> {
        lexer.skip(b"\n  ");
        lexer.skip_blank_lines();
        let start = lexer.offset();
        let mut ahead = lexer.clone();
        if let Some(number) = ahead.number_after(b"%")
            && let result = ahead.since(start + 1)
            && ahead.skip(b" = ")
            && let Token::Word(opcode) = ahead.token()
        {
            *lexer = ahead;
            self.instruction(lexer, start, result, opcode)?;
            self.next_number = number + 1;
            return Ok(true);
        }
        match lexer.token() {
            Token::Word(name) | Token::Text(name) if lexer.peek() == Some(b':') => {
                self.end_block(lexer, start)?;
                lexer.seek(lexer.offset() + 1);
                lexer.skip_blank_lines();
                self.note_name(name);
                self.open = Some(OpenBlock::new(lexer::unescape(name), lexer.offset()));
            }
            Token::Local(result) => {
                let (Token::Punct(b'='), Token::Word(opcode)) = (lexer.token(), lexer.token())
                else {
                    return Err(Fault::new(start, "expected `= instruction` after this name"));
                };
                self.instruction(lexer, start, result, opcode)?;
                self.note_name(result);
            }
            // A debug record is no instruction, and neither is the order of a use list.
            Token::Group(_) | Token::Word(b"uselistorder") => _ = lexer.rest_of_line(),
            // A landing pad's clauses and the further lines of a wrapped phi. The last has the `!dbg`.
            Token::Word(b"cleanup" | b"catch" | b"filter") | Token::Punct(b'[' | b',') => {
                let offset = lexer.offset();
                let location = instruction::location_in(lexer.rest_of_line(), offset);
                self.locate(location)?;
            }
            Token::Word(opcode @ [b'a'..=b'z', ..]) => {
                self.instruction(lexer, start, &[], opcode)?
            }
            Token::Punct(b'}') => {
                self.end_block(lexer, start)?;
                self.text.closing_brace = start;
                return Ok(false);
            }
            Token::End => {
                let symbol = &self.function.symbol;
                return Err(Fault::new(
                    start,
                    format!("@{symbol} never ends; is the file cut short?"),
                ));
            }
            _ => return Err(Fault::new(start, "expected an instruction, a label or `}`")),
        }
        Ok(true)
    }

    fn note_name(&mut self, name: &[u8]) {
        if let Some(number) = lexer::number(name) {
            self.next_number = number.saturating_add(1);
        }
    }

    fn instruction(
        &mut self,
        lexer: &mut Lexer<'a>,
        start: usize,
        result: &'a [u8],
        opcode: &[u8],
    ) -> Result<(), Fault> {
        let open = self.open.get_or_insert_with(|| {
            let name = self.next_number.to_compact_string();
            self.next_number = self.next_number.saturating_add(1);
            OpenBlock::new(name, start)
        });
        if let Some(found) = &mut self.vectors {
            vectors::add(found, self.function.blocks.len() as u32, result, opcode, lexer);
            if matches!(opcode, b"call" | b"tail" | b"notail" | b"musttail" | b"invoke")
                && vectors::has_unusual_convention(lexer)
            {
                self.function.attributes |= Attributes::CALLS_UNUSUALLY;
            }
        }
        let kind = match opcode {
            b"br" => TerminatorKind::Branch,
            b"switch" => TerminatorKind::Switch,
            b"indirectbr" => TerminatorKind::IndirectBranch,
            b"invoke" => TerminatorKind::Invoke,
            b"callbr" => TerminatorKind::CallBranch,
            b"ret" => TerminatorKind::Return,
            b"resume" => TerminatorKind::Resume,
            b"unreachable" => TerminatorKind::Unreachable,
            b"catchswitch" | b"catchret" | b"cleanupret" => TerminatorKind::Other,
            b"call" | b"tail" | b"notail" | b"musttail" => {
                open.skipped = None;
                let mut operands = instruction::read_operands(lexer, self.index, &mut Vec::new())?;
                operands.attributes.set(Attributes::MUST_TAIL, opcode == b"musttail");
                return self.call(&operands, result, start..lexer.offset());
            }
            _ => {
                let offset = lexer.offset();
                let rest = lexer.rest_of_line();
                if opcode == b"icmp" {
                    open.conditions.compare = Some((result, rest));
                }
                if opcode == b"select" {
                    self.function.attributes |= Attributes::HAS_SELECT;
                }
                open.skipped = Some((start, offset));
                let wanted = open.block.position.is_none() || self.detail == Detail::Full;
                let location = if wanted { instruction::location_in(rest, offset) } else { None };
                return self.tally(location).map(drop);
            }
        };
        self.terminator(lexer, start, kind)
    }

    /// Adds an instruction to the open block, and returns its place.
    fn tally(&mut self, location: Option<Reference>) -> Result<Place, Fault> {
        let block = &mut self.open.get_or_insert_default().block;
        block.instructions = block.instructions.saturating_add(1);
        self.locate(location)
    }

    /// Notes the position of the open block's last instruction, and returns it.
    fn locate(&mut self, location: Option<Reference>) -> Result<Place, Fault> {
        let (Some(location), Some(OpenBlock { block, .. })) = (location, &mut self.open) else {
            return Ok(Place::default());
        };
        let place @ Place { position, .. } = self.places.place(location)?;
        if block.position.is_none() {
            (block.position, block.frame) = (position, self.frames.of(place, &mut self.places));
        }
        if let Some(Position { file, line, .. }) = position.filter(|_| self.detail == Detail::Full)
            && block.lines.last() != Some(&(file, line))
        {
            block.lines.push((file, line));
        }
        Ok(place)
    }

    fn call(
        &mut self,
        operands: &Operands<'a>,
        result: &'a [u8],
        span: std::ops::Range<usize>,
    ) -> Result<(), Fault> {
        let open = self.open.get_or_insert_default();
        if let Some(Token::Global(symbol)) = operands.callee {
            if crate::is_marker(symbol) {
                return Ok(());
            }
            if crate::is_expect(symbol) {
                open.conditions.expect = match operands.last_argument {
                    Some(Token::Word(b"0" | b"false")) => Some((result, false)),
                    Some(Token::Word(b"1" | b"true")) => Some((result, true)),
                    _ => None,
                };
            }
        }
        let wanted = open.block.position.is_none() || self.detail != Detail::Blocks;
        let place = self.tally(operands.location.filter(|_| wanted))?;
        self.add_call(operands, place, span)
    }

    fn add_call(
        &mut self,
        operands: &Operands,
        place: Place,
        span: std::ops::Range<usize>,
    ) -> Result<(), Fault> {
        let callee = match operands.callee {
            Some(Token::Global(symbol)) => Callee::Direct(lexer::unescape(symbol)),
            Some(Token::Word(_)) => Callee::Assembly,
            _ => Callee::Indirect,
        };
        let mut call = Call { callee, attributes: operands.attributes, ..Call::default() };
        if self.detail != Detail::Blocks {
            call.locate(place, self.frames.of(place, &mut self.places));
            if let Some(profile) = operands.weights {
                call.profile = node::call_profile(self.places.node(profile)?);
            }
        }
        let open = self.open.get_or_insert_default();
        open.block.add_call(call);
        if self.detail == Detail::Full {
            open.text.calls.push(span);
        }
        Ok(())
    }

    fn terminator(
        &mut self,
        lexer: &mut Lexer<'a>,
        start: usize,
        kind: TerminatorKind,
    ) -> Result<(), Fault> {
        let first_target = self.targets.len();
        let operands = instruction::read_operands(lexer, self.index, &mut self.targets)?;
        let place = self.tally(operands.location)?;
        if matches!(kind, TerminatorKind::Invoke | TerminatorKind::CallBranch) {
            self.add_call(&operands, place, start..lexer.offset())?;
        }
        let mut open = self.open.take().unwrap_or_default();
        let targets = &self.targets[first_target..];
        let is_whole = match kind {
            TerminatorKind::Branch => matches!(targets.len(), 1 | 2),
            TerminatorKind::Invoke => targets.len() == 2,
            TerminatorKind::Switch | TerminatorKind::CallBranch => !targets.is_empty(),
            _ => true,
        };
        if !is_whole {
            return Err(Fault::new(start, "this instruction has the wrong number of labels"));
        }

        let terminator = &mut open.block.terminator;
        terminator.kind = kind;
        terminator.position = place.position;
        terminator.frame = self.frames.of(place, &mut self.places);
        terminator.successors.resize(targets.len(), 0);
        if kind == TerminatorKind::Branch && targets.len() == 2 {
            terminator.test = open.conditions.test(operands.first);
            if let Some(Token::Local(name)) = operands.first.filter(|_| self.vectors.is_some())
                && lexer::number(name).is_none()
                && *self.tests.entry(name).and_modify(|count| *count += 1).or_insert(1)
                    <= MOST_TESTS
            {
                let block = self.function.blocks.len() as u32;
                self.function.test_names.push((block, lexer::unescape(name)));
            }
        }
        if let Some(node) = operands.loop_node {
            let start = self.places.loop_start(node)?;
            terminator.loop_start = start.position;
            self.loop_starts.push((self.function.blocks.len(), start));
        }
        if let Some(profile) = operands.weights {
            let weights = node::weights(self.places.node(profile)?);
            terminator.weights = weights.filter(|w| w.values.len() == targets.len()).map(Box::new);
        }
        if self.detail == Detail::Full {
            open.block.lines.sort_unstable();
            open.block.lines.dedup();
            open.text.terminator = start..lexer.offset();
            open.text.successors = targets.iter().map(|(_, place)| place.clone()).collect();
            self.text.blocks.push(open.text);
        }
        self.function.blocks.push(open.block);
        Ok(())
    }

    /// Called at a label or the closing brace. If a block is still open and its last instruction
    /// names blocks, that is a terminator from a later LLVM.
    fn end_block(&mut self, lexer: &Lexer<'a>, at: usize) -> Result<(), Fault> {
        let Some(open) = &mut self.open else { return Ok(()) };
        if let Some((start, operands)) = open.skipped {
            let mut again = lexer.clone();
            again.seek(operands);
            if memchr::memmem::find(again.clone().rest_of_line(), b"label %").is_some() {
                open.block.instructions -= 1;
                return self.terminator(&mut again, start, TerminatorKind::Other);
            }
        }
        Err(Fault::new(at, format!("block %{} ends without a terminator", open.block.name)))
    }

    fn finish_frames(&mut self) {
        for &(block, start) in &self.loop_starts {
            self.function.blocks[block].terminator.loop_frame =
                self.frames.of(start, &mut self.places);
        }
        self.function.frames = std::mem::take(&mut self.frames.list);
    }
}

impl OpenBlock<'_> {
    fn new(name: Name, start: usize) -> Self {
        let mut open = Self::default();
        open.block.name = name;
        open.text.start = start;
        open
    }
}
