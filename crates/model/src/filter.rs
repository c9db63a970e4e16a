//! The one rule by which a name that the user typed chooses things.
//!
//! A whole name wins, so that `main` does not also bring `mainSort`. Failing that, the text is a
//! part of a name or a pattern with `*` and `?`, and failing that, a part in any letter case.

use wildmatch::WildMatch;

/// How well a name matches. The closest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    Whole,
    Part,
    OtherCase,
}

/// One value of a flag such as `--function`.
pub struct Pattern {
    text: String,
    lower_case: String,
    wildcards: WildMatch,
    takes_tails: bool,
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        let text = text.strip_prefix("./").unwrap_or(text);
        let (lower_case, wildcards) = (text.to_lowercase(), WildMatch::new(text));
        Self { text: text.into(), lower_case, wildcards, takes_tails: false }
    }

    /// To this pattern, a name without its first namespaces or directories is still whole.
    pub fn with_tails(text: &str) -> Self {
        Self { takes_tails: true, ..Self::new(text) }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The closest match among the names that one thing goes by.
    pub fn test(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Option<Match> {
        names.into_iter().filter_map(|name| self.test_name(name.as_ref())).min()
    }

    fn test_name(&self, name: &str) -> Option<Match> {
        let is_whole =
            |start: &str| start.is_empty() || self.takes_tails && start.ends_with(['/', ':']);
        if name.strip_suffix(&self.text).is_some_and(is_whole) {
            Some(Match::Whole)
        } else if name.contains(&self.text) || self.wildcards.matches(name) {
            Some(Match::Part)
        } else {
            name.to_lowercase().contains(&self.lower_case).then_some(Match::OtherCase)
        }
    }
}

/// The places of the closest among `matches`, which has an entry for each thing.
pub fn closest<M: Ord + Copy>(matches: impl IntoIterator<Item = Option<M>>) -> Vec<usize> {
    let matches: Vec<_> = matches.into_iter().collect();
    let best = matches.iter().flatten().min().copied();
    (0..matches.len()).filter(|&at| best.is_some() && matches[at] == best).collect()
}

/// For each of `things`, whether any pattern chooses it; and the patterns that choose nothing.
pub fn choose<'p, T>(
    things: &[T],
    patterns: &'p [Pattern],
    test: impl Fn(&T, &Pattern) -> Option<Match>,
) -> (Vec<bool>, Vec<&'p str>) {
    let (mut is_chosen, mut unmatched) = (vec![false; things.len()], Vec::new());
    for pattern in patterns {
        let places = closest(things.iter().map(|thing| test(thing, pattern)));
        unmatched.extend(places.is_empty().then_some(pattern.text()));
        places.into_iter().for_each(|at| is_chosen[at] = true);
    }
    (is_chosen, unmatched)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closest_match_wins() {
        let names = ["main", "mainSort", "app::main", "ns::sum", "checksum"];
        let chosen = |pattern: Pattern| closest(names.map(|name| pattern.test([name])));
        assert_eq!(chosen(Pattern::new("main")), [0]);
        assert_eq!(chosen(Pattern::new("sum")), [3, 4]);
        assert_eq!(chosen(Pattern::new("*main")), [0, 2]);
        assert_eq!(chosen(Pattern::new("sort")), [1]);
        assert_eq!(chosen(Pattern::new("none")), [0; 0]);
        assert_eq!(chosen(Pattern::with_tails("main")), [0, 2]);
        assert_eq!(chosen(Pattern::with_tails("sum")), [3]);
    }
}
