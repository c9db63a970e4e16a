//! `llheat merge`.

use std::path::{Path, PathBuf};

use clap::Args;
use llheat_count::recording;
use llheat_driver::{Clang, Directory, Lock};
use llheat_load::{Input, Inputs, Subject, is_stdio, profiles};
use llheat_model::Diagnostic;
use llheat_model::text::counted;
use llheat_profile::{Encoding, OLDEST_LLVM};

use crate::console::{Console, Outcome, Status};
use crate::guard::Product;
use crate::output;

#[derive(Args)]
#[command(after_help = "Examples:
  llheat merge shard1 shard2 -o all
  llheat merge profiles/ -o app.profdata
  llheat merge --weighted-input 3,typical.profraw rare.profraw --for-llvm 16 -o app.profdata")]
pub struct Merge {
    /// Recordings or LLVM profiles, or folders to search for them
    #[arg(value_name = "PATH", required_unless_present = "weighted_input")]
    paths: Vec<PathBuf>,
    /// Where the sum goes, in place of what is there: a folder for recordings, a file for profiles
    #[arg(short = 'o', long, value_name = "OUT")]
    out: PathBuf,
    /// A profile, or a folder of them, whose counts are multiplied by N
    #[arg(long, value_name = "N,PATH", value_parser = weighted)]
    weighted_input: Vec<(u64, PathBuf)>,
    /// Write a profile that this LLVM reads; `rustc -vV` shows Rust's [default: the compiler's]
    #[arg(long, value_name = "N", value_parser = llvm_version)]
    for_llvm: Option<u32>,
    /// Write a profile in LLVM's text form
    #[arg(long, conflicts_with = "for_llvm")]
    text: bool,
}

fn weighted(text: &str) -> Result<(u64, PathBuf), &'static str> {
    let parse = || {
        let (weight, path) = text.split_once(',').filter(|(_, path)| !path.is_empty())?;
        Some((weight.trim().parse().ok().filter(|&weight| weight > 0)?, path.into()))
    };
    parse().ok_or("give a whole number from 1 up, a comma and a path, such as 3,run.profraw")
}

fn llvm_version(text: &str) -> Result<u32, String> {
    let major = text.split('.').next().and_then(|major| major.parse().ok());
    (major.filter(|&major| major >= OLDEST_LLVM))
        .ok_or(format!("give LLVM's major version, {OLDEST_LLVM} or later"))
}

impl Merge {
    pub fn run(&self, clang: Option<&Path>, console: &mut Console) -> Outcome {
        // The output may be an input too, which no other merge may change until we are done.
        let directory =
            self.out.is_dir().then(|| Directory::of_recording(&self.out)).transpose()?;
        let lock = match (&directory, self.out.canonicalize().ok().filter(|_| self.reads_output()))
        {
            (Some(directory), _) => Some(directory.lock(&console.progress)?),
            (None, file) => file
                .as_deref()
                .and_then(Path::parent)
                .map(|folder| Lock::of_folder(folder, &console.progress))
                .transpose()?,
        };
        let plain = self.paths.iter().map(|path| (1, path));
        let weighted = self.weighted_input.iter().map(|(weight, path)| (*weight, path));
        let open = |(weight, path): (u64, &PathBuf)| {
            let input = Input::open(path, Subject::Recording, &mut console.diagnostics);
            Some((weight, console.diagnostics.ok(input)?))
        };
        let (weights, inputs): (Vec<u64>, _) = plain.chain(weighted).filter_map(open).unzip();
        let inputs = Inputs::new(inputs);
        let has_flag_for_profiles =
            !self.weighted_input.is_empty() || self.for_llvm.is_some() || self.text;
        // A recording says more than a profile does.
        if has_flag_for_profiles
            || inputs.holds(Subject::Profiles) && !inputs.holds(Subject::Recording)
        {
            return self.merge_profiles(&inputs, &weights, clang, console);
        }
        let sum = inputs.recording(&mut console.diagnostics)?;
        // What could not be read there would be deleted with the rest.
        let has_recording = recording::last_run(&self.out).is_some();
        if console.diagnostics.has_errors() && has_recording {
            return Err(self.left_as_it_was("folder"));
        }
        if has_recording && !recording::is_sum(&self.out) && !self.reads_output() {
            return Err(Diagnostic::usage(
                format!("the sum would replace {}, whose runs are not in it", self.out.display()),
                "give the output another name, or name that recording as an input too",
            ));
        }
        let (directory, lock) = match directory.zip(lock) {
            Some(locked) => locked,
            None => {
                let directory = Directory::of_recording(&self.out)?;
                let lock = directory.lock(&console.progress)?;
                (directory, lock)
            }
        };
        directory.write(&sum, &lock)?;
        Ok(Status::DONE)
    }

    /// Whether the output is one of the inputs, or lies below one.
    fn reads_output(&self) -> bool {
        let mut inputs = self.paths.iter().chain(self.weighted_input.iter().map(|(_, path)| path));
        let is_within = |out: &Path, input: &Path| {
            input.canonicalize().is_ok_and(|input| out.starts_with(input))
        };
        self.out.canonicalize().is_ok_and(|out| inputs.any(|input| is_within(&out, input)))
    }

    fn left_as_it_was(&self, sort: &str) -> Diagnostic {
        Diagnostic::error(
            format!("{} is left as it was, since an input could not be read", self.out.display()),
            format!("mend or leave out that input, or write the sum of the others to a new {sort}"),
        )
    }

    fn merge_profiles(
        &self,
        inputs: &Inputs,
        weights: &[u64],
        clang: Option<&Path>,
        console: &mut Console,
    ) -> Outcome {
        Product::Profile.check(&self.out, [])?;
        let Console { diagnostics, progress, .. } = console;
        // Starting clang can take as long as the sum does.
        let (summed, llvm) = rayon::join(
            || inputs.profile(weights, Some(&self.out), diagnostics, progress),
            || self.wanted_llvm(clang),
        );
        let summed = summed?;
        if diagnostics.has_errors() && self.out.is_file() {
            return Err(self.left_as_it_was("file"));
        }
        let (encoding, readers) = match llvm?.unwrap_or_else(|| summed.profile.oldest_llvm()) {
            _ if self.text => (Encoding::Text, "as text".into()),
            llvm => (Encoding::Binary { llvm }, format!("for LLVM {llvm} and later")),
        };
        let bytes = profiles::encode(&summed.profile, encoding, diagnostics)?;
        output::to_file(&self.out, |out| out.write_all(&bytes))?;
        if !is_stdio(&self.out) {
            let inputs =
                counted(summed.files, &format!("{} profiles", summed.profile.kind().name()));
            console.note(&format!("merged {inputs} into {}, {readers}", self.out.display()));
        }
        Ok(Status::DONE)
    }

    /// `None` if there is no clang to ask, as on a machine that has only Rust.
    fn wanted_llvm(&self, clang: Option<&Path>) -> Result<Option<u32>, Diagnostic> {
        if self.text || self.for_llvm.is_some() {
            return Ok(self.for_llvm);
        }
        match Clang::find(clang) {
            Err(llheat_driver::Error::NoClang) => Ok(None),
            found => Ok(Some(found?.llvm_version()?.max(OLDEST_LLVM))),
        }
    }
}
