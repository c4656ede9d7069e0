//! Imports that a module can do without: `try: import fast`, and something else `except ImportError`.

use model::Selection;
use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal, walk_body};
use ruff_python_ast::{AnyNodeRef, ExceptHandler, PySourceType, Stmt};
use ruff_text_size::Ranged;

use crate::Source;

#[derive(Debug, PartialEq)]
pub struct OptionalImport {
    /// Each part of each imported name, and the attributes that the `try` block reads.
    pub tried: Vec<String>,
    /// Each part of each name that is imported in its place.
    pub instead: Vec<String>,
}

pub fn optional_imports(source: Source) -> Vec<OptionalImport> {
    // The analysis refuses what is too deep to walk.
    let Ok(module) = super::analyse(source, &Selection::default()) else { return Vec::new() };
    let text = &module.source.text;
    let parsed = ruff_python_parser::parse_unchecked_source(text, PySourceType::Python);
    let mut found = Vec::new();
    for_each_node(parsed.suite(), |node| {
        let AnyNodeRef::StmtTry(attempt) = node else { return };
        for ExceptHandler::ExceptHandler(handler) in &attempt.handlers {
            let caught = handler.type_.as_ref().map_or("Exception", |caught| &text[caught.range()]);
            let catches =
                ["ImportError", "ModuleNotFoundError", "Exception"].iter().any(|name| caught.contains(name));
            if catches && !handler.body.iter().any(Stmt::is_raise_stmt) {
                found.push(OptionalImport { tried: names(&attempt.body), instead: names(&handler.body) });
            }
        }
    });
    found
}

fn names(block: &[Stmt]) -> Vec<String> {
    let mut names = Vec::new();
    for_each_node(block, |node| {
        let dotted = match node {
            AnyNodeRef::StmtImportFrom(import) => import.module.as_ref(),
            AnyNodeRef::Alias(alias) => Some(&alias.name),
            AnyNodeRef::ExprAttribute(attribute) => Some(&attribute.attr),
            _ => None,
        };
        names.extend(dotted.into_iter().flat_map(|dotted| dotted.split('.')).map(str::to_owned));
    });
    names
}

fn for_each_node<'a>(block: &'a [Stmt], visit: impl FnMut(AnyNodeRef<'a>)) {
    struct Each<F>(F);
    impl<'a, F: FnMut(AnyNodeRef<'a>)> SourceOrderVisitor<'a> for Each<F> {
        fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
            (self.0)(node);
            TraversalSignal::Traverse
        }
    }
    walk_body(&mut Each(visit), block);
}
