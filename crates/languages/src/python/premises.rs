//! What a proof about one function takes from the file that holds it.

use std::collections::BTreeSet;

use model::Edit;
use ruff_python_ast::comparable::ComparableStmt;
use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal, walk_body};
use ruff_python_ast::visitor::transformer::{Transformer, walk_stmt};
use ruff_python_ast::{AnyNodeRef, Identifier, Stmt, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange, TextSize};
use serde::Serialize;

use super::analysis::parse;
use crate::Source;

/// Comments and layout are no part of it.
#[derive(Debug, PartialEq, Serialize)]
pub struct Premises {
    /// The module's syntax tree, without the bodies of the functions that do not hold the mutant.
    outline: String,
    /// The names that the function or its mutant may take for built-ins, but that the file binds somewhere.
    rebound: BTreeSet<String>,
}

/// For the mutant that makes these edits to the file on disk. None if the file does not parse.
pub fn premises(source: &Source, edits: &[Edit]) -> Option<Premises> {
    let place = TextSize::try_from(source.text_offset(edits.first()?.start)).ok()?;
    let (original, mutated) = (parse(source).ok()?, Source::decode(&source.file, source.apply(edits)).ok()?);
    let (names, mutated) =
        (Names::of(original.suite(), place), Names::of(parse(&mutated).ok()?.suite(), place));
    let is_free = |name: &&String| names.read_here.contains(*name) || mutated.read_here.contains(*name);
    let matters = |name: &&String| *name == "*" || (is_free(name) && !names.bound_here.contains(*name));
    let mut statements = original.suite().clone();
    WithoutOtherBodies(place).visit_body(&mut statements);
    Some(Premises {
        outline: format!("{:?}", Vec::from_iter(statements.iter().map(ComparableStmt::from))),
        rebound: names.bound_elsewhere.iter().filter(matters).cloned().collect(),
    })
}

struct WithoutOtherBodies(TextSize);

impl Transformer for WithoutOtherBodies {
    fn visit_stmt(&self, statement: &mut Stmt) {
        match statement {
            Stmt::FunctionDef(function) if function.range().contains(self.0) => {}
            Stmt::FunctionDef(function) => function.body.clear(),
            _ => walk_stmt(self, statement),
        }
    }
}

/// As in the prover, a binding counts whatever its scope. That covers one under a `global` statement.
#[derive(Default)]
struct Names {
    place: TextSize,
    /// The outermost function around the place, which "here" means.
    function: Option<TextRange>,
    read_here: BTreeSet<String>,
    bound_here: BTreeSet<String>,
    bound_elsewhere: BTreeSet<String>,
}

impl Names {
    fn of(module: &[Stmt], place: TextSize) -> Self {
        let mut names = Self { place, ..Self::default() };
        walk_body(&mut names, module);
        names
    }

    fn notice(&mut self, function: &StmtFunctionDef) {
        self.function = self.function.or(Some(function.range()).filter(|it| it.contains(self.place)));
    }
}

impl<'a> SourceOrderVisitor<'a> for Names {
    fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
        if let AnyNodeRef::StmtFunctionDef(function) = node {
            self.notice(function);
        }
        let is_here = self.function.is_some_and(|it| it.contains_range(node.range()));
        match node {
            AnyNodeRef::ExprName(name) if is_here && name.ctx.is_load() => {
                self.read_here.insert(name.id.to_string());
            }
            _ if is_here => self.bound_here.extend(bound_by(node).map(String::from)),
            _ => self.bound_elsewhere.extend(bound_by(node).map(String::from)),
        }
        TraversalSignal::Traverse
    }
}

fn bound_by(node: AnyNodeRef<'_>) -> Option<&str> {
    let identifier = match node {
        AnyNodeRef::ExprName(it) => return (!it.ctx.is_load()).then_some(it.id.as_str()),
        AnyNodeRef::Alias(it) => return it.asname.as_ref().unwrap_or(&it.name).as_str().split('.').next(),
        AnyNodeRef::StmtFunctionDef(it) => Some(&it.name),
        AnyNodeRef::StmtClassDef(it) => Some(&it.name),
        AnyNodeRef::Parameter(it) => Some(&it.name),
        AnyNodeRef::ExceptHandlerExceptHandler(it) => it.name.as_ref(),
        AnyNodeRef::PatternMatchAs(it) => it.name.as_ref(),
        AnyNodeRef::PatternMatchStar(it) => it.name.as_ref(),
        AnyNodeRef::PatternMatchMapping(it) => it.rest.as_ref(),
        AnyNodeRef::TypeParamTypeVar(it) => Some(&it.name),
        AnyNodeRef::TypeParamTypeVarTuple(it) => Some(&it.name),
        AnyNodeRef::TypeParamParamSpec(it) => Some(&it.name),
        _ => None,
    };
    identifier.map(Identifier::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &str = "try:\n import fast\nexcept ImportError:\n pass\ndef other(n):\n return n\n\
        class Box:\n size = 1\n def cost(self, items):\n  count = len(items)\n  return min(count, 3)\n";

    #[test]
    fn premises_change_with_all_that_a_proof_rests_on_and_nothing_else() {
        let of = |text: &str| {
            let start = text.rfind("min").unwrap();
            let source = Source::decode("sizes.py", text.into()).unwrap();
            premises(&source, &[Edit::replace(start..start + 3, "max")]).unwrap()
        };
        for (old, new, holds) in [
            ("return n", "count = n + 1\n return len(count)", true),
            ("def other", "# Twice.\n\ndef other", true),
            ("len(items)", "len( items )  # all", true),
            (" pass", " len = float", false),
            (" pass", " from fast import *", false),
            ("size = 1", "size = 2", false),
            (" def cost", " @jit\n def cost", false),
            ("len(items)", "len(items) - 1", false),
            ("return n", "global len\n len = n", false),
            ("return n", "global max\n from fast import largest as max", false),
            ("return n", "global len\n def len(it): pass", false),
            ("return n", "global len\n match n:\n  case [*len]: pass", false),
            ("return n", "return lambda len: n", false),
        ] {
            assert_eq!(of(BEFORE) == of(&BEFORE.replacen(old, new, 1)), holds, "{new}");
        }
    }
}
