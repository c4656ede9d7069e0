//! `+` ↔ `-`, `*` ↔ `/`, `//` → `/`, `%` → `//`, `**` → `*`, `@` → `*`.

use ruff_python_ast::AnyNodeRef;

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::ExprBinOp(operation) = node.this else { return Vec::new() };
    let before = operation.op.as_str();
    let after = match before {
        "+" => "-",
        "-" => "+",
        "*" | "//" => "/",
        "/" | "@" => "*",
        "%" => "//",
        "**" => return vec![node.regroup(&operation.left, &operation.right, "*")],
        _ => return Vec::new(),
    };
    let proposal = node.replace(node.operator_between(&*operation.left, &*operation.right), after);
    // `repr` tells 1 from 1.0, and 0.0 from -0.0.
    vec![proposal.watching(node.this, format!("repr(a {before} b) != repr(a {after} b)"))]
}
