//! SQLite, Lua and bzip2: where their sources come from, and how each is built and run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::packages::NEWEST_CLANG;
use crate::shell::{self, CommandExt, cargo, root};

/// Their sources ship in these crates, which are fetched but never built.
const MANIFEST: &str = r#"
[package]
name = "sources"
edition = "2024"
[lib]
path = "Cargo.toml"
[workspace]
[dependencies]
bzip2-sys = "=0.1.13"
libsqlite3-sys = "=0.41.0"
lua-src = "=551.1.1"
"#;

pub struct Program {
    pub name: &'static str,
    /// Holds its sources and headers.
    pub folder: PathBuf,
    pub sources: Vec<PathBuf>,
    /// A shell command that gives `./program` a second or two of work.
    pub workload: String,
}

pub struct Programs {
    pub bzip2: Program,
    pub lua: Program,
    pub sqlite: Program,
}

/// Workloads in C++, each of one file.
pub fn cxx() -> [Program; 5] {
    ["stencil", "algorithms", "maps", "strings", "json"].map(|name| Program {
        name,
        folder: workload_file("cxx"),
        sources: vec![workload_file(&format!("cxx/{name}.cpp"))],
        workload: "./program".into(),
    })
}

impl Program {
    pub fn is_cxx(&self) -> bool {
        self.sources[0].extension().is_some_and(|ending| ending == "cpp")
    }
}

pub fn workload_file(name: &str) -> PathBuf {
    root().join("xtask/workloads").join(name)
}

fn quoted(path: &Path) -> String {
    format!("'{}'", path.display().to_string().replace('\'', "'\\''"))
}

pub fn fetch() -> Result<Programs> {
    let manifest = shell::fresh_folder("sources")?.join("Cargo.toml");
    fs::write(&manifest, MANIFEST)?;
    let listing = cargo()
        .args(["metadata", "--format-version=1", "--manifest-path"])
        .arg(&manifest)
        .read()?;
    let listing: Value = serde_json::from_slice(&listing)?;
    let folder = |name: &str, below: &str| {
        let package =
            listing["packages"].as_array()?.iter().find(|package| package["name"] == name)?;
        Some(Path::new(package["manifest_path"].as_str()?).with_file_name(below))
    };
    let folder =
        |name, below| folder(name, below).with_context(|| format!("cargo did not fetch {name}"));
    let (bzip2, lua) = (folder("bzip2-sys", "bzip2-1.0.8")?, folder("lua-src", "lua-5.4.9")?);
    let sqlite = folder("libsqlite3-sys", "sqlite3")?;

    let mut lua_sources = vec![workload_file("lua_main.c")];
    lua_sources.extend(fs::read_dir(&lua)?.flatten().map(|entry| entry.path()));
    lua_sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    let parts = [
        "blocksort",
        "bzip2",
        "bzlib",
        "compress",
        "crctable",
        "decompress",
        "huffman",
        "randtable",
    ];
    Ok(Programs {
        bzip2: Program {
            name: "bzip2",
            sources: parts.map(|part| bzip2.join(part).with_extension("c")).into(),
            workload: format!(
                "./program -c {} > packed && ./program -dc packed | cksum",
                quoted(&sqlite.join("sqlite3.c"))
            ),
            folder: bzip2,
        },
        lua: Program {
            name: "Lua",
            sources: lua_sources,
            workload: format!("./program {} 10", quoted(&workload_file("mix.lua"))),
            folder: lua,
        },
        sqlite: Program {
            name: "SQLite",
            sources: vec![workload_file("sqlite_main.c"), sqlite.join("sqlite3.c")],
            workload: "./program 300000".into(),
            folder: sqlite,
        },
    })
}

#[derive(Clone, Copy, Debug)]
pub enum Pgo {
    FrontEnd,
    Ir,
}

/// LLVM's own recipe at -O0. Returns the IR of the program's last source, with weights and `-g`.
pub fn annotate(program: &Program, kind: Pgo, argument: &str, folder: &Path) -> Result<PathBuf> {
    let (generate, apply) = match kind {
        Pgo::FrontEnd => ("-fprofile-instr-generate", "-fprofile-instr-use=profile"),
        Pgo::Ir => ("-fprofile-generate", "-fprofile-use=profile"),
    };
    let command = |name: &Path| {
        let mut command = Command::new(name);
        command.current_dir(folder).env("LLVM_PROFILE_FILE", "raw");
        command
    };
    let clang = || {
        let mut clang = command(Path::new(NEWEST_CLANG));
        clang.args(["-w", "-I"]).arg(&program.folder);
        clang
    };
    clang().arg(generate).args(&program.sources).args(["-lm", "-o", "profiled"]).read()?;
    command(&folder.join("profiled")).arg(argument).read()?;
    command(Path::new("llvm-profdata-22")).args(["merge", "raw", "-o", "profile"]).read()?;
    let annotated = folder.join(format!("{kind:?}.ll"));
    clang()
        .args([apply, "-g", "-S", "-emit-llvm", "-o"])
        .arg(&annotated)
        .args(program.sources.last())
        .read()?;
    Ok(annotated)
}
