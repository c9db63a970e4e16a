//! The C source of the runtime, which the user's own clang compiles for the user's own target.

use xxhash_rust::xxh3::xxh3_64;

use crate::map::Map;

macro_rules! sources {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../runtime/", $name)))),*]
    };
}

/// Names and contents. The first is the one to compile; it includes the others.
pub const SOURCES: &[(&str, &str)] = sources!(
    "runtime.c",
    "bias.h",
    "entry.h",
    "files.h",
    "libc.h",
    "loops.h",
    "slabs.h",
    "start.h",
    "state.h",
    "system.h",
    "threads.h"
);

/// The compiler must add no call of a `memcpy` that may itself be counted, or of a library that a
/// link may lack. Machine counts call in with only the general registers saved.
pub const FLAGS: [&str; 8] = [
    "-std=gnu11",
    "-O1",
    "-fPIC",
    "-ffreestanding",
    "-fno-stack-protector",
    "-fasynchronous-unwind-tables",
    "-mgeneral-regs-only",
    "-w",
];

/// The entry point for a program without the C library's start-up code. It goes on to [`OWN_ENTRY`].
pub const START: &str = "__llheat_start";
pub const OWN_ENTRY: &str = "__llheat_entry";

/// In a run folder, with a dot and an ancestor's process id after it: a symbolic link to the
/// recording, for when `LLHEAT_OUT` is unset.
pub const OUT_LINK: &str = "out";
/// In a run folder: a program below this is recorded under the rest of its path.
pub const PROGRAMS: &str = "programs";
/// As the recording, this turns recording off.
pub const NOWHERE: &str = "/dev/null";

/// Tells a compiled runtime its run folder. False if the absolute path `folder` does not fit.
pub fn set_run_folder(object: &mut [u8], folder: &[u8]) -> bool {
    const PLACEHOLDER: &[u8] = b"@llheat-run-folder@";
    const ROOM: usize = 1024;
    let start = memchr::memmem::find(object, PLACEHOLDER).filter(|_| folder.len() < ROOM);
    let Some(room) = start.and_then(|start| object.get_mut(start..start + ROOM)) else {
        return false;
    };
    room.fill(0);
    room[..folder.len()].copy_from_slice(folder);
    true
}

/// The section that holds each module's descriptor.
pub(crate) const SECTION: &str = "llheat_modules";

/// A module's `struct module` and its map, in assembly. `section` is the address of machine counts.
pub(crate) fn descriptor_assembly(
    map: &Map,
    encoded: &[u8],
    code_id: u64,
    section: &str,
) -> String {
    let octal = |&byte: &u8| [b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)];
    let escaped: String = encoded.iter().flat_map(octal).map(char::from).collect();
    format!(
        ".section .rodata,\"a\",@progbits\n.Lllheat.map: .ascii \"{escaped}\"\n\
         .section {SECTION},\"awR\",@progbits\n.p2align 3\n\
         .Lllheat.module: .quad {}, {code_id}, {}, {}, 0, .Lllheat.map, {}, {section}\n",
        xxh3_64(encoded),
        map.words,
        encoded.len(),
        map.first_record,
    )
}

/// Whether an object file, native or bitcode, has counters.
pub fn is_counted(object: &[u8]) -> bool {
    memchr::memmem::find(object, SECTION.as_bytes()).is_some()
}

/// Whether the runtime works on the target with this triple.
pub fn supports(triple: &str) -> bool {
    (triple.starts_with("x86_64-") || triple.starts_with("aarch64-"))
        && triple.contains("-linux")
        && !triple.ends_with("x32")
}
