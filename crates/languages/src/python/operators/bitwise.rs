//! `&` ↔ `|`, `^` → `&`, `<<` ↔ `>>`.

use ruff_python_ast::AnyNodeRef;

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::ExprBinOp(operation) = node.this else { return Vec::new() };
    let (left, right) = (&*operation.left, &*operation.right);
    vec![match operation.op.as_str() {
        "&" => node.regroup(left, right, "|"),
        "|" | "^" => node.regroup(left, right, "&"),
        "<<" => node.replace(node.operator_between(left, right), ">>"),
        ">>" => node.replace(node.operator_between(left, right), "<<"),
        _ => return Vec::new(),
    }]
}
