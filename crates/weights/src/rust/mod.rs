//! Reads Rust's loops as their authors wrote them. Rustc marks none, so all goes by positions.

mod loops;
mod source;
mod trace;

use llheat_model::OwnSource;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use source::loops_in;

use crate::program::Recovered;

pub(crate) fn restate(units: &mut [Recovered], own_sources: &[OwnSource]) {
    let own: FxHashMap<&str, &OwnSource> =
        own_sources.iter().map(|it| (it.path.as_str(), it)).collect();
    for unit in units.iter_mut() {
        let sources: Vec<Option<&OwnSource>> =
            unit.files.iter().map(|file| own.get(file.path.as_str()).copied()).collect();
        unit.files.iter_mut().zip(&sources).for_each(|(file, own)| file.is_system = own.is_none());
        let with_loops = unit.functions.par_iter_mut().filter(|it| !it.loops.list.is_empty());
        with_loops.for_each(|profile| loops::restate(profile, &sources));
    }
    trace::to_own_code(units);
}
