//! The operators that change what runs: a statement is left out or replaced, or a branch is forced.

use std::ops::Range;

use model::Edit;
use tree_sitter::Node;

use super::classic::Proposal;
use super::findings::Form;
use super::lexer;
use super::types::Shape;
use super::walk::{Place, Timing, Walk};
use crate::brief::brief;
use crate::woven::Spelling;

/// The operators that Python lacks, with their entries in docs/operators.md.
pub const OPERATORS: [(&str, &str); 3] = [
    ("increment", "//! In C and C++, `++` ↔ `--`."),
    (
        "error-check",
        "//! In an extension's C or C++, an `if` that only passes an error on does nothing; its condition still runs.",
    ),
    (
        "refcount",
        "//! In an extension's C or C++, a reference is not taken, or not dropped: `Py_INCREF(x);` → `;`.",
    ),
];
const COUNTS_REFERENCES: [&str; 7] =
    ["Py_INCREF", "Py_XINCREF", "Py_IncRef", "Py_DECREF", "Py_XDECREF", "Py_DecRef", "Py_CLEAR"];

impl Walk<'_> {
    pub fn propose_statements(&mut self, node: Node, place: Place) {
        let Some(routine) = place.routine.filter(|_| place.timing == Timing::RunTime) else { return };
        if node.kind().ends_with("_statement") {
            self.leave_out(node, place);
        }
        match node.kind() {
            "if_statement" | "conditional_expression" => {
                let is_a_check = self.skip_error_check(node, place).is_some();
                self.force(node, true, place);
                (!is_a_check).then(|| self.force(node, false, place)).flatten()
            }
            "while_statement" | "for_statement" | "do_statement" => self.force(node, false, place),
            "break_statement" | "continue_statement" => self.swap_loop_control(node, place),
            "return_statement" => self.return_nothing(node, routine, place),
            "case_statement" => self.drop_label(node, place),
            _ => None,
        };
    }

    /// The written tokens that give exactly these words, with no directive among them.
    fn written_tokens(&self, words: &Range<usize>) -> Option<Range<usize>> {
        let all = &self.input.words;
        let (first, last) = (&all.get(words.start)?.outer, &all.get(words.end.checked_sub(1)?)?.outer);
        let is_shared = |word: usize, edge: &Range<usize>| all.get(word).is_some_and(|it| it.outer == *edge);
        let is_cut = is_shared(words.start.wrapping_sub(1), first) || is_shared(words.end, last);
        let directives = &self.input.written.directives;
        let next_directive = directives.get(directives.partition_point(|it| it.position <= first.start));
        let is_whole = !first.is_empty()
            && first.start < last.end
            && next_directive.is_none_or(|it| it.position >= last.end);
        (is_whole && !is_cut && !last.is_empty()).then_some(first.start..last.end)
    }

    /// `anchor` is a word that the file itself has.
    fn replace(
        &mut self,
        (operator, form): (&'static str, Form),
        anchor: usize,
        words: Range<usize>,
        text: &str,
        place: Place,
    ) -> Option<()> {
        let (tokens, token) = (self.written_tokens(&words)?, self.input.words[anchor].spelled?);
        let range = self.input.written.range(&tokens);
        let old = brief(&self.input.written.source.text[range.clone()]);
        let description = match text {
            ";" => format!("{old} removed"),
            _ => format!("{old} → `{text}`"),
        };
        let would_join =
            text != ";" && self.input.written.source.text[..range.start].ends_with(char::is_alphanumeric);
        let edits = vec![Edit::replace(range, format!("{}{text}", if would_join { " " } else { "" }))];
        let code = self.input.macros.expand_text(text, self.input.words[words.start].index);
        self.add(
            Proposal {
                operator,
                token,
                spelling: Spelling { edits, description },
                code,
                form,
                switchable: true,
            },
            words,
            place,
        );
        Some(())
    }

    /// A statement that is one call, of a function or a macro, or one assignment.
    fn leave_out(&mut self, node: Node, place: Place) -> Option<()> {
        let words = self.syntax.words(node);
        let texts = self.input.written.texts(self.written_tokens(&words)?);
        let is_macro =
            self.input.words[words.start].outer.len() + 1 == texts.len() && texts.get(1) == Some(&"(");
        let inner = node.named_child(0).filter(|_| node.kind() == "expression_statement");
        let is_stored = |it: Node| {
            let is_plain = it.child_by_field_name("operator").is_some_and(|it| it.kind() == "=");
            // Without its assignment a variable may have no value at all, and reading that proves nothing.
            !is_plain || it.child_by_field_name("left").is_some_and(|it| it.kind() != "identifier")
        };
        let operator = match inner.map(|it| it.kind()) {
            // The last statement of `({ … })` is its value.
            _ if texts.last() != Some(&";")
                || self.texts(words.end..self.input.words.len().min(words.end + 2)) == ["}", ")"] =>
            {
                return None;
            }
            _ if COUNTS_REFERENCES.contains(&texts[0]) => "refcount",
            Some("call_expression") => "call",
            _ if is_macro => "call",
            Some("assignment_expression") if inner.is_some_and(is_stored) => "statement",
            _ => return None,
        };
        self.replace((operator, Form::Statement), words.end - 1, words, ";", place)
    }

    fn force(&mut self, node: Node, value: bool, place: Place) -> Option<()> {
        let held = node
            .child_by_field_name("condition")
            .filter(|_| self.timing_of_field(node, "condition") == Timing::RunTime)?;
        let condition = match node.kind() {
            "for_statement" => held,
            // In `a ?: b` the condition is a value too.
            "conditional_expression" => node.child_by_field_name("consequence").map(|_| held)?,
            _ => held.child_by_field_name("value").or(held.named_child(0))?,
        };
        if matches!(condition.kind(), "number_literal" | "true" | "false" | "declaration") {
            return None;
        }
        let anchor = if node.kind() == "conditional_expression" {
            self.syntax.words(held).end
        } else {
            self.syntax.words(node).start
        };
        let text = [["0", "1"], ["false", "true"]][usize::from(self.input.cpp)][usize::from(value)];
        self.replace(("condition", Form::Condition), anchor, self.syntax.words(condition), text, place)
    }

    fn skip_error_check(&mut self, node: Node, place: Place) -> Option<()> {
        let is_bare_if = node.kind() == "if_statement" && node.child_by_field_name("alternative").is_none();
        let words = self.syntax.words(node.child_by_field_name("consequence").filter(|_| is_bare_if)?);
        let mut texts = self.input.written.texts(self.written_tokens(&words)?);
        texts.retain(|it| !matches!(*it, "{" | "}"));
        let passes_on = matches!(
            texts[..],
            [.., "return", "NULL" | "nullptr", ";"] | [.., "return", "-", "1", ";"] | [.., "goto", _, ";"]
        );
        let only_lets_go = texts
            .windows(2)
            .all(|it| it[1] != "(" || !lexer::is_name(it[0]) || COUNTS_REFERENCES.contains(&it[0]));
        let is_wanted = passes_on
            && only_lets_go
            && self.is_in_an_extension(words.start)
            && self.input.selection.has("error-check");
        is_wanted.then(|| {
            self.replace(("error-check", Form::Statement), self.syntax.words(node).start, words, ";", place)
        })?
    }

    fn is_in_an_extension(&self, word: usize) -> bool {
        self.input.macros.is_defined("Py_RETURN_NONE", self.input.words[word].index)
    }

    fn swap_loop_control(&mut self, node: Node, place: Place) -> Option<()> {
        let mut outer = std::iter::successors(node.parent(), Node::parent).map(|it| it.kind());
        let is_in_a_loop = outer.find(|it| {
            it.starts_with("for_") || matches!(*it, "while_statement" | "do_statement" | "switch_statement")
        })? != "switch_statement";
        let (words, text) =
            (self.syntax.words(node), if node.kind() == "break_statement" { "continue;" } else { "break;" });
        is_in_a_loop
            .then(|| self.replace(("loop-control", Form::Statement), words.start, words, text, place))?
    }

    /// A function's only statement has its extreme mutants, and a literal those of its own.
    fn return_nothing(&mut self, node: Node, routine: usize, place: Place) -> Option<()> {
        let (words, body) = (self.syntax.words(node), &self.findings.routines[routine].body);
        let texts = self.input.written.texts(self.written_tokens(&words)?);
        let is_literal = |it: &str| {
            lexer::is_number(it) || matches!(it, "true" | "false" | "NULL" | "nullptr" | "Py_None")
        };
        if words.len() + 2 == body.len() || texts[0] != "return" || (texts.len() == 3 && is_literal(texts[1]))
        {
            return None;
        }
        let text = match self.shapes[routine] {
            Shape::Bool if self.input.cpp => "return false;",
            Shape::Bool | Shape::Integer | Shape::Float | Shape::Pointer => "return 0;",
            Shape::ObjectPointer if self.is_in_an_extension(words.start) => "Py_RETURN_NONE;",
            _ => return None,
        };
        self.replace(("return-value", Form::Statement), words.start, words, text, place)
    }

    fn drop_label(&mut self, node: Node, place: Place) -> Option<()> {
        let block = place
            .parent
            .filter(|it| !it.has_error() && it.parent().is_some_and(|it| it.kind() == "switch_statement"))?;
        let (start, colon) =
            (self.syntax.words(node).start, self.syntax.words(node.child_by_field_name("value")?).end);
        let default = own_default(block).map(|it| self.syntax.words(it).start + 1);
        self.replace(("match-arm", Form::Label { default }), start, start..colon + 1, ";", place)
    }
}

fn own_default(node: Node) -> Option<Node> {
    match node.kind() {
        "case_statement" if node.child_by_field_name("value").is_none() => Some(node),
        "switch_statement" => None,
        _ => Vec::from_iter(node.named_children(&mut node.walk()))
            .into_iter()
            .filter(|it| it.kind().ends_with("_statement"))
            .find_map(own_default),
    }
}
