//! `llheat report`.

mod gather;
mod sorting;
mod sources;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::failure::{self, Failure, Status};
use crate::inputs::STDIN;
use crate::output;
use crate::tree::open::Choice;

#[derive(Args, Default)]
#[command(after_help = "Examples:
  llheat report llheat-out -o report.html
  llheat report llheat-out traces/ perf.data --title 'Release build'
  llheat report new.data --baseline old.data")]
pub struct Report {
    /// Recordings, IR, timing reports, traces or perf profiles, in any mix [default: $LLHEAT_OUT, else llheat-out]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The page to write, or - for standard output
    #[arg(short, long, value_name = "FILE", default_value = "report.html")]
    output: PathBuf,
    /// An earlier run to compare with; give one for each kind of input
    #[arg(long, value_name = "PATH")]
    baseline: Vec<PathBuf>,
    /// The page's heading [default: the programs' names, else the inputs']
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Keep the text of source files out of the page
    #[arg(long)]
    no_source: bool,
    /// Also show the counts from before a program was rebuilt, as programs of their own
    #[arg(long)]
    all_builds: bool,
    /// In a folder of IR, take each subfolder as a program
    #[arg(long)]
    suite: bool,
    #[command(flatten)]
    choice: Choice,
}

pub fn run(arguments: &Report) -> Result<Status, Failure> {
    let is_to_stdout = arguments.output == Path::new(STDIN);
    if is_to_stdout && std::io::stdout().is_terminal() {
        return Err(Failure::usage("a page is no text for a terminal", "add -o report.html"));
    }
    let (page, status) = gather::page(arguments);
    if page.is_empty() {
        return Ok(Status::FAILED);
    }
    output::to_file(&arguments.output, |out| page.write(out))?;
    if !is_to_stdout {
        failure::progress(&format!("wrote {}", arguments.output.display()));
    }
    Ok(status)
}

/// What `llheat report PATHS -o FILE` does.
pub fn write_page(paths: &[PathBuf], file: &Path) -> Result<Status, Failure> {
    run(&Report { paths: paths.into(), output: file.into(), ..Report::default() })
}
