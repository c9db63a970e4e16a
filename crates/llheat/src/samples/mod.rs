//! `llheat samples`.

mod convert;
mod evidence;

use std::path::{Path, PathBuf};

use clap::Args;
use llheat_perf::data::Depth;
use llheat_report::text;

pub use self::convert::{Converted, convert};
use crate::annotate::DEFAULT_PATH;
use crate::failure::{Failure, Status, progress, warn};
use crate::inputs::STDIN;
use crate::output;
use crate::tree::open::{self, Choice};

#[derive(Args)]
#[command(after_help = "Example:
  clang -O2 -gline-tables-only -fdebug-info-for-profiling main.c
  llheat record -- ./a.out
  llheat samples -o main.prof
  clang -O2 -gline-tables-only -fdebug-info-for-profiling -fprofile-sample-use=main.prof main.c")]
pub struct Samples {
    /// A perf.data, a folder that holds one, or -
    #[arg(default_value = DEFAULT_PATH)]
    path: PathBuf,
    /// Where to write the profile, or - for standard output
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Only this program or library, by name or path [default: all but the system's libraries]
    #[arg(long, value_name = "NAME")]
    binary: Vec<PathBuf>,
    #[command(flatten)]
    choice: Choice,
}

pub fn run(arguments: &Samples) -> Result<Status, Failure> {
    open::check_output(&arguments.path, &arguments.output)?;
    let mut opened = open::perf_data(&arguments.path, &arguments.choice, Depth::Stacks)?;
    let converted = convert(&mut opened, &arguments.binary);
    opened.warnings.iter().for_each(|warning| warn(warning));
    let Converted { profile, share, has_discriminators } = converted?;
    output::to_file(&arguments.output, |out| out.write_all(profile.to_text().as_bytes()))?;
    let (functions, share) =
        (text::counted(profile.functions.len(), "functions"), text::percent(share));
    progress(&format!("wrote estimated counts of {functions}, which have {share} of the samples"));
    if arguments.output != Path::new(STDIN) {
        // A build that numbers the blocks of a line differently would not find their counts.
        let flag = if has_discriminators { " -fdebug-info-for-profiling" } else { "" };
        let path = arguments.output.display();
        progress(&format!("to use them, compile with{flag} -fprofile-sample-use={path}"));
    }
    Ok(Status::DONE)
}
