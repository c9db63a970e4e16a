//! `llheat merge`.

use std::path::PathBuf;

use clap::Args;

use crate::failure::{Failure, Status};
use crate::inputs::Reader;

#[derive(Args)]
#[command(after_help = "Example:\n  llheat merge shard1 shard2 -o all")]
pub struct Merge {
    /// Recordings, or folders to search for them
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    /// The folder for the sum; a recording that is there is replaced
    #[arg(short = 'o', long, alias = "output", value_name = "DIR")]
    pub out: PathBuf,
}

pub fn run(arguments: &Merge, _clang: Option<&std::path::Path>) -> Result<Status, Failure> {
    let mut reader = Reader::new();
    let sum = reader.recording(&arguments.paths);
    if sum.is_empty() {
        return Ok(Status::FAILED);
    }
    // What could not be read there would be deleted with the rest.
    if reader.status != Status::DONE && llheat_count::recording::last_run(&arguments.out).is_some()
    {
        return Err(Failure::new(
            format!(
                "{} is left as it was, since an input could not be read",
                arguments.out.display()
            ),
            "mend or leave out that input, or write the sum of the others to a new folder",
        ));
    }
    sum.write(&arguments.out)?;
    Ok(reader.status)
}
