//! The other names that a call may reach a function by.

/// Each variant copies the symbol, so a long symbol must not have many. Real ones have one or two.
const MOST_FORMS: usize = 16;

/// The constructors and destructors that `symbol` may be an alias of. Clang defines the form for a
/// base (`C2`, `D2`), and makes that for a whole object (`C1`, `D1`) an alias.
pub fn base_forms(symbol: &str) -> impl Iterator<Item = String> {
    let forms = symbol.match_indices("C1").chain(symbol.match_indices("D1"));
    // The name ends there, or template arguments or an ABI tag follow.
    let is_form =
        |at: usize| symbol.starts_with("_Z") && symbol[at + 2..].starts_with(['E', 'I', 'B']);
    let forms = forms.filter(move |&(at, _)| is_form(at)).take(MOST_FORMS);
    forms.map(|(at, _)| format!("{}2{}", &symbol[..=at], &symbol[at + 2..]))
}
