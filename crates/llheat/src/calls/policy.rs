//! The flags that say what is hot, and the head that shows what came of them.

use clap::Args;
use llheat_analysis::HintShares;
use llheat_analysis::calls::Calls;
use llheat_analysis::thresholds::{self, Policy, Thresholds};
use llheat_model::Program;
use llheat_report::Row;
use llheat_report::calls::{thresholds_json, thresholds_lines};
use rustc_hash::FxHashSet;

use crate::arguments::{Selection, fraction};
use crate::found::Found;

/// A suite's head must not push its rows off the screen.
const MOST_HEAD_LINES: usize = 20;

#[derive(Args)]
#[command(next_help_heading = "Hotness")]
pub struct Cutoffs {
    /// Hot counts are the largest that make up this share of the total [default: 99%]
    #[arg(long, value_name = "SHARE", value_parser = cutoff)]
    pub hot_cutoff: Option<u32>,
    /// Cold counts are those left after this share of the total [default: 99.9999%]
    #[arg(long, value_name = "SHARE", value_parser = cutoff)]
    pub cold_cutoff: Option<u32>,
    /// Instead, hot counts are those of at least this fraction of the program's maximum
    #[arg(long, value_name = "FRACTION", value_parser = share, conflicts_with = "hot_cutoff")]
    pub hot_fraction: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "Hotness")]
pub struct Hints {
    /// A function with this share of all entries gets the hint inlinehint [default: 1%]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub hint_share: Option<f64>,
    /// One with less than this share gets the hint cold [default: 0.01%]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub cold_share: Option<f64>,
}

fn share(text: &str) -> Result<f64, &'static str> {
    Some(fraction(text)?).filter(|&share| share <= 1.0).ok_or("give at most 1, or 100%")
}

/// In millionths, which is also how LLVM's flags take it. 99 could be meant as either.
fn cutoff(text: &str) -> Result<u32, &'static str> {
    match text.parse() {
        Ok(millionths @ 101..=1_000_000) => Ok(millionths),
        _ => share(text)
            .map(|share| (share * 1e6).round() as u32)
            .or(Err("give a share as 0.99, as 99% or in millionths as 990000")),
    }
}

impl Cutoffs {
    pub fn policy(&self) -> Policy {
        let usual = Policy::default();
        Policy {
            hot_cutoff: self.hot_cutoff.unwrap_or(usual.hot_cutoff),
            cold_cutoff: self.cold_cutoff.unwrap_or(usual.cold_cutoff),
            hot_fraction: self.hot_fraction,
        }
    }
}

impl Hints {
    pub fn shares(&self) -> HintShares {
        let usual = HintShares::default();
        HintShares {
            inline: self.hint_share.unwrap_or(usual.inline),
            cold: self.cold_share.unwrap_or(usual.cold),
        }
    }
}

/// The thresholds of the programs that have been read.
#[derive(Default)]
pub struct Judged {
    programs: Vec<(String, Option<Thresholds>)>,
    warnings: Vec<String>,
}

impl Judged {
    pub fn add(&mut self, program: &Program, thresholds: Option<Thresholds>) {
        self.programs.push((program.name.clone(), thresholds));
        if thresholds::has_several_summaries(program) {
            self.warn(
                program,
                "its modules have different profiles; the thresholds are those of the largest",
            );
        }
    }

    pub fn add_calls(&mut self, program: &Program, calls: &Calls) {
        self.add(program, calls.thresholds);
        if calls.ignores_noinline {
            let warning = "-O0 marks every function noinline, so the advice cannot see which ones \
                the source marks; build with -O2";
            self.warn(program, warning);
        }
    }

    fn warn(&mut self, program: &Program, warning: &str) {
        self.warnings.push(format!("{}: {warning}", program.name));
    }

    pub fn tell<R: Row>(mut self, found: &mut Found<R>, selection: &Selection) {
        if !selection.program.is_empty() {
            let shown: FxHashSet<&str> =
                found.rows.iter().map(|row| &*row.site().program).collect();
            self.programs.retain(|(name, _)| shown.contains(name.as_str()));
        }
        let mut lines = thresholds_lines(&self.programs);
        if lines.len() > MOST_HEAD_LINES {
            let rest = lines.drain(MOST_HEAD_LINES - 1..).count();
            lines.push(format!("and {rest} more programs (--program chooses)"));
        }
        found.head.append(&mut lines);
        found.beside.push(("thresholds", thresholds_json(&self.programs)));
        found.warnings.append(&mut self.warnings);
    }
}
