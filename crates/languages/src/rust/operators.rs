//! The classic operators, as edits of Rust expressions.

use model::Edit;
use tree_sitter::Node;

use super::syntax::{Text, is_field, parts};
use super::values::INTEGERS;
use crate::swaps::Swap;
use crate::woven::{Grouping, Spelling, successor};

pub struct Proposal {
    pub operator: &'static str,
    /// Where the token that changes starts.
    pub at: usize,
    pub spelling: Spelling,
}

/// `file` is the whole file's text, which the edits' offsets are into.
pub fn propose(file: &str, text: Text, node: Node, parent: Node) -> Option<Proposal> {
    let range = text.range(node);
    let swap = |token: Node| {
        let swap = Swap::of(text.of(token))?;
        let spelling = swap.spell(file, text.range(token));
        Some((swap, Proposal { operator: swap.operator, at: text.range(token).start, spelling }))
    };
    match node.kind() {
        // The grammar reads `0..*end` as a product.
        "binary_expression" if text.field(node, "left").ends_with("..") => None,
        "binary_expression" => {
            let (swap, proposal) = swap(node.child_by_field_name("operator")?)?;
            let groupings = groupings(text, node, parent, swap.to)?;
            Some(Proposal { spelling: proposal.spelling.grouped(strength(swap.to), groupings), ..proposal })
        }
        "compound_assignment_expr" => Some(swap(node.child_by_field_name("operator")?)?.1),
        "boolean_literal" => Some(swap(node)?.1),
        "unary_expression" if text.of(node).starts_with('!') => {
            let follows_word =
                file[..range.start].ends_with(|c: char| c.is_alphanumeric() || "&|".contains(c));
            let edit = Edit::replace(range.start..range.start + 1, if follows_word { " " } else { "" });
            let spelling = Spelling { edits: vec![edit], description: "`!x` → `x`".into() };
            Some(Proposal { operator: "not", at: range.start, spelling })
        }
        "integer_literal" | "float_literal" if !is_field(parent, "field", node) => {
            let literal = text.of(node);
            let next = next_number(literal, node.kind() == "float_literal")?;
            let description = format!("`{literal}` → `{next}`");
            let spelling = Spelling { edits: vec![Edit::replace(range.clone(), next)], description };
            Some(Proposal { operator: "number", at: range.start, spelling })
        }
        _ => None,
    }
}

fn next_number(literal: &str, is_float: bool) -> Option<String> {
    let float_suffixes = ["f32", "f64"].into_iter().filter(|_| !literal.starts_with("0x"));
    let suffix =
        INTEGERS.into_iter().chain(float_suffixes).find(|suffix| literal.ends_with(suffix)).unwrap_or("");
    Some(successor(&literal[..literal.len() - suffix.len()], is_float)? + suffix)
}

fn strength(operator: &str) -> u8 {
    const LOOSEST_FIRST: [&[&str]; 9] = [
        &["||"],
        &["&&"],
        &["==", "!=", "<", "<=", ">", ">="],
        &["|"],
        &["^"],
        &["&"],
        &["<<", ">>"],
        &["+", "-"],
        &["*", "/", "%"],
    ];
    LOOSEST_FIRST.iter().position(|level| level.contains(&operator)).map_or(u8::MAX, |level| level as u8 + 1)
}

fn groupings(text: Text, node: Node, parent: Node, new_operator: &str) -> Option<[Grouping; 3]> {
    let own = |node: Node| match node.kind() {
        "binary_expression" => strength(text.field(node, "operator")),
        _ => u8::MAX,
    };
    let (left, right) = (node.child_by_field_name("left")?, node.child_by_field_name("right")?);
    let context = match parent.kind() {
        "binary_expression" => own(parent) + u8::from(is_field(parent, "right", node)),
        "let_chain" => strength("&&"),
        _ => 0,
    };
    // After a type, `<` would open its generic arguments.
    let left_strength =
        if matches!(new_operator, "<" | "<<") && ends_with_cast(left) { 0 } else { own(left) };
    let grouping = |node, strength| Grouping { range: text.range(node), strength };
    Some([grouping(node, context), grouping(left, left_strength), grouping(right, own(right))])
}

fn ends_with_cast(node: Node) -> bool {
    match node.kind() {
        "type_cast_expression" => true,
        "binary_expression" => parts(node).last().is_some_and(|&last| ends_with_cast(last)),
        _ => false,
    }
}
