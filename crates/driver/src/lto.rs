//! Machine counts under LTO, where the linker makes the code.
//!
//! lld runs twice. The first time it stops at assembly, and keeps the optimised IR. The second time it
//! gets that assembly, counted and assembled, in place of the bitcode.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use llheat_count::instrument::sources::Sources;
use llheat_count::machine::{self, Options};
use llheat_ir::{Detail, Module, bitcode};
use rayon::prelude::*;

use crate::assembler;
use crate::compile::capture;
use crate::jobs::{Job, Listing};
use crate::machine::{first_line, uncounted_warning};
use crate::waiting::{self, Waiting};
use crate::{Error, Task, link};

const IR_ENDING: &str = ".precodegen.bc";
const SYSTEM_HEADERS: [&str; 2] = ["/usr/include", "/usr/lib"];

pub struct Link<'a> {
    pub job: &'a Job,
    pub listing: &'a Listing,
    pub clang: &'a Path,
    pub scratch: &'a Path,
    pub task: &'a Task,
}

pub enum Outcome {
    NoBitcode,
    Counted { job: Job, warnings: Vec<String> },
    Uncounted(String),
}

impl Link<'_> {
    pub fn prepare(&self) -> Result<Outcome, Error> {
        // ThinLTO writes the IR beside each input, so the inputs are copies.
        let folder = self.scratch.join("lto");
        let Some((copied, _)) = link::with_objects_replaced(self.job, &folder, Some)? else {
            return Ok(Outcome::NoBitcode);
        };
        if !self.job.program.file_name().is_some_and(|name| name.to_string_lossy().contains("lld"))
        {
            return Ok(Outcome::Uncounted("machine counts under LTO need -fuse-ld=lld".into()));
        }
        let generated = capture(&self.to_assembly(&copied, &folder), None)?;
        if !generated.status.success() {
            return Ok(Outcome::Uncounted(format!(
                "lld wrote no assembly: {}",
                first_line(&generated.stderr)
            )));
        }
        // Bitcode that a linker script brings in would be in the program twice.
        let loaded = String::from_utf8_lossy(&generated.stdout);
        let loaded = loaded
            .lines()
            .map(|line| Path::new(line.rsplit_once('(').map_or(line, |(archive, _)| archive)));
        let loaded: BTreeSet<&Path> =
            loaded.filter(|file| !file.starts_with(&folder) && !file.starts_with("/lib")).collect();
        if let Some(file) = loaded
            .into_iter()
            .find(|file| link::objects_in(file).iter().any(|it| link::is_bitcode(it)))
        {
            return Ok(Outcome::Uncounted(format!(
                "{} is not named on the command line",
                file.display()
            )));
        }
        let mut files: Vec<PathBuf> = folder
            .read_dir()
            .map_err(Error::io(&folder))?
            .flatten()
            .map(|entry| entry.path())
            .collect();
        files.sort();
        let modules = files.par_iter().filter(|file| file.to_string_lossy().ends_with(IR_ENDING));
        let modules: Vec<Module> = modules
            .filter_map(|file| bitcode::read(&fs::read(file).ok()?, Detail::CodeGeneration).ok())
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
            !["bc", "txt", "dot", link::INPUT_ENDING]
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

        let native = |object: Vec<u8>| (!link::is_bitcode(&object)).then_some(object);
        let Some((mut job, first)) =
            link::with_objects_replaced(self.job, &self.scratch.join("native"), native)?
        else {
            return Ok(Outcome::NoBitcode);
        };
        job.arguments.splice(first..first, objects.into_iter().map(OsString::from));
        Ok(Outcome::Counted { job, warnings: warnings.concat() })
    }

    fn to_assembly(&self, job: &Job, folder: &Path) -> Job {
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
            "--trace".into(),
            keeping.into(),
            "-o".into(),
            folder.join("out").into(),
        ]);
        job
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
            has_own_conventions: self
                .job
                .arguments
                .iter()
                .any(|it| it.to_string_lossy().contains("enable-ipra")),
            keeps_debug_info: true,
            unlike_plain: Vec::new(),
            fortran_branches: Default::default(),
            sources: Sources {
                directory: std::env::current_dir().unwrap_or_default(),
                system_directories: SYSTEM_HEADERS.map(PathBuf::from).into(),
                copy_root: self.task.copy_root.clone().map(Into::into),
                ..Sources::default()
            },
        };
        let counted = machine::instrument(&assembly, module, &options);
        let object = PathBuf::from([file.as_os_str(), ".o".as_ref()].join("".as_ref()));
        let version = if assembly.contains("\t.file\t0 ") { "5" } else { "4" };
        let mut job = assembler::clang_job(self.clang, &self.listing.triple, version, &object);
        // Each function of the bitcode has its own features, and x86's assembler asks for none.
        let features =
            if options.llvm_version >= 15 { &["+all"][..] } else { &["+v8.6a", "+sve2"] };
        let features = features.iter().filter(|_| self.listing.triple.starts_with("aarch64"));
        job.arguments
            .extend(features.flat_map(|&feature| ["-target-feature", feature].map(OsString::from)));
        let assembled = Waiting::start(&job, waiting::ASSEMBLY)?.feed(&counted.text)?;
        Ok(match assembled.status.success() {
            true => Ok((object, counted.uncounted.iter().map(uncounted_warning).collect())),
            false => Err(format!(
                "clang refused the counted assembly: {}",
                first_line(&assembled.stderr)
            )),
        })
    }
}
