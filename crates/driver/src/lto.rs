//! Machine counts under LTO, where the linker makes the code.
//!
//! lld runs twice. The first time it stops at assembly, and keeps the optimised IR. The second time it
//! gets that assembly, counted and assembled, in place of the bitcode.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use llheat_count::instrument::sources::Sources;
use llheat_count::machine::{self, Options};
use llheat_ir::{Detail, Module, bitcode};
use rayon::prelude::*;

use crate::compile::capture;
use crate::jobs::{Job, Listing};
use crate::machine::{assembler, first_line, uncounted_warning};
use crate::waiting::{self, Waiting};
use crate::{Error, link};

const IR_ENDING: &str = ".precodegen.bc";
const SYSTEM_HEADERS: [&str; 2] = ["/usr/include", "/usr/lib"];

pub struct Link<'a> {
    pub job: &'a Job,
    pub listing: &'a Listing,
    pub clang: &'a Path,
    pub scratch: &'a Path,
}

pub enum Outcome {
    NoBitcode,
    Counted { job: Job, warnings: Vec<String> },
    Uncounted(String),
}

impl Link<'_> {
    pub fn prepare(&self) -> Result<Outcome, Error> {
        let inputs: Vec<(usize, PathBuf)> = link::inputs(self.job)
            .filter(|(_, file)| fs::read(file).is_ok_and(|bytes| link::has_bitcode(&bytes)))
            .collect();
        let Some(&(first, _)) = inputs.first() else { return Ok(Outcome::NoBitcode) };
        if !self.job.program.file_name().is_some_and(|name| name.to_string_lossy().contains("lld"))
        {
            return Ok(Outcome::Uncounted("machine counts under LTO need -fuse-ld=lld".into()));
        }
        let folder = self.scratch.join("lto");
        let generated = capture(&self.to_assembly(&inputs, &folder)?, None)?;
        if !generated.status.success() {
            return Ok(Outcome::Uncounted(format!(
                "lld wrote no assembly: {}",
                first_line(&generated.stderr)
            )));
        }
        let mut files: Vec<PathBuf> = folder
            .read_dir()
            .map_err(Error::io(&folder))?
            .flatten()
            .map(|entry| entry.path())
            .filter(|file| !file.is_symlink())
            .collect();
        files.sort();
        let modules = files.par_iter().filter(|file| file.to_string_lossy().ends_with(IR_ENDING));
        let modules: Vec<Module> = modules
            .filter_map(|file| bitcode::read(&fs::read(file).ok()?, Detail::Calls).ok())
            .collect();
        let mut by_symbol: HashMap<&str, Vec<usize>> = HashMap::new();
        for (at, module) in modules.iter().enumerate() {
            module
                .functions
                .iter()
                .for_each(|function| by_symbol.entry(&function.symbol).or_default().push(at));
        }
        // Each version of lld has its own names for the assembly.
        let is_assembly = |file: &&PathBuf| {
            !["bc", "txt", "dot"]
                .iter()
                .any(|ending| file.extension().is_some_and(|own| own == *ending))
        };
        let counted =
            files.par_iter().filter(is_assembly).map(|file| self.count(file, &modules, &by_symbol));
        let counted: Result<Vec<_>, String> =
            counted.collect::<Result<Vec<_>, Error>>()?.into_iter().collect();
        let (objects, warnings): (Vec<PathBuf>, Vec<Vec<String>>) = match counted {
            Ok(counted) => counted.into_iter().unzip(),
            Err(why) => return Ok(Outcome::Uncounted(why)),
        };

        let (mut job, mut is_whole) = (Job { arguments: Vec::new(), ..self.job.clone() }, false);
        for (at, argument) in self.job.arguments.iter().enumerate() {
            is_whole =
                (is_whole || argument == "--whole-archive") && argument != "--no-whole-archive";
            job.arguments.extend(objects.iter().filter(|_| at == first).map(OsString::from));
            // An archive may also have native members.
            let is_replaced = |(place, file): &(usize, PathBuf)| {
                *place == at && (is_whole || file.extension().is_none_or(|ending| ending != "a"))
            };
            job.arguments.extend((!inputs.iter().any(is_replaced)).then(|| argument.clone()));
        }
        Ok(Outcome::Counted { job, warnings: warnings.concat() })
    }

    /// ThinLTO writes the IR beside each input, so the inputs are named by links in `folder`.
    fn to_assembly(&self, inputs: &[(usize, PathBuf)], folder: &Path) -> Result<Job, Error> {
        fs::create_dir_all(folder).map_err(Error::io(folder))?;
        let mut job = self.job.clone();
        for (at, file) in inputs {
            let link =
                folder.join(format!("{at:06}-{}", file.file_name().unwrap_or_default().display()));
            file.canonicalize()
                .and_then(|file| std::os::unix::fs::symlink(file, &link))
                .map_err(Error::io(file))?;
            job.arguments[*at] = link.into();
        }
        let mut job = job.without(|argument| {
            if argument == "-o" { 2 } else { usize::from(argument.starts_with("--thinlto-cache")) }
        });
        let keeping = if self.listing.major_version() >= Some(16) {
            "--save-temps=precodegen"
        } else {
            "--save-temps"
        };
        job.arguments.extend([
            "--lto-emit-asm".into(),
            keeping.into(),
            "-o".into(),
            folder.join("out").into(),
        ]);
        Ok(job)
    }

    /// Returns the object and the warnings, or why there is none.
    fn count(
        &self,
        file: &Path,
        modules: &[Module],
        by_symbol: &HashMap<&str, Vec<usize>>,
    ) -> Result<Result<(PathBuf, Vec<String>), String>, Error> {
        let bytes = fs::read(file).map_err(Error::io(file))?;
        let assembly = String::from_utf8_lossy(&bytes);
        let mut votes = vec![0; modules.len()];
        let functions = assembly
            .lines()
            .filter_map(|line| line.strip_prefix("\t.type\t")?.strip_suffix(",@function"));
        functions
            .filter_map(|symbol| by_symbol.get(symbol))
            .flatten()
            .for_each(|&at| votes[at] += 1);
        let none = Module::default();
        let module = (0..modules.len())
            .filter(|&at| votes[at] > 0)
            .max_by_key(|&at| votes[at])
            .map_or(&none, |at| &modules[at]);
        let options = Options {
            triple: self.listing.triple.clone(),
            llvm_version: self.listing.major_version().unwrap_or(u32::MAX),
            is_position_independent: self.job.has("-shared"),
            has_duplication_factors: assembly.contains(" discriminator "),
            keeps_debug_info: true,
            sources: Sources {
                directory: std::env::current_dir().unwrap_or_default(),
                system_directories: SYSTEM_HEADERS.map(PathBuf::from).into(),
                ..Sources::default()
            },
        };
        let counted = machine::instrument(&assembly, module, &options);
        let object = PathBuf::from([file.as_os_str(), ".o".as_ref()].join("".as_ref()));
        let version = if assembly.contains("\t.file\t0 ") { "5" } else { "4" };
        let assembled = Waiting::start(
            &assembler(self.clang, &self.listing.triple, version, &object),
            waiting::ASSEMBLY,
        )?
        .feed(&counted.text)?;
        Ok(match assembled.status.success() {
            true => Ok((object, counted.uncounted.iter().map(uncounted_warning).collect())),
            false => Err(format!(
                "clang refused the counted assembly: {}",
                first_line(&assembled.stderr)
            )),
        })
    }
}
