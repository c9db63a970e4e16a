//! Looks up the metadata of one function, above all its source positions.

use rustc_hash::FxHashMap;

use super::error::Fault;
use super::lexer::{self, Lexer, Token};
use super::metadata::{Metadata, Reference};
use super::node::{self, fields};
use crate::budget::Account;
use crate::frames::{DebugInfo, NodeNumber, Place};
use crate::{FileId, Name, Position, Subprogram};

pub(super) struct Places<'a> {
    metadata: &'a Metadata<'a>,
    account: &'a Account<'a>,
    /// The file and discriminator of each scope that has been looked up.
    scopes: FxHashMap<u32, (Option<FileId>, u32)>,
}

struct Location {
    line: u32,
    column: u32,
    scope: u32,
    inlined_at: Option<u32>,
}

impl Location {
    fn as_printed(mut node: Lexer) -> Option<Self> {
        let line = node.number_after(b" !DILocation(line: ")?;
        let column = node.number_after(b", column: ").unwrap_or(0);
        let scope = node.number_after(b", scope: !")?;
        let inlined_at = node.number_after(b", inlinedAt: !");
        node.skip(b")").then_some(Self { line, column, scope, inlined_at })
    }

    fn by_fields(node: Lexer, id: u32) -> Option<Self> {
        let (kind, fields) = fields(node);
        let (mut line, mut column, mut scope, mut inlined_at) = (0, 0, None, None);
        match kind {
            b"DILocation" => {}
            b"DISubprogram" => scope = Some(id),
            _ => return None,
        }
        for (name, value) in fields {
            match (name, value) {
                (b"line", Token::Word(digits)) => line = lexer::number(digits).unwrap_or(0),
                (b"column", Token::Word(digits)) => column = lexer::number(digits).unwrap_or(0),
                (b"scope", Token::Metadata(digits)) => scope = scope.or(lexer::number(digits)),
                (b"inlinedAt", Token::Metadata(digits)) => inlined_at = lexer::number(digits),
                _ => {}
            }
        }
        Some(Self { line, column, scope: scope?, inlined_at })
    }
}

impl<'a> Places<'a> {
    pub fn new(metadata: &'a Metadata<'a>, account: &'a Account<'a>) -> Self {
        Self { metadata, account, scopes: FxHashMap::default() }
    }

    pub fn node(&self, reference: Reference) -> Result<Lexer<'a>, Fault> {
        self.metadata.node(reference, self.account)
    }

    /// What a `DILocation` or a `DISubprogram` says; nothing for other nodes.
    pub fn place(&mut self, reference: Reference) -> Result<Place, Fault> {
        let node = self.node(reference)?;
        let Some(Location { line, column, scope, inlined_at }) =
            Location::as_printed(node.clone()).or_else(|| Location::by_fields(node, reference.id))
        else {
            return Ok(Place::default());
        };
        let (file, discriminator) = self.scope(Reference { id: scope, ..reference })?;
        let position = file.filter(|_| line != 0).map(|file| Position { file, line, column });
        Ok(Place { position, discriminator, scope, inlined_at })
    }

    fn scope(&mut self, scope: Reference) -> Result<(Option<FileId>, u32), Fault> {
        if let Some(&known) = self.scopes.get(&scope.id) {
            return Ok(known);
        }
        let node = self.node(scope)?;
        let mut block = node.clone();
        let printed = block
            .number_after(b" distinct !DILexicalBlock(scope: !")
            .and_then(|_| block.number_after(b", file: !"));
        if let Some(file) =
            printed.and_then(|id| self.metadata.file(id)).filter(|_| block.skip(b","))
        {
            return Ok(*self.scopes.entry(scope.id).or_insert((Some(file), 0)));
        }
        let (kind, mut fields) = fields(node);
        let (mut file, mut discriminator) = (None, 0);
        while let Some(field) =
            fields.next().filter(|_| file.is_none() || kind == b"DILexicalBlockFile")
        {
            match field {
                (b"file", Token::Metadata(digits)) => {
                    file = lexer::number(digits).and_then(|id| self.metadata.file(id));
                }
                (b"discriminator", Token::Word(digits)) => {
                    discriminator = lexer::number(digits).unwrap_or(0);
                }
                _ => {}
            }
        }
        self.scopes.insert(scope.id, (file, discriminator));
        Ok((file, discriminator))
    }

    /// One of the names of a `DISubprogram`.
    pub fn name(&self, subprogram: NodeNumber, wanted: &[u8]) -> Option<Name> {
        fields(self.node(inner(subprogram)).ok()?).1.find_map(|field| match field {
            (key, Token::Text(name)) if key == wanted => Some(lexer::unescape(name)),
            _ => None,
        })
    }

    /// The first location in an `!llvm.loop`.
    pub fn loop_start(&mut self, reference: Reference) -> Result<Place, Fault> {
        for id in node::elements(self.node(reference)?) {
            let place = self.place(Reference { id, ..reference })?;
            if place.position.is_some() {
                return Ok(place);
            }
        }
        Ok(Place::default())
    }
}

/// A node that only other nodes refer to. If it is missing, the chain ends there without an error.
fn inner(id: NodeNumber) -> Reference {
    Reference { id, offset: 0 }
}

impl DebugInfo for Places<'_> {
    fn location(&mut self, node: NodeNumber) -> Option<Place> {
        self.place(inner(node)).ok()
    }

    fn outer_scope(&self, node: NodeNumber) -> Option<NodeNumber> {
        let (b"DILexicalBlock" | b"DILexicalBlockFile", mut fields) =
            fields(self.node(inner(node)).ok()?)
        else {
            return None;
        };
        fields.find_map(|field| match field {
            (b"scope", Token::Metadata(digits)) => lexer::number(digits),
            _ => None,
        })
    }

    fn subprogram(&mut self, node: NodeNumber) -> Option<Subprogram> {
        let name = self.name(node, b"linkageName").or_else(|| self.name(node, b"name"));
        Some(Subprogram { name: name.unwrap_or_default(), position: self.location(node)?.position })
    }
}
