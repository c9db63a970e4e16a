//! Tells IR from other text by its first statement.

use super::lexer::{Lexer, Token};

/// Whether a file that starts with `head` is meant as IR. The head may end in mid-line.
pub fn sniff(head: &[u8]) -> bool {
    let mut lexer = Lexer::new(head, 0);
    lexer.skip_blank_lines();
    let start = lexer.offset();
    // JSON may be one long line, and no statement starts as it does.
    let is_json = matches!(lexer.peek(), Some(b'{' | b'['));
    let mut line = Lexer::new(if is_json { &[] } else { lexer.rest_of_line() }, 0);
    let tokens: Vec<Token> =
        std::iter::repeat_with(|| line.token()).take_while(|&it| it != Token::End).collect();
    match tokens[..] {
        _ if head[..start].trim_ascii_start().starts_with(b"; ModuleID = ") => true,
        [Token::Word(b"source_filename"), Token::Punct(b'='), Token::Text(_)] => true,
        [
            Token::Word(b"target"),
            Token::Word(b"triple" | b"datalayout"),
            Token::Punct(b'='),
            ..,
        ] => true,
        [Token::Word(b"define" | b"declare"), ..] => {
            tokens.windows(2).any(|pair| matches!(pair, [Token::Global(_), Token::Punct(b'(')]))
        }
        [Token::Local(_), Token::Punct(b'='), Token::Word(b"type"), ..] => true,
        [Token::Global(_), Token::Punct(b'='), ..] => {
            tokens.iter().any(|token| matches!(token, Token::Word(b"global" | b"constant")))
        }
        _ => false,
    }
}
