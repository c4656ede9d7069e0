//! One walk over a module: operators propose mutants, filters hide some, and the rest get their probes.

use std::collections::HashMap;

use model::{Class, Edit, Function, IdMint, Language, Mutant, Selection, Tag};
use ruff_python_ast::token::Tokens;
use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal, walk_node};
use ruff_python_ast::{AnyNodeRef, ModModule, PySourceType, StmtFunctionDef};
use ruff_python_parser::Parsed;
use ruff_text_size::{Ranged, TextRange};

use super::bodies::{self, Shape};
use super::filters::Filter;
use super::filters::REPEATED_DEFAULTS;
use super::filters::calls::call_patterns;
use super::filters::flow::Flow;
use super::filters::neighbours::Neighbours;
use super::incidental::{has_incidental_body, is_incidental};
use super::module::Body;
use super::node::{Node, Proposal, Subject, abridge};
use super::operators::{OPERATORS, Operator};
use super::output::Returning;
use super::probes::{is_compound, probe_point, shows_its_text};
use super::return_type::Aliases;
use super::typing::Typing;
use super::{FILTERS, Module, Probes, RETURN_KINDS, Site, Unit, pragmas};
use crate::{MAX_NESTING, Source};

/// Each mutant of a statement compiles all of it again, so the cost grows with the square of its size.
pub const MAX_STATEMENT_BYTES: usize = 100_000;

pub(super) fn parse(source: &Source) -> Result<Parsed<ModModule>, String> {
    let parsed = ruff_python_parser::parse_unchecked_source(&source.text, PySourceType::Python);
    let mut depth = Depth::default();
    walk_node(&mut depth, parsed.syntax().into());
    if depth.too_deep {
        // Dropping a tree takes as much stack as walking it.
        std::mem::forget(parsed);
        return Err(format!("its code is nested more than {MAX_NESTING} levels deep; split the expression"));
    }
    if let Some(error) = parsed.errors().first() {
        return Err(format!(
            "it does not parse: line {}: {}",
            source.line(error.location.start().into()),
            error.error
        ));
    }
    Ok(parsed)
}

/// Of a module that stands alone. An error is the reason for leaving the file out.
pub fn analyse(source: Source, selection: &Selection) -> Result<Module, String> {
    analyse_among(source, selection, &Neighbours::none())
}

pub fn analyse_among(
    source: Source,
    selection: &Selection,
    neighbours: &Neighbours,
) -> Result<Module, String> {
    let parsed = parse(&source)?;
    let typing = &Typing::of(parsed.suite());
    let ignored_calls = if selection.filters("ignore-calls") { &selection.ignored_calls[..] } else { &[] };
    let flow = &Flow::of(parsed.syntax(), call_patterns(ignored_calls)?);
    let mut walk = Walk {
        typing,
        flow,
        neighbours,
        source: &source,
        tokens: parsed.tokens(),
        operators: OPERATORS.iter().filter(|it| selection.has(it.name)).collect(),
        selection,
        aliases: Aliases::of(parsed.suite()),
        unmutated_lines: pragmas::unmutated_lines(&source, parsed.tokens()),
        mint: IdMint::new(&source.file),
        path: Vec::new(),
        hidden_from: None,
        hidden_by: None,
        scopes: Vec::new(),
        unit_indices: HashMap::new(),
        found: Found::default(),
    };
    walk_node(&mut walk, parsed.syntax().into());
    let Walk {
        found: Found { functions, units, probes, small_mutants, bodies, returnings, too_large },
        unmutated_lines,
        ..
    } = walk;
    Ok(Module {
        source,
        functions,
        units,
        probes,
        too_large,
        small_mutants,
        bodies,
        returnings,
        unmutated_lines,
    })
}

#[derive(Default)]
struct Depth {
    now: usize,
    too_deep: bool,
}

impl<'a> SourceOrderVisitor<'a> for Depth {
    fn enter_node(&mut self, _: AnyNodeRef<'a>) -> TraversalSignal {
        self.now += 1;
        self.too_deep |= self.now > MAX_NESTING;
        if self.too_deep { TraversalSignal::Skip } else { TraversalSignal::Traverse }
    }

    fn leave_node(&mut self, _: AnyNodeRef<'a>) {
        self.now -= 1;
    }
}

#[derive(Default)]
struct Found {
    functions: Vec<(Function, Option<u32>)>,
    units: Vec<Unit>,
    probes: Probes,
    small_mutants: Vec<(Mutant, Site)>,
    bodies: Vec<Body>,
    returnings: Vec<Returning>,
    too_large: Vec<usize>,
}

/// A class or a function that the walk is inside.
struct Scope {
    name: String,
    function: Option<usize>,
    returned: Option<u32>,
}

struct Walk<'a> {
    source: &'a Source,
    tokens: &'a Tokens,
    typing: &'a Typing<'a>,
    flow: &'a Flow<'a>,
    neighbours: &'a Neighbours<'a>,
    selection: &'a Selection,
    operators: Vec<&'static Operator>,
    aliases: Aliases<'a>,
    unmutated_lines: Vec<bool>,
    mint: IdMint,
    /// From the module to the current node.
    path: Vec<AnyNodeRef<'a>>,
    /// The length of the path at the node that a filter hides.
    hidden_from: Option<usize>,
    hidden_by: Option<&'static Filter>,
    scopes: Vec<Scope>,
    unit_indices: HashMap<TextRange, usize>,
    found: Found,
}

impl<'a> SourceOrderVisitor<'a> for Walk<'a> {
    fn enter_node(&mut self, this: AnyNodeRef<'a>) -> TraversalSignal {
        let mut path = std::mem::take(&mut self.path);
        path.push(this);
        let node = Node {
            this,
            ancestors: &path[..path.len() - 1],
            text: &self.source.text,
            tokens: self.tokens,
            typing: self.typing,
            flow: self.flow,
            file: &self.source.file,
            neighbours: self.neighbours,
            selection: self.selection,
        };
        if self.hidden_from.is_none()
            && let Some(filter) =
                FILTERS.iter().find(|it| (it.hides)(&node) && self.selection.filters(it.name))
        {
            (self.hidden_from, self.hidden_by) = (Some(path.len()), Some(filter));
        }
        if self.hidden_from.is_none()
            && this.is_statement()
            && !is_compound(this)
            && usize::from(this.range().len()) > MAX_STATEMENT_BYTES
        {
            (self.hidden_from, self.hidden_by) = (Some(path.len()), None);
            self.found.too_large.push(self.line(this));
        }
        match this {
            AnyNodeRef::StmtFunctionDef(function) => self.enter_function(function, &node, &path),
            AnyNodeRef::StmtClassDef(class) => {
                self.scopes.push(Scope { name: self.qualified(&class.name), function: None, returned: None });
            }
            AnyNodeRef::StmtReturn(statement) => {
                if let Some(first) = self.scopes.last().and_then(|scope| scope.returned) {
                    self.found.probes.returned(statement.range, statement.value.as_deref(), first);
                }
            }
            _ => {}
        }
        for index in 0..self.operators.len() {
            let operator = self.operators[index];
            if self.hidden_from.is_none() || self.hidden_by.is_some_and(|it| it.spares(operator, this)) {
                (operator.propose)(&node)
                    .into_iter()
                    .for_each(|proposal| self.place(operator, proposal, &node, &path));
            }
        }
        self.path = path;
        TraversalSignal::Traverse
    }

    fn leave_node(&mut self, this: AnyNodeRef<'a>) {
        self.hidden_from.take_if(|depth| *depth == self.path.len());
        self.path.pop();
        if this.is_stmt_function_def() || this.is_stmt_class_def() {
            self.scopes.pop();
        }
    }
}

impl Walk<'_> {
    fn qualified(&self, name: &str) -> String {
        self.scopes.last().map_or(name.into(), |outer| format!("{}.{name}", outer.name))
    }

    fn line(&self, ranged: impl Ranged) -> usize {
        self.source.line(ranged.start().into())
    }

    /// The unit around the end of `path`, and its place in the path.
    fn unit(&mut self, path: &[AnyNodeRef], edits: &[Edit]) -> (usize, usize) {
        let (place, units) = (Unit::locate(path, edits), &mut self.found.units);
        let index = self.unit_indices.entry(path[place].range()).or_insert_with(|| {
            units.push(Unit::new(&path[..=place], self.source));
            units.len() - 1
        });
        (*index, place)
    }

    fn enter_function(&mut self, definition: &StmtFunctionDef, node: &Node, path: &[AnyNodeRef]) {
        let name = self.qualified(&definition.name);
        let mut scope = Scope { name: name.clone(), function: None, returned: None };
        if self.hidden_from.is_some() {
            return self.scopes.push(scope);
        }
        let lines = (self.line(&definition.name), self.source.line(definition.end().into()));
        let mut function =
            Function::new(self.mint.mint(&["def", &name]), &self.source.file, Language::Python, name, lines);
        let index = self.found.functions.len();
        let body = bodies::after_docstring(definition);
        let entered = body.first().map(|first| self.found.probes.before(first.into(), self.source));
        if bodies::is_trivial(body) {
            function.class = Some(Class::Trivial);
        } else if self.unmutated_lines[lines.0] || body.iter().all(|it| self.unmutated_lines[self.line(it)]) {
            function.unclass("`# pragma: no mutate` covers it");
        } else if let Some(entered) = entered {
            let shape = Shape::of(definition, &self.aliases);
            let has_outputs = self.selection.has_outputs() && matches!(shape, Shape::Returns(_));
            if has_outputs || (self.selection.has("body") && shape.needs_watching()) {
                let first = self.found.probes.allot(RETURN_KINDS.len() as u32);
                self.found.probes.fell_through(body, first, self.source);
                scope.returned = Some(first);
            }
            let range = body[0].start().into()..body[body.len() - 1].end().into();
            let unit = self.unit(path, &[]).0;
            let is_incidental = has_incidental_body(node, definition);
            let whole = Body {
                function: index,
                range,
                shape,
                returned: scope.returned,
                entered,
                unit,
                is_incidental,
            };
            if has_outputs {
                let returning =
                    Returning::new(whole.clone(), definition, self.source, &self.aliases, self.selection);
                self.found.returnings.push(returning);
            }
            self.found.bodies.extend(self.selection.has("body").then_some(whole));
        }
        scope.function = Some(index);
        self.scopes.push(scope);
        self.found.functions.push((function, entered));
    }

    fn place(&mut self, operator: &Operator, proposal: Proposal, node: &Node, path: &[AnyNodeRef]) {
        let Proposal { edits, before, after, infection } = proposal;
        let start = edits.iter().find(|edit| edit.text != "(").map_or(0, |edit| edit.start);
        let line = self.source.line(start);
        let function =
            self.scopes.iter().rev().find_map(|scope| scope.function).map(|it| &self.found.functions[it].0);
        let (function, function_id) = function.map(|it| (it.name.clone(), it.id.clone())).unzip();
        let scope = self.scopes.last().map_or("", |scope| &scope.name);
        let context = abridge(self.source.line_text(line));
        let id = self.mint.mint(&[
            function_id.as_deref().unwrap_or(scope),
            operator.name,
            &context,
            &before,
            &after,
        ]);
        if self.unmutated_lines[line] {
            return;
        }
        let (unit, place) = self.unit(path, &edits);
        // A probe ahead of a docstring would make it a mere string.
        let point = probe_point(path)
            .filter(|it| !it.as_stmt_expr().is_some_and(|it| it.value.is_string_literal_expr()));
        let in_body =
            path[place].is_stmt_function_def() && path.get(place + 1).is_some_and(|it| it.is_statement());
        let infection = infection
            .filter(|it| it.subject == Subject::Value || self.selection.filters(REPEATED_DEFAULTS))
            .filter(|_| !path.iter().any(shows_its_text));
        let mutant = Mutant {
            id,
            file: self.source.file.clone(),
            line,
            language: Language::Python,
            function,
            function_id,
            family: operator.family,
            operator: operator.name.into(),
            description: if after.is_empty() {
                format!("`{before}` removed")
            } else {
                format!("`{before}` → `{after}`")
            },
            edits: edits.iter().map(|edit| self.source.on_disk(edit)).collect(),
            tags: Vec::from_iter(is_incidental(node, operator.name).then_some(Tag::Incidental)),
            judgement: None,
            insight: Default::default(),
        };
        let site = Site {
            reached: point.map(|point| self.found.probes.before(point, self.source)),
            infected: infection.map(|infection| self.found.probes.infection(infection, self.tokens)),
            unit,
            swappable: in_body && point.is_some(),
            edits,
        };
        self.found.small_mutants.push((mutant, site));
    }
}
