//! `llheat tree`.

mod arguments;
mod choice;
pub mod load;
mod matching;
pub mod open;
mod views;

use std::io::IsTerminal;

use llheat_perf::Split;

pub use arguments::Tree;

use crate::failure::{Failure, Status};
use arguments::{By, Output};
use load::{Detail, Loaded};
use views::View;

pub fn run(arguments: &Tree) -> Result<Status, Failure> {
    check_usage(arguments)?;
    let is_by_pass = arguments.by == Some(By::Pass);
    let split = match arguments.by {
        Some(By::Process) => Split::Process,
        Some(By::Thread) => Split::Thread,
        _ => Split::None,
    };
    let detail = Detail { inline_frames: !arguments.no_inline, classes: true, split };
    let Loaded { mut profile, lost, mut warnings } =
        load::load(&arguments.path, &arguments.choice, detail)?;
    let cut = (profile.has_stacks() && !profile.is_pruned).then(|| profile.cut_share());

    if !arguments.hide.is_empty() {
        let (is_hidden, unmatched) = matching::functions(&profile, &arguments.hide);
        warnings.extend(unmatched.iter().map(|name| format!("no function matches --hide {name}")));
        profile = profile.hiding(&is_hidden);
    }
    if !arguments.raw && !is_by_pass {
        profile = profile.simplified();
    }
    let mut is_focus = None;
    if !arguments.focus.is_empty() {
        let (is_named, unmatched) = matching::functions(&profile, &arguments.focus);
        warnings.extend(unmatched.iter().map(|name| format!("no function matches --focus {name}")));
        if !arguments.callers || !profile.has_stacks() {
            profile = profile.focusing(&is_named);
        }
        is_focus = Some(is_named);
    }
    let beside = [("lost", lost.into()), ("cut", cut.into())];
    View { arguments, profile: &profile, is_focus: is_focus.as_deref(), beside: &beside, warnings }
        .write()?;
    // The process is about to end, and need not free each name.
    std::mem::forget(profile);
    Ok(Status::DONE)
}

fn check_usage(arguments: &Tree) -> Result<(), Failure> {
    let output = arguments.output_format();
    let is_list = arguments.flat || arguments.by == Some(By::Pass);
    if output.of_rows().is_none() && (is_list || arguments.callers && output != Output::Svg) {
        let message =
            "an export holds whole stacks, which --flat, --by pass and --callers do not give";
        return Err(Failure::usage(message, "leave that flag out, or use --format json"));
    }
    if output == Output::Pprof && arguments.output.is_none() && std::io::stdout().is_terminal() {
        return Err(Failure::usage("a pprof profile is no text", "add -o profile.pb.gz"));
    }
    let Some(path) = &arguments.output else { return Ok(()) };
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if arguments.format.is_none() && ["html", "png", "jpg", "pdf"].contains(&&*ending) {
        let help = "a flame graph goes in a .svg, which any browser opens";
        return Err(Failure::usage(format!("`tree` writes no .{ending}"), help));
    }
    open::check_output(&arguments.path, path)
}
