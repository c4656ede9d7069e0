//! Runs statements with unknown values, and goes down to the block that a mutant changes.

use ruff_python_ast::comparable::ComparableStmt;
use ruff_python_ast::{AnyNodeRef as Node, Expr, Operator, Stmt, StmtFor};

use crate::expressions::{Evaluator, Exit, integer, is_plain};
use crate::scope::{Names, assigned_in, nodes};
use crate::terms::{Sort, Value};

/// What is left to compare, once the two programs have parted.
pub enum Rest<'a> {
    Blocks([&'a [Stmt]; 2]),
    /// Of one turn of a `while`.
    Conditions([&'a Expr; 2]),
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Body,
    Else,
    Finally,
}

impl Evaluator {
    pub fn run(&mut self, block: &[Stmt]) {
        block.iter().for_each(|statement| self.unless_left(|it| it.step(statement)));
    }

    pub fn unless_left(&mut self, work: impl FnOnce(&mut Self)) {
        let before = self.state.clone();
        self.state.exit = Exit::Running.value();
        work(self);
        if before.exit != Exit::Running.value() {
            self.keep_if(&before.has(Exit::Running), &before);
        }
    }

    pub fn leave_with(&mut self, returned: Option<&Expr>) {
        self.state.result = match returned {
            Some(it) => self.value(it),
            None => self.script.named("None"),
        };
        self.state.exit = Exit::Returned.value();
    }

    fn assign(&mut self, name: &str, value: Value) {
        let old = self.state.variables[name].clone();
        if !old.is_number() && !self.empty.contains(&old) && !old.term.starts_with("(named ") {
            // It may be the last reference, so that a finalizer runs or a buffer is released.
            self.event("release", &[old], Sort::Object);
        }
        self.state.variables.insert(name.into(), value);
        self.state.bound.insert(name.into());
    }

    fn own<'e>(&self, target: &'e Expr) -> Option<&'e str> {
        target.as_name_expr().map(|it| it.id.as_str()).filter(|it| self.state.variables.contains_key(*it))
    }

    fn step(&mut self, statement: &Stmt) {
        let assignment = match statement {
            Stmt::Assign(it) if it.targets.len() == 1 => Some((&it.targets[0], &*it.value)),
            Stmt::AnnAssign(it) if it.target.is_name_expr() => {
                it.value.as_deref().map(|value| (&*it.target, value))
            }
            _ => None,
        };
        match (statement, assignment) {
            (_, Some((target, value))) if let Some(name) = self.own(target) => {
                let value = self.value(value);
                self.assign(name, value);
            }
            (_, Some((Expr::Attribute(target), value))) => {
                let operands = self.values([value, &target.value]);
                self.event(&format!("set {}", target.attr.as_str()), &operands, Sort::Object);
            }
            (Stmt::AugAssign(it), _)
                if let Some(name) = self.own(&it.target)
                    && self.state.bound.contains(name) =>
            {
                let operands = [self.state.variables[name].clone(), self.value(&it.value)];
                let value = self.calculate(it.op, &operands, "in place ");
                self.assign(name, value);
            }
            (Stmt::If(it), _) => {
                let (test, before) = (self.truth(&it.test), self.state.clone());
                self.run(block(statement, Part::Else));
                let otherwise = std::mem::replace(&mut self.state, before);
                self.run(&it.body);
                self.keep_if(&test, &otherwise);
            }
            (Stmt::Pass(_), _) => {}
            (Stmt::Expr(it), _) => drop(self.value(&it.value)),
            (Stmt::Return(it), _) => self.leave_with(it.value.as_deref()),
            (Stmt::Break(_), _) => self.state.exit = Exit::Broke.value(),
            (Stmt::Continue(_), _) => self.state.exit = Exit::Continued.value(),
            (Stmt::Raise(_), _) => {
                self.opaque(statement.into(), &text_of(statement));
                self.state.exit = Exit::Raised.value();
            }
            _ => self.step_over(statement),
        }
    }

    fn assigned_by(&self, statement: &Stmt) -> Names {
        assigned_in(nodes(statement)).into_iter().filter(|it| self.state.variables.contains_key(it)).collect()
    }

    /// What it assigns may also keep its old value, or have none.
    fn step_over(&mut self, statement: &Stmt) {
        let assigned = self.assigned_by(statement);
        self.event(
            "before",
            &Vec::from_iter(assigned.iter().map(|it| self.state.variables[it].clone())),
            Sort::Object,
        );
        let (result, world) =
            (self.opaque(statement.into(), &text_of(statement)), self.state.world.term.clone());
        for name in assigned {
            let left = Value::new(Sort::Object, format!("(left {world} {})", self.script.label(&name)));
            self.state.bound.remove(&name);
            self.state.variables.insert(name, left);
        }
        let is_an_exit = |it: &Node| {
            it.is_stmt_return() || it.is_stmt_raise() || it.is_stmt_break() || it.is_stmt_continue()
        };
        if nodes(statement).iter().any(is_an_exit) {
            (self.state.exit, self.state.result) =
                (Value::new(Sort::Int, format!("(Int.of {world})")), result);
        }
    }

    /// For any turn of a loop, or any moment of a `try`: what it assigns may be anything.
    fn forget(&mut self, statement: &Stmt, is_a_loop: bool) {
        let uncounted = assigned_but_not_counted(statement);
        for name in self.assigned_by(statement) {
            let is_an_integer =
                self.state.bound.contains(&name) && self.state.variables[&name].sort == Sort::Int;
            let stays_one = is_a_loop && is_an_integer && !uncounted.contains(&name);
            if !stays_one {
                self.state.bound.remove(&name);
            }
            self.state
                .variables
                .insert(name, self.script.unknown(if stays_one { Sort::Int } else { Sort::Object }));
        }
        self.state.world = self.script.unknown(Sort::World);
    }

    /// Goes on into one of a statement's blocks, with all that is certain there.
    fn enter(&mut self, statement: &Stmt, part: Part) {
        if let Stmt::If(it) = statement {
            let test = self.truth(&it.test);
            return self.script.assume(&if part == Part::Body { test } else { format!("(not {test})") });
        }
        let counter = statement.as_for_stmt().filter(|_| part == Part::Body).and_then(|it| self.counter(it));
        let is_a_loop = statement.is_for_stmt() || statement.is_while_stmt();
        self.forget(statement, is_a_loop);
        self.is_guarded |= !is_a_loop;
        if let Some((name, number)) = counter {
            self.assign(name, number);
        }
        if let Some(it) = statement.as_while_stmt().filter(|_| part == Part::Body) {
            let test = self.truth(&it.test);
            self.script.assume(&test);
        }
    }

    /// The variable that `range` or `enumerate` counts in.
    fn counter<'e>(&mut self, statement: &'e StmtFor) -> Option<(&'e str, Value)> {
        let call =
            statement.iter.as_call_expr().filter(|it| is_plain(it) && it.arguments.keywords.is_empty())?;
        let (given, zero) = (&call.arguments.args, Value::new(Sort::Int, 0));
        let (name, limits) = match (self.built_in(call)?, &*statement.target) {
            ("range", target) => (
                self.own(target)?,
                match &self.values(given.iter())[..] {
                    [end] => vec![zero, end.clone()],
                    [start, end] => vec![start.clone(), end.clone()],
                    _ => Vec::new(),
                },
            ),
            ("enumerate", Expr::Tuple(pair))
                if given.len() == 1
                    && let [place, Expr::Name(item)] = &pair.elts[..] =>
            {
                (self.own(place).filter(|it| *it != item.id.as_str())?, vec![zero])
            }
            _ => return None,
        };
        let number = self.script.unknown(Sort::Int);
        for (limit, relation) in limits.iter().zip([">=", "<"]).filter(|(it, _)| it.sort == Sort::Int) {
            self.script.assume(&format!("({relation} {} {})", number.term, limit.term));
        }
        Some((name, number))
    }

    /// Runs up to the change, in the innermost block that has it. Also gives whether that is the outermost.
    pub fn descend<'a>(&mut self, old: &'a [Stmt], new: &'a [Stmt]) -> Option<(Rest<'a>, bool)> {
        let parting =
            old.iter().zip(new).position(|(a, b)| ComparableStmt::from(a) != ComparableStmt::from(b))?;
        self.run(&old[..parting]);
        self.script.assume(&self.state.has(Exit::Running));
        self.state.exit = Exit::Running.value();
        let (first, second) = (&old[parting], &new[parting]);
        // What follows a plain `if` may show that the change does not matter, so the two are run together.
        if are_same(&old[parting + 1..], &new[parting + 1..]) && nodes(first).iter().any(is_an_opaque_block) {
            if let Some(part) = only_changed_part(first, second) {
                self.enter(first, part);
                return Some((self.descend(block(first, part), block(second, part))?.0, false));
            }
            if let (Stmt::While(a), Stmt::While(b)) = (first, second)
                && are_same(&a.body, &b.body)
                && are_same(&a.orelse, &b.orelse)
            {
                self.forget(first, true);
                return Some((Rest::Conditions([&a.test, &b.test]), false));
            }
        }
        Some((Rest::Blocks([&old[parting..], &new[parting..]]), true))
    }
}

fn text_of(statement: &Stmt) -> String {
    format!("{:?}", ComparableStmt::from(statement))
}

fn are_same(one: &[Stmt], other: &[Stmt]) -> bool {
    one.iter().map(ComparableStmt::from).eq(other.iter().map(ComparableStmt::from))
}

fn is_an_opaque_block(node: &Node) -> bool {
    node.is_stmt_for() || node.is_stmt_while() || node.is_stmt_with() || node.is_stmt_try()
}

/// Each `elif` has been made an `if` in an `else`.
fn block(statement: &Stmt, part: Part) -> &[Stmt] {
    match (statement, part) {
        (Stmt::If(it), Part::Body) => &it.body,
        (Stmt::If(it), Part::Else) => it.elif_else_clauses.first().map_or(&[], |it| &it.body),
        (Stmt::For(it), Part::Body) if !it.is_async => &it.body,
        (Stmt::For(it), Part::Else) if !it.is_async => &it.orelse,
        (Stmt::While(it), Part::Body) => &it.body,
        (Stmt::While(it), Part::Else) => &it.orelse,
        (Stmt::With(it), Part::Body) => &it.body,
        (Stmt::Try(it), Part::Body) => &it.body,
        (Stmt::Try(it), Part::Else) => &it.orelse,
        (Stmt::Try(it), Part::Finally) => &it.finalbody,
        _ => &[],
    }
}

fn only_changed_part(old: &Stmt, new: &Stmt) -> Option<Part> {
    let parts = [Part::Body, Part::Else, Part::Finally];
    let part = parts.into_iter().find(|&it| !are_same(block(old, it), block(new, it)))?;
    let without = |statement: &Stmt| {
        let mut rest = statement.clone();
        match (&mut rest, part) {
            (Stmt::If(it), Part::Body) => it.body.clear(),
            (Stmt::If(it), _) => it.elif_else_clauses.clear(),
            (Stmt::For(it), Part::Body) => it.body.clear(),
            (Stmt::For(it), _) => it.orelse.clear(),
            (Stmt::While(it), Part::Body) => it.body.clear(),
            (Stmt::While(it), _) => it.orelse.clear(),
            (Stmt::With(it), _) => it.body.clear(),
            (Stmt::Try(it), Part::Body) => it.body.clear(),
            (Stmt::Try(it), Part::Else) => it.orelse.clear(),
            (Stmt::Try(it), Part::Finally) => it.finalbody.clear(),
            _ => {}
        }
        rest
    };
    are_same(&[without(old)], &[without(new)]).then_some(part)
}

/// An integer that a loop only counts with, or sets to a literal, stays an integer.
fn assigned_but_not_counted(statement: &Stmt) -> Names {
    let all = nodes(statement);
    let counted = Vec::from_iter(all.iter().filter_map(|node| match node {
        Node::StmtAugAssign(it) if matches!(it.op, Operator::Add | Operator::Sub) => {
            integer(&it.value).map(|_| Node::from(&*it.target))
        }
        Node::StmtAssign(it) if it.targets.len() == 1 => {
            integer(&it.value).map(|_| Node::from(&it.targets[0]))
        }
        _ => None,
    }));
    assigned_in(all.iter().copied().filter(|node| !counted.iter().any(|it| it.ptr_eq(*node))))
}
