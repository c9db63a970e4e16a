//! Finding the build that ran, and its debug files.

use std::path::Path;

use llheat_binary::{Binary, OpenError, Search};

use crate::frames::assert_same_chains;
use crate::tools::{Build, LIBRARY};

const ID: [u8; 8] = [0xab, 0xcd, 2, 3, 4, 5, 6, 0];

fn build() -> Build {
    Build::new(&format!("clang-22 -g {LIBRARY} -Wl,--build-id=0xabcd020304050600"))
}

#[test]
fn only_the_build_that_ran_is_taken() {
    let build = build();
    let open = |id: &[u8], search: &Search| Binary::open(&build.path("out"), Some(id), search);
    let padded = [&ID[..], &[0; 12]].concat();
    assert!(open(&ID, &build.search()).is_ok() && open(&padded, &build.search()).is_ok());

    build.run(&format!("mv out old; clang-22 {LIBRARY}"));
    let error = open(&ID, &build.search()).err().unwrap();
    assert!(
        error.to_string().contains("/out was rebuilt after the recording: its build id was abcd02")
    );

    let symfs = Search { symfs: Some(build.path("root")), ..build.search() };
    build.run("mkdir -p root$PWD; cp old root$PWD/out");
    assert!(open(&ID, &symfs).unwrap().path().starts_with(build.path("root")));

    build.run("rm out");
    assert!(matches!(open(&ID, &build.search()), Err(OpenError::Missing { .. })));
    build.run("d=cache/.build-id/ab/cd020304050600; mkdir -p $d; cp old $d/elf");
    assert!(open(&padded, &build.search()).unwrap().path().starts_with(build.path("cache")));
}

#[test]
fn debug_files_are_found_by_build_id_and_by_link() {
    let build = build();
    build.run("objcopy --only-keep-debug out kept; cp kept it.debug; objcopy -S --add-gnu-debuglink=it.debug out bare; rm it.debug");
    assert!(!build.open("bare").has_debug_info());
    for place in [
        "debug/.build-id/ab/cd020304050600.debug",
        "it.debug",
        ".debug/it.debug",
        "debug$PWD/it.debug",
    ] {
        build.run(&format!("install -D kept {place}"));
        assert_same_chains(&build, &build.open("bare"), "out", place);
        build.run(&format!("rm {place}"));
    }
}

#[test]
fn the_debug_file_of_another_build_is_not_taken() {
    for id in ["sha1", "none"] {
        let compile = |flags| {
            format!(
                "clang-22 -g {LIBRARY} {flags} -Wl,--build-id={id}; objcopy --only-keep-debug out it.debug"
            )
        };
        let build = Build::new(&format!(
            "{}; objcopy -S --add-gnu-debuglink=it.debug out bare",
            compile("")
        ));
        assert!(build.open("bare").has_debug_info());
        build.run(&compile("-O1"));
        assert!(!build.open("bare").has_debug_info());
    }
}

#[test]
fn what_is_no_binary_is_named() {
    let build = Build::new("mkfifo pipe; touch empty");
    for name in ["pipe", "empty", "loops.c", ""] {
        let path = build.path(name);
        let error = Binary::open(Path::new(&path), None, &build.search()).err().unwrap();
        assert!(error.to_string().contains(path.to_str().unwrap()), "{error}");
    }
}
