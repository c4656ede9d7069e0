use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let strings = r#"(?:"""(?:[^\\]|\\.)*?"""|'''(?:[^\\]|\\.)*?'''|"(?:[^"\\\r\n]|\\\r\n|\\.)*"|'(?:[^'\\\r\n]|\\\r\n|\\.)*')"#;
    let number = r"0[xX]\w+|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d+)?\w*";
    let operator = r"\*\*=?|//=?|<<=?|>>=?|->|[-+*/%&|^@<>=!:]=";
    let pattern = format!(
        r"(?s)#[^\r\n]*|\\\r\n|\\[\r\n]|[\r\n]|(?i:[rbufct]{{0,2}}){strings}|{number}|\w+|{operator}|[^\s\u{{feff}}]"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Name,
    Number,
    Text,
    Operator,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    pub kind: Kind,
    /// How many brackets are around it. A bracket is not inside itself.
    pub depth: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_outer(&self, text: &str) -> bool {
        self.depth == 0 && self.text == text
    }
}

/// The range of some tokens, of which there must be one at least.
pub fn span(tokens: &[Token]) -> Range<usize> {
    tokens[0].start..tokens[tokens.len() - 1].end()
}

/// The index of the bracket that closes the one at `open`, or else the last index.
pub fn closing(tokens: &[Token], open: usize) -> usize {
    (open + 1..tokens.len())
        .find(|&index| tokens[index].depth <= tokens[open].depth)
        .unwrap_or(tokens.len() - 1)
}

/// Splits at the commas that are in no bracket of the list's own.
pub fn split_commas<'t, 'a>(list: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let depth = list.first().map_or(0, |first| first.depth);
    list.split(move |token| token.text == "," && token.depth == depth).filter(|part| !part.is_empty())
}

/// The tokens of each logical line that has any. An error is the offset of a bracket that has no partner.
pub fn logical_lines(text: &str) -> Result<Vec<Vec<Token<'_>>>, usize> {
    let mut lines = vec![Vec::new()];
    let mut open = Vec::new();
    for found in TOKEN.find_iter(text) {
        let (text, start) = (found.as_str(), found.start());
        let kind = match text.as_bytes() {
            [b'#' | b'\\', ..] => continue,
            [b'\r' | b'\n'] => {
                if open.is_empty() && lines.last().is_some_and(|line| !line.is_empty()) {
                    lines.push(Vec::new());
                }
                continue;
            }
            [_, .., b'"' | b'\''] => Kind::Text,
            [b'0'..=b'9', ..] | [b'.', _, ..] => Kind::Number,
            [first, ..] if first.is_ascii_punctuation() && *first != b'_' => Kind::Operator,
            _ => Kind::Name,
        };
        if matches!(text, ")" | "]" | "}") {
            open.pop().ok_or(start)?;
        }
        lines.last_mut().expect("there is always a line").push(Token {
            text,
            start,
            kind,
            depth: open.len(),
        });
        if matches!(text, "(" | "[" | "{") {
            open.push(start);
        }
    }
    lines.retain(|line| !line.is_empty());
    open.first().map_or(Ok(lines), |&unclosed| Err(unclosed))
}
