//! Applies `--program`, `--function` and `--file` alike to every run, and notes what they miss.

use std::cell::Cell;
use std::collections::HashSet;

use llheat_analysis::Site;
use llheat_model::file_name;
use llheat_model::names::{family, without_parameters};
use llheat_perf::{Profile, Weight};
use llheat_timing::{Breakdown, View};

use crate::arguments::Selection;
use crate::failure::Failure;
use crate::selection::{self, is_like};

#[derive(Clone, Copy)]
pub enum Side {
    Old,
    New,
}

struct Name<'a> {
    flag: &'static str,
    text: &'a str,
    /// By side.
    has_matched: [Cell<bool>; 2],
}

pub struct Filters<'a> {
    selection: &'a Selection,
    names: Vec<Name<'a>>,
}

impl<'a> Filters<'a> {
    pub fn new(selection: &'a Selection) -> Self {
        let names = selection::filters(selection).flat_map(|(flag, texts, _)| {
            texts.iter().map(move |text| Name { flag, text, has_matched: Default::default() })
        });
        Self { selection, names: names.collect() }
    }

    pub fn has(&self, flag: &str) -> bool {
        self.names.iter().any(|name| name.flag == flag)
            || (flag == "--hide-system" && self.selection.hide_system)
    }

    pub fn narrows(&self) -> bool {
        !self.names.is_empty() || self.selection.hide_system
    }

    /// Ignoring one would pass the whole off as the part that was asked for.
    pub fn refuse(&self, flags: &[&str], inputs: &str) -> Result<(), Failure> {
        match flags.iter().find(|flag| self.has(flag)) {
            Some(flag) => {
                Err(Failure::usage(format!("{flag} cannot narrow {inputs}"), "leave it out"))
            }
            None => Ok(()),
        }
    }

    /// Whether what goes by `names` passes `flag`.
    fn passes(&self, side: Side, flag: &str, names: &[&str]) -> bool {
        let mut passes = !self.has(flag);
        for wanted in self.names.iter().filter(|it| it.flag == flag) {
            if names.iter().any(|name| is_like(wanted.text, name)) {
                wanted.has_matched[side as usize].set(true);
                passes = true;
            }
        }
        passes
    }

    pub fn takes(&self, side: Side, site: &Site) -> bool {
        // Each is asked, so that none is blamed for what another left out.
        let failed = selection::filters(self.selection)
            .filter(|(flag, _, names)| !self.passes(side, flag, &names(site)));
        failed.count() == 0 && !(self.selection.hide_system && site.is_system)
    }

    /// Only what runs below `--function` counts, also for the total.
    pub fn focus(&self, side: Side, profile: Profile) -> Profile {
        // The reader has applied it, and fails if it matches nothing.
        self.names.iter().filter(|it| it.flag == "--program").for_each(|it| {
            it.has_matched[side as usize].set(true);
        });
        if !self.has("--function") {
            return profile;
        }
        let is_focus =
            |name: &str| self.passes(side, "--function", &[name, without_parameters(name)]);
        let functions = profile.functions.values().iter();
        let is_focus: Vec<bool> = functions.map(|it| is_focus(&it.name)).collect();
        let mut focused = profile.focusing(&is_focus);
        let mut total = Weight::default();
        focused.for_each(|_, weight| total += weight);
        focused.total = total;
        focused
    }

    /// The keys of the files or functions that pass.
    pub fn whole_names(&self, side: Side, breakdown: &Breakdown) -> HashSet<String> {
        let flag = if breakdown.view == View::File { "--file" } else { "--function" };
        let whole = breakdown.rows.iter().filter_map(|row| {
            let key = row.key.as_deref().unwrap_or(&row.name);
            let short = match breakdown.view {
                View::File => file_name(&row.name).into(),
                _ => family(&row.name).replace("<$>", ""),
            };
            self.passes(side, flag, &[&row.name, key, &short]).then(|| key.into())
        });
        whole.collect()
    }

    /// A sentence for each name that matched nothing on a side.
    pub fn misses(&self, rows_are: &str) -> Vec<String> {
        let miss = |Name { flag, text, has_matched }: &Name| {
            let sides = match has_matched.each_ref().map(Cell::get) {
                [true, true] => return None,
                [false, true] => "the old side",
                [true, false] => "the new side",
                [false, false] => "either side",
            };
            Some(format!("no {rows_are} match {flag} {text} on {sides}"))
        };
        self.names.iter().filter_map(miss).collect()
    }
}
