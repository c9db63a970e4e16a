//! A step of a compilation that is started early, so that it loads LLVM while the step before it works.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Output, Stdio};

use crate::jobs::Job;
use crate::{Error, clang, process};

/// The two halves of a statement. Should we be killed between them, the step must fail, and not
/// write an empty object file.
pub type Opening = [&'static str; 2];
pub const IR: Opening = ["source_filename", " = \"-\"\n"];
pub const ASSEMBLY: Opening = [".if 1\n", ".endif\n"];
/// For a step that writes no file.
pub const NONE: Opening = ["", ""];

pub struct Waiting {
    program: PathBuf,
    child: Option<Child>,
    rest: &'static str,
}

impl Waiting {
    pub fn start(job: &Job, [first, rest]: Opening) -> Result<Self, Error> {
        let mut command = clang::command(&job.program);
        command
            .args(&job.arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = process::spawn(&mut command)?;
        _ = child.stdin.as_mut().map(|stdin| stdin.write_all(first.as_bytes()));
        Ok(Self { program: job.program.clone(), child: Some(child), rest })
    }

    pub fn feed(mut self, input: &[u8]) -> Result<Output, Error> {
        let mut child = self.child.take().expect("only `feed` and `drop` take the child");
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            // If it stops reading, it has failed, and its status will say so.
            scope.spawn(|| {
                stdin.map(|mut stdin| {
                    stdin.write_all(self.rest.as_bytes()).and_then(|()| stdin.write_all(input))
                })
            });
            child.wait_with_output().map_err(Error::spawn(&self.program))
        })
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            _ = child.kill().and_then(|()| child.wait());
        }
    }
}
