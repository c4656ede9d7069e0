//! Which names a module's statements bind and use as it loads, and which shared things its code writes to.

use std::collections::HashSet;
use std::ops::Range;

use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal, walk_node};
use ruff_python_ast::{AnyNodeRef, Expr, ExprContext};
use ruff_text_size::Ranged;

use super::analysis::parse;
use super::node::last_name;
use crate::Source;

/// A statement that runs as its module loads, without the statements in it. Offsets are into the decoded text.
#[derive(Debug, Default)]
pub struct Binding {
    pub range: Range<usize>,
    /// The names that it binds, or whose objects it changes.
    pub binds: Vec<String>,
    pub uses: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Bindings {
    /// Outer ones before those that they hold.
    pub statements: Vec<Binding>,
    /// For the body of each outermost function or lambda: where it starts, and the names that it uses.
    pub bodies: Vec<(usize, HashSet<String>)>,
    /// In order: where something is done that may outlast the call, and the last name of what it is done to, if
    /// other functions can know it by one.
    writes: Vec<(usize, Option<String>)>,
    /// In order: where a name or an attribute is read.
    reads: Vec<(usize, String)>,
    /// Of every statement, outer ones first.
    extents: Vec<Range<usize>>,
}

impl Bindings {
    pub fn of(source: &Source) -> Self {
        let mut walk = Walk::default();
        if let Ok(parsed) = parse(source) {
            walk_node(&mut walk, parsed.syntax().into());
        }
        walk.found.writes.sort();
        walk.found.reads.sort();
        walk.found
    }

    /// The innermost statement that runs at import and holds this offset.
    pub fn statement_at(&self, at: usize) -> Option<usize> {
        let before = self.statements.partition_point(|it| it.range.start <= at);
        (0..before).rfind(|&it| at <= self.statements[it].range.end)
    }

    /// The statement that gives this one its meaning. For one such as `__slots__ = ...`, that is its class.
    pub fn owner(&self, statement: usize) -> usize {
        let own = &self.statements[statement];
        let is_special =
            |it: &Binding| it.binds.iter().all(|name| name.starts_with("__") && name.ends_with("__"));
        let holds_it = |it: &Binding| own.range.end <= it.range.end && !is_special(it);
        match is_special(own) && !own.binds.is_empty() {
            true => self.statements[..statement].iter().rposition(holds_it).unwrap_or(statement),
            false => statement,
        }
    }

    /// The whole of the statements that some edits touch.
    pub fn around(&self, edits: Range<usize>) -> Range<usize> {
        let before = self.extents.partition_point(|it| it.start <= edits.start);
        let first = self.extents[..before].iter().rfind(|it| edits.start < it.end).unwrap_or(&edits);
        first.start..first.end.max(edits.end)
    }

    pub fn has_effects_in(&self, range: &Range<usize>) -> bool {
        !within(&self.writes, range).is_empty()
    }

    pub fn written_in(&self, range: &Range<usize>) -> impl Iterator<Item = &str> {
        within(&self.writes, range).iter().filter_map(|it| it.1.as_deref())
    }

    pub fn read_in(&self, range: &Range<usize>) -> impl Iterator<Item = &str> {
        within(&self.reads, range).iter().map(|it| &*it.1)
    }
}

fn within<'a, T>(all: &'a [(usize, T)], range: &Range<usize>) -> &'a [(usize, T)] {
    let [start, end] = [range.start, range.end].map(|at| all.partition_point(|it| it.0 < at));
    &all[start..end]
}

#[derive(Default)]
struct Function {
    parameters: HashSet<String>,
    locals: HashSet<String>,
    /// The locals that are given a new list, set or dict.
    fresh: HashSet<String>,
    declared: HashSet<String>,
    /// Where a name is bound; and where its object is changed.
    bindings: Vec<(usize, String)>,
    changes: Vec<(usize, String)>,
}

impl Function {
    fn writes(&self) -> impl Iterator<Item = (usize, Option<String>)> {
        let is_outer = |name: &String| self.declared.contains(name) || !self.locals.contains(name);
        let bound = self.bindings.iter().filter(move |it| is_outer(&it.1));
        let changed = self.changes.iter().filter(move |it| is_outer(&it.1) || !self.fresh.contains(&it.1));
        bound.chain(changed).map(move |(at, name)| {
            let is_known = is_outer(name) || self.parameters.contains(name);
            (*at, Some(name.clone()).filter(|it| is_known && it != "self" && it != "cls"))
        })
    }
}

#[derive(Default)]
struct Walk {
    found: Bindings,
    /// The statements that run at import which the walk is in.
    open: Vec<usize>,
    functions: Vec<Function>,
    /// For each function or lambda that the walk is in, where its body starts.
    body_starts: Vec<usize>,
}

impl Walk {
    fn is_in_a_body(&self, at: usize) -> bool {
        self.body_starts.first().is_some_and(|&start| start <= at)
    }

    fn binding(&mut self) -> Option<&mut Binding> {
        self.open.last().map(|&it| &mut self.found.statements[it])
    }

    fn note_use(&mut self, at: usize, name: &str) {
        self.found.reads.push((at, name.into()));
        match (self.is_in_a_body(at), self.found.bodies.last_mut()) {
            (true, Some(body)) => body.1.extend([name.into()]),
            _ => self.binding().into_iter().for_each(|it| it.uses.push(name.into())),
        }
    }

    /// `target` is bound, or else has an item set or a method called for its effect.
    fn note_write(&mut self, mut target: &Expr, is_bound: bool) {
        while let Expr::Subscript(it) = target {
            target = &it.value;
        }
        let at = target.start().into();
        let Some(name) = last_name(target).map(String::from) else {
            return self.found.writes.push((at, None));
        };
        if !self.is_in_a_body(at) {
            self.binding().into_iter().for_each(|it| it.binds.push(name.clone()));
        }
        match self.functions.last_mut().filter(|_| target.is_name_expr()) {
            Some(function) if is_bound => function.bindings.push((at, name)),
            Some(function) => function.changes.push((at, name)),
            None => self.found.writes.push((at, Some(name))),
        }
    }

    fn note_value(&mut self, target: &Expr, value: &Expr) {
        use Expr::{Dict, DictComp, List, ListComp, Set, SetComp};
        if let (Some(function), Expr::Name(name)) = (self.functions.last_mut(), target)
            && matches!(value, List(_) | Set(_) | Dict(_) | ListComp(_) | SetComp(_) | DictComp(_))
        {
            function.fresh.insert(name.id.to_string());
        }
    }

    fn enter_body(&mut self, start: usize) {
        self.found.bodies.extend(self.body_starts.is_empty().then(|| (start, HashSet::new())));
        self.body_starts.push(start);
    }
}

impl<'a> SourceOrderVisitor<'a> for Walk {
    fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
        let at = node.start().into();
        if node.is_statement() {
            self.found.extents.push(node.range().into());
            if !self.is_in_a_body(at) {
                self.open.push(self.found.statements.len());
                self.found.statements.push(Binding { range: node.range().into(), ..Binding::default() });
            }
        }
        let defined = match node {
            AnyNodeRef::StmtFunctionDef(it) => Some(&it.name),
            AnyNodeRef::StmtClassDef(it) => Some(&it.name),
            AnyNodeRef::Alias(it) => it.asname.as_ref(),
            _ => None,
        };
        if let Some(name) = defined.filter(|_| !self.is_in_a_body(at)) {
            self.binding().into_iter().for_each(|it| it.binds.push(name.to_string()));
        }
        match node {
            AnyNodeRef::StmtFunctionDef(it) => {
                self.enter_body(it.body.first().map_or(it.end(), Ranged::start).into());
                let parameters = HashSet::from_iter(it.parameters.iter().map(|it| it.name().to_string()));
                self.functions.push(Function {
                    locals: parameters.clone(),
                    parameters,
                    ..Function::default()
                });
            }
            AnyNodeRef::Alias(it) if it.asname.is_some() => self.note_use(at, &it.name),
            AnyNodeRef::StmtGlobal(it) => self
                .functions
                .last_mut()
                .into_iter()
                .for_each(|own| own.declared.extend(it.names.iter().map(|it| it.to_string()))),
            AnyNodeRef::StmtAssign(it) => {
                it.targets.iter().for_each(|target| self.note_value(target, &it.value))
            }
            AnyNodeRef::StmtAnnAssign(it) => {
                it.value.iter().for_each(|value| self.note_value(&it.target, value))
            }
            AnyNodeRef::StmtExpr(it) => {
                let done = it.value.as_await_expr().map_or(&it.value, |it| &it.value);
                match done.as_call_expr().map(|it| it.func.as_attribute_expr()) {
                    Some(Some(method)) => self.note_write(&method.value, false),
                    Some(None) => self.found.writes.push((at, None)),
                    None => {}
                }
            }
            AnyNodeRef::ExprName(it) if it.ctx == ExprContext::Load => self.note_use(at, &it.id),
            AnyNodeRef::ExprName(it) => {
                self.functions.last_mut().into_iter().for_each(|own| own.locals.extend([it.id.to_string()]));
                self.note_write(&it.clone().into(), true);
            }
            AnyNodeRef::ExprAttribute(it) if it.ctx == ExprContext::Load => self.note_use(at, &it.attr),
            AnyNodeRef::ExprAttribute(it) => self.note_write(&it.clone().into(), true),
            AnyNodeRef::ExprSubscript(it) if it.ctx != ExprContext::Load => self.note_write(&it.value, false),
            _ => {}
        }
        TraversalSignal::Traverse
    }

    fn leave_node(&mut self, node: AnyNodeRef<'a>) {
        if node.is_stmt_function_def() {
            self.body_starts.pop();
            self.found.writes.extend(self.functions.pop().unwrap_or_default().writes());
        }
        if node.is_statement() && !self.is_in_a_body(node.start().into()) {
            self.open.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "\
import a as b
LIMIT = BASE + 1
TABLE.update(c)
class Lot:
    size = LIMIT
    def enter(self, cars, rows=WIDTH):
        global count
        own = []
        own.append(1)
        cars.append(2)
        if LIMIT:
            count += 1
            lot['cars'] = self.last = 2
        log.append(3)
        self.close()
";

    fn bindings() -> Bindings {
        Bindings::of(&Source::decode("a.py", TEXT.into()).unwrap())
    }

    #[test]
    fn a_statement_binds_and_uses_only_what_runs_at_import() {
        let all = bindings();
        let told = Vec::from_iter(
            all.statements.iter().map(|it| format!("{} < {}", it.binds.join(" "), it.uses.join(" "))),
        );
        assert_eq!(
            told,
            ["b < a", "LIMIT < BASE", "TABLE < update TABLE c", "Lot < ", "size < LIMIT", "enter < WIDTH"]
        );
        assert_eq!(all.statement_at(TEXT.find("WIDTH").unwrap()), Some(5));
        assert!(all.bodies[0].1.contains("LIMIT") && !all.bodies[0].1.contains("WIDTH"));
    }

    #[test]
    fn a_special_name_belongs_to_its_class() {
        let text = "__all__ = []\nclass A:\n    size = 1\n    __slots__ = ()\n__version__ = 1\n";
        let all = Bindings::of(&Source::decode("a.py", text.into()).unwrap());
        assert_eq!([0, 1, 2, 3, 4].map(|it| all.owner(it)), [0, 1, 2, 1, 4]);
    }

    #[test]
    fn only_what_may_outlast_the_call_is_an_effect() {
        let effects = |text: &str| {
            let (all, at) = (bindings(), TEXT.find(text).unwrap());
            let range = all.around(at..at + text.len());
            all.has_effects_in(&range).then(|| Vec::from_iter(all.written_in(&range)).join(" "))
        };
        assert_eq!(["own = []", "append(1)"].map(effects), [None, None]);
        assert_eq!(
            ["append(2)", "if LIMIT", "append(3)", "close()"].map(|it| effects(it).unwrap()),
            ["cars", "count lot last", "log", ""]
        );
    }
}
