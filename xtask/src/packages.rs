//! Installs the Debian packages that a task lacks.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::shell::CommandExt;

pub const NEWEST_CLANG: &str = "clang-22";
pub const NEWEST_OPT: &str = "opt-22";

/// A package, and a shell test that passes where it, or its like on another system, is present.
pub struct Need {
    package: String,
    probe: String,
}

fn program(package: &str, name: &str) -> Need {
    Need { package: package.into(), probe: format!("command -v {name}") }
}

fn file(package: &str, pattern: &str) -> Need {
    Need { package: package.into(), probe: format!("ls {pattern}") }
}

/// The libraries of the sanitizers and of LLVM's own counters.
fn compiler_runtime(version: u32) -> Need {
    let link = format!("clang-{version} -x c - -fprofile-instr-generate -o /dev/null");
    // These two were packaged before the libraries got a package of their own.
    let kind = if matches!(version, 13 | 15) { "common" } else { "rt" };
    Need {
        package: format!("libclang-{kind}-{version}-dev"),
        probe: format!("echo 'int main(){{}}' | {link}"),
    }
}

fn build_tools() -> Vec<Need> {
    // The g++ package brings the C and C++ libraries' headers, which clang uses too.
    [("g++", "g++"), ("make", "make"), ("cmake", "cmake"), ("ninja-build", "ninja")]
        .map(|(package, name)| program(package, name))
        .into()
}

pub fn for_demo() -> Vec<Need> {
    let any_clang = (13..=22)
        .fold(String::from("test -n \"$LLHEAT_CLANG\" || command -v clang"), |probe, n| {
            format!("{probe} || command -v clang-{n}")
        });
    let mut needs = build_tools();
    needs.push(Need { package: "clang".into(), probe: any_clang });
    needs
}

pub fn for_real_programs() -> Vec<Need> {
    let mut needs = build_tools();
    needs.extend([
        program(NEWEST_CLANG, NEWEST_CLANG),
        program("llvm-22", NEWEST_OPT),
        compiler_runtime(22),
    ]);
    needs
}

pub fn for_benchmarks() -> Vec<Need> {
    let mut needs = for_real_programs();
    needs.push(Need { package: "time".into(), probe: "env time -f %M true".into() });
    needs.extend([program("linux-perf", "perf"), program("python3", "python3")]);
    needs.push(file("nlohmann-json3-dev", "/usr/include/nlohmann/json.hpp"));
    needs.extend([program("valgrind", "valgrind"), program("bolt-22", "llvm-bolt-22")]);
    needs
}

pub fn for_suites() -> Vec<Need> {
    let mut needs = for_real_programs();
    needs.extend([
        file("googletest", "/usr/src/googletest/CMakeLists.txt"),
        program("python3", "python3"),
    ]);
    needs
}

pub fn for_page() -> Vec<Need> {
    let mut needs = for_real_programs();
    let recent_node = "node -e 'process.exit(parseInt(process.versions.node) < 18 ? 1 : 0)'";
    let browser = "test -n \"$CHROMIUM\" || command -v chromium";
    needs.extend([
        Need { package: "nodejs".into(), probe: recent_node.into() },
        program("npm", "npm"),
        Need { package: "chromium".into(), probe: browser.into() },
        Need {
            package: "firefox-esr".into(),
            probe: "test -n \"$FIREFOX\" || command -v firefox-esr || command -v firefox".into(),
        },
        program("linux-perf", "perf"),
    ]);
    needs
}

pub fn for_tests() -> Vec<Need> {
    let mut needs = for_page();
    for version in [13, 14, 15, 16, 19] {
        needs.push(program(&format!("clang-{version}"), &format!("clang-{version}")));
        needs.push(program(&format!("llvm-{version}"), &format!("llvm-dis-{version}")));
        needs.push(compiler_runtime(version));
    }
    needs.extend([
        program("dwz", "dwz"),
        program("flang-22", "flang-22"),
        program("groff-base", "groff"),
        program("lld-22", "ld.lld-22"),
        program("ccache", "ccache"),
        program("valgrind", "valgrind"),
        program("qemu-user", "qemu-aarch64"),
        file("libstdc++-12-dev-arm64-cross", "/usr/aarch64-linux-gnu/include/c++/*/thread"),
    ]);
    let lit = "\"$(llvm-config-22 --bindir)/lit\" --version";
    needs.push(Need { package: "llvm-22-tools".into(), probe: lit.into() });
    needs
}

fn passes(probe: &str) -> bool {
    Command::new("sh").args(["-c", probe]).read().is_ok()
}

pub fn ensure(needs: &[Need]) -> Result<()> {
    let missing = needs.iter().filter(|need| !passes(&need.probe));
    let missing: Vec<&str> = missing.map(|need| need.package.as_str()).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let list = missing.join(" ");
    if !Path::new("/etc/debian_version").exists() {
        bail!("install what Debian has in these packages, then run this again: {list}");
    }
    eprintln!("installing Debian packages: {list}");
    let apt = || {
        let mut command = Command::new(if passes("test $(id -u) = 0") { "env" } else { "sudo" });
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]);
        command
    };
    (apt().arg("update").run())
        .and_then(|()| {
            apt().args(["install", "-y", "--no-install-recommends"]).args(&missing).run()
        })
        .with_context(|| format!("install these packages, then run this again: {list}"))
}
