//! perf.data, with the unwinding of its stacks.

#![no_main]

use std::io::Cursor;

use llheat_perf::data::{self, Depth};
use llheat_perf::{Binaries, Split, naming};

/// Naming is slow, as it reads the symbols of real libraries.
const ONE_NAMED_IN: u64 = 64;

fn read(bytes: &[u8]) {
    let binaries = &mut Binaries::default();
    let Ok(recording) = data::read(Cursor::new(bytes), Vec::new(), Depth::Stacks, binaries) else {
        return;
    };
    let is_named = xxhash_rust::xxh3::xxh3_64(bytes).is_multiple_of(ONE_NAMED_IN);
    if let Some(event) = recording.events.first().filter(|_| is_named) {
        let split = Split::Thread;
        let options = naming::Options { inline_frames: false, classes: true, split };
        llheat_fuzz::use_stacks(&naming::profile(&recording, event, binaries, options).0);
    }
}

libfuzzer_sys::fuzz_target!(init: llheat_fuzz::use_one_thread(), |bytes: &[u8]| read(bytes));
