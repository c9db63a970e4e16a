//! Finds the bitcode in whatever holds it: a plain file, a native object or executable, an archive
//! or a universal binary. The kind is told from the content.

mod archive;
mod native;

use rayon::prelude::*;

use crate::bitcode::{self, Error, ErrorKind};
use crate::budget::Budget;
use crate::{Detail, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// With or without the wrapper header. LTO objects are this.
    Bitcode,
    /// An ELF, Mach-O or COFF object, library or executable, which may have bitcode in a section.
    Native,
    /// Also a Rust `rlib`.
    Archive,
    /// An archive that holds only the paths of its members.
    ThinArchive,
    /// Apple's bundle of one file for each architecture.
    Universal,
}

/// One finding. A file or member with several modules gives several.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// The name in the archive. In a universal binary it starts with the architecture, as in
    /// `arm64` or `arm64/main.o`.
    pub member: Option<String>,
    pub content: Result<Content, Error>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Module(Module),
    /// A sound native file that was built without bitcode, or a member that is no object at all.
    NoBitcode,
    /// A thin archive's member. [`Part::member`] is its path, from the archive's folder.
    Elsewhere,
}

/// A stretch of the input that is still to be read.
struct Piece<'a> {
    member: Option<String>,
    start: usize,
    bytes: &'a [u8],
}

/// A piece, or what is already known in its place.
type Pending<'a> = Result<Piece<'a>, Box<Part>>;

/// A file's first kilobyte is enough.
pub fn sniff(head: &[u8]) -> Option<Kind> {
    match head {
        _ if bitcode::has_magic(head) => Some(Kind::Bitcode),
        _ if head.starts_with(b"!<arch>\n") => Some(Kind::Archive),
        _ if head.starts_with(b"!<thin>\n") => Some(Kind::ThinArchive),
        _ if archive::is_universal(head) => Some(Kind::Universal),
        _ if native::has_magic(head) => Some(Kind::Native),
        _ => None,
    }
}

/// The parts come in the order of the file, and a bad one costs no other. Only an archive without
/// members gives none. The offsets in errors count from the start of `bytes`.
pub fn read(bytes: &[u8], detail: Detail) -> Vec<Part> {
    let whole = Piece { member: None, start: 0, bytes };
    let slices = match sniff(bytes) {
        Some(Kind::Universal) => archive::architectures(&whole),
        _ => vec![Ok(whole)],
    };
    let members = slices.into_iter().flat_map(|slice| match slice {
        Ok(piece) if matches!(sniff(piece.bytes), Some(Kind::Archive | Kind::ThinArchive)) => {
            archive::members(&piece)
        }
        other => vec![other],
    });
    let members: Vec<_> = members.collect();
    let budget = Budget::for_file(bytes);
    let read = |member: Pending| {
        member.map_or_else(|part| vec![*part], |piece| piece.read(detail, &budget))
    };
    members.into_par_iter().flat_map_iter(read).collect()
}

impl Piece<'_> {
    fn read(&self, detail: Detail, budget: &Budget) -> Vec<Part> {
        let modules = match sniff(self.bytes) {
            Some(Kind::Bitcode) => bitcode::read_all(self.bytes, detail, budget),
            Some(Kind::Native) => native::read(self.bytes, detail, budget),
            Some(_) => {
                vec![Err(Error::new(ErrorKind::Unsupported, 0, "a nested archive is not read"))]
            }
            None if self.member.is_some() => Vec::new(),
            None => {
                let message = "this is not LLVM bitcode, an object file or an archive";
                vec![Err(Error::new(ErrorKind::NotBitcode, 0, message))]
            }
        };
        if modules.is_empty() {
            return vec![self.part(Ok(Content::NoBitcode))];
        }
        modules.into_iter().map(|module| self.part(module.map(Content::Module))).collect()
    }

    fn part(&self, content: Result<Content, Error>) -> Part {
        let content = content.map_err(|error| error.within(self.start));
        Part { member: self.member.clone(), content }
    }
}
