//! A condition on an integer `x`, in Python's syntax and meaning, limited to what a solver can always decide.

use ruff_python_ast::{BoolOp, CmpOp, Expr, Number, Operator, UnaryOp};

const MOST_BYTES: usize = 2000;
const TOO_LARGE: &str = "its numbers are too large; keep them within 64 bits";

/// As in Python, a truth is a number too.
#[derive(Clone, Debug)]
enum Term {
    X,
    Number(i128),
    Sum(Box<[Term; 2]>),
    Times(i128, Box<Term>),
    /// Divisors are positive.
    Floor(Box<Term>, i128),
    Remainder(Box<Term>, i128),
    /// `<`, `<=` or `=`.
    Compare(&'static str, Box<[Term; 2]>),
    And(Vec<Term>),
    Or(Vec<Term>),
    Not(Box<Term>),
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub text: String,
    term: Term,
}

type Parsed<T> = Result<T, String>;

impl Condition {
    pub fn parse(text: &str) -> Parsed<Self> {
        if text.len() > MOST_BYTES {
            return Err(format!("it is longer than the limit of {MOST_BYTES} bytes"));
        }
        let parsed = ruff_python_parser::parse_expression(text.trim())
            .map_err(|error| format!("it is not Python: {}", error.error))?;
        Ok(Self { text: text.trim().into(), term: truth(parsed.expr())? })
    }

    pub fn one_of(values: Vec<i64>) -> Self {
        let is = |&value: &i64| Term::Compare("=", [Term::X, Term::Number(value.into())].into());
        Self { text: format!("x in {values:?}"), term: Term::Or(values.iter().map(is).collect()) }
    }

    /// None if the arithmetic overflows.
    pub fn holds(&self, x: i128) -> Option<bool> {
        Some(self.term.value(x)? != 0)
    }

    /// In SMT-LIB.
    pub fn formula(&self) -> String {
        self.term.formula()
    }
}

/// Where only its truth matters, `and` and `or` can be taken: elsewhere they would give an operand.
fn truth(expression: &Expr) -> Parsed<Term> {
    match expression {
        Expr::BoolOp(it) => {
            let parts = it.values.iter().map(truth).collect::<Parsed<_>>()?;
            Ok(if it.op == BoolOp::And { Term::And(parts) } else { Term::Or(parts) })
        }
        _ => term(expression),
    }
}

fn term(expression: &Expr) -> Parsed<Term> {
    let negated = |term| Term::Times(-1, Box::new(term));
    Ok(match expression {
        Expr::Name(name) if name.id == "x" => Term::X,
        Expr::Name(name) => return Err(format!("it names `{}`, and may name only `x`", name.id)),
        Expr::BooleanLiteral(it) => Term::Number(it.value.into()),
        Expr::NumberLiteral(it) => match &it.value {
            Number::Int(number) => Term::Number(number.as_u64().ok_or(TOO_LARGE)?.into()),
            _ => return Err("it has a number that is not an integer".into()),
        },
        Expr::UnaryOp(it) if it.op == UnaryOp::Not => Term::Not(truth(&it.operand)?.into()),
        Expr::UnaryOp(it) if it.op == UnaryOp::USub => negated(term(&it.operand)?),
        Expr::UnaryOp(it) if it.op == UnaryOp::UAdd => term(&it.operand)?,
        Expr::BinOp(it) => {
            let (left, right) = (term(&it.left)?, term(&it.right)?);
            match (it.op, left.constant()?, right.constant()?) {
                (Operator::Add, ..) => Term::Sum([left, right].into()),
                (Operator::Sub, ..) => Term::Sum([left, negated(right)].into()),
                (Operator::Mult, Some(factor), _) => Term::Times(factor, right.into()),
                (Operator::Mult, _, Some(factor)) => Term::Times(factor, left.into()),
                (Operator::FloorDiv | Operator::Mod, _, Some(0)) => return Err("it divides by zero".into()),
                (Operator::FloorDiv, _, Some(by @ 1..)) => Term::Floor(left.into(), by),
                (Operator::FloorDiv, _, Some(by)) => Term::Floor(negated(left).into(), -by),
                (Operator::Mod, _, Some(by @ 1..)) => Term::Remainder(left.into(), by),
                (Operator::Mod, _, Some(by)) => negated(Term::Remainder(negated(left).into(), -by)),
                (operator, ..) => {
                    return Err(format!(
                        "its `{operator}` is not linear arithmetic with `//` and `%` by constants"
                    ));
                }
            }
        }
        Expr::Compare(it) => {
            let lefts = std::iter::once(&*it.left).chain(&it.comparators);
            Term::And(
                lefts
                    .zip(&it.ops)
                    .zip(&it.comparators)
                    .map(|((left, op), right)| compare(left, *op, right))
                    .collect::<Parsed<_>>()?,
            )
        }
        Expr::BoolOp(it) if it.values.iter().all(Expr::is_compare_expr) => truth(expression)?,
        _ => return Err("it has more than comparisons, `and`, `or`, `not` and linear arithmetic".into()),
    })
}

fn compare(left: &Expr, operator: CmpOp, right: &Expr) -> Parsed<Term> {
    let pair = |sign, a: &Expr, b: &Expr| Ok(Term::Compare(sign, [term(a)?, term(b)?].into()));
    let listed = match right {
        Expr::Tuple(it) => Some(&it.elts[..]),
        Expr::List(it) => Some(&it.elts[..]),
        Expr::Set(it) => Some(&it.elts[..]),
        _ => None,
    };
    match (operator, listed) {
        (CmpOp::Lt, _) => pair("<", left, right),
        (CmpOp::LtE, _) => pair("<=", left, right),
        (CmpOp::Gt, _) => pair("<", right, left),
        (CmpOp::GtE, _) => pair("<=", right, left),
        (CmpOp::Eq, _) => pair("=", left, right),
        (CmpOp::In, Some(all)) => {
            all.iter().map(|it| pair("=", left, it)).collect::<Parsed<_>>().map(Term::Or)
        }
        (CmpOp::NotEq | CmpOp::NotIn, _) => Ok(Term::Not(compare(left, operator.negate(), right)?.into())),
        _ => Err(format!("its `{operator}` is no comparison of integers")),
    }
}

fn numeral(number: i128) -> String {
    if number < 0 { format!("(- {})", number.unsigned_abs()) } else { number.to_string() }
}

impl Term {
    fn parts(&self) -> &[Self] {
        match self {
            Self::X | Self::Number(_) => &[],
            Self::Sum(pair) | Self::Compare(_, pair) => &pair[..],
            Self::Times(_, it) | Self::Floor(it, _) | Self::Remainder(it, _) | Self::Not(it) => {
                std::slice::from_ref(it)
            }
            Self::And(all) | Self::Or(all) => all,
        }
    }

    fn has_x(&self) -> bool {
        matches!(self, Self::X) || self.parts().iter().any(Self::has_x)
    }

    fn constant(&self) -> Parsed<Option<i128>> {
        let value =
            || self.value(0).filter(|it| it.unsigned_abs() <= u64::MAX.into()).ok_or(TOO_LARGE.into());
        (!self.has_x()).then(value).transpose()
    }

    fn value(&self, x: i128) -> Option<i128> {
        let parts = self.parts().iter().map(|part| part.value(x)).collect::<Option<Vec<i128>>>()?;
        match self {
            Self::X => Some(x),
            Self::Number(number) => Some(*number),
            Self::Sum(_) => parts[0].checked_add(parts[1]),
            Self::Times(factor, _) => parts[0].checked_mul(*factor),
            Self::Floor(_, by) => Some(parts[0].div_euclid(*by)),
            Self::Remainder(_, by) => Some(parts[0].rem_euclid(*by)),
            Self::Compare(sign, _) => {
                Some(((parts[0] < parts[1] && *sign != "=") || (parts[0] == parts[1] && *sign != "<")).into())
            }
            Self::And(_) => Some((!parts.contains(&0)).into()),
            Self::Or(_) => Some(parts.iter().any(|&part| part != 0).into()),
            Self::Not(_) => Some((parts[0] == 0).into()),
        }
    }

    fn number(&self) -> String {
        match self {
            Self::X => "x".into(),
            Self::Number(number) => numeral(*number),
            Self::Sum(pair) => format!("(+ {} {})", pair[0].number(), pair[1].number()),
            Self::Times(factor, it) => format!("(* {} {})", numeral(*factor), it.number()),
            Self::Floor(it, by) => format!("(div {} {by})", it.number()),
            Self::Remainder(it, by) => format!("(mod {} {by})", it.number()),
            _ => format!("(ite {} 1 0)", self.formula()),
        }
    }

    fn formula(&self) -> String {
        let all = || Vec::from_iter(self.parts().iter().map(Self::formula)).join(" ");
        match self {
            Self::Compare(sign, pair) => format!("({sign} {} {})", pair[0].number(), pair[1].number()),
            Self::And(_) => format!("(and true {})", all()),
            Self::Or(_) => format!("(or false {})", all()),
            Self::Not(_) => format!("(not {})", all()),
            _ => format!("(distinct 0 {})", self.number()),
        }
    }
}
