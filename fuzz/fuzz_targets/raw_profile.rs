//! Raw profiles, as instrumented programs write them.

#![no_main]

use libfuzzer_sys::Corpus;
use llheat_profile::{Format, sniff};

libfuzzer_sys::fuzz_target!(init: llheat_fuzz::use_one_thread(), |bytes: &[u8]| -> Corpus {
    llheat_fuzz::use_profile(bytes);
    if matches!(sniff(bytes), Some(Format::Raw)) { Corpus::Keep } else { Corpus::Reject }
});
