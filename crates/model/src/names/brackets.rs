//! Splits a demangled name at its template arguments and parameters.
//!
//! Brackets in names need not pair: `operator<`, `F<(1>2)>`, `fn() -> T`, or a name that was cut.

/// The operators that are spelt with brackets, longer ones first.
const OPERATORS: [&str; 13] =
    ["<<=", ">>=", "<=>", "->*", "<<", ">>", "<=", ">=", "->", "()", "[]", "<", ">"];
const QUALIFIERS: [&str; 4] = [" const", " volatile", " &&", " &"];

/// What a piece of a name is.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Identifiers, operators, and brackets that follow no name, as in Rust's `<A as B>::f`.
    Text,
    TemplateArguments,
    /// A function's parameters, with the qualifiers after them.
    Parameters,
    /// The `(int)` of `{lambda(int)#1}`.
    LambdaParameters,
    /// Such as `[abi:cxx11]`.
    AbiTag,
}

pub struct Piece<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// Whether the name ends before the piece's bracket closes.
    pub is_cut: bool,
}

/// The pieces of `name` in order. Together they are the whole name.
pub fn pieces(name: &str) -> impl Iterator<Item = Piece<'_>> {
    let (mut start, mut follows_group) = (0, false);
    std::iter::from_fn(move || {
        let (before, rest) = Some(name.split_at(start)).filter(|(_, rest)| !rest.is_empty())?;
        let opens = || follows_group || ends_in_name(before);
        let is_turbofish = before.ends_with("::") && !rest.starts_with("<impl ");
        let (kind, length) = match (operator_length(before, rest), rest.as_bytes()[0]) {
            (length @ 1.., _) => (Kind::Text, Some(length)),
            (_, b'<') if opens() || is_turbofish => (Kind::TemplateArguments, group_length(rest)),
            (_, b'(') if before.ends_with("{lambda") => {
                (Kind::LambdaParameters, group_length(rest))
            }
            (_, b'(') if opens() => {
                (Kind::Parameters, group_length(rest).map(|length| with_qualifiers(rest, length)))
            }
            _ if rest.starts_with("[abi:") => (Kind::AbiTag, rest.find(']').map(|at| at + 1)),
            _ => {
                let next = rest.bytes().skip(1).position(|byte| b"<>([-".contains(&byte));
                (Kind::Text, Some(next.map_or(rest.len(), |at| at + 1)))
            }
        };
        let text = &rest[..length.unwrap_or(rest.len())];
        start += text.len();
        follows_group = matches!(kind, Kind::TemplateArguments | Kind::AbiTag);
        // A space keeps the arguments of `operator<< <char>` apart from the operator.
        let is_spaced = operator_length(before, rest) > 0 && name[start..].starts_with(" <");
        let text = if is_spaced { &rest[..text.len() + 1] } else { text };
        start += usize::from(is_spaced);
        follows_group |= is_spaced;
        Some(Piece { kind, text, is_cut: length.is_none() })
    })
}

/// An argument of the first template whose name and bracket are `opening`, such as `Map<`.
pub fn template_argument<'a>(name: &'a str, opening: &str, index: usize) -> Option<&'a str> {
    let list = &name[name.find(opening)? + opening.len() - 1..];
    let list = &list[..group_length(list).unwrap_or(list.len())];
    let is_border = |&(_, byte, depth): &(_, u8, usize)| depth == 0 || depth == 1 && byte == b',';
    let mut borders = depths(list).filter(is_border).map(|(at, ..)| at).skip(index);
    Some(list[borders.next()? + 1..borders.next()?].trim())
}

fn is_of_identifier(letter: char) -> bool {
    letter.is_alphanumeric() || "_'$".contains(letter)
}

/// The length of the operator that `rest` starts with, if that is spelt with brackets. Else 0.
fn operator_length(before: &str, rest: &str) -> usize {
    if before.strip_suffix("operator").is_none_or(|stem| stem.ends_with(is_of_identifier)) {
        return 0;
    }
    // In `operator<<int>` the second bracket opens the arguments.
    let is_whole = |operator: &&str| {
        rest.strip_prefix(*operator).is_some_and(|after| !after.starts_with(is_of_identifier))
    };
    OPERATORS.into_iter().find(is_whole).map_or(0, str::len)
}

/// Whether a bracket after `text` would open arguments or parameters.
fn ends_in_name(text: &str) -> bool {
    let is_sign = |byte: &u8| b"<>=!+-*/%&|^~,()[]".contains(byte);
    let signs = text.bytes().rev().take("<<=".len()).take_while(is_sign).count();
    let before = &text[..text.len() - signs];
    text.ends_with(is_of_identifier)
        || ["operator", "operator new", "operator delete"].iter().any(|word| before.ends_with(word))
}

fn with_qualifiers(text: &str, mut length: usize) -> usize {
    while let Some(word) = QUALIFIERS.iter().find(|word| text[length..].starts_with(**word)) {
        length += word.len();
    }
    length
}

/// Each byte with its depth in brackets. A bracket counts as outside of its pair.
fn depths(text: &str) -> impl Iterator<Item = (usize, u8, usize)> {
    let (mut angles, mut rounds, mut operator_end) = (0usize, 0usize, 0);
    text.bytes().enumerate().filter_map(move |(at, byte)| {
        if b"<>(-".contains(&byte) && at >= operator_end {
            operator_end = at + operator_length(&text[..at], &text[at..]);
        }
        let depth = angles + rounds;
        match byte {
            _ if at < operator_end => return None,
            b'(' => rounds += 1,
            b')' => rounds = rounds.saturating_sub(1),
            // Within round brackets these may be comparisons, and need not be followed.
            b'<' if rounds == 0 => angles += 1,
            b'>' if rounds == 0 && !text[..at].ends_with('-') => angles = angles.saturating_sub(1),
            _ => {}
        }
        Some((at, byte, depth.min(angles + rounds)))
    })
}

/// The length of the brackets that `text` begins with, or `None` if they never close.
fn group_length(text: &str) -> Option<usize> {
    depths(text).skip(1).find(|&(_, _, depth)| depth == 0).map(|(at, ..)| at + 1)
}
