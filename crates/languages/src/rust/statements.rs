//! The operators that change what runs. Each edit keeps the code that it turns off, behind a constant: types are
//! inferred from that code, so without it the edit might not compile where its guard does.

use model::Edit;
use tree_sitter::Node;

use super::extent::COPY_LIMIT;
use super::operators::Proposal;
use super::syntax::{Text, field_parts, is_field, parts};
use super::values::INTEGERS;
use crate::brief::brief;
use crate::woven::Spelling;

/// For the last node of `path`; each with the node that its guard copies.
pub fn propose<'tree>(text: Text, path: &[Node<'tree>]) -> Vec<(Proposal, Node<'tree>)> {
    let [.., parent, node] = *path else { return Vec::new() };
    let (range, own) = (text.range(node), text.of(node));
    let brief = brief(own);
    let propose = |operator, edits, description| Proposal {
        operator,
        at: range.start,
        spelling: Spelling { edits, description },
    };
    let wrap = |operator, before: &str, after: &str, description| {
        let edits = vec![Edit::insert(range.start, before), Edit::insert(range.end, after)];
        (propose(operator, edits, description), node)
    };
    let force = |value: bool| {
        wrap(
            "condition",
            if value { " true || (" } else { " false && (" },
            ")",
            format!("{brief} → `{value}`"),
        )
    };
    let swap = |to: &str| {
        (propose("loop-control", vec![Edit::replace(range.clone(), to)], format!("{brief} → `{to}`")), node)
    };
    let is_condition = is_field(parent, "condition", node)
        && !matches!(node.kind(), "let_condition" | "let_chain" | "boolean_literal");
    match (parent.kind(), node.kind()) {
        ("if_expression", _) if is_condition => vec![force(true), force(false)],
        ("while_expression", _) if is_condition => vec![force(false)],
        (_, "break_expression") if own == "break" => vec![swap("continue")],
        (_, "continue_expression") if own == "continue" => vec![swap("break")],
        ("block", "expression_statement") if own.ends_with(';') => Vec::from_iter(
            removal(node).map(|operator| wrap(operator, "if false { ", " }", format!("{brief} removed"))),
        ),
        ("return_expression", kind) if !kind.ends_with("_literal") => {
            Vec::from_iter(nothing(text, path).filter(|it| *it != own).map(|it| {
                wrap(
                    "return-value",
                    &format!(" if true {{ {it} }} else {{ "),
                    " }",
                    format!("{brief} → `{it}`"),
                )
            }))
        }
        ("match_arm", "match_pattern") if own != "_" && node.child_by_field_name("condition").is_none() => {
            let whole = path
                .iter()
                .rev()
                .find(|it| it.kind() == "match_expression")
                .filter(|it| it.byte_range().len() <= COPY_LIMIT);
            let has_catch_all = |whole: &&Node| {
                field_parts(**whole, "body").last().is_some_and(|&arm| text.field(arm, "pattern") == "_")
            };
            let never = || {
                propose(
                    "match-arm",
                    vec![Edit::insert(range.end, " if false")],
                    format!("{brief} never matches"),
                )
            };
            Vec::from_iter(whole.filter(has_catch_all).map(|&whole| (never(), whole)))
        }
        _ => Vec::new(),
    }
}

/// The operator that leaves a statement out, if any does.
fn removal(statement: Node) -> Option<&'static str> {
    let inner = *parts(statement).first()?;
    match inner.kind() {
        "call_expression" => Some("call"),
        "try_expression" | "await_expression" => removal(inner),
        "compound_assignment_expr" => Some("statement"),
        "assignment_expression" => {
            inner.child_by_field_name("left").filter(|it| it.kind() != "identifier").map(|_| "statement")
        }
        _ => None,
    }
}

/// The empty value of the type that the nearest function says it returns.
fn nothing(text: Text, path: &[Node]) -> Option<&'static str> {
    let function = path
        .iter()
        .rev()
        .find(|it| matches!(it.kind(), "function_item" | "closure_expression" | "async_block"))?;
    match text.field(*function, "return_type") {
        "bool" => Some("false"),
        "f32" | "f64" => Some("0.0"),
        kind if INTEGERS.contains(&kind) => Some("0"),
        kind => kind.starts_with("Option<").then_some("None"),
    }
}
