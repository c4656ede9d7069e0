//! `-x` → `x`, `~x` → `x`.

use ruff_python_ast::{AnyNodeRef, UnaryOp};

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    match node.this {
        AnyNodeRef::ExprUnaryOp(operation) if matches!(operation.op, UnaryOp::USub | UnaryOp::Invert) => {
            vec![node.replace(operation, node.text_of(node.bracketed(&operation.operand)))]
        }
        _ => Vec::new(),
    }
}
