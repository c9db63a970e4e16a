//! `llheat functions`, on counts or on LLVM's profiles.

use std::collections::HashSet;

use clap::Args;
use llheat_analysis::profile::{Overview, parts};
use llheat_analysis::{FunctionRow, function_rows_by};
use llheat_ir::Detail;
use llheat_load::programs::Options;
use llheat_load::{Inputs, Subject};
use llheat_report::thresholds::hint_line;
use llheat_report::{Table, profile};

use super::flags::{CountPaths, HotnessFlags, TableFlags, sort_keys};
use crate::console::{Console, Outcome};

#[derive(Args)]
#[command(after_help = "Example:\n  llheat functions llheat-out --sort entries")]
pub struct Functions {
    #[command(flatten)]
    inputs: CountPaths,
    /// The order of the rows [default: work; share in a table of several programs]
    #[arg(long, value_name = "KEY", value_parser = sort_keys::<FunctionRow>())]
    sort: Option<String>,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    hotness: HotnessFlags,
}

impl Functions {
    pub fn run(&self, console: &mut Console) -> Outcome {
        let diagnostics = &mut console.diagnostics;
        let inputs = self.inputs.open(&[], diagnostics);
        // Counts say more than a profile does.
        if inputs.holds(Subject::Profiles) && !inputs.list.iter().any(|input| input.holds_counts())
        {
            return self.of_profiles(inputs, console);
        }
        let counts = self.inputs.read(inputs, Detail::Blocks, diagnostics)?;
        let (policy, shares, selection) =
            (self.hotness.policy(), self.hotness.shares(), self.table.selection());
        let rows = counts.rows(|program| function_rows_by(program, policy, shares));
        let mut table = Table::new(&rows);
        table.select(&selection, &counts.programs, diagnostics);
        table.add_thresholds(&counts.thresholds(policy, diagnostics), &selection);
        table
            .head
            .extend(table.rows.iter().any(|row| row.hint.is_some()).then(|| hint_line(shares)));
        let key = self.sort.as_deref().unwrap_or(table.usual_key(self.table.format));
        self.table.print(table, key, console)
    }

    fn of_profiles(&self, inputs: &Inputs, console: &mut Console) -> Outcome {
        let is_suite = Options::from(self.inputs.programs).is_suite;
        let sums =
            inputs.profiles_by_program(is_suite, &mut console.diagnostics, &console.progress)?;
        let parts = sums
            .iter()
            .flat_map(|(name, sum)| parts(name, &sum.profile, sum.files, self.hotness.policy()));
        let (overviews, rows): (Vec<Overview>, Vec<_>) =
            parts.map(|part| (part.overview, part.rows)).unzip();
        let mut table = Table::new(rows.iter().flatten());
        table.select(&self.table.selection(), &[], &mut console.diagnostics);
        table.filter(&self.table.query())?;
        table.sort(Some(self.sort.as_deref().unwrap_or(table.usual_key(self.table.format))));
        let shown: HashSet<&str> =
            table.shown(self.table.top()).iter().map(|row| &*row.site.program).collect();
        let is_shown =
            |overview: &&Overview| overviews.len() == 1 || shown.contains(&*overview.program);
        table
            .head
            .splice(..0, profile::head(&overviews.iter().filter(is_shown).collect::<Vec<_>>()));
        table.beside = profile::beside(&overviews);
        self.table.print_as_it_is(&table, console)
    }
}
