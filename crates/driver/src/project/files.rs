//! Reads the files that a build's files name. Any of those names may be wrong.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;

/// One small response file can be named any number of times.
const MAX_EXPANDED_BYTES: usize = 512 << 20;

/// A response file may name itself.
const MAX_NESTING: usize = 16;

pub(crate) struct Files<'a> {
    /// To UTF-8.
    decode: &'a dyn Fn(&[u8]) -> Vec<u8>,
    seen: HashSet<PathBuf>,
    expanded_bytes: usize,
}

impl<'a> Files<'a> {
    pub fn new(decode: &'a dyn Fn(&[u8]) -> Vec<u8>) -> Self {
        Self { decode, seen: HashSet::new(), expanded_bytes: 0 }
    }

    /// Empty if the file has been read before, under any name, or cannot be read.
    pub fn text_once(&mut self, file: &Path) -> String {
        let is_new = file.canonicalize().is_ok_and(|real| self.seen.insert(real));
        is_new.then(|| text(file, self.decode)).flatten().unwrap_or_default()
    }

    /// With the words of each `@file` in its place.
    pub fn expanded(&mut self, words: Vec<String>, folder: &Path) -> Result<Vec<String>, Error> {
        let mut expanded = Vec::with_capacity(words.len());
        let mut work = Vec::from_iter(words.into_iter().rev().map(|word| (word, 0)));
        while let Some((word, depth)) = work.pop() {
            let file = word
                .strip_prefix('@')
                .filter(|_| depth < MAX_NESTING)
                .map(|name| folder.join(name));
            match file.map(|file| self.response(&file)).transpose()?.flatten() {
                Some(words) => work.extend(words.into_iter().rev().map(|word| (word, depth + 1))),
                None => expanded.push(word),
            }
        }
        Ok(expanded)
    }

    fn response(&mut self, file: &Path) -> Result<Option<Vec<String>>, Error> {
        let mut charge = |bytes: usize| {
            self.expanded_bytes = self.expanded_bytes.saturating_add(bytes);
            if self.expanded_bytes <= MAX_EXPANDED_BYTES {
                return Ok(());
            }
            let what = format!("response files come to more than {} MiB", MAX_EXPANDED_BYTES >> 20);
            Err(Error::TooLarge { path: file.into(), what })
        };
        charge(file.metadata().map_or(0, |found| found.len().try_into().unwrap_or(usize::MAX)))?;
        let Some(text) = text(file, self.decode) else { return Ok(None) };
        // A word takes memory beyond its letters.
        charge(text.split_ascii_whitespace().count() * 2 * size_of::<String>())?;
        Ok(shlex::split(&text))
    }
}

/// With line feeds alone. A pipe or a device might never end, and is not read.
fn text(file: &Path, decode: &dyn Fn(&[u8]) -> Vec<u8>) -> Option<String> {
    let bytes = file.is_file().then(|| fs::read(file))?.ok()?;
    Some(String::from_utf8_lossy(&decode(&bytes)).replace("\r\n", "\n"))
}
