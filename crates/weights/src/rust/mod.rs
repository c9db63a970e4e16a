//! Finds Rust's loops as their authors wrote them. Rustc gives loops no metadata, so they are found
//! by source position.

mod loops;
mod source;
mod trace;

use llheat_model::OwnSource;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use source::loops_in;

use crate::program::SolvedUnit;

pub(crate) fn refine_loops(units: &mut [SolvedUnit], own_sources: &[OwnSource]) {
    let own: FxHashMap<&str, &OwnSource> =
        own_sources.iter().map(|source| (source.path.as_str(), source)).collect();
    for unit in units.iter_mut() {
        let sources: Vec<Option<&OwnSource>> =
            unit.files.iter().map(|file| own.get(file.path.as_str()).copied()).collect();
        unit.files.iter_mut().zip(&sources).for_each(|(file, own)| file.is_system = own.is_none());
        let with_loops =
            unit.functions.par_iter_mut().filter(|profile| !profile.loops.list.is_empty());
        with_loops.for_each(|profile| loops::refine_loops(profile, &sources));
    }
    trace::to_own_code(units);
}
