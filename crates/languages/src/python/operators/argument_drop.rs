//! A keyword argument of a call, or the last of several positional ones, is left out.

use ruff_python_ast::AnyNodeRef;
use ruff_python_ast::token::parenthesized_range;
use ruff_text_size::Ranged;

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::ExprCall(call) = node.this else { return Vec::new() };
    let arguments = &call.arguments;
    let positional = arguments.args.iter().skip(1).last().map(|last| {
        (last, parenthesized_range(last.into(), arguments.into(), node.tokens).unwrap_or(last.range()))
    });
    (arguments.keywords.iter().map(|keyword| (&keyword.value, keyword.range)).chain(positional))
        .filter(|(value, _)| node.discard((*value).into(), "").is_some())
        .map(|(_, range)| node.drop_argument(range))
        .collect()
}
