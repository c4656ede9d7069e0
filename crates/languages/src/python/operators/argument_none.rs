//! An argument of a call → `None`.

use ruff_python_ast::AnyNodeRef;

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::ExprCall(call) = node.this else { return Vec::new() };
    let named = call.arguments.keywords.iter().filter(|it| it.arg.is_some()).map(|it| &it.value);
    (call.arguments.args.iter().chain(named))
        .filter(|it| !it.is_none_literal_expr() && !it.is_starred_expr())
        .filter_map(|argument| node.discard(argument.into(), "None"))
        .collect()
}
