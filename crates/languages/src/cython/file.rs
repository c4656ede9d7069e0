use std::collections::{HashMap, VecDeque};

use model::{Edit, Language, Selection};

use super::bodies;
use super::declaration::signature;
use super::index::Index;
use super::outline::{Statement, outline};
use super::placement::{Change, Surroundings, is_pinned};
use super::results::{self, Holder};
use super::returns::Locals;
use super::role::Role;
use super::shape::Types;
use super::view::View;
use crate::woven::{Draft, Home, Results, Spelling};
use crate::{Source, guard, python};

/// Python's other operators make edits that C types rarely allow.
const OPERATORS: [&str; 11] = [
    "arithmetic",
    "augmented",
    "bitwise",
    "boundary",
    "equality",
    "logical",
    "boolean",
    "number",
    "not",
    "membership",
    "identity",
];

/// These change what runs, and are only tried where a guard can switch them.
const FLOW_OPERATORS: [&str; 6] = ["condition", "call", "loop-control", "raise", "return-value", "statement"];

pub struct CythonFile {
    pub draft: Draft,
    /// By the offset of a function's header: its routine, and its bodies.
    pub(super) entries: HashMap<usize, (usize, Vec<usize>)>,
    /// By the offset of a function's header.
    pub(super) results: HashMap<usize, Results<Holder>>,
    /// By the offset of a statement or a header: its small mutants.
    pub(super) sites: HashMap<usize, Vec<usize>>,
}

/// A small mutant that is not yet placed.
struct Found {
    operator: String,
    spelling: Spelling,
}

struct Walk<'w> {
    file: CythonFile,
    /// The file's text, and its view as Python.
    texts: (&'w str, &'w str),
    /// In the order of the file.
    found: VecDeque<Found>,
    selection: &'w Selection,
    view: &'w python::Module,
}

impl CythonFile {
    /// An error is the reason for leaving the file out.
    pub fn analyse(source: Source, index: &Index, selection: &Selection) -> Result<Self, String> {
        let statements = outline(&source)?;
        let mut small = selection.clone();
        small
            .operators
            .retain(|name| OPERATORS.contains(&name.as_str()) || FLOW_OPERATORS.contains(&name.as_str()));
        let module = View::analyse(&source, &statements, &small)?;
        let view = &module.source.text;
        let mut found: Vec<Found> = (module.mutants(|_| false).into_iter())
            .map(|(mutant, site)| {
                let is_not = mutant.operator == "not";
                let edits = site
                    .edits
                    .into_iter()
                    .map(|edit| if is_not { without_operand(edit, view) } else { edit });
                let description = if is_not { "`not x` → `x`".into() } else { mutant.description };
                Found {
                    operator: mutant.operator,
                    spelling: Spelling { edits: edits.collect(), description },
                }
            })
            .collect();
        found.sort_by_key(Found::at);
        let file = Self {
            draft: Draft::new(source.clone(), Language::Cython),
            entries: HashMap::new(),
            results: HashMap::new(),
            sites: HashMap::new(),
        };
        let mut walk =
            Walk { file, texts: (&source.text, view), found: found.into(), selection, view: &module };
        let types = Types { index, file: &source.file };
        let around = Surroundings {
            types,
            locals: None,
            in_class: false,
            in_parallel_block: false,
            is_pinned: false,
            returns_objects: false,
        };
        walk.block(&statements, Home::default(), "", around);
        Ok(walk.file)
    }
}

/// `not x` → `x` repeats the operand as the view has it, and only the `not` need go.
fn without_operand(edit: Edit, view: &str) -> Edit {
    let kept = view[edit.start..edit.end]
        .bytes()
        .rev()
        .zip(edit.text.trim().bytes().rev())
        .take_while(|(a, b)| a == b);
    Edit::replace(edit.start..edit.end - kept.count(), if edit.text.starts_with(' ') { " " } else { "" })
}

impl Found {
    fn at(&self) -> usize {
        self.spelling.edits.iter().find(|edit| edit.start < edit.end).map_or(0, |edit| edit.start)
    }
}

impl<'w> Walk<'w> {
    fn block(
        &mut self,
        statements: &[Statement<'w>],
        home: Home,
        owner: &str,
        around: Surroundings<'_, '_, 'w>,
    ) {
        // The headers of an `IF` chain so far, each with an empty block.
        let mut passed = String::new();
        for statement in statements {
            let qualified =
                |name: &str| if owner.is_empty() { name.to_owned() } else { format!("{owner}.{name}") };
            if statement.role == Role::Function
                && let Some(signature) = signature(statement)
            {
                let name = qualified(signature.name.text);
                let span = signature.name.start..statement.end();
                let home = self.file.draft.add_routine(name.clone(), "", span, home.condition);
                let locals = Locals::of(statement, &signature, around.types, self.texts);
                let is_spared = |at| self.view.unmutated_lines[self.view.source.line(at)];
                let is_spared = is_spared(signature.name.start)
                    || statement.body().iter().all(|it| is_spared(it.span().start));
                let bodies = bodies::propose(
                    &mut self.file.draft,
                    home,
                    (statement, &signature, &locals),
                    self.selection.has("body") && !is_spared,
                );
                let function = &mut self.file.draft.routines.last_mut().expect("it was just added").function;
                if is_spared && function.class.is_none() {
                    function.unclass("`# pragma: no mutate` covers it");
                }
                if self.selection.has(guard::NAME) && function.class.is_none() {
                    let results =
                        results::propose(&mut self.file.draft, home, (statement, &signature), around.types);
                    self.file.results.extend(results.map(|it| (statement.span().start, it)));
                }
                self.file
                    .entries
                    .insert(statement.span().start, (self.file.draft.routines.len() - 1, bodies));
                self.small_mutants(statement, home, around);
                let inside = Surroundings {
                    locals: Some(&locals),
                    in_class: false,
                    returns_objects: signature.is_def,
                    ..around
                };
                self.block(&statement.block, home, &name, inside);
                continue;
            }
            self.small_mutants(statement, home, around);
            let mut inside = around;
            inside.in_parallel_block |= statement.has("prange") || statement.has("parallel");
            inside.is_pinned = statement.role == Role::Declarations && statement.block.iter().any(is_pinned);
            match statement.role {
                Role::Class => {
                    let words = statement
                        .tokens
                        .iter()
                        .skip_while(|token| !["class", "cppclass", "property"].contains(&token.text));
                    let name = qualified(words.skip(1).map(|token| token.text).next().unwrap_or_default());
                    self.block(&statement.block, home, &name, Surroundings { in_class: true, ..inside });
                }
                Role::BuildCondition => {
                    if statement.keyword() == "IF" {
                        passed.clear();
                    }
                    let indent = self.file.draft.conditions[home.condition]
                        .rsplit('\n')
                        .next()
                        .unwrap_or_default()
                        .to_owned();
                    let header = format!("{passed}{}\n{indent} ", &self.texts.0[statement.span()]);
                    passed = format!("{header}pass\n{indent}");
                    let condition = self.file.draft.nest_condition(home.condition, &header);
                    self.block(&statement.block, Home { condition, ..home }, owner, inside);
                }
                _ => self.block(&statement.block, home, owner, inside),
            }
        }
    }

    fn small_mutants(&mut self, statement: &Statement, home: Home, around: Surroundings) {
        let span = statement.span();
        while let Some(found) = self.found.pop_front_if(|found| found.at() < span.end) {
            let edits = &found.spelling.edits;
            let start = edits.iter().map(|edit| edit.start).min().unwrap_or(span.start);
            let end = edits.iter().map(|edit| edit.end).max().unwrap_or(span.end);
            let change = Change { operator: &found.operator, range: start..end, at: found.at() };
            let switched = around.can_switch(statement, &change);
            let fits = match (&*found.operator, statement.role) {
                // None is no value of a C type.
                ("return-value", role) => role == Role::Simple && around.returns_objects,
                ("condition", role) => matches!(role, Role::Simple | Role::Condition),
                (_, role) => role == Role::Simple,
            };
            if FLOW_OPERATORS.contains(&&*found.operator) && !(switched && fits && around.locals.is_some()) {
                continue;
            }
            let place = (span.clone(), change.at);
            let candidate =
                self.file.draft.add_classic(home, &found.operator, place, found.spelling, switched);
            self.file.sites.entry(span.start).or_default().push(candidate);
        }
    }
}
