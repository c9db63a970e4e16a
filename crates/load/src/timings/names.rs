//! Turns the names that the user typed into the whole names that the inputs have.
//!
//! A whole name wins over a part of one, so the inputs are read once for all their names, and then
//! again for the time within those that were chosen.

use std::collections::HashSet;

use llheat_model::file_name;
use llheat_model::filter::{Match, Pattern, closest};
use llheat_model::names::family;
use llheat_timing::{Filter, Sum, View, newest_name, pass_name};

/// What was typed for each view, with the flag that gave it.
pub struct Names(pub Vec<(View, &'static str, Vec<Pattern>)>);

#[derive(Default)]
pub struct Chosen {
    pub filter: Filter,
    /// For each flag, the name that it chose or how many.
    pub described: Vec<String>,
    /// Whether some flag chose nothing.
    pub is_empty: bool,
    /// For each flag and text, whether it chose anything in each of the sums.
    pub matches: Vec<(&'static str, String, Vec<bool>)>,
}

/// A row of one of the sums.
struct Candidate {
    sum: usize,
    /// What a filter knows it by.
    key: String,
    /// The first is the one that is shown.
    names: Vec<String>,
}

impl Names {
    fn given(&self) -> impl Iterator<Item = &(View, &'static str, Vec<Pattern>)> {
        self.0.iter().filter(|(.., patterns)| !patterns.is_empty())
    }

    /// Those that the sums must have for [`Self::choose`]. One that only traces have comes first.
    pub fn views(&self) -> Vec<View> {
        let mut views: Vec<View> = self.given().map(|&(view, ..)| view).collect();
        views.sort_by_key(|view| matches!(view, View::Pass | View::File));
        views
    }

    /// Chooses among the names of all `sums` together, so that the runs of a comparison choose alike.
    pub fn choose(&self, sums: &[&Sum]) -> Chosen {
        let mut chosen = Chosen::default();
        for &(view, flag, ref patterns) in self.given() {
            let of_sum = |(at, sum): (usize, &&Sum)| candidates(sum, at, view);
            let candidates: Vec<Candidate> = sums.iter().enumerate().flat_map(of_sum).collect();
            let mut matching = Vec::new();
            for pattern in patterns {
                let places =
                    closest(candidates.iter().map(|candidate| candidate.test(pattern, view)));
                let is_in = |sum| places.iter().any(|&at| candidates[at].sum == sum);
                chosen.matches.push((
                    flag,
                    pattern.text().into(),
                    (0..sums.len()).map(is_in).collect(),
                ));
                matching.extend(places.into_iter().map(|at| &candidates[at]));
            }
            let keys: HashSet<String> =
                matching.iter().map(|candidate| candidate.key.clone()).collect();
            let texts: Vec<&str> = patterns.iter().map(Pattern::text).collect();
            chosen.is_empty |= keys.is_empty();
            chosen.described.push(match keys.len() {
                1 => matching[0].names[0].clone(),
                count => format!("{count} matches of {flag} {}", texts.join(", ")),
            });
            *match view {
                View::Pass | View::Instance => &mut chosen.filter.passes,
                View::File => &mut chosen.filter.files,
                View::Function => &mut chosen.filter.functions,
                View::Header => &mut chosen.filter.headers,
                View::Template => &mut chosen.filter.templates,
            } = Some(keys);
        }
        chosen
    }
}

impl Candidate {
    fn test(&self, pattern: &Pattern, view: View) -> Option<Match> {
        // A pass may be named by its option, or by the name that it had in an older LLVM.
        let is_respelt =
            view == View::Pass && self.names[1] == newest_name(pass_name(pattern.text()));
        if is_respelt { Some(Match::Whole) } else { pattern.test(&self.names) }
    }
}

fn candidates(all: &Sum, sum: usize, view: View) -> Vec<Candidate> {
    if view == View::Pass {
        let pass = |name: &str| {
            let newest = newest_name(name);
            let names = [name, newest, newest.strip_suffix("Pass").unwrap_or(newest)];
            Candidate { sum, key: name.into(), names: names.map(Into::into).into() }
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
        Candidate { sum, names: [row.name, key.clone()].into_iter().chain(short).collect(), key }
    })
    .collect()
}
