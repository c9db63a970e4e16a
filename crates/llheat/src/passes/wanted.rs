//! Turns the names that the user typed into the whole names that the inputs have.

use std::collections::HashSet;

use clap::Args;
use llheat_model::file_name;
use llheat_model::names::family;
use llheat_timing::{Filter, Sum, View, newest_name, pass_name};

use crate::selection::{Test, first_matches, part_or_pattern};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Drill-down")]
pub struct Wanted {
    /// Only the time in this pass: its name, else a part of it or a pattern with * and ?
    #[arg(long, value_name = "NAME")]
    pub pass: Vec<String>,
    /// Only this source, trace or log, matched likewise
    #[arg(long, value_name = "NAME")]
    pub file: Vec<String>,
    /// Only the passes that ran on this function or symbol (traces)
    #[arg(long, value_name = "NAME")]
    pub function: Vec<String>,
    /// Only the time in this header and in what it includes (traces)
    #[arg(long, value_name = "NAME")]
    pub header: Vec<String>,
    /// Only the time in this template or family and in what it instantiates (traces)
    #[arg(long, value_name = "NAME")]
    pub template: Vec<String>,
}

/// What a filter knows a row by, and the names that it goes by. The first of those is shown.
struct Candidate {
    key: String,
    names: Vec<String>,
}

#[derive(Default)]
pub struct Choice {
    pub filter: Filter,
    /// For each flag, the name that it chose or how many.
    pub described: Vec<String>,
    /// Whether some flag chose nothing.
    pub is_empty: bool,
    pub warnings: Vec<String>,
}

impl Wanted {
    fn flags(&self) -> impl Iterator<Item = (View, &'static str, &[String])> {
        let all: [(_, _, &[String]); 5] = [
            (View::Pass, "pass", &self.pass),
            (View::File, "file", &self.file),
            (View::Function, "function", &self.function),
            (View::Header, "header", &self.header),
            (View::Template, "template", &self.template),
        ];
        all.into_iter().filter(|(.., texts)| !texts.is_empty())
    }

    /// Those whose names must be known before `choose`.
    pub fn views(&self) -> Vec<View> {
        self.flags().map(|(view, ..)| view).collect()
    }

    pub fn choose(&self, all: &Sum) -> Choice {
        let mut choice = Choice::default();
        for (view, flag, texts) in self.flags() {
            let candidates = candidates(all, view);
            let mut chosen: Vec<&Candidate> = Vec::new();
            for text in texts {
                let matching = matching(&candidates, text.strip_prefix("./").unwrap_or(text), view);
                if matching.is_empty() {
                    choice
                        .warnings
                        .push(format!("no {flag} matches --{flag} {text}; --by {flag} lists them"));
                }
                chosen.extend(matching);
            }
            let keys: HashSet<String> = chosen.iter().map(|it| it.key.clone()).collect();
            choice.is_empty |= keys.is_empty();
            choice.described.push(match keys.len() {
                1 => chosen[0].names[0].clone(),
                count => format!("{count} matches of --{flag} {}", texts.join(", ")),
            });
            *match view {
                View::Pass | View::Instance => &mut choice.filter.passes,
                View::File => &mut choice.filter.files,
                View::Function => &mut choice.filter.functions,
                View::Header => &mut choice.filter.headers,
                View::Template => &mut choice.filter.templates,
            } = Some(keys);
        }
        choice
    }
}

fn candidates(all: &Sum, view: View) -> Vec<Candidate> {
    if view == View::Pass {
        let pass = |name: &str| {
            let newest = newest_name(name);
            let names = [name, newest, newest.strip_suffix("Pass").unwrap_or(newest)];
            Candidate { key: name.into(), names: names.map(Into::into).into() }
        };
        return all.pass_names().map(pass).collect();
    }
    let rows = all.breakdown(view).rows.into_iter();
    rows.map(|row| {
        let key = row.key.unwrap_or_else(|| row.name.clone());
        let short = match view {
            View::File | View::Header => [file_name(&row.name).into(), file_name(&key).into()],
            _ => [family(&row.name), family(&row.name).replace("<$>", "")],
        };
        Candidate { names: [row.name, key.clone()].into_iter().chain(short).collect(), key }
    })
    .collect()
}

/// A whole name wins, so that `InstCombine` does not also bring `AggressiveInstCombinePass`.
fn matching<'a>(candidates: &'a [Candidate], text: &str, view: View) -> Vec<&'a Candidate> {
    let has_name = |it: &Candidate, test: Test| it.names.iter().any(|name| test(name));
    let lower = text.to_lowercase();
    let spelt = if view == View::Pass { newest_name(pass_name(text)) } else { text };
    let tests: [Test; 3] =
        [&|name| name == text || name == spelt, &part_or_pattern(text), &|name| {
            name.to_lowercase().contains(&lower)
        }];
    first_matches(candidates.iter(), has_name, &tests)
}
