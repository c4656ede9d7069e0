//! Whether a guard can switch a small mutant and leave the meaning of the code as it is.

use std::ops::Range;

use super::declaration::{Declarator, annotated, declarators, signature};
use super::outline::Statement;
use super::returns::Locals;
use super::role::Role;
use super::shape::{Shape, Types};
use super::tokens::{Kind, span};

/// Where a statement is.
#[derive(Clone, Copy)]
pub struct Surroundings<'s, 't, 'a> {
    pub types: Types<'s>,
    /// `None` outside functions.
    pub locals: Option<&'s Locals<'t, 'a>>,
    pub in_class: bool,
    pub returns_objects: bool,
    pub in_parallel_block: bool,
    /// In a `cdef:` block one of whose initial values can't be moved out of it.
    pub is_pinned: bool,
}

/// A mutant, by its operator and the range that its edits cover.
pub struct Change<'c> {
    pub operator: &'c str,
    pub range: Range<usize>,
    /// Where the token that changes starts.
    pub at: usize,
}

/// Whether a declaration can't be split into itself and assignments.
pub fn is_pinned(statement: &Statement) -> bool {
    let is_fixed = |declarator: &Declarator| {
        let has = |word| declarator.head.iter().any(|token| token.is_outer(word));
        let is_const =
            statement.has("const") && !has("*") && !has("**") && !declarator.written_type.contains(':');
        !declarator.value.is_empty() && (declarator.name.is_none() || has("&") || is_const)
    };
    statement.role == Role::Declaration && declarators(&statement.tokens).iter().any(is_fixed)
}

impl Surroundings<'_, '_, '_> {
    pub fn can_switch(self, statement: &Statement, change: &Change) -> bool {
        let holds = |declarator: &Declarator| {
            !declarator.value.is_empty()
                && span(declarator.value).start <= change.range.start
                && change.range.end <= span(declarator.value).end
        };
        // Cython picks such a branch for each type when it compiles, and the other may be nonsense for it.
        let names_fused_type = || {
            statement.tokens.iter().any(|token| {
                token.kind == Kind::Name && self.types.index.is_fused(token.text, self.types.file)
            }) && statement.tokens.iter().any(|token| matches!(token.text, "is" | "in" | "==" | "!="))
        };
        match statement.role {
            Role::Function => signature(statement).filter(|it| it.is_def).is_some_and(|signature| {
                let is_literal = |it: &Declarator| {
                    it.value.iter().all(|token| {
                        token.kind != Kind::Text
                            && (token.kind != Kind::Name || matches!(token.text, "True" | "False"))
                    })
                };
                matches!(change.operator, "number" | "boolean")
                    && signature.parameters.iter().any(|it| holds(it) && is_literal(it))
            }),
            Role::Declaration => {
                !self.is_pinned && !is_pinned(statement) && declarators(&statement.tokens).iter().any(holds)
            }
            Role::Condition => !names_fused_type(),
            Role::Simple if let Some(variable) = annotated(statement) => !self.in_class && holds(&variable),
            Role::Simple | Role::Binding => {
                !self.changes_reduction(statement, change) && !self.changes_inference(statement, change)
            }
            _ => false,
        }
    }

    /// A variable of a parallel loop can be reduced by one operator only.
    fn changes_reduction(self, statement: &Statement, change: &Change) -> bool {
        self.in_parallel_block && change.operator == "augmented" && statement.tokens[1].start == change.at
    }

    /// A variable with no declared type becomes a `double` if any assignment gives it one, even one that
    /// never runs. So a division can't stand beside a product of C integers.
    fn changes_inference(self, statement: &Statement, change: &Change) -> bool {
        let (Some(locals), tokens) = (self.locals, &statement.tokens) else { return false };
        let at = tokens.partition_point(|token| token.start < change.at);
        if !tokens
            .get(at)
            .is_some_and(|token| ["*", "/", "//", "**"].contains(&token.text.trim_end_matches('=')))
        {
            return false;
        }
        let is_binder = |index: usize| {
            let token = &tokens[index];
            token.text == ":="
                || token.is_outer("in") && statement.keyword() == "for"
                || (token.depth == 0
                    && token.text.ends_with('=')
                    && !["==", "!=", "<=", ">="].contains(&token.text))
        };
        let targets = &tokens[..(0..=at).rfind(|&index| is_binder(index)).unwrap_or(0)];
        let is_inferred = |index: usize| {
            let is_alone = targets.get(index + 1).is_none_or(|next| ![".", "[", "("].contains(&next.text))
                && (index == 0 || targets[index - 1].text != ".");
            let name = &targets[index];
            name.kind == Kind::Name && name.text != "for" && is_alone && locals.declared(name.text).is_none()
        };
        // With a float or a Python object on either side, the operator does not decide the type.
        let settles = |index: usize| {
            let (token, next) = (&tokens[index], tokens.get(index + 1).map_or("", |next| next.text));
            match token.kind {
                Kind::Number => token.text.contains('.'),
                Kind::Text => true,
                _ if index > 0 && tokens[index - 1].text == "." => false,
                _ if next == "[" => locals.element(token.text) == Some("float"),
                _ => {
                    !matches!(next, "." | "(")
                        && matches!(locals.declared(token.text), Some(Shape::Open | Shape::Plain("float")))
                }
            }
        };
        (0..targets.len()).any(is_inferred) && !settles(at - 1) && !(at + 1 < tokens.len() && settles(at + 1))
    }
}
