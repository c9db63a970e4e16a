//! Reads the source files that counts and debug information name.

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use llheat_binary::{Binary, Search};

/// The largest amalgamated sources have a few dozen.
const MOST_MEGABYTES: u64 = 256;

pub struct Source {
    pub text: String,
    pub modified: Option<SystemTime>,
}

/// The path comes from an input, which may name a pipe or a file in /proc that never ends.
pub fn read(path: &Path) -> io::Result<Source> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > MOST_MEGABYTES << 20 {
        return Err(io::Error::other(format!("not a plain file of at most {MOST_MEGABYTES} MB")));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    crate::decode(fs::File::open(path)?.take(metadata.len())).read_to_end(&mut bytes)?;
    Ok(Source { text: crate::text::into_string(bytes), modified: metadata.modified().ok() })
}

/// The text of a source that `binary` names, for its annotation.
pub fn of_binary(
    binary: &Binary,
    file: &str,
    search: &Search,
    warnings: &mut Vec<String>,
) -> Option<String> {
    let path = search.places(Path::new(file)).into_iter().find(|path| path.exists())?;
    let Source { text, modified } = read(&path).ok()?;
    let built = binary.path().metadata().and_then(|metadata| metadata.modified()).ok();
    if built.is_some() && modified > built {
        warnings.push(format!("{file} is newer than its binary: the text of its lines may be off"));
    }
    Some(text)
}
