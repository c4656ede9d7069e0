//! The tokens that operators exchange, in every language.

/// Each operator's name, and the tokens that it exchanges.
const SWAPS: &[(&str, &[(&str, &str)])] = &[
    ("arithmetic", &[("+", "-"), ("-", "+"), ("*", "/"), ("/", "*"), ("//", "*"), ("%", "*"), ("**", "*")]),
    ("augmented", &[("+=", "-="), ("-=", "+="), ("*=", "/="), ("/=", "*="), ("//=", "*="), ("%=", "*=")]),
    ("augmented", &[("&=", "|="), ("|=", "&="), ("^=", "&="), ("<<=", ">>="), (">>=", "<<=")]),
    ("increment", &[("++", "--"), ("--", "++")]),
    ("bitwise", &[("&", "|"), ("|", "&"), ("^", "&"), ("<<", ">>"), (">>", "<<")]),
    ("boundary", &[("<", "<="), ("<=", "<"), (">", ">="), (">=", ">")]),
    ("equality", &[("==", "!="), ("!=", "==")]),
    ("logical", &[("&&", "||"), ("||", "&&"), ("and", "or"), ("or", "and")]),
    ("boolean", &[("true", "false"), ("false", "true"), ("True", "False"), ("False", "True")]),
    ("membership", &[("in", "not in"), ("not in", "in")]),
    ("identity", &[("is", "is not"), ("is not", "is")]),
];

/// Only Python is sure to have both divisions, so that one can stand in for the other.
const IN_PYTHON: &[(&str, &[(&str, &str)])] = &[
    ("arithmetic", &[("//", "/"), ("%", "//"), ("@", "*")]),
    ("augmented", &[("//=", "/="), ("%=", "//="), ("**=", "*="), ("@=", "*=")]),
];

/// One token put in the place of another.
#[derive(Clone, Copy, Debug)]
pub struct Swap {
    pub operator: &'static str,
    pub from: &'static str,
    pub to: &'static str,
}

impl Swap {
    pub fn of(token: &str) -> Option<Self> {
        Self::among(SWAPS, token)
    }

    /// What one operator puts in a token's place.
    pub fn in_python(operator: &str, token: &str) -> Option<&'static str> {
        let swap = Self::among(IN_PYTHON, token).or(Self::of(token))?;
        (swap.operator == operator).then_some(swap.to)
    }

    fn among(table: &[(&'static str, &[(&'static str, &'static str)])], token: &str) -> Option<Self> {
        table.iter().find_map(|&(operator, pairs)| {
            pairs.iter().find(|pair| pair.0 == token).map(|&(from, to)| Self { operator, from, to })
        })
    }
}
