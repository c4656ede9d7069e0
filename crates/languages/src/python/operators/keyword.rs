//! A keyword argument of a call in a function is left out, unless the call makes an exception or a warning.

use ruff_python_ast::AnyNodeRef;

use crate::python::node::{Node, Proposal, last_name};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::ExprCall(call) = node.this else { return Vec::new() };
    let is_raised =
        node.parent().is_some_and(|it| it.is_stmt_raise()) || last_name(&call.func) == Some("warn");
    if is_raised || !node.is_in_a_function() {
        return Vec::new();
    }
    (call.arguments.keywords.iter())
        .filter(|keyword| keyword.arg.is_some() && node.discard((&keyword.value).into(), "").is_some())
        .map(|keyword| node.drop_argument(keyword.range))
        .collect()
}
