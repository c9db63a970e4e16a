//! The samples that `run --time` keeps beside the counts of their run.

use std::path::{Path, PathBuf};
use std::{fs, io};

use llheat_model::time::LoopSamples;

use super::{Error, folder};
use crate::gzip;

pub(super) fn path(recording: &Path) -> PathBuf {
    recording.join(folder::COUNTS).join("llheat-samples")
}

pub fn write_samples(recording: &Path, samples: LoopSamples) -> io::Result<()> {
    fs::write(
        path(recording),
        gzip::compress_json(&LoopSamples { last_run: folder::last_run(recording), ..samples }),
    )
}

/// `None` if it has none.
pub fn read_samples(recording: &Path) -> Option<Result<LoopSamples, Error>> {
    let path = Some(path(recording)).filter(|path| path.is_file())?;
    let bytes = fs::read(&path).map_err(Error::io(&path));
    Some(bytes.and_then(|bytes| {
        gzip::decompress_json(&bytes).map_err(|what| Error::Damaged { path, offset: 0, what })
    }))
}
