//! LLVM's profiles as inputs and outputs.

mod claim;
mod find;
mod load;
mod programs;
mod rows;
mod sum;
mod table;

use std::path::{Path, PathBuf};

pub use claim::{Rivals, are_profiles};
pub use find::{find, format_of, origin_in_folder};
use llheat_profile::{Encoding, Profile};
pub use sum::{Summed, sum};
pub use table::functions;

use crate::failure::Failure;
use crate::inputs::Reader;
use crate::output;

/// The sum of the profiles in these files and folders. A file that cannot be read is reported to
/// `reader` and left out. `None` if that leaves nothing; an error if their kinds do not mix.
pub fn read(paths: &[PathBuf], reader: &mut Reader) -> Result<Option<Summed>, Failure> {
    let paths: Vec<_> = paths.iter().map(|path| (path.as_path(), 1)).collect();
    let inputs = find(&paths, None, reader);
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
