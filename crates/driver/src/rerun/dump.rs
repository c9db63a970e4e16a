//! Takes a module as one pass left it, and stops the compiler there.
//!
//! No flag ends a pipeline early, so the compiler is asked to name each pass that it starts.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Error;

/// Before it, dumps go to an unbuffered stderr, which is many times slower than a file.
const FIRST_WITH_FOLDER: u32 = 18;

pub struct Dump {
    /// In a pipeline's text, and as a class.
    pass: (&'static str, &'static str),
    folder: Option<PathBuf>,
}

/// What a compiler printed, up to the end of the pass.
#[derive(Default)]
struct Heard {
    ir: Option<Vec<u8>>,
    messages: Vec<u8>,
    has_run: bool,
}

impl Dump {
    pub const INSTRUMENTED: (&str, &str) = ("pgo-instr-use", "PGOInstrumentationUse");
    pub const SAMPLED: (&str, &str) = ("sample-profile", "SampleProfileLoaderPass");

    pub fn new(pass: (&'static str, &'static str), llvm: u32, scratch: &Path) -> Self {
        Self { pass, folder: (llvm >= FIRST_WITH_FOLDER).then(|| scratch.join("dump")) }
    }

    /// If not, clang has to be asked to.
    pub fn names_passes(&self) -> bool {
        self.folder.is_some()
    }

    pub fn llvm_flags(&self) -> Vec<String> {
        // LLVM would rescale entry counts to suit its own frequencies.
        let mut flags =
            vec![format!("-print-after={}", self.pass.0), "-pgo-fix-entry-count=false".into()];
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
        let mut child = command.spawn().map_err(Error::spawn(&program))?;
        let heard = child.stderr.as_mut().map(|stderr| self.listen(BufReader::new(stderr)));
        let is_cut = matches!(heard, Some(Ok((_, true))));
        if !matches!(heard, Some(Ok((_, false)))) {
            _ = child.kill();
        }
        let ended = child.wait().map_err(Error::spawn(&program))?;
        let (heard, _) = heard.transpose().map_err(Error::spawn(&program))?.unwrap_or_default();
        let ir = heard.ir.or_else(|| self.written()).filter(|_| is_cut || ended.success());
        Ok(ir.ok_or_else(|| match String::from_utf8_lossy(&heard.messages).trim() {
            "" => format!("it ended ({ended}) without applying the profile"),
            messages => messages.into(),
        }))
    }

    /// Also returns whether the compiler went on to another pass.
    fn listen(&self, mut stderr: impl BufRead) -> io::Result<(Heard, bool)> {
        let (mut heard, mut line) = (Heard::default(), Vec::new());
        while stderr.read_until(b'\n', &mut line)? > 0 {
            let text = line.trim_ascii_start();
            let starts = |words: &[&str]| words.iter().any(|it| text.starts_with(it.as_bytes()));
            if starts(&["Running pass"]) {
                // The sample loader runs no pass of its own, nor does the other.
                if heard.has_run {
                    return Ok((heard, true));
                }
                heard.has_run =
                    String::from_utf8_lossy(text).split(' ').any(|it| it == self.pass.1);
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
        Ok((heard, false))
    }

    fn written(&self) -> Option<Vec<u8>> {
        let files = self.folder.as_ref()?.read_dir().ok()?.flatten();
        fs::read(files.map(|file| file.path()).min()?).ok()
    }
}
