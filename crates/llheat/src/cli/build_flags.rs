//! The flags that say what to build and run, for `run`, `compare` and `audit`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use llheat_driver::Sources;
use llheat_model::Diagnostic;

#[derive(Args)]
#[command(group = ArgGroup::new("source").required(true).args(["files", "build"]))]
pub struct BuildFlags {
    /// Sources of one program, built at -O2 with libm and threads
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// More flags for compiling and linking the files, split as a shell would
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, conflicts_with = "build")]
    cflags: Vec<String>,
    /// A shell command that builds the project; it gets CC, CXX, FC and compiler wrappers on PATH
    #[arg(long, value_name = "CMD")]
    build: Option<OsString>,
    /// The program's arguments; with --build, the command to run
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<OsString>,
}

impl BuildFlags {
    pub fn sources(&self) -> Result<Sources, Diagnostic> {
        let split = |text: &String| {
            let message = || format!("--cflags has a quote that is never closed: {text}");
            shlex::split(text)
                .ok_or_else(|| Diagnostic::usage(message(), "quote flags as in a shell"))
        };
        let flags = self.cflags.iter().map(split).collect::<Result<Vec<_>, _>>()?.concat();
        Ok(match &self.build {
            Some(script) => Sources::Project(script.clone()),
            None => Sources::Files { files: self.files.clone(), flags },
        })
    }
}
