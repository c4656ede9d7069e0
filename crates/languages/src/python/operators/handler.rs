//! An `except` clause catches nothing: `except E:` → `except ():`.

use ruff_python_ast::AnyNodeRef;
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::ExceptHandlerExceptHandler(handler) = node.this else { return Vec::new() };
    vec![match &handler.type_ {
        Some(caught) => {
            let before = format!("except {}", node.replace(&**caught, "").before);
            Proposal { before, after: "except ()".into(), ..node.replace(&**caught, "()") }
        }
        None => node.replace(TextRange::at(handler.start(), TextSize::of("except")), "except ()"),
    }]
}
