//! A bound or the step of a slice is left out: `x[a:b]` → `x[:b]`, `x[a:]`.

use std::ops::Range;

use ruff_python_ast::AnyNodeRef;

use crate::python::node::{Node, Proposal, abridge};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::ExprSlice(slice) = node.this else { return Vec::new() };
    ([&slice.lower, &slice.upper, &slice.step].into_iter().flatten())
        .filter(|part| !part.is_none_literal_expr() && node.discard(part.as_ref().into(), "").is_some())
        .map(|part| {
            let (whole, gone) = (slice.range, node.bracketed(part));
            let (head, tail): (Range<usize>, Range<usize>) =
                (whole.start().into()..gone.start().into(), gone.end().into()..whole.end().into());
            let after = format!("[{}{}]", &node.text[head], &node.text[tail]);
            let before = format!("[{}]", node.text_of(whole));
            Proposal { before: abridge(&before), after: abridge(&after), ..node.replace(gone, "") }
        })
        .collect()
}
