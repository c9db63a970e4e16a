//! The names of functions in instrumented profiles, and the hash that stands for a name.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use md5::{Digest, Md5};

/// The first 8 bytes of the name's MD5, which LLVM also calls a GUID.
pub fn name_hash(name: impl AsRef<[u8]>) -> u64 {
    u128::from_le_bytes(Md5::digest(name).into()) as u64
}

/// A symbol, after its file's name if it is local to that file. A path need not be UTF-8.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    bytes: Arc<[u8]>,
    md5: u64,
}

impl Name {
    pub fn new(name: impl AsRef<[u8]>) -> Self {
        Self { bytes: name.as_ref().into(), md5: name_hash(name) }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn md5(&self) -> u64 {
        self.md5
    }

    pub fn symbol(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes[self.separator().map_or(0, |at| at + 1)..])
    }

    /// Only a local function's name has one.
    pub fn file(&self) -> Option<Cow<'_, str>> {
        self.separator().map(|at| String::from_utf8_lossy(&self.bytes[..at]))
    }

    /// A semicolon in IR profiles since LLVM 18, else a colon.
    pub(crate) fn separator(&self) -> Option<usize> {
        // An Objective-C method such as `-[Class with:and:]` has colons of its own.
        let method = self.bytes.windows(2).position(|pair| matches!(pair, b"-[" | b"+["));
        let before = &self.bytes[..method.unwrap_or(self.bytes.len())];
        let at = before.iter().rposition(|byte| matches!(byte, b';' | b':'))?;
        (!before[..=at].ends_with(b"::")).then_some(at)
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.md5);
    }
}

impl Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        String::from_utf8_lossy(&self.bytes).fmt(out)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "\"{}\"", self.bytes.escape_ascii())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_as_llvm_does() {
        assert_eq!(name_hash("main"), 15_822_663_052_811_949_562);
    }

    #[test]
    fn tells_the_file_from_the_symbol() {
        for (name, file, symbol) in [
            ("main", None, "main"),
            ("a.c:f", Some("a.c"), "f"),
            (r"C:\x\a.c;_ZL1fv", Some(r"C:\x\a.c"), "_ZL1fv"),
            ("a.m:-[A with:and:]", Some("a.m"), "-[A with:and:]"),
            ("ns::f", None, "ns::f"),
        ] {
            let name = Name::new(name);
            assert_eq!((name.file().as_deref(), &*name.symbol()), (file, symbol));
        }
    }
}
