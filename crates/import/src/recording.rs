//! The steps from a profile to a recording.

use std::fmt::Display;
use std::path::Path;

use llheat_count::recording::{Imported, Recording, StoredModule};
use llheat_driver::Directory;
use llheat_driver::rerun::Annotated;
use llheat_ir::{Detail, Module};
use llheat_model::{Diagnostic, ProfileUse, Progress, short_names};
use llheat_weights::{Definition, ProfileRecords, definitions};

/// One file or crate, with the profile applied.
pub struct Compiled {
    pub module: Module,
    packed: StoredModule,
    is_simplified: bool,
}

impl Compiled {
    pub fn new(annotated: &Annotated, source: impl Display) -> Result<Self, Diagnostic> {
        let module = llheat_ir::text::read(&annotated.ir, Detail::Blocks).map_err(|error| {
            Diagnostic::error(
                format!("cannot read the IR of {source}, at {error}"),
                "llheat reads the IR of LLVM 13 to 23",
            )
        })?;
        Ok(Self {
            module,
            packed: StoredModule::new(&annotated.ir),
            is_simplified: annotated.is_simplified,
        })
    }
}

/// For programs that share the profile that `records` are of.
pub fn programs(
    programs: Vec<(String, Vec<&Compiled>)>,
    records: &ProfileRecords,
    is_front_end: bool,
    is_atomic: bool,
) -> Vec<Imported> {
    let functions = programs
        .iter()
        .map(|(_, files)| files.iter().flat_map(|it| definitions(&it.module)).collect());
    let functions: Vec<Vec<Definition>> = functions.collect();
    let accounts = records
        .match_stats(&functions)
        .into_iter()
        .zip(llheat_weights::shared_functions(&functions));
    let imported = |((name, files), (fit, shared)): ((String, Vec<&Compiled>), _)| {
        let is_simplified = files.iter().any(|file| file.is_simplified);
        let profile_use = ProfileUse {
            is_front_end,
            is_simplified,
            is_atomic,
            shared,
            match_stats: fit,
            own_sources: Vec::new(),
        };
        Imported::new(name, profile_use, files.iter().map(|file| file.packed.clone()).collect())
    };
    programs.into_iter().zip(accounts).map(imported).collect()
}

/// From paths to as little as tells them apart.
pub fn shorten_names(programs: &mut [Imported]) {
    let names = short_names(&programs.iter().map(|it| it.name.as_str()).collect::<Vec<_>>());
    programs.iter_mut().zip(names).for_each(|(program, name)| program.name = name);
}

/// Replaces the recording in `out`.
pub fn write(
    programs: Vec<Imported>,
    out: &Path,
    progress: &dyn Progress,
) -> Result<(), Diagnostic> {
    let directory = Directory::of_recording(out)?;
    let lock = directory.lock(progress)?;
    directory.write(&Recording::of_imported(programs), &lock)?;
    Ok(())
}
