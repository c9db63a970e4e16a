//! Finds files of remarks, and streams them into rows.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use llheat_analysis::calls::remarks::{Join, RemarkCounts};
use llheat_remarks::{Error, Format};
use llheat_report::Row;
use llheat_report::text::number;
use serde_json::json;

use crate::arguments::Selection;
use crate::failure::Failure;
use crate::found::Found;
use crate::inputs::{Reader, STDIN, text};
use crate::selection;

const HEAD_BYTES: u64 = 4096;
/// Even remarks of the same build miss now and then: SQLite's on loops do once in 36.
const MATCHES_FOR_A_STRAY: u64 = 20;
const HOW_TO_MAKE: &str =
    "compile with -O2 -fsave-optimization-record, or use `llheat run --remarks`";

/// Rows are chosen after the join, or the remarks on all others would seem unmatched.
pub const EVERYTHING: Selection = Selection {
    top: None,
    program: Vec::new(),
    function: Vec::new(),
    file: Vec::new(),
    hide_system: false,
    all_code: true,
};

/// What [`Found::read`] would have done with `selection`.
pub fn choose<R: Row>(found: &mut Found<R>, selection: &Selection) {
    found.head.extend(selection::hide_foreign(&mut found.rows, &found.programs, selection));
    found.warnings.extend(selection::filter(&mut found.rows, selection));
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Given,
    /// From the very build that was counted, so none can be stale.
    Collected,
}

pub struct Joined {
    tally: RemarkCounts,
    subject: &'static str,
    has_files: bool,
}

/// A file that cannot be read is reported to `reader`. What came before the fault still counts.
pub fn join<J: Join>(paths: &[PathBuf], mut join: J, reader: &mut Reader) -> Joined {
    let mut has_files = false;
    for path in paths {
        let errors_before = reader.left_out.len();
        let files =
            if path == Path::new(STDIN) { vec![path.clone()] } else { reader.files_below(path) };
        let mut has_any = false;
        for file in files {
            let is_expected = file == *path || file.to_string_lossy().ends_with(".opt.yaml");
            match read(&file, is_expected, &mut join) {
                Ok(is_remarks) => has_any |= is_remarks,
                Err(failure) => reader.fail(failure),
            }
        }
        if !has_any && reader.left_out.len() == errors_before {
            reader.fail(Failure::new(format!("{} holds no remarks", path.display()), HOW_TO_MAKE));
        }
        has_files |= has_any;
    }
    Joined { tally: join.finish(), subject: J::SUBJECT, has_files }
}

/// Returns whether it is a file of remarks. One that `is_expected` to be must be.
fn read<J: Join>(path: &Path, is_expected: bool, join: &mut J) -> Result<bool, Failure> {
    let fail = |what: &dyn std::fmt::Display, help| {
        Failure::new(format!("{}: {what}", path.display()), help)
    };
    let unreadable = |error: io::Error| fail(&error, "check the path and its permissions");
    let mut source: Box<dyn Read> = match path == Path::new(STDIN) {
        true => Box::new(io::stdin().lock()),
        false => Box::new(File::open(path).map_err(unreadable)?),
    };
    let mut head = Vec::new();
    source.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
    let decoded = text::decode(&head);
    match llheat_remarks::sniff(&decoded) {
        Some(Format::Yaml) => {}
        Some(Format::Bitstream) => {
            let help = "save them as YAML, or convert them with `llvm-remarkutil bitstream2yaml`";
            return Err(fail(&"these remarks are in the bitstream format", help));
        }
        // The compiler had nothing to say.
        None if decoded.trim_ascii().is_empty() => return Ok(is_expected),
        None if is_expected => return Err(fail(&"this is not a file of remarks", HOW_TO_MAKE)),
        None => return Ok(false),
    }
    // No compiler writes UTF-16, so such a file is small enough to have been through an editor.
    if !head.ends_with(&decoded) {
        source.read_to_end(&mut head).map_err(unreadable)?;
        head = text::decode(&head).into_owned();
    }
    match llheat_remarks::read(head.chain(source), J::wants, |remark| join.add(remark)) {
        Ok(()) => Ok(true),
        Err(Error::Io(error)) => Err(unreadable(error)),
        Err(error) => Err(fail(&error, "compile it again; the remarks before that line were used")),
    }
}

impl Joined {
    pub fn tell<R>(self, found: &mut Found<R>, origin: Origin) {
        let Self { tally, subject, has_files } = self;
        let (matched, unmatched) =
            (tally.matched, tally.unmatched + tally.merged + tally.elsewhere);
        let all = matched + unmatched;
        found.beside.push(("remarks", json!({"matched": matched, "unmatched": unmatched})));
        if unmatched > 0 && origin == Origin::Given {
            found.warnings.push(format!(
                "{} of {} remarks on {subject} are unmatched: {}",
                number(unmatched),
                number(all),
                causes(tally)
            ));
        } else if all == 0 && has_files {
            found
                .warnings
                .push(format!("the remarks say nothing of {subject}; were they made with -O2?"));
        }
    }
}

/// Why some remarks are unmatched.
fn causes(RemarkCounts { matched, unmatched, merged, elsewhere }: RemarkCounts) -> String {
    if matched == 0 {
        return "they are from another build, or the counts have no positions".into();
    }
    let misplaced = match unmatched <= matched / MATCHES_FOR_A_STRAY {
        true => {
            "at positions without a row, as a few usually are, since the optimiser makes and moves code"
        }
        false => "from another build, or of code that the optimiser made",
    };
    let mut causes = vec![
        (merged, "of code that the optimiser merged, which has no line"),
        (elsewhere, "of other files, or without a position"),
        (unmatched, misplaced),
    ];
    causes.retain(|&(count, _)| count > 0);
    if let [(_, cause)] = causes[..] {
        return format!("they are {cause}");
    }
    let causes = causes.iter().map(|&(count, cause)| format!("{} {cause}", number(count)));
    causes.collect::<Vec<_>>().join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_many_strays_suggest_another_build() {
        let blames = |unmatched, merged| {
            causes(RemarkCounts { matched: 1000, unmatched, merged, elsewhere: 0 })
                .contains("another build")
        };
        assert_eq!([blames(30, 0), blames(0, 300), blames(300, 5)], [false, false, true]);
    }
}
