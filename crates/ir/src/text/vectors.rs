//! What machine counts need of optimised IR beyond its skeleton: vectors and calling conventions.

use super::lexer::{self, Lexer, Token};
use crate::vectors::Vectors;

/// These leave the same registers free as C's.
const USUAL_CONVENTIONS: [&str; 11] = [
    "ccc",
    "fastcc",
    "coldcc",
    "preserve_mostcc",
    "preserve_allcc",
    "swiftcc",
    "tailcc",
    "swifttailcc",
    "x86_64_sysvcc",
    "win64cc",
    "x86_vectorcallcc",
];

/// The tokens of the rest of the line, each with the depth of the brackets before it.
fn tokens(mut lexer: Lexer<'_>) -> impl Iterator<Item = (Token<'_>, i64, Lexer<'_>)> {
    let mut depth = 0;
    std::iter::from_fn(move || {
        let (token, before) = (lexer.token(), depth);
        depth += token.nesting();
        (!matches!(token, Token::LineEnd | Token::End)).then(|| (token, before, lexer.clone()))
    })
}

/// `lexer` is past the first word of a definition, a declaration or a call.
pub(super) fn has_unusual_convention(lexer: &Lexer) -> bool {
    let words = tokens(lexer.clone()).map_while(|(token, ..)| match token {
        Token::Word(word) => Some(word),
        Token::Metadata(_) => Some(&[]),
        _ => None,
    });
    let mut conventions = words
        .filter(|it| it.ends_with(b"cc") || it.starts_with(b"cc") || it.starts_with(b"aarch64_"));
    conventions.any(|word| USUAL_CONVENTIONS.iter().all(|usual| usual.as_bytes() != word))
}

/// The lanes of the vector type whose `<` has just been read. A scalable one has 0.
fn lanes(mut lexer: Lexer) -> Option<u16> {
    let (Token::Word(count), Token::Word(b"x")) = (lexer.token(), lexer.token()) else {
        return None;
    };
    let (.., after) = tokens(lexer).find(|&(token, depth, _)| depth + token.nesting() < 0)?;
    let is_pointer =
        matches!(after.clone().token(), Token::Punct(b'*') | Token::Word(b"addrspace"));
    (!is_pointer).then(|| lexer::parse(count).unwrap_or(0))
}

/// The lanes of the type that follows `separator` for the `nth` time outside brackets.
fn lanes_after(lexer: &Lexer, separator: Token, nth: usize) -> Option<u16> {
    let mut outer = tokens(lexer.clone()).filter(|&(_, depth, _)| depth == 0);
    for _ in 0..nth {
        outer.find(|&(token, ..)| token == separator)?;
    }
    let is_type = |token| !matches!(token, Token::Word(_) | Token::Punct(b'('));
    let (token, _, rest) = outer.find(|&(token, ..)| is_type(token))?;
    lanes(rest).filter(|_| token == Token::Punct(b'<'))
}

/// Of `extractvalue { <4 x i32>, <4 x i32> } %pair, 1`.
fn lanes_of_member(lexer: &Lexer) -> Option<u16> {
    let mut outer = tokens(lexer.clone()).filter(|&(_, depth, _)| depth == 0);
    let (Token::Punct(b'{'), _, members) = outer.next()? else { return None };
    let (Token::Word(index), ..) = outer.nth(2)? else { return None };
    lanes_after(&members, Token::Punct(b','), lexer::parse(index)?)
}

/// `lexer` is past the opcode.
pub(super) fn add<'a>(
    vectors: &mut Vectors<&'a [u8]>,
    block: u32,
    result: &'a [u8],
    opcode: &[u8],
    lexer: &Lexer<'a>,
) {
    let comma = Token::Punct(b',');
    if opcode == b"phi" {
        let pairs = tokens(lexer.clone()).filter(|it| (it.0, it.1) == (Token::Punct(b'['), 0));
        let incoming = pairs.map(|(.., mut rest)| match rest.token() {
            Token::Local(name) => name,
            _ => &[],
        });
        return vectors.add_phi(block, result, incoming);
    }
    if opcode == b"add"
        && let Some((Token::Local(left), _, mut rest)) =
            tokens(lexer.clone()).find(|(token, ..)| !matches!(token, Token::Word(_)))
        && let (_, Token::Word(right)) = (rest.token(), rest.token())
    {
        vectors.sums.extend(lexer::parse(right).map(|added| (result, (left, added))));
    }
    if memchr::memchr(b'<', lexer.clone().rest_of_line()).is_none() {
        return;
    }
    let lanes = match opcode {
        b"extractelement" | b"getelementptr" | b"alloca" | b"ret" | b"insertvalue" => None,
        b"extractvalue" => lanes_of_member(lexer),
        b"select" => lanes_after(lexer, comma, 1),
        b"shufflevector" => lanes_after(lexer, comma, 2),
        _ if tokens(lexer.clone()).any(|it| (it.0, it.1) == (Token::Word(b"to"), 0)) => {
            lanes_after(lexer, Token::Word(b"to"), 1)
        }
        _ => lanes_after(lexer, comma, 0),
    };
    let is_unsigned = |token| matches!(token, Token::Word(b"ugt" | b"uge" | b"ult" | b"ule"));
    if let Some(lanes) = lanes {
        vectors.tally(
            block,
            lanes,
            opcode == b"icmp" && tokens(lexer.clone()).any(|it| is_unsigned(it.0)),
        );
    }
}
