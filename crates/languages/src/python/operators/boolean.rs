//! `True` ↔ `False`.

use ruff_python_ast::{AnyNodeRef, Singleton};

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let value = match node.this {
        AnyNodeRef::ExprBooleanLiteral(literal) => literal.value,
        AnyNodeRef::PatternMatchSingleton(pattern) if pattern.value != Singleton::None => {
            pattern.value == Singleton::True
        }
        _ => return Vec::new(),
    };
    vec![node.replace(node.this, if value { "False" } else { "True" })]
}
