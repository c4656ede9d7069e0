//! Preprocessing tokens. No library lexes C without also preprocessing or parsing it.

const PUNCTUATORS: &[&str] = &[
    "<<=", ">>=", "...", "->*", "<=>", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
    "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##", "::", ".*",
];

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// Whether it is the first of its line, where lines that end in a backslash count as one.
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

pub fn is_name(text: &str) -> bool {
    text.bytes().all(is_name_byte) && !is_number(text)
}

pub fn is_number(text: &str) -> bool {
    text.trim_start_matches('.').starts_with(|first: char| first.is_ascii_digit())
}

/// A string or a character.
pub fn is_quoted(text: &str) -> bool {
    !is_number(text) && text.len() > 1 && text.contains(['"', '\''])
}

/// How a token changes the depth of brackets.
pub fn nesting(text: &str) -> isize {
    match text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// How many tokens there are up to the one that closes the first, both included.
pub fn group_length<'a>(texts: impl IntoIterator<Item = &'a str>) -> Option<usize> {
    let mut depth = 0;
    let closes = |text| {
        depth += nesting(text);
        depth <= 0
    };
    texts.into_iter().position(closes).map(|last| last + 1)
}

pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut at = if text.starts_with('\u{feff}') { 3 } else { 0 };
    let mut starts_line = true;
    std::iter::from_fn(move || {
        loop {
            let rest = &text[at..];
            at += match rest.as_bytes() {
                [] => return None,
                [b'\n' | b'\r', ..] => {
                    starts_line = true;
                    1
                }
                [b' ' | b'\t' | 0 | 0x0b | 0x0c, ..] => 1,
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'\\', b'\n' | b'\r', ..] => 2,
                [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
                [b'/', b'/', ..] => line_length(rest.as_bytes()),
                _ => {
                    let token = Token { text: &rest[..token_length(rest)], start: at, starts_line };
                    (at, starts_line) = (token.end(), false);
                    return Some(token);
                }
            };
        }
    })
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80
}

fn name_length(text: &str) -> usize {
    text.bytes().position(|byte| !is_name_byte(byte)).unwrap_or(text.len())
}

fn line_length(bytes: &[u8]) -> usize {
    let mut at = 0;
    loop {
        at += match bytes[at..] {
            [] | [b'\n' | b'\r', ..] => return at,
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', b'\n' | b'\r', ..] => 2,
            _ => 1,
        };
    }
}

fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    if matches!(bytes, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) {
        let continues = |at: &usize| match bytes[*at] {
            b'+' | b'-' => matches!(bytes[at - 1], b'e' | b'E' | b'p' | b'P'),
            b'\'' => bytes.get(at + 1).is_some_and(u8::is_ascii_alphanumeric),
            byte => byte == b'.' || is_name_byte(byte),
        };
        return 1 + (1..bytes.len()).take_while(continues).count();
    }
    let name = name_length(text);
    let quoted = match (&text[..name], bytes.get(name)) {
        ("R" | "LR" | "uR" | "UR" | "u8R", Some(b'"')) => raw_string_length(&text[name..]),
        ("" | "L" | "u" | "U" | "u8", Some(b'"' | b'\'')) => quoted_length(&bytes[name..]),
        _ => None,
    };
    if let Some(end) = quoted.map(|length| name + length) {
        let suffix = &text[end..end + name_length(&text[end..])];
        return end
            + if suffix.starts_with('_') || suffix == "s" || suffix == "sv" { suffix.len() } else { 0 };
    }
    match name {
        0 => PUNCTUATORS.iter().find(|&long| text.starts_with(long)).map_or(1, |long| long.len()),
        _ => name,
    }
}

/// `None` for a quote that its line does not close, as in prose under `#if 0`.
fn quoted_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += match bytes[at..] {
            [] | [b'\n' | b'\r', ..] => return None,
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', _, ..] => 2,
            [byte, ..] if byte == bytes[0] => return Some(at + 1),
            _ => 1,
        };
    }
}

fn raw_string_length(text: &str) -> Option<usize> {
    let open = text.bytes().take(18).position(|byte| byte == b'(')?;
    let close = format!("){}\"", &text[1..open]);
    Some(open + text[open..].find(&close)? + close.len())
}
