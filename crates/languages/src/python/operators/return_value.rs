//! `return x` → `return None`.

use ruff_python_ast::AnyNodeRef;

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    match node.this {
        AnyNodeRef::StmtReturn(statement)
            if statement
                .value
                .as_ref()
                .is_some_and(|it| !it.is_none_literal_expr() && !it.is_boolean_literal_expr()) =>
        {
            Vec::from_iter(node.discard(node.this, "return None"))
        }
        _ => Vec::new(),
    }
}
