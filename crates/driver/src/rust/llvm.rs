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
    /// The flags by which machine loops are traced to the source. They change no code.
    pub fn tracing_flags(own: &Crate) -> Result<Vec<String>, Error> {
        let rustc = &own.rustc;
        let version = major_version(&stdout_of(Command::new(rustc).arg("-vV"))?);
        let mut flags = vec!["-Zfewer-names=no".into()];
        flags.extend(
            (version >= KEEPS_USE_LISTS).then(|| "-Cllvm-args=-preserve-bc-uselistorder".into()),
        );
        // An unlocked rustc mangles names as a nightly one does.
        let scratch = cache::scratch()?;
        let source = scratch.path().join("probe.rs");
        std::fs::write(&source, "fn main() {}").map_err(Error::io(&source))?;
        let mut plain = Command::new(rustc);
        plain.arg(&source).arg("--emit=llvm-ir=-").arg("--out-dir").arg(scratch.path());
        if !own.arguments.iter().any(|word| word.starts_with("-Csymbol-mangling-version"))
            && stdout_of(&mut plain)?.contains("@_ZN5probe")
        {
            flags
                .extend(["-Zunstable-options", "-Csymbol-mangling-version=legacy"].map(Into::into));
        }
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
