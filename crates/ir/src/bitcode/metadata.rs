//! The table of metadata: the module's, and then a function's own. Of most nodes we keep only
//! their place in the numbering.

use super::bits::Bits;
use super::codes::MetadataCode as Code;
use super::cursor::{ALL, BlockInfo, Record, Span, item};
use super::error::{BitOffset, Paid, Result};
use super::globals::slice;
use super::values::{Constant, ValueId, Values};
use crate::budget::Account;
use crate::frames::{DebugInfo, NodeNumber, Place};
use crate::{Cutoff, FileId, Frame, Position, SourceFile, Subprogram};

/// A node's place in the table plus one, or 0 for none. Most records refer to nodes this way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct NodeId(u32);

#[derive(Clone, Copy)]
enum Node {
    /// An index into the strings.
    Text(u32),
    Value(u32),
    /// A range of the elements.
    Tuple(u32, u32),
    File(FileId),
    Subprogram {
        file: NodeId,
        line: u32,
        name: NodeId,
        linkage_name: NodeId,
    },
    Scope {
        file: NodeId,
        outer: NodeId,
        discriminator: u32,
    },
    Location(Location),
    Other,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: NodeId,
    pub inlined_at: NodeId,
}

#[derive(Default)]
pub(super) struct Metadata<'a> {
    outer: Option<&'a Metadata<'a>>,
    /// How many nodes and files the outer table has.
    first: u32,
    first_file: u32,
    nodes: Vec<Node>,
    strings: Vec<&'a [u8]>,
    elements: Vec<NodeId>,
    /// In the order of their nodes. Until [`super::files`] sorts them, a [`FileId`] counts through
    /// the outer table's and then these.
    pub files: Vec<SourceFile>,
}

impl NodeId {
    pub fn nullable(operand: u64) -> Self {
        Self(u32::try_from(operand).unwrap_or(u32::MAX))
    }

    /// For the few operands that cannot be null, and count from 0.
    pub fn required(operand: u64) -> Self {
        Self::nullable(operand.saturating_add(1))
    }
}

impl<'a> Metadata<'a> {
    pub fn inside(outer: &'a Metadata<'a>) -> Self {
        let (first, first_file) = (outer.nodes.len() as u32, outer.files.len() as u32);
        Self { outer: Some(outer), first, first_file, ..Self::default() }
    }

    pub fn read(&mut self, block: Span<'a>, info: &BlockInfo, account: &Account) -> Result<()> {
        let wanted = |code| match code {
            Code::TUPLE | Code::DISTINCT_TUPLE => ALL,
            Code::SUBPROGRAM => 6,
            Code::LOCATION | Code::FILE => 5,
            Code::LEXICAL_BLOCK_FILE => 4,
            Code::LEXICAL_BLOCK => 3,
            Code::VALUE | Code::STRINGS => 2,
            _ => 0,
        };
        block.records(info, wanted, |record| {
            let number = |index| record.get(index).map(|operand| operand as u32);
            let node = |index| record.get(index).map(NodeId::nullable);
            let node = match record.code {
                Code::STRINGS => return self.read_strings(&record),
                Code::NAME | Code::NAMED_TUPLE | Code::KIND | Code::GLOBAL_ATTACHMENT => {
                    return Ok(());
                }
                Code::INDEX | Code::INDEX_OFFSET => return Ok(()),
                Code::VALUE => Node::Value(number(1)?),
                Code::TUPLE | Code::DISTINCT_TUPLE => {
                    account.spend(record.operands.len() * size_of::<NodeId>()).at(record.at)?;
                    let start = self.elements.len() as u32;
                    self.elements.extend(record.operands.iter().map(|&id| NodeId::nullable(id)));
                    Node::Tuple(start, self.elements.len() as u32)
                }
                Code::FILE => {
                    // Strings come before all nodes.
                    let [name, directory] = [node(1)?, node(2)?].map(|id| self.text(id));
                    let (name, directory) = (name.unwrap_or(&[]), directory.unwrap_or(&[]));
                    account
                        .spend(size_of::<SourceFile>() + name.len() + directory.len())
                        .at(record.at)?;
                    let [name, directory] = [name, directory].map(String::from_utf8_lossy);
                    let checksum =
                        node(4).ok().and_then(|id| crate::parse_checksum(self.text(id)?));
                    self.files.push(SourceFile {
                        directory: directory.into(),
                        name: name.into(),
                        checksum,
                    });
                    Node::File(FileId(self.first_file + self.files.len() as u32 - 1))
                }
                Code::SUBPROGRAM => Node::Subprogram {
                    name: node(2)?,
                    linkage_name: node(3)?,
                    file: node(4)?,
                    line: number(5)?,
                },
                Code::LEXICAL_BLOCK => {
                    Node::Scope { outer: node(1)?, file: node(2)?, discriminator: 0 }
                }
                Code::LEXICAL_BLOCK_FILE => {
                    Node::Scope { outer: node(1)?, file: node(2)?, discriminator: number(3)? }
                }
                Code::LOCATION => Node::Location(Location {
                    line: number(1)?,
                    column: number(2)?,
                    scope: NodeId::required(record.get(3)?),
                    inlined_at: node(4)?,
                }),
                code if code.is_debug_node() => Node::Other,
                code => return Err(record.at.unknown("metadata record", code.0)),
            };
            self.nodes.push(node);
            Ok(())
        })
    }

    /// The blob holds all lengths, and then all characters.
    fn read_strings(&mut self, record: &Record<'a, '_, Code>) -> Result<()> {
        let damaged = || record.at.damaged("the metadata strings do not fit their record");
        let (count, mut start) = (record.get(0)?, record.get(1)?);
        let mut lengths = Bits::new(slice(record.blob, 0, start).ok_or_else(damaged)?, 0);
        for _ in 0..count {
            let length = lengths.variable(6);
            let text = slice(record.blob, start, length).filter(|_| lengths.at <= lengths.end());
            self.nodes.push(Node::Text(self.strings.len() as u32));
            self.strings.push(text.ok_or_else(damaged)?);
            start += length;
        }
        Ok(())
    }

    /// A node, and the table that holds its parts.
    #[inline]
    fn find(&self, id: NodeId) -> Option<(Node, &Self)> {
        let index = id.0.checked_sub(1)?;
        let table = if index < self.first { self.outer? } else { self };
        Some((*item(&table.nodes, (index - table.first).into())?, table))
    }

    /// Fails for a reference past the table's end.
    #[inline]
    pub fn check(&self, id: NodeId, at: BitOffset) -> Result<NodeId> {
        if id.0 as usize > self.first as usize + self.nodes.len() {
            return Err(at.damaged(format!("metadata node {} is never defined", id.0 - 1)));
        }
        Ok(id)
    }

    pub fn text(&self, id: NodeId) -> Option<&'a [u8]> {
        let (Node::Text(index), table) = self.find(id)? else { return None };
        item(&table.strings, index.into()).copied()
    }

    pub fn value(&self, id: NodeId) -> Option<ValueId> {
        let (Node::Value(value), _) = self.find(id)? else { return None };
        Some(ValueId(value.into()))
    }

    /// Empty for other kinds of node.
    pub fn tuple(&self, id: NodeId) -> &[NodeId] {
        let Some((Node::Tuple(start, end), table)) = self.find(id) else { return &[] };
        table.elements.get(start as usize..end as usize).unwrap_or_default()
    }

    /// What a `DILocation` or a `DISubprogram` says; nothing for other nodes.
    pub fn place(&self, id: NodeId) -> Place {
        match self.find(id) {
            Some((Node::Location(location), _)) => self.resolve(location),
            Some((Node::Subprogram { line, .. }, _)) => {
                self.resolve(Location { line, scope: id, ..Location::default() })
            }
            _ => Place::default(),
        }
    }

    #[inline]
    pub fn resolve(&self, Location { line, column, scope, inlined_at }: Location) -> Place {
        let (file, discriminator) = match self.find(scope) {
            Some((Node::Subprogram { file, .. }, _)) => (file, 0),
            Some((Node::Scope { file, discriminator, .. }, _)) => (file, discriminator),
            _ => return Place::default(),
        };
        let position = match self.find(file) {
            Some((Node::File(file), _)) if line != 0 => Some(Position { file, line, column }),
            _ => None,
        };
        let inlined_at = Some(inlined_at.0).filter(|&node| node != 0);
        Place { position, discriminator, scope: scope.0, inlined_at }
    }

    pub fn plain_name(&self, subprogram: NodeId) -> Option<&'a [u8]> {
        let (Node::Subprogram { name, .. }, _) = self.find(subprogram)? else { return None };
        self.text(name)
    }

    pub fn cutoffs(&self, list: NodeId, values: &Values) -> Vec<Cutoff> {
        let numbers = |&entry| self.tuple(entry).iter().map_while(|&id| self.count(id, values));
        self.tuple(list).iter().map(numbers).filter_map(Cutoff::of).collect()
    }

    /// The value in the first tuple that starts with `name`.
    pub fn summary_field(&self, name: &[u8]) -> Option<NodeId> {
        (1..=self.nodes.len() as u32).find_map(|id| match *self.tuple(NodeId(id)) {
            [key, value, ..] if self.text(key)? == name => Some(value),
            _ => None,
        })
    }

    /// Unsigned, although it is stored as signed.
    pub fn count(&self, node: NodeId, values: &Values) -> Option<u64> {
        match values.constant(self.value(node)?) {
            Constant::Integer { value, width: 32 } => Some((value as u32).into()),
            Constant::Integer { value, width: 64 } => Some(value as u64),
            _ => None,
        }
    }
}

/// Follows chains of nodes, and pays for each link.
pub(super) struct Chains<'r>(pub &'r Metadata<'r>, pub &'r Account<'r>);

impl DebugInfo for Chains<'_> {
    fn location(&mut self, node: NodeNumber) -> Option<Place> {
        let Self(metadata, account) = self;
        account.spend(size_of::<Frame>()).ok()?;
        Some(metadata.place(NodeId(node)))
    }

    fn outer_scope(&self, node: NodeNumber) -> Option<NodeNumber> {
        let Self(metadata, account) = self;
        account.spend(size_of::<NodeId>()).ok()?;
        let (Node::Scope { outer, .. }, _) = metadata.find(NodeId(node))? else { return None };
        Some(outer.0)
    }

    fn subprogram(&mut self, node: NodeNumber) -> Option<Subprogram> {
        let Self(metadata, account) = self;
        let (Node::Subprogram { name, linkage_name, .. }, _) = metadata.find(NodeId(node))? else {
            return None;
        };
        let name = metadata.text(linkage_name).or(metadata.text(name)).unwrap_or_default();
        account.spend(size_of::<Subprogram>() + name.len()).ok()?;
        let position = metadata.place(NodeId(node)).position;
        Some(Subprogram { name: crate::name_from_bytes(name), position })
    }
}
