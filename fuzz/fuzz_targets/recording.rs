//! A counts file followed by its one map, or an imported program.

#![no_main]

use llheat_count::recording::{Builds, Recording};
use llheat_fuzz::{scratch, use_program, write};
use llheat_ir::Detail;

/// Between the two files.
const MARK: &[u8] = b"<map>";
/// Where a counts file names its first map, by a hash that no fuzzer would hit on.
const MAP_ID: std::ops::Range<usize> = 80..88;

fn read(bytes: &[u8]) {
    let at = bytes.windows(MARK.len()).position(|it| it == MARK);
    let (counts, map) = at.map_or((bytes, &[][..]), |at| (&bytes[..at], &bytes[at + MARK.len()..]));
    let (mut counts, id) = (counts.to_vec(), xxhash_rust::xxh3::xxh3_64(map));
    if let Some(place) = counts.get_mut(MAP_ID).filter(|_| at.is_some()) {
        place.copy_from_slice(&id.to_le_bytes());
    }
    let (counts_path, map_path) =
        (scratch().join("counts/file"), scratch().join(format!("maps/{id:016x}.map")));
    write(&counts_path, &counts);
    write(&map_path, map);
    let (recording, _) = Recording::read(&[counts_path.clone(), counts_path]);
    _ = std::fs::remove_file(map_path);
    recording.programs(Builds::All).programs.iter().for_each(use_program);
    recording.imported().iter().for_each(|program| _ = program.modules(Detail::Blocks));
}

libfuzzer_sys::fuzz_target!(init: llheat_fuzz::use_one_thread(), |bytes: &[u8]| read(bytes));
