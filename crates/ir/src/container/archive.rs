//! Splits archives and universal binaries into their members.

use object::read::archive::{ArchiveFile, ArchiveMember, ArchiveOffset};
use object::read::macho::{FatArch, MachOFatFile};
use object::{Architecture, macho};

use super::{Content, Part, Pending, Piece};
use crate::bitcode::limits::{MAX_ARCHITECTURES, MAX_FALSE_HEADERS, MAX_MEMBER_NAME_BYTES};
use crate::bitcode::{Error, ErrorKind};

const HEADER_BYTES: usize = 60;
const HEADER_END: &[u8] = b"`\n";

pub(super) fn members<'a>(whole: &Piece<'a>) -> Vec<Pending<'a>> {
    let archive = match ArchiveFile::parse(whole.bytes) {
        Ok(archive) => archive,
        Err(error) => return vec![whole.damaged(0, "archive", error)],
    };
    let mut found = Vec::new();
    let mut end = 0;
    for member in archive.members() {
        match member {
            Ok(member) => found.push(whole.member(&member, &mut end)),
            Err(error) => found.push(whole.damaged(end, "archive", error)),
        }
        if matches!(found.last(), Some(Err(part)) if part.content.is_err()) {
            if !archive.is_thin() {
                salvage(whole, &archive, end, &mut found);
            }
            break;
        }
    }
    found
}

/// Only a header says where the next one starts. After a bad one, we search from `end` on.
fn salvage<'a>(
    whole: &Piece<'a>,
    archive: &ArchiveFile,
    mut end: usize,
    found: &mut Vec<Pending<'a>>,
) {
    let mut misses = 0;
    for at in memchr::memmem::find_iter(whole.bytes, HEADER_END) {
        let start = (at + HEADER_END.len()).checked_sub(HEADER_BYTES);
        let Some(start) = start.filter(|&start| start >= end) else { continue };
        let member = archive.member(ArchiveOffset(start as u64)).ok();
        let member = member.filter(|member| !is_table(member.name()));
        match member.map(|member| whole.member(&member, &mut end)) {
            Some(Ok(piece)) => found.push(Ok(piece)),
            _ if misses == MAX_FALSE_HEADERS => return,
            _ => misses += 1,
        }
    }
}

/// The tables of symbols and of long names look like members.
fn is_table(name: &[u8]) -> bool {
    matches!(name, b"/" | b"//" | b"/SYM64/") || name.starts_with(b"__.SYMDEF")
}

pub(super) fn is_universal(head: &[u8]) -> bool {
    matches!(*head, [0xCA, 0xFE, 0xBA, 0xBE | 0xBF, 0, 0, 0, count, ..]
        if (1..=MAX_ARCHITECTURES).contains(&count.into()))
}

pub(super) fn architectures<'a>(whole: &Piece<'a>) -> Vec<Pending<'a>> {
    match whole.bytes.get(3) {
        Some(0xBE) => slices::<macho::FatArch32>(whole),
        _ => slices::<macho::FatArch64>(whole),
    }
}

fn slices<'a, Entry: FatArch>(whole: &Piece<'a>) -> Vec<Pending<'a>> {
    let slice = |entry: &Entry| {
        let name = match entry.architecture() {
            Architecture::Aarch64 => "arm64".into(),
            other => format!("{other:?}").to_lowercase(),
        };
        let (start, length) = entry.file_range();
        whole.inner(&name, start, length)
    };
    match MachOFatFile::<Entry>::parse(whole.bytes) {
        Ok(file) => file.arches().iter().map(slice).collect(),
        Err(error) => vec![whole.damaged(0, "universal binary", error)],
    }
}

impl<'a> Piece<'a> {
    /// Moves `end` past the member, if that is sound.
    fn member(&self, member: &ArchiveMember, end: &mut usize) -> Pending<'a> {
        if member.name().len() > MAX_MEMBER_NAME_BYTES {
            return self.damaged(*end, "archive", "a member's name is too long");
        }
        let name = String::from_utf8_lossy(member.name());
        if member.is_thin() {
            let part = Part { member: Some(name.into()), content: Ok(Content::Elsewhere) };
            return Err(part.into());
        }
        let (start, length) = member.file_range();
        self.inner(&name, start, length).inspect(|_| *end = (start + length) as usize)
    }

    fn inner(&self, name: &str, start: u64, length: u64) -> Pending<'a> {
        let member = match &self.member {
            Some(outer) => format!("{outer}/{name}"),
            None => name.into(),
        };
        let start = start.min(self.bytes.len() as u64) as usize;
        let rest = &self.bytes[start..];
        let piece = Piece { member: Some(member), start: self.start + start, bytes: rest };
        if length > rest.len() as u64 {
            let error = Error::cut_short(0, length, rest.len());
            return Err(piece.part(Err(error)).into());
        }
        Ok(Piece { bytes: &rest[..length as usize], ..piece })
    }

    fn damaged(&self, offset: usize, what: &str, reason: impl std::fmt::Display) -> Pending<'a> {
        let message = format!("the {what} is damaged or cut short: {reason}");
        Err(self.part(Err(Error::new(ErrorKind::Damaged, offset, message))).into())
    }
}
