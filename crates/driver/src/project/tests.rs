//! Build folders that are damaged, or made to cost.

use std::fs;

use tempfile::TempDir;

use super::*;

const ENTRIES: &str = r#"[
  {"directory": ".", "file": "main.c", "command": "cc @flags -o main.o -c main.c"},
  {"directory": ".", "file": "part.c", "arguments": ["cc", "-o", "part.o", "-c", "part.c"]}]"#;
const NINJA: &str = "include ./build.ninja
include /dev/zero
build libpart.a: C_STATIC_LIBRARY_LINKER part.o
build app: C_EXECUTABLE_LINKER main.o $
  | libpart.a || waited.o
";
const LINK: &str = "ar qc libpart.a part.o\ncc main.o @/dev/zero -o app libpart.a\n";

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join("CMakeFiles/app.dir");
    fs::create_dir_all(&target).unwrap();
    let list = target.to_str().unwrap();
    let usual = [(DATABASE, ENTRIES), ("CMakeFiles/TargetDirectories.txt", list), ("flags", "-O1")];
    for (name, text) in usual.iter().chain(files) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn read(folder: &TempDir) -> Result<Project, Error> {
    Project::read(folder.path(), <[u8]>::to_vec)
}

#[test]
fn links_are_followed_past_cycles_and_devices() {
    for links in [("build.ninja", NINJA), ("CMakeFiles/app.dir/link.txt", LINK)] {
        let project = read(&folder_with(&[links])).unwrap();
        let targets =
            project.targets.iter().map(|it| (it.is_executable, it.own.len(), it.all.len()));
        assert_eq!(Vec::from_iter(targets), [(true, 1, 2), (false, 1, 1)], "{}", links.0);
    }
}

#[test]
fn a_long_chain_of_libraries_is_refused() {
    let link = |at| format!("build {at}.a: LINKER part.o {}.a\n", at + 1);
    let chain: String = (0..10_000).map(link).collect();
    let error = read(&folder_with(&[("build.ninja", &chain)])).err().unwrap();
    assert!(error.to_string().contains("link more than"), "{error}");
}

#[test]
fn seeded_damage_is_read_or_refused() {
    let mut random = fastrand::Rng::with_seed(9);
    let (mut read_ones, mut refused) = (0, 0);
    for (name, text) in
        [(DATABASE, ENTRIES), ("build.ninja", NINJA), ("CMakeFiles/app.dir/link.txt", LINK)]
    {
        let folder = folder_with(&[]);
        for _ in 0..500 {
            let mut bytes = text.as_bytes().to_vec();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bytes.len());
                let put = random.choice(b"$:|@\"'\\ \n\0\xFF[{").copied().filter(|_| random.bool());
                bytes.splice(at..=at, put);
            }
            fs::write(folder.path().join(name), bytes).unwrap();
            let Ok(project) = read(&folder) else {
                refused += 1;
                continue;
            };
            read_ones += 1;
            for target in &project.targets {
                assert!(target.own.is_subset(&target.all));
                assert!(target.all.iter().all(|&at| at < project.entries.len()));
            }
        }
    }
    assert!(read_ones > 1000 && refused > 100, "{read_ones} {refused}");
}
