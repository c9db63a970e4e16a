//! Logs with the timing reports of LLVM, GCC and rustc.

#![no_main]

use llheat_timing::{Log, Query, Reports, Unit};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let query = Query { views: llheat_fuzz::VIEWS.into(), ..Query::default() };
    let mut log = Log::default();
    log.read(&String::from_utf8_lossy(bytes));
    let Reports { tables, timers, others, .. } =
        log.finish(Unit { path: "log", source: None }, &query);
    [tables, timers, others].iter().flatten().for_each(llheat_fuzz::use_times);
});
