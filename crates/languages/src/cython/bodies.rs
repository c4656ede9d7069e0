//! The `body` operator: a function's whole body gives way to a constant of its return type.

use model::{Class, Edit, Tag};

use super::declaration::Signature;
use super::outline::Statement;
use super::returns::Locals;
use super::shape::Shape;
use super::tokens::{Kind, Token};
use crate::c::clean_up::only_frees;
use crate::woven::{Draft, Home, Spelling};

/// Gives the function its class if that needs no test, and its mutants if they are `wanted`.
pub fn propose(
    draft: &mut Draft,
    home: Home,
    (function, signature, locals): (&Statement, &Signature, &Locals),
    wanted: bool,
) -> Vec<usize> {
    let routine = &mut draft.routines[home.routine.expect("a body belongs to a function")];
    let body = function.body();
    if body.iter().all(is_trivial) {
        routine.function.class = Some(Class::Trivial);
        return Vec::new();
    }
    let bodies = bodies(function, signature, locals);
    if bodies == [["pass"]] && only_frees(&as_c_words(function)) {
        routine.function.tags.push(Tag::CleanUp);
    }
    let range = body[0].span().start..function.end();
    let raising =
        signature.error_value.as_ref().filter(|_| bodies.len() > 1).map(|value| format!("return {value}"));
    let add = |texts: Vec<String>| {
        let spell = |text: &String| Spelling {
            edits: vec![Edit::replace(range.clone(), text)],
            description: format!("body → `{text}`"),
        };
        let added = draft.add_body(home, texts.iter().map(spell).collect(), true);
        if raising.as_ref() == Some(&texts[0]) {
            draft.candidates[added].mutant.tags.push(Tag::AlwaysRaises);
        }
        added
    };
    bodies.into_iter().filter(|_| wanted).map(add).collect()
}

/// Each body, in the ways in which it might have to be written.
fn bodies(function: &Statement, signature: &Signature, locals: &Locals) -> Vec<Vec<String>> {
    let statements = function.own_statements();
    if statements.iter().any(|statement| statement.has("yield")) {
        return vec![vec![
            if function.keyword() == "async" { "return; yield" } else { "yield from ()" }.into(),
        ]];
    }
    let returns = statements.iter().filter(|statement| statement.keyword() == "return");
    let returned: Vec<&[Token]> =
        returns.map(|statement| &statement.tokens[1..]).filter(|value| !value.is_empty()).collect();
    let shapes = match (locals.types.shape(&signature.return_type), signature.name.text) {
        (Shape::Open, "__len__" | "__hash__" | "__int__" | "__index__") => vec![Shape::Plain("int")],
        (Shape::Open, "__bool__" | "__nonzero__" | "__contains__") => vec![Shape::Plain("bool")],
        (Shape::Open, "__str__" | "__repr__" | "__format__") => vec![Shape::Plain("str")],
        (Shape::Open, _) if returned.is_empty() => vec![Shape::Void],
        (Shape::Open, _) => inferred(&returned, locals),
        // Cython acts on few annotations, so one that is not understood says nothing.
        (Shape::Unknown(_) | Shape::Object, _) if signature.is_def => inferred(&returned, locals),
        (shape, _) => vec![shape],
    };
    if shapes == [Shape::Void] {
        return vec![vec!["pass".into()]];
    }
    let values = shapes.iter().flat_map(Shape::values);
    values.map(|spellings| spellings.iter().map(|value| format!("return {value}")).collect()).collect()
}

/// A function that returns many kinds, or one that can't be told, has no type of its own.
fn inferred(returned: &[&[Token]], locals: &Locals) -> Vec<Shape> {
    let told =
        returned.iter().filter(|value| value[0].text != "NotImplemented").map(|value| locals.kind_of(value));
    let mut kinds = told.collect::<Option<Vec<_>>>().unwrap_or_default();
    kinds.sort_unstable();
    kinds.dedup();
    if kinds.is_empty() || kinds.iter().filter(|&&kind| kind != "NoneType").count() > 2 {
        return vec![Shape::Object];
    }
    kinds.into_iter().map(Shape::Plain).collect()
}

fn is_trivial(statement: &Statement) -> bool {
    let is_literal = |token: &Token| match token.kind {
        Kind::Number => true,
        Kind::Text => {
            !token.text.split(['"', '\'']).next().unwrap_or_default().contains(['f', 'F', 't', 'T'])
        }
        Kind::Name => matches!(token.text, "None" | "True" | "False" | "NULL" | "pass"),
        Kind::Operator => "()[]{},:.".contains(token.text),
    };
    let value = &statement.tokens[usize::from(statement.keyword() == "return")..];
    let unsigned = &value[usize::from(value.first().is_some_and(|sign| sign.text == "-"))..];
    statement.block.is_empty() && unsigned.iter().all(is_literal)
}

/// The body's tokens, with Cython's keywords spelled as C's.
fn as_c_words<'a>(function: &Statement<'a>) -> Vec<&'a str> {
    let word = |token: &Token<'a>| match token.text {
        "del" if function.has("__dealloc__") => "delete",
        "None" => "NULL",
        "elif" | "not" | "and" | "or" | "in" | "is" | "range" => "if",
        word => word,
    };
    let statements = function.own_statements().into_iter();
    statements.flat_map(|statement| statement.tokens.iter().map(word).chain([";"])).collect()
}
