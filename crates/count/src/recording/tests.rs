//! Maps that are damaged behind a sound hash, which no change to a file's bytes can reach.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

use super::{Builds, Error, Recording, folder};
use crate::gzip;

const WORDS: u64 = 170;

/// Of `for (int i = 0; i < 3; i++) while (rand() & 1) if (!rand()) return 1;`.
fn map() -> Value {
    let (at, call) = (json!([0, 1, 1]), json!([["rand", 0, [0, 1, 9]]]));
    json!({
        "files": [{"path": "/m.c", "main": true, "system": false}],
        "functions": [{
            "symbol": "main", "linkage": 0, "traits": 98, "position": at,
            "blocks": [
                ["entry", 5, at, 1, [1], null, [[0, 1]], []],
                ["for.cond", 3, at, 1, [2, 9], 0, [], []],
                ["for.body", 1, at, 1, [3], 0, [], []],
                ["while.cond", 4, at, 1, [4, 7], 1, [], call],
                ["while.body", 3, at, 1, [6, 5], 1, [], call],
                ["if.then", 2, at, 1, [9], null, [], []],
                ["if.end", 1, at, 1, [3], 1, [], []],
                ["while.end", 1, at, 1, [8], 0, [], []],
                ["for.inc", 4, at, 1, [1], 0, [], []],
                ["for.end", 2, at, 6, [], null, [], []],
            ],
            "loops": [
                {"header": 1, "parent": null, "irreducible": false, "statement": 1,
                 "position": at, "body": {"block": 2}, "exits": [12, 17]},
                {"header": 3, "parent": 0, "irreducible": false, "statement": 2,
                 "position": at, "body": {"block": 4}, "exits": [15, 17]},
            ],
            "leaks": [3, 4], "first_word": 1, "counted": [0, 2, 4, 6, 10, 13, 17],
            "never_taken": [], "after_tail_call": [], "first_record": 8,
        }],
        "first_record": 8, "words": WORDS, "handlers": [], "switches_stacks": false,
    })
}

/// Reads a killed program that holds the module `copies` times, with 1 in every word.
fn read(map: &Value, copies: u64) -> Result<Recording, Error> {
    let root = TempDir::new().unwrap();
    let compressed = gzip::compress_json(map);
    fs::create_dir(root.path().join(folder::MAPS)).unwrap();
    fs::write(folder::map_path(root.path(), xxh3_64(&compressed)), &compressed).unwrap();

    let mut words = vec![u64::from_le_bytes(*b"llheatC\n"), 1, 1, 0, 1, 0, 0, copies, 0, 0];
    (0..copies).for_each(|_| words.extend([xxh3_64(&compressed), 0, WORDS]));
    words.resize(words.len().next_multiple_of(8), 0);
    words.resize(words.len() + (copies * WORDS) as usize, 1);
    let file = root.path().join("counts/0123456789abcdef.0.counts");
    fs::create_dir(root.path().join(folder::COUNTS)).unwrap();
    fs::write(&file, words.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let (recording, mut errors) = Recording::read(&[file]);
    errors.pop().map_or(Ok(recording), Err)
}

fn damage(value: &mut Value, random: &mut fastrand::Rng) {
    match value {
        Value::Number(_) if random.u32(..100) == 0 => {
            let small = random.u64(..32);
            *value = random.choice([small, small, u32::MAX.into(), u64::MAX]).into();
        }
        Value::Array(items) if random.u32(..200) == 0 => _ = items.pop(),
        Value::Array(items) => items.iter_mut().for_each(|item| damage(item, random)),
        Value::Object(fields) => fields.values_mut().for_each(|field| damage(field, random)),
        _ => {}
    }
}

#[test]
fn no_damage_to_a_map_causes_a_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut solved = 0;
    for _ in 0..400 {
        let mut map = map();
        damage(&mut map, &mut random);
        solved += read(&map, 1).map_or(0, |read| read.programs(Builds::All).programs.len());
    }
    assert!((40..360).contains(&solved), "{solved}");
}

#[test]
fn a_few_bytes_cannot_stand_for_many_copies() {
    let refusal = |map: &Value, copies| read(map, copies).err().map(|error| error.to_string());
    let mut large = map();
    let blocks = large["functions"][0]["blocks"].as_array_mut().unwrap();
    blocks.resize(2000, json!(["", 1, null, 8, [], null, [], []]));
    assert_eq!(refusal(&large, 2), None);
    assert!(refusal(&large, 600).unwrap().contains("its modules repeat more than"));

    let mut shared = map();
    let function = shared["functions"][0].clone();
    shared["functions"].as_array_mut().unwrap().push(function);
    assert!(refusal(&shared, 1).unwrap().contains("counter that it lacks"));
}
