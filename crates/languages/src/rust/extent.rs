//! How much code a guard must copy, so that both copies mean what they would mean alone.

use tree_sitter::Node;

use super::syntax::{Text, parts};

/// A guard copies no more than this many bytes beyond the expression that changes.
pub const COPY_LIMIT: usize = 4000;

/// The expression to copy for a mutant of the last node of `path`, or `None` if no guard can go there.
pub fn extent<'tree>(text: Text, path: &[Node<'tree>]) -> Option<Node<'tree>> {
    let (&node, ancestors) = path.split_last()?;
    let within_limit = |wider: Node<'tree>| {
        (wider.byte_range().len() <= COPY_LIMIT + node.byte_range().len()).then_some(wider)
    };
    let outward = || ancestors.iter().rev().copied();
    if is_in_pattern(node, ancestors) {
        let holder = outward()
            .find(|outer| !outer.kind().ends_with("_pattern") && outer.kind() != "negative_literal")?;
        return match holder.kind() {
            "match_arm" => within_limit(outward().find(|outer| outer.kind() == "match_expression")?),
            "let_condition" => within_limit(outward().find(|outer| outer.kind() == "if_expression")?)
                .filter(|found| is_whole_if(*found, holder, ancestors)),
            _ => None,
        };
    }
    // `&[1, 2]` lives for ever, but only while all of it is constant.
    let constant = outward().take_while(|&outer| is_constant_form(outer));
    if let Some(borrow) = constant.filter(|&outer| is_shared_borrow(outer)).last() {
        if borrow.byte_range().len() > COPY_LIMIT {
            return None;
        }
        if is_constant(text, borrow) {
            return Some(borrow);
        }
    }
    // A literal takes its type from a cast, and its range from a sign, but not through an `if`.
    let is_sign = |outer: Node| outer.kind() == "unary_expression" && !text.of(outer).starts_with('*');
    let typing = outward().take_while(|&outer| {
        is_sign(outer) || matches!(outer.kind(), "parenthesized_expression" | "type_cast_expression")
    });
    let is_typed_from_outside = !matches!(node.kind(), "binary_expression" | "compound_assignment_expr");
    Some(typing.last().filter(|_| is_typed_from_outside).unwrap_or(node))
}

fn is_in_pattern(node: Node, ancestors: &[Node]) -> bool {
    let Some(&parent) = ancestors.last() else { return false };
    let is = |field| parent.child_by_field_name(field) == Some(node);
    parent.kind() == "negative_literal"
        || is("pattern")
        || (parent.kind().ends_with("_pattern") && !is("condition"))
}

/// Whether `condition` is that `if`'s own, and the `if` is not the tail of an `else`.
fn is_whole_if(found: Node, condition: Node, ancestors: &[Node]) -> bool {
    let own = found.child_by_field_name("condition").is_some_and(|own| own == condition);
    own && !ancestors.windows(2).any(|pair| pair[1] == found && pair[0].kind() == "else_clause")
}

fn is_shared_borrow(node: Node) -> bool {
    node.kind() == "reference_expression" && parts(node).iter().all(|part| part.kind() != "mutable_specifier")
}

fn is_constant_form(node: Node) -> bool {
    matches!(
        node.kind(),
        "array_expression"
            | "tuple_expression"
            | "struct_expression"
            | "field_initializer_list"
            | "field_initializer"
            | "call_expression"
            | "arguments"
            | "unary_expression"
            | "binary_expression"
            | "parenthesized_expression"
            | "type_cast_expression"
            | "reference_expression"
    )
}

/// By convention, only constants and constructors have names that start with a capital.
fn is_constant(text: Text, node: Node) -> bool {
    match node.kind() {
        "identifier" => text.of(node).starts_with(char::is_uppercase),
        "scoped_identifier" => text.field(node, "name").starts_with(char::is_uppercase),
        "field_identifier" | "primitive_type" | "type_identifier" => true,
        kind if kind.ends_with("_literal") => true,
        _ => is_constant_form(node) && parts(node).into_iter().all(|part| is_constant(text, part)),
    }
}
