//! `llheat samples`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use llheat_binary::profile::{Evidence, Profile};
use llheat_binary::{Binary, FileOffset, Function, LinkAddress};
use llheat_outline::file_name;
use llheat_perf::Id;
use llheat_perf::data::{CallGraph, Depth, Location, MappedFile, Recording};
use llheat_profile::sample;
use llheat_report::text;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::annotate::DEFAULT_PATH;
use crate::annotate::sampled::{SYMFS_HELP, Sampled};
use crate::failure::{Failure, Status, progress, warn};
use crate::output;
use crate::tree::open::{self, Choice, Opened};

const BUILD_HELP: &str =
    "build with -O2 -gline-tables-only -fdebug-info-for-profiling, and record again";
/// With fewer, chance decides which lines look cold.
const ENOUGH_SAMPLES: f64 = 1000.0;
/// A binary that is left out is worth a warning from this share of the samples.
const NOTABLE_SHARE: f64 = 0.05;

#[derive(Args)]
#[command(after_help = "Example:
  clang -O2 -gline-tables-only -fdebug-info-for-profiling main.c
  llheat record -- ./a.out
  llheat samples -o main.prof
  clang -O2 -gline-tables-only -fdebug-info-for-profiling -fprofile-sample-use=main.prof main.c")]
pub struct Samples {
    /// A perf.data, a folder that holds one, or -
    #[arg(default_value = DEFAULT_PATH)]
    path: PathBuf,
    /// Where to write the profile, or - for standard output
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Only this program or library, by name or path [default: all that have debug information]
    #[arg(long, value_name = "NAME")]
    binary: Vec<PathBuf>,
    #[command(flatten)]
    choice: Choice,
}

/// A sample profile, and how much of a recording went into it.
pub struct Converted {
    pub profile: sample::Samples,
    pub share: f64,
    pub has_discriminators: bool,
}

type Binaries = FxHashMap<Id<MappedFile>, Arc<Binary>>;

pub fn run(arguments: &Samples) -> Result<Status, Failure> {
    if arguments
        .output
        .canonicalize()
        .is_ok_and(|it| arguments.path.canonicalize().ok() == Some(it))
    {
        return Err(Failure::usage(
            "-o names the recording itself",
            "give the profile another name",
        ));
    }
    let mut opened = open::perf_data(&arguments.path, &arguments.choice, Depth::Stacks)?;
    let converted = convert(&mut opened, &arguments.binary);
    opened.warnings.iter().for_each(|warning| warn(warning));
    let Converted { profile, share, has_discriminators } = converted?;
    output::to_file(&arguments.output, |out| out.write_all(profile.to_text().as_bytes()))?;
    let flags = if has_discriminators { " -fdebug-info-for-profiling" } else { "" };
    progress(&format!(
        "wrote {}, with {} of the samples; the counts are estimates\n\
         use them with: clang -O2 -gline-tables-only{flags} -fprofile-sample-use={}",
        text::counted(profile.functions.len(), "functions"),
        text::percent(share),
        arguments.output.display(),
    ));
    Ok(Status::DONE)
}

/// Adds to the warnings of `opened`. With no `wanted` binaries it takes all.
pub fn convert(opened: &mut Opened, wanted: &[PathBuf]) -> Result<Converted, Failure> {
    let sampled = Sampled::new(opened);
    opened.warnings.extend(sampled.warnings());
    let binaries = binaries(opened, wanted)?;
    let count = sampled.heat.samples as f64;
    let weight_of_period = count / sampled.heat.period.max(1) as f64;
    let evidence =
        evidence(&opened.recording, opened.event.call_graph, &binaries, weight_of_period);
    let mut profiles = Vec::new();
    for (id, evidence) in &evidence {
        let (binary, profile) = (&*binaries[id], evidence.profile(&binaries[id]));
        let left_out = (evidence.weight() - profile.weight) / count;
        opened.warnings.extend(binary.warnings());
        if left_out >= NOTABLE_SHARE {
            let (path, share) = (binary.recorded_path().display(), text::percent(left_out));
            let lack = match profile.lacks_first_lines {
                true => "its line tables lack -fdebug-info-for-profiling",
                false => "their code has no debug information",
            };
            opened
                .warnings
                .push(format!("{share} of the samples, in {path}, are left out: {lack}"));
        }
        profiles.push((binary, profile));
    }
    profiles.retain(|(_, profile)| profile.weight > 0.0);
    let weight: f64 = profiles.iter().map(|(_, profile)| profile.weight).sum();
    let lost = sampled.unusable.first().map_or(0.0, |(_, it)| it.period as f64 * weight_of_period);
    if wanted.is_empty() && lost > weight {
        return Err(Failure::new("most samples are in a binary that cannot be used", SYMFS_HELP));
    }
    if profiles.is_empty() {
        return Err(Failure::new(
            "no sample is in code with the debug information that a profile needs",
            BUILD_HELP,
        ));
    }
    if weight < ENOUGH_SAMPLES {
        let few = text::counted(weight.round() as usize, "samples");
        opened.warnings.push(format!("the profile rests on only {few}; record a longer run"));
    }
    let has_discriminators = profiles.iter().any(|(_, profile)| profile.has_discriminators);
    let profile = join(profiles, &mut opened.warnings);
    Ok(Converted { profile, share: weight / count, has_discriminators })
}

/// Those that have samples, are wanted, and can be opened.
fn binaries(
    Opened { recording, binaries, .. }: &mut Opened,
    wanted: &[PathBuf],
) -> Result<Binaries, Failure> {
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
        return Err(Failure::new(format!("no sample is in {}", name.display()), help));
    }
    let open = |&id| {
        let file: &MappedFile = &recording.files[id];
        let is_wanted = wanted.is_empty() || wanted.iter().any(|name| is_named(&file.path, name));
        Some((id, binaries.open(id, file).filter(|_| is_wanted)?.as_ref().ok()?.clone()))
    };
    Ok(ids.iter().filter_map(open).collect())
}

fn evidence<'a>(
    recording: &Recording,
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

/// Programs are not summed: each has its own `main`. Where names clash, the hotter binary wins.
fn join(mut profiles: Vec<(&Binary, Profile)>, warnings: &mut Vec<String>) -> sample::Samples {
    profiles.sort_by(|(_, one), (_, other)| other.weight.total_cmp(&one.weight));
    let mut joined = sample::Samples::default();
    for (binary, Profile { functions, .. }) in profiles {
        let (clashing, new): (Vec<_>, Vec<_>) =
            functions.into_iter().partition(|(name, _)| joined.functions.contains_key(name));
        if let Some((example, _)) = clashing.first() {
            warnings.push(format!(
                "left out {} of {}, such as {example}, for those of a hotter binary; --binary chooses one",
                text::counted(clashing.len(), "functions"),
                binary.recorded_path().display(),
            ));
        }
        joined.functions.extend(new);
    }
    joined
}
