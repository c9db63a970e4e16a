//! Takes a module as one pass left it, and stops the compiler there.
//!
//! No flag ends a pipeline early, so the compiler is killed when it has closed the dump. An older
//! one dumps to stderr, and is asked to name each pass that it starts.

use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::{ChildStderr, Command, Stdio};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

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

    /// If so, clang has to be asked to name its passes.
    pub fn is_to_stderr(&self) -> bool {
        self.folder.is_none()
    }

    pub fn llvm_flags(&self) -> Vec<String> {
        // LLVM would rescale entry counts to suit its own frequencies.
        let mut flags = vec![format!("-print-after={}", self.pass.name)];
        flags.extend((!self.pass.class.is_empty()).then(|| "-pgo-fix-entry-count=false".into()));
        flags.extend(self.folder.iter().map(|it| format!("-ir-dump-directory={}", it.display())));
        flags
    }

    /// The inner error has the compiler's messages.
    pub fn take(&self, command: &mut Command) -> Result<Result<Vec<u8>, String>, Error> {
        let program = PathBuf::from(command.get_program());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let watch = self.folder.as_deref().map(watch).transpose()?;
        let mut child = process::spawn(command)?;
        let stderr = child.stderr.as_mut().expect("it is piped");
        let heard = match watch {
            Some(watch) => wait_for_file(stderr, watch),
            None => self.listen(BufReader::new(stderr)),
        };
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
                if heard.has_run {
                    return Ok(Heard { is_past: true, ..heard });
                }
                heard.has_run =
                    String::from_utf8_lossy(text).split(' ').any(|it| it == self.pass.class);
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

/// Empties `folder`. The result can be read once a file in it is whole. A user has only so many
/// watches, and without one the compiler runs to its end.
fn watch(folder: &Path) -> Result<Option<OwnedFd>, Error> {
    _ = fs::remove_dir_all(folder);
    fs::create_dir(folder).map_err(Error::io(folder))?;
    let watch = inotify::init(CreateFlags::CLOEXEC).ok();
    Ok(watch.filter(|watch| inotify::add_watch(watch, folder, WatchFlags::CLOSE_WRITE).is_ok()))
}

fn wait_for_file(stderr: &mut ChildStderr, watch: Option<OwnedFd>) -> io::Result<Heard> {
    let (mut heard, mut buffer) = (Heard::default(), [0; 4096]);
    loop {
        let mut sources = vec![PollFd::new(&*stderr, PollFlags::IN)];
        sources.extend(watch.iter().map(|watch| PollFd::new(watch, PollFlags::IN)));
        rustix::io::retry_on_intr(|| poll(&mut sources, None))?;
        if sources[1..].iter().any(|watch| !watch.revents().is_empty()) {
            return Ok(Heard { is_past: true, ..heard });
        }
        match stderr.read(&mut buffer)? {
            0 => return Ok(heard),
            length => heard.messages.extend(&buffer[..length]),
        }
    }
}
