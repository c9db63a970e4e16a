//! LLVM's profiles as inputs and outputs.

mod find;
mod sum;

use std::path::{Path, PathBuf};

pub use find::{Input, find};
use llheat_profile::{Encoding, Profile};
pub use sum::{Summed, sum};

use crate::failure::{Failure, Status};
use crate::functions::Functions;
use crate::inputs::Reader;
use crate::output;

/// The sum of the profiles in these files and folders. A file that cannot be read is reported to
/// `reader` and left out. `None` if that leaves nothing; an error if their kinds do not mix.
pub fn read(paths: &[PathBuf], reader: &mut Reader) -> Result<Option<Summed>, Failure> {
    let inputs = find(paths.iter().map(|path| (path.as_path(), 1)), reader);
    sum(&inputs, reader)
}

/// Writes a file that this major version of LLVM accepts. Returns warnings of what it lacks.
pub fn write(profile: &Profile, llvm: u32, path: &Path) -> Result<Vec<String>, Failure> {
    write_as(profile, Encoding::Binary { llvm }, path)
}

pub fn write_as(
    profile: &Profile,
    encoding: Encoding,
    path: &Path,
) -> Result<Vec<String>, Failure> {
    let mut warnings = Vec::new();
    let bytes = (profile.encode(encoding, &mut warnings))
        .map_err(|error| Failure::new(&error, error.help))?;
    output::to_file(path, |out| out.write_all(&bytes))?;
    Ok(warnings)
}

/// `None` if the inputs are not profiles.
pub fn functions(_: &Functions) -> Result<Option<Status>, Failure> {
    Ok(None)
}
