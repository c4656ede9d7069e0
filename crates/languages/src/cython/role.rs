use super::outline::Statement;
use super::tokens::Kind;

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
    pub fn assign(statements: &mut [Statement], outer: Self) {
        for statement in statements {
            statement.role = Self::of(statement, outer);
            Self::assign(&mut statement.block, statement.role);
        }
    }

    fn of(statement: &Statement, outer: Self) -> Self {
        let is_header = !statement.block.is_empty();
        let keyword = statement.keyword();
        let words = statement.tokens.iter().take_while(|token| token.kind == Kind::Name);
        let says = |wanted: &[&str]| words.clone().any(|word| wanted.contains(&word.text));
        let second = statement.tokens.get(1);
        let is_c = matches!(keyword, "cdef" | "cpdef" | "ctypedef") || outer == Self::Declarations;
        match keyword {
            _ if outer == Self::Inert => Self::Inert,
            _ if outer == Self::Enum && keyword != "pass" && !statement.is_docstring() => Self::Constant,
            _ if is_c && says(&["extern", "struct", "union", "fused"]) => Self::Inert,
            _ if is_c && is_header && says(&["enum"]) => Self::Enum,
            _ if is_c && is_header && says(&["class", "cppclass"]) => Self::Class,
            "ctypedef" | "cimport" => Self::Inert,
            _ if is_c && is_header && statement.has("(") => Self::Function,
            _ if is_c && is_header => Self::Declarations,
            _ if is_c && keyword != "pass" && !statement.is_docstring() => Self::Declaration,
            "from" if statement.has("cimport") => Self::Inert,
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
