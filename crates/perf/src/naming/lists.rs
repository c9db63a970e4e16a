//! Symbols that come as lines of text: the kernel's, and those that a JIT compiler writes.

use std::fs;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};

use llheat_binary::{Bytes, Search};

use crate::Binaries;
use crate::data::{MappedFile, PerfData};

/// The kernel gives no sizes. A larger gap after a symbol holds something else.
const MAX_KERNEL_FUNCTION_BYTES: u64 = 128 << 10;

type Text = Box<dyn Deref<Target = [u8]> + Send + Sync>;

pub struct SymbolList {
    text: Text,
    /// Addresses, and the place of the name in the text. Sorted by their start.
    symbols: Vec<Symbol>,
    /// So many bytes of the text are the kernel's own 100,000 lines. They come sorted, so they are
    /// searched in place and are not among `symbols`.
    kernel_bytes: usize,
    /// How far the kernel has moved since it was listed.
    shift: u64,
    /// What the recording itself names, sorted. It may be gone from the kernel by now.
    recorded: Vec<(Range<u64>, String)>,
}

type Symbol = (Range<u64>, Range<usize>);

impl SymbolList {
    pub fn at(&self, address: u64) -> Option<&str> {
        let recorded = &self.recorded[..self.recorded.partition_point(|it| it.0.start <= address)];
        if let Some((_, name)) = recorded.last().filter(|(range, _)| range.contains(&address)) {
            return Some(name);
        }
        let before = &self.symbols[..self.symbols.partition_point(|it| it.0.start <= address)];
        let listed = || before.last().filter(|(range, _)| range.contains(&address)).cloned();
        let (_, name) = self.in_kernel(address.wrapping_sub(self.shift)).or_else(listed)?;
        str::from_utf8(&self.text[name]).ok()
    }

    fn in_kernel(&self, address: u64) -> Option<Symbol> {
        let bytes = &self.text[..self.kernel_bytes];
        let (mut low, mut high, mut before) = (0, bytes.len(), None);
        while low < high {
            let middle = low.midpoint(high);
            let start = memchr::memrchr(b'\n', &bytes[..middle]).map_or(0, |at| at + 1);
            let end = memchr::memchr(b'\n', &bytes[middle..]).map_or(bytes.len(), |at| middle + at);
            match lines(&self.text, start..end).next() {
                Some(line) if line.0 <= address => (low, before) = (end + 1, Some(line)),
                _ => high = start,
            }
        }
        Some(kernel_symbol(&self.text, before?)).filter(|(range, _)| range.contains(&address))
    }

    /// Lines of `START SIZE NAME`.
    /// The error says why there are none.
    pub fn of_generated_code(
        pid: u32,
        recording: &PerfData,
        binaries: &Binaries,
    ) -> Result<Self, String> {
        let lack = || "code that was made at run time has no /tmp/perf-PID.map".to_owned();
        let places = binaries.search.places(Path::new(&format!("/tmp/perf-{pid}.map")));
        let (path, found) =
            places.iter().find_map(|path| Some((path, path.metadata().ok()?))).ok_or_else(lack)?;
        // What lies below a symfs was put there on purpose.
        let is_vouched_for =
            binaries.search.symfs.as_ref().is_some_and(|symfs| path.starts_with(symfs));
        if let Some(why) =
            binaries.misfit_of_map(&found, pid, recording).filter(|_| !is_vouched_for)
        {
            return Err(format!("{} {why} (--symfs / takes it all the same)", path.display()));
        }
        let text = read(path).ok_or_else(lack)?;
        let symbols = lines(&text, 0..text.len())
            .filter_map(|(start, size, name)| Some((start..start.checked_add(hex(size)?)?, name)));
        let mut symbols: Vec<_> = symbols.collect();
        symbols.sort_by_key(|symbol| symbol.0.start);
        Ok(Self { text, symbols, kernel_bytes: 0, shift: 0, recorded: Vec::new() })
    }

    /// From the copy that perf kept, else from this machine if it still runs that kernel.
    pub fn of_kernel(file: &MappedFile, recording: &PerfData, search: &Search) -> Option<Self> {
        let (anchor, address) = recording.kernel_anchor.as_ref().filter(|it| it.1 != 0)?;
        let (mut places, id) = (Vec::<PathBuf>::new(), file.build_id.as_deref());
        if let Some(id) = id {
            let name: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
            let caches = search.symfs.iter().map(|it| it.join(".debug"));
            let caches = caches.chain(search.build_id_cache.clone());
            places.extend(caches.map(|it| it.join(&file.path).join(&name).join("kallsyms")));
        }
        let is_running = |id| {
            let notes = fs::read("/sys/kernel/notes").unwrap_or_default();
            memchr::memmem::find(&notes, id).is_some()
        };
        let kept =
            places.iter().filter_map(|path| Some(Box::new(Bytes::of_file(path).ok()?) as Text));
        let running = || id.is_none_or(is_running).then(|| read("/proc/kallsyms".as_ref()))?;
        let list = |text| Self::of_kallsyms(text, anchor, *address, id.is_some());
        let mut recorded = recording.kernel_symbols.clone();
        recorded.sort_by_key(|symbol| symbol.0.start);
        Some(Self { recorded, ..kept.filter_map(list).next().or_else(|| list(running()?))? })
    }

    /// Lines of `START TYPE NAME`, and then a module. Each boot moves the kernel as a whole, and
    /// its modules each by itself.
    fn of_kallsyms(text: Text, anchor: &str, address: u64, may_move: bool) -> Option<Self> {
        let (listed, ..) =
            lines(&text, 0..text.len()).find(|line| text[line.2.clone()] == *anchor.as_bytes())?;
        let shift = address.wrapping_sub(listed);
        if listed == 0 || shift != 0 && !may_move {
            return None;
        }
        let line_start = |at: usize| memchr::memrchr(b'\n', &text[..at]).map_or(0, |at| at + 1);
        let kernel_bytes = memchr::memchr(b'\t', &text).map_or(text.len(), line_start);
        let modules = lines(&text, kernel_bytes..text.len()).filter(|_| shift == 0);
        let mut symbols: Vec<_> = modules.map(|line| kernel_symbol(&text, line)).collect();
        symbols.sort_by_key(|symbol| symbol.0.start);
        Some(Self { text, symbols, kernel_bytes, shift, recorded: Vec::new() })
    }
}

fn kernel_symbol(text: &[u8], (start, kind, place): Line) -> Symbol {
    let name = text[place.clone()].split(|&byte| byte == b'\t').next().unwrap_or_default();
    let is_code = matches!(kind, b"t" | b"T" | b"w" | b"W") && !name.ends_with(b"etext");
    let size = if is_code { MAX_KERNEL_FUNCTION_BYTES } else { 0 };
    (start..start.saturating_add(size), place.start..place.start + name.len())
}

fn read(path: &Path) -> Option<Text> {
    Some(Box::new(path.is_file().then(|| fs::read(path).ok())??))
}

fn hex(text: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(text.strip_prefix(b"0x").unwrap_or(text)).ok()?, 16).ok()
}

/// The address, the second word and the place of the rest.
type Line<'a> = (u64, &'a [u8], Range<usize>);

fn lines(text: &[u8], part: Range<usize>) -> impl Iterator<Item = Line<'_>> {
    let mut next = part.start;
    let ends = memchr::memchr_iter(b'\n', &text[part.clone()]);
    let ends = ends.map(move |at| part.start + at).chain([part.end]);
    ends.filter_map(move |end| {
        let start = std::mem::replace(&mut next, end + 1);
        let line = text.get(start..end)?.trim_ascii_end();
        let mut spaces = memchr::memchr_iter(b' ', line);
        let (first, second) = (spaces.next()?, spaces.next()?);
        Some((
            hex(&line[..first])?,
            &line[first + 1..second],
            start + second + 1..start + line.len(),
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const KALLSYMS: &str =
        "1000 T _text\n1100 t read\n1200 T _etext\n1300 D data\n9000 t probe\t[module]\n";

    #[test]
    fn a_kernel_that_moved_loses_its_modules() {
        let text = || Box::new(KALLSYMS.as_bytes());
        let list = |at, may_move| SymbolList::of_kallsyms(text(), "_text", at, may_move);
        let same = list(0x1000, false).unwrap();
        let names = [0xFFF, 0x11FF, 0x1200, 0x1310, 0x9004].map(|at| same.at(at));
        assert_eq!(names, [None, Some("read"), None, None, Some("probe")]);
        let moved = list(0x2000, true).unwrap();
        assert_eq!([0x2100, 0x9004, 0xA004].map(|at| moved.at(at)), [Some("read"), None, None]);
        assert!(list(0x2000, false).is_none());
    }
}
