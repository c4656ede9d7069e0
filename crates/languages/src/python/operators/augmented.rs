//! `+=` ↔ `-=`, `*=` ↔ `/=`, and the other assignments as `arithmetic` and `bitwise` swap them.

use ruff_python_ast::AnyNodeRef;

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::StmtAugAssign(assignment) = node.this else { return Vec::new() };
    let after = match assignment.op.as_str() {
        "+" => "-=",
        "-" => "+=",
        "*" | "//" => "/=",
        "%" => "//=",
        "&" => "|=",
        "|" | "^" => "&=",
        "<<" => ">>=",
        ">>" => "<<=",
        _ => "*=",
    };
    vec![node.replace(node.operator_between(&*assignment.target, &*assignment.value), after)]
}
