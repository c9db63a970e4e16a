//! The C source of the runtime, which the user's own clang compiles for the user's own target.

/// Names and contents. The first is the one to compile; it includes the others.
pub const SOURCES: [(&str, &str); 5] = [
    ("runtime.c", include_str!("../runtime/runtime.c")),
    ("system.h", include_str!("../runtime/system.h")),
    ("state.h", include_str!("../runtime/state.h")),
    ("files.h", include_str!("../runtime/files.h")),
    ("start.h", include_str!("../runtime/start.h")),
];

/// Freestanding, so that the compiler adds no call of a `memcpy` that may itself be counted.
pub const FLAGS: [&str; 6] =
    ["-std=gnu11", "-O1", "-fPIC", "-ffreestanding", "-fno-stack-protector", "-w"];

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
