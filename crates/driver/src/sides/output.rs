//! What a side printed, as far as the other side's can be held against it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use llheat_model::text::fit;
use memchr::memmem;
use xxhash_rust::xxh3::Xxh3;

/// Lines of lit, ctest and Rust's test harness. They print times, and in any order.
const RUNNER_SIGNS: [&str; 4] =
    ["-- Testing: ", "Testing Time: ", "Test project ", "test result: "];
const LONGEST_LINE: u64 = 1 << 20;
/// So much of the start is kept, to show where two outputs part.
const KEPT_BYTES: usize = 4 << 20;
const SHOWN_WIDTH: usize = 100;

#[derive(Default)]
pub struct Output {
    /// `None` for that of a test runner.
    pub hash: Option<u64>,
    pub failed_tests: Vec<String>,
    start: Vec<u8>,
}

impl Output {
    /// The paths of the `scratch` folders are left out, since they differ from run to run.
    pub fn read(path: &Path, scratch: [&Path; 2], may_be_runners: bool) -> io::Result<Self> {
        let (mut file, mut line) = (BufReader::new(File::open(path)?), Vec::new());
        let (mut output, mut hash, mut is_runners) = (Self::default(), Xxh3::new(), false);
        while (&mut file).take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
            for folder in scratch.map(|folder| folder.as_os_str().as_bytes()) {
                while let Some(at) = memmem::find(&line, folder) {
                    line.drain(at..at + folder.len());
                }
            }
            hash.update(&line);
            is_runners |=
                may_be_runners && RUNNER_SIGNS.iter().any(|sign| line.starts_with(sign.as_bytes()));
            output
                .failed_tests
                .extend(str::from_utf8(&line).ok().and_then(failed_test).map(String::from));
            output.start.extend(line.drain(..).take(KEPT_BYTES.saturating_sub(output.start.len())));
        }
        output.failed_tests.retain(|_| is_runners);
        output.failed_tests.sort();
        output.failed_tests.dedup();
        Ok(Self { hash: (!is_runners).then(|| hash.digest()), ..output })
    }

    pub fn first_difference(&self, new: &Self) -> Option<String> {
        self.hash.zip(new.hash)?;
        let [old, new] = [self, new]
            .map(|output| output.start.split_inclusive(|&byte| byte == b'\n').chain([&[][..]]));
        let (number, (old, new)) = (1..).zip(old.zip(new)).find(|(_, (old, new))| old != new)?;
        let [old, new] =
            [old, new].map(|line| fit(String::from_utf8_lossy(line).trim_end(), SHOWN_WIDTH));
        Some(format!("line {number} of the output was {old:?}, and is {new:?}"))
    }
}

fn failed_test(line: &str) -> Option<&str> {
    let line = line.trim();
    match line.split_once(' ')? {
        // FAIL: suite :: name (1 of 9)
        ("FAIL:" | "TIMEOUT:" | "UNRESOLVED:" | "NOEXE:", rest) => Some(rest.rsplit_once(" (")?.0),
        // test name ... FAILED
        ("test", rest) => rest.strip_suffix(" ... FAILED"),
        // 3 - name (Failed)
        (number, rest) if number.parse::<u32>().is_ok() => {
            Some(rest.strip_prefix("- ")?.rsplit_once(" (")?.0)
        }
        _ => None,
    }
}
