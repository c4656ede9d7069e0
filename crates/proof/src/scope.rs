//! The names of a function, and which of them no other code can see.

use std::collections::BTreeSet;

use ruff_python_ast::helpers::is_docstring_stmt;
use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal, walk_node};
use ruff_python_ast::{AnyNodeRef as Node, Identifier, Stmt, StmtFunctionDef};

/// With one of these, variables can be read or set without being named.
const LOOPHOLES: [&str; 9] =
    ["locals", "vars", "eval", "exec", "dir", "_getframe", "currentframe", "f_locals", "breakpoint"];

pub type Names = BTreeSet<String>;

#[derive(Default)]
pub struct Walk<'a> {
    pub nodes: Vec<Node<'a>>,
    depth: usize,
    pub deepest: usize,
}

impl<'a> Walk<'a> {
    pub fn of(node: impl Into<Node<'a>>) -> Self {
        let mut walk = Self::default();
        walk_node(&mut walk, node.into());
        walk
    }
}

impl<'a> SourceOrderVisitor<'a> for Walk<'a> {
    fn enter_node(&mut self, node: Node<'a>) -> TraversalSignal {
        self.nodes.push(node);
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        TraversalSignal::Traverse
    }

    fn leave_node(&mut self, _: Node<'a>) {
        self.depth -= 1;
    }
}

/// The node itself, and all that is in it.
pub fn nodes<'a>(node: impl Into<Node<'a>>) -> Vec<Node<'a>> {
    Walk::of(node).nodes
}

pub fn name_of(node: Node<'_>) -> Option<&str> {
    if let Node::ExprName(it) = node { Some(it.id.as_str()) } else { None }
}

/// A parameter counts too.
pub fn bound_by(node: Node<'_>) -> Option<&str> {
    let identifier = match node {
        Node::ExprName(it) => return (!it.ctx.is_load()).then_some(it.id.as_str()),
        Node::Alias(it) => return it.asname.as_ref().unwrap_or(&it.name).as_str().split('.').next(),
        Node::StmtFunctionDef(it) => Some(&it.name),
        Node::StmtClassDef(it) => Some(&it.name),
        Node::Parameter(it) => Some(&it.name),
        Node::ExceptHandlerExceptHandler(it) => it.name.as_ref(),
        Node::PatternMatchAs(it) => it.name.as_ref(),
        Node::PatternMatchStar(it) => it.name.as_ref(),
        Node::PatternMatchMapping(it) => it.rest.as_ref(),
        Node::TypeParamTypeVar(it) => Some(&it.name),
        Node::TypeParamTypeVarTuple(it) => Some(&it.name),
        Node::TypeParamParamSpec(it) => Some(&it.name),
        _ => None,
    };
    identifier.map(Identifier::as_str)
}

pub fn assigned_in<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> Names {
    nodes.into_iter().filter_map(bound_by).map(String::from).collect()
}

/// It must be the same with the mutant, or names would mean other things.
#[derive(PartialEq)]
pub struct Scope {
    /// The variables that only this function can see.
    pub own: Names,
    bound: Names,
    declared_outside: Names,
    yields: usize,
}

impl Scope {
    /// None if any of its variables may be read or set behind its back.
    pub fn of(function: &StmtFunctionDef) -> Option<Self> {
        let body = Vec::from_iter(function.body.iter().flat_map(nodes));
        let is_a_loophole = |node: &Node| match node {
            Node::ExprName(it) => LOOPHOLES.contains(&it.id.as_str()),
            Node::ExprAttribute(it) => LOOPHOLES.contains(&it.attr.as_str()),
            _ => node.is_expr_named(),
        };
        if body.iter().any(is_a_loophole) {
            return None;
        }
        let declared = body.iter().flat_map(|node| match node {
            Node::StmtGlobal(it) => &it.names[..],
            Node::StmtNonlocal(it) => &it.names[..],
            _ => &[],
        });
        let declared_outside = Names::from_iter(declared.map(Identifier::to_string));
        // An inner scope may read or set a name at any time.
        let inner = body.iter().filter(|it| is_a_scope(it)).flat_map(|it| nodes(*it));
        let shared = BTreeSet::from_iter(inner.filter_map(|it| name_of(it).or(bound_by(it))));
        let mut bound = assigned_in(body.iter().copied());
        bound.extend(function.parameters.iter().map(|it| it.name().to_string()));
        let is_own = |name: &&String| {
            !shared.contains(name.as_str())
                && !declared_outside.contains(*name)
                && !may_be_read_through_the_frame(name, function, &body)
        };
        let yields = body.iter().filter(|it| it.is_expr_yield() || it.is_expr_yield_from()).count();
        Some(Self { own: bound.iter().filter(is_own).cloned().collect(), bound, declared_outside, yields })
    }
}

fn is_a_scope(node: &Node) -> bool {
    use Node::*;
    matches!(node, StmtFunctionDef(_) | StmtClassDef(_) | StmtTypeAlias(_) | ExprLambda(_))
        || matches!(node, ExprGenerator(_) | ExprListComp(_) | ExprSetComp(_) | ExprDictComp(_))
}

pub fn docstring(function: &StmtFunctionDef) -> Option<&Stmt> {
    function.body.first().filter(|it| is_docstring_stmt(it))
}

/// By a callee that looks at its caller's, as `super()` and pandas' `query("x > @limit")` do.
fn may_be_read_through_the_frame(name: &str, function: &StmtFunctionDef, body: &[Node]) -> bool {
    let is_loaded =
        |name| body.iter().any(|it| matches!(it, Node::ExprName(it) if it.ctx.is_load() && it.id == name));
    let is_in_text = |node: &Node| {
        let text = match node {
            Node::StringLiteral(it) => &*it.value,
            Node::ExprStringLiteral(it) => it.value.to_str(),
            Node::InterpolatedStringLiteralElement(it) => &*it.value,
            _ => "",
        };
        text.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| it == name)
    };
    let is_first = function.parameters.iter().next().is_some_and(|it| it.name().as_str() == name);
    let code = &body[docstring(function).map_or(0, |it| nodes(it).len())..];
    !is_loaded(name) || name.contains("__") || (is_first && is_loaded("super")) || code.iter().any(is_in_text)
}
