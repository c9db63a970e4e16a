//! The name that the instances of a template, and the overloads of a function, share.

/// Without parameters, and with `<$>` for each list of template arguments: `std::vector<$>::at`.
pub fn family(name: &str) -> String {
    const ANONYMOUS: &str = "(anonymous namespace)";
    // A group of functions.
    if name.starts_with('(') && !name.starts_with(ANONYMOUS) {
        return name.into();
    }
    let mut shared = String::new();
    let mut rest = name;
    while let Some(at) = rest.find(['<', '(', '{']) {
        shared += &rest[..at];
        rest = &rest[at..];
        let kept = match operator_length(&shared, rest) {
            Some(length) => length,
            // Rust's `<T as Trait>::f`, and the names of what has none.
            None if shared.is_empty() || shared.ends_with("::") && !rest.starts_with('<') => {
                bracket_length(rest)
            }
            None => {
                shared += if rest.starts_with('<') { "<$>" } else { "" };
                rest = &rest[bracket_length(rest)..];
                rest = rest.strip_prefix(" const").unwrap_or(rest).trim_start_matches([' ', '&']);
                continue;
            }
        };
        shared += &rest[..kept];
        rest = &rest[kept..];
    }
    shared + rest
}

/// Of an operator that is spelt with brackets, if `rest` starts with one.
fn operator_length(before: &str, rest: &str) -> Option<usize> {
    let stem = before.strip_suffix("operator")?;
    if stem.ends_with(|letter: char| letter.is_alphanumeric() || letter == '_') {
        return None;
    }
    // In `operator<<int>` the second bracket opens the arguments.
    let is_whole = |symbol: &&str| {
        let after = rest.strip_prefix(*symbol);
        after.is_some_and(|after| after.is_empty() || after.starts_with(['<', '(', ' ', '>', ',']))
    };
    ["()", "<=>", "<<=", "<<", "<=", "<"].into_iter().find(is_whole).map(str::len)
}

/// From the bracket that `text` starts with to its partner. Within round ones, `<` and `>` may be
/// comparisons.
fn bracket_length(text: &str) -> usize {
    let (mut angles, mut others) = (0usize, 0usize);
    let mut last = 0;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'{' => others += 1,
            b')' | b'}' => others = others.saturating_sub(1),
            b'<' if others == 0 => angles += 1,
            b'>' if others == 0 && last != b'-' => angles = angles.saturating_sub(1),
            _ => {}
        }
        if angles + others == 0 {
            return at + 1;
        }
        last = byte;
    }
    text.len()
}

#[cfg(test)]
mod tests {
    #[test]
    fn instances_and_overloads_share_a_name() {
        for (name, family) in [
            ("std::vector<std::pair<int, int>>::at", "std::vector<$>::at"),
            ("H<void (int)>::run(int) const", "H<$>::run"),
            ("F<(1 > 2)>::g<(lambda at a.cpp:1:2)>", "F<$>::g<$>"),
            ("S<T>::operator<", "S<$>::operator<"),
            ("std::operator<<<char>", "std::operator<<<$>"),
            ("operator<<int>", "operator<<$>"),
            ("L::operator()<int>(int)", "L::operator()<$>"),
            ("P<int>::operator->", "P<$>::operator->"),
            ("(anonymous namespace)::walk(int)", "(anonymous namespace)::walk"),
            ("f(int)::{lambda(int)#1}::operator()(int) const", "f::{lambda(int)#1}::operator()"),
            ("<A as B>::f", "<A as B>::f"),
            ("cut<é", "cut<$>"),
        ] {
            assert_eq!(super::family(name), family);
        }
    }
}
