//! The places where a function returns, and the edits that change what it returns there.

use std::cell::RefCell;
use std::ops::Range;

use model::{Edit, Selection};
use ruff_python_ast::{AnyNodeRef, Expr, Stmt, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::guard::{self, Part};
use super::value::{RESULT, Value};
use crate::Source;
use crate::python::module::Body;
use crate::python::node::{contains, last_name};
use crate::python::probes::gap_after;
use crate::python::return_type::Aliases;

/// It holds if no caller, however far up, runs this same code.
const IS_OUTERMOST: &str = "__import__('sys')._getframe().f_code not in \
    [frame.f_code for frame, _ in __import__('traceback').walk_stack(__import__('sys')._getframe(1))]";

#[derive(Clone, Debug)]
pub(in crate::python) struct Returning {
    pub(super) body: Body,
    pub(super) selection: Selection,
    /// The value of each `return`; for one with none, the empty range after the keyword.
    values: Vec<Range<usize>>,
    /// What parts the last statement from one more, if the function can run past it.
    tail: Option<String>,
    pub(super) calls_itself: bool,
    pub(super) declared: Option<Vec<Part>>,
    /// All that it can return, if each `return` has only literals.
    pub(super) literals: Option<Vec<Value>>,
}

impl Returning {
    pub fn new(
        body: Body,
        definition: &StmtFunctionDef,
        source: &Source,
        aliases: &Aliases,
        selection: &Selection,
    ) -> Self {
        let block = &definition.body;
        let has = |wanted: &dyn Fn(AnyNodeRef) -> bool| block.iter().any(|it| contains(it.into(), wanted));
        let returns = RefCell::new(Vec::new());
        has(&|node| {
            returns.borrow_mut().extend(node.as_stmt_return().map(|it| match it.value.as_deref() {
                Some(value) => (value.range().into(), literals(value)),
                None => (it.end().into()..it.end().into(), Some(vec![Value::written("None", "NoneType")])),
            }));
            false
        });
        let (values, literals): (Vec<Range<usize>>, Vec<_>) = returns.into_inner().into_iter().unzip();
        let tail = can_fall_through(block).then(|| gap_after(&block[0], &block[block.len() - 1], source));
        let at_the_end = tail.iter().map(|_| Some(vec![Value::written("None", "NoneType")]));
        Self {
            body,
            selection: selection.clone(),
            values,
            calls_itself: has(&|node| {
                node.as_expr_call().is_some_and(|it| last_name(&it.func) == Some(&definition.name))
            }),
            declared: definition.returns.as_deref().and_then(|annotation| guard::parts(annotation, aliases)),
            literals: literals
                .into_iter()
                .chain(at_the_end)
                .collect::<Option<Vec<_>>>()
                .map(|all| all.concat()),
            tail,
        }
    }

    /// With no `from`, every value is replaced.
    pub(super) fn edits(&self, from: Option<&Value>, to: &Value, is_recursive: bool) -> Vec<Edit> {
        let first = format!("({RESULT} := (§))");
        let outermost = is_recursive.then_some(IS_OUTERMOST);
        let template = match (from, outermost) {
            (None, None) => format!("((§), {})[1]", to.code),
            (None, Some(outermost)) => format!("({} if ({first}, {outermost})[1] else {RESULT})", to.code),
            (Some(from), _) => {
                let test = Vec::from_iter([&*from.test(&first)].into_iter().chain(outermost)).join(" and ");
                format!("({} if {test} else {RESULT})", to.code)
            }
        };
        // Values are written in ASCII, so the mark is nowhere else.
        let (before, after) = template.split_once('§').unwrap_or_default();
        let moves_none = from.is_none_or(|it| it.label == "None");
        let mut edits = Vec::new();
        for value in &self.values {
            if !value.is_empty() {
                edits.extend([Edit::insert(value.start, before), Edit::insert(value.end, after)]);
            } else if moves_none {
                edits.push(Edit::insert(value.end, format!(" {before}None{after}")));
            }
        }
        if let Some(gap) = self.tail.as_ref().filter(|_| moves_none) {
            edits.push(Edit::insert(self.body.range.end, format!("{gap}return {before}None{after}")));
        }
        // Readers of the JSON need not know an order for insertions at one offset.
        edits.dedup_by(|next, last| {
            let joins = next.start == last.start;
            last.text += if joins { &next.text } else { "" };
            joins
        });
        edits
    }
}

fn literals(value: &Expr) -> Option<Vec<Value>> {
    match value {
        Expr::If(choice) => Some([literals(&choice.body)?, literals(&choice.orelse)?].concat()),
        _ => Some(vec![guard::literal(value)?]),
    }
}

/// False only where it surely can't.
fn can_fall_through(block: &[Stmt]) -> bool {
    match block.last() {
        Some(Stmt::Return(_) | Stmt::Raise(_)) => false,
        Some(Stmt::If(it)) => {
            let clauses = &it.elif_else_clauses;
            clauses.last().is_none_or(|last| last.test.is_some())
                || can_fall_through(&it.body)
                || clauses.iter().any(|clause| can_fall_through(&clause.body))
        }
        Some(Stmt::Match(it)) => {
            it.cases.last().is_none_or(|last| last.guard.is_some() || !last.pattern.is_irrefutable())
                || it.cases.iter().any(|case| can_fall_through(&case.body))
        }
        Some(Stmt::Try(it)) => {
            let handlers = it.handlers.iter().filter_map(|it| it.as_except_handler());
            (can_fall_through(&it.body) && can_fall_through(&it.orelse)) || { handlers }
                .any(|it| can_fall_through(&it.body))
        }
        _ => true,
    }
}
