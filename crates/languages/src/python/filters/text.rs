//! Tells from syntax alone which expressions are text, which text is meant for people, and which code does nothing
//! but give a value.

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, ExprRef, Operator};

use crate::python::node::{contains, is_yield, last_name};

/// Built-in functions, and methods of built-in types and of loggers, that change nothing.
const QUERIES: &str = "abs all any bool callable count endswith format get getEffectiveLevel getattr hasattr id int \
    float isEnabledFor isinstance issubclass items join keys len lower max min monotonic perf_counter range repr round \
    sorted startswith str strip sum time type upper values";
/// Those of built-in types that give a value and also change their object.
const TAKERS: [&str; 6] = ["pop", "popleft", "popitem", "setdefault", "next", "get_nowait"];

/// `gettext` and its relatives, under the names that they are given.
pub(in crate::python) fn translates(call: &ExprCall) -> bool {
    last_name(&call.func).is_some_and(|name| {
        name.contains("gettext") || matches!(name, "_" | "_l" | "_n" | "N_" | "_lazy" | "__")
    })
}

/// `is_known` tells whether a variable holds text.
pub(in crate::python) fn is_text(expression: ExprRef, is_known: &dyn Fn(&str) -> bool) -> bool {
    let is = |it: &Expr| is_text(it.into(), is_known);
    match expression {
        ExprRef::StringLiteral(_) | ExprRef::FString(_) => true,
        ExprRef::Name(it) => is_known(&it.id),
        ExprRef::Attribute(it) => is_known(&it.attr),
        ExprRef::If(it) => is(&it.body) && is(&it.orelse),
        ExprRef::BinOp(it) if it.op == Operator::Mod => {
            it.right.is_tuple_expr() || it.right.is_dict_expr() || is(&it.left)
        }
        ExprRef::BinOp(it) => {
            matches!(it.op, Operator::Add | Operator::Mult) && (is(&it.right) || is(&it.left))
        }
        ExprRef::Call(call) if translates(call) => true,
        ExprRef::Call(call) => match (last_name(&call.func).unwrap_or_default(), &*call.func) {
            ("format" | "format_map", Expr::Attribute(method)) if !method.value.is_call_expr() => true,
            ("str" | "dedent" | "cleandoc" | "fill" | "format_lazy" | "format_html", _) => {
                call.arguments.args.first().is_some_and(is)
            }
            ("split" | "find" | "index" | "count" | "startswith" | "endswith" | "encode", _) => false,
            (_, Expr::Attribute(method)) => is(&method.value),
            _ => false,
        },
        _ => false,
    }
}

fn has_literal(expression: ExprRef, is_wanted: fn(char) -> bool) -> bool {
    contains(expression.into(), |it| match it {
        AnyNodeRef::StringLiteral(it) => it.value.contains(is_wanted),
        AnyNodeRef::InterpolatedStringLiteralElement(it) => it.value.contains(is_wanted),
        _ => false,
    })
}

pub(in crate::python) fn is_translated(expression: ExprRef) -> bool {
    contains(expression.into(), |it| matches!(it, AnyNodeRef::ExprCall(call) if translates(call)))
}

/// Of text: it has several words, or is translated.
pub(in crate::python) fn is_prose(text: ExprRef) -> bool {
    has_literal(text, char::is_whitespace) || is_translated(text)
}

/// Of text: a program may read it, as it does `not_found` or `/login`.
pub(super) fn is_token(text: ExprRef) -> bool {
    !is_prose(text) && has_literal(text, |it| matches!(it, '_' | '/'))
}

pub(in crate::python) fn names_a_message(name: &str) -> bool {
    let is_word = |word: &str| {
        matches!(
            word.trim_end_matches('s'),
            "msg" | "errmsg" | "message" | "detail" | "description" | "hint" | "reason"
        )
    };
    name.to_lowercase().split('_').any(is_word)
}

pub(super) fn is_query(call: &ExprCall) -> bool {
    let name = last_name(&call.func).unwrap_or_default();
    // A dict's `get` takes no keyword, and one of a client or a queue may do anything.
    let is_a_request =
        name == "get" && (call.arguments.args.is_empty() || !call.arguments.keywords.is_empty());
    (QUERIES.split(' ').any(|it| it == name) && !is_a_request) || is_text(call.into(), &|_| false)
}

fn suspends_or_binds(node: AnyNodeRef) -> bool {
    is_yield(node) || node.is_expr_await() || node.is_expr_named()
}

/// Whether leaving it out is sure to lose nothing but its value.
pub(in crate::python) fn is_inert(node: AnyNodeRef) -> bool {
    !contains(node, |it| suspends_or_binds(it) || matches!(it, AnyNodeRef::ExprCall(call) if !is_query(call)))
}

/// Whether leaving it out is sure to lose more than its value.
pub(super) fn has_effect(node: AnyNodeRef) -> bool {
    let takes = |call: &ExprCall| last_name(&call.func).is_some_and(|it| TAKERS.contains(&it));
    contains(node, |it| suspends_or_binds(it) || matches!(it, AnyNodeRef::ExprCall(call) if takes(call)))
}
