//! The types of a function's variables, and what a function with no declared type returns.

use std::cell::Cell;
use std::collections::HashMap;

use ruff_python_ast::{Expr, Number, Operator, UnaryOp};

use super::declaration::{Signature, annotated, declarators, spell_type};
use super::index::Definition;
use super::outline::Statement;
use super::role::Role;
use super::shape::{Shape, Types};
use super::tokens::{Token, logical_lines, span};

/// The most assignments that are followed for one function.
const BUDGET: usize = 50;

pub struct Locals<'t, 'a> {
    pub types: Types<'t>,
    /// Parameters and declared variables, by their written types.
    declared: HashMap<&'a str, String>,
    assigned: HashMap<&'a str, Vec<&'t [Token<'a>]>>,
    /// The file's text, and its view as Python.
    texts: (&'a str, &'t str),
    budget: Cell<usize>,
}

impl<'t, 'a> Locals<'t, 'a> {
    pub fn of(
        function: &'t Statement<'a>,
        signature: &Signature<'_, 'a>,
        types: Types<'t>,
        texts: (&'a str, &'t str),
    ) -> Self {
        let parameters =
            signature.parameters.iter().filter_map(|it| Some((it.name?, it.written_type.clone())));
        let mut declared: HashMap<_, _> =
            parameters.filter(|(_, written)| !written.starts_with('*')).collect();
        let mut assigned: HashMap<_, Vec<_>> = HashMap::new();
        for statement in function.own_statements() {
            let variables = match statement.role {
                Role::Declaration => declarators(&statement.tokens),
                _ => annotated(statement).into_iter().collect(),
            };
            declared.extend(variables.into_iter().filter_map(|it| Some((it.name?, it.written_type))));
            if let [name, Token { text: "=", .. }, value @ ..] = &statement.tokens[..] {
                assigned.entry(name.text).or_default().push(value);
            }
        }
        Self { types, declared, assigned, texts, budget: Cell::new(BUDGET) }
    }

    /// `None` for a variable whose type Cython infers.
    pub fn declared(&self, name: &str) -> Option<Shape> {
        self.declared.get(name).map(|written| self.types.shape(written))
    }

    /// The kind of an element of a declared array, pointer or memory view.
    pub fn element(&self, name: &str) -> Option<&'static str> {
        let written = self.declared.get(name)?;
        let element = written.split_once(" [ ").map(|it| it.0).or(written.strip_suffix(" *"))?;
        kind(self.types.shape(element)).filter(|kind| matches!(*kind, "int" | "float" | "bool"))
    }

    /// One of Python's kinds of value, where the expression is sure to have it.
    pub fn kind_of(&self, expression: &[Token]) -> Option<&'static str> {
        self.budget.set(self.budget.get().checked_sub(1)?);
        let range = expression.first().map(|_| span(expression))?;
        let parsed =
            ruff_python_parser::parse_expression(&format!("({})", &self.texts.1[range.clone()])).ok()?;
        self.infer(parsed.expr(), range.start - 1)
    }

    fn infer(&self, expression: &Expr, offset: usize) -> Option<&'static str> {
        let infer = |inner: &Expr| self.infer(inner, offset);
        let global = |name: &str| match self.types.index.definition(name, self.types.file)? {
            Definition::Function(written) | Definition::Variable(written) => kind(self.types.shape(written)),
            _ => None,
        };
        Some(match expression {
            Expr::NoneLiteral(_) => "NoneType",
            Expr::BooleanLiteral(_) | Expr::Compare(_) => "bool",
            Expr::NumberLiteral(number) if matches!(number.value, Number::Int(_)) => "int",
            Expr::NumberLiteral(number) if matches!(number.value, Number::Float(_)) => "float",
            Expr::StringLiteral(_) | Expr::FString(_) => "str",
            Expr::BytesLiteral(_) => "bytes",
            Expr::List(_) | Expr::ListComp(_) => "list",
            Expr::Tuple(_) => "tuple",
            Expr::Dict(_) | Expr::DictComp(_) => "dict",
            Expr::Set(_) | Expr::SetComp(_) => "set",
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => "bool",
            Expr::UnaryOp(unary) => {
                match self.texts.0[offset + usize::from(unary.range.start())..].strip_prefix('<') {
                    Some(cast) => kind(
                        self.types.shape(&spell_type(logical_lines(cast.split('>').next()?).ok()?.first()?)),
                    )?,
                    None => infer(&unary.operand)?,
                }
            }
            Expr::BoolOp(operation) => common(operation.values.iter().map(infer))?,
            Expr::If(choice) => common([infer(&choice.body), infer(&choice.orelse)])?,
            Expr::BinOp(operation) => match (infer(&operation.left), infer(&operation.right)) {
                (Some(sequence @ ("str" | "bytes" | "list" | "tuple")), _) => sequence,
                (Some("int"), Some("int")) if operation.op == Operator::Div => "float",
                (left, right) => common([left, right])?,
            },
            Expr::Name(name) => match (self.declared(&name.id), self.assigned.get(name.id.as_str())) {
                (Some(shape), _) => kind(shape)?,
                (None, Some(values)) => self.kind_of(values.first()?)?,
                (None, None) => global(&name.id)?,
            },
            Expr::Attribute(attribute) => global(&format!(".{}", attribute.attr))?,
            Expr::Subscript(item) if !item.slice.is_slice_expr() => {
                self.element(&item.value.as_name_expr()?.id)?
            }
            Expr::Call(call) => match &*call.func {
                Expr::Name(name) => match name.id.as_str() {
                    "len" | "ord" | "hash" => "int",
                    "isinstance" | "issubclass" | "hasattr" | "callable" | "any" | "all" => "bool",
                    "repr" | "chr" | "format" => "str",
                    "sorted" => "list",
                    "PyBytes_FromStringAndSize" | "PyBytes_FromString" => "bytes",
                    builtin @ ("bool" | "int" | "float" | "str" | "bytes" | "list" | "tuple" | "dict"
                    | "set") => kind(self.types.shape(builtin))?,
                    other => global(other)?,
                },
                Expr::Attribute(method) => match method.attr.as_str() {
                    "decode" => "str",
                    "encode" | "tobytes" => "bytes",
                    "join" | "format" => infer(&method.value)?,
                    other => global(&format!(".{other}"))?,
                },
                _ => return None,
            },
            _ => return None,
        })
    }
}

fn kind(shape: Shape) -> Option<&'static str> {
    if let Shape::Plain(kind) = shape { Some(kind) } else { None }
}

/// The kind that all have, with integers widened to floats.
fn common(kinds: impl IntoIterator<Item = Option<&'static str>>) -> Option<&'static str> {
    kinds.into_iter().reduce(|a, b| match (a?, b?) {
        ("int", "float") | ("float", "int") => Some("float"),
        (a, b) => (a == b).then_some(a),
    })?
}
