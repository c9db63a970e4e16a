//! Runs the `opt` that goes with a clang, and reads what its analyses print.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::jobs::Job;
use crate::{Error, clang, process};

const FIRST_VERSION: u32 = 18;

#[derive(Clone)]
pub struct Opt {
    pub path: PathBuf,
    /// What the compilation's own flags come to.
    pub flags: Vec<OsString>,
}

/// What LLVM believes of one function.
#[derive(Clone, Debug, Default)]
pub struct Analyses {
    /// For each block, on any scale.
    pub frequencies: Vec<f64>,
    /// For each block, if the function has an entry count.
    pub counts: Vec<u64>,
    /// For each successor of each block in turn. Repeats of one successor each have the sum of all.
    pub probabilities: Vec<f64>,
    /// By the name of a loop's header, how often that runs for each entry.
    pub constant_trips: HashMap<String, u64>,
}

impl Opt {
    pub fn find(clang: &Path, version: u32) -> Result<Self, Error> {
        if version < FIRST_VERSION {
            return Err(Error::OldClang(clang.into()));
        }
        let beside = clang.canonicalize().unwrap_or_default().with_file_name("opt");
        let is_its = |path: &PathBuf| {
            let said =
                process::output(clang::command(path).arg("--version")).map(|said| said.stdout);
            String::from_utf8_lossy(&said.unwrap_or_default())
                .contains(&format!("version {version}."))
        };
        let path = clang::locate(&beside)
            .or_else(|| clang::locate(format!("opt-{version}").as_ref()))
            .or_else(|| clang::locate("opt".as_ref()).filter(is_its));
        path.map(|path| Self { path, flags: Vec::new() })
            .ok_or_else(|| Error::NoOpt { clang: clang.into(), version })
    }

    pub(crate) fn for_job(job: &Job, version: u32) -> Result<Self, Error> {
        let mut flags = Vec::from_iter(job.values("-mllvm").map(OsString::from));
        let pairs = [
            ("-fveclib=", "-vector-library="),
            ("-fpass-plugin=", "-load-pass-plugin="),
            ("-fprofile-instrument-use-path=", "-pgo-test-profile-file="),
            ("-fprofile-sample-use=", "-sample-profile-file="),
        ];
        for (theirs, ours) in pairs {
            let respelt = |value: &std::ffi::OsStr| match value.to_str() {
                Some("libmvec") if version < 21 => "LIBMVEC-X86".into(),
                Some("libmvec") => "LIBMVEC".into(),
                Some("SLEEF") => "sleefgnuabi".into(),
                _ => value.to_owned(),
            };
            flags.extend(
                job.joined(theirs).map(|value| OsString::from_iter([ours.into(), respelt(value)])),
            );
        }
        Ok(Self { flags, ..Self::find(&job.program, version)? })
    }

    /// Writes `input` without its debug information.
    pub fn strip(&self, input: &Path, output: &Path) -> Result<(), Error> {
        stderr_of(
            clang::command(&self.path)
                .args(["-strip-debug", "-S"])
                .arg(input)
                .arg("-o")
                .arg(output),
        )
        .map(drop)
    }

    /// The same, with one function alone.
    pub fn extract(&self, symbol: &str, input: &Path, output: &Path) -> Result<(), Error> {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().replacen(
            "opt",
            "llvm-extract",
            1,
        );
        let mut command = clang::command(self.path.with_file_name(name));
        stderr_of(
            command
                .arg(format!("-func={symbol}"))
                .args(["-keep-const-init", "-S"])
                .arg(input)
                .arg("-o")
                .arg(output),
        )?;
        self.strip(output, output)
    }

    /// Runs `passes` on `input`, and returns what it printed to stderr.
    pub fn run(&self, passes: &str, input: &Path, output: Option<&Path>) -> Result<String, Error> {
        let mut command = clang::command(&self.path);
        command.args(&self.flags).arg(format!("-passes={passes}")).arg(input);
        command.args(["-scalar-evolution-classify-expressions=0", "-disable-verify"]);
        match output {
            Some(file) => command.args(["-S", "-o"]).arg(file),
            None => command.arg("-disable-output"),
        };
        stderr_of(&mut command)
    }
}

pub(crate) fn stderr_of(command: &mut Command) -> Result<String, Error> {
    let said = process::output(command.stdin(Stdio::null()))?;
    let text = String::from_utf8_lossy(&said.stderr).into_owned();
    if said.status.success() {
        return Ok(text);
    }
    let why =
        text.lines().find(|line| line.contains("rror")).or(text.lines().last()).unwrap_or_default();
    Err(Error::Tool {
        what: format!("{} failed ({})", command.get_program().display(), said.status),
        why: why.into(),
    })
}

/// By symbol, from the text of `print<block-freq>` and of the printers that follow it.
pub fn analyses(text: &str) -> HashMap<String, Analyses> {
    let mut all: Vec<(String, Analyses)> = Vec::new();
    for line in text.lines() {
        if let Some(symbol) = line.strip_prefix("block-frequency-info: ") {
            all.push((symbol.into(), Analyses::default()));
        }
        let Some((_, own)) = all.last_mut() else { continue };
        let after = |mark: &str| line.rsplit_once(mark)?.1.split([',', ' ']).next();
        if line.starts_with(" - ") {
            own.frequencies.extend(after(" int = ").and_then(|number| number.parse::<f64>().ok()));
            own.counts.extend(after(", count = ").and_then(|number| number.parse::<u64>().ok()));
        } else if line.starts_with("  edge ") {
            let part =
                after(" probability is 0x").and_then(|digits| u32::from_str_radix(digits, 16).ok());
            own.probabilities.extend(part.map(|part| f64::from(part) / f64::from(1u32 << 31)));
        } else if let Some((header, rest)) =
            line.strip_prefix("Loop %").and_then(|it| it.split_once(": "))
        {
            let count = rest
                .trim_start_matches("<multiple exits> ")
                .strip_prefix("backedge-taken count is ");
            let trip = count.and_then(constant).and_then(|count| count.checked_add(1));
            own.constant_trips.extend(trip.map(|trip| (header.trim_matches('"').into(), trip)));
        }
    }
    all.into_iter().collect()
}

/// `511`, or `i8 -56`, which stands for 200.
fn constant(text: &str) -> Option<u64> {
    let (bits, number) =
        text.strip_prefix('i').and_then(|rest| rest.split_once(' ')).unwrap_or(("64", text));
    let (bits, number) = (bits.parse::<u32>().ok()?.min(64), number.parse::<i128>().ok()?);
    number.rem_euclid(1 << bits).try_into().ok()
}
