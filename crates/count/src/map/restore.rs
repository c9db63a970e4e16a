//! Turns a stored map back into a map, and checks every index on the way.

use llheat_flow::{Edge, LoopId, Node};
use llheat_ir::{self as ir, Attributes, Callee, FileId};
use llheat_model::{self as model, Body, ControlFlow, Network, SourcePath};
use rayon::prelude::*;

use super::stored::{
    Block, Call, End, File, Frame, Function, LINKAGES, Map, Position, STATEMENTS, StoredBody,
    TERMINATORS,
};
use super::{CallCount, CountOf, Counters, MappedFunction};
use crate::trip_record;

fn below(limit: usize, index: u32) -> Option<u32> {
    ((index as usize) < limit).then_some(index)
}

fn all_below<T>(limit: usize, indices: Vec<u32>, wrap: fn(u32) -> T) -> Option<Vec<T>> {
    indices.into_iter().map(|index| below(limit, index).map(wrap)).collect()
}

/// The inner `None` is a value that is absent; the outer, one that is out of range.
fn optional<T, U>(value: Option<T>, check: impl Fn(T) -> Option<U>) -> Option<Option<U>> {
    value.map_or(Some(None), |value| check(value).map(Some))
}

impl Map {
    /// `None` if an index is out of range.
    pub fn restore(mut self) -> Option<super::Map> {
        // Functions that shared words could make any number of histograms from a few bytes.
        let words = |function: &Function| {
            function.counted.len() + function.loops.len() * trip_record::WORDS
        };
        if self.functions.iter().map(words).sum::<usize>() > self.words {
            return None;
        }
        let mut calls = self.functions.iter().flat_map(|function| &function.call_counts);
        if calls
            .any(|&(callee, _)| !self.functions.get(callee).is_some_and(|callee| callee.derived))
        {
            return None;
        }
        let functions = std::mem::take(&mut self.functions).into_par_iter();
        let functions = functions.map(|function| self.restore_function(function));
        let file = |file: &File| SourcePath {
            path: file.path.clone(),
            is_main: file.main,
            is_system: file.system,
            checksum: file.md5.as_ref().and_then(|digits| ir::parse_checksum(digits.as_bytes())),
            package: file.package.clone(),
            loops: Vec::from_iter(file.loops.iter().filter_map(
                |&(statement, start, body, end)| {
                    Some(model::SourceLoop {
                        ends_by_condition: false,
                        statement: *STATEMENTS.get(statement)?,
                        start,
                        body,
                        end,
                    })
                },
            )),
        };
        Some(super::Map {
            functions: functions.collect::<Option<_>>()?,
            files: self.files.iter().map(file).collect(),
            first_record: self.first_record,
            words: self.words,
            handlers: self.handlers,
            switches_stacks: self.switches_stacks,
            uncounted: self.uncounted,
            is_machine: self.machine,
            is_rust: self.rust,
            stage: self.stage,
            link: self.link,
        })
    }

    fn position(&self, position: Position) -> Option<Option<ir::Position>> {
        optional(position, |(file, line, column)| {
            Some(ir::Position { file: FileId(below(self.files.len(), file)?), line, column })
        })
    }

    fn restore_block(&self, block: Block, block_count: usize) -> Option<ir::Block> {
        let Block(name, instructions, position, kind, successors, _, lines, calls) = block;
        let call = |Call(callee, attributes, position)| {
            let callee = match callee {
                Some(symbol) if symbol.is_empty() => Callee::Assembly,
                Some(symbol) => Callee::Direct(symbol),
                None => Callee::Indirect,
            };
            let attributes = Attributes::from_bits_truncate(attributes);
            Some(ir::Call {
                callee,
                attributes,
                position: self.position(position)?,
                ..Default::default()
            })
        };
        let line = |(file, line)| Some((FileId(below(self.files.len(), file)?), line));
        successors.iter().try_for_each(|&next| below(block_count, next).map(drop))?;
        Some(ir::Block {
            name,
            instructions,
            position: self.position(position)?,
            frame: None,
            lines: lines.into_iter().map(line).collect::<Option<_>>()?,
            calls: calls.into_iter().map(call).collect::<Option<_>>()?,
            terminator: ir::Terminator {
                kind: *TERMINATORS.get(kind)?,
                successors,
                ..Default::default()
            },
        })
    }

    fn restore_loops(&self, stored: &Function) -> Option<model::Loops> {
        let node = |index| below(stored.blocks.len(), index).map(Node);
        let mut list: Vec<model::Loop> = Vec::new();
        for written in &stored.loops {
            let parent = optional(written.parent, |id| below(list.len(), id).map(LoopId))?;
            let mut calls =
                written.staged.iter().flat_map(|staged| &staged.inlined).filter_map(|call| call.1);
            calls.try_for_each(|(file, _)| below(self.files.len(), file).map(drop))?;
            list.push(model::Loop {
                staged: written.staged.clone(),
                bound: written.bound,
                frame: None,
                is_merged: written.merged,
                traced_to: None,
                header: node(written.header)?,
                parent,
                depth: parent.map_or(1, |parent| list[parent].depth + 1),
                irreducible: written.irreducible,
                statement: *STATEMENTS.get(written.statement)?,
                position: self.position(written.position)?,
                body: match written.body {
                    StoredBody::Header => Body::Header,
                    StoredBody::Block(block) => Body::AfterTest(node(block)?),
                    StoredBody::Backedge => Body::Backedge,
                    StoredBody::Unknown => Body::Unknown,
                    StoredBody::Never => Body::Never,
                },
            });
        }
        let innermost = stored.blocks.iter();
        let innermost =
            innermost.map(|block| optional(block.5, |id| below(list.len(), id).map(LoopId)));
        Some(model::Loops { innermost: innermost.collect::<Option<_>>()?, list })
    }

    fn fits_machine_code(&self, stored: &Function) -> bool {
        let Some(code) = &stored.machine else { return !self.machine };
        let is_block = |&block: &u32| (block as usize) < stored.blocks.len();
        let (calls, instructions) =
            (&code.inlined_calls, || code.blocks.iter().flat_map(|block| &block.instructions));
        let positions =
            instructions().map(|it| it.position).chain(calls.iter().map(|it| it.position));
        let mut files = positions.flatten();
        (code.blocks.len(), code.loops.len()) == (stored.blocks.len(), stored.loops.len())
            && code
                .blocks
                .iter()
                .flat_map(|block| block.jump.iter().chain(&block.exceptional))
                .all(is_block)
            && code
                .loops
                .iter()
                .all(|copy| is_block(&copy.choice) && (copy.family as usize) < stored.loops.len())
            && instructions().filter_map(|it| it.inlined_call).all(|id| (id as usize) < calls.len())
            && calls.iter().zip(0..).all(|(call, id)| {
                call.parent < Some(id) && (call.function as usize) < code.inlined_functions.len()
            })
            && files.all(|(file, _)| (file as usize) < self.files.len())
    }

    fn restore_function(&self, stored: Function) -> Option<MappedFunction> {
        let block_count = stored.blocks.len();
        let records = stored.loops.len() * trip_record::WORDS;
        let fits =
            |start: usize, length| start.checked_add(length).is_some_and(|end| end <= self.words);
        if block_count == 0
            || !stored.leaks.is_sorted()
            || !self.fits_machine_code(&stored)
            || !fits(stored.first_word, stored.counted.len())
            || !fits(stored.first_record, records)
        {
            return None;
        }
        let loops = self.restore_loops(&stored)?;
        let blocks = stored.blocks.into_iter().map(|block| self.restore_block(block, block_count));
        let id = |limit, frame| {
            optional(frame, |id| below(limit, id).map(|id| ir::FrameId::new(id as usize)))
        };
        let frame = |(at, Frame(name, position, call, parent))| {
            let subprogram = ir::Subprogram { name, position: self.position(position)? }.into();
            Some(ir::Frame {
                subprogram,
                call: self.position(call)?,
                discriminator: 0,
                parent: id(at, parent)?,
            })
        };
        let mut function = ir::Function {
            vector_blocks: Vec::new(),
            test_names: Vec::new(),
            symbol: stored.symbol,
            linkage: *LINKAGES.get(stored.linkage)?,
            attributes: Attributes::from_bits_truncate(stored.attributes),
            position: self.position(stored.position)?,
            features: stored.features,
            plain_name: stored.name,
            entry_count: None,
            frames: stored.frames.into_iter().enumerate().map(frame).collect::<Option<_>>()?,
            blocks: blocks.collect::<Option<_>>()?,
        };
        for (block, End(frame, position, last_frame)) in function.blocks.iter_mut().zip(stored.ends)
        {
            let ir::Block { frame: first, terminator: last, .. } = block;
            let frames = function.frames.len();
            (*first, last.position, last.frame) =
                (id(frames, frame)?, self.position(position)?, id(frames, last_frame)?);
        }
        let abnormal_exits = all_below(block_count, stored.leaks, Node)?;
        let network = Network::new(&function, &ControlFlow::graph_of(&function), &abnormal_exits);
        let edges = |indices| all_below(network.graph.edge_count(), indices, Edge);
        let call_count = |(callee, count)| {
            let is_in_range = match count {
                CountOf::Start(block) | CountOf::End(block) => (block as usize) < block_count,
                CountOf::Word(word) => {
                    fits(stored.first_word + stored.counted.len(), word as usize + 1)
                }
            };
            is_in_range.then_some(CallCount { callee, count, place: (Node::ENTRY, 0) })
        };
        let counters = Counters {
            call_counts: stored.call_counts.into_iter().map(call_count).collect::<Option<_>>()?,
            has_derived_entries: stored.derived,
            is_promotable: stored.promotable,
            is_interruptible: stored.interruptible,
            is_own_copy: stored.own_copy,
            abnormal_exits,
            first_word: stored.first_word,
            counted: edges(stored.counted)?,
            never_taken: edges(stored.never_taken)?,
            after_tail_call: all_below(block_count, stored.after_tail_call, Node)?,
            first_record: stored.first_record,
            exits: stored
                .loops
                .into_iter()
                .map(|stored_loop| edges(stored_loop.exits))
                .collect::<Option<_>>()?,
        };
        Some(MappedFunction { function, loops, counters, machine: stored.machine })
    }
}
