//! Optimisation remarks.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    llheat_remarks::sniff(bytes);
    _ = llheat_remarks::read(bytes, |_| true, |remark| _ = remark.message());
});
