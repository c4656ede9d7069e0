//! `is` ↔ `is not`.

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    node.swap_comparisons("identity")
}
