//! A map as JSON. These types are the format, which docs/recording.md describes.

use llheat_flow::{Edge, LoopId, Node};
use llheat_ir::{self as ir, Callee, FileId, Linkage, Name, TerminatorKind, Traits};
use llheat_outline::{self as outline, Body, Control, Network, SourcePath, Statement};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Counters, MappedFunction};
use crate::trip_record;

// An enum is stored as its place in one of these lists, so they only ever grow at the end.
const LINKAGES: [Linkage; 5] = {
    use Linkage::*;
    [External, Local, Inline, Replaceable, Borrowed]
};
const TERMINATORS: [TerminatorKind; 9] = {
    use TerminatorKind::*;
    [Other, Branch, Switch, IndirectBranch, Invoke, CallBranch, Return, Resume, Unreachable]
};
const STATEMENTS: [Statement; 4] =
    [Statement::Other, Statement::For, Statement::While, Statement::Do];

#[derive(Serialize, Deserialize)]
pub struct Map {
    files: Vec<File>,
    functions: Vec<Function>,
    first_record: usize,
    words: usize,
    handlers: Vec<Name>,
    switches_stacks: bool,
}

#[derive(Serialize, Deserialize)]
struct File {
    path: String,
    main: bool,
    system: bool,
}

/// File, line and column.
type Position = Option<(u32, u32, u32)>;

#[derive(Serialize, Deserialize)]
struct Function {
    symbol: Name,
    linkage: usize,
    traits: u32,
    #[serde(default)]
    features: u32,
    position: Position,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<Name>,
    blocks: Vec<Block>,
    loops: Vec<Loop>,
    leaks: Vec<u32>,
    first_word: usize,
    counted: Vec<u32>,
    never_taken: Vec<u32>,
    after_tail_call: Vec<u32>,
    first_record: usize,
}

/// Name, instructions, position, terminator, successors, innermost loop, lines and calls.
#[derive(Serialize, Deserialize)]
struct Block(
    Name,
    u32,
    Position,
    usize,
    SmallVec<[u32; 4]>,
    Option<u32>,
    Vec<(u32, u32)>,
    Vec<Call>,
);

/// Callee, traits and position. The callee is null if indirect, and empty for inline assembly.
#[derive(Serialize, Deserialize)]
struct Call(Option<Name>, u32, Position);

#[derive(Serialize, Deserialize)]
struct Loop {
    header: u32,
    parent: Option<u32>,
    irreducible: bool,
    statement: usize,
    position: Position,
    body: StoredBody,
    exits: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredBody {
    Header,
    Block(u32),
    Unknown,
    Never,
}

fn code<T: PartialEq>(list: &[T], value: T) -> usize {
    list.iter().position(|listed| *listed == value).unwrap_or(0)
}

fn store_position(position: Option<ir::Position>) -> Position {
    position.map(|at| (at.file.0, at.line, at.column))
}

impl From<&super::Map> for Map {
    fn from(map: &super::Map) -> Self {
        let file = |file: &SourcePath| File {
            path: file.path.clone(),
            main: file.is_main,
            system: file.is_system,
        };
        Self {
            files: map.files.iter().map(file).collect(),
            functions: map.functions.iter().map(Function::from).collect(),
            first_record: map.first_record,
            words: map.words,
            handlers: map.handlers.clone(),
            switches_stacks: map.switches_stacks,
        }
    }
}

impl From<&MappedFunction> for Function {
    fn from(MappedFunction { function, loops, counters }: &MappedFunction) -> Self {
        let edges = |edges: &[Edge]| edges.iter().map(|edge| edge.0).collect();
        let nodes = |nodes: &[Node]| nodes.iter().map(|node| node.0).collect();
        let call = |call: &ir::Call| {
            let callee = match &call.callee {
                Callee::Direct(symbol) => Some(symbol.clone()),
                Callee::Assembly => Some(Name::default()),
                Callee::Indirect => None,
            };
            Call(callee, call.traits.bits(), store_position(call.position))
        };
        let block = |(block, innermost): (&ir::Block, &Option<LoopId>)| {
            Block(
                block.name.clone(),
                block.instructions,
                store_position(block.position),
                code(&TERMINATORS, block.terminator.kind),
                block.terminator.successors.clone(),
                innermost.map(|id| id.0),
                block.lines.iter().map(|&(file, line)| (file.0, line)).collect(),
                block.calls.iter().map(call).collect(),
            )
        };
        let stored_loop = |(written, exits): (&outline::Loop, &Vec<Edge>)| Loop {
            header: written.header.0,
            parent: written.parent.map(|id| id.0),
            irreducible: written.irreducible,
            statement: code(&STATEMENTS, written.statement),
            position: store_position(written.position),
            body: match written.body {
                Body::Header => StoredBody::Header,
                Body::AfterTest(block) => StoredBody::Block(block.0),
                Body::Unknown => StoredBody::Unknown,
                Body::Never => StoredBody::Never,
            },
            exits: edges(exits),
        };
        Self {
            symbol: function.symbol.clone(),
            linkage: code(&LINKAGES, function.linkage),
            traits: function.traits.bits(),
            features: function.features,
            name: function.plain_name.clone(),
            position: store_position(function.position),
            blocks: function.blocks.iter().zip(&loops.innermost).map(block).collect(),
            loops: loops.list.iter().zip(&counters.exits).map(stored_loop).collect(),
            leaks: nodes(&counters.leaks),
            first_word: counters.first_word,
            counted: edges(&counters.counted),
            never_taken: edges(&counters.never_taken),
            after_tail_call: nodes(&counters.after_tail_call),
            first_record: counters.first_record,
        }
    }
}

fn below(limit: usize, index: u32) -> Option<u32> {
    ((index as usize) < limit).then_some(index)
}

fn all_below<T>(limit: usize, indices: Vec<u32>, wrap: fn(u32) -> T) -> Option<Vec<T>> {
    indices.into_iter().map(|index| below(limit, index).map(wrap)).collect()
}

/// The inner `None` is a position that is not known; the outer, one that is out of range.
fn optional<T, U>(value: Option<T>, check: impl Fn(T) -> Option<U>) -> Option<Option<U>> {
    value.map_or(Some(None), |value| check(value).map(Some))
}

impl Map {
    /// `None` if an index is out of range.
    pub fn restore(mut self) -> Option<super::Map> {
        let functions = std::mem::take(&mut self.functions).into_iter();
        let functions = functions.map(|function| self.restore_function(function));
        let file = |file: &File| SourcePath {
            path: file.path.clone(),
            is_main: file.main,
            is_system: file.system,
        };
        Some(super::Map {
            functions: functions.collect::<Option<_>>()?,
            files: self.files.iter().map(file).collect(),
            first_record: self.first_record,
            words: self.words,
            handlers: self.handlers,
            switches_stacks: self.switches_stacks,
        })
    }

    fn position(&self, position: Position) -> Option<Option<ir::Position>> {
        optional(position, |(file, line, column)| {
            Some(ir::Position { file: FileId(below(self.files.len(), file)?), line, column })
        })
    }

    fn restore_block(&self, block: Block, block_count: usize) -> Option<ir::Block> {
        let Block(name, instructions, position, kind, successors, _, lines, calls) = block;
        let call = |Call(callee, traits, position)| {
            let callee = match callee {
                Some(symbol) if symbol.is_empty() => Callee::Assembly,
                Some(symbol) => Callee::Direct(symbol),
                None => Callee::Indirect,
            };
            let traits = Traits::from_bits_truncate(traits);
            Some(ir::Call {
                callee,
                traits,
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

    fn restore_loops(&self, stored: &Function) -> Option<outline::Loops> {
        let node = |index| below(stored.blocks.len(), index).map(Node);
        let mut list: Vec<outline::Loop> = Vec::new();
        for written in &stored.loops {
            let parent = optional(written.parent, |id| below(list.len(), id).map(LoopId))?;
            list.push(outline::Loop {
                frame: None,
                is_merged: false,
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
                    StoredBody::Unknown => Body::Unknown,
                    StoredBody::Never => Body::Never,
                },
            });
        }
        let innermost = stored.blocks.iter();
        let innermost =
            innermost.map(|block| optional(block.5, |id| below(list.len(), id).map(LoopId)));
        Some(outline::Loops { innermost: innermost.collect::<Option<_>>()?, list })
    }

    fn restore_function(&self, stored: Function) -> Option<MappedFunction> {
        let block_count = stored.blocks.len();
        let records = stored.loops.len() * trip_record::WORDS;
        let fits =
            |start: usize, length| start.checked_add(length).is_some_and(|end| end <= self.words);
        if block_count == 0
            || !fits(stored.first_word, stored.counted.len())
            || !fits(stored.first_record, records)
        {
            return None;
        }
        let loops = self.restore_loops(&stored)?;
        let blocks = stored.blocks.into_iter().map(|block| self.restore_block(block, block_count));
        let function = ir::Function {
            symbol: stored.symbol,
            linkage: *LINKAGES.get(stored.linkage)?,
            traits: Traits::from_bits_truncate(stored.traits),
            position: self.position(stored.position)?,
            features: stored.features,
            plain_name: stored.name,
            entry_count: None,
            frames: Vec::new(),
            blocks: blocks.collect::<Option<_>>()?,
        };
        let leaks = all_below(block_count, stored.leaks, Node)?;
        let network = Network::new(&function, &Control::graph_of(&function), &leaks);
        let edges = |indices| all_below(network.graph.edge_count(), indices, Edge);
        let counters = Counters {
            leaks,
            first_word: stored.first_word,
            counted: edges(stored.counted)?,
            never_taken: edges(stored.never_taken)?,
            after_tail_call: all_below(block_count, stored.after_tail_call, Node)?,
            first_record: stored.first_record,
            exits: stored.loops.into_iter().map(|it| edges(it.exits)).collect::<Option<_>>()?,
        };
        Some(MappedFunction { function, loops, counters })
    }
}
