//! Turns linkage names into the names that people wrote.

use cpp_demangle::{DemangleOptions, Symbol};

pub fn demangle(symbol: &str) -> String {
    // A leading 1 marks a name that was given with `asm`.
    let symbol = symbol.trim_start_matches('\u{1}');
    demangle_with(symbol, &DemangleOptions::new().no_return_type())
}

/// The name that all instances of a template share: `std::vector<…>::push_back`.
pub fn template_name(symbol: &str) -> String {
    let name = demangle_with(symbol, &DemangleOptions::new().no_return_type().no_params());
    let mut shared = String::new();
    let mut depth = 0usize;
    for (at, letter) in name.char_indices() {
        let before = name[..at].trim_end_matches(['<', '>', '-', '=']);
        match letter {
            '<' | '>' if before.ends_with("operator") && depth == 0 => shared.push(letter),
            '<' => depth += 1,
            '>' if depth == 1 => (depth, _) = (0, shared.push_str("<…>")),
            '>' if depth > 1 => depth -= 1,
            _ if depth == 0 => shared.push(letter),
            _ => {}
        }
    }
    shared
}

fn demangle_with(symbol: &str, options: &DemangleOptions) -> String {
    if !symbol.starts_with("_Z") && !symbol.starts_with("_R") {
        return symbol.into();
    }
    // Rust's older names are valid C++ names too, but end in a hash.
    let has_rust_hash =
        symbol.rfind("17h").is_some_and(|at| symbol.as_bytes().get(at + 19) == Some(&b'E'));
    if let Some(name) = rustc_demangle::try_demangle(symbol)
        .ok()
        .filter(|_| has_rust_hash || symbol.starts_with("_R"))
    {
        return format!("{name:#}");
    }
    let name =
        Symbol::new(symbol).ok().and_then(|parsed| parsed.demangle_with_options(options).ok());
    name.unwrap_or_else(|| symbol.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn demangles_each_language() {
        assert_eq!(demangle("main"), "main");
        assert_eq!(demangle("_ZL4walki"), "walk(int)");
        assert_eq!(demangle("_ZN2ns5countE"), "ns::count");
        assert_eq!(demangle("_Z3sumIdET_PS0_"), "sum<double>(double*)");
        assert_eq!(demangle("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
    }

    #[test]
    fn instances_share_a_name() {
        assert_eq!(template_name("_Z3sumIdET_PS0_"), "sum<…>");
        assert_eq!(template_name("_ZN1SI1VIiEEltERKS2_"), "S<…>::operator<");
    }
}
