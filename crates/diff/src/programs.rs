//! A row for each program of two machine recordings, and whether the two sides behaved alike.

use std::fmt;

use llheat_model::{SIDE_NAMES, SideRecord, file_name};

use crate::Change;

#[derive(Default)]
pub struct Suite {
    /// Those that need a look come first.
    pub programs: Vec<ProgramChange>,
    /// How the runs differed, where that cannot be laid on one program.
    pub differences: Vec<String>,
    /// Of the old side and the new, where `compare` made them.
    pub compilers: Option<[String; 2]>,
    /// The wall time of the plain builds, and how often each ran.
    pub time: Option<(Change, usize)>,
}

pub struct ProgramChange {
    pub program: String,
    /// `None` unless it ran on both sides.
    pub old: Option<u128>,
    pub new: Option<u128>,
    pub has_same_code: bool,
    pub fault: Option<Fault>,
}

/// Why a program's counts cannot be compared, or may not mean what they seem to. A number is a side.
pub enum Fault {
    DidNotRun(usize),
    DidNotBuild(usize),
    FailsItsTest(usize),
    /// How the runs differed.
    Differs(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (what, &side) = match self {
            Self::DidNotRun(side) => ("did not run", side),
            Self::DidNotBuild(side) => ("failed to build", side),
            Self::FailsItsTest(side) => ("its test fails only", side),
            Self::Differs(how) => return out.write_str(how),
        };
        write!(out, "{what} on the {} side", SIDE_NAMES[side])
    }
}

impl ProgramChange {
    /// As a fraction of the old count.
    pub fn relative(&self) -> Option<f64> {
        Some(self.new? as f64 / self.old.filter(|&old| old > 0)? as f64 - 1.0)
    }

    /// Its fault in words.
    pub fn fault(&self) -> Option<String> {
        self.fault.as_ref().map(Fault::to_string)
    }

    fn is_named_in(&self, text: &str) -> bool {
        let name = file_name(&self.program);
        let is_part = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
        text.match_indices(name).any(|(at, _)| {
            !text[..at].ends_with(is_part) && !text[at + name.len()..].starts_with(is_part)
        })
    }
}

impl Suite {
    /// Of new over old, for the programs that behaved alike on both sides.
    pub fn geomean(&self) -> Option<f64> {
        let ratios = self
            .programs
            .iter()
            .filter(|it| it.fault.is_none())
            .filter_map(ProgramChange::relative);
        let logs: Vec<f64> = ratios.filter(|&it| it > -1.0).map(f64::ln_1p).collect();
        (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
    }

    /// Flags the programs that did not build, or that behaved otherwise.
    pub fn judge(&mut self, sides: &[SideRecord; 2]) {
        let [old, new] = sides;
        self.compilers = Some([old.compiler.clone(), new.compiler.clone()]);
        for program in &mut self.programs {
            let Some(Fault::DidNotRun(side)) = program.fault else { continue };
            if sides[side].failed_build.iter().flatten().any(|file| program.is_named_in(file)) {
                program.fault = Some(Fault::DidNotBuild(side));
            }
        }
        let mut is_explained = self.programs.iter().any(|program| program.fault.is_some());
        for (side, name) in SIDE_NAMES.iter().enumerate() {
            for test in sides[side]
                .failed_tests
                .iter()
                .filter(|test| !sides[1 - side].failed_tests.contains(test))
            {
                // Lit puts the suite's name first.
                let stem =
                    file_name(test.rsplit(" :: ").next().unwrap_or(test)).trim_end_matches(".test");
                let named = self.programs.iter_mut().filter(|program| program.is_named_in(stem));
                match named.max_by_key(|program| file_name(&program.program).len()) {
                    Some(program) => _ = program.fault.get_or_insert(Fault::FailsItsTest(side)),
                    None => self
                        .differences
                        .push(format!("the test {test} fails only on the {name} side")),
                }
                is_explained = true;
            }
        }
        let difference = match () {
            () if is_explained || old.job != new.job => return,
            () if old.status != new.status => {
                format!("the status differs ({} → {})", old.status, new.status)
            }
            () if old.output.zip(new.output).is_some_and(|(old, new)| old != new) => {
                "the output differs".into()
            }
            () => return,
        };
        // One with the same code may have other data, so among several none is cleared.
        match &mut self.programs[..] {
            [only] => only.fault = Some(Fault::Differs(difference)),
            _ => self.differences.push(difference),
        }
    }

    pub fn sort(&mut self) {
        let size = |program: &ProgramChange| program.relative().map_or(0.0, |it| it.ln_1p().abs());
        self.programs.sort_by(|a, b| {
            b.fault.is_some().cmp(&a.fault.is_some()).then(size(b).total_cmp(&size(a)))
        });
    }
}
