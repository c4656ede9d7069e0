//! A statement that only makes a call, awaited or not → `pass`.

use ruff_python_ast::{AnyNodeRef, Expr};

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    match node.this {
        AnyNodeRef::StmtExpr(statement) if matches!(*statement.value, Expr::Call(_) | Expr::Await(_)) => {
            Vec::from_iter(node.discard(node.this, "pass"))
        }
        _ => Vec::new(),
    }
}
