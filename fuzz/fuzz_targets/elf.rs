//! Programs: their symbols, debug information and machine code.

#![no_main]

use std::sync::Arc;

use llheat_binary::annotation::{Annotation, Heat, Name, Surroundings};
use llheat_binary::profile::Evidence;
use llheat_binary::{Binary, FileOffset, Function, Search, Syntax};

const PLACES_TRIED: usize = 40;

struct Nameless;

impl Surroundings for Nameless {
    fn name(&mut self, symbol: &str) -> Arc<Name> {
        Arc::new(Name { symbol: None, full: symbol.into(), short: symbol.into() })
    }

    fn function_name(&mut self, _: &Binary, _: &Function) -> Arc<Name> {
        self.name("")
    }

    fn source_line(&mut self, _: &Binary, _: &str, _: u32) -> Option<Arc<str>> {
        None
    }
}

fn read(bytes: &[u8]) {
    let path = llheat_fuzz::scratch().join("program");
    llheat_fuzz::write(&path, bytes);
    let search = Search { symfs: None, build_id_cache: None, debug_folders: Vec::new() };
    let Ok(binary) = Binary::open(&path, None, &search) else { return };
    let (mut evidence, heat) = (Evidence::default(), Heat { samples: 1, period: 1 });
    for offset in (0..bytes.len() as u64).step_by(bytes.len() / PLACES_TRIED + 1) {
        let Some(address) = binary.link_address(FileOffset(offset)) else { continue };
        binary.frames(address);
        let Some(function) = binary.function_at(address) else { continue };
        let samples = [(address, heat)];
        let annotation =
            Annotation::new(&binary, &function, &samples, heat, Syntax::Att, &mut Nameless);
        annotation.inspect(|annotation| _ = annotation.regions());
        evidence.add_sample(function, address, 1.0);
    }
    evidence.profile(&binary);
}

libfuzzer_sys::fuzz_target!(init: llheat_fuzz::use_one_thread(), |bytes: &[u8]| read(bytes));
