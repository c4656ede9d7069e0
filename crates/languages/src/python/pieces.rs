//! A module as its top-level statements, each with the names that it defines and uses.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use ruff_python_ast::token::{Token, TokenKind, Tokens};
use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal, walk_node};
use ruff_python_ast::{AnyNodeRef, Decorator, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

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
    pub text: String,
    pub lines: Option<RangeInclusive<usize>>,
    pub role: Role,
    pub defines: BTreeSet<String>,
    /// The names that its imports bind.
    pub imports: BTreeSet<String>,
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

/// A file that does not parse is one piece. `is_left_out` picks, by the line of its name, each function whose
/// body counts for nothing.
pub fn pieces(source: &Source, is_left_out: &dyn Fn(usize) -> bool) -> Vec<Piece> {
    let Ok(parsed) = parse(source) else {
        return vec![Piece { text: source.text.clone(), role: Role::Implicit, ..Piece::default() }];
    };
    let piece = |statement: &Stmt| {
        let mut walk = Walk::default();
        walk_node(&mut walk, statement.into());
        let Walk { mut piece, bodies, .. } = walk;
        let left_out = bodies.into_iter().filter(|(name, _)| is_left_out(source.line(name.start().into())));
        let kept = around(statement.range(), left_out.map(|(_, body)| body));
        piece.text = kept.iter().map(|&range| &source.text[range]).collect();
        // These names are only offered, not used.
        if !piece.defines.contains("__all__") {
            piece.mentions = mentions(&kept, parsed.tokens(), &source.text);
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
        let lines = source.line(statement.start().into())..=source.line(statement.end().into());
        Piece { lines: Some(lines), ..piece }
    };
    parsed.suite().iter().map(piece).collect()
}

/// The parts of `whole` between the gaps, which come in order.
fn around(whole: TextRange, gaps: impl Iterator<Item = TextRange>) -> Vec<TextRange> {
    let mut start = whole.start();
    let gaps = gaps.chain([TextRange::empty(whole.end())]);
    let parts = gaps.map(|gap| TextRange::new(std::mem::replace(&mut start, gap.end()), gap.start()));
    parts.filter(|part| !part.is_empty()).collect()
}

fn mentions(ranges: &[TextRange], tokens: &Tokens, text: &str) -> BTreeSet<String> {
    let (mut found, mut at_start) = (BTreeSet::new(), true);
    let is_code = |token: &&Token| !token.kind().is_trivia();
    for token in ranges.iter().flat_map(|&range| tokens.in_range(range)).filter(is_code) {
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
#[derive(Default)]
struct Walk {
    piece: Piece,
    classes: usize,
    /// The name and the body of each function that it defines.
    bodies: Vec<(TextRange, TextRange)>,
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
                let body = it.body.first().map(|first| TextRange::new(first.start(), it.end()));
                self.bodies.extend(body.map(|body| (it.name.range(), body)));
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
                let name = it.asname.as_ref().unwrap_or(&it.name).split('.').next().unwrap_or_default();
                self.piece.imports.insert(name.into());
                self.define(name);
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
