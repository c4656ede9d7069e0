//! `output-guard`: the body runs in a closure, and a `match` returns one of its values as another.

use std::collections::HashMap;

use model::Edit;
use tree_sitter::Node;

use super::bodies::statements;
use super::index::{Fields, Form, Index};
use super::shape::Shape;
use super::syntax::Text;
use crate::woven::{Draft, Home, Results};

/// Ends chains of aliases.
const DEEPEST: usize = 6;

/// The closure that a function's statements are put in.
pub struct Closure {
    pub written_type: String,
    pub end: usize,
}

pub fn propose(
    draft: &mut Draft,
    home: Home,
    (text, function): (Text, Node),
    index: &Index,
    bindings: &HashMap<String, Shape>,
) -> Option<Results<Closure>> {
    let (returned, statements) = (function.child_by_field_name("return_type")?, statements(function));
    let (start, end) = (statements.first()?.start_byte(), statements.last()?.end_byte());
    let shape = Shape::read(text, returned).substitute(bindings);
    let values = values(&shape, index, &draft.source.file, DEEPEST)?;
    let closure = Closure { written_type: text.of(returned).to_owned(), end };
    Some(Results::propose(draft, home, (closure, &values), |closure, from, to| {
        vec![
            Edit::insert(start, format!("match (|| -> {} {{ ", closure.written_type)),
            Edit::insert(end, format!(" }})() {{ {from} => {to}, other => other }}")),
        ]
    }))
}

/// Every value of a type, as code that is a pattern too. Errors are left as they are.
fn values(shape: &Shape, index: &Index, file: &str, depth: usize) -> Option<Vec<String>> {
    let Shape::Named { path, arguments } = shape else { return None };
    let inside = |wrapper: &str| {
        let inner = values(arguments.first()?, index, file, depth.checked_sub(1)?)?;
        Some(Vec::from_iter(inner.iter().map(|value| format!("{wrapper}({value})"))))
    };
    match shape.name() {
        "bool" => Some(vec!["false".into(), "true".into()]),
        "Option" => Some([vec!["None".into()], inside("Some")?].concat()),
        name if name.ends_with("Result") && !arguments.is_empty() => inside("Ok"),
        name => match &index.definition(name, file)?.form {
            Form::Alias(target) => values(target, index, file, depth.checked_sub(1)?),
            Form::Enum(variants) => variants
                .iter()
                .map(|(name, fields)| matches!(fields, Fields::Unit).then(|| format!("{path}::{name}")))
                .collect(),
            Form::Struct { .. } => None,
        },
    }
}
