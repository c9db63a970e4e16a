//! From a recording to one sample profile, with what had to be left out.

use std::path::PathBuf;

use llheat_binary::Binary;
use llheat_binary::profile::Profile;
use llheat_model::{Diagnostic, Diagnostics, text};
use llheat_perf::Binaries;
use llheat_perf::data::{CallGraph, PerfData};
use llheat_profile::sample;

use super::evidence::{evidence, open_wanted};
use super::functions::{SYMFS_HELP, Sampled};

const BUILD_HELP: &str =
    "build with -O2 -gline-tables-only -fdebug-info-for-profiling, and record again";
/// With fewer, chance decides which lines look cold.
const ENOUGH_SAMPLES: f64 = 1000.0;
/// A binary that is left out is worth a warning from this share of the samples.
const NOTABLE_SHARE: f64 = 0.05;

/// A sample profile, and how much of a recording went into it.
pub struct Converted {
    pub profile: sample::Samples,
    pub share: f64,
    pub has_discriminators: bool,
}

/// With no `wanted` binaries it takes all but the system's.
pub fn convert(
    recording: &PerfData,
    call_graph: CallGraph,
    binaries: &mut Binaries,
    wanted: &[PathBuf],
    diagnostics: &mut Diagnostics,
) -> Result<Converted, Diagnostic> {
    let sampled = Sampled::new(recording, binaries, diagnostics);
    let binaries = open_wanted(recording, binaries, wanted)?;
    let count = sampled.heat.samples as f64;
    let weight_of_period = count / sampled.heat.period.max(1) as f64;
    let evidence = evidence(recording, call_graph, &binaries, weight_of_period);
    let mut profiles = Vec::new();
    for (id, evidence) in &evidence {
        let (binary, profile) = (&*binaries[id], evidence.profile(&binaries[id]));
        diagnostics.warn_all(binary.warnings());
        diagnostics.warn_all(left_out(
            binary,
            &profile,
            (evidence.weight() - profile.weight) / count,
        ));
        profiles.push((binary, profile));
    }
    profiles.retain(|(_, profile)| profile.weight > 0.0);
    let weight: f64 = profiles.iter().map(|(_, profile)| profile.weight).sum();
    let lost =
        sampled.unusable.first().map_or(0.0, |(_, heat)| heat.period as f64 * weight_of_period);
    if wanted.is_empty() && lost > weight {
        return Err(Diagnostic::error(
            "most samples are in a binary that cannot be used",
            SYMFS_HELP,
        ));
    }
    if profiles.is_empty() {
        return Err(Diagnostic::error(
            "no sample is in code with the debug information that a profile needs",
            BUILD_HELP,
        ));
    }
    if weight < ENOUGH_SAMPLES {
        let few = text::counted(weight.round() as usize, "samples");
        diagnostics.warn(format!("the profile rests on only {few}; record a longer run"));
    }
    let has_discriminators = profiles.iter().any(|(_, profile)| profile.has_discriminators);
    let profile = join(profiles, diagnostics);
    Ok(Converted { profile, share: weight / count, has_discriminators })
}

fn left_out(binary: &Binary, profile: &Profile, share: f64) -> Option<String> {
    let why = match profile.lacks_first_lines {
        true => "its line tables were made without -fdebug-info-for-profiling",
        false => "their code has no debug information",
    };
    let (path, percent) = (binary.recorded_path().display(), text::percent(share));
    (share >= NOTABLE_SHARE)
        .then(|| format!("{percent} of the samples, in {path}, are left out: {why}"))
}

/// Programs are not summed: each has its own `main`. Where names clash, the hotter binary wins.
fn join(mut profiles: Vec<(&Binary, Profile)>, diagnostics: &mut Diagnostics) -> sample::Samples {
    profiles.sort_by(|(_, one), (_, other)| other.weight.total_cmp(&one.weight));
    let mut joined = sample::Samples::default();
    for (binary, Profile { functions, .. }) in profiles {
        let (clashing, new): (Vec<_>, Vec<_>) =
            functions.into_iter().partition(|(name, _)| joined.functions.contains_key(name));
        if let Some((example, _)) = clashing.first() {
            diagnostics.warn(format!(
                "left out {} of {}, such as {example}, for those of a hotter binary; --binary chooses one",
                text::counted(clashing.len(), "functions"),
                binary.recorded_path().display(),
            ));
        }
        joined.functions.extend(new);
    }
    joined
}
