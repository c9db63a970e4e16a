//! `llheat merge`.

use std::path::{Path, PathBuf};

use clap::Args;
use llheat_driver::Clang;
use llheat_profile::{Encoding, OLDEST_LLVM, Profile};
use llheat_report::text;

use crate::failure::{self, Failure, Status};
use crate::inputs::Reader;
use crate::profiles::{self, Rivals};

#[derive(Args)]
#[command(after_help = "Examples:
  llheat merge shard1 shard2 -o all
  llheat merge profiles/ -o app.profdata
  llheat merge --weighted-input 3,typical.profraw rare.profraw --for-llvm 16 -o app.profdata")]
pub struct Merge {
    /// Recordings or LLVM profiles, or folders to search for them
    #[arg(value_name = "PATH", required_unless_present = "weighted_input")]
    pub paths: Vec<PathBuf>,
    /// Where the sum goes, in place of what is there: a folder for recordings, a file for profiles
    #[arg(short = 'o', long, alias = "output", value_name = "OUT")]
    pub out: PathBuf,
    /// A profile, or a folder of them, whose counts are multiplied by N
    #[arg(long, alias = "weight", value_name = "N,PATH", value_parser = weighted)]
    pub weighted_input: Vec<(u64, PathBuf)>,
    /// Write a profile that this LLVM reads; `rustc -vV` shows Rust's [default: the compiler's]
    #[arg(long, value_name = "N", value_parser = llvm_version)]
    pub for_llvm: Option<u32>,
    /// Write a profile in LLVM's text form
    #[arg(long, conflicts_with = "for_llvm")]
    pub text: bool,
}

fn weighted(text: &str) -> Result<(u64, PathBuf), &'static str> {
    let parse = || {
        let (weight, path) = text.split_once(',').filter(|it| !it.1.is_empty())?;
        Some((weight.trim().parse().ok().filter(|&weight| weight > 0)?, path.into()))
    };
    parse().ok_or("give a whole number from 1 up, a comma and a path, such as 3,run.profraw")
}

fn llvm_version(text: &str) -> Result<u32, String> {
    let major = text.split('.').next().and_then(|major| major.parse().ok());
    (major.filter(|&major| major >= OLDEST_LLVM))
        .ok_or(format!("give LLVM's major version, {OLDEST_LLVM} or later"))
}

pub fn run(arguments: &Merge, clang: Option<&Path>) -> Result<Status, Failure> {
    let Merge { paths, weighted_input, for_llvm, text, .. } = arguments;
    let is_for_profiles = !weighted_input.is_empty() || for_llvm.is_some() || *text;
    if is_for_profiles || profiles::are_profiles(paths, Rivals::Recordings) {
        merge_profiles(arguments, clang)
    } else {
        merge_recordings(arguments)
    }
}

fn merge_recordings(arguments: &Merge) -> Result<Status, Failure> {
    let mut reader = Reader::new();
    let sum = reader.recording(&arguments.paths);
    if sum.is_empty() {
        return Ok(Status::FAILED);
    }
    // What could not be read there would be deleted with the rest.
    if reader.status != Status::DONE && llheat_count::recording::last_run(&arguments.out).is_some()
    {
        return Err(left_as_it_was(&arguments.out, "folder"));
    }
    crate::interrupts::defer(|| sum.write(&arguments.out))?;
    Ok(reader.status)
}

fn left_as_it_was(out: &Path, sort: &str) -> Failure {
    Failure::new(
        format!("{} is left as it was, since an input could not be read", out.display()),
        format!("mend or leave out that input, or write the sum of the others to a new {sort}"),
    )
}

fn merge_profiles(arguments: &Merge, clang: Option<&Path>) -> Result<Status, Failure> {
    let out = arguments.out.as_path();
    let plain = arguments.paths.iter().map(|path| (path.as_path(), 1));
    let weighted = arguments.weighted_input.iter().map(|(weight, path)| (path.as_path(), *weight));
    let mut reader = Reader::new();
    // Starting clang can take as long as the sum does.
    let (summed, llvm) = rayon::join(
        || {
            let paths: Vec<_> = plain.chain(weighted).collect();
            profiles::sum(&profiles::find(&paths, Some(out), &mut reader), &mut reader)
        },
        || wanted_llvm(arguments, clang),
    );
    let Some(summed) = summed? else { return Ok(Status::FAILED) };
    summed.warnings.iter().for_each(|warning| failure::warn(warning));
    if reader.status != Status::DONE && out.is_file() {
        return Err(left_as_it_was(out, "file"));
    }
    let (encoding, readers) = encoding(&summed.profile, llvm?, arguments.text);
    let warnings = profiles::write_as(&summed.profile, encoding, out)?;
    warnings.iter().for_each(|warning| failure::warn(warning));
    if out != Path::new("-") {
        let kind = format!("{} profiles", summed.profile.kind().name());
        let inputs = text::counted(summed.files, &kind);
        failure::progress(&format!("merged {inputs} into {}, {readers}", out.display()));
    }
    Ok(reader.status)
}

/// `None` if there is no clang to ask, as on a machine that has only Rust.
fn wanted_llvm(arguments: &Merge, clang: Option<&Path>) -> Result<Option<u32>, Failure> {
    if arguments.text || arguments.for_llvm.is_some() {
        return Ok(arguments.for_llvm);
    }
    match Clang::find(clang) {
        Err(llheat_driver::Error::NoClang) => Ok(None),
        found => Ok(Some(found?.llvm_version()?.max(OLDEST_LLVM))),
    }
}

/// Also returns the words for who can read it.
fn encoding(profile: &Profile, llvm: Option<u32>, is_text: bool) -> (Encoding, String) {
    if is_text {
        return (Encoding::Text, "as text".into());
    }
    let llvm = llvm.unwrap_or_else(|| profile.oldest_llvm());
    (Encoding::Binary { llvm }, format!("for LLVM {llvm} and later"))
}
