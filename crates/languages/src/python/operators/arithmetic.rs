//! `+` ↔ `-`, `*` ↔ `/`, `//` → `/`, `%` → `//`, `**` → `*`, `@` → `*`.

use ruff_python_ast::AnyNodeRef;

use crate::python::node::{Node, Proposal};
use crate::swaps::Swap;

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::ExprBinOp(operation) = node.this else { return Vec::new() };
    let before = operation.op.as_str();
    let Some(after) = Swap::in_python("arithmetic", before) else { return Vec::new() };
    if before == "**" {
        return vec![node.regroup(&operation.left, &operation.right, after)];
    }
    let proposal = node.replace(node.operator_between(&*operation.left, &*operation.right), after);
    let [left, right] = [&operation.left, &operation.right].map(|it| node.brief(node.bracketed(it)));
    let lack = format!("in every test, `{left} {before} {right}` equals `{left} {after} {right}`");
    // `repr` tells 1 from 1.0, and 0.0 from -0.0.
    let mut proposal = proposal.watching(node.this, format!("repr(a {before} b) != repr(a {after} b)"), lack);
    proposal.infection.iter_mut().for_each(|it| it.unequal = Some(format!("a {before} b != a {after} b")));
    vec![proposal]
}
