//! What an operator sees, and what it proposes.

use std::ops::Range;

use model::{Edit, Selection};
use ruff_python_ast::token::{TokenKind, Tokens, parenthesized_range};
use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal, walk_node};
use ruff_python_ast::{AnyNodeRef, Expr};
use ruff_text_size::{Ranged, TextRange};

use super::filters::flow::Flow;
use super::filters::neighbours::Neighbours;
use super::typing::Typing;
use crate::swaps::Swap;

pub(crate) struct Node<'a> {
    pub this: AnyNodeRef<'a>,
    /// Outermost first.
    pub ancestors: &'a [AnyNodeRef<'a>],
    pub text: &'a str,
    pub tokens: &'a Tokens,
    pub typing: &'a Typing<'a>,
    pub flow: &'a Flow<'a>,
    pub file: &'a str,
    pub neighbours: &'a Neighbours<'a>,
    pub selection: &'a Selection,
}

pub(crate) struct Proposal<'a> {
    /// Offsets are into the decoded text.
    pub edits: Vec<Edit>,
    pub before: String,
    pub after: String,
    pub infection: Option<Infection<'a>>,
}

/// Tells from the operands of an expression whether a mutant would have given it another value.
pub(crate) struct Infection<'a> {
    /// A comparison of two operands, a binary operation, a name that is tested for truth, or what a call calls.
    pub expression: AnyNodeRef<'a>,
    /// A Python condition on the operands `a` and `b`.
    pub differs: String,
    /// A condition for a difference that `==` sees, where there are others too.
    pub unequal: Option<String>,
    /// Says what the tests lack if they never make it differ.
    pub lack: String,
    pub subject: Subject,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    Value,
    /// A function that is always the same one, so that what the tests see of it holds for any caller.
    FixedCallee,
    Callee,
}

impl<'a> Proposal<'a> {
    pub fn watching(mut self, expression: AnyNodeRef<'a>, differs: String, lack: String) -> Self {
        self.infection =
            Some(Infection { expression, differs, unequal: None, lack, subject: Subject::Value });
        self
    }

    pub fn bracketing(mut self, range: TextRange) -> Self {
        self.edits.insert(0, Edit::insert(range.start().into(), "("));
        self.edits.push(Edit::insert(range.end().into(), ")"));
        self
    }
}

impl<'a> Node<'a> {
    pub fn parent(&self) -> Option<AnyNodeRef<'a>> {
        self.ancestors.last().copied()
    }

    pub fn text_of(&self, ranged: impl Ranged) -> &'a str {
        &self.text[ranged.range()]
    }

    pub fn brief(&self, ranged: impl Ranged) -> String {
        abridge(self.text_of(ranged))
    }

    pub fn replace(&self, ranged: impl Ranged, after: &str) -> Proposal<'a> {
        let range: Range<usize> = ranged.range().into();
        let is_word = |letter: Option<char>| letter.is_some_and(|it| it.is_alphanumeric() || it == '_');
        let (left, right) =
            (self.text[..range.start].chars().next_back(), self.text[range.end..].chars().next());
        // `return-1` must not become `return1`.
        let lead = if is_word(left) && is_word(after.chars().next().or(right)) { " " } else { "" };
        let trail = if is_word(after.chars().next_back()) && is_word(right) { " " } else { "" };
        Proposal {
            before: abridge(&self.text[range.clone()]),
            after: abridge(after),
            edits: vec![Edit::replace(range, format!("{lead}{after}{trail}"))],
            infection: None,
        }
    }

    /// Replaces code with a constant or `pass`, unless that would change the function around it too.
    pub fn discard(&self, node: AnyNodeRef<'a>, after: &str) -> Option<Proposal<'a>> {
        let binds_or_yields = contains(node, |it| it.is_expr_named() || is_yield(it));
        (!binds_or_yields).then(|| self.replace(node, after))
    }

    /// Takes an argument out of this call, with the comma after it.
    pub fn drop_argument(&self, range: TextRange) -> Proposal<'a> {
        let next = self.tokens.after(range.end()).iter().find(|token| !token.kind().is_trivia());
        let end = next.filter(|token| token.kind() == TokenKind::Comma).map_or(range.end(), Ranged::end);
        Proposal { before: self.brief(range), ..self.replace(TextRange::new(range.start(), end), "") }
    }

    pub fn is_in_a_function(&self) -> bool {
        let pairs = self.ancestors.iter().zip(self.ancestors.iter().skip(1));
        pairs.into_iter().any(|(outer, inner)| outer.is_stmt_function_def() && inner.is_statement())
    }

    pub fn operator_between(&self, left: impl Ranged, right: impl Ranged) -> TextRange {
        operator_between(self.tokens, left.range(), right.range())
    }

    /// A child's range, with the brackets around it.
    pub fn bracketed(&self, child: &'a Expr) -> TextRange {
        parenthesized_range(child.into(), self.this, self.tokens).unwrap_or(child.range())
    }

    /// Swaps the operator of a binary operation for one that binds differently, and keeps the grouping.
    pub fn regroup(&self, left: &'a Expr, right: &'a Expr, after: &str) -> Proposal<'a> {
        let mut proposal = self.replace(self.operator_between(left, right), after);
        for operand in [left, right] {
            if matches!(operand, Expr::BinOp(_)) && self.bracketed(operand) == operand.range() {
                proposal = proposal.bracketing(operand.range());
            }
        }
        let in_operation = self.parent().is_some_and(|it| it.is_expr_bin_op() || it.is_expr_unary_op());
        if in_operation { proposal.bracketing(self.this.range()) } else { proposal }
    }

    /// For a literal that is compared with something: tells whether `after` would compare differently.
    pub fn in_comparison(&self, proposal: Proposal<'a>, after: &str) -> Proposal<'a> {
        let Some(parent @ AnyNodeRef::ExprCompare(compare)) = self.parent() else { return proposal };
        let [operator] = &*compare.ops else { return proposal };
        if matches!(operator.as_str(), "is" | "is not") {
            return proposal;
        }
        let (a, b) = if compare.left.range() == self.this.range() { (after, "b") } else { ("a", after) };
        let lack =
            format!("in every test, `{}` has the same answer with `{}`", self.brief(parent), abridge(after));
        proposal.watching(parent, format!("(a {operator} b) != (({a}) {operator} ({b}))"), lack)
    }

    /// Each comparison operator of this node that one of our operators swaps.
    pub fn swap_comparisons(&self, name: &str) -> Vec<Proposal<'a>> {
        let AnyNodeRef::ExprCompare(compare) = self.this else { return Vec::new() };
        let lefts = std::iter::once(&*compare.left).chain(&compare.comparators);
        (lefts.zip(&compare.comparators).zip(&compare.ops))
            .filter_map(|((left, right), operator)| {
                Some(
                    self.replace(
                        self.operator_between(left, right),
                        Swap::in_python(name, operator.as_str())?,
                    ),
                )
            })
            .collect()
    }
}

pub(crate) fn operator_between(tokens: &Tokens, left: TextRange, right: TextRange) -> TextRange {
    let gap = TextRange::new(left.end(), right.start());
    (tokens.in_range(gap).iter())
        .filter(|token| {
            !token.kind().is_trivia() && !matches!(token.kind(), TokenKind::Lpar | TokenKind::Rpar)
        })
        .map(Ranged::range)
        .reduce(TextRange::cover)
        .unwrap_or(gap)
}

pub(crate) fn is_yield(node: AnyNodeRef) -> bool {
    node.is_expr_yield() || node.is_expr_yield_from()
}

/// Whether the node, or one below it that runs in the same frame, is `wanted`.
pub(crate) fn contains<'a>(node: AnyNodeRef<'a>, wanted: impl Fn(AnyNodeRef<'a>) -> bool) -> bool {
    struct Search<F>(F, bool);
    impl<'a, F: Fn(AnyNodeRef<'a>) -> bool> SourceOrderVisitor<'a> for Search<F> {
        fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
            self.1 |= (self.0)(node);
            let own_frame = node.is_stmt_function_def() || node.is_expr_lambda() || node.is_stmt_class_def();
            if self.1 || own_frame { TraversalSignal::Skip } else { TraversalSignal::Traverse }
        }
    }
    let mut search = Search(wanted, false);
    walk_node(&mut search, node);
    search.1
}

/// The last name of `name` or `module.name`.
pub(crate) fn last_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Name(name) => Some(&name.id),
        Expr::Attribute(attribute) => Some(&attribute.attr),
        _ => None,
    }
}

/// One short line, the same however the file is indented and whatever ends its lines.
pub(crate) fn abridge(text: &str) -> String {
    const LETTERS: usize = 48;
    let mut letters =
        text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let short: String = letters.by_ref().take(LETTERS).collect();
    if letters.next().is_some() { short + "…" } else { short }
}
