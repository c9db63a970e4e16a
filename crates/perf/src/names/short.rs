//! Drops template arguments, parameters and what compilers append from a demangled name.
//!
//! Brackets in names need not pair: `operator<`, `F<(1>2)>`, `fn() -> T`, or a name that was cut.

const ANONYMOUS: &str = "(anonymous namespace)::";
/// Longer ones first.
const OPERATORS: [&str; 13] =
    ["<<=", ">>=", "<=>", "->*", "<<", ">>", "<=", ">=", "->", "()", "[]", "<", ">"];
const QUALIFIERS: [&str; 4] = [" const", " volatile", " &&", " &"];
/// What compilers call the parts and copies that they make of a function.
const CLONES: [&str; 10] = [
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

pub fn short(name: &str) -> String {
    let mut short = String::new();
    let mut rest = name.trim();
    let mut is_template = false;
    while let Some(letter) = rest.chars().next() {
        let operator = if short.ends_with("operator") { operator_at(rest) } else { "" };
        let dropped = match letter {
            _ if rest.starts_with(ANONYMOUS) => Some(ANONYMOUS.len()),
            _ if !operator.is_empty() => {
                short += operator;
                Some(operator.len() + usize::from(rest[operator.len()..].starts_with(" <")))
            }
            '<' if ends_in_name(&short) => group_length(rest),
            ':' if rest.starts_with("::<") && !rest.starts_with("::<impl ") => {
                group_length(&rest[2..]).map(|length| length + 2)
            }
            '(' if ends_in_name(&short) => {
                group_length(rest).map(|length| with_qualifiers(rest, length))
            }
            '[' if rest.starts_with("[abi:") => rest.find(']').map(|at| at + 1),
            ' ' if rest.starts_with(" [clone ") => Some(rest.len()),
            '@' if is_version(rest) => Some(rest.len()),
            _ => {
                short.push(letter);
                rest = &rest[letter.len_utf8()..];
                continue;
            }
        };
        is_template |= letter == '<';
        let Some(length) = dropped else { return short + if letter == '<' { "::…" } else { "" } };
        rest = &rest[length..];
    }
    if short.ends_with(':') && is_template {
        return short.trim_end_matches(':').to_string() + "::…";
    }
    let short = without_suffix(if is_template { without_return_type(&short) } else { &short });
    if short.is_empty() { name.into() } else { short.into() }
}

/// Empty unless `text` begins with an operator that looks like a bracket.
fn operator_at(text: &str) -> &'static str {
    OPERATORS.iter().find(|operator| text.starts_with(**operator)).unwrap_or(&"")
}

/// Whether a bracket after it would open its arguments.
fn ends_in_name(text: &str) -> bool {
    const MAX_SIGNS: usize = "<<=".len();
    let signs =
        text.bytes().rev().take(MAX_SIGNS).take_while(|it| b"<>=!+-*/%&|^~,()[]".contains(it));
    let before = &text[..text.len() - signs.count()];
    text.ends_with(|it: char| it.is_alphanumeric() || "_'$".contains(it))
        || ["operator", "operator new", "operator delete"].iter().any(|word| before.ends_with(word))
}

/// Such as `@GLIBC_2.2` and `@@GLIBC_2.14`, but not `@plt`.
fn is_version(text: &str) -> bool {
    text.strip_prefix("@@").unwrap_or(&text[1..]).starts_with(char::is_uppercase)
}

fn with_qualifiers(text: &str, mut length: usize) -> usize {
    while let Some(word) = QUALIFIERS.iter().find(|word| text[length..].starts_with(**word)) {
        length += word.len();
    }
    length
}

/// Each byte with its depth in brackets, a bracket counting as outside of its pair.
fn depths(text: &str) -> impl Iterator<Item = (usize, u8, usize)> {
    let (mut angles, mut rounds, mut skipped_until) = (0usize, 0usize, 0);
    text.bytes().enumerate().filter_map(move |(at, byte)| {
        let before = &text.as_bytes()[..at];
        if before.ends_with(b"operator") {
            skipped_until = at + operator_at(&text[at..]).len();
        }
        let depth = angles + rounds;
        match byte {
            _ if at < skipped_until => return None,
            b'(' => rounds += 1,
            b')' => rounds = rounds.saturating_sub(1),
            // Within round brackets these may be comparisons, and need not be followed.
            b'<' if rounds == 0 => angles += 1,
            b'>' if rounds == 0 && !before.ends_with(b"-") => angles = angles.saturating_sub(1),
            _ => {}
        }
        Some((at, byte, depth.min(angles + rounds)))
    })
}

/// Of the brackets that `text` begins with. `None` if they never close.
fn group_length(text: &str) -> Option<usize> {
    depths(text).skip(1).find(|&(_, _, depth)| depth == 0).map(|(at, ..)| at + 1)
}

/// An argument of the first template whose name and bracket are `opening`.
pub fn template_argument<'a>(name: &'a str, opening: &str, index: usize) -> Option<&'a str> {
    let list = &name[name.find(opening)? + opening.len() - 1..];
    let list = &list[..group_length(list).unwrap_or(list.len())];
    let is_border = |&(_, byte, depth): &(_, u8, usize)| depth == 0 || depth == 1 && byte == b',';
    let mut borders = depths(list).filter(is_border).map(|(at, ..)| at).skip(index);
    Some(list[borders.next()? + 1..borders.next()?].trim())
}

/// Some demanglers put it before a template.
fn without_return_type(name: &str) -> &str {
    let head = &name[..name.find("operator").unwrap_or(name.len())];
    let is_plain = !head.contains(['<', '{', '[']) && !head.contains("thunk to");
    head.rfind(' ').filter(|_| is_plain).map_or(name, |space| &name[space + 1..])
}

fn without_suffix(name: &str) -> &str {
    let is_number = |word: &str| word.bytes().all(|it| it.is_ascii_hexdigit());
    let (mut rest, mut name) = (name, name);
    while let Some((before, word)) = rest.rsplit_once('.').filter(|it| !it.0.is_empty()) {
        if CLONES.contains(&word) {
            name = before;
        } else if !is_number(word) {
            break;
        }
        rest = before;
    }
    let is_rust_hash = |it: &str| it.len() == 16 && is_number(it);
    name.rsplit_once("::h").filter(|it| is_rust_hash(it.1)).map_or(name, |it| it.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortens() {
        let cases = "
            H<void (int)>::run = H::run
            F<(E)0>::g(int) const & = F::g
            F<(1>2)>::g = F::g
            S<T>::operator< = S::operator<
            S<T>::operator<(S<T> const&) const = S::operator<
            operator<< <char>(A<char>&, int) = operator<<
            S<&T::operator<>::operator->() = S::operator->
            S::operator()<int>(int) = S::operator()
            S::operator+=(int) = S::operator+=
            operator new[](unsigned long) = operator new[]
            S<int>::operator bool() const = S::operator bool
            unsigned int* ns::f<int>(int) = ns::f
            (anonymous namespace)::A::f[abi:cxx11]() [clone .cold] = A::f
            f(int)::$_3::operator()() const = f::$_3::operator()
            f()::{lambda(int)#1}::operator() = f::{lambda#1}::operator()
            non-virtual thunk to A<int>::f() = non-virtual thunk to A::f
            walk.part.0.isra.0 = walk
            memcpy@@GLIBC_2.14 = memcpy
            f(int)@plt = f@plt
            walk.__uniq.123.llvm.456 = walk
            os.part.Open = os.part.Open
            main.(*T).run = main.(*T).run
            step (lib.py:12) = step (lib.py:12)
            <a::Vec<T, A> as b::Drop>::drop::h0123456789abcdef = <a::Vec as b::Drop>::drop
            core::ptr::drop_in_place::<fn() -> u8> = core::ptr::drop_in_place
            core::slice::<impl [T]>::sort = core::slice::<impl [T]>::sort
            llvm::Map<llvm::Value*, llvm::Va = llvm::Map::…
            std::vector<int>: = std::vector::…";
        for case in cases.lines().skip(1) {
            let (name, wanted) = case.rsplit_once(" = ").unwrap();
            assert_eq!(short(name), wanted);
        }
    }

    #[test]
    fn a_long_run_of_one_sign_is_read_once() {
        for part in ["(", "*", "@", ".cold"] {
            let name = format!("{}x", part.repeat(300_000));
            assert!(short(&name) == name, "{part}");
        }
    }
}
