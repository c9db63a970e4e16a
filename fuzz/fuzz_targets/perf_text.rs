//! What `perf script` and `perf report` print, and folded stacks.

#![no_main]

use llheat_perf::Split;
use llheat_perf::text::{Format, Options};

libfuzzer_sys::fuzz_target!(init: llheat_fuzz::use_one_thread(), |bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let options = Options { takes: &|_| true, split: Split::None, inline_frames: true };
    if let Some(format) = Format::of(&text) {
        let read = format.read(&text, &options);
        read.profiles.iter().for_each(|(profile, _)| llheat_fuzz::use_stacks(profile));
    }
});
