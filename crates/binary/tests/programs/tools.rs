//! Builds the sources in a folder of their own, and asks LLVM's tools about the result.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use llheat_binary::annotation::{Annotation, Heat, Name, Surroundings};
use llheat_binary::{Binary, Function, LinkAddress, Search, Syntax};

pub const LIBRARY: &str = "-O2 -fPIC -shared -nostdlib -fno-exceptions -ffunction-sections \
    -Wl,--gc-sections,--build-id inlined.cpp other.cpp -o out";
pub const LLD: &str = "-fuse-ld=lld";
pub const AARCH64: &str = "--target=aarch64-linux-gnu -fuse-ld=lld";

pub struct Build(tempfile::TempDir);

/// An instruction as llvm-objdump lists it.
pub struct Listed {
    pub address: LinkAddress,
    pub label: String,
    pub text: String,
}

impl Build {
    pub fn new(script: &str) -> Self {
        let build = Self(tempfile::tempdir().unwrap());
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/sources");
        for source in fs::read_dir(sources).unwrap().map(Result::unwrap) {
            fs::copy(source.path(), build.0.path().join(source.file_name())).unwrap();
        }
        build.run(script);
        build
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(&self.0).env_remove("DEBUGINFOD_URLS");
        let output = command.output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Looks nowhere outside the build's folder.
    pub fn search(&self) -> Search {
        let (cache, debug) = (self.path("cache"), self.path("debug"));
        Search { symfs: None, build_id_cache: Some(cache), debug_folders: vec![debug] }
    }

    pub fn open(&self, name: &str) -> Binary {
        Binary::open(&self.path(name), None, &self.search()).unwrap()
    }

    pub fn listing(&self, flags_and_file: &str) -> Vec<Listed> {
        let (mut label, mut listed) = (String::new(), Vec::new());
        for line in
            self.run(&format!("llvm-objdump-22 -d --no-show-raw-insn {flags_and_file}")).lines()
        {
            if let Some((_, name)) = line.strip_suffix(">:").and_then(|it| it.split_once(" <")) {
                label = name.into();
            } else if let Some((address, text)) = line.split_once(':')
                && let Ok(address) = u64::from_str_radix(address.trim(), 16)
            {
                let (address, text) = (LinkAddress(address), text.trim().into());
                listed.push(Listed { address, label: label.clone(), text });
            }
        }
        assert!(!listed.is_empty());
        listed
    }
}

pub fn annotate(binary: &Binary, address: LinkAddress) -> Option<Annotation> {
    let (function, heat) = (binary.function_at(address)?, Heat { samples: 1, period: 1 });
    Annotation::new(binary, &function, &[(address, heat)], heat, Syntax::Att, &mut PlainNames)
}

struct PlainNames;

impl Surroundings for PlainNames {
    fn name(&mut self, symbol: &str) -> Arc<Name> {
        Arc::new(Name { symbol: Some(symbol.into()), full: symbol.into(), short: symbol.into() })
    }

    fn function_name(&mut self, _: &Binary, function: &Function) -> Arc<Name> {
        self.name(&label(function))
    }

    fn source_line(&mut self, _: &Binary, _: &str, _: u32) -> Option<Arc<str>> {
        None
    }
}

pub fn label(function: &Function) -> String {
    format!("{}{}", function.symbol.unwrap_or("?"), if function.is_stub { "@plt" } else { "" })
}
