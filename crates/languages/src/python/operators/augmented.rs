//! `+=` ↔ `-=`, `*=` ↔ `/=`, and the other assignments as `arithmetic` and `bitwise` swap them.

use ruff_python_ast::AnyNodeRef;

use crate::python::node::{Node, Proposal};
use crate::swaps::Swap;

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::StmtAugAssign(assignment) = node.this else { return Vec::new() };
    let Some(after) = Swap::in_python("augmented", &format!("{}=", assignment.op)) else { return Vec::new() };
    vec![node.replace(node.operator_between(&*assignment.target, &*assignment.value), after)]
}
