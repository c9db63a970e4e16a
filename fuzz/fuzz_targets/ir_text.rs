//! IR as text, and every table that is made of it.

#![no_main]

use llheat_ir::Detail;

libfuzzer_sys::fuzz_target!(init: llheat_fuzz::use_one_thread(), |bytes: &[u8]| {
    if let Ok(module) = llheat_ir::text::read(bytes, Detail::Full) {
        llheat_fuzz::use_modules(vec![module]);
    }
});
