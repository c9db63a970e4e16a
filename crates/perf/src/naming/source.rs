//! Where the names of one mapped file come from.

use std::sync::Arc;

use llheat_binary::{Binary, FileOffset};
use llheat_model::names::demangle;
use smallvec::{SmallVec, smallvec};

use super::lists::SymbolList;
use crate::data::{FileKind, MappedFile, PerfData};
use crate::{Binaries, Function, Id, Kind};

/// What is known of a function, before any text is made of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Label<'a> {
    Symbol(&'a str),
    Inlined(&'a str),
    Stub(&'a str),
    /// The link address at which a function without a symbol begins.
    Start(u64),
    /// An address in no known function.
    Address(u64),
    /// Only the file is known, and its addresses would mean nothing to a reader.
    Somewhere,
}

pub struct Source {
    file_name: Arc<str>,
    kind: FileKind,
    names: Names,
}

enum Names {
    Binary(Arc<Binary>),
    List(SymbolList),
    /// With the reason, if there should have been some.
    None(Option<String>),
}

impl Source {
    pub fn open(id: Id<MappedFile>, recording: &PerfData, binaries: &mut Binaries) -> Self {
        let file = &recording.files[id];
        let list = |list: Option<SymbolList>, problem: &str| {
            list.map_or_else(|| Names::None(Some(problem.into())), Names::List)
        };
        let names = match (binaries.open(id, file), file.kind) {
            (Some(Ok(binary)), _) => Names::Binary(binary.clone()),
            (Some(Err(why)), _) => Names::None(Some(why.to_string())),
            (None, FileKind::Kernel) => list(
                SymbolList::of_kernel(file, recording, &binaries.search),
                "the symbols of the kernel that ran are not to be had",
            ),
            (None, FileKind::Generated(pid)) => {
                SymbolList::of_generated_code(pid, recording, binaries)
                    .map_or_else(|why| Names::None(Some(why)), Names::List)
            }
            (None, _) => Names::None(None),
        };
        let file_name = file.path.file_name().unwrap_or_default().to_string_lossy().into();
        Self { file_name, kind: file.kind, names }
    }

    pub fn binary(&self) -> Option<&Binary> {
        if let Names::Binary(binary) = &self.names { Some(binary) } else { None }
    }

    pub fn problem(&self) -> Option<&str> {
        if let Names::None(problem) = &self.names { problem.as_deref() } else { None }
    }

    pub fn notes(&self) -> Vec<String> {
        self.binary().map(Binary::warnings).unwrap_or_default()
    }

    /// Innermost first, and never none.
    pub fn labels(&self, offset: u64, inline_frames: bool) -> SmallVec<[Label<'_>; 1]> {
        let binary = match &self.names {
            Names::Binary(binary) => binary,
            Names::List(list) => {
                return smallvec![list.at(offset).map_or(Label::Somewhere, Label::Symbol)];
            }
            Names::None(_) if self.kind == FileKind::Binary => {
                return smallvec![Label::Address(offset)];
            }
            Names::None(_) => return smallvec![Label::Somewhere],
        };
        let Some(address) = binary.link_address(FileOffset(offset)) else {
            return smallvec![Label::Address(offset)];
        };
        let mut names: Vec<_> =
            if inline_frames { binary.routines(address).collect() } else { Vec::new() };
        let outermost = names.pop().flatten().map(Label::Symbol);
        let mut labels: SmallVec<_> = names.into_iter().flatten().map(Label::Inlined).collect();
        labels.push(match binary.function_at(address) {
            Some(function) => match function.symbol {
                Some(symbol) if function.is_stub => Label::Stub(symbol),
                Some(symbol) => Label::Symbol(symbol),
                None => outermost.unwrap_or(Label::Start(function.addresses.start.0)),
            },
            None => outermost.unwrap_or(Label::Address(address.0)),
        });
        labels
    }

    pub fn function(&self, label: Label) -> Function {
        let (name, kind) = match label {
            Label::Symbol(symbol) => (demangle(symbol), Kind::Named),
            Label::Inlined(symbol) => (demangle(symbol), Kind::Inlined),
            Label::Stub(symbol) => (demangle(symbol) + "@plt", Kind::Named),
            Label::Start(address) | Label::Address(address) => {
                (format!("{}+{address:#x}", self.file_name), Kind::Unnamed)
            }
            Label::Somewhere => (self.file_name.to_string(), Kind::Unnamed),
        };
        Function { binary: Some(self.file_name.clone()), ..Function::new(&name, kind) }
    }
}
