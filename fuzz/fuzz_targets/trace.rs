//! The traces of `-ftime-trace`.

#![no_main]

use llheat_timing::{Query, Traces, Unit};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let query = Query { views: llheat_fuzz::VIEWS.into(), ..Query::default() };
    let mut traces = Traces::new(&query);
    llheat_timing::is_trace(bytes);
    _ = traces.read(&mut &*bytes, Unit { path: "a.json", source: None }, &mut Vec::new());
    llheat_fuzz::use_times(&traces.finish());
});
