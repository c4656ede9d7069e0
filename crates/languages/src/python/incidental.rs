//! Code whose survivors matter least. This only orders what people read.

use ruff_python_ast::{AnyNodeRef, Stmt};
use ruff_text_size::Ranged;

use super::filters::is_logging_call;
use super::node::last_name;

const TEAR_DOWN_AND_DISPLAY: [&str; 7] =
    ["__del__", "__exit__", "__aexit__", "close", "aclose", "cleanup", "__repr__"];

fn only_reports(statement: &Stmt) -> bool {
    match statement {
        Stmt::Expr(it) => it.value.as_call_expr().is_some_and(|call| {
            is_logging_call(call) || matches!(last_name(&call.func), Some("print" | "warn"))
        }),
        Stmt::If(it) => {
            it.body.iter().chain(it.elif_else_clauses.iter().flat_map(|it| &it.body)).all(only_reports)
        }
        _ => false,
    }
}

/// `path` leads from the module to the mutated node.
pub(super) fn is_incidental(path: &[AnyNodeRef]) -> bool {
    path.windows(2).any(|pair| {
        let is_next = |it: &&Stmt| it.range() == pair[1].range();
        let block: &[Stmt] = match pair[0] {
            AnyNodeRef::StmtRaise(_) => return true,
            AnyNodeRef::StmtFunctionDef(it) if TEAR_DOWN_AND_DISPLAY.contains(&it.name.as_str()) => {
                return true;
            }
            AnyNodeRef::StmtTry(it) if it.finalbody.iter().any(|it| is_next(&it)) => return true,
            AnyNodeRef::StmtFunctionDef(it) => &it.body,
            AnyNodeRef::StmtIf(it) => &it.body,
            AnyNodeRef::ElifElseClause(it) => &it.body,
            AnyNodeRef::StmtFor(it) => &it.body,
            AnyNodeRef::StmtWhile(it) => &it.body,
            AnyNodeRef::StmtWith(it) => &it.body,
            AnyNodeRef::StmtTry(it) => &it.body,
            AnyNodeRef::ExceptHandlerExceptHandler(it) => &it.body,
            _ => &[],
        };
        let place = block.partition_point(|it| it.start() < pair[1].start());
        block.get(place).filter(is_next).is_some_and(only_reports)
    })
}
