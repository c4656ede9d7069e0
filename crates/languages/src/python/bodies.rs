//! The whole body of a function is replaced by a return of each constant of its type. A docstring stays.

use ruff_python_ast::{Expr, Stmt, StmtFunctionDef};

use super::node::{contains, is_yield};
use super::return_type::{self, Aliases, Kinds, NONE, OTHER};

#[derive(Clone, Copy, Debug)]
pub(super) enum Shape {
    Generator,
    AsyncGenerator,
    Procedure,
    Returns(Kinds),
}

impl Shape {
    pub fn of(function: &StmtFunctionDef, aliases: &Aliases) -> Self {
        let has = |wanted: fn(ruff_python_ast::AnyNodeRef) -> bool| {
            function.body.iter().any(|statement| contains(statement.into(), wanted))
        };
        if has(is_yield) {
            return if function.is_async { Self::AsyncGenerator } else { Self::Generator };
        }
        match function.returns.as_deref().map(|annotation| aliases.resolve(annotation)) {
            Some(NONE) => Self::Procedure,
            Some(kinds) => Self::Returns(kinds),
            None if has(|node| node.as_stmt_return().is_some_and(|it| it.value.is_some())) => {
                Self::Returns(OTHER)
            }
            None => Self::Procedure,
        }
    }

    pub fn needs_watching(self) -> bool {
        matches!(self, Self::Returns(kinds) if kinds & OTHER != 0)
    }

    pub fn bodies(self, seen: Kinds) -> Vec<String> {
        match self {
            Self::Generator => vec!["yield from ()".into()],
            Self::AsyncGenerator => vec!["return; yield".into()],
            Self::Procedure => vec!["pass".into()],
            Self::Returns(declared) => {
                return_type::values(declared, seen).iter().map(|value| format!("return {value}")).collect()
            }
        }
    }
}

pub(super) fn after_docstring(function: &StmtFunctionDef) -> &[Stmt] {
    match &function.body[..] {
        [Stmt::Expr(first), rest @ ..] if first.value.is_string_literal_expr() => rest,
        body => body,
    }
}

pub(super) fn is_trivial(body: &[Stmt]) -> bool {
    body.iter().all(|statement| match statement {
        Stmt::Pass(_) => true,
        Stmt::Expr(it) => it.value.is_literal_expr(),
        Stmt::Return(it) => it.value.as_deref().is_none_or(is_literal),
        _ => false,
    })
}

fn is_literal(value: &Expr) -> bool {
    match value {
        Expr::UnaryOp(signed) => signed.operand.is_number_literal_expr(),
        Expr::Tuple(it) => it.iter().all(is_literal),
        Expr::List(it) => it.iter().all(is_literal),
        Expr::Set(it) => it.iter().all(is_literal),
        Expr::Dict(it) => {
            it.iter().all(|item| item.key.as_ref().is_some_and(is_literal) && is_literal(&item.value))
        }
        _ => value.is_literal_expr(),
    }
}
