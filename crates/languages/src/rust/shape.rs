use std::collections::HashMap;

use tree_sitter::Node;

use super::syntax::{Text, field_parts, parts};

/// A type as it is written, without lifetimes.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Named {
        path: String,
        arguments: Vec<Shape>,
    },
    Reference {
        mutable: bool,
        target: Box<Shape>,
    },
    Pointer {
        mutable: bool,
        target: Box<Shape>,
    },
    Tuple(Vec<Shape>),
    Array(Box<Shape>),
    Slice,
    /// `impl Trait`, by the name of its first trait.
    Opaque(String),
    /// `dyn Trait`, likewise.
    Dynamic(String),
    Never,
    Other,
}

impl Shape {
    pub fn read(text: Text, node: Node) -> Self {
        let inner =
            |field| Box::new(node.child_by_field_name(field).map_or(Self::Other, |n| Self::read(text, n)));
        let mutable = || parts(node).iter().any(|part| part.kind() == "mutable_specifier");
        match node.kind() {
            "primitive_type" | "type_identifier" | "scoped_type_identifier" => {
                Self::Named { path: text.of(node).to_owned(), arguments: Vec::new() }
            }
            "generic_type" => {
                let arguments = field_parts(node, "type_arguments").into_iter();
                let arguments = arguments.filter(|argument| argument.kind() != "lifetime");
                Self::Named {
                    path: text.field(node, "type").to_owned(),
                    arguments: arguments.map(|argument| Self::read(text, argument)).collect(),
                }
            }
            "reference_type" => Self::Reference { mutable: mutable(), target: inner("type") },
            "pointer_type" => Self::Pointer { mutable: mutable(), target: inner("type") },
            "unit_type" => Self::Tuple(Vec::new()),
            "tuple_type" => match parts(node)[..] {
                [only] if !text.of(node).trim_end_matches(')').trim_end().ends_with(',') => {
                    Self::read(text, only)
                }
                ref elements => Self::Tuple(elements.iter().map(|&part| Self::read(text, part)).collect()),
            },
            "array_type" if node.child_by_field_name("length").is_some() => Self::Array(inner("element")),
            "array_type" => Self::Slice,
            "abstract_type" => Self::Opaque(inner("trait").name().to_owned()),
            "dynamic_type" => Self::Dynamic(inner("trait").name().to_owned()),
            "bounded_type" => parts(node).first().map_or(Self::Other, |&first| Self::read(text, first)),
            "never_type" => Self::Never,
            _ => Self::Other,
        }
    }

    /// The last segment of a named type's path, through references.
    pub fn name(&self) -> &str {
        match self {
            Self::Named { path, .. } => path.rsplit("::").next().unwrap_or(path).trim(),
            Self::Reference { target, .. } => target.name(),
            _ => "",
        }
    }

    /// Puts types in the place of generic parameters, of `Self`, or of `Self::Item`.
    pub fn substitute(&self, bindings: &HashMap<String, Shape>) -> Self {
        let all = |shapes: &[Self]| shapes.iter().map(|shape| shape.substitute(bindings)).collect();
        let one = |shape: &Self| Box::new(shape.substitute(bindings));
        match self {
            Self::Named { path, .. } if bindings.contains_key(path) => bindings[path].clone(),
            Self::Named { path, arguments } => Self::Named { path: path.clone(), arguments: all(arguments) },
            Self::Reference { mutable, target } => Self::Reference { mutable: *mutable, target: one(target) },
            Self::Pointer { mutable, target } => Self::Pointer { mutable: *mutable, target: one(target) },
            Self::Tuple(elements) => Self::Tuple(all(elements)),
            Self::Array(element) => Self::Array(one(element)),
            _ => self.clone(),
        }
    }
}
