//! The suffixes that compilers give to the copies and parts that they make of a function.

use std::borrow::Cow;

const SUFFIXES: [&str; 10] = [
    "llvm",
    "__uniq",
    "cold",
    "part",
    "isra",
    "constprop",
    "lto_priv",
    "localalias",
    "specialized",
    "__part",
];

/// `f` for `f.llvm.123`, `f.__uniq.4` and `f.part.0.isra.0`. Other dots stay, since the names of
/// Go and Rust have them.
pub fn without_clone_suffix(name: &str) -> &str {
    let (mut rest, mut name) = (name, name);
    while let Some((before, word)) = rest.rsplit_once('.').filter(|(before, _)| !before.is_empty())
    {
        if SUFFIXES.contains(&word) {
            name = before;
        } else if !word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            break;
        }
        rest = before;
    }
    name
}

/// Drops `.__uniq.N` and `.llvm.N`, which only keep statics of one name apart in a link.
pub(super) fn without_unique_suffixes(symbol: &str) -> Cow<'_, str> {
    let mut symbol = Cow::Borrowed(symbol);
    for mark in [".__uniq.", ".llvm."] {
        if let Some((before, after)) = symbol.split_once(mark)
            && let rest = after.trim_start_matches(|letter: char| letter.is_ascii_digit())
            && rest.len() < after.len()
            && (rest.is_empty() || rest.starts_with('.'))
        {
            symbol = [before, rest].concat().into();
        }
    }
    symbol
}

/// The symbol of the function that LLVM made `symbol` from. Besides a clone's suffix, this drops
/// the number that settles a clash of names, and the name of a coroutine's part.
pub fn original_symbol(symbol: &str) -> &str {
    let is_added = |word: &str| {
        ["resume", "destroy", "cleanup"].contains(&word) || word.parse::<u64>().is_ok()
    };
    let mut symbol = without_clone_suffix(symbol);
    while let Some((before, _)) = symbol.rsplit_once('.').filter(|(_, word)| is_added(word)) {
        symbol = without_clone_suffix(before);
    }
    symbol
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_llvm_added_is_dropped() {
        for clone in ["f", "f.llvm.7", "f.12", "f.__uniq.1.resume", "f.3.cold.1"] {
            assert_eq!(super::original_symbol(clone), "f");
        }
        for own in ["_ZN8$LT$a..B1fE", "main.omp_outlined", "f.default"] {
            assert_eq!(super::original_symbol(own), own);
        }
    }
}
