//! Evaluates an expression with unknown values.

use std::collections::BTreeMap;

use ruff_python_ast::comparable::ComparableExpr;
use ruff_python_ast::{AnyNodeRef, BoolOp, CmpOp, Expr, ExprCall, Number, Operator, UnaryOp};

use crate::scope::{Names, name_of, nodes};
use crate::terms::{Script, Sort, Value};

pub const BUILT_INS: [&str; 10] =
    ["len", "int", "ord", "bool", "isinstance", "abs", "min", "max", "range", "enumerate"];

/// How a run has left its block.
#[derive(Clone, Copy)]
pub enum Exit {
    Running,
    Returned,
    Raised,
    Broke,
    Continued,
}

impl Exit {
    pub fn value(self) -> Value {
        Value::new(Sort::Int, self as u8)
    }
}

#[derive(Clone)]
pub struct State {
    pub world: Value,
    /// The variables that only this function can see, and those of them that are certain to have a value.
    pub variables: BTreeMap<String, Value>,
    pub bound: Names,
    pub exit: Value,
    pub result: Value,
}

impl State {
    pub fn has(&self, exit: Exit) -> String {
        format!("(= {} {})", self.exit.term, exit as u8)
    }
}

pub struct Evaluator {
    pub script: Script,
    pub state: State,
    /// Those that the module leaves as they are.
    pub built_ins: Names,
    /// What stands for the values of variables that have none yet.
    pub empty: Vec<Value>,
    /// Inside a `try` or a `with`, code that goes on after an exception sees the variables as they were.
    pub is_guarded: bool,
}

impl Evaluator {
    pub fn event(&mut self, label: &str, operands: &[Value], sort: Sort) -> Value {
        let seen = operands.iter().chain(self.state.variables.values().filter(|_| self.is_guarded));
        let joined =
            seen.fold(self.script.named("").term, |rest, it| format!("(pair {} {rest})", it.boxed()));
        let next = format!("(next {} {} {joined})", self.script.label(label), self.state.world.term);
        self.state.world = self.script.define(Sort::World, &next);
        Value::new(sort, format!("({sort:?}.of {})", self.state.world.term))
    }

    /// Any other code: it does the same wherever it has the same text and the same variables.
    pub fn opaque(&mut self, node: AnyNodeRef, text: &str) -> Value {
        let names = Vec::from_iter(nodes(node).into_iter().filter_map(name_of));
        let read = self.state.variables.iter().filter(|(name, _)| names.contains(&name.as_str()));
        self.event(text, &Vec::from_iter(read.map(|(_, it)| it.clone())), Sort::Object)
    }

    /// The state stays as it is where the test holds.
    pub fn keep_if(&mut self, test: &str, otherwise: &State) {
        let (script, state) = (&mut self.script, &mut self.state);
        state.world = script.choice(test, &state.world, &otherwise.world);
        for (name, value) in &mut state.variables {
            *value = script.choice(test, value, &otherwise.variables[name]);
        }
        state.bound.retain(|it| otherwise.bound.contains(it));
        state.exit = script.choice(test, &state.exit, &otherwise.exit);
        state.result = script.choice(test, &state.result, &otherwise.result);
    }

    /// As a condition, in which no operand is asked for its truth twice.
    pub fn truth(&mut self, node: &Expr) -> String {
        match node {
            Expr::UnaryOp(it) if it.op == UnaryOp::Not => format!("(not {})", self.truth(&it.operand)),
            Expr::BoolOp(it) => self.truth_of_all(it.op, &it.values),
            Expr::NoneLiteral(_) => false.to_string(),
            Expr::StringLiteral(it) => (!it.value.is_empty()).to_string(),
            _ => {
                let value = self.value(node);
                self.truth_of(&value)
            }
        }
    }

    fn truth_of_all(&mut self, operator: BoolOp, operands: &[Expr]) -> String {
        let test = self.truth(&operands[0]);
        if operands.len() == 1 {
            return test;
        }
        let before = self.state.clone();
        let later = self.truth_of_all(operator, &operands[1..]);
        self.keep_if(&goes_on(operator, &test), &before);
        self.script.define(Sort::Bool, &format!("({} {test} {later})", operator.as_str())).term
    }

    fn truth_of(&mut self, value: &Value) -> String {
        match value.sort {
            Sort::Bool => value.term.clone(),
            Sort::Int => format!("(distinct {} 0)", value.term),
            _ => self.event("truth", std::slice::from_ref(value), Sort::Bool).term,
        }
    }

    /// `first and later`, or `first or later`.
    fn short_circuit(
        &mut self,
        operator: BoolOp,
        first: &Value,
        later: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (test, before) = (goes_on(operator, &self.truth_of(first)), self.state.clone());
        let later = later(self);
        self.keep_if(&test, &before);
        self.script.choice(&test, &later, first)
    }

    fn value_of_all(&mut self, operator: BoolOp, operands: &[Expr]) -> Value {
        let first = self.value(&operands[0]);
        match &operands[1..] {
            [] => first,
            rest => self.short_circuit(operator, &first, |it| it.value_of_all(operator, rest)),
        }
    }

    fn compare_all(&mut self, left: Value, operators: &[CmpOp], others: &[Expr]) -> Value {
        let right = self.value(&others[0]);
        let first = self.compare(operators[0], left, right.clone());
        match &operators[1..] {
            [] => first,
            rest => self.short_circuit(BoolOp::And, &first, |it| it.compare_all(right, rest, &others[1..])),
        }
    }

    pub fn values<'e>(&mut self, nodes: impl IntoIterator<Item = &'e Expr>) -> Vec<Value> {
        nodes.into_iter().map(|it| self.value(it)).collect()
    }

    pub fn value(&mut self, node: &Expr) -> Value {
        let text = || format!("{:?}", ComparableExpr::from(node));
        match node {
            Expr::BooleanLiteral(it) => Value::new(Sort::Bool, it.value),
            Expr::NoneLiteral(_) => self.script.named("None"),
            _ if let Some(number) = integer(node) => Value::new(Sort::Int, number),
            _ if node.is_literal_expr() => self.script.named(&text()),
            Expr::Name(it) if self.state.bound.contains(it.id.as_str()) => {
                self.state.variables[it.id.as_str()].clone()
            }
            Expr::UnaryOp(it) if it.op == UnaryOp::Not => Value::new(Sort::Bool, self.truth(node)),
            Expr::UnaryOp(it) if it.op == UnaryOp::USub => match self.value(&it.operand) {
                number if number.is_number() => Value::new(Sort::Int, format!("(- {})", number.number())),
                other => self.event("negate", &[other], Sort::Object),
            },
            Expr::BinOp(it) => {
                let operands = self.values([&*it.left, &*it.right]);
                self.calculate(it.op, &operands, "")
            }
            Expr::Compare(it) => {
                let left = self.value(&it.left);
                self.compare_all(left, &it.ops, &it.comparators)
            }
            Expr::BoolOp(it) => self.value_of_all(it.op, &it.values),
            Expr::If(it) => {
                let (test, before) = (self.truth(&it.test), self.state.clone());
                let otherwise = (self.value(&it.orelse), std::mem::replace(&mut self.state, before));
                let then = self.value(&it.body);
                self.keep_if(&test, &otherwise.1);
                self.script.choice(&test, &then, &otherwise.0)
            }
            Expr::Call(it) if is_plain(it) => self.call(it),
            _ => match strict_parts(node) {
                Some((shape, parts)) if !parts.iter().any(|it| it.is_starred_expr()) => {
                    let operands = self.values(parts);
                    self.event(&shape, &operands, Sort::Object)
                }
                _ => self.opaque(node.into(), &text()),
            },
        }
    }

    pub fn calculate(&mut self, operator: Operator, operands: &[Value], manner: &str) -> Value {
        // SMT-LIB rounds down as Python does only where the divisor is positive.
        let is_positive = operands[1].term.parse::<u64>().is_ok_and(|it| it > 0);
        let function = match operator {
            _ if !operands.iter().all(Value::is_number) => None,
            Operator::Add | Operator::Sub | Operator::Mult => Some(operator.as_str()),
            Operator::FloorDiv if is_positive => Some("div"),
            Operator::Mod if is_positive => Some("mod"),
            _ => None,
        };
        match function {
            Some(it) => self
                .script
                .define(Sort::Int, &format!("({it} {} {})", operands[0].number(), operands[1].number())),
            None => self.event(&format!("{manner}{operator:?}"), operands, Sort::Object),
        }
    }

    fn compare(&mut self, operator: CmpOp, left: Value, right: Value) -> Value {
        let relation = match operator {
            CmpOp::Eq => Some("="),
            CmpOp::NotEq => Some("distinct"),
            CmpOp::Lt | CmpOp::LtE | CmpOp::Gt | CmpOp::GtE => Some(operator.as_str()),
            _ => None,
        };
        let is_identity = matches!(operator, CmpOp::Is | CmpOp::IsNot);
        match relation {
            Some(it) if left.is_number() && right.is_number() => {
                Value::new(Sort::Bool, format!("({it} {} {})", left.number(), right.number()))
            }
            _ if is_identity && left.is_number() && right == self.script.named("None") => {
                Value::new(Sort::Bool, operator == CmpOp::IsNot)
            }
            Some(_) => self.event(&format!("{operator:?}"), &[left, right], Sort::Object),
            None => self.event(&format!("{operator:?}"), &[left, right], Sort::Bool),
        }
    }

    pub fn built_in<'e>(&self, call: &'e ExprCall) -> Option<&'e str> {
        call.func.as_name_expr().map(|it| it.id.as_str()).filter(|it| self.built_ins.contains(*it))
    }

    fn call(&mut self, call: &ExprCall) -> Value {
        let (name, keywords) = (self.built_in(call), &call.arguments.keywords);
        let called = match name {
            Some(name) => self.script.named(name),
            None => self.value(&call.func),
        };
        let given = self.values(call.arguments.args.iter().chain(keywords.iter().map(|it| &it.value)));
        let are_integers = keywords.is_empty() && given.iter().all(|it| it.sort == Sort::Int);
        match (name.filter(|_| are_integers), &given[..]) {
            (Some("abs"), [a]) => return Value::new(Sort::Int, format!("(abs {})", a.term)),
            (Some("min"), [a, b]) => return self.script.choice(&format!("(< {} {})", b.term, a.term), b, a),
            (Some("max"), [a, b]) => return self.script.choice(&format!("(> {} {})", b.term, a.term), b, a),
            _ => {}
        }
        // What these return, if they return at all.
        let sort = match name {
            Some("len" | "int" | "ord") => Sort::Int,
            Some("bool" | "isinstance") => Sort::Bool,
            _ => Sort::Object,
        };
        let names = Vec::from_iter(keywords.iter().map(|it| it.arg.as_ref().map(|it| it.as_str())));
        let result = self.event(&format!("call{names:?}"), &[vec![called], given].concat(), sort);
        if matches!(name, Some("len" | "ord")) {
            self.script.assume(&format!("(>= {} 0)", result.term));
        }
        result
    }
}

fn goes_on(operator: BoolOp, test: &str) -> String {
    if operator == BoolOp::And { test.into() } else { format!("(not {test})") }
}

/// A literal of more than 64 bits is treated as any other object.
pub fn integer(node: &Expr) -> Option<u64> {
    if let Number::Int(it) = &node.as_number_literal_expr()?.value { it.as_u64() } else { None }
}

/// Whether it unpacks no arguments.
pub fn is_plain(call: &ExprCall) -> bool {
    let arguments = &call.arguments;
    arguments.keywords.iter().all(|it| it.arg.is_some()) && !arguments.args.iter().any(Expr::is_starred_expr)
}

/// Of an expression that evaluates each of its parts once, from left to right, before it does anything else.
fn strict_parts(node: &Expr) -> Option<(String, Vec<&Expr>)> {
    Some(match node {
        Expr::Attribute(it) => (format!("get {}", it.attr.as_str()), vec![&it.value]),
        Expr::Subscript(it) => ("index".into(), vec![&it.value, &it.slice]),
        Expr::Slice(it) => {
            let parts = [&it.lower, &it.upper, &it.step].map(Option::as_deref);
            (format!("slice{:?}", parts.map(|it| it.is_some())), parts.into_iter().flatten().collect())
        }
        Expr::Tuple(it) => ("tuple".into(), it.elts.iter().collect()),
        Expr::List(it) => ("list".into(), it.elts.iter().collect()),
        Expr::Await(it) => ("await".into(), vec![&it.value]),
        Expr::Yield(it) => ("yield".into(), Vec::from_iter(it.value.as_deref())),
        Expr::YieldFrom(it) => ("yield from".into(), vec![&it.value]),
        _ => return None,
    })
}
