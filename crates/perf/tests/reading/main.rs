//! The readers, on files that are constructed. Real recordings are tested through the command line.

mod aarch64;
mod damage;
mod file;

use file::{BRANCHES, CHAIN, File, REGISTERS, STACK, USER_MARKER, read, stacks};

#[test]
fn a_mapping_holds_from_its_time_on_wherever_it_stands_in_the_file() {
    let mut file = File::new("x86_64", 0, 0);
    file.exec(7, "p");
    file.time = 30;
    file.sample(7, 0x1810, 3, &[]);
    file.finish_round();
    file.time = 10;
    file.map(7, 0x1000, 0x1000, 0x4000, "/old");
    file.sample(7, 0x1810, 5, &[]);
    file.map(7, 0x1800, 0x100, 0, "/new");
    file.sample(7, 0x1910, 7, &[]);
    file.finish_round();
    assert_eq!(stacks(&read(&file.bytes).unwrap()), ["p 5 old+4810", "p 7 old+4910", "p 3 new+10"]);
}

#[test]
fn a_child_has_its_parents_code_until_it_runs_another_program() {
    let mut file = File::new("x86_64", 0, 0);
    file.exec(1, "make");
    file.map(1, 0x1000, 0x1000, 0, "/make");
    file.fork(1, 2);
    file.sample(2, 0x1010, 1, &[]);
    file.exec(2, "cc");
    file.sample(2, 0x1010, 2, &[]);
    file.sample(1, 0x1020, 3, &[]);
    let wanted = ["make 1 make+10", "cc 2 [unknown]+1010", "make 3 make+20"];
    assert_eq!(stacks(&read(&file.bytes).unwrap()), wanted);
}

#[test]
fn branch_records_and_losses_are_told() {
    let mut file = File::new("x86_64", CHAIN | BRANCHES, 0);
    file.exec(1, "p");
    file.map(1, 0x1000, 0x1000, 0, "/p");
    file.sample(1, 0x1010, 9, &[3, USER_MARKER, 0x1010, 0x1105, 1, 0x1200, 0x1300, 0]);
    file.lose(4);
    // perf repeats the sum at the end.
    file.record(13, 0, &[4, 0, 0].map(u64::to_le_bytes).concat());
    let recording = read(&file.bytes).unwrap();
    assert_eq!(stacks(&recording), ["p 9 p+10 p+104"]);
    assert_eq!((recording.lost, recording.events[0].has_branch_records), (4, true));
    assert!(recording.damage.is_empty());
}

#[test]
fn records_may_straddle_compressed_ones_of_either_kind() {
    let mut plain = File::new("x86_64", 0, 0);
    let header = plain.bytes.len();
    plain.exec(1, "p");
    (0..5000).for_each(|at| plain.sample(1, at % 7, at, &[]));
    let mut packed = File::new("x86_64", 0, 0);
    for (at, piece) in zstd::encode_all(&plain.bytes[header..], 1).unwrap().chunks(999).enumerate()
    {
        let size = (piece.len() as u64).to_le_bytes();
        match at % 2 {
            0 => packed.record(81, 0, piece),
            _ => packed.record(83, 0, &[&size[..], piece, &[0]].concat()),
        }
    }
    let [plain, packed] = [plain, packed].map(|file| stacks(&read(&file.bytes).unwrap()));
    assert_eq!((plain.len(), &packed), (7, &plain));
}

#[test]
fn records_keep_their_bytes_while_they_wait_and_traces_are_skipped() {
    let mut file = File::new("x86_64", 0, 0);
    file.exec(1, "p");
    for (round, trace_bytes) in [(0, 8), (1, 300_000), (2, 0)] {
        // More than a block of them, and the last is the oldest.
        for at in (0..4000).rev() {
            file.time = 10 + 4000 * round + at;
            file.sample(1, if at == 0 { round } else { 16 + round }, 1, &[]);
        }
        file.record(71, 0, &u64::to_le_bytes(trace_bytes));
        file.bytes.extend(vec![0xff; trace_bytes as usize]);
        file.finish_round();
    }
    let recording = read(&file.bytes).unwrap();
    let found: Vec<_> =
        recording.samples.iter().map(|it| (recording.leaf(it).offset, it.count)).collect();
    assert_eq!(found, [(0, 1), (16, 3999), (1, 1), (17, 3999), (2, 1), (18, 3999)]);
    assert!(recording.has_trace && recording.damage.is_empty());
}

#[test]
fn registers_without_the_instruction_leave_only_the_leaf() {
    const STACK_POINTER: u64 = 1 << 7;
    let mut file = File::new("x86_64", REGISTERS | STACK, STACK_POINTER);
    file.exec(1, "p");
    file.sample(1, 0x1010, 1, &[2, 0x7000, 0]);
    assert_eq!(stacks(&read(&file.bytes).unwrap()), ["p 1 [unknown]+1010"]);
}
