//! What a function returns, from its annotation or from what it was seen to return.

use std::collections::HashMap;

use ruff_python_ast::{Expr, Number, Stmt};

use super::node::last_name;

/// Each kind of value, with the bodies' values for it. `worker/probes.py` gets these names in this order.
pub const RETURN_KINDS: &[(&str, &[&str])] = &[
    ("NoneType", &["None"]),
    ("bool", &["False", "True"]),
    ("int", &["0", "1"]),
    ("float", &["0.0", "1.0"]),
    ("complex", &["0j", "1j"]),
    ("str", &["\"\"", "\"A\""]),
    ("bytes", &["b\"\"", "b\"A\""]),
    ("bytearray", &["bytearray()"]),
    ("list", &["[]"]),
    ("tuple", &["()"]),
    ("dict", &["{}"]),
    ("set", &["set()"]),
    ("frozenset", &["frozenset()"]),
    ("iterator", &["iter(())"]),
    ("other", &[]),
];

/// A set of `RETURN_KINDS`, a bit for each.
pub(super) type Kinds = u32;

pub(super) const NONE: Kinds = 1;
pub(super) const OTHER: Kinds = 1 << (RETURN_KINDS.len() - 1);

/// Aliases can name themselves, and can double in size at each step.
pub(super) const MOST_ALIASES_FOLLOWED: u32 = 64;

fn kind(name: &str) -> Kinds {
    RETURN_KINDS.iter().position(|(known, _)| *known == name).map_or(OTHER, |index| 1 << index)
}

/// The values to return. `declared` may hold `OTHER` for what the annotation leaves open.
pub(super) fn values(declared: Kinds, seen: Kinds) -> Vec<&'static str> {
    // A function that returns many kinds passes on what it is given, and has no type of its own.
    let is_generic = seen & OTHER != 0 || (seen & !NONE).count_ones() > 2;
    let open = if seen == 0 || is_generic { NONE } else { seen };
    let kinds = if declared & OTHER == 0 { declared } else { declared | open };
    let chosen = RETURN_KINDS.iter().enumerate().filter(|(index, _)| kinds & (1 << index) != 0);
    chosen.flat_map(|(_, (_, values))| values.iter().copied()).collect()
}

/// The module's own names for types.
pub(super) struct Aliases<'a>(HashMap<&'a str, (&'a Stmt, Option<&'a Expr>)>);

impl<'a> Aliases<'a> {
    pub fn of(module: &'a [Stmt]) -> Self {
        let alias = |statement: &'a Stmt| match statement {
            Stmt::Assign(it) => Some((last_name(&it.targets[0])?, Some(&*it.value))),
            Stmt::AnnAssign(it) => Some((last_name(&it.target)?, it.value.as_deref())),
            Stmt::TypeAlias(it) => Some((last_name(&it.name)?, Some(&*it.value))),
            Stmt::ClassDef(it) => Some((it.name.as_str(), None)),
            _ => None,
        };
        Self(module.iter().filter_map(|it| alias(it).map(|(name, target)| (name, (it, target)))).collect())
    }

    pub fn definition(&self, name: &str) -> Option<&'a Stmt> {
        Some(self.0.get(name)?.0)
    }

    pub fn target(&self, name: &str) -> Option<&'a Expr> {
        self.0.get(name)?.1
    }

    pub fn resolve(&self, annotation: &Expr) -> Kinds {
        self.kinds(annotation, &mut { MOST_ALIASES_FOLLOWED })
    }

    fn kinds(&self, annotation: &Expr, allowance: &mut u32) -> Kinds {
        match annotation {
            Expr::NoneLiteral(_) => NONE,
            Expr::BinOp(union) => self.kinds(&union.left, allowance) | self.kinds(&union.right, allowance),
            Expr::StringLiteral(quoted) if quoted.value.len() < crate::MAX_NESTING => {
                let parsed = ruff_python_parser::parse_expression(quoted.value.to_str().trim());
                parsed.map_or(OTHER, |parsed| self.kinds(parsed.expr(), allowance))
            }
            Expr::Call(call) if last_name(&call.func) == Some("NewType") => {
                call.arguments.args.get(1).map_or(OTHER, |base| self.kinds(base, allowance))
            }
            Expr::Subscript(generic) => {
                let parts = generic
                    .slice
                    .as_tuple_expr()
                    .map_or(std::slice::from_ref(&*generic.slice), |it| &it.elts);
                let mut union =
                    |parts: &[Expr]| parts.iter().fold(0, |all, it| all | self.kinds(it, allowance));
                match last_name(&generic.value) {
                    _ if parts.is_empty() => kind("tuple"),
                    Some("Optional") => NONE | union(parts),
                    Some("Union") => union(parts),
                    Some("Annotated" | "Final") => union(&parts[..1]),
                    Some("Literal") => parts.iter().fold(0, |all, it| all | literal_kind(it)),
                    _ => self.kinds(&generic.value, allowance),
                }
            }
            Expr::Name(name) if self.0.contains_key(name.id.as_str()) => {
                let Some(target) = self.target(&name.id).filter(|_| *allowance > 0) else { return OTHER };
                *allowance -= 1;
                self.kinds(target, allowance)
            }
            _ => kind(match last_name(annotation).unwrap_or_default() {
                "TypeGuard" | "TypeIs" => "bool",
                "Text" | "LiteralString" => "str",
                "List" | "Sequence" | "MutableSequence" | "Iterable" | "Collection" => "list",
                "Tuple" => "tuple",
                "Dict" | "Mapping" | "MutableMapping" => "dict",
                "Set" | "AbstractSet" | "MutableSet" => "set",
                "FrozenSet" => "frozenset",
                "Iterator" | "Generator" => "iterator",
                name => name,
            }),
        }
    }
}

fn literal_kind(value: &Expr) -> Kinds {
    match value {
        Expr::NoneLiteral(_) => NONE,
        Expr::BooleanLiteral(_) => kind("bool"),
        Expr::StringLiteral(_) => kind("str"),
        Expr::BytesLiteral(_) => kind("bytes"),
        Expr::NumberLiteral(number) if matches!(number.value, Number::Int(_)) => kind("int"),
        Expr::UnaryOp(signed) => literal_kind(&signed.operand),
        _ => OTHER,
    }
}
