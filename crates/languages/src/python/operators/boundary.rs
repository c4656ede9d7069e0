//! `<` ↔ `<=`, `>` ↔ `>=`.

use ruff_python_ast::AnyNodeRef;

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let proposals = node.swap_comparisons("boundary");
    let AnyNodeRef::ExprCompare(compare) = node.this else { return proposals };
    let [right] = &*compare.comparators else { return proposals };
    let lack = format!(
        "no test has `{} == {}`",
        node.brief(node.bracketed(&compare.left)),
        node.brief(node.bracketed(right))
    );
    proposals
        .into_iter()
        .map(|proposal| proposal.watching(node.this, "a == b".into(), lack.clone()))
        .collect()
}
