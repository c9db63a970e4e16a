//! Takes a module as one pass left it, and stops the compiler there.
//!
//! No flag ends a pipeline early, so the compiler is asked to name each pass that it starts.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Error, process};

/// Before it, dumps go to an unbuffered stderr, which is many times slower than a file.
const FIRST_WITH_FOLDER: u32 = 18;

#[derive(Clone, Copy)]
pub struct Pass<'a> {
    /// As in a pipeline's text.
    pub name: &'a str,
    /// Empty for a pass that applies no profile. Its dump needs a folder.
    pub class: &'static str,
}

pub struct Dump<'a> {
    pass: Pass<'a>,
    folder: Option<PathBuf>,
}

/// What a compiler printed, up to the end of the pass.
#[derive(Default)]
struct Heard {
    ir: Option<Vec<u8>>,
    messages: Vec<u8>,
    has_run: bool,
    /// The compiler went on to another pass.
    is_past: bool,
}

impl<'a> Dump<'a> {
    pub const INSTRUMENTED: Pass<'static> =
        Pass { name: "pgo-instr-use", class: "PGOInstrumentationUse" };
    pub const SAMPLED: Pass<'static> =
        Pass { name: "sample-profile", class: "SampleProfileLoaderPass" };

    pub fn new(pass: Pass<'a>, llvm: u32, scratch: &Path) -> Self {
        Self { pass, folder: (llvm >= FIRST_WITH_FOLDER).then(|| scratch.join("dump")) }
    }

    /// If not, clang has to be asked to.
    pub fn names_passes(&self) -> bool {
        self.folder.is_some()
    }

    pub fn llvm_flags(&self) -> Vec<String> {
        // LLVM would rescale entry counts to suit its own frequencies.
        let mut flags = vec![format!("-print-after={}", self.pass.name)];
        flags.extend((!self.pass.class.is_empty()).then(|| "-pgo-fix-entry-count=false".into()));
        if let Some(folder) = &self.folder {
            flags.push("-print-pass-numbers".into());
            flags.push(format!("-ir-dump-directory={}", folder.display()));
        }
        flags
    }

    /// The inner error has the compiler's messages.
    pub fn take(&self, command: &mut Command) -> Result<Result<Vec<u8>, String>, Error> {
        let program = PathBuf::from(command.get_program());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = process::spawn(command)?;
        let stderr = child.stderr.as_mut().map(BufReader::new);
        let heard = stderr.map_or(Ok(Heard::default()), |stderr| self.listen(stderr));
        let is_ending = heard.as_ref().is_ok_and(|heard| !heard.is_past);
        if !is_ending {
            _ = child.kill();
        }
        let ended = child.wait().map_err(Error::spawn(&program))?;
        crate::check_not_stopped()?;
        let heard = heard.map_err(Error::spawn(&program))?;
        let ir = heard.ir.or_else(|| self.written()).filter(|_| heard.is_past || ended.success());
        Ok(ir.ok_or_else(|| match String::from_utf8_lossy(&heard.messages).trim() {
            "" => format!("it ended ({ended}) without applying the profile"),
            messages => messages.into(),
        }))
    }

    fn listen(&self, mut stderr: impl BufRead) -> io::Result<Heard> {
        let (mut heard, mut line) = (Heard::default(), Vec::new());
        while stderr.read_until(b'\n', &mut line)? > 0 {
            let text = line.trim_ascii_start();
            let starts = |words: &[&str]| words.iter().any(|it| text.starts_with(it.as_bytes()));
            if starts(&["Running pass"]) {
                // Neither of our passes runs others within it.
                if heard.has_run || (self.pass.class.is_empty() && self.is_written_before(text)) {
                    return Ok(Heard { is_past: true, ..heard });
                }
                heard.has_run = !self.pass.class.is_empty()
                    && String::from_utf8_lossy(text).split(' ').any(|it| it == self.pass.class);
            } else if starts(&["*** IR Dump", "; *** IR Dump"]) {
                heard.ir = Some(Vec::new());
            } else if !starts(&[
                "Running analysis",
                "Invalidating ",
                "Clearing all",
                "Skipping pass",
            ]) {
                heard.ir.as_mut().unwrap_or(&mut heard.messages).extend(&line);
            }
            line.clear();
        }
        Ok(heard)
    }

    /// Whether the dump is whole by the time of a line `Running pass N`. Its name starts with its own N,
    /// or up to LLVM 19 with one less.
    fn is_written_before(&self, line: &[u8]) -> bool {
        let number = |text: &str| text.split([' ', '-']).find_map(|word| word.parse::<u64>().ok());
        let files = self.folder.iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
        let first = files.filter_map(|file| number(&file.file_name().to_string_lossy())).min();
        first.is_some_and(|first| Some(first + 1) < number(&String::from_utf8_lossy(line)))
    }

    fn written(&self) -> Option<Vec<u8>> {
        let files = self.folder.as_ref()?.read_dir().ok()?.flatten();
        fs::read(
            files
                .map(|file| file.path())
                .min_by_key(|path| (path.as_os_str().len(), path.clone()))?,
        )
        .ok()
    }
}
