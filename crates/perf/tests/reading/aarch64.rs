//! Unwinds a real AArch64 program, from registers and a stack that are written out here.

use std::process::Command;

use llheat_perf::data::StackEnd;

use crate::file::{CHAIN, File, REGISTERS, STACK, USER_MARKER, read, stacks};

/// Each instruction has four bytes. `outer` signs its return address.
const SOURCE: &str = "
    .globl _start
_start:
    .cfi_startproc
    .cfi_undefined x30
    bl outer                    // 0x00
    .cfi_endproc
outer:
    .cfi_startproc
    hint #25                    // 0x04
    .cfi_negate_ra_state
    stp x29, x30, [sp, #-32]!   // 0x08
    mov x29, sp                 // 0x0c
    .cfi_def_cfa x29, 32
    .cfi_offset x29, -32
    .cfi_offset x30, -24
    sub sp, sp, #16             // 0x10
    bl leaf                     // 0x14
    nop                         // 0x18
    .cfi_endproc
leaf:
    .cfi_startproc
    b leaf                      // 0x1c
    .cfi_endproc
";
/// Where the code is mapped. It begins at 0x1000 in the file.
const CODE: u64 = 0xAAAA_0000_0000;
const SP: u64 = 0xFFFF_0000_0000;

fn unwound(fields: u64, registers: u64, more: &[u64]) -> (String, StackEnd) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("p.s"), SOURCE).unwrap();
    let flags = "--target=aarch64-linux-gnu -nostdlib -static -fuse-ld=lld p.s -o p \
                 -Wl,-z,separate-code,-z,max-page-size=4096";
    let built = Command::new("clang-22").args(flags.split(' ')).current_dir(&folder).status();
    assert!(built.unwrap().success());
    let mut file = File::new("aarch64", fields, registers);
    file.exec(1, "p");
    file.map(1, CODE, 0x1000, 0x1000, folder.path().join("p").to_str().unwrap());
    file.sample(1, CODE + 0x1C, 1, more);
    let recording = read(&file.bytes).unwrap();
    (stacks(&recording).remove(0), recording.samples[0].end)
}

#[test]
fn a_copied_stack_is_unwound_through_the_link_register_and_a_signed_address() {
    let sample = |kept: u64| {
        let registers = [2, SP + 16, CODE + 0x18, SP, CODE + 0x1C];
        let stack = [32, 0, 0, 0, 0x5A << 48 | (CODE + 4), kept];
        unwound(REGISTERS | STACK, 0xF << 29, &[&registers[..], &stack].concat())
    };
    assert_eq!(sample(32), ("p 1 p+101c p+1017 p+1003".into(), StackEnd::Whole));
    assert_eq!(sample(24), ("p 1 p+101c p+1017".into(), StackEnd::TooDeep));
}

#[test]
fn a_chain_of_frame_pointers_gets_the_caller_of_its_leaf() {
    let more = [3, USER_MARKER, CODE + 0x1C, CODE + 4, 2, CODE + 0x18];
    assert_eq!(unwound(CHAIN | REGISTERS, 1 << 30, &more).0, "p 1 p+101c p+1017 p+1003");
}
