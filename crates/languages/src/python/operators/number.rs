//! A number `n` → `n + 1`, written in the same base.

use ruff_python_ast::{AnyNodeRef, Number};

use crate::python::node::{Node, Proposal};

pub(super) fn propose<'a>(node: &Node<'a>) -> Vec<Proposal<'a>> {
    let AnyNodeRef::ExprNumberLiteral(literal) = node.this else { return Vec::new() };
    let after = match literal.value {
        Number::Int(_) => next_integer(node.text_of(literal)),
        Number::Float(value) if value.is_finite() => format!("{:?}", value + 1.0),
        Number::Complex { imag, .. } if imag.is_finite() => format!("{:?}j", imag + 1.0),
        _ => return Vec::new(),
    };
    vec![node.in_comparison(node.replace(literal, &after), &after)]
}

/// Works on the digits, because Python's integers have no limit.
fn next_integer(literal: &str) -> String {
    let (radix, prefix) = match literal.get(..2).map(str::to_ascii_lowercase).as_deref() {
        Some("0x") => (16, 2),
        Some("0o") => (8, 2),
        Some("0b") => (2, 2),
        _ => (10, 0),
    };
    let mut digits: Vec<char> = literal[prefix..].chars().collect();
    let mut carry = true;
    for digit in digits.iter_mut().rev() {
        if let Some(value) = digit.to_digit(radix).filter(|_| carry) {
            carry = value + 1 == radix;
            *digit = char::from_digit((value + 1) % radix, radix).unwrap_or('0');
        }
    }
    let digits: String = carry.then_some('1').into_iter().chain(digits).collect();
    // `00` is a number, but `01` is not.
    let digits = if radix == 10 { digits.trim_start_matches(['0', '_']) } else { &digits };
    format!("{}{digits}", &literal[..prefix])
}
