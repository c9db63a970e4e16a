//! Makes an object of counted assembly.
//!
//! A distribution's clang is linked dynamically, and starting it once more adds a fifth to a build
//! of small files. So the distribution's GNU as takes what both assemble alike. Any other clang may
//! have a patch to its own assembler, and keeps that.

use std::ffi::OsString;
use std::path::Path;
use std::process::Output;

use memchr::memmem;

use crate::Error;
use crate::compile::{Compilation, PREFIX_MAP};
use crate::jobs::Job;
use crate::waiting::{self, Waiting};

const GNU_AS: &str = "/usr/bin/as";
const INLINE_ASSEMBLY: [&str; 2] = ["#APP", "# Start of file scope inline assembly"];

pub enum Assembler {
    Clang(Waiting),
    /// With clang's job, for what it does not know.
    Gnu {
        gnu: Job,
        clang: Job,
    },
}

impl Assembler {
    pub fn start(compilation: &Compilation) -> Result<Self, Error> {
        let (job, clang) = (compilation.job, own_job(compilation));
        let is_usual = ["/usr/bin", "/usr/lib"].iter().any(|it| job.program.starts_with(it))
            && compilation.listing.triple.starts_with("x86_64")
            && !compilation.has_debug_info()
            && job.joined("-mrelax-relocations").or(job.joined("-mnoexecstack")).is_none()
            && Path::new(GNU_AS).exists();
        // It cannot write to a pipe or a device, and would then remove that.
        let is_file = |object: &Path| object.symlink_metadata().map_or(true, |old| old.is_file());
        Ok(match job.output().filter(|&it| is_usual && it != "-" && is_file(it.as_ref())) {
            Some(object) => {
                let arguments =
                    vec!["--64".into(), "--fatal-warnings".into(), "-o".into(), object.into()];
                Self::Gnu { gnu: Job { program: GNU_AS.into(), arguments }, clang }
            }
            None => Self::Clang(Waiting::start(&clang, waiting::ASSEMBLY)?),
        })
    }

    /// `plain` is what `counted` was made of, and still has its comments.
    pub fn feed(self, counted: &[u8], plain: &[u8]) -> Result<Output, Error> {
        let (gnu, clang) = match self {
            Self::Clang(waiting) => return waiting.feed(counted),
            Self::Gnu { gnu, clang } => (gnu, clang),
        };
        if INLINE_ASSEMBLY.iter().all(|mark| memmem::find(plain, mark.as_bytes()).is_none()) {
            let assembled = Waiting::start(&gnu, waiting::ASSEMBLY)?.feed(&for_gnu(counted))?;
            if assembled.status.success() {
                return Ok(assembled);
            }
        }
        Waiting::start(&clang, waiting::ASSEMBLY)?.feed(counted)
    }
}

fn for_gnu(assembly: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(assembly.len() + assembly.len() / 16);
    for line in assembly.split_inclusive(|&byte| byte == b'\n') {
        let mut words = line.trim_ascii_end().splitn(2, u8::is_ascii_whitespace);
        match (words.next(), words.next()) {
            _ if line.starts_with(b".addrsig") => {}
            // It would bind a tail call within the file by itself, and `--wrap` would miss that.
            (Some(jump @ [b'j', ..]), Some(callee @ [first, ..])) if !b".*=".contains(first) => {
                let callee = callee.strip_suffix(b"@PLT").unwrap_or(callee);
                let relocation = b" 1f\n1: .reloc .-4, R_X86_64_PLT32, ";
                text.extend([b"{disp32} ", jump, relocation, callee, b"-4\n"].concat());
            }
            _ => text.extend(line),
        }
    }
    text
}

/// Has clang assemble standard input.
pub fn clang_job(program: &Path, triple: &str, dwarf_version: &str, object: &Path) -> Job {
    let words = [
        "-cc1as",
        "-triple",
        triple,
        "-filetype",
        "obj",
        "-mrelocation-model",
        "pic",
        &format!("-dwarf-version={dwarf_version}"),
        "-",
        "-o",
    ];
    Job {
        program: program.into(),
        arguments: words.into_iter().map(OsString::from).chain([object.into()]).collect(),
    }
}

fn own_job(compilation: &Compilation) -> Job {
    let version = compilation
        .job
        .joined("-dwarf-version=")
        .filter(|_| compilation.has_debug_info())
        .map_or("5".into(), |version| version.to_string_lossy());
    let mut job = clang_job(
        &compilation.job.program,
        &compilation.listing.triple,
        &version,
        compilation.job.output().unwrap_or("-".as_ref()).as_ref(),
    );
    for flag in ["-target-cpu", "-target-feature", "-split-dwarf-output"] {
        job.arguments
            .extend(compilation.job.values(flag).flat_map(|value| [flag.into(), value.into()]));
    }
    let shared = [
        "--compress-debug-sections",
        "-mrelax-relocations",
        "--mrelax-relocations",
        "-mnoexecstack",
        "-gdwarf64",
        PREFIX_MAP,
    ];
    let is_shared = |argument: &&OsString| {
        shared.iter().any(|start| argument.as_encoded_bytes().starts_with(start.as_bytes()))
    };
    job.arguments.extend(compilation.job.arguments.iter().filter(is_shared).cloned());
    job
}
