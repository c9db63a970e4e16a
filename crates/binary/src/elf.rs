//! One ELF file in memory: its segments, sections and build id.

use std::fs::{self, File};
use std::io;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::{Decompress, FlushDecompress, Status};
use memmap2::Mmap;
use object::elf::{self, CompressionHeader64, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian as LE, Pod};

use crate::{FileOffset, LinkAddress, OpenError};

/// Debug information shrinks some fivefold, and zlib can do no better than about a thousandfold.
const MAX_COMPRESSION_RATIO: u64 = 1100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    AArch64,
    /// Symbols and lines can be read, but no machine code.
    Other,
}

/// Bytes that keep their file open, and are cheap to clone.
#[derive(Clone)]
pub struct Bytes {
    store: Arc<Store>,
    range: Range<usize>,
}

enum Store {
    Mapped(Mmap),
    Unpacked(Vec<u8>),
}

impl Bytes {
    fn part(&self, start: u64, size: u64) -> Option<Self> {
        let end = start.checked_add(size).filter(|&end| end <= self.range.len() as u64)?;
        let range = self.range.start + start as usize..self.range.start + end as usize;
        Some(Self { store: self.store.clone(), range })
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &*self.store {
            Store::Mapped(all) => &all[self.range.clone()],
            Store::Unpacked(all) => &all[self.range.clone()],
        }
    }
}

struct Segment {
    offset: u64,
    address: u64,
    size: u64,
}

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
        if !self.compressed {
            return Some(stored.clone());
        }
        let (header, packed) = object::from_bytes::<CompressionHeader64<LE>>(stored).ok()?;
        let size = header.ch_size.get(LE);
        if size / MAX_COMPRESSION_RATIO > packed.len() as u64 {
            return None;
        }
        let mut plain = Vec::new();
        plain.try_reserve_exact(size as usize).ok()?;
        match header.ch_type.get(LE) {
            elf::ELFCOMPRESS_ZLIB => {
                let status = Decompress::new(true).decompress_vec(
                    packed,
                    &mut plain,
                    FlushDecompress::Finish,
                );
                status.ok().filter(|&status| status == Status::StreamEnd)?;
            }
            elf::ELFCOMPRESS_ZSTD => {
                zstd::bulk::Decompressor::new()
                    .ok()?
                    .decompress_to_buffer(packed, &mut plain)
                    .ok()?;
            }
            _ => return None,
        }
        Some(Bytes { range: 0..plain.len(), store: Arc::new(Store::Unpacked(plain)) })
    }
}

pub struct Elf {
    pub path: PathBuf,
    pub bytes: Bytes,
    pub architecture: Architecture,
    pub build_id: Option<Vec<u8>>,
    segments: Vec<Segment>,
    pub sections: Vec<ElfSection>,
}

impl Elf {
    pub fn open(path: &Path) -> Result<Self, OpenError> {
        let mapped = map(path).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => OpenError::Missing { path: path.into() },
            _ => OpenError::Unreadable { path: path.into(), cause },
        })?;
        let bytes = Bytes { range: 0..mapped.len(), store: Arc::new(Store::Mapped(mapped)) };
        Self::parse(path, &bytes)
            .map_err(|cause| OpenError::Malformed { path: path.into(), cause: cause.to_string() })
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
        let table = header.sections(LE, data)?;
        let sections = table.iter().map(|it| ElfSection {
            name: String::from_utf8_lossy(table.section_name(LE, it).unwrap_or_default()).into(),
            addresses: it.sh_addr(LE)..it.sh_addr(LE).saturating_add(it.sh_size(LE)),
            executable: it.sh_flags(LE).contains(elf::SHF_EXECINSTR),
            entry_size: it.sh_entsize(LE),
            link: it.sh_link(LE) as usize,
            compressed: it.sh_flags(LE).contains(elf::SHF_COMPRESSED),
            stored: it.file_range(LE).and_then(|(start, size)| bytes.part(start, size)),
        });
        Ok(Self {
            path: path.into(),
            bytes: bytes.clone(),
            architecture,
            build_id: build_id(header, data),
            segments: segments.collect(),
            sections: sections.collect(),
        })
    }

    /// The section of this name, if its contents are in the file.
    pub fn section(&self, name: &str) -> Option<&ElfSection> {
        self.sections.iter().find(|section| section.name == name && section.stored.is_some())
    }

    /// The section of machine code that holds an address.
    pub fn code_section(&self, address: u64) -> Option<&ElfSection> {
        self.sections.iter().find(|it| it.executable && it.addresses.contains(&address))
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

#[allow(unsafe_code)]
fn map(path: &Path) -> io::Result<Mmap> {
    // Opening a named pipe would wait for a writer.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is no ordinary file"));
    }
    // A compiler's libraries are hundreds of megabytes, of which a profile touches a few pages.
    // SAFETY: the bytes must not change while they are mapped. Linkers and package managers replace
    // a file instead of writing into it, since the loader maps it in the same way.
    unsafe { Mmap::map(&File::open(path)?) }
}

fn build_id(header: &FileHeader64<LE>, data: &[u8]) -> Option<Vec<u8>> {
    let (sections, segments) =
        (header.section_headers(LE, data).ok()?, header.program_headers(LE, data).ok()?);
    let in_sections = sections.iter().filter_map(|section| section.notes(LE, data).ok()?);
    let in_segments = segments.iter().filter_map(|segment| segment.notes(LE, data).ok()?);
    in_sections
        .chain(in_segments)
        .flat_map(|notes| notes.map_while(Result::ok))
        .find(|note| note.name() == elf::ELF_NOTE_GNU && note.n_type(LE) == elf::NT_GNU_BUILD_ID)
        .map(|note| note.desc().to_vec())
}
