//! The condition of an `if`, a conditional expression, a comprehension or a `case` → `True`, and
//! → `False`; that of a `while` → `False`.

use ruff_python_ast::{AnyNodeRef, Expr, ExprRef, UnaryOp};
use ruff_text_size::Ranged;

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let is_this = |test: &Expr| test.range() == node.this.range();
    let values: &[bool] = match node.parent() {
        _ if !node.this.is_expression() || node.this.is_expr_boolean_literal() => &[],
        Some(AnyNodeRef::StmtIf(it)) if is_this(&it.test) => &[true, false],
        Some(AnyNodeRef::ElifElseClause(_) | AnyNodeRef::MatchCase(_)) => &[true, false],
        Some(AnyNodeRef::ExprIf(it)) if is_this(&it.test) => &[true, false],
        Some(AnyNodeRef::Comprehension(it)) if it.ifs.iter().any(is_this) => &[true, false],
        Some(AnyNodeRef::StmtWhile(it)) if is_this(&it.test) => &[false],
        _ => &[],
    };
    (values.iter())
        .filter_map(|&value| {
            let proposal = node.discard(node.this, if value { "True" } else { "False" })?;
            Some(match without_effects(node.this.as_expr_ref()?, value) {
                Some((expression, differs)) => proposal.watching(
                    expression,
                    differs,
                    format!("no test makes `{}` {}", node.brief(node.this), !value),
                ),
                None => proposal,
            })
        })
        .collect()
}

/// A forced condition is not evaluated at all, so its value says all only if evaluating it does nothing.
fn without_effects(test: ExprRef<'_>, forced: bool) -> Option<(AnyNodeRef<'_>, String)> {
    let is_inert = |operand: &Expr| operand.is_name_expr() || operand.is_literal_expr();
    let not = if forced { "not " } else { "" };
    match test {
        ExprRef::Name(_) => Some((test.into(), format!("{not}a"))),
        ExprRef::UnaryOp(it) if it.op == UnaryOp::Not => without_effects((&*it.operand).into(), !forced),
        ExprRef::Compare(it) if it.ops.len() == 1 && is_inert(&it.left) && is_inert(&it.comparators[0]) => {
            Some((test.into(), format!("{not}(a {} b)", it.ops[0])))
        }
        _ => None,
    }
}
