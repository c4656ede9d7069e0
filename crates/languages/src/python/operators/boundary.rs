//! `<` ↔ `<=`, `>` ↔ `>=`.

use ruff_python_ast::AnyNodeRef;

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let proposals = node.swap_comparisons(|operator| match operator {
        "<" => Some("<="),
        "<=" => Some("<"),
        ">" => Some(">="),
        ">=" => Some(">"),
        _ => None,
    });
    if !matches!(node.this, AnyNodeRef::ExprCompare(compare) if compare.ops.len() == 1) {
        return proposals;
    }
    proposals.into_iter().map(|proposal| proposal.watching(node.this, "a == b".into())).collect()
}
