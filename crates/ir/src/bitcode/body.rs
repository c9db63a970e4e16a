//! Reads one function's block into basic blocks.

use super::attachments::Attacher;
use super::codes::{BlockId, Opcode};
use super::cursor::{Entry, Record, Span};
use super::error::{BitOffset, Paid, Result};
use super::globals::{Header, Role};
use super::instruction::{self, CallSite, Conditions, Instruction};
use super::metadata::{Chains, Location, Metadata, NodeId};
use super::module::Tables;
use super::names::Names;
use super::types::Shape;
use super::values::{Constant, ValueId, Values};
use super::vectors;
use crate::budget::{Account, Budget, Exhausted};
use crate::frames::Frames;
use crate::vectors::Vectors;
use crate::{Block, Call, Callee, Detail, Function, Name, SourceFile};

/// Also returns the files that only this function names.
pub(super) fn read<'a>(
    symbol: &Name,
    header: &Header,
    block: Span<'a>,
    tables: &'a Tables<'a>,
    detail: Detail,
    budget: &'a Budget,
) -> Result<(Function, Vec<SourceFile>)> {
    let function = Function {
        symbol: symbol.clone(),
        linkage: header.linkage,
        attributes: header.attributes
            | tables.attributes.attributes(header.attribute_list, header.at)?,
        features: tables.attributes.features(header.attribute_list, header.at)?,
        ..Function::default()
    };
    let mut reader = Reader {
        tables,
        account: budget.account(),
        detail,
        function,
        values: Values::inside(&tables.values),
        metadata: Metadata::inside(&tables.metadata),
        names: Names::new(tables.values.next()),
        announced: 0,
        is_open: false,
        conditions: Conditions::default(),
        instructions: 0,
        terminators: Vec::new(),
        calls: Vec::new(),
        frames: Frames::default(),
        last: Last::default(),
        location: Location::default(),
        vectors: (detail == Detail::CodeGeneration).then(Vectors::default),
    };
    match reader.read(header, block) {
        Ok(()) => Ok((reader.function, reader.metadata.files)),
        Err(mut error) => {
            error.message = format!("in @{}: {}", symbol.escape_debug(), error.message);
            Err(error)
        }
    }
}

struct Reader<'a> {
    tables: &'a Tables<'a>,
    account: Account<'a>,
    detail: Detail,
    function: Function,
    values: Values<'a>,
    metadata: Metadata<'a>,
    names: Names,
    /// How many blocks the function says it has.
    announced: u64,
    /// Whether the last block still lacks its terminator.
    is_open: bool,
    conditions: Conditions,
    /// How many have been read, markers included. Attachments refer to them by this count.
    instructions: u64,
    /// That count for each block's terminator.
    terminators: Vec<u64>,
    /// The same for each call whose profile is wanted, with its block and its place there.
    calls: Vec<(u64, u32, u32)>,
    frames: Frames,
    last: Last,
    location: Location,
    vectors: Option<Vectors<ValueId>>,
}

/// What the last instruction was. Its location comes after it, in a record of its own.
#[derive(Clone, Copy, Default)]
struct Last {
    is_counted: bool,
    is_call: bool,
}

impl<'a> Reader<'a> {
    fn read(&mut self, header: &Header, block: Span<'a>) -> Result<()> {
        let Tables { info, types, .. } = self.tables;
        let parameters = &types.signature(header.signature, header.at)?.parameters;
        self.account.spend(parameters.len()).at(header.at)?;
        parameters.iter().for_each(|&shape| self.values.push(shape));
        self.names.end_parameters(self.values.next());

        let mut cursor = block.enter(info);
        let least = if self.vectors.is_some() { vectors::OPERANDS } else { 0 };
        while let Some(entry) = cursor.next(|code| instruction::wanted(code).max(least))? {
            match entry {
                Entry::Record(record) => self.record(&record, block.end)?,
                Entry::Block(inner) => self.inner_block(inner)?,
            }
        }
        let (announced, present) = (self.announced, self.terminators.len() as u64);
        if self.is_open || present != announced || present == 0 {
            let message = format!("{announced} blocks announced, {present} present and ended");
            return Err(block.start().damaged(message));
        }
        self.function.frames = std::mem::take(&mut self.frames.list);
        self.function.vector_blocks = self.vectors.take().map(Vectors::finish).unwrap_or_default();
        self.function.test_names.sort_unstable();
        self.names.number_unnamed(&mut self.function.blocks);
        // Later stages go through a block's name for each edge to it.
        let blocks = &self.function.blocks;
        let targets = blocks.iter().flat_map(|block| &block.terminator.successors);
        let names = targets.map(|&target| blocks[target as usize].name.len()).sum();
        self.account.spend(names).and_then(|()| self.account.settle()).at(header.at)
    }

    fn inner_block(&mut self, block: Span<'a>) -> Result<()> {
        let Self {
            tables, account, values, metadata, function, terminators, calls, frames, ..
        } = self;
        let detail = self.detail;
        match block.id {
            BlockId::CONSTANTS => values.read_constants(block, &tables.info, &tables.types),
            BlockId::METADATA => metadata.read(block, &tables.info, account),
            BlockId::NAMES => self.names.read(block, &tables.info, function),
            BlockId::ATTACHMENTS => {
                Attacher { detail, tables, account, values, metadata, terminators, calls, frames }
                    .read(block, function)
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn record(&mut self, record: &Record<Opcode>, end: BitOffset) -> Result<()> {
        match record.code {
            Opcode::LOCATION => {
                self.location = Location {
                    line: record.get(0)? as u32,
                    column: record.get(1)? as u32,
                    scope: self.metadata.check(NodeId::nullable(record.get(2)?), record.at)?,
                    inlined_at: NodeId::nullable(record.get(3)?),
                };
                self.locate_last();
            }
            Opcode::SAME_LOCATION => self.locate_last(),
            Opcode::BLOCK_COUNT if self.announced == 0 => self.announce(record, end)?,
            Opcode::BLOCK_COUNT => return Err(record.at.damaged("the blocks are announced twice")),
            Opcode::OPERAND_BUNDLE | Opcode::BLOCK_ADDRESS_USERS => {}
            code if code.is_debug_record() => {}
            _ => self.instruction(record)?,
        }
        Ok(())
    }

    fn announce(&mut self, record: &Record<Opcode>, end: BitOffset) -> Result<()> {
        let (count, left) = (record.get(0)?, end.0 - record.at.0);
        if count > left {
            return Err(record
                .at
                .damaged(format!("{count} blocks announced, {left} bits present")));
        }
        self.account.spend(count as usize * size_of::<Block>()).at(record.at)?;
        self.function.blocks.reserve_exact(count as usize);
        self.announced = count;
        Ok(())
    }

    #[inline]
    fn locate_last(&mut self) {
        let Some(block) = self.function.blocks.last_mut() else { return };
        let is_full = self.detail == Detail::Full;
        let is_wanted_call = self.last.is_call && self.detail != Detail::Blocks;
        let is_wanted = !self.is_open || block.position.is_none() || is_full || is_wanted_call;
        if !self.last.is_counted || !is_wanted {
            return;
        }
        let place = self.metadata.resolve(self.location);
        let Some(position) = place.position else { return };
        let mut frame = || self.frames.of(place, &mut Chains(&self.metadata, &self.account));
        if block.position.is_none() {
            (block.position, block.frame) = (Some(position), frame());
        }
        if !self.is_open {
            (block.terminator.position, block.terminator.frame) = (Some(position), frame());
        }
        if is_full && block.lines.last() != Some(&(position.file, position.line)) {
            block.lines.push((position.file, position.line));
        }
        if let Some(call) = block.calls.last_mut().filter(|_| is_wanted_call) {
            call.locate(place, frame());
        }
    }

    #[inline]
    fn instruction(&mut self, record: &Record<Opcode>) -> Result<()> {
        if record.code == Opcode::SELECT {
            self.function.attributes |= crate::Attributes::HAS_SELECT;
        }
        let Self {
            tables,
            account,
            values,
            function: Function { blocks, attributes, .. },
            conditions,
            ..
        } = self;
        if !self.is_open {
            blocks.push(Block::default());
            self.names.start_block(values.next());
            (self.is_open, *conditions) = (true, Conditions::default());
        }
        let number = blocks.len() as u32 - 1;
        let Some(block) = blocks.last_mut() else { return Ok(()) };
        let instruction = Instruction { record, tables, values };
        let kind = instruction::terminator_kind(record.code);
        self.last = Last { is_counted: true, is_call: false };

        let result = match record.code {
            Opcode::CALL | Opcode::INVOKE | Opcode::CALL_BRANCH => {
                let site = instruction.call_site()?;
                let role = match site.callee {
                    Constant::Global(index) if kind.is_none() => tables.globals[index].role,
                    _ => Role::Plain,
                };
                if role == Role::Expect {
                    conditions.expect = instruction.expectation(&site).map(|v| (values.next(), v));
                }
                let is_counted = role != Role::Marker;
                if is_counted {
                    if self.detail != Detail::Blocks {
                        self.calls.push((self.instructions, number, block.calls.len() as u32));
                    }
                    add_call(block, &site, tables, account).at(record.at)?;
                }
                self.last = Last { is_counted, is_call: true };
                site.result
            }
            Opcode::COMPARE => {
                if let Some(comparison) = instruction.comparison()? {
                    conditions.compare = Some((values.next(), comparison));
                }
                Some(Shape::Plain)
            }
            Opcode::CATCH_SWITCH => Some(Shape::Plain),
            _ if kind.is_some() => None,
            _ => instruction.result()?,
        };
        let result = match &mut self.vectors {
            Some(vectors) => {
                if vectors::convention(record).is_some_and(vectors::is_unusual) {
                    *attributes |= crate::Attributes::CALLS_UNUSUALLY;
                }
                vectors.add(number, &instruction, result)?
            }
            None => result,
        };
        block.instructions = block.instructions.saturating_add(self.last.is_counted.into());

        if let Some(kind) = kind {
            if u64::from(number) >= self.announced {
                let message = format!("{} blocks announced, more present", self.announced);
                return Err(record.at.damaged(message));
            }
            let terminator = &mut block.terminator;
            terminator.kind = kind;
            terminator.successors = instruction.successors()?;
            account.spend(size_of_val(&terminator.successors[..])).at(record.at)?;
            check_targets(&terminator.successors, self.announced, record.at)?;
            if record.code == Opcode::BRANCH && terminator.successors.len() == 2 {
                let tested = instruction.value(2)?;
                terminator.test = conditions.test(tested, values);
                if self.vectors.is_some() {
                    self.names.tests.entry(tested.0).or_default().push(number);
                }
            }
            self.terminators.push(self.instructions);
            self.is_open = false;
        }
        self.instructions += 1;
        if let Some(shape) = result {
            values.push(shape);
        }
        Ok(())
    }
}

fn add_call(
    block: &mut Block,
    site: &CallSite,
    tables: &Tables,
    account: &Account,
) -> Result<(), Exhausted> {
    account.spend(size_of::<Call>())?;
    let callee = match site.callee {
        Constant::Global(index) => {
            let symbol = &tables.globals[index].symbol;
            account.spend(symbol.len())?;
            Callee::Direct(symbol.clone())
        }
        Constant::Assembly => Callee::Assembly,
        _ => Callee::Indirect,
    };
    block.add_call(Call { callee, attributes: site.attributes, ..Call::default() });
    Ok(())
}

fn check_targets(targets: &[u32], blocks: u64, at: BitOffset) -> Result<()> {
    match targets.iter().find(|&&target| target == 0 || u64::from(target) >= blocks) {
        Some(0) => Err(at.damaged("nothing may branch to the entry block")),
        Some(target) => Err(at.damaged(format!("a branch goes to block {target} of {blocks}"))),
        None => Ok(()),
    }
}
