//! A folder to run commands in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use serde_json::Value;

pub const LLHEAT: &str = env!("CARGO_BIN_EXE_llheat");

/// Pins the rest of a script. perf writes each processor's records apart, so after a migration the
/// first half of its file could have the samples and lack the mappings.
pub const ON_ONE_CPU: &str = "taskset -cp $(grep Cpus_allowed_list /proc/self/status | grep -o '[0-9]*' | head -1) $$ > /dev/null;";

/// A program with one loop, on line 4, that runs as often as its argument says, or 10 times.
pub const REPEAT: &str = "#include <stdlib.h>
volatile int sink;
int main(int argc, char **argv) {
  for (int i = 0, n = argc > 1 ? atoi(argv[1]) : 10; i < n; i++) sink++;
}
";

pub struct Sandbox {
    folder: tempfile::TempDir,
}

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let sandbox = Self { folder: tempfile::tempdir().unwrap() };
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a shell script, with `llheat` on PATH and clang 22 as its compiler.
    pub fn try_run(&self, script: &str) -> Outcome {
        let programs = Path::new(LLHEAT).parent().unwrap().display();
        let output = Command::new("env")
            // The tests may run as a background job, which ignores Ctrl-C.
            .args(["--default-signal=INT", "sh", "-ec", script])
            .current_dir(&self.folder)
            .env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()))
            .env("LLHEAT_CLANG", "clang-22")
            .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"))
            // Each thread takes address space, which some tests cap.
            .env("RAYON_NUM_THREADS", "2")
            .env_remove("LLHEAT_OUT")
            .env_remove("CLICOLOR_FORCE")
            .stdin(Stdio::null())
            .output()
            .unwrap();
        Outcome {
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> Outcome {
        let outcome = self.try_run(script);
        assert_eq!(outcome.status, 0, "{script}\n{}\n{}", outcome.stdout, outcome.stderr);
        outcome
    }

    /// The rows of a script whose last command prints a table.
    #[track_caller]
    pub fn rows(&self, script: &str) -> Vec<Value> {
        self.run(&format!("{script} --format json")).rows()
    }

    /// The same, with each row as the values of `fields` between spaces, sorted.
    #[track_caller]
    pub fn brief(&self, script: &str, fields: &str) -> Vec<String> {
        brief(&self.rows(script), fields)
    }
}

impl Outcome {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    #[track_caller]
    pub fn rows(&self) -> Vec<Value> {
        self.json()["rows"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn assert_says(&self, status: i32, part: &str) {
        assert!(self.status == status && self.stderr.contains(part), "{self:#?}");
    }
}

/// A row's field as plain text. `min` and `max` are the trips', and `file` is the file's name.
pub fn field(row: &Value, name: &str) -> String {
    let value = match name {
        "min" | "mean" | "max" => &row["trips"][name],
        "histogram" => {
            let buckets = row["trips"][name].as_array().unwrap().iter();
            let buckets = buckets.map(|bucket| format!("{}:{}", bucket["min"], bucket["count"]));
            return buckets.collect::<Vec<_>>().join(",");
        }
        _ => row.get(name).unwrap_or_else(|| panic!("no {name} in {row}")),
    };
    match value.as_str() {
        Some(path) if name == "file" => path.rsplit('/').next().unwrap().into(),
        Some(text) => text.into(),
        None => value.to_string(),
    }
}

pub fn brief(rows: &[Value], fields: &str) -> Vec<String> {
    let line = |row| fields.split(' ').map(|name| field(row, name)).collect::<Vec<_>>().join(" ");
    let mut lines: Vec<_> = rows.iter().map(line).collect();
    lines.sort();
    lines
}

/// The clangs that `cargo xtask versions` has put on PATH, to be tested in place of the usual ones.
pub fn other_versions() -> Option<Vec<u32>> {
    let list = std::env::var("LLHEAT_TEST_VERSIONS").ok()?;
    Some(list.split(' ').map(|version| version.parse().unwrap()).collect())
}

/// Checks every item, on two threads, and fails with all the faults that were found.
pub fn check_all<T: Send>(items: Vec<T>, check: impl Fn(T) -> Result<(), String> + Sync) {
    assert!(!items.is_empty());
    let (items, faults) = (Mutex::new(items), Mutex::new(Vec::new()));
    let work = || {
        for item in std::iter::from_fn(|| items.lock().unwrap().pop()) {
            if let Err(fault) = check(item) {
                faults.lock().unwrap().push(fault);
            }
        }
    };
    std::thread::scope(|scope| [scope.spawn(work), scope.spawn(work)].map(drop));
    let faults = faults.into_inner().unwrap();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
