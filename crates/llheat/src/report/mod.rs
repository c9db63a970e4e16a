//! `llheat report`.

mod sources;

use std::path::{Path, PathBuf};

use clap::Args;
use llheat_ir::Detail;
use llheat_page::{Counts, Page, Topic};

use crate::arguments::Inputs;
use crate::failure::{self, Failure, Status};
use crate::inputs::{self, Reader};
use crate::output;

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    pub inputs: Inputs,
    /// The page to write, or - for standard output
    #[arg(short, long, value_name = "FILE", default_value = "report.html")]
    pub output: PathBuf,
}

pub fn run(arguments: &Report) -> Result<Status, Failure> {
    write_page(&arguments.inputs.paths, &arguments.output)
}

/// What `llheat report PATHS -o FILE` does.
pub fn write_page(paths: &[PathBuf], file: &Path) -> Result<Status, Failure> {
    let paths = if paths.is_empty() { vec![inputs::default_recording()] } else { paths.into() };
    let mut reader = Reader::new();
    let mut page = Page::default();
    let inputs = Inputs { paths, ..Inputs::default() };
    let read = reader.programs(&inputs, Detail::Full);
    read.warnings.iter().for_each(|warning| page.notes.add(Topic::Warning, warning));
    if !read.programs.is_empty() {
        let counted = sources::last_written(&inputs.paths);
        let read_source = |path: &str| sources::read(path, counted);
        page.counts = Some(Counts::new(&read.programs, &read_source, &mut page.notes));
    }
    if page.is_empty() {
        return Ok(Status::FAILED);
    }
    page.inputs = inputs.paths.iter().map(|path| path.display().to_string()).collect();
    page.title = page.inputs.join(", ");
    output::to_file(file, |out| page.write(out))?;
    failure::progress(&format!("wrote {}", file.display()));
    Ok(reader.status)
}
