//! Finds the functions that `--focus` and `--hide` name.

use llheat_model::names::short;
use llheat_perf::Profile;
use llheat_perf::names::goes_by;

use crate::selection::{Test, first_matches, part_or_pattern};

/// For each function, whether one of `wanted` names it; and those that name none.
/// A whole name wins, with or without its namespaces, so that `malloc` does not bring `_int_malloc`.
pub fn functions<'a>(profile: &Profile, wanted: &'a [String]) -> (Vec<bool>, Vec<&'a str>) {
    let functions = profile.functions.values();
    let short_names: Vec<String> = functions.iter().map(|it| it.short_name().0).collect();
    let has_name = |at: usize, test: Test| test(&functions[at].name) || test(&short_names[at]);
    let (mut is_named, mut unmatched) = (vec![false; functions.len()], Vec::new());
    for text in wanted {
        let shortened = short(text);
        let tests: [Test; 3] =
            [&|name| goes_by(name, text), &part_or_pattern(text), &|name| name == shortened];
        let found = first_matches(0..functions.len(), has_name, &tests);
        unmatched.extend(found.is_empty().then_some(text.as_str()));
        found.into_iter().for_each(|at| is_named[at] = true);
    }
    (is_named, unmatched)
}
