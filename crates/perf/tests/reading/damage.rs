//! Seeded damage must never end in a panic or a hang.

use std::process::Command;

use llheat_perf::text::{Format, Options};
use llheat_perf::{Binaries, Profile, Split, naming};

use crate::file::read;

const ROUNDS: u64 = 300;

fn damaged(original: &[u8], seed: u64, alphabet: &[u8]) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..12) {
        // Headers are small, and would otherwise seldom be hit.
        let end = if random.bool() { bytes.len().min(2000) } else { bytes.len() };
        bytes[random.usize(..end)] = random.choice(alphabet).copied().unwrap_or(random.u8(..));
    }
    bytes.truncate(random.usize(..4 * bytes.len()));
    bytes
}

fn use_in_every_way(profile: &Profile) {
    let simple = profile.simplified();
    let roots = |tree: llheat_perf::Tree| {
        tree.roots.iter().fold(0u64, |sum, &it| sum.saturating_add(tree.nodes[it].total.period))
    };
    assert_eq!(roots(simple.top_down()), roots(simple.callers(None)));
    assert!(simple.flat().len() <= simple.functions.values().len());
    assert!(profile.by_pass().table.unexplained.share <= 1.0);
}

fn perf(script: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let script = format!(
        "record() {{ perf record -qN --no-bpf-event -e cpu-clock -F 3000 -o perf.data \"$@\" -- \
         sh -c 'i=0; while [ $i -lt 9000 ]; do i=$((i+1)); done'; }}; {script}"
    );
    let output = Command::new("sh").args(["-ec", &script]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

#[test]
fn damaged_recordings() {
    let options = naming::Options { inline_frames: false, classes: true, split: Split::Thread };
    for script in [
        "record --call-graph dwarf,512; cat perf.data",
        "record -g -o -",
        "record -gz; cat perf.data",
    ] {
        let original = perf(script);
        assert!(!read(&original).unwrap().samples.is_empty());
        for seed in 0..ROUNDS {
            let alphabet: &[u8] = if seed % 2 == 0 { &[0, 0xFF] } else { &[] };
            // Naming is slow, as it reads the kernel's symbols.
            if let Ok(recording) = read(&damaged(&original, seed, alphabet))
                && seed % 20 == 0
            {
                let binaries = &mut Binaries::default();
                use_in_every_way(
                    &naming::profile(&recording, &recording.events[0], binaries, options).0,
                );
            }
        }
    }
}

#[test]
fn damaged_texts() {
    let options = Options { takes: &|_| true, split: Split::None, inline_frames: false };
    let texts = [
        (Format::Folded, include_bytes!("../../../llheat/tests/stacks/slp.folded").to_vec()),
        (Format::Report, include_bytes!("../../../llheat/tests/stacks/pasted.txt").to_vec()),
        (Format::Script, perf("record -g; perf script --no-inline")),
        (Format::Report, perf("record -g; perf report --stdio --no-inline")),
        (Format::Report, perf("record -g; perf report --stdio --no-inline --no-children")),
    ];
    for (format, original) in texts {
        assert_eq!(Format::of(&String::from_utf8_lossy(&original)), Some(format));
        for seed in 0..ROUNDS {
            let bytes = damaged(&original, seed, b"\n\t -+|%.:;<>()[]09\xFF");
            let read = format.read(&String::from_utf8_lossy(&bytes), &options);
            read.profiles.iter().for_each(|(profile, _)| use_in_every_way(profile));
        }
    }
}
