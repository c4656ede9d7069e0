//! One file for each operator. Its opening comment is its entry in docs/operators.md.

use model::Family;

use super::node::{Node, Proposal};

pub(crate) struct Operator {
    pub name: &'static str,
    pub family: Family,
    pub file_text: &'static str,
    pub(super) propose: for<'a> fn(&Node<'a>) -> Vec<Proposal<'a>>,
}

macro_rules! operators {
    ($($family:ident $name:literal $module:ident,)*) => {
        pub(crate) const OPERATORS: &[Operator] = &[$(Operator {
            name: $name,
            family: Family::$family,
            file_text: include_str!(concat!(stringify!($module), ".rs")),
            propose: $module::propose,
        }),*];
    };
}

mod argument_drop;
mod argument_none;
mod arithmetic;
mod augmented;
mod bitwise;
mod boolean;
mod boundary;
mod call;
mod chain;
mod condition;
mod decorator;
mod equality;
mod handler;
mod identity;
mod keyword;
mod logical;
mod lookup;
mod loop_control;
mod match_arm;
mod membership;
mod method;
mod not;
mod number;
mod raise;
mod return_value;
mod slice;
mod statement;
mod string;
mod unary;

operators! {
    Classic "arithmetic" arithmetic,
    Classic "augmented" augmented,
    Classic "bitwise" bitwise,
    Classic "boundary" boundary,
    Classic "equality" equality,
    Classic "logical" logical,
    Classic "boolean" boolean,
    Classic "number" number,
    Classic "not" not,
    Classic "membership" membership,
    Classic "identity" identity,
    Classic "unary" unary,
    Classic "string" string,
    Classic "condition" condition,
    Classic "call" call,
    Classic "return-value" return_value,
    Classic "loop-control" loop_control,
    Classic "slice" slice,
    Classic "method" method,
    Classic "raise" raise,
    Classic "handler" handler,
    Classic "match-arm" match_arm,
    Classic "keyword" keyword,
    Classic "chain" chain,
    Classic "lookup" lookup,
    Noisy "statement" statement,
    Noisy "argument-none" argument_none,
    Noisy "argument-drop" argument_drop,
    Noisy "decorator" decorator,
}
