//! The filters of messages and of logging.

use ruff_python_ast::{AnyNodeRef, ElifElseClause, Expr, ExprCall, Stmt};
use ruff_text_size::Ranged;

use super::calls::{is_warning, makes_a_logger};
use super::flow::{Fate, assignment};
use super::text::{has_effect, is_inert, is_prose, is_token, names_a_message};
use crate::python::node::{Node, contains};

/// The call that a node is, or that is all of its statement.
pub(in crate::python) fn call_of(node: AnyNodeRef<'_>) -> Option<&ExprCall> {
    match node {
        AnyNodeRef::StmtExpr(it) => it.value.as_await_expr().map_or(&it.value, |it| &it.value).as_call_expr(),
        AnyNodeRef::ExprCall(call) => Some(call),
        _ => None,
    }
}

pub(in crate::python) fn does_nothing_else(call: &ExprCall) -> bool {
    !has_effect((&call.arguments).into())
}

pub(super) fn is_logging(node: &Node) -> bool {
    let names_a_logger = |it: &ExprCall| node.this.is_expr_call() && makes_a_logger(it);
    call_of(node.this)
        .is_some_and(|it| (node.flow.reporters.logs(it) || names_a_logger(it)) && does_nothing_else(it))
}

pub(super) fn is_ignored_call(node: &Node) -> bool {
    call_of(node.this).is_some_and(|it| node.flow.reporters.is_ignored(it))
}

pub(super) fn is_message(node: &Node) -> bool {
    let Some(text) = node.this.as_expr_ref().filter(|it| node.flow.is_text(*it)) else {
        return node.parent().is_some_and(|it| {
            it.as_stmt_assert()
                .is_some_and(|it| it.msg.as_ref().is_some_and(|it| it.range() == node.this.range()))
        });
    };
    // Code that can't be seen from here may read a constant such as `MODE = "fast"`.
    let elsewhere = |name: &str| match names_a_message(name) || is_prose(text) {
        true => node.neighbours.fate_of(name, node.file, node.selection),
        false => Some(Fate::Used),
    };
    let (fate, variable) = node.flow.fate(node.this, node.ancestors, &elsewhere);
    let is_wording = match fate {
        Fate::Used => false,
        Fate::Shown if variable.is_none() && !node.selection.filters("logging") && is_in_a_report(node) => {
            false
        }
        Fate::Carried => is_prose(text),
        Fate::Message => !is_token(text),
        Fate::Shown => true,
    };
    is_wording && !has_effect(node.this)
}

fn is_in_a_report(node: &Node) -> bool {
    node.ancestors.iter().filter_map(|it| it.as_expr_call()).any(|it| node.flow.reporters.reports(it))
}

/// Whether a statement in the node's function does nothing but work out what is logged or goes in a message.
fn feeds_a_report(node: &Node, statement: AnyNodeRef) -> bool {
    let Some((Expr::Name(target), value)) = assignment(statement) else { return false };
    let path = [node.ancestors, &[node.this]].concat();
    let variable = node.flow.variable(&target.id, &path);
    let is_wording = || node.flow.is_text(value.into()) && is_prose(value.into());
    // In a `try`, that it raises may be what it is for.
    let is_tried = || path.iter().any(|it| it.is_stmt_try()) && !is_wording();
    let is_reported = match variable.0.and_then(|_| node.flow.fate_of(variable)) {
        Some(Fate::Shown) => !is_tried(),
        Some(Fate::Message | Fate::Carried) => is_wording(),
        Some(Fate::Used) | None => false,
    };
    // With another key, looking something up in it would raise.
    let is_a_table = || contains(value.into(), |it| it.is_expr_dict() || it.is_expr_dict_comp());
    is_reported && is_inert(value.into()) && !is_a_table()
}

/// Such code stays mutated, since a handler of the project's may keep what is logged.
pub(in crate::python) fn is_logged_value(node: &Node) -> bool {
    let is_text = assignment(node.this).is_some_and(|it| node.flow.is_text(it.1.into()));
    (!is_text || node.this.is_stmt_aug_assign()) && feeds_a_report(node, node.this)
}

/// `is_report` tells the calls that count.
pub(in crate::python) fn only_reports(
    node: &Node,
    statement: &Stmt,
    is_report: &dyn Fn(&ExprCall) -> bool,
) -> bool {
    match statement {
        Stmt::Pass(_) => true,
        Stmt::Expr(_) => call_of(statement.into()).is_some_and(|it| is_report(it) && does_nothing_else(it)),
        Stmt::If(it) => {
            is_inert((&*it.test).into())
                && branches_only_report(node, &it.body, &it.elif_else_clauses, is_report)
        }
        // A name may be that of an iterator, which the loop would use up.
        Stmt::For(it) if it.iter.is_call_expr() && is_inert((&*it.iter).into()) => {
            it.body.iter().chain(&it.orelse).all(|it| only_reports(node, it, is_report))
        }
        _ => feeds_a_report(node, statement.into()),
    }
}

fn branches_only_report(
    node: &Node,
    body: &[Stmt],
    others: &[ElifElseClause],
    is_report: &dyn Fn(&ExprCall) -> bool,
) -> bool {
    let statements = || body.iter().chain(others.iter().flat_map(|it| &it.body));
    statements().all(|it| only_reports(node, it, is_report))
        && !statements().all(Stmt::is_pass_stmt)
        && others.iter().flat_map(|it| &it.test).all(|it| is_inert(it.into()))
}

/// Whether the node is the condition of an `if` or an `elif` on which nothing but reports depends.
pub(in crate::python) fn guards_reports(node: &Node, is_report: &dyn Fn(&ExprCall) -> bool) -> bool {
    match node.ancestors {
        _ if !node.this.is_expression() => false,
        [.., AnyNodeRef::StmtIf(it)] => {
            branches_only_report(node, &it.body, &it.elif_else_clauses, is_report)
        }
        [.., AnyNodeRef::StmtIf(it), AnyNodeRef::ElifElseClause(own)] => {
            let later = it.elif_else_clauses.partition_point(|it| it.start() <= own.start());
            branches_only_report(node, &own.body, &it.elif_else_clauses[later..], is_report)
        }
        _ => false,
    }
}

pub(super) fn is_logging_guard(node: &Node) -> bool {
    guards_reports(node, &|call| node.flow.reporters.reports(call)) && is_inert(node.this)
}

pub(super) fn is_stack_level(node: &Node) -> bool {
    matches!((node.this, node.ancestors), (AnyNodeRef::Keyword(it), [.., AnyNodeRef::ExprCall(call), _])
        if is_warning(call) && it.arg.as_ref().is_some_and(|it| it == "stacklevel"))
}
