//! Describes a function's assembly for the map: its blocks, instructions and positions.

use llheat_flow::Node;
use llheat_ir::{
    self as ir, Attributes, Callee, FileId, Linkage, Position, SourceFile, TerminatorKind,
};
use llheat_model::machine::{Instruction, MachineBlock, Mix};
use rustc_hash::FxHashMap;

use super::Context;
use super::blocks::{Block, Body, Location, Way};
use super::inlined::Gatherer;
use super::listing::{Kind, Listing};
use super::target::Control;

pub struct Files {
    /// The module's, and then those that only the assembly names.
    pub all: Vec<SourceFile>,
    by_number: FxHashMap<u32, FileId>,
    /// The IR may have several entries for one path. For each, the one that stands for all.
    representatives: Vec<FileId>,
}

pub fn files(listing: &Listing, known: &[SourceFile]) -> Files {
    let (mut files, mut ids, mut compiled_in) =
        (known.to_vec(), FxHashMap::default(), String::new());
    let path = |file: &SourceFile| std::path::Path::new(&file.directory).join(&file.name);
    let mut places: FxHashMap<_, usize> = FxHashMap::default();
    for (at, file) in known.iter().enumerate() {
        let place = places.entry(path(file)).or_insert(at);
        *place = if file.checksum.is_some() { at } else { *place };
    }
    for line in
        listing.lines.iter().filter(|line| line.kind == Kind::Directive && line.word == ".file")
    {
        let Some(number) =
            line.operands.split([' ', '\t']).next().and_then(|digits| digits.parse().ok())
        else {
            continue;
        };
        let mut strings = Vec::from_iter(
            strings(line.operands).iter().map(|bytes| String::from_utf8_lossy(bytes).into_owned()),
        );
        let name = strings.pop().unwrap_or_default();
        let directory = strings.pop().unwrap_or_else(|| compiled_in.clone());
        if number == 0 {
            compiled_in.clone_from(&directory);
        }
        let file = SourceFile { directory, name, checksum: None };
        let by_name = || known.iter().position(|other| other.name == file.name);
        let place = *places.entry(path(&file)).or_insert_with(|| by_name().unwrap_or(files.len()));
        files.extend((place == files.len()).then_some(file));
        ids.insert(number, FileId(place as u32));
    }
    let representatives = known.iter().map(|file| FileId(places[&path(file)] as u32)).collect();
    Files { all: files, by_number: ids, representatives }
}

/// The quoted strings of a directive. LLVM writes other bytes than ASCII in octal.
pub fn strings(text: &str) -> Vec<Vec<u8>> {
    let (mut found, mut open, mut bytes) = (Vec::new(), None::<Vec<u8>>, text.bytes());
    while let Some(byte) = bytes.next() {
        match (byte, &mut open) {
            (b'"', None) => open = Some(Vec::new()),
            (b'"', Some(_)) => found.extend(open.take()),
            (b'\\', Some(string)) => string.extend(bytes.next().map(|first| match first {
                b'0'..=b'3' => {
                    bytes.by_ref().take(2).fold(first - b'0', |value, digit| value << 3 | digit & 7)
                }
                b'b' => 8,
                b'f' => 12,
                b'r' => b'\r',
                b't' => b'\t',
                b'n' => b'\n',
                other => other,
            })),
            (_, Some(string)) => string.push(byte),
            (_, None) => {}
        }
    }
    found
}

impl Context<'_> {
    pub fn position(&self, Location { file, line, column, .. }: Location) -> Option<Position> {
        Some(Position {
            file: *self.files.by_number.get(&file).filter(|_| line != 0)?,
            line,
            column,
        })
    }

    pub fn with_file_id(&self, position: Position) -> Position {
        Position { file: self.files.representatives[position.file.0 as usize], ..position }
    }

    pub fn skeleton(
        &self,
        symbol: &str,
        written: Option<&ir::Function>,
        body: &Body,
    ) -> ir::Function {
        ir::Function {
            symbol: symbol.into(),
            linkage: written.map_or(Linkage::Local, |function| function.linkage),
            attributes: written.map(|function| function.attributes).unwrap_or_default()
                | Attributes::LOCAL_UNNAMED_ADDR,
            features: written.map_or(0, |function| function.features),
            position: written
                .and_then(|function| function.position)
                .map(|at| self.with_file_id(at)),
            blocks: body.blocks.iter().map(|block| self.block_skeleton(body, block)).collect(),
            ..ir::Function::default()
        }
    }

    fn block_skeleton(&self, body: &Body, block: &Block) -> ir::Block {
        let steps = &body.steps[block.steps.clone()];
        let positions = || steps.iter().filter_map(|step| self.position(step.location));
        let mut lines: Vec<_> = positions().map(|at| (at.file, at.line)).collect();
        lines.sort_unstable();
        lines.dedup();
        let call = |callee: Option<&str>, position| ir::Call {
            callee: callee.map_or(Callee::Indirect, |symbol| Callee::Direct(symbol.into())),
            attributes: if self.callees.never_returns(callee) {
                Attributes::NO_RETURN
            } else {
                Attributes::empty()
            },
            position,
            ..ir::Call::default()
        };
        let calls = steps.iter().filter_map(|step| match step.control {
            Control::Call(callee) => Some(call(callee, self.position(step.location))),
            Control::Jump(callee) if block.returns => {
                Some(call(Some(callee), self.position(step.location)))
            }
            Control::IndirectJump { .. } if block.returns => {
                Some(call(None, self.position(step.location)))
            }
            _ => None,
        });
        let kind = match block.ways.last() {
            None if block.returns => TerminatorKind::Return,
            None => TerminatorKind::Unreachable,
            Some((Way::Exceptional, _))
                if block.ways.len() == 2
                    && !steps.last().is_some_and(|step| step.is_inline_assembly) =>
            {
                TerminatorKind::Invoke
            }
            Some((Way::FallThrough | Way::Taken, _)) => TerminatorKind::Branch,
            Some(_) => TerminatorKind::Switch,
        };
        let mut name = format!("bb.{}", block.number);
        if !block.ir_name.is_empty() {
            name = format!("{name}.{}", block.ir_name);
        }
        if block.offset > 0 {
            name = format!("{name}+{}", block.offset);
        }
        let mut seen = rustc_hash::FxHashSet::default();
        ir::Block {
            name: name.into(),
            instructions: steps
                .iter()
                .map(|step| step.instructions(&self.listing.lines).count() as u32)
                .sum(),
            position: positions().next(),
            frame: None,
            lines,
            calls: calls.chain(block.tail_callee.map(|callee| call(Some(callee), None))).collect(),
            terminator: ir::Terminator {
                kind,
                successors: block
                    .ways
                    .iter()
                    .map(|&(_, to)| to.0)
                    .filter(|&to| seen.insert(to))
                    .collect(),
                ..ir::Terminator::default()
            },
        }
    }

    pub fn machine_block(&self, body: &Body, node: Node, inlined: &mut Gatherer) -> MachineBlock {
        let block = &body.blocks[node];
        let mut instructions = Vec::new();
        for step in &body.steps[block.steps.clone()] {
            let position = self.position(step.location).map(|at| (at.file.0, at.line));
            let inlined_call = inlined.call_at(step.lines.end - 1);
            for line in step.instructions(&self.listing.lines) {
                let (spills, reloads) = (
                    line.comment.contains(" Spill").into(),
                    line.comment.contains(" Reload").into(),
                );
                let mix = Mix { spills, reloads, ..self.target.mix(line) };
                let text = line.code.split_whitespace().fold(String::new(), |text, word| {
                    if text.is_empty() { word.into() } else { text + " " + word }
                });
                instructions.push(Instruction { text, position, mix, inlined_call });
            }
        }
        let ways = |wanted: Way| {
            block.ways.iter().filter(move |&&(way, _)| way == wanted).map(|&(_, to)| to.0)
        };
        MachineBlock {
            instructions,
            jump: ways(Way::Taken).next(),
            exceptional: ways(Way::Exceptional).collect(),
        }
    }
}
