//! Each form that LLVM writes, streams of any length, and damage.

use std::io::Read;

use llheat_remarks::{Format, Kind, Remark, read, sniff};

const SAMPLE: &str = r#"--- !Missed
Pass:            inline # a comment
Name:            TooCostly
DebugLoc:        { File: 'a, {long} ''name''.c', 
                   Line: 12, Column: 3 }
Function:        "caf\xE9\u00e9"
Hotness:         7
Args:
  - String:          ''''
  - Callee:          'operator:'
    DebugLoc:        { File: b.c, Line: 1, Column: 0 }
  - String:          "'\tno"
...
--- !Passed
Pass:            licm
Name:            'never closed
...
--- !AnalysisFPCommute
Pass:            loop-vectorize
Name:            CantReorderFPOps
Function:        main
Args:
  - String:          |
      one
        two
  - String:          three, four
...
"#;

fn remarks(source: impl Read) -> Result<Vec<String>, String> {
    let mut found = Vec::new();
    let read = read(
        source,
        |pass| pass != "licm",
        |it| {
            let place = it.location.as_ref().map(|at| (&at.file, at.line, at.column));
            found.push(format!(
                "{:?} {} {} {place:?} {}",
                it.kind,
                it.name,
                it.function,
                it.message()
            ));
        },
    );
    read.map(|()| found).map_err(|error| error.to_string())
}

#[test]
fn reads_every_form_of_string() {
    let expected = [
        "Missed TooCostly caféé Some((\"a, {long} 'name'.c\", 12, 3)) 'operator:'\tno",
        "Analysis CantReorderFPOps main None one\n  two\nthree, four",
    ];
    let saved_on_windows = format!("# kept\n{SAMPLE}").replace('\n', "\r\n");
    let changes = [("...\n", ""), ("\n", "\r"), ("\n", " \t\n")];
    let [unmarked, returns, blanks] = changes.map(|(from, to)| SAMPLE.replace(from, to));
    for text in [SAMPLE, SAMPLE.trim_end(), &saved_on_windows, &unmarked, &returns, &blanks] {
        assert_eq!(sniff(text.as_bytes()), Some(Format::Yaml));
        assert_eq!(remarks(text.as_bytes()).unwrap(), expected);
    }
    assert_eq!(remarks(&b""[..]), Ok(Vec::new()));
    assert_eq!(sniff(b"---\nname: other\n"), None);
}

#[test]
fn no_remark_is_lost_between_chunks() {
    let one = |at: usize| format!("--- !Passed\nPass: p\nName: n{}\n...\n", "x".repeat(at % 7));
    let text: String = (0..200_000).map(one).collect::<String>() + "--- !Passed\ncut\n...\n";
    for end in ["\n", "\r\n", "\r"] {
        let mut count = 0;
        let check = |remark: &Remark| {
            assert_eq!((remark.kind, remark.name.len()), (Kind::Passed, 1 + count % 7));
            count += 1;
        };
        let error = read(text.replace('\n', end).as_bytes(), |_| true, check).unwrap_err();
        assert_eq!(count, 200_000);
        assert_eq!(error.to_string(), "line 800002: expected `key: value`");
    }
}

#[test]
fn errors_name_their_line() {
    let error = |text: &str| remarks(text.as_bytes()).unwrap_err();
    assert!(error(&SAMPLE.replace("Line: 12", "Line: x")).starts_with("line 5: expected `{ File"));
    assert_eq!(
        error(&SAMPLE.replace("Function:        main", "main")),
        "line 21: expected `key: value`"
    );
    assert_eq!(error(&SAMPLE[..SAMPLE.len() - 9]), "line 18: this remark is cut short");
    let endless = SAMPLE.as_bytes().chain(std::io::repeat(b'x'));
    assert_eq!(remarks(endless).unwrap_err(), "line 18: this remark is longer than 16 MB");
}

#[test]
fn damage_never_panics() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut failures = 0;
    for _ in 0..20_000 {
        let mut bytes = SAMPLE.as_bytes().to_vec();
        for _ in 0..random.usize(1..5) {
            let at = random.usize(..bytes.len());
            match random.u8(..4) {
                0 => bytes[at] = random.u8(..),
                1 => bytes.insert(at, random.choice(*b"'\"\\|{},:-\n\r \xC3").unwrap()),
                2 => _ = bytes.drain(at..bytes.len().min(at + 9).max(at + 1) - 1),
                _ => bytes.truncate(at + 1),
            }
        }
        failures += usize::from(remarks(&bytes[..]).is_err());
    }
    assert!(failures > 1000);
}
