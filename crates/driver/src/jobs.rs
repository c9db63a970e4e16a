//! Reads what `clang -###` says it would run.
//!
//! Clang's driver thus does all the reading of the command line, and no option of it is ours to
//! get wrong.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Listing {
    /// The line that gives clang's version.
    pub version: String,
    pub triple: String,
    /// All that is not a job, which `-v` would print.
    pub remarks: Vec<Vec<u8>>,
    pub jobs: Vec<Job>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

/// The `-cc1` actions that make code.
pub const CODE_ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm-bc", "-emit-llvm"];

impl Listing {
    pub fn parse(mut text: &[u8]) -> Self {
        let mut listing = Self::default();
        while !text.is_empty() {
            if text.starts_with(b" \"") {
                listing.jobs.push(Job::parse(&mut text));
                continue;
            }
            let length =
                text.iter().position(|&byte| byte == b'\n').map_or(text.len(), |at| at + 1);
            let (line, rest) = text.split_at(length);
            let words = String::from_utf8_lossy(line);
            if let Some(triple) = words.strip_prefix("Target: ") {
                listing.triple = triple.trim().into();
            } else if words.contains("lang version ") {
                listing.version = words.trim().into();
            }
            listing.remarks.push(line.into());
            text = rest;
        }
        listing
    }

    pub fn major_version(&self) -> Option<u32> {
        self.version.split_once("lang version ")?.1.split('.').next()?.parse().ok()
    }

    /// The driver's own diagnostics of these kinds, such as `warning: `.
    pub fn diagnostics<'a>(&'a self, kinds: &'a [&str]) -> impl Iterator<Item = &'a Vec<u8>> {
        let is_wanted =
            |line: &&Vec<u8>| kinds.iter().any(|it| String::from_utf8_lossy(line).contains(it));
        self.remarks.iter().filter(is_wanted)
    }
}

impl Job {
    /// Each word is in quotes, with a backslash before `"`, `\` and `$`.
    fn parse(text: &mut &[u8]) -> Self {
        let mut words = Vec::new();
        while let Some(quoted) = text.strip_prefix(b" \"") {
            let mut bytes = quoted.iter();
            let mut word = Vec::new();
            while let Some(&byte) = bytes.next().filter(|&&byte| byte != b'"') {
                word.push(if byte == b'\\' { bytes.next().copied().unwrap_or(byte) } else { byte });
            }
            words.push(OsString::from_vec(word));
            *text = bytes.as_slice();
        }
        *text = text.strip_prefix(b"\n").unwrap_or(text);
        Self { program: words.remove(0).into(), arguments: words }
    }

    pub fn has(&self, flag: &str) -> bool {
        self.arguments.iter().any(|argument| argument == flag)
    }

    /// What follows `prefix` in the first argument that starts so.
    pub fn joined(&self, prefix: &str) -> Option<&OsStr> {
        let rest =
            self.arguments.iter().find_map(|it| it.as_bytes().strip_prefix(prefix.as_bytes()));
        rest.map(OsStr::from_bytes)
    }

    /// The argument after each `flag`.
    pub fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a OsStr> {
        self.arguments
            .windows(2)
            .filter(move |pair| pair[0] == flag)
            .map(|pair| pair[1].as_os_str())
    }

    pub fn output(&self) -> Option<&OsStr> {
        self.values("-o").last()
    }

    /// The input of a `-cc1` job.
    pub fn source(&self) -> &OsStr {
        self.arguments.last().map_or(OsStr::new(""), |name| name)
    }

    /// A copy without the arguments for which `width` says how many to drop.
    pub fn without(&self, width: impl Fn(&str) -> usize) -> Self {
        let mut arguments = Vec::with_capacity(self.arguments.len());
        let mut rest = self.arguments.iter();
        while let Some(argument) = rest.next() {
            match width(&argument.to_string_lossy()) {
                0 => arguments.push(argument.clone()),
                width => rest.by_ref().take(width - 1).for_each(drop),
            }
        }
        Self { program: self.program.clone(), arguments }
    }

    pub fn is_clang_proper(&self) -> bool {
        self.arguments.first().is_some_and(|first| first == "-cc1") || self.is_flang()
    }

    pub fn is_flang(&self) -> bool {
        self.arguments.first().is_some_and(|first| first == "-fc1")
    }

    /// Whether it compiles a source to code. A ThinLTO back end gets code that has its counters.
    pub fn makes_code(&self) -> bool {
        let last_action = self.arguments.iter().rev().filter_map(|it| it.to_str()).find(|it| {
            CODE_ACTIONS.contains(it)
                || ["-E", "-Eonly", "-fsyntax-only", "-analyze", "-plugin", "-emit-pch"]
                    .contains(it)
                || it.starts_with("-ast-dump")
        });
        self.is_clang_proper()
            && last_action.is_some_and(|action| CODE_ACTIONS.contains(&action))
            && self.joined("-fthinlto-index=").is_none()
    }

    pub fn is_link(&self) -> bool {
        let name = self.program.file_name().unwrap_or_default().to_string_lossy();
        let is_linker = name.split(['-', '.']).any(|part| matches!(part, "ld" | "lld" | "mold"));
        !self.is_clang_proper() && (is_linker || self.has("--eh-frame-hdr"))
    }

    /// As `clang -v` prints it.
    pub fn display(&self) -> String {
        let quote = |word: &OsStr, always: bool| {
            let word = word.to_string_lossy();
            if !always && !word.contains([' ', '"', '\\', '$']) {
                return word.into_owned();
            }
            format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$"))
        };
        let start = format!(" {}", quote(self.program.as_os_str(), true));
        self.arguments.iter().fold(start, |line, argument| line + " " + &quote(argument, false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_jobs_with_any_text_in_their_words() {
        let text = b"Debian clang version 19.1.7\nTarget: x86_64-pc-linux-gnu\n\
            clang: warning: unused\n \"/bin/clang\" \"-cc1\" \"-DA=\\\"x\n\\$y\\\\\" \"\"\n \"ld\" \"-o\" \"a b\"\n";
        let listing = Listing::parse(text);
        assert_eq!((listing.major_version(), &*listing.triple), (Some(19), "x86_64-pc-linux-gnu"));
        assert_eq!(listing.jobs[0].arguments, ["-cc1", "-DA=\"x\n$y\\", ""]);
        assert_eq!(listing.jobs[1].display(), " \"ld\" -o \"a b\"");
        assert!(listing.jobs[1].is_link() && !listing.jobs[0].is_link());
        assert_eq!(listing.diagnostics(&["warning: "]).count(), 1);
    }
}
