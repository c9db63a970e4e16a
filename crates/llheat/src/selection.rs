//! Chooses the rows that the user asked for.

use llheat_hotness::Site;
use llheat_outline::file_name;
use llheat_report::Row;
use wildmatch::WildMatch;

use crate::arguments::Selection;

/// The names that a site goes by, for one filter.
type Names = fn(&Site) -> Vec<&str>;

/// Returns a warning for each name that matches nothing.
pub fn filter<R: Row>(rows: &mut Vec<R>, selection: &Selection) -> Vec<String> {
    let filters: [(&str, &[String], Names); 3] = [
        ("--program", &selection.program, |site| vec![&site.program]),
        ("--function", &selection.function, |site| {
            vec![&site.function, &site.symbol, site.function.split('(').next().unwrap_or_default()]
        }),
        ("--file", &selection.file, |site| {
            site.file.iter().flat_map(|it| [it, file_name(it)]).collect()
        }),
    ];
    let mut warnings = Vec::new();
    for (flag, wanted, names) in filters.into_iter().filter(|(_, wanted, _)| !wanted.is_empty()) {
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

/// A whole name wins, so that `main` does not also bring `mainSort`.
fn matching<R: Row>(rows: &[R], text: &str, names: Names) -> Vec<usize> {
    let find = |test: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..rows.len()).filter(|&at| names(rows[at].site()).into_iter().any(test)).collect()
    };
    let whole = find(&|name| name == text);
    let pattern = WildMatch::new(text);
    if whole.is_empty() {
        find(&|name| name.contains(text) || pattern.matches(name))
    } else {
        whole
    }
}
