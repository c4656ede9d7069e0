//! A call of a function or method → its opposite: `min` ↔ `max`, `any` ↔ `all`, `lstrip` ↔ `rstrip`,
//! `lower` ↔ `upper`, `startswith` ↔ `endswith`, `find` ↔ `rfind`, `ljust` ↔ `rjust`, `partition` ↔
//! `rpartition`, `removeprefix` ↔ `removesuffix`, `floor` ↔ `ceil`, and `split` ↔ `rsplit` with a limit.

use ruff_python_ast::{AnyNodeRef, Expr};

use crate::python::node::{Node, Proposal};

const FUNCTIONS: &[[&str; 2]] = &[["min", "max"], ["any", "all"]];
const METHODS: &[[&str; 2]] = &[
    ["min", "max"],
    ["lstrip", "rstrip"],
    ["lower", "upper"],
    ["startswith", "endswith"],
    ["find", "rfind"],
    ["ljust", "rjust"],
    ["partition", "rpartition"],
    ["removeprefix", "removesuffix"],
    ["floor", "ceil"],
    ["split", "rsplit"],
];

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::ExprCall(call) = node.this else { return Vec::new() };
    let (pairs, name) = match &*call.func {
        Expr::Name(name) => (FUNCTIONS, name.range),
        Expr::Attribute(attribute) => (METHODS, attribute.attr.range),
        _ => return Vec::new(),
    };
    let before = node.text_of(name);
    if before.ends_with("split") && call.arguments.len() < 2 {
        return Vec::new();
    }
    (pairs.iter().filter(|pair| pair.contains(&before)))
        .map(|pair| node.replace(name, pair[usize::from(pair[0] == before)]))
        .collect()
}
