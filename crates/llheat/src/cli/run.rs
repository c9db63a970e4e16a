//! `llheat run`.

use std::path::Path;

use clap::Args;
use llheat_driver::{Clang, Plan, Sources, Stage, Toolchain, pipeline};

use super::build_flags::BuildFlags;
use super::recorded::RecordingFlags;
use crate::console::{Console, Outcome};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    build: BuildFlags,
    /// Count the IR as this pass receives it; NAME#2 is its second place in the pipeline
    #[arg(long, value_name = "PASS", conflicts_with_all = ["machine", "remarks"])]
    before: Option<String>,
    #[command(flatten)]
    recording: RecordingFlags,
}

impl Run {
    pub fn run(&self, clang: Option<&Path>, console: &mut Console) -> Outcome {
        self.recording.check(&self.build.files)?;
        let (sources, clang) = (self.build.sources()?, Clang::find(clang)?);
        if let Some(pass) = &self.before {
            let flags =
                if let Sources::Files { flags, .. } = &sources { Some(&flags[..]) } else { None };
            pipeline::check_pass(&clang, pass, flags)?.inspect(|note| console.note(note));
        }
        let plan = Plan {
            stage: self.before.clone().map(Stage::Before),
            ..Plan::new(Toolchain::Clang(clang), sources)
        };
        self.recording.record(plan, &self.build.arguments, console)
    }
}
