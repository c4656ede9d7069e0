//! A file as a tree of statements.

use std::iter::Peekable;
use std::ops::Range;

use super::role::Role;
use super::tokens::{Kind, Token, logical_lines, span};
use crate::{MAX_NESTING, Source};

const COMPOUND: [&str; 18] = [
    "if", "elif", "else", "while", "for", "with", "try", "except", "finally", "def", "class", "async",
    "cdef", "cpdef", "ctypedef", "IF", "ELIF", "ELSE",
];

#[derive(Debug)]
pub struct Statement<'a> {
    /// A simple statement's tokens, or those of a header up to its colon.
    pub tokens: Vec<Token<'a>>,
    pub block: Vec<Statement<'a>>,
    pub role: Role,
}

impl<'a> Statement<'a> {
    pub fn keyword(&self) -> &'a str {
        self.tokens[0].text
    }

    pub fn span(&self) -> Range<usize> {
        span(&self.tokens)
    }

    /// Where its block ends.
    pub fn end(&self) -> usize {
        self.block.last().map_or(self.span().end, Self::end)
    }

    pub fn has(&self, word: &str) -> bool {
        self.tokens.iter().any(|token| token.text == word)
    }

    pub fn is_docstring(&self) -> bool {
        self.tokens.iter().all(|token| token.kind == Kind::Text)
    }

    /// Its block without the docstring.
    pub fn body(&self) -> &[Self] {
        &self.block[usize::from(self.block.first().is_some_and(Self::is_docstring))..]
    }

    /// The statements below it that run in its own frame.
    pub fn own_statements(&self) -> Vec<&Self> {
        let own = self.block.iter().filter(|inner| !matches!(inner.role, Role::Function | Role::Class));
        own.flat_map(|inner| std::iter::once(inner).chain(inner.own_statements())).collect()
    }
}

/// An error is the reason for leaving the file out.
pub fn outline(source: &Source) -> Result<Vec<Statement<'_>>, String> {
    let lines = logical_lines(&source.text)
        .map_err(|at| format!("it does not parse: line {}: a bracket has no partner", source.line(at)))?;
    let mut lines = lines.into_iter().map(|tokens| (source.indent(tokens[0].start).len(), tokens)).peekable();
    let mut statements = block(source, &mut lines, 0)?;
    if let Some((_, tokens)) = lines.next() {
        return Err(format!(
            "it does not parse: line {}: unexpected indentation",
            source.line(tokens[0].start)
        ));
    }
    assign_roles(&mut statements, Role::Simple);
    Ok(statements)
}

fn assign_roles(statements: &mut [Statement], outer: Role) {
    for statement in statements {
        statement.role = Role::of(&statement.tokens, !statement.block.is_empty(), outer);
        assign_roles(&mut statement.block, statement.role);
    }
}

fn block<'a>(
    source: &Source,
    lines: &mut Peekable<impl Iterator<Item = (usize, Vec<Token<'a>>)>>,
    depth: usize,
) -> Result<Vec<Statement<'a>>, String> {
    if depth > MAX_NESTING {
        return Err(format!("it nests deeper than the limit of {MAX_NESTING} levels; simplify it"));
    }
    let indent = lines.peek().map_or(0, |line| line.0);
    let mut statements = Vec::new();
    while let Some((_, mut tokens)) = lines.next_if(|line| line.0 == indent) {
        let Some(colon) = header_end(&tokens) else {
            statements.extend(simple_statements(&tokens));
            continue;
        };
        let mut inner = simple_statements(&tokens.split_off(colon + 1));
        if inner.is_empty() && lines.peek().is_some_and(|line| line.0 > indent) {
            inner = block(source, lines, depth + 1)?;
        }
        if inner.is_empty() {
            return Err(format!(
                "it does not parse: line {}: a block must follow",
                source.line(tokens[0].start)
            ));
        }
        statements.push(Statement { tokens, block: inner, role: Role::Simple });
    }
    Ok(statements)
}

fn simple_statements<'a>(tokens: &[Token<'a>]) -> Vec<Statement<'a>> {
    let parts = tokens.split(|token| token.is_outer(";")).filter(|part| !part.is_empty());
    parts.map(|part| Statement { tokens: part.to_vec(), block: Vec::new(), role: Role::Simple }).collect()
}

/// The colon that ends a header, if the line starts with one.
fn header_end(tokens: &[Token]) -> Option<usize> {
    if !COMPOUND.contains(&tokens[0].text) {
        return tokens.last().filter(|last| last.is_outer(":")).map(|_| tokens.len() - 1);
    }
    let mut lambdas = 0_usize;
    tokens.iter().position(|token| {
        lambdas += usize::from(token.is_outer("lambda"));
        token.is_outer(":") && lambdas.checked_sub(1).map(|left| lambdas = left).is_none()
    })
}
