//! A map as JSON. These types are the format, which docs/recording-format.md describes.

use std::sync::Arc;

use llheat_flow::{Edge, LoopId, Node};
use llheat_ir::{self as ir, Callee, Linkage, Name, TerminatorKind};
use llheat_model::machine::MachineCode;
use llheat_model::stage::{Stage, StagedLoop};
use llheat_model::{self as model, Body, LineColumn, SourcePath, Statement};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{CountOf, MappedFunction, Uncounted};

// An enum is stored as its place in one of these lists, so they only ever grow at the end.
pub const LINKAGES: [Linkage; 5] = {
    use Linkage::*;
    [External, Local, Inline, Interposable, AvailableExternally]
};
pub const TERMINATORS: [TerminatorKind; 9] = {
    use TerminatorKind::*;
    [Other, Branch, Switch, IndirectBranch, Invoke, CallBranch, Return, Resume, Unreachable]
};
pub const STATEMENTS: [Statement; 4] =
    [Statement::Other, Statement::For, Statement::While, Statement::Do];

#[derive(Serialize, Deserialize)]
pub struct Map {
    pub files: Vec<File>,
    pub functions: Vec<Function>,
    pub first_record: usize,
    pub words: usize,
    pub handlers: Vec<Name>,
    pub switches_stacks: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub uncounted: Uncounted,
    #[serde(default, skip_serializing_if = "is_default")]
    pub machine: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rust: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stage: Option<Stage>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub link: crate::link::Link,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Serialize, Deserialize)]
pub struct File {
    pub path: String,
    pub main: bool,
    pub system: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub md5: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub package: Option<String>,
    /// The statement, start, body and end of each loop of its text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub loops: Vec<(usize, LineColumn, LineColumn, LineColumn)>,
}

/// File, line and column.
pub type Position = Option<(u32, u32, u32)>;

#[derive(Serialize, Deserialize)]
pub struct Function {
    pub symbol: Name,
    pub linkage: usize,
    #[serde(rename = "traits")]
    pub attributes: u32,
    #[serde(default)]
    pub features: u32,
    pub position: Position,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
    pub blocks: Vec<Block>,
    pub loops: Vec<Loop>,
    pub leaks: Vec<u32>,
    pub first_word: usize,
    pub counted: Vec<u32>,
    pub never_taken: Vec<u32>,
    pub after_tail_call: Vec<u32>,
    pub first_record: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub derived: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub call_counts: Vec<(usize, CountOf)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub promotable: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub interruptible: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub own_copy: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<Arc<MachineCode>>,
    /// Only a Rust function with loops has these two, by which those are found in the text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<Frame>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ends: Vec<End>,
}

/// The inlined function and its position, the position of the call, and the frame around it.
#[derive(Serialize, Deserialize)]
pub struct Frame(pub Name, pub Position, pub Position, pub Option<u32>);

/// The frame of a block's position, and the position and the frame of its terminator.
#[derive(Serialize, Deserialize)]
pub struct End(pub Option<u32>, pub Position, pub Option<u32>);

/// Name, instructions, position, terminator, successors, innermost loop, lines and calls.
#[derive(Serialize, Deserialize)]
pub struct Block(
    pub Name,
    pub u32,
    pub Position,
    pub usize,
    pub SmallVec<[u32; 4]>,
    pub Option<u32>,
    pub Vec<(u32, u32)>,
    pub Vec<Call>,
);

/// Callee, attributes and position. The callee is null if indirect, and empty for inline assembly.
#[derive(Serialize, Deserialize)]
pub struct Call(pub Option<Name>, pub u32, pub Position);

#[derive(Serialize, Deserialize)]
pub struct Loop {
    pub header: u32,
    pub parent: Option<u32>,
    pub irreducible: bool,
    pub statement: usize,
    pub position: Position,
    pub body: StoredBody,
    pub exits: Vec<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub bound: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub staged: Option<Box<StagedLoop>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub merged: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredBody {
    Header,
    Block(u32),
    Backedge,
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
            md5: file.checksum.map(|checksum| format!("{checksum:032x}")),
            package: file.package.clone(),
            loops: file
                .loops
                .iter()
                .map(|it| (code(&STATEMENTS, it.statement), it.start, it.body, it.end))
                .collect(),
        };
        Self {
            files: map.files.iter().map(file).collect(),
            functions: map
                .functions
                .iter()
                .map(|it| Function::new(it, map.is_rust && !map.is_machine))
                .collect(),
            first_record: map.first_record,
            words: map.words,
            handlers: map.handlers.clone(),
            switches_stacks: map.switches_stacks,
            uncounted: map.uncounted.clone(),
            machine: map.is_machine,
            rust: map.is_rust,
            stage: map.stage.clone(),
            link: map.link.clone(),
        }
    }
}

impl Function {
    fn new(
        MappedFunction { function, loops, counters, machine }: &MappedFunction,
        is_rust: bool,
    ) -> Self {
        let (keeps_frames, id) =
            (is_rust && !loops.list.is_empty(), |frame: Option<ir::FrameId>| {
                frame.map(|id| id.index() as u32)
            });
        let frame = |it: &ir::Frame| {
            Frame(
                it.subprogram.name.clone(),
                store_position(it.subprogram.position),
                store_position(it.call),
                id(it.parent),
            )
        };
        let end = |it: &ir::Block| {
            End(id(it.frame), store_position(it.terminator.position), id(it.terminator.frame))
        };
        let edges = |edges: &[Edge]| edges.iter().map(|edge| edge.0).collect();
        let nodes = |nodes: &[Node]| nodes.iter().map(|node| node.0).collect();
        let call = |call: &ir::Call| {
            let callee = match &call.callee {
                Callee::Direct(symbol) => Some(symbol.clone()),
                Callee::Assembly => Some(Name::default()),
                Callee::Indirect => None,
            };
            Call(callee, call.attributes.bits(), store_position(call.position))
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
        let stored_loop = |(written, exits): (&model::Loop, &Vec<Edge>)| Loop {
            header: written.header.0,
            parent: written.parent.map(|id| id.0),
            irreducible: written.irreducible,
            statement: code(&STATEMENTS, written.statement),
            position: store_position(written.position),
            body: match written.body {
                Body::Header => StoredBody::Header,
                Body::AfterTest(block) => StoredBody::Block(block.0),
                Body::Backedge => StoredBody::Backedge,
                Body::Unknown => StoredBody::Unknown,
                Body::Never => StoredBody::Never,
            },
            exits: edges(exits),
            bound: written.bound,
            staged: written.staged.clone(),
            merged: written.is_merged,
        };
        Self {
            symbol: function.symbol.clone(),
            linkage: code(&LINKAGES, function.linkage),
            attributes: function.attributes.bits(),
            features: function.features,
            name: function.plain_name.clone(),
            position: store_position(function.position),
            blocks: function.blocks.iter().zip(&loops.innermost).map(block).collect(),
            loops: loops.list.iter().zip(&counters.exits).map(stored_loop).collect(),
            leaks: nodes(&counters.abnormal_exits),
            first_word: counters.first_word,
            counted: edges(&counters.counted),
            never_taken: edges(&counters.never_taken),
            after_tail_call: nodes(&counters.after_tail_call),
            first_record: counters.first_record,
            derived: counters.has_derived_entries,
            call_counts: counters
                .call_counts
                .iter()
                .map(|call| (call.callee, call.count))
                .collect(),
            promotable: counters.is_promotable,
            interruptible: counters.is_interruptible,
            own_copy: counters.is_own_copy,
            machine: machine.clone(),
            frames: function.frames.iter().filter(|_| keeps_frames).map(frame).collect(),
            ends: function.blocks.iter().filter(|_| keeps_frames).map(end).collect(),
        }
    }
}
