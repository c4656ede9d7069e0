//! A link of a chain of method calls is left out: `rows.filter(a).exclude(b)` → `rows.exclude(b)`.

use ruff_python_ast::token::parenthesized_range;
use ruff_python_ast::{AnyNodeRef, Expr};
use ruff_text_size::{Ranged, TextRange};

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::ExprCall(call) = node.this else { return Vec::new() };
    let Expr::Attribute(method) = &*call.func else { return Vec::new() };
    let follows_a_link = matches!(&*method.value, Expr::Call(inner) if inner.func.is_attribute_expr());
    let leads_to_a_link = matches!(node.ancestors, [.., AnyNodeRef::ExprCall(outer), AnyNodeRef::ExprAttribute(next)]
        if outer.func.range() == next.range());
    let is_whole = method.start() == call.start() && !method.value.is_number_literal_expr();
    if !(follows_a_link || leads_to_a_link)
        || !is_whole
        || node.discard((&call.arguments).into(), "").is_none()
    {
        return Vec::new();
    }
    let receiver = parenthesized_range((&*method.value).into(), method.into(), node.tokens);
    let link = TextRange::new(receiver.unwrap_or(method.value.range()).end(), call.end());
    vec![node.replace(link, "")]
}
