//! Makes an object with counters from the bitcode of one codegen unit.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use llheat_count::instrument::sources::{RustSources, Sources};
use llheat_count::{instrument, machine};
use llheat_ir::{Detail, Name, bitcode};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::Settings;
use super::compilation::Crate;
use super::llvm::Llvm;
use crate::{Counters, Error, cache};

/// The crates that rustdoc makes of examples. Their positions are in no file.
const EXAMPLE_CRATES: [&str; 3] = ["rust_out", "doctest_bundle", "doctest_runner"];

const GDB_SCRIPTS: &str = "__rustc_debug_gdb_scripts_section__";

pub struct Unit<'a> {
    pub own: &'a Crate,
    pub settings: &'a Settings,
    pub llvm: &'a Llvm,
    pub bitcode: PathBuf,
}

impl Crate {
    pub fn sources(&self, settings: &Settings) -> Sources {
        let maps = self.values("--remap-path-prefix=").filter_map(|map| map.rsplit_once('='));
        let examples = if self.program.is_shared { &EXAMPLE_CRATES[..] } else { &[] };
        Sources {
            directory: self.directory.clone(),
            prefix_maps: maps.map(|(real, recorded)| (real.into(), recorded.into())).collect(),
            copy_root: settings.task.copy_root.clone().map(Into::into),
            rust: Some(RustSources {
                workspace: settings.workspace.clone().into(),
                is_own_crate: self.is_own,
                unplaced: examples,
            }),
            ..Sources::default()
        }
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(Error::io(path))
}

impl Unit<'_> {
    fn triple(&self) -> &str {
        self.own.value("--target=").unwrap_or(&self.llvm.host)
    }

    fn unreadable(&self, why: impl ToString) -> Error {
        Error::Tool {
            what: format!("cannot count {}", self.bitcode.display()),
            why: why.to_string(),
        }
    }

    /// `plain` is the object that rustc made of it.
    pub fn count(&self, plain: &[u8], object: &Path) -> Result<(), Error> {
        let scratch = cache::scratch()?;
        match self.settings.task.counters {
            Some(Counters::Machine) => self.count_machine_code(plain, scratch.path(), object),
            _ => self.count_source(scratch.path(), object),
        }
    }

    fn count_source(&self, scratch: &Path, object: &Path) -> Result<(), Error> {
        let file = scratch.join("module.ll");
        // A loop with an empty body then has a block in which its iterations begin.
        self.llvm.run("tagged", self.own, "function(break-crit-edges)", [&self.bitcode, &file])?;
        let options = instrument::Options {
            triple: self.triple().into(),
            has_opaque_pointers: true,
            sources: self.own.sources(self.settings),
            keeps_debug_info: self.own.has_debug_info(),
            stage: None,
        };
        let counted = instrument::instrument(&read(&file)?, &options)
            .map_err(|error| self.unreadable(error))?;
        fs::write(&file, counted.text).map_err(Error::io(&file))?;
        self.llvm.run(
            "object",
            self.own,
            format!("default<O{}>", self.own.opt_level()),
            [&file, object],
        )
    }

    fn count_machine_code(&self, plain: &[u8], scratch: &Path, object: &Path) -> Result<(), Error> {
        let file = scratch.join("module.s");
        self.llvm.run("assembly", self.own, "", [&self.bitcode, &file])?;
        let assembly = String::from_utf8_lossy(&read(&file)?).into_owned();
        let assemble = |text: &[u8]| {
            fs::write(&file, text).map_err(Error::io(&file))?;
            self.llvm.run("assemble", self.own, self.triple(), [&file, object])
        };
        assemble(machine::without_debug_info(&assembly, self.triple()).as_bytes())?;
        let module = bitcode::read(&read(&self.bitcode)?, Detail::CodeGeneration)
            .map_err(|error| self.unreadable(error))?;
        let is_library = self.own.values("--crate-type=").any(|kind| kind != "bin")
            && !self.own.program.is_shared;
        let options = machine::Options {
            triple: self.triple().into(),
            llvm_version: self.llvm.version,
            is_position_independent: is_library,
            has_duplication_factors: false,
            has_own_conventions: false,
            keeps_debug_info: true,
            sources: self.own.sources(self.settings),
            unlike_plain: differing_functions(&read(object)?, plain),
            fortran_branches: Default::default(),
        };
        // Only for the debug information that we asked for does `main` load a byte of this.
        let mut loads_next = false;
        let is_plain = |line: &&str| {
            let is_instruction = line.starts_with('\t') && !line.starts_with("\t.");
            let names_it = line.contains(GDB_SCRIPTS);
            !is_instruction
                || self.own.has_debug_info()
                || !(std::mem::replace(&mut loads_next, names_it && line.contains("@GOTPCREL"))
                    && line.contains("movzbl")
                    || names_it)
        };
        let assembly = String::from_iter(assembly.split_inclusive('\n').filter(is_plain));
        assemble(&machine::instrument(&assembly, &module, &options).text)
    }
}

/// The code is made a second time here, so it is held against what rustc itself made.
fn differing_functions(ours: &[u8], plain: &[u8]) -> Vec<Name> {
    fn functions(bytes: &[u8]) -> HashMap<&str, &[u8]> {
        let Ok(file) = object::File::parse(bytes) else { return HashMap::new() };
        let symbols = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
        let code = symbols.filter_map(|symbol| {
            let section = file.section_by_index(symbol.section_index()?).ok()?;
            Some((symbol.name().ok()?, section.data_range(symbol.address(), symbol.size()).ok()??))
        });
        code.collect()
    }
    let plain = functions(plain);
    let differing =
        functions(ours).into_iter().filter(|(symbol, code)| plain.get(symbol) != Some(code));
    differing.map(|(symbol, _)| symbol.into()).collect()
}
