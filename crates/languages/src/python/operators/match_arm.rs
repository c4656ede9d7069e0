//! A `case` with no guard never matches: `case p:` → `case p if False:`.

use model::Edit;
use ruff_python_ast::AnyNodeRef;
use ruff_python_ast::token::TokenKind;
use ruff_text_size::Ranged;

use crate::python::node::{Node, Proposal, abridge};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::MatchCase(case) = node.this else { return Vec::new() };
    let colon = node.tokens.after(case.pattern.end()).iter().find(|token| token.kind() == TokenKind::Colon);
    let (None, Some(colon)) = (&case.guard, colon) else { return Vec::new() };
    let before = format!("case {}", abridge(node.text_of(&case.pattern)));
    let edits = vec![Edit::insert(colon.start().into(), " if False")];
    vec![Proposal { edits, after: format!("{before} if False"), before, infection: None }]
}
