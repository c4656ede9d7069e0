//! `is` ↔ `is not`.

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    node.swap_comparisons(|operator| match operator {
        "is" => Some("is not"),
        "is not" => Some("is"),
        _ => None,
    })
}
