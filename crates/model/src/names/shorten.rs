//! The shorter forms of a demangled name.

use super::brackets::{Kind, pieces};
use super::{demangle, without_clone_suffix};

/// The name up to its first list of parameters: `F<int>::operator()` for
/// `F<int>::operator()(int) const`. So a lambda goes by the function that it is written in.
pub fn without_parameters(name: &str) -> &str {
    let before = pieces(name).take_while(|piece| piece.kind != Kind::Parameters);
    &name[..before.map(|piece| piece.text.len()).sum()]
}

/// The name that the instances of a template and the overloads of a function share, as timing
/// tables spell it: `std::vector<$>::at`.
pub fn family(name: &str) -> String {
    // LLVM names a pass's run on a group of functions `(f, g)`.
    if name.starts_with('(') && !name.starts_with("(anonymous namespace)") {
        return name.into();
    }
    with_placeholder(name, "<$>")
}

/// The [`family`] of a symbol, as tables of counts spell it: `std::vector<…>::at`.
pub fn template_name(symbol: &str) -> String {
    with_placeholder(&demangle(symbol), "<…>")
}

fn with_placeholder(name: &str, placeholder: &str) -> String {
    let kept = pieces(name).map(|piece| match piece.kind {
        Kind::TemplateArguments => placeholder,
        Kind::Parameters => "",
        Kind::Text | Kind::LambdaParameters | Kind::AbiTag => piece.text,
    });
    kept.collect()
}

/// The bare qualified name: no arguments, parameters, return type, anonymous namespaces, or
/// anything that compilers and linkers append. A name that was cut in its class ends in `::…`.
pub fn short(name: &str) -> String {
    let (mut bare, mut is_template) = (String::new(), false);
    for piece in pieces(name.trim()) {
        match piece.kind {
            Kind::Text => bare += piece.text,
            Kind::TemplateArguments => {
                // Rust has `::` before the arguments, and `operator<< <char>` has a space.
                bare.truncate(bare.trim_end_matches([':', ' ']).len());
                bare += if piece.is_cut { "::" } else { "" };
                is_template = true;
            }
            Kind::Parameters | Kind::LambdaParameters | Kind::AbiTag => {}
        }
    }
    let bare = bare.replace("(anonymous namespace)::", "");
    if is_template && bare.ends_with(':') {
        return bare.trim_end_matches(':').to_string() + "::…";
    }
    let bare = without_appendages(if is_template { without_return_type(&bare) } else { &bare });
    if bare.is_empty() { name.into() } else { bare.into() }
}

/// Some demanglers put the return type before a template.
fn without_return_type(name: &str) -> &str {
    let head = &name[..name.find("operator").unwrap_or(name.len())];
    let head = &head[..head.find(" [clone ").unwrap_or(head.len())];
    let is_plain = !head.contains(['<', '{', '[']) && !head.contains("thunk to");
    head.rfind(' ').filter(|_| is_plain).map_or(name, |space| &name[space + 1..])
}

/// Drops clone suffixes, Rust's hash, and a symbol version such as `@@GLIBC_2.14`, but not `@plt`.
fn without_appendages(name: &str) -> &str {
    let name = name.split_once(" [clone ").map_or(name, |(before, _)| before);
    let name = match name.rsplit_once('@') {
        Some((before, version)) if version.starts_with(char::is_uppercase) => {
            before.strip_suffix('@').unwrap_or(before)
        }
        _ => name,
    };
    let name = without_clone_suffix(name);
    let is_hash =
        |word: &str| word.len() == 16 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    name.rsplit_once("::h").filter(|(_, word)| is_hash(word)).map_or(name, |(before, _)| before)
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
            void f<int>(int) [clone .cold] = f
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
    fn instances_and_overloads_share_a_name() {
        for (name, wanted) in [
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
            assert_eq!(family(name), wanted);
        }
    }

    #[test]
    fn instances_share_a_name() {
        assert_eq!(template_name("_Z3sumIdET_PS0_"), "sum<…>");
        assert_eq!(template_name("_ZN1SI1VIiEEltERKS2_"), "S<…>::operator<");
        assert_eq!(template_name("_ZN1SIiErsEi"), "S<…>::operator>>");
    }

    #[test]
    fn only_the_parameters_are_cut_off() {
        for bare in ["F::operator()", "H<void (int)>::run", "(anonymous namespace)::f", "operator<"]
        {
            assert_eq!(without_parameters(&format!("{bare}(int) const")), bare);
            assert_eq!(without_parameters(bare), bare);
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
