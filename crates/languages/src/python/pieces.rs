//! A module as its top-level statements, each with the names that it defines and uses.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal, walk_node};
use ruff_python_ast::{AnyNodeRef, Decorator, Expr, Stmt};
use ruff_text_size::Ranged;

use super::analysis::parse;
use super::node::last_name;
use crate::Source;

/// Python or pytest uses a name that starts like this without anyone writing it.
const IMPLICIT_NAMES: [&str; 9] =
    ["pytest_", "pytestmark", "setup", "setUp", "teardown", "tearDown", "load_tests", "__getattr__", "*"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    /// It matters to code that uses one of its names.
    #[default]
    Named,
    Import,
    /// It matters to whatever uses its file.
    Implicit,
    /// Running it may change anything.
    Effect,
    /// It runs only when the file is the main program.
    Program,
}

#[derive(Debug, Default)]
pub struct Piece {
    pub range: Range<usize>,
    pub lines: Option<RangeInclusive<usize>>,
    pub role: Role,
    pub defines: BTreeSet<String>,
    /// Its base classes and decorators, through which it can be found without its name.
    pub joins: BTreeSet<String>,
    /// What it calls while the module loads.
    pub calls: BTreeSet<String>,
    /// Every name in its code, and every word in its strings.
    pub mentions: BTreeSet<String>,
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// A file that does not parse is one piece.
pub fn pieces(source: &Source) -> Vec<Piece> {
    let Ok(parsed) = parse(source) else {
        return vec![Piece { range: 0..source.text.len(), role: Role::Implicit, ..Piece::default() }];
    };
    let piece = |statement: &Stmt| {
        let range: Range<usize> = statement.range().into();
        let mut walk = Walk { piece: Piece::default(), classes: 0 };
        walk_node(&mut walk, statement.into());
        let mut piece = walk.piece;
        // These names are only offered, not used.
        if !piece.defines.contains("__all__") {
            piece.mentions = mentions(statement, parsed.tokens(), &source.text);
        }
        let is_implicit = |name: &String| IMPLICIT_NAMES.iter().any(|start| name.starts_with(start));
        piece.role = match statement {
            Stmt::If(it)
                if source.text[it.test.range()].contains("__main__") && it.elif_else_clauses.is_empty() =>
            {
                Role::Program
            }
            _ if piece.role == Role::Effect => Role::Effect,
            Stmt::ImportFrom(it) if it.module.as_deref() == Some("__future__") => Role::Implicit,
            _ if piece.defines.iter().any(is_implicit) || piece.mentions.contains("autouse") => {
                Role::Implicit
            }
            Stmt::Import(_) | Stmt::ImportFrom(_) => Role::Import,
            _ if piece.defines.is_empty() => Role::Implicit,
            _ => Role::Named,
        };
        Piece { lines: Some(source.line(range.start)..=source.line(range.end)), range, ..piece }
    };
    parsed.suite().iter().map(piece).collect()
}

fn mentions(statement: &Stmt, tokens: &Tokens, text: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let (mut at_start, tokens) = (true, tokens.in_range(statement.range()));
    for token in tokens.iter().filter(|token| !token.kind().is_trivia()) {
        let text = &text[token.range()];
        if token.kind() == TokenKind::String && at_start {
            // Of a docstring, only the examples run.
            let is_example = |line: &&str| {
                [">>>", "..."]
                    .iter()
                    .any(|it| line.trim_start().trim_start_matches(['"', '\'']).starts_with(it))
            };
            found.extend(text.lines().filter(is_example).flat_map(words));
        } else {
            found.extend(words(text));
        }
        at_start = matches!(token.kind(), TokenKind::Newline | TokenKind::Indent | TokenKind::Dedent);
    }
    found.into_iter().map(String::from).collect()
}

/// It visits what runs while the module loads.
struct Walk {
    piece: Piece,
    classes: usize,
}

impl Walk {
    fn define(&mut self, name: &str) {
        if self.classes == 0 {
            self.piece.defines.insert(name.into());
        }
    }

    fn join(&mut self, expression: &Expr) {
        self.piece.joins.extend(last_name(expression).map(String::from));
        match expression {
            Expr::Call(it) => self.join(&it.func),
            Expr::Attribute(it) => self.join(&it.value),
            Expr::Subscript(it) => self.join(&it.value),
            _ => {}
        }
    }

    fn enter_definition(&mut self, name: &str, decorators: &[Decorator]) {
        self.define(name);
        for decorator in decorators {
            self.join(&decorator.expression);
            // A fixture can take another name.
            let arguments =
                decorator.expression.as_call_expr().and_then(|it| it.arguments.find_keyword("name"));
            if let Some(name) = arguments.and_then(|it| it.value.as_string_literal_expr()) {
                self.define(name.value.to_str());
            }
        }
    }
}

impl<'a> SourceOrderVisitor<'a> for Walk {
    fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
        match node {
            AnyNodeRef::StmtFunctionDef(it) => {
                self.enter_definition(&it.name, &it.decorator_list);
                return TraversalSignal::Skip;
            }
            AnyNodeRef::ExprLambda(_) | AnyNodeRef::Decorator(_) => return TraversalSignal::Skip,
            AnyNodeRef::StmtClassDef(it) => {
                self.enter_definition(&it.name, &it.decorator_list);
                it.bases()
                    .iter()
                    .chain(it.keywords().iter().map(|it| &it.value))
                    .for_each(|base| self.join(base));
                self.classes += 1;
            }
            AnyNodeRef::Alias(it) => {
                self.define(it.asname.as_ref().unwrap_or(&it.name).split('.').next().unwrap_or_default())
            }
            AnyNodeRef::ExprName(it) if !it.ctx.is_load() => self.define(&it.id),
            AnyNodeRef::ExprCall(it) => self.piece.calls.extend(last_name(&it.func).map(String::from)),
            AnyNodeRef::ExprAttribute(it) if !it.ctx.is_load() => self.piece.role = Role::Effect,
            AnyNodeRef::ExprSubscript(it) if !it.ctx.is_load() => self.piece.role = Role::Effect,
            AnyNodeRef::StmtExpr(it) if !it.value.is_literal_expr() => self.piece.role = Role::Effect,
            AnyNodeRef::StmtAugAssign(_) => self.piece.role = Role::Effect,
            _ => {}
        }
        TraversalSignal::Traverse
    }

    fn leave_node(&mut self, node: AnyNodeRef<'a>) {
        self.classes -= usize::from(node.is_stmt_class_def());
    }
}
