//! `output-guard`: each `return` of a bool or an enum keeps its value in a variable, and may give another.

use std::ops::Range;

use model::Edit;
use tree_sitter::Node;

use super::findings::{Change, Form, Routine};
use super::functions::own_returns;
use super::types::{self, Shape};
use super::walk::Walk;
use crate::guard;

/// In the code of a guard, these stand for the returned expression, and for the test of the switch.
pub const RETURNED: &str = "@returned";
pub const IS_ON: &str = "@on";

impl Walk<'_> {
    /// Proposes nothing if a macro writes one of the `return`s, which no edit of the function could change.
    pub fn propose_guards(
        &mut self,
        routine: &Routine,
        body: Node,
        returns: &[&str],
        shape: &Shape,
    ) -> Option<()> {
        let (input, at) = (self.input, self.input.words[routine.body.start].index);
        let kind = types::spell(&Vec::from_iter(returns.iter().copied().filter(|&it| it != "const")));
        let scope = if input.cpp { format!("{}::", kind.trim_start_matches("enum ")) } else { String::new() };
        let values: Vec<String> = match shape {
            Shape::Bool if input.cpp || input.macros.is_defined("true", at) => {
                vec!["false".into(), "true".into()]
            }
            Shape::Bool => vec!["0".into(), "1".into()],
            Shape::Enum => {
                input.types.members(returns.last()?)?.iter().map(|it| format!("{scope}{it}")).collect()
            }
            _ => return None,
        };
        let statements = Vec::from_iter(own_returns(body).into_iter().map(|it| self.syntax.words(it)));
        let ends = statements.iter().map(|it| self.written_ends(it)).collect::<Option<Vec<_>>>()?;
        let holder = guard::holder(&self.texts(routine.body.clone()).concat());
        for (from, to) in guard::pairs(&values) {
            let (description, output) = guard::describe(from, to);
            let edits = Vec::from_iter(ends.iter().flat_map(|[keyword, semicolon]| {
                [
                    Edit::replace(keyword.clone(), format!("{{ {kind} {holder} = (")),
                    Edit::replace(
                        semicolon.clone(),
                        format!(" ); return {holder} == {from} ? {to} : {holder}; }}"),
                    ),
                ]
            }));
            let [from, to] = [from, to].map(|value| input.macros.expand_text(value, at));
            let own = "mutascope_result";
            let code = format!(
                "__extension__ ({{ {kind} {own} = ({RETURNED}); {own} == {from} && {IS_ON} ? {to} : {own}; }})"
            );
            self.findings.changes.extend(statements.iter().map(|words| Change {
                anchor: routine.key.0,
                routine: Some(routine.key.clone()),
                operator: guard::NAME.into(),
                description: description.clone(),
                context: String::new(),
                line: routine.lines.0,
                edits: edits.clone(),
                form: Form::Result,
                output: Some(output.clone()),
                switchable: routine.switchable,
                leaks: false,
                words: words.start + 1..words.end - 1,
                code: code.clone(),
            }));
        }
        Some(())
    }

    /// Where the file itself has a statement's `return` and its semicolon, around an expression.
    fn written_ends(&self, words: &Range<usize>) -> Option<[Range<usize>; 2]> {
        let written = |word: usize| {
            let word = &self.input.words[word];
            let token = word.spelled.filter(|&token| word.outer == (token..token + 1))?;
            Some(self.input.written.range(&(token..token + 1)))
        };
        let is_an_expression =
            matches!(self.texts(words.clone())[..], ["return", first, .., ";"] if first != "{");
        Some([written(words.start)?, written(words.end - 1)?]).filter(|_| is_an_expression)
    }
}
