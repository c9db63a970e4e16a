//! Finds the functions that `--focus` and `--hide` name.

use llheat_perf::Profile;
use wildmatch::WildMatch;

/// For each function, whether one of `wanted` names it; and those that name none.
/// A whole name wins, with or without its namespaces, so that `malloc` does not bring `_int_malloc`.
pub fn functions<'a>(profile: &Profile, wanted: &'a [String]) -> (Vec<bool>, Vec<&'a str>) {
    let functions = profile.functions.values();
    let short_names: Vec<String> = functions.iter().map(|it| it.short_name().0).collect();
    let find = |test: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..functions.len())
            .filter(|&at| test(&functions[at].name) || test(&short_names[at]))
            .collect()
    };
    let (mut is_named, mut unmatched) = (vec![false; functions.len()], Vec::new());
    for text in wanted {
        let (ending, pattern) = (format!("::{text}"), WildMatch::new(text));
        let short = llheat_perf::names::short(text);
        let tests: [&dyn Fn(&str) -> bool; 3] = [
            &|name| name == text || name.ends_with(&ending),
            &|name| name.contains(text) || pattern.matches(name),
            &|name| name == short,
        ];
        match tests.into_iter().map(find).find(|found| !found.is_empty()) {
            Some(found) => found.into_iter().for_each(|at| is_named[at] = true),
            None => unmatched.push(text.as_str()),
        }
    }
    (is_named, unmatched)
}
