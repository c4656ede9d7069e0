//! A decorator is removed.

use ruff_python_ast::token::TokenKind;
use ruff_text_size::{Ranged, TextRange};

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    if !node.this.is_decorator() {
        return Vec::new();
    }
    let starts_line = |kind: TokenKind| {
        matches!(kind, TokenKind::At | TokenKind::Def | TokenKind::Async | TokenKind::Class)
    };
    let next = node.tokens.after(node.this.end()).iter().find(|token| starts_line(token.kind()));
    Vec::from_iter(next.map(|next| Proposal {
        before: node.replace(node.this, "").before,
        ..node.replace(TextRange::new(node.this.start(), next.start()), "")
    }))
}
