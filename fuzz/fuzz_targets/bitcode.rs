//! Bitcode, alone or in archives and object files.

#![no_main]

use llheat_ir::Detail;
use llheat_ir::container::{self, Content};

libfuzzer_sys::fuzz_target!(init: llheat_fuzz::use_one_thread(), |bytes: &[u8]| {
    let mut modules = Vec::new();
    for part in container::read(bytes, Detail::Full) {
        match part.content {
            Ok(Content::Module(module)) => modules.push(module),
            Ok(_) => {}
            Err(error) => assert!(error.offset <= bytes.len()),
        }
    }
    llheat_fuzz::use_modules(modules);
});
