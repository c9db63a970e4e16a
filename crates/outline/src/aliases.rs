//! The other names that a call may reach a function by.

/// The constructors and destructors that `symbol` may be an alias of. Clang defines the form for a
/// base (`C2`, `D2`), and makes that for a whole object (`C1`, `D1`) an alias.
pub fn base_forms(symbol: &str) -> impl Iterator<Item = String> {
    let forms = symbol.match_indices("C1").chain(symbol.match_indices("D1"));
    let forms = forms.filter(|_| symbol.starts_with("_Z"));
    forms.map(|(at, _)| format!("{}2{}", &symbol[..=at], &symbol[at + 2..]))
}
