//! The IR that counters are put into, which `llheat cc` also takes from a file.

#![no_main]

use llheat_count::instrument::{Options, instrument};

libfuzzer_sys::fuzz_target!(init: llheat_fuzz::use_one_thread(), |bytes: &[u8]| {
    let options = Options {
        stage: None,
        triple: "x86_64-pc-linux-gnu".into(),
        has_opaque_pointers: true,
        sources: Default::default(),
        keeps_debug_info: bytes.len().is_multiple_of(2),
    };
    _ = instrument(bytes, &options);
});
