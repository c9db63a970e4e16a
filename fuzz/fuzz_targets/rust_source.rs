//! The Rust source in which loops are looked for.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    llheat_weights::loops_in(&String::from_utf8_lossy(bytes));
});
