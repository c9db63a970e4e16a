//! LLVM's profiles: which files to take, and their sums.

mod overlap;
mod programs;
mod sum;

use std::collections::HashSet;
use std::path::Path;

use llheat_model::{Diagnostic, Diagnostics, Progress};
use llheat_profile::Profile;

use crate::{File, Inputs, Subject};
pub use sum::Summed;
use sum::Weighted;

impl Inputs {
    /// The sum of all profiles. `weights` multiply the counts of the inputs in `list`, and are 1
    /// where there are too few. A search passes over `output`.
    pub fn profile(
        &self,
        weights: &[u64],
        output: Option<&Path>,
        diagnostics: &mut Diagnostics,
        progress: &dyn Progress,
    ) -> Result<Summed, Diagnostic> {
        let mut files = self.profile_files(weights, output, diagnostics);
        overlap::drop_sums(&mut files, output, diagnostics);
        overlap::check_output(&files, output)?;
        sum::sum(&files, diagnostics, progress)
    }

    /// The sum of each program's profiles, by its name. With `is_suite`, named files are told apart
    /// as those in a folder are. Fails if there is not one.
    pub fn profiles_by_program(
        &self,
        is_suite: bool,
        diagnostics: &mut Diagnostics,
        progress: &dyn Progress,
    ) -> Result<Vec<(String, Summed)>, Diagnostic> {
        let mut sums = Vec::new();
        for (name, mut files) in
            programs::group(self.profile_files(&[], None, diagnostics), is_suite)
        {
            overlap::drop_sums(&mut files, None, diagnostics);
            let summed = sum::sum(&files, diagnostics, progress);
            sums.extend(diagnostics.ok(summed).map(|summed| (name, summed)));
        }
        if sums.is_empty() { Err(diagnostics.cause_or(sum::nothing())) } else { Ok(sums) }
    }

    /// A named file is taken whatever it holds, and as often as it is named, as llvm-profdata takes
    /// it. One that a search finds is taken once, and only if it is a profile.
    fn profile_files(
        &self,
        weights: &[u64],
        output: Option<&Path>,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Weighted<'_>> {
        let output = output.and_then(|path| path.canonicalize().ok());
        let named = self.list.iter().filter_map(|input| input.named_file());
        let named: HashSet<&Path> = named.map(|file| &*file.identity).collect();
        let is_profile = |file: &&File| {
            file.is_named
                || file.kind.subject() == Some(Subject::Profiles)
                    && Some(&file.identity) != output.as_ref()
        };
        let is_new =
            |file: &&File| file.is_named || !file.is_repeat && !named.contains(&*file.identity);
        let mut files = Vec::new();
        for (at, input) in self.list.iter().enumerate() {
            let (weight, mut profiles) = (
                weights.get(at).copied().unwrap_or(1),
                input.files.iter().filter(is_profile).peekable(),
            );
            if profiles.peek().is_none() {
                diagnostics.extend(input.lacks(Subject::Profiles, "no LLVM profile to read"));
            }
            files.extend(profiles.filter(is_new).map(|file| Weighted { file, weight }));
        }
        files
    }
}

/// The bytes of a profile file. What the encoding cannot hold leaves a warning.
pub fn encode(
    profile: &Profile,
    encoding: llheat_profile::Encoding,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<u8>, Diagnostic> {
    let mut warnings = Vec::new();
    let bytes = profile.encode(encoding, &mut warnings);
    diagnostics.warn_all(warnings);
    bytes.map_err(|error| Diagnostic::error(&error, error.help))
}
