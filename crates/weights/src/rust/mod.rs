//! Finds Rust's loops as their authors wrote them. Rustc gives loops no metadata, so they are found
//! by source position.

mod loops;
mod places;
mod source;
mod trace;

use llheat_model::{CompileUnit, FunctionProfile, OwnSource, SourcePath};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use loops::describe_loops;
pub use places::{Placed, place_loops};
pub use source::loops_in;

use crate::program::SolvedUnit;

struct Unit<'a> {
    functions: &'a mut [FunctionProfile],
    files: &'a [SourcePath],
}

/// For counts from a profile.
pub(crate) fn refine_loops(units: &mut [SolvedUnit], own_sources: &[OwnSource]) {
    let own: FxHashMap<&str, &OwnSource> =
        own_sources.iter().map(|source| (source.path.as_str(), source)).collect();
    for file in units.iter_mut().flat_map(|unit| &mut unit.files) {
        let text = own.get(file.path.as_str());
        (file.is_system, file.loops) =
            (text.is_none(), text.map(|text| text.loops.clone()).unwrap_or_default());
    }
    refine(
        units
            .iter_mut()
            .map(|unit| Unit { functions: &mut unit.functions, files: &unit.files })
            .collect(),
        false,
    );
}

/// For llheat's own counts. Those of other languages, and of machine code, stay as they are.
pub fn refine_recorded(units: &mut [CompileUnit]) {
    let units = units.iter_mut().filter(|unit| unit.is_rust && !unit.is_machine);
    refine(
        units.map(|unit| Unit { functions: &mut unit.functions, files: &unit.files }).collect(),
        true,
    );
}

fn refine(mut units: Vec<Unit>, has_counted_bodies: bool) {
    for Unit { functions, files } in &mut units {
        let with_loops = functions.par_iter_mut().filter(|profile| !profile.loops.list.is_empty());
        with_loops.for_each(|profile| loops::refine_loops(profile, files, has_counted_bodies));
    }
    trace::to_own_code(&mut units);
}
