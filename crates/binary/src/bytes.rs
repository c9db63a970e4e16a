//! The bytes of a file, mapped, or of a stream or a section, unpacked.

use std::fs::{self, File};
use std::io;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use flate2::{Decompress, FlushDecompress, Status};
use memmap2::{Mmap, MmapMut};
use object::LittleEndian as LE;
use object::elf::{self, CompressionHeader64};

/// Debug information shrinks some fivefold. Only small tables repeat themselves much more.
const MAX_COMPRESSION_RATIO: usize = 128;
const FREE_UNPACKED_BYTES: usize = 32 << 20;
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Bytes that keep their mapping alive, and are cheap to clone.
#[derive(Clone)]
pub struct Bytes {
    store: Arc<Mmap>,
    range: Range<usize>,
}

impl Bytes {
    /// For a file that is replaced when it changes, and never written into.
    #[allow(unsafe_code)]
    pub fn of_file(path: &Path) -> io::Result<Self> {
        // Opening a named pipe would wait for a writer.
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is no ordinary file"));
        }
        // A compiler's libraries are hundreds of megabytes, of which a profile touches a few pages.
        // SAFETY: the bytes must not change while they are mapped. Linkers, package managers and
        // perf's cache replace a file instead of writing into it; the loader maps it in the same way.
        let mapped = unsafe { Mmap::map(&File::open(path)?)? };
        Ok(Self { range: 0..mapped.len(), store: Arc::new(mapped) })
    }

    /// All of a long stream, which is expected to have `size` bytes.
    pub fn of_stream(mut stream: impl io::Read, size: usize) -> io::Result<Self> {
        /// What a filter on the stream looks at is then still in the cache.
        const STEP_BYTES: usize = 256 << 10;
        let (mut room, mut filled) = (fresh_memory(size + 1)?, 0);
        loop {
            if filled == room.len() {
                let mut larger = fresh_memory(2 * filled)?;
                larger[..filled].copy_from_slice(&room);
                room = larger;
            }
            let end = room.len().min(filled + STEP_BYTES);
            match stream.read(&mut room[filled..end])? {
                0 => return Ok(Self { range: 0..filled, store: Arc::new(room.make_read_only()?) }),
                length => filled += length,
            }
        }
    }

    pub(crate) fn part(&self, start: u64, size: u64) -> Option<Self> {
        let end = start.checked_add(size).filter(|&end| end <= self.range.len() as u64)?;
        let range = self.range.start + start as usize..self.range.start + end as usize;
        Some(Self { store: self.store.clone(), range })
    }

    /// The contents of a compressed section. `None` if it is damaged, or claims an absurd size.
    pub(crate) fn unpacked(&self) -> Option<Self> {
        let (header, packed) = object::from_bytes::<CompressionHeader64<LE>>(self).ok()?;
        let size = usize::try_from(header.ch_size.get(LE)).ok()?;
        if size.saturating_sub(FREE_UNPACKED_BYTES) / MAX_COMPRESSION_RATIO > packed.len() {
            return None;
        }
        let mut room = fresh_memory(size).ok()?;
        let plain = &mut room[..size];
        let written = match header.ch_type.get(LE) {
            elf::ELFCOMPRESS_ZLIB => {
                let mut stream = Decompress::new(true);
                let status = stream.decompress(packed, plain, FlushDecompress::Finish).ok()?;
                (status == Status::StreamEnd).then_some(stream.total_out() as usize)?
            }
            elf::ELFCOMPRESS_ZSTD => zstd::bulk::decompress_to_buffer(packed, plain).ok()?,
            _ => return None,
        };
        Some(Self { range: 0..written, store: Arc::new(room.make_read_only().ok()?) })
    }
}

/// In huge pages where they pay, which spares a fault for each 4 kB.
fn fresh_memory(size: usize) -> io::Result<MmapMut> {
    if size < HUGE_PAGE_BYTES / 4 {
        return MmapMut::map_anon(size);
    }
    let memory = MmapMut::map_anon(size.next_multiple_of(HUGE_PAGE_BYTES))?;
    #[cfg(target_os = "linux")]
    {
        _ = memory.advise(memmap2::Advice::HugePage);
    }
    Ok(memory)
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.store[self.range.clone()]
    }
}
