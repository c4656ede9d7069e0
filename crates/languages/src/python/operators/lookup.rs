//! The boundary of an ORM lookup moves: `__lt` ↔ `__lte`, `__gt` ↔ `__gte`.

use ruff_python_ast::AnyNodeRef;

use crate::python::node::{Node, Proposal};

const PAIRS: [[&str; 2]; 2] = [["lt", "lte"], ["gt", "gte"]];

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::ExprCall(call) = node.this else { return Vec::new() };
    let names = call.arguments.keywords.iter().filter_map(|keyword| keyword.arg.as_ref());
    names
        .filter_map(|name| {
            let (field, lookup) = name.rsplit_once("__")?;
            let pair = PAIRS.iter().find(|pair| pair.contains(&lookup))?;
            let after = format!("{field}__{}", pair[usize::from(pair[0] == lookup)]);
            call.arguments.find_keyword(&after).is_none().then(|| node.replace(name, &after))
        })
        .collect()
}
