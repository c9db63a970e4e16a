//! `llheat report`.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;
use llheat_load::{Inputs, Subject, is_stdio, source};
use llheat_model::Diagnostic;
use llheat_page::fill::{self, Options};

use super::flags::{ProgramFlags, SampleFlags, folder, or_default_recording};
use crate::console::{Console, Outcome, Status};
use crate::guard::Product;

#[derive(Args)]
#[command(after_help = "Examples:
  llheat report llheat-out -o report.html
  llheat report llheat-out traces/ perf.data --title 'Release build'
  llheat report new.data --baseline old.data
  llheat report llheat-compare")]
pub struct Report {
    /// Recordings, IR, remarks, timing reports, traces, perf profiles, or the folder of a comparison or an audit, in any mix [default: $LLHEAT_OUT, else llheat-out]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The page to write, or - for standard output
    #[arg(short, long, value_name = "FILE", default_value = "report.html")]
    output: PathBuf,
    /// An earlier run to compare with; give one for each kind of input
    #[arg(long, value_name = "PATH")]
    baseline: Vec<PathBuf>,
    /// Join the remarks here, also if they lie beside counts
    #[arg(long, value_name = "PATH")]
    remarks: Vec<PathBuf>,
    /// The page's heading [default: the programs' names, else the inputs']
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Keep the text of source files out of the page
    #[arg(long)]
    no_source: bool,
    /// Take source text from below this folder even where the input has no checksum of it
    #[arg(long, value_name = "DIR", value_parser = folder(), conflicts_with = "no_source")]
    source_dir: Vec<PathBuf>,
    #[command(flatten)]
    programs: ProgramFlags,
    #[command(flatten)]
    samples: SampleFlags,
}

impl Report {
    pub fn run(&self, console: &mut Console) -> Outcome {
        if is_stdio(&self.output) && std::io::stdout().is_terminal() {
            return Err(Diagnostic::usage(
                "a page is no text for a terminal",
                "add -o report.html",
            ));
        }
        let inputs = [&self.paths, &self.baseline, &self.remarks].into_iter().flatten();
        Product::Page.check(&self.output, inputs.map(PathBuf::as_path))?;
        let diagnostics = &mut console.diagnostics;
        let (mut paths, mut baseline) = (or_default_recording(&self.paths), self.baseline.clone());
        for path in &mut paths {
            if let Some([old, new]) = llheat_load::sides_in(path) {
                baseline.push(old);
                *path = new;
            }
        }
        let mut new = Inputs::open(&paths, Subject::Ir, diagnostics);
        new.add_remarks(&self.remarks, diagnostics);
        let old = Inputs::open(&baseline, Subject::Ir, diagnostics);
        let sources = source::Reader::for_page(&self.source_dir);
        let options = Options {
            programs: self.programs.into(),
            samples: self.samples.filter(),
            sources: (!self.no_source).then_some(&sources),
        };
        let mut page = fill::of_inputs(&new, &old, &options, diagnostics, &console.progress)?;
        page.title = self.title.clone().unwrap_or(page.title);
        console.write_page(&page, sources, &self.output)?;
        Ok(Status::DONE)
    }
}
