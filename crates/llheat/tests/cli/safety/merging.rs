use super::COUNTS;
use crate::sandbox::{REPEAT, Sandbox};

fn with_two_shards() -> Sandbox {
    let sandbox = Sandbox::new(&[("a.c", REPEAT)]);
    sandbox
        .run("llheat cc a.c -o app; LLHEAT_OUT=shards/1 ./app 100; LLHEAT_OUT=shards/2 ./app 100");
    sandbox
}

#[test]
fn no_run_counts_twice() {
    let sandbox = with_two_shards();
    for (script, expected) in [
        ("llheat merge shards -o shards/all; llheat loops shards/all", "2 200"),
        ("llheat merge shards -o shards/all; llheat loops shards/all", "2 200"),
        ("llheat merge shards/* -o shards/all; llheat loops shards/all", "2 200"),
        ("llheat loops shards", "2 200"),
        ("cp -r shards moved; llheat loops moved", "2 200"),
        ("cp -r shards/1 copy; llheat loops shards/1 copy", "1 100"),
        ("llheat loops shards/all shards/2", "2 200"),
        // A part has grown, a part is replaced, and a part is gone.
        ("LLHEAT_OUT=shards/1 ./app 7; llheat loops shards", "3 207"),
        (
            "rm -r shards/1; LLHEAT_OUT=shards/1 ./app 5; llheat merge shards -o shards/all; llheat loops shards/all",
            "2 105",
        ),
        (
            "rm -r shards/2; LLHEAT_OUT=shards/3 ./app 1; llheat merge shards -o shards/all; llheat loops shards",
            "3 106",
        ),
        // A sum that is named grows by each new run in the same folder.
        (
            "rm -r shards/3; LLHEAT_OUT=shards/3 ./app 1; llheat merge shards/all shards/3 -o shards/all; llheat loops shards/all",
            "4 107",
        ),
    ] {
        assert_eq!(sandbox.brief(script, COUNTS), [format!("{expected} exact")], "{script}");
    }
    let grown = "LLHEAT_OUT=shards/3 ./app 1; llheat merge shards/all shards/3 -o shards/all";
    sandbox.try_run(grown).assert_says(1, "share some runs");
    assert_eq!(sandbox.brief("llheat loops shards/all", COUNTS), ["4 107 exact"]);
}

#[test]
fn a_sum_without_a_list_of_its_parts_is_known_by_its_time() {
    let script =
        "llheat merge shards -o shards/all; rm shards/all/counts/*.json; llheat loops shards";
    assert_eq!(with_two_shards().brief(script, COUNTS), ["2 200 exact"]);
}

#[test]
fn a_shard_that_is_taken_for_the_output_stays() {
    let sandbox = with_two_shards();
    sandbox.try_run("llheat merge -o shards/*").assert_says(2, "would replace shards/1");
    assert_eq!(sandbox.brief("llheat loops shards", COUNTS), ["2 200 exact"]);
}

#[test]
fn merges_into_one_output_at_the_same_time_lose_nothing() {
    let sandbox = with_two_shards();
    sandbox.run(
        "clang-22 -fprofile-instr-generate a.c -o pg; ./pg 100; llheat merge default.profraw -o all.profdata
         llheat merge shards -o all
         for i in $(seq 12); do LLHEAT_OUT=s$i ./app 1; LLVM_PROFILE_FILE=$i.profraw ./pg 1; done
         for i in $(seq 12); do llheat merge all s$i -o all & llheat merge all.profdata $i.profraw -o all.profdata & done
         wait",
    );
    assert_eq!(sandbox.brief("llheat loops all", COUNTS), ["14 212 exact"]);
    assert_eq!(sandbox.brief("llheat functions all.profdata", "entries"), ["13"]);
}

#[test]
fn a_merged_profile_is_not_added_to_its_parts() {
    let sandbox = Sandbox::new(&[("a.c", REPEAT)]);
    sandbox.run(
        "clang-22 -fprofile-instr-generate a.c -o pg; mkdir indexed
         for i in 1 2; do LLVM_PROFILE_FILE=raw/$i.profraw ./pg; llheat merge raw/$i.profraw -o indexed/$i.profdata; done",
    );
    for script in [
        "llheat merge raw -o raw/all.profdata; llheat merge raw -o sum",
        "llheat merge indexed -o indexed/all.profdata; llheat merge indexed -o sum",
        "llheat merge indexed/* -o indexed/all.profdata; cp indexed/all.profdata sum",
    ] {
        assert_eq!(
            sandbox.brief(&format!("{script}; llheat functions sum"), "entries"),
            ["2"],
            "{script}"
        );
    }
}

#[test]
fn a_merge_that_is_killed_leaves_every_program() {
    let sandbox = Sandbox::new(&[("a.c", REPEAT)]);
    sandbox.run(
        "llheat cc a.c -o app; mkdir c; for i in $(seq 400); do ln app c/p$i; LLHEAT_OUT=m c/p$i; done
         first=m/counts/$(ls -U m/counts | head -1); llheat merge m -o m &
         while [ -e $first ]; do :; done; kill -9 $! || true; wait",
    );
    assert_eq!(sandbox.rows("llheat loops m").len(), 400);
    assert_eq!(sandbox.brief("llheat run a.c --out m", COUNTS), ["1 10 exact"]);
}
