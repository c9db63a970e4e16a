//! Names from C++20 modules, which cpp_demangle does not read.
//!
//! The module stands before the outermost name that it owns, as `W3lib`, and is taken out here.
//! That shifts the numbers of back references, so what follows the first one is not read.

use cpp_demangle::Symbol;

use super::{Parameters, spell};

pub fn demangle(symbol: &str, parameters: Parameters) -> Option<String> {
    let plain = without_module(symbol)?;
    let sure = &plain.as_bytes()[..first_back_reference(&plain).unwrap_or(plain.len())];
    let (parsed, rest) = Symbol::with_tail(sure).ok()?;
    if parameters == Parameters::Hidden || (rest.is_empty() && sure.len() == plain.len()) {
        return spell(&parsed, symbol, parameters);
    }
    Some(spell(&parsed, symbol, Parameters::Hidden)? + "(…)")
}

fn without_module(symbol: &str) -> Option<String> {
    let mut module = symbol.strip_prefix("_Z")?;
    if let Some(nested) = module.strip_prefix('N') {
        module = nested.trim_start_matches(['r', 'V', 'K', 'R', 'O']);
    }
    module = module.strip_prefix("St").unwrap_or(module);
    while let Some(rest) = after_identifier(module) {
        module = rest;
    }
    let mut rest = module;
    // `WP` marks a partition.
    while let Some(part) = rest.strip_prefix('W') {
        rest = after_identifier(part.strip_prefix('P').unwrap_or(part))?;
    }
    (rest.len() < module.len()).then(|| [&symbol[..symbol.len() - module.len()], rest].concat())
}

/// An identifier is its length and then its bytes.
fn after_identifier(text: &str) -> Option<&str> {
    let (length, rest) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit())?);
    rest.get(length.parse().ok()?..)
}

/// `S_`, `S0_` and so on. One that is only part of an identifier costs the name, and never falsifies it.
fn first_back_reference(symbol: &str) -> Option<usize> {
    let mut start = None;
    symbol.bytes().enumerate().find_map(|(at, byte)| {
        match byte {
            b'_' if start.is_some() => return start,
            b'S' => start = start.or(Some(at)),
            b'0'..=b'9' | b'A'..=b'Z' => {}
            _ => start = None,
        }
        None
    })
}

#[cfg(test)]
mod tests {
    use crate::names::demangle;

    #[test]
    fn the_module_is_left_out_and_no_parameter_is_guessed() {
        assert_eq!(demangle("_ZW3lib3sumi"), "sum(int)");
        assert_eq!(demangle("_ZNK2nsW3libW4core5Shape4areaEv"), "ns::Shape::area() const");
        assert_eq!(demangle("_ZNW3lib5ShapeC2Ed"), "Shape::Shape(double)");
        assert_eq!(demangle("_ZW3lib4drawRKS_5Shape"), "draw(…)");
        assert_eq!(demangle("_ZW3lib5twiceIiET_S1_"), "twice<int>(…)");
    }
}
