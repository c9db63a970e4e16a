//! Builds and runs llvm.c against the LLVM library of a rustc.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use xxhash_rust::xxh3::xxh3_64;

use super::compilation::Crate;
use crate::pipeline::stderr_of;
use crate::{Error, cache, process, runtime};

const SOURCE: &str = include_str!("llvm.c");
/// From this version bitcode can keep the order of its use lists, on which the code depends.
const KEEPS_USE_LISTS: u32 = 22;
/// From this version a flag can leave out the trap after a call that does not return, as rustc does.
const SPARES_TRAPS: u32 = 20;

/// With this, a stable rustc takes `-Z` flags.
pub const UNLOCK: &str = "RUSTC_BOOTSTRAP";
/// Two spellings of one flag.
pub const DISCRIMINATORS: [&str; 2] = ["debug-info-for-profiling", "debuginfo-for-profiling"];

pub struct Llvm {
    program: PathBuf,
    pub version: u32,
    pub host: String,
}

fn stdout_of(command: &mut Command) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&process::output(command)?.stdout).into())
}

fn field<'a>(text: &'a str, name: &str) -> &'a str {
    text.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default()
}

fn major_version(described: &str) -> u32 {
    field(described, "LLVM version: ")
        .split('.')
        .next()
        .and_then(|digits| digits.parse().ok())
        .unwrap_or(0)
}

impl Llvm {
    /// The flags that rustc has, of those by which machine loops are traced to the source. They change no code.
    pub fn tracing_flags(rustc: &Path) -> Result<Vec<String>, Error> {
        let ask = |words: &[&str]| stdout_of(Command::new(rustc).args(words).env(UNLOCK, "1"));
        let (version, known) = (major_version(&ask(&["-vV"])?), ask(&["-Zhelp"])?);
        let unstable = ["fewer-names=no", DISCRIMINATORS[0], DISCRIMINATORS[1]].into_iter();
        let is_known =
            |flag: &&str| known.contains(&format!(" {}=", flag.split('=').next().unwrap_or(flag)));
        let mut flags = Vec::from_iter(unstable.filter(is_known).map(|flag| format!("-Z{flag}")));
        flags.extend(
            (version >= KEEPS_USE_LISTS).then(|| "-Cllvm-args=-preserve-bc-uselistorder".into()),
        );
        Ok(flags)
    }

    pub fn of(rustc: &Path) -> Result<Self, Error> {
        let described = stdout_of(Command::new(rustc).arg("-vV"))?;
        let sysroot = stdout_of(Command::new(rustc).args(["--print", "sysroot"]))?;
        let key = xxh3_64([SOURCE, &described, &sysroot].concat().as_bytes());
        let program = cache::folder("runtime")?.join(format!("{key:016x}-llheat-llvm"));
        if !program.exists() {
            let real = Path::new(sysroot.trim()).join("bin/rustc");
            let loaded = stdout_of(Command::new("ldd").arg(&real))?;
            let library = loaded
                .lines()
                .filter(|line| line.contains("libLLVM"))
                .find_map(|line| line.split_once(" => ")?.1.rsplit_once(" ("));
            let library = Path::new(library.ok_or(Error::NoLibrary(real))?.0);
            let mut compiler = Command::new("cc");
            compiler.args(["-O1", "-Wl,--no-as-needed,--allow-shlib-undefined"]).arg(library);
            compiler.args(["-Xlinker", "-rpath", "-Xlinker"]).args(library.parent());
            cache::write(
                &program,
                &runtime::compile(&mut compiler, &[("llvm.c", SOURCE)])?,
                0o755,
            )?;
        }
        Ok(Self {
            program,
            version: major_version(&described),
            host: field(&described, "host: ").into(),
        })
    }

    /// llvm.c lists the steps.
    pub fn command(
        &self,
        step: &str,
        own: &Crate,
        argument: impl AsRef<OsStr>,
        [input, output]: [&Path; 2],
    ) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args([step, own.opt_level()])
            .arg(argument)
            .args([input, output])
            .arg("-trap-unreachable");
        command.args((self.version >= SPARES_TRAPS).then_some("-no-trap-after-noreturn"));
        command.args(own.values("-Cllvm-args=").flat_map(str::split_whitespace));
        command
    }

    pub fn run(
        &self,
        step: &str,
        own: &Crate,
        argument: impl AsRef<OsStr>,
        files: [&Path; 2],
    ) -> Result<(), Error> {
        stderr_of(&mut self.command(step, own, argument, files)).map(drop)
    }
}
