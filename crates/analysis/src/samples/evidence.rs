//! Gathers what a recording saw of each binary.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use llheat_binary::profile::Evidence;
use llheat_binary::{Binary, FileOffset, Function, LinkAddress};
use llheat_model::{Diagnostic, file_name};
use llheat_perf::Id;
use llheat_perf::data::{CallGraph, Location, MappedFile, PerfData};
use rustc_hash::{FxHashMap, FxHashSet};

type Binaries = FxHashMap<Id<MappedFile>, Arc<Binary>>;

/// Those that have samples, are wanted, and can be opened.
pub fn open_wanted(
    recording: &PerfData,
    binaries: &mut llheat_perf::Binaries,
    wanted: &[PathBuf],
) -> Result<Binaries, Diagnostic> {
    let is_named = |path: &Path, name: &PathBuf| {
        path.ends_with(name) || name.canonicalize().is_ok_and(|name| name == path)
    };
    let mut ids: Vec<_> = recording.samples.iter().map(|it| recording.leaf(it).file).collect();
    ids.sort_unstable_by_key(|id| id.index());
    ids.dedup();
    let paths = || ids.iter().map(|&id| recording.files[id].path.as_path());
    if let Some(name) = wanted.iter().find(|name| !paths().any(|path| is_named(path, name))) {
        let names: Vec<_> = paths().map(|it| file_name(&it.to_string_lossy()).to_owned()).collect();
        let help = format!("there are samples in: {}", names.join(", "));
        return Err(Diagnostic::error(format!("no sample is in {}", name.display()), help));
    }
    let open = |&id| {
        let file: &MappedFile = &recording.files[id];
        let is_wanted = match wanted {
            [] => !is_system_library(&file.path),
            _ => wanted.iter().any(|name| is_named(&file.path, name)),
        };
        Some((id, binaries.open(id, file).filter(|_| is_wanted)?.as_ref().ok()?.clone()))
    };
    Ok(ids.iter().filter_map(open).collect())
}

/// Nobody who builds a program rebuilds these with it, and their debug files are slow to unpack.
fn is_system_library(path: &Path) -> bool {
    let is_installed =
        ["/lib", "/lib64", "/usr/lib", "/usr/lib64"].iter().any(|it| path.starts_with(it));
    is_installed && file_name(&path.to_string_lossy()).contains(".so")
}

pub fn evidence<'a>(
    recording: &PerfData,
    call_graph: CallGraph,
    binaries: &'a Binaries,
    weight_of_period: f64,
) -> FxHashMap<Id<MappedFile>, Evidence<'a>> {
    let resolve = |location: Location| -> Option<(LinkAddress, Function<'a>)> {
        let binary = binaries.get(&location.file)?;
        let address = binary.link_address(FileOffset(location.offset))?;
        Some((address, binary.function_at(address)?))
    };
    // Frame pointers skip the caller of a function that has set up no frame.
    let has_true_callers = call_graph == CallGraph::Dwarf;
    let mut evidence: FxHashMap<_, Evidence> = FxHashMap::default();
    for samples in &recording.samples {
        let (leaf, weight) = (recording.leaf(samples), samples.period as f64 * weight_of_period);
        let Some((address, function)) = resolve(leaf) else { continue };
        let own = evidence.entry(leaf.file).or_default();
        let caller =
            recording.chain(samples).nth(1).filter(|it| has_true_callers && it.file == leaf.file);
        if let Some((site, _)) = caller.and_then(resolve) {
            own.add_call(site, &function, weight);
        }
        own.add_sample(function, address, weight);
    }
    let callers = recording.samples.iter().filter(|_| has_true_callers);
    let callers: FxHashSet<Location> = callers.flat_map(|it| recording.chain(it).skip(1)).collect();
    for caller in callers {
        if let Some((address, function)) = resolve(caller) {
            evidence.entry(caller.file).or_default().add_sample(function, address, 0.0);
        }
    }
    evidence
}
