//! A keyword argument of a call in a function is left out, unless the call makes an exception or a warning.

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, Keyword};

use crate::python::node::{Node, Proposal, Subject, last_name};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::ExprCall(call) = node.this else { return Vec::new() };
    let is_raised =
        node.parent().is_some_and(|it| it.is_stmt_raise()) || last_name(&call.func) == Some("warn");
    if is_raised || !node.is_in_a_function() {
        return Vec::new();
    }
    (call.arguments.keywords.iter())
        .filter(|keyword| keyword.arg.is_some() && node.discard((&keyword.value).into(), "").is_some())
        .map(|keyword| watching_its_default(node, call, keyword))
        .collect()
}

fn watching_its_default<'a>(node: &Node<'a>, call: &'a ExprCall, keyword: &Keyword) -> Proposal<'a> {
    let (mut proposal, value) = (node.drop_argument(keyword.range), &keyword.value);
    let is_constant = value.as_unary_op_expr().map_or(value, |it| &it.operand).is_literal_expr();
    // `super` with no arguments must be called by its own name.
    let is_named = last_name(&call.func).is_some_and(|it| it != "super");
    let Some(name) = keyword.arg.as_ref().filter(|_| is_constant && is_named) else { return proposal };
    let differs = format!("not is_default(a, '{name}', ({}))", node.text_of(value));
    let lack = format!("`{}` repeats the default of `{}`", node.brief(keyword), node.brief(&*call.func));
    proposal = proposal.watching((&*call.func).into(), differs, lack);
    let subject = if is_fixed(node, &call.func) { Subject::FixedCallee } else { Subject::Callee };
    proposal.infection.iter_mut().for_each(|it| it.subject = subject);
    proposal
}

/// Whether no caller chooses it: it is a global, something in one, or a method of the same object.
fn is_fixed(node: &Node, callee: &Expr) -> bool {
    let is_global = |name: &str| {
        let mut functions = node.ancestors.iter().filter_map(|it| match it {
            AnyNodeRef::StmtFunctionDef(it) => Some(&it.parameters),
            AnyNodeRef::ExprLambda(it) => it.parameters.as_ref(),
            _ => None,
        });
        !functions.any(|it| it.includes(name)) && node.flow.variable(name, node.ancestors).0.is_none()
    };
    match callee {
        Expr::Name(it) => is_global(&it.id),
        Expr::Attribute(it) => match &*it.value {
            Expr::Name(owner) if matches!(owner.id.as_str(), "self" | "cls") => {
                let class = node.ancestors.iter().rev().find_map(|it| it.as_stmt_class_def());
                let mut methods =
                    class.into_iter().flat_map(|it| &it.body).filter_map(|it| it.as_function_def_stmt());
                methods.any(|method| method.name.as_str() == it.attr.as_str())
            }
            Expr::Call(owner) => last_name(&owner.func) == Some("super"),
            owner => owner.is_literal_expr() || is_fixed(node, owner),
        },
        _ => false,
    }
}
