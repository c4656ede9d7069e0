//! `and` ↔ `or`, one at a time; a chain groups from the left.

use ruff_python_ast::{AnyNodeRef, BoolOp};

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::ExprBoolOp(operation) = node.this else { return Vec::new() };
    let values = &operation.values;
    let up_to = |index: usize| node.bracketed(&values[0]).cover(node.bracketed(&values[index]));
    (1..values.len())
        .map(|right| {
            let operator = node.operator_between(&values[right - 1], &values[right]);
            match operation.op {
                BoolOp::And if right + 1 < values.len() => {
                    node.replace(operator, "or").bracketing(up_to(right))
                }
                BoolOp::And => node.replace(operator, "or"),
                BoolOp::Or if right > 1 => node.replace(operator, "and").bracketing(up_to(right - 1)),
                BoolOp::Or => node.replace(operator, "and"),
            }
        })
        .collect()
}
