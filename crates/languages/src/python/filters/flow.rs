//! Follows each value of a module to where it ends, to tell which are only ever raised or logged.

use std::collections::{HashMap, HashSet};

use regex::RegexSet;
use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal, walk_node};
use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, ExprRef, ModModule, Operator, StmtClassDef};
use ruff_text_size::{Ranged, TextRange};

use super::calls::{Reporters, is_warning, makes_a_logger};
use super::text::{is_prose, is_query, is_text, names_a_message};
use crate::python::node::last_name;

/// Text is followed through no more variables than this.
const MOST_HOPS: usize = 3;
/// Nor out of more expressions, so that one of a thousand terms is not read again for each of them.
const MOST_LEVELS: usize = 16;

/// The most that becomes of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Fate {
    /// It is logged, or is written into a message.
    Shown,
    /// It is an exception's message.
    Message,
    /// It is another of an exception's arguments, which a caller may read.
    Carried,
    Used,
}

/// What has been done to a value on its way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    AsItIs,
    Computed,
    InProse,
    /// It is a function, and this is its result.
    Called,
}

impl Form {
    fn meeting(self, fate: Fate) -> Fate {
        match (self, fate) {
            (_, Fate::Used) | (Self::Computed, Fate::Message | Fate::Carried) => Fate::Used,
            (Self::InProse, _) => Fate::Shown,
            (Self::Called, _) => fate.max(Fate::Message),
            _ => fate,
        }
    }
}

/// A local variable has the range of its outermost function. All globals and attributes of one name count as one.
pub(crate) type Variable<'a> = (Option<TextRange>, &'a str);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum End<'a> {
    At(Fate),
    In(Variable<'a>, Form),
}

#[derive(Default)]
pub(crate) struct Flow<'a> {
    pub reporters: Reporters<'a>,
    locals: HashSet<Variable<'a>>,
    /// The functions that can reach their variables in other ways than by name, or that share them.
    open: HashSet<Variable<'a>>,
    /// Whether every binding of a name gives it text.
    holds_text: HashMap<&'a str, bool>,
    ends: HashMap<Variable<'a>, HashSet<End<'a>>>,
}

fn for_each_path<'a>(module: &'a ModModule, visit: impl FnMut(AnyNodeRef<'a>, &[AnyNodeRef<'a>])) {
    struct Paths<'a, F>(Vec<AnyNodeRef<'a>>, F);
    impl<'a, F: FnMut(AnyNodeRef<'a>, &[AnyNodeRef<'a>])> SourceOrderVisitor<'a> for Paths<'a, F> {
        fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
            (self.1)(node, &self.0);
            self.0.push(node);
            TraversalSignal::Traverse
        }

        fn leave_node(&mut self, _: AnyNodeRef<'a>) {
            self.0.pop();
        }
    }
    walk_node(&mut Paths(Vec::new(), visit), module.into());
}

fn function_around(ancestors: &[AnyNodeRef]) -> Option<TextRange> {
    let mut pairs = ancestors.windows(2);
    pairs.find(|it| it[0].is_stmt_function_def() && it[1].is_statement()).map(|it| it[0].range())
}

/// The one target of an assignment, and its value.
pub(in crate::python) fn assignment(node: AnyNodeRef<'_>) -> Option<(&Expr, &Expr)> {
    match node {
        AnyNodeRef::StmtAssign(it) if it.targets.len() == 1 => Some((&it.targets[0], &it.value)),
        AnyNodeRef::StmtAnnAssign(it) => Some((&it.target, it.value.as_deref()?)),
        AnyNodeRef::StmtAugAssign(it) => Some((&it.target, &it.value)),
        _ => None,
    }
}

pub(in crate::python) fn names_an_exception(name: &str) -> bool {
    ["Error", "Exception", "Warning"].iter().any(|it| name.ends_with(it))
}

pub(in crate::python) fn is_exception(class: &StmtClassDef) -> bool {
    class.bases().iter().filter_map(last_name).any(names_an_exception)
}

impl<'a> Flow<'a> {
    pub fn of(module: &'a ModModule, ignored: RegexSet) -> Self {
        let mut flow = Self { reporters: Reporters { ignored, ..Reporters::default() }, ..Self::default() };
        for_each_path(module, |node, ancestors| flow.note_binding(node, ancestors));
        for_each_path(module, |node, ancestors| flow.note_use(node, ancestors));
        flow
    }

    fn note_binding(&mut self, node: AnyNodeRef<'a>, ancestors: &[AnyNodeRef<'a>]) {
        let function = || function_around(&[ancestors, &[node]].concat());
        let (name, is_local) = match node {
            AnyNodeRef::ExprName(it) if it.ctx.is_store() => (it.id.as_str(), true),
            AnyNodeRef::ExprAttribute(it) if it.ctx.is_store() => (it.attr.as_str(), false),
            AnyNodeRef::Parameter(it) => return self.holds_text.extend([(it.name.as_str(), false)]),
            AnyNodeRef::StmtGlobal(it) => {
                return self.open.extend(it.names.iter().map(|it| (function(), it.as_str())));
            }
            AnyNodeRef::ExprName(it) if matches!(it.id.as_str(), "locals" | "vars" | "eval" | "exec") => {
                return self.open.extend([(function(), "")]);
            }
            _ => return,
        };
        let value = ancestors.last().and_then(|it| assignment(*it)).map(|it| it.1);
        *self.holds_text.entry(name).or_insert(true) &=
            value.is_some_and(|it| is_text(it.into(), &|_| false));
        if value.and_then(Expr::as_call_expr).is_some_and(makes_a_logger) {
            self.reporters.loggers.insert(name);
        }
        // What a class in a function binds is an attribute.
        let scope = ancestors.iter().rfind(|it| it.is_stmt_function_def() || it.is_stmt_class_def());
        match function_around(ancestors).filter(|_| is_local) {
            Some(function) if scope.is_some_and(|it| it.is_stmt_class_def()) => {
                self.open.insert((Some(function), name))
            }
            function => function.is_some_and(|it| self.locals.insert((Some(it), name))),
        };
    }

    fn note_use(&mut self, node: AnyNodeRef<'a>, ancestors: &[AnyNodeRef<'a>]) {
        let (variable, end) = match node {
            AnyNodeRef::ExprName(it) if it.ctx.is_load() => (self.variable(&it.id, ancestors), None),
            AnyNodeRef::ExprAttribute(it) if it.ctx.is_load() => ((None, it.attr.as_str()), None),
            AnyNodeRef::Alias(it) if it.asname.is_some() => ((None, it.name.as_str()), Some(Fate::Used)),
            // As in `__all__` and `getattr`.
            AnyNodeRef::StringLiteral(it) if it.value.chars().all(|it| it.is_alphanumeric() || it == '_') => {
                ((None, &*it.value), Some(Fate::Used))
            }
            _ => return,
        };
        let end = end.map_or_else(|| self.end_of(node, ancestors), End::At);
        self.ends.entry(variable).or_default().insert(end);
    }

    pub fn variable<'n>(&self, name: &'n str, ancestors: &[AnyNodeRef]) -> Variable<'n> {
        let function = function_around(ancestors);
        let is_own = self.locals.contains(&(function, name)) && !self.open.contains(&(function, name));
        (function.filter(|_| is_own), name)
    }

    pub fn is_text(&self, expression: ExprRef) -> bool {
        is_text(expression, &|name| self.holds_text.get(name) == Some(&true))
    }

    fn end_of(&self, node: AnyNodeRef<'a>, ancestors: &[AnyNodeRef<'a>]) -> End<'a> {
        let (mut form, mut is_in_a_collection, mut child) = (Form::AsItIs, false, node);
        for (depth, &parent) in ancestors.iter().enumerate().rev().take(MOST_LEVELS) {
            let is_child = |it: &Expr| it.range() == child.range();
            let outer = &ancestors[..depth];
            match parent {
                AnyNodeRef::Arguments(_) | AnyNodeRef::Keyword(_) | AnyNodeRef::FString(_) => continue,
                AnyNodeRef::InterpolatedElement(_) => continue,
                AnyNodeRef::ExprCall(call) if is_child(&call.func) && !self.is_text(call.into()) => {
                    form = match form {
                        _ if is_query(call) => Form::Computed,
                        Form::AsItIs if child == node => Form::Called,
                        _ => return End::At(Fate::Used),
                    }
                }
                AnyNodeRef::ExprCall(call) if self.reporters.reports(call) => {
                    return End::At(form.meeting(Fate::Shown));
                }
                AnyNodeRef::ExprCall(call) if makes_an_exception(call, outer) => {
                    return End::At(form.meeting(self.fate_of_argument(
                        call,
                        child.range(),
                        is_in_a_collection,
                    )));
                }
                _ if let Some(text) = parent.as_expr_ref().filter(|it| self.is_text(*it)) => {
                    let chooses = matches!(text, ExprRef::If(it) if is_child(&it.test));
                    form = match form {
                        _ if is_prose(text) => Form::InProse,
                        _ if chooses => Form::Computed,
                        Form::Computed if child.is_expr_attribute() && text.is_call_expr() => Form::AsItIs,
                        form => form,
                    }
                }
                AnyNodeRef::ExprDict(it)
                    if is_child(
                        &it.items[it.items.partition_point(|it| it.value.end() < child.end())].value,
                    ) =>
                {
                    is_in_a_collection = true
                }
                AnyNodeRef::ExprList(_) | AnyNodeRef::ExprTuple(_) => is_in_a_collection = true,
                AnyNodeRef::ExprIf(it) if !is_child(&it.test) => {}
                AnyNodeRef::ExprSubscript(it) if is_child(&it.value) => {}
                AnyNodeRef::ExprBoolOp(it) if it.values.last().is_some_and(is_child) => {}
                AnyNodeRef::ExprBinOp(it) if it.op == Operator::Mod && is_child(&it.left) => {}
                AnyNodeRef::ExprCall(call) if is_query(call) => form = Form::Computed,
                AnyNodeRef::ExprAttribute(_)
                | AnyNodeRef::ExprBinOp(_)
                | AnyNodeRef::ExprUnaryOp(_)
                | AnyNodeRef::ExprCompare(_) => form = Form::Computed,
                AnyNodeRef::StmtAssert(it) if !is_child(&it.test) => {
                    return End::At(form.meeting(Fate::Message));
                }
                _ => {
                    let target =
                        assignment(parent).filter(|it| is_child(it.1)).and_then(|it| it.0.as_name_expr());
                    let variable = target.map(|it| self.variable(&it.id, &ancestors[..=depth]));
                    return variable.map_or(End::At(Fate::Used), |it| End::In(it, form));
                }
            }
            child = parent;
        }
        End::At(Fate::Used)
    }

    fn fate_of_argument(&self, call: &ExprCall, argument: TextRange, is_in_a_collection: bool) -> Fate {
        if let Some(keyword) = call.arguments.keywords.iter().find(|it| it.range.contains_range(argument)) {
            return if keyword.arg.as_ref().is_some_and(|it| names_a_message(it)) {
                Fate::Message
            } else {
                Fate::Used
            };
        }
        let mut others = call.arguments.args.iter().filter(|it| it.range() != argument);
        if is_in_a_collection || others.any(|it| self.is_text(it.into())) {
            Fate::Carried
        } else {
            Fate::Message
        }
    }

    /// What becomes of an expression's value. `elsewhere` knows what other modules do with a global.
    pub(super) fn fate(
        &self,
        node: AnyNodeRef<'a>,
        ancestors: &[AnyNodeRef<'a>],
        elsewhere: &dyn Fn(&str) -> Option<Fate>,
    ) -> (Fate, Option<Variable<'a>>) {
        match self.end_of(node, ancestors) {
            End::At(fate) => (fate, None),
            End::In(variable, form) => {
                let own = self.fate_of(variable);
                let may_be_shared = variable.0.is_none() && own != Some(Fate::Used);
                let fate = own.max(may_be_shared.then(|| elsewhere(variable.1)).flatten());
                (form.meeting(fate.unwrap_or(Fate::Used)), Some(variable))
            }
        }
    }

    /// None if this module never reads it.
    pub fn fate_of(&self, variable: Variable) -> Option<Fate> {
        self.follow(variable, MOST_HOPS)
    }

    fn follow(&self, variable: Variable, hops: usize) -> Option<Fate> {
        if variable.0.is_some() && self.open.contains(&(variable.0, "")) {
            return Some(Fate::Used);
        }
        let ends = self.ends.get(&variable)?;
        if ends.contains(&End::At(Fate::Used)) {
            return Some(Fate::Used);
        }
        let fate = |end: &End| match *end {
            End::At(fate) => Some(fate),
            End::In(next, _) if next == variable => None,
            End::In(next, form) if hops > 0 && next.0.is_some() => {
                Some(form.meeting(self.follow(next, hops - 1).unwrap_or(Fate::Used)))
            }
            End::In(..) => Some(Fate::Used),
        };
        ends.iter().filter_map(fate).max()
    }

    /// The globals and attributes that this module reads.
    pub(super) fn shared(&self) -> impl Iterator<Item = (&'a str, Fate)> {
        self.ends.keys().filter(|it| it.0.is_none()).filter_map(|&it| Some((it.1, self.fate_of(it)?)))
    }
}

/// A call that is raised, a warning, or an exception's own call of `super().__init__`.
fn makes_an_exception(call: &ExprCall, ancestors: &[AnyNodeRef]) -> bool {
    let class = || ancestors.iter().rev().find_map(|it| it.as_stmt_class_def());
    let gives_a_value =
        matches!(last_name(&call.func), Some("StopIteration" | "StopAsyncIteration" | "Return"));
    (ancestors.last().is_some_and(|it| it.is_stmt_raise()) && !gives_a_value)
        || is_warning(call)
        || (last_name(&call.func) == Some("__init__") && class().is_some_and(|it| is_exception(it)))
}
