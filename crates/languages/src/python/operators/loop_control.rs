//! `break` ↔ `continue`.

use ruff_python_ast::AnyNodeRef;

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    match node.this {
        AnyNodeRef::StmtBreak(_) => vec![node.replace(node.this, "continue")],
        AnyNodeRef::StmtContinue(_) => vec![node.replace(node.this, "break")],
        _ => Vec::new(),
    }
}
