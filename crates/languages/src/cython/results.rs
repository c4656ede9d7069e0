//! `output-guard`: each `return` of a `bint` or an enum keeps its value in a variable, and may give another.

use model::Edit;

use super::declaration::Signature;
use super::outline::Statement;
use super::shape::{Types, compact};
use super::tokens::span;
use crate::guard;
use crate::woven::{Draft, Home, Results};

/// The variable that holds a function's result.
pub struct Holder {
    pub name: String,
    pub declaration: String,
    /// The offsets of the `return` statements that set it.
    pub returns: Vec<usize>,
}

impl Holder {
    pub fn holds(&self, value: &str) -> String {
        match value {
            "True" => self.name.clone(),
            "False" => format!("not {}", self.name),
            member => format!("{} == {member}", self.name),
        }
    }
}

pub fn propose(
    draft: &mut Draft,
    home: Home,
    (function, signature): (&Statement, &Signature),
    types: Types,
) -> Option<Results<Holder>> {
    let values = types.finite_values(&signature.return_type).filter(|_| !signature.is_def)?;
    let (source, start) = (&draft.source, function.body().first()?.span().start);
    let holder = guard::holder(&source.text[function.span().start..function.end()]);
    let declaration = format!("cdef {} {holder}", compact(&signature.return_type));
    let opening = if source.line(start) == source.line(function.span().end - 1) {
        // A declaration needs a line of its own.
        (function.block.len() == 1).then_some(())?;
        let new_line = format!("{}{}    ", source.newline(), source.indent(function.span().start));
        format!("{new_line}{declaration}{new_line}")
    } else {
        format!("{declaration}{}{}", source.newline(), source.indent(start))
    };
    let mut returns = function.own_statements();
    returns.retain(|it| it.keyword() == "return" && it.tokens.len() > 1);
    let kept =
        Vec::from_iter(returns.iter().map(|it| (it.span(), source.text[span(&it.tokens[1..])].to_owned())));
    kept.first()?;
    let returns = kept.iter().map(|(range, _)| range.start).collect();
    let holder = Holder { name: holder, declaration, returns };
    Some(Results::propose(draft, home, (holder, &values), |holder, from, to| {
        let (condition, holder) = (holder.holds(from), &holder.name);
        let mut edits = Vec::from_iter(kept.iter().map(|(range, value)| {
            Edit::replace(
                range.clone(),
                format!("{holder} = {value}; return {to} if {condition} else {holder}"),
            )
        }));
        if edits[0].start == start {
            edits[0].text.insert_str(0, &opening);
        } else {
            edits.insert(0, Edit::insert(start, &opening));
        }
        edits
    }))
}
