//! `raise` → `pass`.

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    Vec::from_iter(node.this.is_stmt_raise().then(|| node.discard(node.this, "pass")).flatten())
}
