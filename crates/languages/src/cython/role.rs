use super::tokens::{Kind, Token};

/// What a statement is, as far as mutants and guards care.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// `def`, `cdef` or `cpdef`, with a body.
    Function,
    /// A class, or a `property` block.
    Class,
    /// `cdef int a = 1, b`, or such a line in a `cdef:` block.
    Declaration,
    /// `cdef:`
    Declarations,
    Enum,
    /// `DEF A = 1`, or the members of an enum.
    Constant,
    /// `IF`, `ELIF`, `ELSE`.
    BuildCondition,
    /// `if`, `elif`, `while`.
    Condition,
    /// `for`, `with`.
    Binding,
    /// Any other header, such as `try` or `case`.
    Clause,
    Decorator,
    /// Holds no code that runs: `cimport`, `ctypedef`, structs, `extern` blocks.
    Inert,
    Simple,
}

impl Role {
    pub fn of(tokens: &[Token], is_header: bool, outer: Self) -> Self {
        let keyword = tokens[0].text;
        let has = |word: &str| tokens.iter().any(|token| token.text == word);
        let is_docstring = tokens.iter().all(|token| token.kind == Kind::Text);
        let words = tokens.iter().take_while(|token| token.kind == Kind::Name);
        let says = |wanted: &[&str]| words.clone().any(|word| wanted.contains(&word.text));
        let second = tokens.get(1);
        let is_c = matches!(keyword, "cdef" | "cpdef" | "ctypedef") || outer == Self::Declarations;
        match keyword {
            _ if outer == Self::Inert => Self::Inert,
            _ if outer == Self::Enum && keyword != "pass" && !is_docstring => Self::Constant,
            _ if is_c && says(&["extern", "struct", "union", "fused"]) => Self::Inert,
            _ if is_c && is_header && says(&["enum"]) => Self::Enum,
            _ if is_c && is_header && says(&["class", "cppclass"]) => Self::Class,
            "ctypedef" | "cimport" => Self::Inert,
            _ if is_c && is_header && has("(") => Self::Function,
            _ if is_c && is_header => Self::Declarations,
            _ if is_c && keyword != "pass" && !is_docstring => Self::Declaration,
            "from" if has("cimport") => Self::Inert,
            "include" if second.is_some_and(|path| path.kind == Kind::Text) => Self::Inert,
            "DEF" if second.is_some_and(|name| name.kind == Kind::Name) => Self::Constant,
            "@" => Self::Decorator,
            _ if !is_header => Self::Simple,
            "def" | "async" if says(&["def"]) => Self::Function,
            "class" | "property" => Self::Class,
            "IF" | "ELIF" | "ELSE" => Self::BuildCondition,
            "if" | "elif" | "while" => Self::Condition,
            "for" | "with" | "async" => Self::Binding,
            _ => Self::Clause,
        }
    }
}
