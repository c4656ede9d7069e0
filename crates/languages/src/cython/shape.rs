//! What a written type is, and its constants.

use std::sync::LazyLock;

use regex::Regex;

use super::index::{Definition, Index};
use crate::python::RETURN_KINDS;

/// Ends chains of aliases, and structs that hold themselves.
const DEEPEST: usize = 6;

static INTEGER: LazyLock<Regex> = LazyLock::new(|| {
    let names = r"u?(?:int|long|short|byte|char)\w*|s?size_t|Py_s?size_t|Py_hash_t|ptrdiff_t|off_t|time_t|(?:un)?signed";
    Regex::new(&format!(r"^(?:npy_)?(?:{names})$")).expect("the pattern is valid")
});

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Void,
    /// One of Python's [`RETURN_KINDS`], or a C type that is written with the same constants.
    Plain(&'static str),
    /// An extension type or a memory view: whatever takes `None` and has no other constant.
    Object,
    /// `object`, or no type at all.
    Open,
    /// By its constants.
    Listed(Vec<String>),
    /// A type from outside the project, as written.
    Unknown(String),
}

#[derive(Clone, Copy)]
pub struct Types<'a> {
    pub index: &'a Index,
    pub file: &'a str,
}

impl Types<'_> {
    /// `written` has spaces between its tokens.
    pub fn shape(self, written: &str) -> Shape {
        self.resolve(written, 0)
    }

    /// Every value of a `bint` or an enum.
    pub fn finite_values(self, written: &str) -> Option<Vec<String>> {
        let (module, name) = written.rsplit_once(" . ").unwrap_or(("", written));
        let prefix = if module.is_empty() { String::new() } else { format!("{}.", compact(module)) };
        match self.index.definition(name, self.file) {
            Some(Definition::Enum(members)) => {
                Some(members.iter().map(|it| format!("{prefix}{name}.{it}")).collect())
            }
            _ if self.shape(written) == Shape::Plain("bool") => Some(vec!["False".into(), "True".into()]),
            _ => None,
        }
    }

    fn resolve(self, written: &str, depth: usize) -> Shape {
        let listed = |values: &[&str]| Shape::Listed(values.iter().map(|&value| value.to_owned()).collect());
        let written = written.trim().trim_matches(['"', '\'']).trim_end_matches(['&', ' ']);
        let (base, arguments) = written.split_once(" [ ").unwrap_or((written, ""));
        let name = base.rsplit(' ').next().unwrap_or_default();
        match name {
            _ if depth > DEEPEST => Shape::Unknown(written.to_owned()),
            _ if written.ends_with("char *") => Shape::Plain("bytes"),
            _ if written.ends_with('*') => listed(&["NULL"]),
            _ if written.starts_with("( ") => {
                let elements =
                    written[1..].trim_end_matches(')').split(',').filter(|part| !part.trim().is_empty());
                self.aggregate("", elements, depth)
            }
            _ if arguments.contains(':') || name == "ndarray" => Shape::Object,
            "None" if written.contains('|') => Shape::Object,
            "" | "object" | "Any" => Shape::Open,
            "void" | "None" => Shape::Void,
            "bint" | "npy_bool" => Shape::Plain("bool"),
            "unicode" | "basestring" => Shape::Plain("str"),
            "string" => Shape::Plain("bytes"),
            "char" if base == "char" && arguments.is_empty() => listed(&["0", "c'A'"]),
            "Py_UCS4" | "Py_UNICODE" => listed(&["0", "u'A'"]),
            _ if let Some(definition) = self.index.definition(name, self.file)
                && let Some(shape) = self.defined(definition, written, depth) =>
            {
                shape
            }
            _ if arguments.starts_with(|first: char| first.is_ascii_digit()) => {
                Shape::Unknown(written.to_owned())
            }
            _ if let Some(kind) =
                RETURN_KINDS.iter().find(|kind| kind.0 == name.to_lowercase() && name != "set") =>
            {
                Shape::Plain(kind.0)
            }
            "set" if arguments.is_empty() => Shape::Plain("set"),
            _ if name.trim_start_matches("npy_").starts_with("float")
                || name.trim_end_matches("_t").ends_with("double") =>
            {
                Shape::Plain("float")
            }
            _ if INTEGER.is_match(name) => Shape::Plain("int"),
            _ => Shape::Unknown(written.to_owned()),
        }
    }

    fn defined(self, definition: &Definition, written: &str, depth: usize) -> Option<Shape> {
        Some(match definition {
            Definition::Alias(target) | Definition::Fused(target) => self.resolve(target, depth + 1),
            Definition::Struct(fields) => self.aggregate(written, fields.iter().map(String::as_str), depth),
            Definition::Enum(members) => Shape::Listed(
                (0..members.len().clamp(1, 2))
                    .map(|rank| match members.get(rank) {
                        Some(member) => format!("{}.{member}", compact(written)),
                        None => format!("<{}>0", compact(written)),
                    })
                    .collect(),
            ),
            Definition::Class => Shape::Object,
            Definition::Function(_) | Definition::Variable(_) => return None,
        })
    }

    /// A struct, or with no name a tuple, whose every field is zero.
    fn aggregate<'f>(self, name: &str, fields: impl Iterator<Item = &'f str>, depth: usize) -> Shape {
        let zero = |field: &str| match self.resolve(field, depth + DEEPEST / 3) {
            _ if field.ends_with('*') => "NULL".to_owned(),
            Shape::Unknown(_) => "0".to_owned(),
            shape => shape.values().swap_remove(0).swap_remove(0),
        };
        Shape::Listed(vec![format!("{}({})", compact(name), fields.map(zero).collect::<Vec<_>>().join(", "))])
    }
}

impl Shape {
    /// Each constant, in the ways in which it might have to be written. There is always one.
    pub fn values(&self) -> Vec<Vec<String>> {
        match self {
            Self::Plain(kind)
                if let Some((_, values @ [_, ..])) = RETURN_KINDS.iter().find(|known| known.0 == *kind) =>
            {
                values.iter().map(|&value| vec![value.to_owned()]).collect()
            }
            // Only a scoped enum's members are sure to be reached through its name.
            Self::Listed(values) => {
                let bare = |value: &str| {
                    value.rsplit_once('.').filter(|_| !value.contains('(')).map(|it| it.1.to_owned())
                };
                values
                    .iter()
                    .map(|value| std::iter::once(value.clone()).chain(bare(value)).collect())
                    .collect()
            }
            Self::Unknown(written) if written.contains('[') => {
                vec![vec![format!("{}()", compact(written)), "None".into()]]
            }
            Self::Unknown(written) => {
                vec![vec!["None".into(), "0".into(), "NULL".into(), format!("{}()", compact(written))]]
            }
            _ => vec![vec!["None".into()]],
        }
    }
}

/// Keeps only the spaces between words.
pub fn compact(written: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    written.split(' ').fold(String::new(), |all, token| {
        let space = if all.ends_with(is_word) && token.starts_with(is_word) { " " } else { "" };
        all + space + token
    })
}
