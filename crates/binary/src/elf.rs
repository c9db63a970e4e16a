//! One ELF file in memory: its segments, sections and build id.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian as LE, Pod};
use rustc_hash::FxHashMap;

use crate::{Bytes, FileOffset, LinkAddress, OpenError};

/// A linker makes about four.
const MAX_SEGMENTS: usize = 1024;
/// Of a section. No name that is looked for is nearly as long.
const MAX_NAME_BYTES: usize = 64;
/// The build id is among the first few notes of its section or segment.
const MAX_NOTES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    AArch64,
    /// Symbols and lines can be read, but no machine code.
    Other,
}

struct Segment {
    offset: u64,
    address: u64,
    size: u64,
}

#[derive(Clone)]
pub struct ElfSection {
    pub name: String,
    pub addresses: Range<u64>,
    pub executable: bool,
    pub entry_size: u64,
    /// The section with this one's strings or symbols.
    pub link: usize,
    compressed: bool,
    /// `None` where only the header is left, as for the code in a separate debug file.
    pub stored: Option<Bytes>,
}

impl ElfSection {
    /// The section as a table; empty if it is none.
    pub fn entries<T: Pod>(&self) -> &[T] {
        let bytes = self.stored.as_deref().unwrap_or_default();
        object::slice_from_all_bytes(bytes).unwrap_or_default()
    }

    /// The contents, unpacked anew at each call if they are compressed.
    pub fn contents(&self) -> Option<Bytes> {
        let stored = self.stored.as_ref()?;
        if self.compressed { stored.unpacked() } else { Some(stored.clone()) }
    }
}

pub struct Elf {
    pub path: PathBuf,
    pub bytes: Bytes,
    pub architecture: Architecture,
    pub build_id: Option<Vec<u8>>,
    segments: Vec<Segment>,
    pub sections: Vec<ElfSection>,
    /// The first of each name whose contents are in the file.
    by_name: FxHashMap<String, usize>,
    /// Those of machine code, by address.
    code_sections: Vec<usize>,
}

impl Elf {
    pub fn open(path: &Path) -> Result<Self, OpenError> {
        let bytes = Bytes::of_file(path).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => OpenError::Missing { path: path.into() },
            _ => OpenError::Unreadable { path: path.into(), cause },
        })?;
        let malformed = |cause| OpenError::Malformed { path: path.into(), cause };
        let file = Self::parse(path, &bytes).map_err(|cause| malformed(cause.to_string()))?;
        if file.segments.len() > MAX_SEGMENTS {
            return Err(malformed(format!("it has over {MAX_SEGMENTS} segments")));
        }
        Ok(file)
    }

    fn parse(path: &Path, bytes: &Bytes) -> object::Result<Self> {
        let data = &**bytes;
        let header = FileHeader64::<LE>::parse(data)?;
        header.endian()?;
        let architecture = match header.e_machine(LE) {
            elf::EM_X86_64 => Architecture::X86_64,
            elf::EM_AARCH64 => Architecture::AArch64,
            _ => Architecture::Other,
        };
        let loaded = header.program_headers(LE, data)?.iter();
        let segments = loaded.filter(|it| it.p_type(LE) == elf::PT_LOAD).map(|it| Segment {
            offset: it.p_offset(LE),
            address: it.p_vaddr(LE),
            size: it.p_filesz(LE),
        });
        let sections = sections(header, bytes)?;
        let stored = sections.iter().enumerate().filter(|(_, it)| it.stored.is_some());
        let by_name = stored.rev().map(|(at, it)| (it.name.clone(), at)).collect();
        let is_code = |&at: &usize| sections[at].executable && !sections[at].addresses.is_empty();
        let mut code_sections: Vec<usize> = (0..sections.len()).filter(is_code).collect();
        code_sections.sort_by_key(|&at| sections[at].addresses.start);
        Ok(Self {
            path: path.into(),
            bytes: bytes.clone(),
            architecture,
            build_id: build_id(header, data),
            segments: segments.collect(),
            sections,
            by_name,
            code_sections,
        })
    }

    /// The section of this name, if its contents are in the file.
    pub fn section(&self, name: &str) -> Option<&ElfSection> {
        self.by_name.get(name).map(|&at| &self.sections[at])
    }

    /// The section of machine code that holds an address.
    pub fn code_section(&self, address: u64) -> Option<&ElfSection> {
        let starts_before = |&at: &usize| self.sections[at].addresses.start <= address;
        let at = self.code_sections[..self.code_sections.partition_point(starts_before)].last()?;
        Some(&self.sections[*at]).filter(|section| section.addresses.contains(&address))
    }

    /// The string at an offset in the string table with this index.
    pub fn string(&self, table: usize, offset: u32) -> Option<&str> {
        let rest = self.sections.get(table)?.stored.as_ref()?.get(offset as usize..)?;
        str::from_utf8(&rest[..memchr::memchr(0, rest)?]).ok().filter(|name| !name.is_empty())
    }

    pub fn link_address(&self, FileOffset(offset): FileOffset) -> Option<LinkAddress> {
        self.segments.iter().find_map(|segment| {
            let inside = offset.checked_sub(segment.offset).filter(|&at| at < segment.size)?;
            segment.address.checked_add(inside).map(LinkAddress)
        })
    }

    /// The bytes that are loaded at these addresses.
    pub fn loaded(&self, addresses: Range<u64>) -> Option<&[u8]> {
        let size = addresses.end.checked_sub(addresses.start)?;
        self.segments.iter().find_map(|segment| {
            let inside = addresses.start.checked_sub(segment.address)?;
            inside.checked_add(size).filter(|&end| end <= segment.size)?;
            let start = segment.offset.checked_add(inside)?;
            self.bytes.get(start as usize..)?.get(..size as usize)
        })
    }
}

fn sections(header: &FileHeader64<LE>, bytes: &Bytes) -> object::Result<Vec<ElfSection>> {
    let headers = header.section_headers(LE, &**bytes)?;
    let names = header.shstrndx(LE, &**bytes).ok().and_then(|at| headers.get(at as usize));
    let names = names.map_or(Ok(&[][..]), |names| names.data(LE, &**bytes))?;
    let name = |offset: u32| {
        let rest = names.get(offset as usize..).unwrap_or_default();
        let length = rest.iter().take(MAX_NAME_BYTES).take_while(|&&byte| byte != 0).count();
        String::from_utf8_lossy(&rest[..length]).into()
    };
    let sections = headers.iter().map(|it| ElfSection {
        name: name(it.sh_name(LE)),
        addresses: it.sh_addr(LE)..it.sh_addr(LE).saturating_add(it.sh_size(LE)),
        executable: it.sh_flags(LE).contains(elf::SHF_EXECINSTR),
        entry_size: it.sh_entsize(LE),
        link: it.sh_link(LE) as usize,
        compressed: it.sh_flags(LE).contains(elf::SHF_COMPRESSED),
        stored: it.file_range(LE).and_then(|(start, size)| bytes.part(start, size)),
    });
    Ok(sections.collect())
}

fn build_id(header: &FileHeader64<LE>, data: &[u8]) -> Option<Vec<u8>> {
    let (sections, segments) =
        (header.section_headers(LE, data).ok()?, header.program_headers(LE, data).ok()?);
    let in_sections = sections.iter().filter_map(|section| section.notes(LE, data).ok()?);
    let in_segments = segments.iter().filter_map(|segment| segment.notes(LE, data).ok()?);
    in_sections
        .chain(in_segments)
        .flat_map(|notes| notes.map_while(Result::ok).take(MAX_NOTES))
        .find(|note| note.name() == elf::ELF_NOTE_GNU && note.n_type(LE) == elf::NT_GNU_BUILD_ID)
        .map(|note| note.desc().to_vec())
}
