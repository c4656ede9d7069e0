//! Code that a caller can see, but that a project need not pin. Its survivors are listed last, and fail no gate.

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, Stmt, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::bodies::after_docstring;
use super::filters::calls::is_warning;
use super::filters::flow::{Fate, assignment, is_exception, names_an_exception};
use super::filters::reporting::{call_of, does_nothing_else, guards_reports, is_logged_value, only_reports};
use super::filters::text::{is_inert, is_prose, is_translated, names_a_message};
use super::node::{Node, contains, last_name};

const TEAR_DOWN: [&str; 6] = ["__del__", "__exit__", "__aexit__", "close", "aclose", "cleanup"];
const HELP: [&str; 9] = [
    "help",
    "help_text",
    "short_help",
    "epilog",
    "metavar",
    "usage",
    "verbose_name",
    "verbose_name_plural",
    "short_description",
];

fn is_report(node: &Node, call: &ExprCall) -> bool {
    node.flow.reporters.reports(call) || is_warning(call) || last_name(&call.func) == Some("print")
}

/// For the mutant that an operator makes of a node.
pub(super) fn is_incidental(node: &Node, operator: &str) -> bool {
    let path = [node.ancestors, &[node.this]].concat();
    (0..path.len()).any(|depth| {
        let outer = Node { this: path[depth], ancestors: &path[..depth], ..*node };
        let inner = &path[depth + 1..];
        match outer.this {
            AnyNodeRef::StmtFunctionDef(it) => {
                TEAR_DOWN.contains(&it.name.as_str()) || asks_for_no_test(&outer, it)
            }
            AnyNodeRef::StmtTry(it) => {
                it.finalbody.iter().any(|it| inner.first().is_some_and(|next| it.range() == next.range()))
            }
            AnyNodeRef::StmtExpr(_) => {
                call_of(outer.this).is_some_and(|it| is_report(node, it) && does_nothing_else(it))
            }
            _ if guards_reports(&outer, &|it| is_report(node, it)) => {
                // Otherwise the mutant may drop or alter a call that the condition makes.
                is_inert(outer.this) || (operator == "not" && inner.is_empty())
            }
            _ => checks_the_version(&outer) || is_wording(&outer) || is_logged_value(&outer),
        }
    })
}

/// For the mutants that replace the body of the function that the node is.
pub(super) fn has_incidental_body(node: &Node, function: &StmtFunctionDef) -> bool {
    // Any constant is a correct hash.
    &function.name == "__hash__" || asks_for_no_test(node, function)
}

fn asks_for_no_test(node: &Node, function: &StmtFunctionDef) -> bool {
    let body = after_docstring(function);
    let is_abstract = matches!(body, [Stmt::Raise(it)] if it.exc.as_deref().is_some_and(|it| {
        last_name(it.as_call_expr().map_or(it, |it| &it.func)) == Some("NotImplementedError")
    })) && node.parent().is_some_and(|it| it.is_stmt_class_def());
    let words_messages = || {
        function.name.starts_with('_')
            && matches!(body, [Stmt::Return(it)] if it.value.as_deref().is_some_and(|it| node.flow.is_text(it.into())))
            && node.flow.fate_of((None, &function.name)).is_some_and(|it| it != Fate::Used)
    };
    let only_logs = || {
        let path = [node.ancestors, &[node.this]].concat();
        body.iter().any(|it| !it.is_pass_stmt())
            && body.iter().all(|it| {
                let statement = Node { this: it.into(), ancestors: &path, ..*node };
                only_reports(&statement, it, &|call| node.flow.reporters.reports(call))
            })
    };
    &function.name == "__repr__" || is_abstract || words_messages() || only_logs()
}

/// One interpreter can't tell most such comparisons from their neighbours.
fn checks_the_version(node: &Node) -> bool {
    let AnyNodeRef::ExprCompare(it) = node.this else { return false };
    let left = it.left.as_subscript_expr().map_or(&*it.left, |it| &it.value);
    node.text_of(left) == "sys.version_info"
}

/// Text for people, of which it is not known that it is only raised or logged.
fn is_wording(node: &Node) -> bool {
    let is_a_term = node.parent().is_some_and(|it| it.is_expr_bin_op());
    let Some(text) = node.this.as_expr_ref().filter(|it| !is_a_term && node.flow.is_text(*it)) else {
        return false;
    };
    let is_collection = |it: &&AnyNodeRef| it.is_expr_dict() || it.is_expr_list() || it.is_expr_tuple();
    let mut holders = node.ancestors.iter().rev().skip_while(is_collection).copied();
    let is_message = |name: &str| HELP.contains(&name) || (names_a_message(name) && is_prose(text));
    let is_only_text = || !contains(node.this, |it| it.is_expr_if() || it.is_expr_compare());
    match (holders.next(), holders.next()) {
        (Some(AnyNodeRef::Keyword(it)), _) => {
            it.arg.as_ref().is_some_and(|it| HELP.contains(&it.as_str()))
                || (is_translated(text) && is_only_text())
        }
        (Some(AnyNodeRef::Arguments(_)), Some(AnyNodeRef::ExprCall(call))) => {
            (last_name(&call.func).is_some_and(names_an_exception) && is_prose(text))
                || (is_translated(text) && is_only_text())
        }
        (Some(statement), block) if let Some((target, _)) = assignment(statement) => {
            let is_in_an_exception = matches!(block, Some(AnyNodeRef::StmtClassDef(it)) if is_exception(it));
            let is_declared = !node.is_in_a_function();
            (is_translated(text) && is_only_text())
                || (is_in_an_exception && is_prose(text))
                || (is_declared && is_named(target, is_message))
        }
        _ => false,
    }
}

fn is_named(target: &Expr, is_wanted: impl Fn(&str) -> bool) -> bool {
    last_name(target).is_some_and(is_wanted)
}
