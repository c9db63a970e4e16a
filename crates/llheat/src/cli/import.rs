//! `llheat import`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use llheat_import::Request;
use llheat_model::Diagnostic;
use llheat_table::Format;

use super::flags::{QueryFlags, format};
use crate::console::{Console, Outcome, Status};

#[derive(Args)]
#[command(after_help = "Examples:
  llheat import build --profile app.profraw && llheat loops
  llheat import test-suite-build --out suite    # each target's own TARGET.profdata")]
pub struct Import {
    /// A configured build folder, with compile_commands.json in it
    #[arg(value_name = "BUILD_DIR")]
    build: PathBuf,
    /// A raw, indexed, text or sample profile, or a folder of them; several are summed
    /// [default: TARGET.profdata beside each executable, else the one in the build's flags]
    #[arg(long, value_name = "P")]
    profile: Vec<PathBuf>,
    /// The folder for the recording; one that is there is replaced [default: $LLHEAT_OUT, else llheat-out]
    #[arg(short = 'o', long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Only the targets of this name, or of a pattern with * and ?
    #[arg(long, value_name = "NAME")]
    program: Vec<String>,
    /// How many compilers to run at once [default: one for each core]
    #[arg(short = 'j', long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// How to write the account of what applied
    #[arg(long, default_value = "table", value_parser = format())]
    format: Format,
    #[command(flatten)]
    query: QueryFlags,
}

impl Import {
    pub fn run(&self, clang: Option<&Path>, console: &mut Console) -> Outcome {
        // It fails only if there is a pool already.
        _ = rayon::ThreadPoolBuilder::new()
            .num_threads(self.jobs.map_or(0, usize::from))
            .build_global();
        let request =
            Request { build: &self.build, profiles: &self.profile, programs: &self.program, clang };
        let imported = request.import(&mut console.diagnostics, &console.progress)?;
        let stats = imported
            .iter()
            .map(|program| (program.name.clone(), program.profile_use.match_stats.clone()));
        let stats: Vec<_> = stats.collect();
        console.diagnostics.extend(stats.iter().filter_map(|(name, stats)| stats.warning(name)));
        console.print(self.format, &self.query.query(), |writer| {
            llheat_report::match_stats::write(&stats, writer)
        })?;
        if stats.iter().all(|(_, stats)| stats.matched == 0) {
            return Err(Diagnostic::error(
                "no function of the build matches the profile, so nothing was written",
                "give the profile that these sources made, in a build with the flags that made it",
            ));
        }
        let out = self.out.clone().unwrap_or_else(llheat_load::default_recording);
        llheat_import::write(imported, &out, &console.progress)?;
        console.note(&format!("wrote {0}; `llheat loops {0}` shows its loops", out.display()));
        Ok(Status::DONE)
    }
}
