//! For a finite type (bool, Enum, Literal, and their unions and optionals), one value is returned as another.
//! Up to 8 values, every pair is tried; up to 64, each value becomes the next. Native functions that return a
//! bool or an enum get these too.

use ruff_python_ast::{Expr, Number, Stmt, StmtClassDef, UnaryOp};

use super::value::{Observed, Value, quoted};
use crate::guard::MOST_VALUES;
pub use crate::guard::{NAME, pairs};
use crate::python::node::last_name;
use crate::python::return_type::{Aliases, MOST_ALIASES_FOLLOWED};

#[derive(Clone, Debug)]
pub enum Part {
    Value(Value),
    /// A class, which may be an enum, with its members if the module's own source gives them.
    Class(String, Vec<Value>),
}

fn booleans() -> [Value; 2] {
    ["False", "True"].map(|code| Value::written(code, "bool"))
}

/// Every value of a function's type, if it is finite: by its annotation, its literals, or what it returned.
pub fn all_values(
    declared: Option<&[Part]>,
    literals: Option<&[Value]>,
    observed: &Observed,
) -> Option<Vec<Value>> {
    let members = |name: &str| Vec::from_iter(observed.members.iter().filter(|it| it.kind == name).cloned());
    let of_part = |part: &Part| match part {
        Part::Value(value) => Some(vec![value.clone()]),
        Part::Class(name, own) => [members(name), own.clone()].into_iter().find(|it| !it.is_empty()),
    };
    let of_seen = |value: &Value| match &*value.kind {
        _ if observed.is_unstable => None,
        "bool" => Some(booleans().to_vec()),
        "NoneType" => Some(vec![value.clone()]),
        name => Some(members(name)).filter(|it| !it.is_empty()),
    };
    let by_annotation = declared.and_then(|parts| parts.iter().map(of_part).collect::<Option<Vec<_>>>());
    let by_literals =
        || literals.map(|all| all.iter().map(|it| of_seen(it).unwrap_or(vec![it.clone()])).collect());
    let by_sight = || observed.values.iter().map(of_seen).collect::<Option<Vec<_>>>();
    let mut all: Vec<Value> = by_annotation.or_else(by_literals).or_else(by_sight)?.concat();
    // Annotations can be wrong.
    all.extend(
        observed
            .values
            .iter()
            .map(|it| (it.form != super::value::Form::Opaque).then(|| it.clone()))
            .collect::<Option<Vec<_>>>()?,
    );
    let mut labels = std::collections::HashSet::new();
    all.retain(|it| labels.insert(it.label.clone()));
    (2..=MOST_VALUES).contains(&all.len()).then_some(all)
}

pub fn literal(expression: &Expr) -> Option<Value> {
    Some(match expression {
        Expr::NoneLiteral(_) => Value::written("None", "NoneType"),
        Expr::BooleanLiteral(it) => booleans()[usize::from(it.value)].clone(),
        Expr::StringLiteral(it) => Value::written(&quoted(it.value.to_str()), "str"),
        Expr::BytesLiteral(it) => Value::written(
            &format!("b{}", quoted(&it.value.bytes().map(char::from).collect::<String>())),
            "bytes",
        ),
        Expr::NumberLiteral(it) => match &it.value {
            Number::Int(number) => Value::written(&number.as_u64()?.to_string(), "int"),
            _ => return None,
        },
        Expr::UnaryOp(it) if it.op == UnaryOp::USub => {
            let size =
                literal(&it.operand).filter(|it| it.kind == "int" && !it.code.starts_with(['0', '-']))?;
            Value::written(&format!("-{}", size.code), "int")
        }
        _ => return None,
    })
}

pub fn parts(annotation: &Expr, aliases: &Aliases) -> Option<Vec<Part>> {
    resolve(annotation, aliases, &mut { MOST_ALIASES_FOLLOWED })
}

fn resolve(annotation: &Expr, aliases: &Aliases, allowance: &mut u32) -> Option<Vec<Part>> {
    let mut union = |all: &[&Expr]| -> Option<Vec<Part>> {
        Some(all.iter().map(|it| resolve(it, aliases, allowance)).collect::<Option<Vec<_>>>()?.concat())
    };
    match annotation {
        Expr::NoneLiteral(_) => Some(vec![Part::Value(literal(annotation)?)]),
        Expr::BinOp(it) => union(&[&it.left, &it.right]),
        Expr::StringLiteral(it) if it.value.len() < crate::MAX_NESTING => {
            union(&[ruff_python_parser::parse_expression(it.value.to_str().trim()).ok()?.expr()])
        }
        Expr::Subscript(generic) => {
            let inner: Vec<&Expr> =
                generic.slice.as_tuple_expr().map_or(vec![&generic.slice], |it| it.iter().collect());
            match last_name(&generic.value)? {
                "Optional" => {
                    Some([union(&inner)?, vec![Part::Value(Value::written("None", "NoneType"))]].concat())
                }
                "Union" => union(&inner),
                "Annotated" | "Final" => union(inner.get(..1)?),
                "TypeGuard" | "TypeIs" => Some(booleans().map(Part::Value).into()),
                "Literal" => inner.into_iter().map(|it| literal(it).map(Part::Value)).collect(),
                _ => None,
            }
        }
        _ => Some(
            match (
                last_name(annotation)?,
                annotation.as_name_expr().and_then(|it| aliases.definition(&it.id)),
            ) {
                (name, Some(Stmt::ClassDef(class))) => vec![Part::Class(name.into(), members(class))],
                (name, Some(_)) => {
                    *allowance = allowance.checked_sub(1)?;
                    resolve(aliases.target(name)?, aliases, allowance)?
                }
                ("bool", None) => booleans().map(Part::Value).into(),
                (name, None) => vec![Part::Class(name.into(), Vec::new())],
            },
        ),
    }
}

fn members(class: &StmtClassDef) -> Vec<Value> {
    let is_enum =
        class.bases().iter().filter_map(last_name).any(|base| matches!(base, "Enum" | "IntEnum" | "StrEnum"));
    let mut values = Vec::new();
    let assignments = class.body.iter().filter(|_| is_enum).filter_map(Stmt::as_assign_stmt);
    // A second name for one value is no member of its own.
    let distinct = assignments.filter(|it| {
        let value = literal(&it.value);
        let is_new = !it.value.is_name_expr() && (value.is_none() || !values.contains(&value));
        values.push(value);
        is_new
    });
    let names = distinct.filter_map(|it| last_name(&it.targets[0])).filter(|name| !name.starts_with('_'));
    names.map(|name| Value::written(&format!("{}.{name}", class.name), &class.name)).collect()
}
