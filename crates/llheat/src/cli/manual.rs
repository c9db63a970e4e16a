//! `llheat completions` and `llheat man`, both made from the definition of the command line.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, Command};
use clap_complete::{Generator, Shell};
use clap_mangen::roff::{Roff, roman};
use llheat_model::Diagnostic;

use crate::console::{Console, Outcome, Status};
use crate::output;

#[derive(Args)]
#[command(after_help = "Examples:
  llheat completions bash > ~/.local/share/bash-completion/completions/llheat
  llheat completions zsh > ~/.zfunc/_llheat
  llheat completions fish > ~/.config/fish/completions/llheat.fish")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

#[derive(Args)]
#[command(after_help = "Examples:
  llheat man calls | man -l -
  llheat man -o ~/.local/share/man/man1")]
pub struct Man {
    /// The command whose page to print [default: the page of llheat itself]
    #[arg(value_name = "COMMAND")]
    name: Option<String>,
    /// Write llheat.1, and a page for each command, to this folder
    #[arg(short, long, value_name = "DIR", conflicts_with = "name")]
    out: Option<PathBuf>,
}

const STATUSES: &str = "0  Done
1  An input, a build or a run failed. The results of the other inputs are still given
2  Wrong usage
3  A gate tripped: check, or --fail-above";

const ENVIRONMENT: &str = "LLHEAT_OUT    The recording, where no path or --out names one
LLHEAT_CLANG  The compiler, where --clang names none
LLHEAT_FLANG  The Fortran compiler, if not the flang beside that one
NO_COLOR      Turns colours off";

const JOBS: [(&str, &[&str]); 7] = [
    (
        "Count the trips of a program or a suite",
        &["run", "cargo", "cc", "c++", "fc", "import", "merge"],
    ),
    ("See why a loop is slow", &["loops", "functions", "blocks", "annotate"]),
    ("See what a patch changed", &["compare", "diff"]),
    ("Find what makes the compiler slow", &["passes", "record", "tree"]),
    ("Choose calls to inline", &["calls"]),
    ("Find where a profile went wrong", &["audit", "check", "samples"]),
    ("Share and look up", &["report", "man", "completions"]),
];

/// Lists the commands under the jobs that they do, which clap cannot.
pub fn by_job(llheat: Command) -> Command {
    let heading = *llheat.get_styles().get_header();
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (job, names) in JOBS {
        template += &format!("\n{heading}{job}:{heading:#}\n");
        for name in names {
            let about = llheat.find_subcommand(name).and_then(Command::get_about);
            template += &format!("  {name:12} {}\n", about.cloned().unwrap_or_default());
        }
    }
    llheat.help_template(
        template + &format!("\n{heading}Options:{heading:#}\n{{options}}{{after-help}}"),
    )
}

fn built(llheat: Command) -> Command {
    let mut llheat = llheat.bin_name("llheat").disable_help_subcommand(true);
    llheat.build();
    llheat
}

pub fn completions(arguments: &Completions, llheat: Command) -> Outcome {
    // Some generators panic on a closed pipe, and memory cannot be closed.
    let mut script = Vec::new();
    arguments.shell.generate(&built(llheat), &mut script);
    output::to_stdout(false, |out| out.write_all(&script)).map(|()| Status::DONE)
}

pub fn man(arguments: &Man, llheat: Command, console: &mut Console) -> Outcome {
    let llheat = built(llheat);
    let Some(folder) = &arguments.out else {
        let command = match &arguments.name {
            None => &llheat,
            Some(name) => llheat.find_subcommand(name).ok_or_else(|| {
                Diagnostic::usage(
                    format!("there is no command {name}"),
                    "`llheat --help` lists them",
                )
            })?,
        };
        return output::to_stdout(false, |out| write_page(command, out)).map(|()| Status::DONE);
    };
    std::fs::create_dir_all(folder).map_err(|error| {
        let help = "check the path and its permissions";
        Diagnostic::error(format!("cannot make {}: {error}", folder.display()), help)
    })?;
    for command in llheat.get_subcommands().chain([&llheat]) {
        let name = command.get_display_name().unwrap_or(command.get_name());
        output::to_file(&folder.join(format!("{name}.1")), |out| write_page(command, out))?;
    }
    console.note(&format!("wrote the man pages to {}", folder.display()));
    Ok(Status::DONE)
}

fn write_page(command: &Command, out: &mut dyn Write) -> io::Result<()> {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let page = clap_mangen::Man::new(command.clone().after_help(None));
    page.source(concat!("llheat ", env!("CARGO_PKG_VERSION"))).render(out)?;

    let (notes, examples) = help.split_once("Example").unwrap_or((&help, ""));
    let examples = examples.split_once('\n').map_or("", |(_, below)| below);
    let mut roff = Roff::new();
    let sections = [
        ("NOTES", notes.trim()),
        ("EXAMPLES", examples),
        ("EXIT STATUS", STATUSES),
        ("ENVIRONMENT", ENVIRONMENT),
    ];
    for (title, text) in sections.into_iter().filter(|(_, text)| !text.is_empty()) {
        roff.control("SH", [title]).control("nf", []);
        text.lines().for_each(|line| _ = roff.text([roman(line.trim_start())]));
        roff.control("fi", []);
    }
    roff.to_writer(out)
}
