//! compile_commands.json, build.ninja and a link.txt, with a zero byte between them.
//! The same bytes are also read as the jobs that `clang -###` lists.

#![no_main]

use llheat_driver::Listing;
use llheat_driver::project::Project;
use llheat_fuzz::{scratch, write};

fn read(bytes: &[u8]) {
    for job in Listing::parse(bytes).jobs {
        _ = (job.makes_code(), job.is_link(), job.output(), job.display());
    }
    let target = scratch().join("CMakeFiles/app.dir");
    let list = target.as_os_str().as_encoded_bytes();
    write(&scratch().join("CMakeFiles/TargetDirectories.txt"), list);
    let mut parts = bytes.split(|&byte| byte == 0);
    for name in ["compile_commands.json", "build.ninja", "CMakeFiles/app.dir/link.txt"] {
        write(&scratch().join(name), parts.next().unwrap_or_default());
    }
    _ = Project::read(scratch(), <[u8]>::to_vec);
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| read(bytes));
