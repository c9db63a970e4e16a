//! `llheat tree`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use llheat_load::perf::{Detail, Stacks};
use llheat_load::{Input, Subject};
use llheat_model::filter::{Match, Pattern, choose};
use llheat_model::names::short;
use llheat_model::{Diagnostic, Diagnostics};
use llheat_perf::names::goes_by;
use llheat_perf::{Profile, Split};
use llheat_report::tree::{
    Direction, Extent, TreeReport, sort_keys, write_flame_graph, write_folded, write_pprof,
};
use llheat_table::Format;

use super::flags::{QueryFlags, SampleFlags, never_freed, share};
use crate::console::{Console, Outcome, Status};
use crate::guard::Product;
use crate::output;

const SCREEN_LINES: usize = 40;
const LEAST_SHARE_ON_SCREEN: f64 = 0.005;

#[derive(Args)]
#[command(after_help = "Examples:
  llheat record -- clang -O2 -c slow.c && llheat tree
  llheat tree perf.data --focus InstCombinePass::run
  llheat tree perf.data --callers --focus malloc
  llheat tree perf.data --by pass
  perf script | llheat tree - -o flames.svg")]
pub struct Tree {
    /// A perf.data, `perf script` output, folded stacks, a `perf report` tree, a folder with one, or -
    #[arg(default_value = "perf.data")]
    path: PathBuf,
    /// Go from the functions that were running, or those in focus, to their callers
    #[arg(long, conflicts_with_all = ["flat", "conditions", "columns"])]
    callers: bool,
    /// List functions instead of calls, as --where and --columns also do
    #[arg(long)]
    flat: bool,
    /// Sum by LLVM pass, or give each process or thread a tree of its own
    #[arg(long, value_name = "WHAT", conflicts_with_all = ["flat", "callers"])]
    by: Option<By>,
    /// Only stacks with this function, from there on: its name, else a part or a pattern with * and ?
    #[arg(long, value_name = "NAME")]
    focus: Vec<String>,
    /// Take this function out of all stacks, and charge its self time to its caller
    #[arg(long, value_name = "NAME")]
    hide: Vec<String>,
    /// Leave out what has a smaller share, such as 2% or 0.02 [default: as fits a screen]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    threshold: Option<f64>,
    /// Keep whole names, every instance, pass managers, recursion and small calls
    #[arg(long)]
    raw: bool,
    /// Charge inlined code to the function that holds it, as perf does
    #[arg(long)]
    no_inline: bool,
    /// Show only the heaviest N rows [default: 40 of a tree and 20 of a list in a table, else all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// The order of --flat [default: self]
    #[arg(long, value_name = "KEY", requires = "flat", value_parser = PossibleValuesParser::new(sort_keys()))]
    sort: Option<String>,
    /// How to write it [default: as the ending of --output says, else table]
    #[arg(long)]
    format: Option<Output>,
    /// Write to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    query: QueryFlags,
    #[command(flatten)]
    samples: SampleFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum By {
    Pass,
    Process,
    Thread,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Output {
    Table,
    Json,
    Csv,
    Markdown,
    /// A flame graph
    Svg,
    /// A line for each stack
    Folded,
    /// A gzipped profile.proto
    Pprof,
}

impl Output {
    /// `None` for an export.
    fn of_rows(self) -> Option<Format> {
        match self {
            Self::Table => Some(Format::Table),
            Self::Json => Some(Format::Json),
            Self::Csv => Some(Format::Csv),
            Self::Markdown => Some(Format::Markdown),
            Self::Svg | Self::Folded | Self::Pprof => None,
        }
    }
}

impl Tree {
    pub fn run(&self, console: &mut Console) -> Outcome {
        let output = self.checked_output()?;
        let (diagnostics, is_by_pass) = (&mut console.diagnostics, self.by == Some(By::Pass));
        let split = match self.by {
            Some(By::Process) => Split::Process,
            Some(By::Thread) => Split::Thread,
            _ => Split::None,
        };
        let detail = Detail { inline_frames: !self.no_inline, split, ..Detail::default() };
        let input = Input::open(&self.path, Subject::Perf, diagnostics)?;
        let Stacks { mut profile, data } =
            input.perf_input()?.stacks(&self.samples.filter(), detail, diagnostics)?;
        let lost = never_freed(data).as_ref().map(|data| data.lost);
        let cut = (profile.has_stacks() && !profile.is_pruned).then(|| profile.cut_share());

        if let Some(is_hidden) = functions(&profile, "--hide", &self.hide, diagnostics) {
            profile = profile.hiding(&is_hidden);
        }
        if !self.raw && !is_by_pass {
            profile = profile.simplified();
        }
        let is_focus = functions(&profile, "--focus", &self.focus, diagnostics);
        if let Some(is_focus) = is_focus.as_ref().filter(|_| !self.callers || !profile.has_stacks())
        {
            profile = profile.focusing(is_focus);
        }
        let profile = &*never_freed(profile);
        let is_list = !profile.has_stacks() && !profile.listed.is_empty();
        if is_list && (is_by_pass || output.of_rows().is_none()) {
            let message = format!("{} has no stacks, which this needs", input.name());
            return Err(Diagnostic::error(
                message,
                "give the perf.data, or a report with its call graphs",
            ));
        }
        let tree = || match (self.callers, is_focus.as_deref()) {
            (false, _) => (profile.top_down(), Direction::Callees),
            (true, None) => (profile.callers(None), Direction::CallersOfLeaves),
            (true, is_focus) => (profile.callers(is_focus), Direction::Callers),
        };
        let report = TreeReport { profile, lost, cut };
        let width = output::terminal_width().filter(|_| self.output.is_none() && !self.raw);
        console.flush();
        output::to(self.output.as_deref(), output == Output::Table, |out| {
            match (output, output.of_rows()) {
                (_, Some(format)) => {
                    console.write(format, &self.query.query(), width, out, |writer| {
                        if is_by_pass {
                            report.write_passes(self.extent(format, None), writer)
                        } else if is_list || self.is_flat() {
                            report.write_flat(
                                self.sort.as_deref().unwrap_or("self"),
                                self.extent(format, None),
                                writer,
                            )
                        } else {
                            let (tree, direction) = tree();
                            let shown = tree
                                .roots
                                .iter()
                                .map(|&root| profile.share(tree.nodes[root].total.period));
                            report.write_tree(
                                &tree,
                                direction,
                                self.extent(format, Some(shown.sum())),
                                writer,
                            )
                        }
                    })
                }
                (Output::Svg, _) => {
                    write_flame_graph(profile, &tree().0, self.threshold.unwrap_or(0.0), out)
                }
                (Output::Folded, _) => write_folded(profile, out),
                _ => write_pprof(profile, out),
            }
        })?;
        Ok(Status::DONE)
    }

    fn is_flat(&self) -> bool {
        self.flat || !self.query.query().is_empty()
    }

    /// Unless the user says how much to show, a table is cut down to a screen. `tree_share` is that
    /// of the roots of a tree, since what is in focus may itself be a small part of the whole.
    fn extent(&self, format: Format, tree_share: Option<f64>) -> Extent {
        let asked = Extent {
            least_share: self.threshold.unwrap_or(0.0),
            most: self.top,
            shortens_chains: !self.raw,
        };
        match tree_share {
            _ if format != Format::Table
                || self.raw
                || self.threshold.is_some()
                || self.top.is_some() =>
            {
                asked
            }
            Some(share) => Extent {
                least_share: LEAST_SHARE_ON_SCREEN * share,
                most: Some(SCREEN_LINES),
                ..asked
            },
            None => Extent { most: Some(format.top(None)), ..asked },
        }
    }

    fn checked_output(&self) -> Result<Output, Diagnostic> {
        let ending = self
            .output
            .as_deref()
            .and_then(Path::extension)
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        let output = match (self.format, &*ending) {
            (Some(output), _) => output,
            (None, "html" | "png" | "jpg" | "pdf") => {
                let help = "a flame graph goes in a .svg, which any browser opens";
                return Err(Diagnostic::usage(format!("`tree` writes no .{ending}"), help));
            }
            (None, "md") => Output::Markdown,
            (None, "pb" | "gz") => Output::Pprof,
            (None, ending) => Output::from_str(ending, true).unwrap_or(Output::Table),
        };
        let is_list = self.is_flat() || self.by == Some(By::Pass);
        if output.of_rows().is_none() && (is_list || self.callers && output != Output::Svg) {
            let message =
                "an export holds whole stacks, which --flat, --by pass and --callers do not give";
            return Err(Diagnostic::usage(message, "leave that flag out, or use --format json"));
        }
        if output == Output::Pprof && self.output.is_none() && std::io::stdout().is_terminal() {
            return Err(Diagnostic::usage("a pprof profile is no text", "add -o profile.pb.gz"));
        }
        let product = match output {
            Output::Svg => Product::FlameGraph,
            Output::Folded => Product::Folded,
            Output::Pprof => Product::Pprof,
            Output::Markdown => Product::Rows(Format::Markdown),
            _ => Product::Rows(Format::Table),
        };
        self.output.iter().try_for_each(|path| product.check(path, [&*self.path])).map(|()| output)
    }
}

/// For each function, whether one of `texts` names it. `None` if there are no texts.
fn functions(
    profile: &Profile,
    flag: &str,
    texts: &[String],
    diagnostics: &mut Diagnostics,
) -> Option<Vec<bool>> {
    let patterns = Some(Vec::from_iter(texts.iter().map(|text| Pattern::new(text))))
        .filter(|all| !all.is_empty())?;
    let names = profile
        .functions
        .iter()
        .map(|(_, function)| [function.name.to_string(), function.short_name().0]);
    let (is_named, unmatched) = choose(&Vec::from_iter(names), &patterns, |names, pattern| {
        let is_whole = names.iter().any(|name| goes_by(name, pattern.text()));
        // A name may be pasted with its parameters, which the tree has dropped.
        let pasted = || names.contains(&short(pattern.text())).then_some(Match::OtherCase);
        if is_whole { Some(Match::Whole) } else { pattern.test(names).or_else(pasted) }
    });
    diagnostics.warn_all(unmatched.iter().map(|text| format!("no function matches {flag} {text}")));
    Some(is_named)
}
