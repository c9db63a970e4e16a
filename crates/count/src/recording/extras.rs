//! What a command keeps beside the counts of its run: the samples of `run --time`, and how a side
//! of `compare` went.

use std::path::{Path, PathBuf};
use std::{fs, io};

use llheat_model::SideRecord;
use llheat_model::time::LoopSamples;
use serde::de::DeserializeOwned;

use super::{Error, folder};
use crate::gzip;

const SAMPLES: &str = "llheat-samples";
const SIDE: &str = "llheat-side";

fn path(recording: &Path, name: &str) -> PathBuf {
    recording.join(folder::COUNTS).join(name)
}

pub(super) fn files(recording: &Path) -> impl Iterator<Item = PathBuf> {
    [SAMPLES, SIDE].map(|name| path(recording, name)).into_iter().filter(|file| file.is_file())
}

fn read<T: DeserializeOwned>(path: PathBuf) -> Option<Result<T, Error>> {
    let bytes = path.is_file().then(|| fs::read(&path).map_err(Error::io(&path)))?;
    Some(bytes.and_then(|bytes| {
        gzip::decompress_json(&bytes).map_err(|what| Error::Damaged { path, offset: 0, what })
    }))
}

pub fn write_samples(recording: &Path, samples: LoopSamples) -> io::Result<()> {
    let samples = LoopSamples { last_run: folder::last_run(recording), ..samples };
    fs::write(path(recording, SAMPLES), gzip::compress_json(&samples))
}

/// `None` if it has none.
pub fn read_samples(recording: &Path) -> Option<Result<LoopSamples, Error>> {
    read(path(recording, SAMPLES))
}

pub fn write_side(recording: &Path, side: &SideRecord) -> io::Result<()> {
    fs::write(path(recording, SIDE), gzip::compress_json(side))
}

/// `None` unless `compare` made the recording.
pub fn read_side(recording: &Path) -> Option<Result<SideRecord, Error>> {
    read(path(recording, SIDE))
}

/// The files of remarks that the Rust programs of a recording name, each once.
pub fn remarks_named_in(recording: &Path) -> std::collections::BTreeSet<String> {
    // A link's map has nothing else, and is far smaller than this.
    const MOST_BYTES: u64 = 16 << 10;
    let files = recording.join(folder::MAPS).read_dir().into_iter().flatten().flatten();
    let small = files.filter(|file| file.metadata().is_ok_and(|found| found.len() <= MOST_BYTES));
    let maps = small.filter_map(|file| crate::map::Map::decode(&fs::read(file.path()).ok()?).ok());
    maps.flat_map(|map| map.link.remarks).collect()
}

/// The recordings of the old and the new side, if `folder` is one that `compare` wrote.
pub fn sides_in(folder: &Path) -> Option<[PathBuf; 2]> {
    let sides = llheat_model::SIDE_NAMES.map(|name| folder.join(name));
    sides.iter().any(|side| path(side, SIDE).is_file()).then_some(sides)
}
