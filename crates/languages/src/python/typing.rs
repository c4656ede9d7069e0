//! Tells types from values where no annotation does, by what a module imports from `typing`.

use std::collections::HashSet;

use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::{Expr, Operator, Stmt};

use super::node::last_name;

const MODULES: [&str; 3] = ["typing", "typing_extensions", "collections.abc"];
const BUILT_IN_TYPES: [&str; 13] = [
    "bool",
    "bytearray",
    "bytes",
    "complex",
    "dict",
    "float",
    "frozenset",
    "int",
    "list",
    "set",
    "str",
    "tuple",
    "type",
];

/// The names that a module has for those modules, and for things in them.
#[derive(Default)]
pub(crate) struct Typing<'a> {
    modules: HashSet<&'a str>,
    members: HashSet<&'a str>,
    /// The built-in types whose names the module has not given to something else.
    built_in: HashSet<&'a str>,
    /// The module's own classes that take type arguments.
    generic: HashSet<&'a str>,
    /// What it imports under `if TYPE_CHECKING:`.
    unloaded: HashSet<&'a str>,
}

impl<'a> StatementVisitor<'a> for Typing<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Import(it) => {
                let names = it.names.iter().filter(|it| MODULES.contains(&it.name.as_str()));
                self.modules.extend(names.map(|it| it.asname.as_ref().unwrap_or(&it.name).as_str()));
            }
            Stmt::ImportFrom(it) if it.module.as_ref().is_some_and(|it| MODULES.contains(&it.as_str())) => {
                self.members
                    .extend(it.names.iter().map(|it| it.asname.as_ref().unwrap_or(&it.name).as_str()));
            }
            Stmt::Assign(it) => {
                for name in it.targets.iter().filter_map(Expr::as_name_expr) {
                    self.built_in.remove(name.id.as_str());
                }
            }
            Stmt::ClassDef(it)
                if it.type_params.is_some()
                    || it.bases().iter().any(|it| it.is_subscript_expr() && self.is_type(it)) =>
            {
                self.generic.insert(&it.name);
            }
            Stmt::If(it) if last_name(&it.test) == Some("TYPE_CHECKING") => {
                let imports = it.body.iter().filter_map(Stmt::as_import_from_stmt).flat_map(|it| &it.names);
                self.unloaded.extend(imports.map(|it| it.asname.as_ref().unwrap_or(&it.name).as_str()));
                walk_stmt(self, statement);
            }
            Stmt::FunctionDef(_) | Stmt::ClassDef(_) => {}
            _ => walk_stmt(self, statement),
        }
    }
}

impl<'a> Typing<'a> {
    pub fn of(module: &'a [Stmt]) -> Self {
        let mut typing = Self { built_in: BUILT_IN_TYPES.into(), ..Self::default() };
        typing.visit_body(module);
        typing
    }

    /// Whether what follows it in square brackets is a type, wherever it stands. A function may well have a
    /// variable called `dict`.
    pub fn is_generic(&self, expression: &Expr) -> bool {
        match expression {
            Expr::Name(it) => self.members.contains(it.id.as_str()) || self.generic.contains(it.id.as_str()),
            Expr::Attribute(_) => self.is_type(expression),
            _ => false,
        }
    }

    pub fn is_for_type_checkers(&self, name: &str) -> bool {
        self.unloaded.contains(name)
    }

    /// Whether an expression outside functions can only be a type.
    pub fn is_type(&self, expression: &Expr) -> bool {
        match expression {
            Expr::Name(it) => self.members.contains(it.id.as_str()) || self.built_in.contains(it.id.as_str()),
            Expr::Attribute(it) => {
                it.value.as_name_expr().is_some_and(|it| self.modules.contains(it.id.as_str()))
            }
            Expr::Subscript(it) => self.is_type(&it.value),
            Expr::BinOp(it) if it.op == Operator::BitOr => {
                [&it.left, &it.right].iter().any(|it| it.is_none_literal_expr() || self.is_type(it))
            }
            _ => false,
        }
    }
}
