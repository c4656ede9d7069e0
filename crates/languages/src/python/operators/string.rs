//! `"text"` → `"XXtext"`, in strings, bytes, and f-strings that have text of their own.

use model::Edit;
use ruff_python_ast::AnyNodeRef;

use crate::python::node::{Node, Proposal, abridge};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let is_plain = node.this.is_expr_string_literal() || node.this.is_expr_bytes_literal();
    let has_text = matches!(node.this, AnyNodeRef::ExprFString(string)
        if string.value.literals().next().is_some() || string.value.elements().any(|it| it.is_literal()));
    if !is_plain && !has_text {
        return Vec::new();
    }
    let before = node.text_of(node.this);
    let Some(quote) = before.find(['"', '\'']) else { return Vec::new() };
    let is_triple = before[quote..].starts_with("\"\"\"") || before[quote..].starts_with("'''");
    let opener = quote + if is_triple { 3 } else { 1 };
    let after = format!("{}XX{}", &before[..opener], &before[opener..]);
    let start = usize::from(ruff_text_size::Ranged::start(&node.this));
    let proposal = Proposal {
        edits: vec![Edit::insert(start + opener, "XX")],
        before: abridge(before),
        after: abridge(&after),
        infection: None,
    };
    vec![if is_plain { node.in_comparison(proposal, &after) } else { proposal }]
}
