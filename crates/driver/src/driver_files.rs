//! The files that only clang's driver writes, and only when it runs the jobs itself.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::jobs::Listing;
use crate::project::Files;
use crate::{Error, process};

const REPORT: &str = "-fproc-stat-report";
const FLAGS: [&str; 3] = ["-MJ", "-gen-cdb-fragment-path", REPORT];

/// Runs the plain command first, if it would write any. Its other outputs are then made again.
pub fn write(mut clang: Command, arguments: &[OsString], listing: &Listing) -> Result<(), Error> {
    let configurations = listing.remarks.iter().filter_map(|line| {
        Some(format!(
            "@{}",
            str::from_utf8(line).ok()?.strip_prefix("Configuration file: ")?.trim_end()
        ))
    });
    let words = configurations.chain(arguments.iter().map(|word| word.to_string_lossy().into()));
    let words = Files::new(&<[u8]>::to_vec).expanded(words.collect(), Path::new("."))?;
    let is_asked_for = |word: &String| FLAGS.iter().any(|flag| word.starts_with(flag));
    if !words.iter().any(is_asked_for) && std::env::var_os("CC_PRINT_PROC_STAT").is_none() {
        return Ok(());
    }
    let said = process::output(clang.args(arguments).stdin(Stdio::null()))?;
    let lines = said.stdout.split_inclusive(|&byte| byte == b'\n');
    for line in lines.filter(|line| memchr::memmem::find(line, b": output=").is_some()) {
        _ = io::stdout().write_all(line);
    }
    Ok(())
}
