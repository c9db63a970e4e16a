//! Chooses the rows that the user asked for.

use llheat_model::filter::{Match, Pattern, closest};
use llheat_model::names::without_parameters;
use llheat_model::{Site, file_name};

/// The filters that the tables of counts and `diff` share.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub program: Vec<String>,
    pub function: Vec<String>,
    pub file: Vec<String>,
    pub hide_system: bool,
    /// Whether to keep the code from outside a Rust workspace.
    pub all_code: bool,
}

pub struct Chosen<'a> {
    /// Places among the sites, rising.
    pub kept: Vec<usize>,
    /// Each flag and text, with the places of the sites that it chose.
    pub matches: Vec<(&'static str, &'a str, Vec<usize>)>,
}

type Test = fn(&Site, &Pattern) -> Option<Match>;

impl Selection {
    fn filters(&self) -> impl Iterator<Item = (&'static str, &[String], Test)> {
        let filters: [(&str, &[String], Test); 3] = [
            ("--program", &self.program, |site, pattern| pattern.test([&site.program])),
            ("--function", &self.function, |site, pattern| {
                pattern.test([&*site.function, &site.symbol, without_parameters(&site.function)])
            }),
            ("--file", &self.file, |site, pattern| {
                pattern.test(site.file.iter().flat_map(|path| [path, file_name(path)]))
            }),
        ];
        filters.into_iter().filter(|(_, texts, _)| !texts.is_empty())
    }

    /// The flags that were given and can leave rows out.
    pub fn flags(&self) -> Vec<&'static str> {
        self.filters()
            .map(|(flag, ..)| flag)
            .chain(self.hide_system.then_some("--hide-system"))
            .collect()
    }

    /// Whether the user named functions or files, which are then shown wherever they are.
    pub fn names_code(&self) -> bool {
        !self.function.is_empty() || !self.file.is_empty()
    }

    /// Whether code from outside a Rust workspace is left out.
    pub fn hides_foreign(&self) -> bool {
        !self.all_code && !self.names_code()
    }

    /// Each filter chooses among the sites that those before it have kept.
    pub fn choose(&self, sites: &[&Site], pattern: fn(&str) -> Pattern) -> Chosen<'_> {
        let mut chosen = Chosen { kept: (0..sites.len()).collect(), matches: Vec::new() };
        for (flag, texts, test) in self.filters() {
            let mut kept = Vec::new();
            for text in texts {
                let pattern = pattern(text);
                let places = closest(chosen.kept.iter().map(|&at| test(sites[at], &pattern)));
                let places: Vec<usize> = places.into_iter().map(|at| chosen.kept[at]).collect();
                kept.extend(&places);
                chosen.matches.push((flag, text, places));
            }
            kept.sort_unstable();
            kept.dedup();
            chosen.kept = kept;
        }
        chosen.kept.retain(|&at| !(self.hide_system && sites[at].is_system));
        chosen
    }
}
