//! The `body` operator: a function's whole body gives way to a constant of its return type.

use std::collections::HashMap;
use std::sync::LazyLock;

use model::{Class, Edit, Tag};
use regex::Regex;
use tree_sitter::Node;

use super::index::{Index, type_of};
use super::shape::Shape;
use super::syntax::{Text, compact, field_parts, parts};
use super::values::{Dialect, Values};
use crate::woven::{Draft, Home, Spelling};

/// A literal, perhaps in `Ok` or `Some` or made into a `String`, in code that has no white space.
static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    let literal =
        r#"-?\d[\w]*(?:\.\d[\w]*)?|true|false|None|\(\)|[bc]?"(?:[^"\\]|\\.)*"|b?'(?:[^'\\]|\\.)+'"#;
    let owned = r"(?:\.(?:to_string|to_owned|into)\(\))?";
    Regex::new(&format!(r"^(?:return)?(?:(?:Ok|Some|String::from)\()*(?:{literal})?{owned}\)*;?$"))
        .expect("the pattern is valid")
});

pub struct Bodies<'a> {
    pub text: Text<'a>,
    pub index: &'a Index,
    /// What `Self` and its associated types stand for.
    pub bindings: &'a HashMap<String, Shape>,
    pub function: Node<'a>,
    pub is_const: bool,
}

/// A function's statements, after any inner attributes.
pub fn statements(function: Node) -> Vec<Node> {
    field_parts(function, "body")
        .into_iter()
        .skip_while(|part| part.kind() == "inner_attribute_item")
        .collect()
}

impl Bodies<'_> {
    /// Gives the function its class if that needs no test, and its mutants if they are `wanted`.
    pub fn propose(&self, draft: &mut Draft, home: Home, wanted: bool) -> Vec<usize> {
        let routine = home.routine.expect("a body belongs to a function");
        let statements = statements(self.function);
        let span = statements.first().zip(statements.last());
        let span = span.map_or(0..0, |(first, last)| first.start_byte()..last.end_byte());
        let original = compact(&self.text.text[span.clone()]);
        let returned = self.function.child_by_field_name("return_type");
        let shape = returned.map_or(Shape::Tuple(Vec::new()), |node| Shape::read(self.text, node));
        let (mut values, is_opaque) = self.values(&shape.substitute(self.bindings), &draft.source.file);
        let function = &mut draft.routines[routine].function;
        let is_original = |value: &String| compact(value) == original;
        if LITERAL.is_match(&original) || values.iter().flatten().any(is_original) {
            function.class = Some(Class::Trivial);
            return Vec::new();
        }
        // A hand-written `default` is, or mostly calls, one of these two: the mutant would call itself.
        if matches!(self.text.field(self.function, "name"), "default" | "new") {
            values.iter_mut().for_each(|spellings| {
                let first = spellings[0].clone();
                spellings.retain(|value| {
                    *value == first
                        || !(value.trim_start_matches("Ok(").starts_with("Default")
                            || value.trim_end_matches(')').ends_with("::new("))
                });
            });
        }
        if values.is_empty() {
            let written = returned.map_or("", |node| self.text.of(node));
            function.unclass(format!("no constant of its return type `{written}` is known"));
        }
        let is_raw_object =
            matches!(&shape, Shape::Pointer { mutable: true, target } if target.name() == "PyObject");
        let mut added = Vec::new();
        for (rank, spellings) in values.into_iter().enumerate().filter(|_| wanted) {
            let spell = |value: String| Spelling {
                description: if value == "()" {
                    "body → empty".into()
                } else {
                    format!("body → `{value}`")
                },
                edits: vec![Edit::replace(span.clone(), if value == "()" { "" } else { &value })],
            };
            let spellings = spellings.into_iter().map(spell).collect();
            added.push(draft.add_body(home, spellings, !self.is_const && !is_opaque));
            if is_raw_object && rank == 0 {
                draft.candidates[added[0]].mutant.tags.push(Tag::AlwaysRaises);
            }
        }
        added
    }

    /// Each value's spellings, and whether the type holds an `impl Trait`.
    fn values(&self, shape: &Shape, file: &str) -> (Vec<Vec<String>>, bool) {
        let token = self.python_token();
        let mut all: Vec<Vec<String>> = Vec::new();
        let mut is_opaque = false;
        for dialect in Dialect::ALL {
            let values = Values::new(self.index, file, dialect, token.as_deref());
            for (rank, value) in values.of(shape).into_iter().enumerate() {
                if all.iter().flatten().any(|known| *known == value) {
                    continue;
                }
                match all.get_mut(rank) {
                    Some(spellings) => spellings.push(value),
                    None => all.push(vec![value]),
                }
            }
            is_opaque |= values.is_opaque.get();
        }
        let written = self.function.child_by_field_name("return_type");
        (all, is_opaque || written.is_some_and(holds_opaque_type))
    }

    fn python_token(&self) -> Option<String> {
        let parameters = field_parts(self.function, "parameters").into_iter();
        let tokens = parameters.filter(|parameter| parameter.kind() == "parameter").filter_map(|parameter| {
            let pattern =
                parameter.child_by_field_name("pattern").filter(|name| name.kind() == "identifier")?;
            let name = self.text.of(pattern);
            match type_of(self.text, parameter).name() {
                "Python" => Some((0, name.to_owned())),
                "Bound" | "Borrowed" | "PyRef" | "PyRefMut" => Some((1, format!("{name}.py()"))),
                _ => None,
            }
        });
        tokens.min_by_key(|token| token.0).map(|token| token.1)
    }
}

fn holds_opaque_type(node: Node) -> bool {
    node.kind() == "abstract_type" || parts(node).into_iter().any(holds_opaque_type)
}
