//! The parts of declarations and of functions' headers.

use super::outline::Statement;
use super::tokens::{Kind, Token, closing, split_commas};

const MODIFIERS: [&str; 12] = [
    "cdef", "cpdef", "ctypedef", "def", "async", "inline", "public", "readonly", "api", "const", "volatile",
    "DEF",
];

/// One variable, parameter or constant.
#[derive(Debug)]
pub struct Declarator<'t, 'a> {
    /// All that comes before the `=`.
    pub head: &'t [Token<'a>],
    /// `None` for a function or a pointer to one.
    pub name: Option<&'a str>,
    /// With spaces between its tokens; empty if none is written.
    pub written_type: String,
    pub value: &'t [Token<'a>],
}

pub struct Signature<'t, 'a> {
    pub name: Token<'a>,
    pub return_type: String,
    pub parameters: Vec<Declarator<'t, 'a>>,
    /// The value in `except -1`, which always means that an exception was raised.
    pub error_value: Option<String>,
    pub is_def: bool,
}

pub fn spell_type(tokens: &[Token]) -> String {
    tokens
        .iter()
        .map(|token| token.text)
        .filter(|word| !MODIFIERS.contains(word))
        .collect::<Vec<_>>()
        .join(" ")
}

fn declarator<'t, 'a>(tokens: &'t [Token<'a>]) -> Declarator<'t, 'a> {
    let depth = tokens[0].depth;
    let find =
        |tokens: &[Token], text| tokens.iter().position(|token| token.depth == depth && token.text == text);
    let (head, value) = find(tokens, "=").map_or((tokens, &[][..]), |at| (&tokens[..at], &tokens[at + 1..]));
    let (named, annotation) = find(head, ":").map_or((head, &[][..]), |at| (&head[..at], &head[at + 1..]));
    let named = &named[..find(named, "not").or(find(named, "or")).unwrap_or(named.len())];
    let name = named.iter().rposition(|token| token.depth == depth && token.kind == Kind::Name);
    let name = name.filter(|&at| find(&named[at..], "(").is_none());
    let written_type = match name {
        _ if !annotation.is_empty() => spell_type(annotation),
        Some(at) => spell_type(&named[..at]) + if find(&named[at..], "[").is_some() { " [ 0 ]" } else { "" },
        None => String::new(),
    };
    Declarator { head, name: name.map(|at| named[at].text), written_type, value }
}

/// The variables of `cdef int a = 1, *b`, or of `a: int = 1`.
pub fn declarators<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<Declarator<'t, 'a>> {
    let mut all: Vec<Declarator> = split_commas(tokens).map(declarator).collect();
    if let Some((first, rest)) = all.split_first_mut() {
        let base = first.written_type.trim_end_matches(" [ 0 ]").trim_end_matches(['*', ' ']);
        rest.iter_mut().for_each(|later| {
            later.written_type = format!("{base} {}", later.written_type).trim().to_owned()
        });
    }
    all
}

/// The annotated assignment to a plain name that a simple statement is, if it is one.
pub fn annotated<'t, 'a>(statement: &'t Statement<'a>) -> Option<Declarator<'t, 'a>> {
    statement.tokens.get(1).filter(|colon| colon.is_outer(":")).map(|_| declarator(&statement.tokens))
}

/// Also reads a function that is only declared.
pub fn signature<'t, 'a>(statement: &'t Statement<'a>) -> Option<Signature<'t, 'a>> {
    let tokens = &statement.tokens[..];
    // A bracket that follows a keyword starts a tuple type.
    let open = (1..tokens.len()).find(|&at| {
        tokens[at].is_outer("(")
            && tokens[at - 1].kind != Kind::Operator
            && !MODIFIERS.contains(&tokens[at - 1].text)
    })?;
    let name = tokens[..open].iter().rposition(|token| token.kind == Kind::Name)?;
    let close = closing(tokens, open);
    let tail = &tokens[close + 1..];
    let after = |word: &str| {
        let rest = tail.iter().skip_while(|token| !token.is_outer(word)).skip(1).copied();
        let ends = [":", "nogil", "with", "noexcept", "except"];
        rest.take_while(|token| !ends.iter().any(|end| token.is_outer(end))).collect::<Vec<_>>()
    };
    let annotation = after("->");
    Some(Signature {
        name: tokens[name],
        return_type: spell_type(if annotation.is_empty() { &tokens[..name] } else { &annotation }),
        parameters: split_commas(tokens.get(open + 1..close)?).map(declarator).collect(),
        error_value: Some(spell_type(&after("except")))
            .filter(|value| !value.is_empty() && !value.starts_with('?')),
        is_def: tokens[..name].iter().any(|token| token.text == "def"),
    })
}
