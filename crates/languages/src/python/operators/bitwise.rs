//! `&` ↔ `|`, `^` → `&`, `<<` ↔ `>>`.

use ruff_python_ast::AnyNodeRef;

use crate::python::node::{Node, Proposal};
use crate::swaps::Swap;

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::ExprBinOp(operation) = node.this else { return Vec::new() };
    let (left, right) = (&*operation.left, &*operation.right);
    vec![match Swap::in_python("bitwise", operation.op.as_str()) {
        Some(shift @ ("<<" | ">>")) => node.replace(node.operator_between(left, right), shift),
        Some(after) => node.regroup(left, right, after),
        None => return Vec::new(),
    }]
}
