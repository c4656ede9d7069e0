//! A module in parts, each with the names that it binds and uses, so that a change can be traced to its users.

use std::collections::{BTreeSet, HashMap};
use std::ops::{Range, RangeInclusive};

use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal, walk_node};
use ruff_python_ast::{AnyNodeRef, Expr, Stmt, StmtFunctionDef, StmtImport, StmtImportFrom};
use ruff_text_size::Ranged;

use super::Bindings;
use super::analysis::parse;
use super::node::last_name;
use crate::Source;

/// With these, code can come by any name of its own module.
const NAMESPACE_READERS: [&str; 5] = ["globals", "vars", "eval", "exec", "modules"];
const PURE_DECORATORS: [&str; 5] = ["property", "staticmethod", "classmethod", "setter", "deleter"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PartKind {
    Import,
    /// It gives a name of the module a value, and calls nothing.
    Constant,
    /// A `def` that calls nothing as it loads, and is only ever found by its name.
    PlainFunction,
    OtherFunction,
    /// What it does as it loads may be seen anywhere.
    Other,
}

/// An outermost function, or a statement that runs at import, without the statements in it.
#[derive(Clone, Debug)]
pub struct Part {
    /// It stays the same when other parts change or move.
    pub name: String,
    pub kind: PartKind,
    pub lines: RangeInclusive<usize>,
    /// The text that runs as the module loads.
    pub header: String,
    pub binds: Vec<String>,
    /// The names in the header. `*name` stands for a use of the thing as a whole, and not of one attribute.
    pub uses: BTreeSet<String>,
    pub body: Option<PartBody>,
    /// The name and the first line of each function in it, as its code object has them.
    pub functions: Vec<(String, usize)>,
}

#[derive(Clone, Debug)]
pub struct PartBody {
    pub text: String,
    pub uses: BTreeSet<String>,
    /// The names under which its results outlast a call: its own if it is memoized, and globals that it fills.
    pub stores: Vec<String>,
}

/// In the order of the file. None if it does not parse.
pub fn outline(source: &Source) -> Option<Vec<Part>> {
    let parsed = parse(source).ok()?;
    let mut outliner = Outliner { source, bindings: Bindings::of(source), parts: Vec::new() };
    outliner.add_all(parsed.suite(), "");
    let mut parts = outliner.parts;
    let in_module = parts.iter().filter(|it| !it.name.contains('.') && it.kind != PartKind::Import);
    let globals = BTreeSet::from_iter(in_module.flat_map(|it| it.binds.clone()));
    let mut twins: HashMap<String, usize> = HashMap::new();
    for part in &mut parts {
        let own = &part.binds;
        part.body
            .iter_mut()
            .for_each(|it| it.stores.retain(|name| globals.contains(name) || own.contains(name)));
        let count = twins.entry(part.name.clone()).or_default();
        *count += 1;
        part.name.extend((*count > 1).then(|| format!(" ({count})")));
    }
    Some(parts)
}

/// The name by which a file's module is imported, without its packages.
pub fn module_name(file: &str) -> &str {
    let mut parts = file.trim_end_matches(".py").rsplit('/');
    parts.find(|it| *it != "__init__").unwrap_or_default()
}

struct Outliner<'s> {
    source: &'s Source,
    bindings: Bindings,
    parts: Vec<Part>,
}

impl Outliner<'_> {
    fn add_all(&mut self, statements: &[Stmt], scope: &str) {
        statements.iter().for_each(|it| self.add(it, scope));
    }

    fn part(&self, statement: &Stmt, header: Range<usize>, kind: PartKind, name: String) -> (Part, bool) {
        let found = self.mentions(statement, header.clone());
        let part = Part {
            name,
            kind,
            lines: self.source.line(header.start)..=self.source.line(header.end),
            header: self.source.text[header].trim_end().into(),
            binds: Vec::new(),
            uses: found.names,
            body: None,
            functions: found.functions,
        };
        (part, found.has_a_call)
    }

    fn mentions(&self, statement: &Stmt, within: Range<usize>) -> Mentions<'_> {
        let (names, functions, bases) = Default::default();
        let mut mentions =
            Mentions { source: self.source, within, names, functions, bases, has_a_call: false };
        walk_node(&mut mentions, statement.into());
        mentions
    }

    fn add(&mut self, statement: &Stmt, scope: &str) {
        let whole: Range<usize> = statement.range().into();
        match statement {
            Stmt::FunctionDef(function) => self.add_function(statement, function, scope),
            Stmt::ClassDef(class) => {
                let header = whole.start..class.body.first().map_or(whole.end, |it| it.start().into());
                let name = format!("{scope}{}", class.name);
                let (mut part, _) = self.part(statement, header, PartKind::Other, name.clone());
                part.binds.push(class.name.to_string());
                self.parts.push(part);
                self.add_all(&class.body, &format!("{name}."));
            }
            Stmt::Import(StmtImport { names, .. }) | Stmt::ImportFrom(StmtImportFrom { names, .. })
                if scope.is_empty() =>
            {
                let from =
                    statement.as_import_from_stmt().map(|it| (it.level, it.module.as_deref().unwrap_or("")));
                let (part, _) = self.part(statement, whole, PartKind::Import, String::new());
                for alias in names {
                    let bound = alias.asname.as_deref().or(alias.name.split('.').next()).unwrap_or_default();
                    let last = alias.name.rsplit('.').next().unwrap_or_default();
                    let as_a_whole = alias.asname.as_ref().map(|_| format!("*{last}"));
                    self.parts.push(Part {
                        name: format!("import {}", alias.name),
                        kind: if bound == "*" { PartKind::Other } else { PartKind::Import },
                        header: format!(
                            "{} {} {bound} {}",
                            from.map_or("", |it| it.1),
                            alias.name,
                            from.map_or(0, |it| it.0)
                        ),
                        binds: vec![bound.into()],
                        uses: [last.to_owned()].into_iter().chain(as_a_whole).collect(),
                        ..part.clone()
                    });
                }
            }
            _ => {
                let targets = match statement {
                    Stmt::Assign(it) => Vec::from_iter(&it.targets),
                    Stmt::AnnAssign(it) => vec![&*it.target],
                    _ => Vec::new(),
                };
                let binds =
                    Vec::from_iter(targets.iter().filter_map(|it| Some(it.as_name_expr()?.id.to_string())));
                let name = format!("{scope}{}", binds.first().map_or("<statement>", |it| it));
                let (mut part, has_a_call) = self.part(statement, whole, PartKind::Other, name);
                let is_found_by_name = |name: &String| !name.starts_with("__") && name != "pytestmark";
                if scope.is_empty()
                    && !has_a_call
                    && !binds.is_empty()
                    && binds.len() == targets.len()
                    && binds.iter().all(is_found_by_name)
                {
                    part.kind = PartKind::Constant;
                }
                self.parts.push(Part { binds, ..part });
            }
        }
    }

    fn add_function(&mut self, statement: &Stmt, function: &StmtFunctionDef, scope: &str) {
        let whole: Range<usize> = statement.range().into();
        // A docstring can be read with no call.
        let first = &function.body[0];
        let is_documented = first.as_expr_stmt().is_some_and(|it| it.value.is_string_literal_expr());
        let body = usize::from(if is_documented { first.end() } else { first.start() })..whole.end;
        let name = format!("{scope}{}", function.name);
        let (mut part, has_a_call) =
            self.part(statement, whole.start..body.start, PartKind::OtherFunction, name);
        let decorators = Vec::from_iter(function.decorator_list.iter().map(|it| match &it.expression {
            Expr::Call(call) => last_name(&call.func).unwrap_or_default(),
            other => last_name(other).unwrap_or_default(),
        }));
        if !has_a_call
            && !function.name.starts_with("__")
            && decorators.iter().all(|it| PURE_DECORATORS.contains(it))
        {
            part.kind = PartKind::PlainFunction;
        }
        let is_memoized = decorators.iter().any(|it| it.contains("cache") || it.contains("memo"));
        let written = self.bindings.written_in(&body).filter(|it| *it != function.name.as_str());
        let stores = written.chain(is_memoized.then_some(function.name.as_str())).map(String::from).collect();
        let found = self.mentions(statement, body.clone());
        part.functions.extend(found.functions);
        self.parts.push(Part {
            lines: *part.lines.start()..=self.source.line(whole.end),
            binds: vec![function.name.to_string()],
            body: Some(PartBody { text: self.source.text[body].into(), uses: found.names, stores }),
            ..part
        });
    }
}

struct Mentions<'s> {
    source: &'s Source,
    within: Range<usize>,
    names: BTreeSet<String>,
    functions: Vec<(String, usize)>,
    /// The expressions of which only an attribute is taken.
    bases: BTreeSet<(usize, usize)>,
    has_a_call: bool,
}

impl Mentions<'_> {
    fn note(&mut self, node: AnyNodeRef, name: &str) {
        self.names.insert(name.into());
        if !self.bases.contains(&(node.start().into(), node.end().into())) {
            self.names.insert(format!("*{name}"));
        }
        if NAMESPACE_READERS.contains(&name) {
            self.names.insert(format!("*{}", module_name(&self.source.file)));
        }
    }
}

impl<'a> SourceOrderVisitor<'a> for Mentions<'_> {
    fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
        let (start, end): (usize, usize) = (node.start().into(), node.end().into());
        if start >= self.within.end || end <= self.within.start {
            return TraversalSignal::Skip;
        }
        let line = self.source.line(start);
        match node {
            _ if start < self.within.start => {}
            AnyNodeRef::StmtFunctionDef(it) => self.functions.push((it.name.to_string(), line)),
            AnyNodeRef::ExprLambda(_) => self.functions.push(("<lambda>".into(), line)),
            AnyNodeRef::ExprCall(_) => self.has_a_call = true,
            AnyNodeRef::ExprName(it) => self.note(node, &it.id),
            AnyNodeRef::Alias(it) => it.name.split('.').for_each(|name| self.note(node, name)),
            AnyNodeRef::ExprAttribute(it) => {
                self.note(node, &it.attr);
                self.bases.extend((it.attr.as_str() != "__dict__").then_some((start, it.value.end().into())));
            }
            // As for `getattr` and `mock.patch`.
            AnyNodeRef::ExprStringLiteral(it) if !it.value.to_str().contains(' ') => {
                self.names.extend(it.value.to_str().split('.').map(String::from))
            }
            _ => {}
        }
        TraversalSignal::Traverse
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "\
from a import b, c as d
LIMIT = b + 1
SEEN = dict()
class Lot(Base):
    size = LIMIT
    @property
    def free(self):
        'Places.'
        return rates.LIMIT
@lru_cache(2)
def load(key=LIMIT):
    SEEN[key] = own.last = 1
    return lambda: getattr(rates, 'NAME')
";

    fn parts() -> Vec<Part> {
        outline(&Source::decode("lot.py", TEXT.into()).unwrap()).unwrap()
    }

    #[test]
    fn only_what_calls_nothing_and_is_found_by_its_name_is_plain() {
        let told = Vec::from_iter(parts().iter().map(|it| format!("{}: {:?}", it.name, it.kind)));
        assert_eq!(
            told.join(", "),
            "import b: Import, import c: Import, LIMIT: Constant, SEEN: Other, Lot: Other, Lot.size: Other, \
             Lot.free: PlainFunction, load: OtherFunction"
        );
    }

    #[test]
    fn a_body_knows_its_functions_what_it_stores_and_what_it_uses_as_a_whole() {
        let (free, load) = (parts()[6].clone(), parts()[7].clone());
        assert!(free.header.ends_with("'Places.'") && !free.body.unwrap().uses.contains("*rates"));
        assert_eq!(load.functions, [("load".into(), 10), ("<lambda>".into(), 13)]);
        let body = load.body.unwrap();
        assert!(["*rates", "NAME"].iter().all(|it| body.uses.contains(*it)) && load.uses.contains("LIMIT"));
        assert_eq!(body.stores, ["SEEN", "load"]);
    }
}
