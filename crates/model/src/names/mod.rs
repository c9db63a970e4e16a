//! Turns linkage names into the names that people wrote. One that cannot be read stays as it is.

mod brackets;
mod clones;
mod fortran;
mod modules;
mod shorten;

use std::fmt::{self, Write};

use cpp_demangle::{DemangleOptions, Symbol};
use msvc_demangler::DemangleFlags;

pub use brackets::template_argument;
pub use clones::{original_symbol, without_clone_suffix};
pub use shorten::{family, short, template_name, without_parameters};

/// Back references can double a name every few bytes. Those of clang's own library grow at most 16 times.
const MOST_GROWTH: usize = 256;
/// Below the size at which rustc-demangle would put a complaint in the name.
const MOST_BYTES: usize = 500_000;
/// cpp_demangle parses the operand of each `new` or `delete` twice if it fails. Its recursion limit
/// bounds the other places where it goes back. Letters in identifiers count too, since only parsing
/// tells where those are; no name in LLVM or clang has more than 7.
const MOST_NEW_AND_DELETE: usize = 14;

const MOST_MICROSOFT_BYTES: usize = 512;
const MOST_BACK_REFERENCES: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Parameters {
    Shown,
    Hidden,
}

pub fn demangle(symbol: &str) -> String {
    readable(symbol, Parameters::Shown)
}

fn readable(symbol: &str, parameters: Parameters) -> String {
    // A leading 1 marks a name that was given with `asm`.
    let symbol = symbol.trim_start_matches('\u{1}');
    let symbol = &*clones::without_unique_suffixes(symbol);
    let of_others = || match symbol.as_bytes() {
        [b'_', b'Z', ..] => of_cxx(symbol, parameters),
        [b'_', b'Q', ..] => fortran::demangle(symbol),
        [b'?', ..] => of_microsoft(symbol),
        _ => None,
    };
    of_rust(symbol).or_else(of_others).unwrap_or_else(|| symbol.into())
}

fn of_microsoft(symbol: &str) -> Option<String> {
    let flags = DemangleFlags::NO_FUNCTION_RETURNS
        | DemangleFlags::NO_MS_KEYWORDS
        | DemangleFlags::NO_ACCESS_SPECIFIERS
        | DemangleFlags::NO_MEMBER_TYPE
        | DemangleFlags::NO_CLASS_TYPE
        | DemangleFlags::SPACE_AFTER_COMMA;
    // The demangler limits neither its recursion nor the growth that back references give.
    let count =
        |test: fn(&[u8]) -> bool| symbol.as_bytes().windows(2).filter(|it| test(it)).count();
    let is_safe = symbol.len() <= MOST_MICROSOFT_BYTES
        && count(|pair| pair[1].is_ascii_digit() && !pair[0].is_ascii_lowercase())
            <= MOST_BACK_REFERENCES;
    is_safe.then(|| msvc_demangler::demangle(symbol, flags).ok())?
}

fn of_rust(symbol: &str) -> Option<String> {
    // Rust's older names are valid C++ names too, but end in a hash.
    let has_hash =
        || symbol.rfind("17h").is_some_and(|at| symbol.as_bytes().get(at + 19) == Some(&b'E'));
    let is_rust = symbol.starts_with("_R") || (symbol.starts_with("_Z") && has_hash());
    let parsed = is_rust.then(|| rustc_demangle::try_demangle(symbol))?.ok()?;
    Bounded::text(symbol, |out| write!(out, "{parsed:#}"))
}

fn of_cxx(symbol: &str, parameters: Parameters) -> Option<String> {
    let is_operator = |pair: &&[u8]| matches!(*pair, b"nw" | b"na" | b"dl" | b"da");
    if symbol.as_bytes().windows(2).filter(is_operator).count() > MOST_NEW_AND_DELETE {
        return None;
    }
    let Ok(parsed) = Symbol::new(symbol.as_bytes()) else {
        return modules::demangle(symbol, parameters);
    };
    spell(&parsed, symbol, parameters)
}

fn spell(parsed: &Symbol<&[u8]>, symbol: &str, parameters: Parameters) -> Option<String> {
    let options = DemangleOptions::new().no_return_type();
    let options = if parameters == Parameters::Hidden { options.no_params() } else { options };
    Bounded::text(symbol, |out| parsed.structured_demangle(out, &options))
}

/// Text that refuses to grow out of proportion to its symbol.
struct Bounded {
    text: String,
    most: usize,
}

impl Bounded {
    fn text(symbol: &str, write: impl FnOnce(&mut Self) -> fmt::Result) -> Option<String> {
        let most = symbol.len().saturating_mul(MOST_GROWTH).min(MOST_BYTES);
        let mut bounded = Self { text: String::new(), most };
        write(&mut bounded).ok().map(|()| bounded.text)
    }
}

impl Write for Bounded {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        if self.text.len() + more.len() > self.most {
            return Err(fmt::Error);
        }
        self.text.write_str(more)
    }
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
        assert_eq!(demangle("_RNvC4core5write"), "core::write");
        assert_eq!(demangle("??$f@H@@YAXH@Z"), "f<int>(int)");
        assert_eq!(demangle("_QMworkPaxpy"), "work::axpy");
        assert_eq!(demangle("_QMaSbFhostPinner"), "a::b::host::inner");
        assert_eq!(demangle("_QFPinner"), "MAIN::inner");
        assert_eq!(demangle("_ZL5grindl.__uniq.16.llvm.42"), "grind(long)");
        assert_eq!(demangle("walk.__uniq.16.cold"), "walk.cold");
    }

    #[test]
    fn a_name_that_doubles_with_each_parameter_stays_mangled() {
        let doubling = |count: usize| {
            let earlier = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars().step_by(2).take(count);
            let parameters = earlier.map(|it| format!("PFvS{it}_S{it}_S{it}_S{it}_E"));
            format!("_Z1fPFvvE{}", parameters.collect::<String>())
        };
        assert!(demangle(&doubling(2)).starts_with("f(void (*)(), void (*)(void (*)(), "));
        assert_eq!(demangle(&doubling(18)), doubling(18));
    }

    #[test]
    fn a_name_with_many_templates_is_read() {
        let symbol = format!("_Z1f{}", "1VIiE".repeat(20));
        assert_eq!(demangle(&symbol), format!("f({})", ["V<int>"; 20].join(", ")));
    }

    #[test]
    fn deep_and_long_names_stay_mangled() {
        for (start, part) in
            [("_Z1f", "P"), ("_Z", "W1a"), ("_Z", "9"), ("_RINvC1a1f", "R"), ("?f@@YAX", "PEA")]
        {
            let symbol = start.to_owned() + &part.repeat(100_000);
            assert!(demangle(&symbol) == symbol, "{start}{part}");
        }
    }

    #[test]
    fn damage_never_panics() {
        let mut random = fastrand::Rng::with_seed(3);
        let symbols = [
            "_ZNK2nsW3libWP4part1SIiE3getERKS3_",
            "_ZZ1fvENKUlT_E_clIiEEDaS_",
            "_RNvC1a1f",
            "?get@?$S@H@ns@@QEBAHAEBU12@@Z",
            "_QMaPb",
        ];
        let mut demangled = 0;
        for _ in 0..20_000 {
            let mut letters: Vec<char> = random.choice(symbols).unwrap().chars().collect();
            let at = random.usize(2..letters.len());
            letters.splice(
                at..at + random.usize(..2),
                random.choice(['é', '0', '9', 'W', 'P', 'S', 'N', 'E', 'I', '_']),
            );
            letters.truncate(random.usize(..3 * letters.len()));
            let symbol = String::from_iter(letters);
            demangled +=
                usize::from(demangle(&symbol) != symbol && !template_name(&symbol).is_empty());
        }
        assert!(demangled > 1000);
    }
}
