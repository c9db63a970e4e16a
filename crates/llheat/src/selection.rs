//! Chooses the rows that the user asked for.

use llheat_analysis::Site;
use llheat_model::names::without_parameters;
use llheat_model::{Program, file_name};
use llheat_report::{Row, text};
use wildmatch::WildMatch;

use crate::arguments::Selection;

/// The names that a site goes by, for one filter.
pub type Names = fn(&Site) -> Vec<&str>;

/// Each filter's flag, what the user gave for it, and the names that it looks at.
pub fn filters(selection: &Selection) -> impl Iterator<Item = (&'static str, &[String], Names)> {
    let filters: [(&str, &[String], Names); 3] = [
        ("--program", &selection.program, |site| vec![&site.program]),
        ("--function", &selection.function, |site| {
            vec![&site.function, &site.symbol, without_parameters(&site.function)]
        }),
        ("--file", &selection.file, |site| {
            site.file.iter().flat_map(|it| [it, file_name(it)]).collect()
        }),
    ];
    filters.into_iter().filter(|(_, wanted, _)| !wanted.is_empty())
}

/// By a pattern, a whole name, or the last parts of a path or of a qualified name.
/// Any other part will not do where several runs must choose alike.
pub fn is_like(text: &str, name: &str) -> bool {
    let text = text.strip_prefix("./").unwrap_or(text);
    let is_tail = name.strip_suffix(text).is_some_and(|start| start.ends_with(['/', ':']));
    is_tail || WildMatch::new(text).matches(name)
}

/// Returns a warning for each name that matches nothing.
pub fn filter<R: Row>(rows: &mut Vec<R>, selection: &Selection) -> Vec<String> {
    let mut warnings = Vec::new();
    for (flag, wanted, names) in filters(selection) {
        let mut is_kept = vec![false; rows.len()];
        for text in wanted {
            let matching = matching(rows, text.strip_prefix("./").unwrap_or(text), names);
            if matching.is_empty() {
                warnings.push(format!("no {} match {flag} {text}", R::PLURAL));
            }
            matching.into_iter().for_each(|at| is_kept[at] = true);
        }
        let mut is_kept = is_kept.into_iter();
        rows.retain(|_| is_kept.next() == Some(true));
    }
    rows.retain(|row| !(selection.hide_system && row.site().is_system));
    warnings
}

/// Drops the code from outside a Rust workspace, unless it is asked for. Returns a line that says so.
pub fn hide_foreign<R: Row>(
    rows: &mut Vec<R>,
    programs: &[Program],
    selection: &Selection,
) -> Option<String> {
    let hiding: Vec<&str> =
        programs.iter().filter(|it| it.hides_system()).map(|it| it.name.as_str()).collect();
    if hiding.is_empty()
        || selection.all_code
        || !selection.function.is_empty()
        || !selection.file.is_empty()
    {
        return None;
    }
    let is_hidden = |row: &mut R| row.site().is_system && hiding.contains(&&*row.site().program);
    let hidden: Vec<R> = rows.extract_if(.., is_hidden).collect();
    let share: Option<f64> =
        hidden.iter().map(Row::share).sum::<Option<f64>>().filter(|_| programs.len() == 1);
    let share = share
        .map(|share| format!(", with {} of the work", text::percent(share)))
        .unwrap_or_default();
    let rows = text::counted(hidden.len(), R::PLURAL);
    (!hidden.is_empty())
        .then(|| format!("--all-code adds {rows} from outside the workspace{share}."))
}

/// A whole name wins, so that `main` does not also bring `mainSort`.
fn matching<R: Row>(rows: &[R], text: &str, names: Names) -> Vec<usize> {
    let has_name = |at: usize, test: Test| names(rows[at].site()).into_iter().any(test);
    first_matches(0..rows.len(), has_name, &[&|name| name == text, &part_or_pattern(text)])
}

/// A test of one name.
pub type Test<'a> = &'a dyn Fn(&str) -> bool;

/// Passes a name that has `text` in it, or that fits it as a pattern with `*` and `?`.
pub fn part_or_pattern(text: &str) -> impl Fn(&str) -> bool {
    let pattern = WildMatch::new(text);
    move |name| name.contains(text) || pattern.matches(name)
}

/// The items that have a name which passes the first of `tests` that any item passes.
pub fn first_matches<T: Copy>(
    items: impl Iterator<Item = T> + Clone,
    has_name: impl Fn(T, Test) -> bool,
    tests: &[Test],
) -> Vec<T> {
    let passing =
        |&test: &Test| items.clone().filter(|&item| has_name(item, test)).collect::<Vec<T>>();
    tests.iter().map(passing).find(|found| !found.is_empty()).unwrap_or_default()
}
