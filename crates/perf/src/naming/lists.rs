//! Symbols that come as lines of text: the kernel's, and those that a JIT compiler writes.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use llheat_binary::Search;

use crate::data::{MappedFile, Recording};

/// The kernel gives no sizes. A larger gap after a symbol holds something else.
const MAX_KERNEL_FUNCTION_BYTES: u64 = 128 << 10;

pub struct SymbolList {
    text: String,
    /// Addresses, and the place of the name in the text. Sorted by their start.
    symbols: Vec<(Range<u64>, Range<usize>)>,
}

impl SymbolList {
    pub fn at(&self, address: u64) -> Option<&str> {
        let before = &self.symbols[..self.symbols.partition_point(|it| it.0.start <= address)];
        let (_, name) = before.last().filter(|(range, _)| range.contains(&address))?;
        Some(&self.text[name.clone()])
    }

    /// Lines of `START SIZE NAME`.
    pub fn of_generated_code(pid: u32, search: &Search) -> Option<Self> {
        let places = search.places(Path::new(&format!("/tmp/perf-{pid}.map")));
        let text = places.iter().find_map(|path| read(path))?;
        let symbols = lines(&text)
            .filter_map(|(start, size, name)| Some((start..start.checked_add(hex(size)?)?, name)));
        let mut symbols: Vec<_> = symbols.collect();
        symbols.sort_by_key(|symbol| symbol.0.start);
        Some(Self { text, symbols })
    }

    /// From the copy that perf kept, else from this machine if it still runs that kernel.
    pub fn of_kernel(file: &MappedFile, recording: &Recording, search: &Search) -> Option<Self> {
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
        places.extend(id.is_none_or(is_running).then(|| "/proc/kallsyms".into()));
        let list = |path: &PathBuf| Self::of_kallsyms(read(path)?, anchor, *address, id.is_some());
        places.iter().find_map(list)
    }

    /// Lines of `START TYPE NAME`, and then a module. Each boot moves the kernel as a whole, and
    /// its modules each by itself.
    fn of_kallsyms(text: String, anchor: &str, address: u64, may_move: bool) -> Option<Self> {
        let (listed, ..) = lines(&text).find(|line| text[line.2.clone()] == *anchor)?;
        let shift = address.wrapping_sub(listed);
        if listed == 0 || shift != 0 && !may_move {
            return None;
        }
        let mut symbols: Vec<(Range<u64>, Range<usize>)> = Vec::new();
        for (start, kind, mut place) in lines(&text) {
            let name = &text[place.clone()];
            let name =
                if name.ends_with(']') { name.split('\t').next().unwrap_or(name) } else { name };
            if shift == 0 || name.len() == place.len() {
                let is_code = matches!(kind, "t" | "T" | "w" | "W") && !name.ends_with("etext");
                let start = start.wrapping_add(shift);
                let size = if is_code { MAX_KERNEL_FUNCTION_BYTES } else { 0 };
                place.end = place.start + name.len();
                symbols.push((start..start.saturating_add(size), place));
            }
        }
        symbols.sort_by_key(|symbol| symbol.0.start);
        Some(Self { text, symbols })
    }
}

fn read(path: &Path) -> Option<String> {
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
    Some(
        String::from_utf8(bytes).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into()),
    )
}

fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text.strip_prefix("0x").unwrap_or(text), 16).ok()
}

/// The address, the second word and the place of the rest. The kernel has 100,000 such lines.
fn lines(text: &str) -> impl Iterator<Item = (u64, &str, Range<usize>)> {
    let mut next = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    ends.filter_map(move |end| {
        let start = std::mem::replace(&mut next, end + 1);
        let line = text.get(start..end)?.trim_ascii_end();
        let mut spaces = memchr::memchr_iter(b' ', line.as_bytes());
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
        let list = |at, may_move| SymbolList::of_kallsyms(KALLSYMS.into(), "_text", at, may_move);
        let same = list(0x1000, false).unwrap();
        let names = [0xFFF, 0x11FF, 0x1200, 0x1310, 0x9004].map(|at| same.at(at));
        assert_eq!(names, [None, Some("read"), None, None, Some("probe")]);
        let moved = list(0x2000, true).unwrap();
        assert_eq!([0x2100, 0x9004, 0xA004].map(|at| moved.at(at)), [Some("read"), None, None]);
        assert!(list(0x2000, false).is_none());
    }
}
