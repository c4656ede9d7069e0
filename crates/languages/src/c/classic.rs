//! The classic operators. A guard holds the whole mutated expression beside the original, and runs one of
//! the two: so operands run once and in order, and promotions and overloads are the compiler's own.

use std::collections::HashSet;
use std::ops::Range;

use model::Edit;
use tree_sitter::Node;

use super::findings::{Change, Form, joined};
use super::walk::{Place, Timing, Walk};
use super::{clean_up, lexer, literals};
use crate::swaps::Swap;
use crate::woven::{Grouping, Spelling};

/// Stands for a place where no bracket can be written, because a macro's expansion straddles it.
const NOWHERE: Range<usize> = usize::MAX..usize::MAX;

pub struct Proposal {
    pub operator: &'static str,
    /// The written token that changes, or one that each copy of the change has once.
    pub token: usize,
    pub spelling: Spelling,
    pub code: String,
    pub form: Form,
    pub switchable: bool,
}

/// How tightly the operators bind whose mutants bind differently. All others bind tighter than these.
fn strength(operator: &str) -> Option<u8> {
    let order: [&[&str]; 5] = [&["||", "or"], &["&&", "and"], &["|"], &["^"], &["&"]];
    order.iter().position(|names| names.contains(&operator)).map(|rank| rank as u8 + 1)
}

fn operator_of<'tree>(node: Node<'tree>) -> Option<&'tree str> {
    node.child_by_field_name("operator")
        .filter(|_| node.kind() == "binary_expression")
        .map(|operator| operator.kind())
}

impl Walk<'_> {
    pub fn propose(&mut self, node: Node, place: Place) {
        let proposal = match node.kind() {
            "binary_expression" | "assignment_expression" => self.swap_operator(node, place),
            "update_expression" => self.reverse_step(node),
            "unary_expression" => self.drop_not(node, place),
            "number_literal" | "true" | "false" => self.change_literal(node, place),
            _ => None,
        };
        proposal.into_iter().for_each(|proposal| self.add(proposal, self.syntax.words(node), place));
    }

    /// `words` are those that it replaces.
    pub fn add(&mut self, proposal: Proposal, words: Range<usize>, place: Place) {
        if !self.input.selection.has(proposal.operator) {
            return;
        }
        let written = self.input.written;
        let (first, last) = (&self.input.words[words.start], &self.input.words[words.end - 1]);
        // A failed assertion only aborts, and most builds leave them out.
        if !first.outer.is_empty() && written.tokens[first.outer.start].text == "assert" {
            return;
        }
        let has_no_include_inside = last.index - first.index + 1 == words.len();
        self.findings.changes.push(Change {
            anchor: proposal.token,
            routine: place.routine.map(|routine| self.findings.routines[routine].key.clone()),
            operator: proposal.operator.into(),
            description: proposal.spelling.description,
            context: written.context(proposal.token),
            line: written.line(proposal.token),
            edits: proposal.spelling.edits,
            form: proposal.form,
            leaks: matches!(proposal.operator, "call" | "refcount")
                && clean_up::only_frees(&written.texts(first.outer.start..last.outer.end)),
            output: None,
            switchable: proposal.switchable && place.timing == Timing::RunTime && has_no_include_inside,
            words,
            code: proposal.code,
        });
    }

    /// The written token that a node of one word is.
    pub fn spelled(&self, node: Node) -> Option<usize> {
        let words = self.syntax.words(node);
        self.input.words[words.start].spelled.filter(|_| words.len() == 1)
    }

    fn swap_operator(&self, node: Node, place: Place) -> Option<Proposal> {
        let [left, operator, right] =
            ["left", "operator", "right"].map(|field| node.child_by_field_name(field));
        let (left, operator, right) = (left?, operator?, right?);
        let (token, written) = (self.spelled(operator)?, self.input.written);
        let swap = Swap::of(written.tokens[token].text).filter(|swap| swap.from == operator.kind())?;
        let (whole, middle) = (self.syntax.words(node), self.syntax.words(operator).start);
        if self.is_stream(node, place) {
            return None;
        }
        let mut spelling = swap.spell(&written.source.text, written.range(&(token..token + 1)));
        let [before, after] =
            [whole.start..middle, middle + 1..whole.end].map(|words| joined(&self.input.words[words]));
        let mut code = format!("{before} {} {after}", swap.to);
        if let Some(new) = strength(swap.to) {
            let parent = place.parent.filter(|&parent| operator_of(parent).is_some());
            let is_right = parent.and_then(|parent| parent.child_by_field_name("right")) == Some(node);
            let context =
                parent.and_then(operator_of).and_then(strength).map_or(0, |outer| outer + u8::from(is_right));
            let grouping =
                |node: Node, strength: u8| Grouping { range: self.written_range(node, middle), strength };
            let own = |node: Node| operator_of(node).and_then(strength).unwrap_or(u8::MAX);
            spelling = spelling.grouped(
                new,
                [grouping(node, context), grouping(left, own(left)), grouping(right, own(right))],
            );
            code = format!("( {before} ) {} ( {after} )", swap.to);
        }
        let keeps_type = self.input.cpp && swap.operator != "augmented";
        let can_be_written = spelling.edits.iter().all(|edit| edit.start != NOWHERE.start);
        can_be_written.then_some(Proposal {
            operator: swap.operator,
            token,
            spelling,
            code,
            form: Form::Expression { keeps_type },
            switchable: true,
        })
    }

    /// Whether a node is part of a chain of shifts that is output or input: its value is unused, or it has a string.
    pub fn is_stream(&self, node: Node, place: Place) -> bool {
        let is_shift = |node: Node| matches!(operator_of(node), Some("<<" | ">>"));
        match place.parent.filter(|_| self.input.cpp && is_shift(node)) {
            None => false,
            Some(parent) if is_shift(parent) => place.in_stream,
            Some(parent) => {
                parent.kind() == "expression_statement"
                    || self.texts_of(node).iter().any(|text| text.ends_with('"'))
            }
        }
    }

    /// Where a node is in the file, on the same side of any macro's brackets as the word `beside`.
    fn written_range(&self, node: Node, beside: usize) -> Range<usize> {
        let (all, words, written) = (&self.input.words, self.syntax.words(node), self.input.written);
        let (first, last) = (&all[words.start], &all[words.end - 1]);
        let tokens = if all[beside].outer.len() == 1 {
            let shares = |word: Option<&super::Word>, edge: &super::Word| {
                word.is_some_and(|word| word.outer == edge.outer)
            };
            let is_cut =
                shares(all.get(words.start.wrapping_sub(1)), first) || shares(all.get(words.end), last);
            (!is_cut && !first.outer.is_empty() && !last.outer.is_empty())
                .then_some(first.outer.start..last.outer.end)
        } else {
            first.spelled.zip(last.spelled).map(|(first, last)| first..last + 1)
        };
        let is_one_argument = |tokens: &Range<usize>| {
            let mut depth = 0;
            let stays_inside = |text: &str| {
                depth += lexer::nesting(text);
                depth > 0 || (depth == 0 && text != ",")
            };
            !tokens.is_empty()
                && (all[beside].outer.len() == 1
                    || (written.texts(tokens.clone()).into_iter().all(stays_inside) && depth == 0))
        };
        tokens.filter(is_one_argument).map_or(NOWHERE, |tokens| written.range(&tokens))
    }

    fn reverse_step(&self, node: Node) -> Option<Proposal> {
        let operator = node.child_by_field_name("operator")?;
        let (token, written) = (self.spelled(operator)?, self.input.written);
        let swap = Swap::of(written.tokens[token].text)?;
        let (whole, middle) = (self.syntax.words(node), self.syntax.words(operator).start);
        let [before, after] =
            [whole.start..middle, middle + 1..whole.end].map(|words| joined(&self.input.words[words]));
        let range = written.range(&(token..token + 1));
        // `a-++b` must not become `a---b`.
        let would_join = written.source.text[..range.start].ends_with(['+', '-']);
        let mut spelling = swap.spell(&written.source.text, range);
        spelling.edits[0].text.insert_str(0, if would_join { " " } else { "" });
        let (code, form) =
            (format!("{before} {} {after}", swap.to), Form::Expression { keeps_type: self.input.cpp });
        Some(Proposal { operator: swap.operator, token, spelling, code, form, switchable: true })
    }

    fn drop_not(&self, node: Node, place: Place) -> Option<Proposal> {
        let operator =
            node.child_by_field_name("operator").filter(|operator| matches!(operator.kind(), "!" | "not"))?;
        let (token, written) = (self.spelled(operator)?, self.input.written);
        let (range, text) = (written.range(&(token..token + 1)), &written.source.text);
        let would_join = !text[..range.start].ends_with([' ', '\t', '\n', '(', '!', ',', '[']);
        let edit = Edit::replace(range, if would_join { " " } else { "" });
        let spelling = Spelling { edits: vec![edit], description: "`!x` → `x`".into() };
        let whole = self.syntax.words(node);
        let operand = joined(&self.input.words[whole.start + 1..whole.end]);
        let code = match (place.is_condition, self.input.cpp) {
            (true, true) => format!("( {operand} ) ? true : false"),
            (true, false) => format!("( {operand} ) ? 1 : 0"),
            // Promotion makes a narrower operand an int; a wider one fails the guard's check of its type.
            (false, false) => format!("+ ( {operand} )"),
            (false, true) => operand,
        };
        Some(Proposal {
            operator: "not",
            token,
            spelling,
            code,
            form: Form::Expression { keeps_type: !place.is_condition },
            switchable: true,
        })
    }

    fn change_literal(&self, node: Node, place: Place) -> Option<Proposal> {
        let (token, written) = (self.spelled(node)?, self.input.written);
        let (before, range) = (written.tokens[token].text, written.range(&(token..token + 1)));
        let proposal = |operator, spelling, code, switchable| Proposal {
            operator,
            token,
            spelling,
            code,
            form: Form::Expression { keeps_type: false },
            switchable,
        };
        if matches!(before, "true" | "false") {
            let swap = Swap::of(before)?;
            let code =
                self.input.macros.expand_text(swap.to, self.input.words[self.syntax.words(node).start].index);
            return Some(proposal(swap.operator, swap.spell(&written.source.text, range), code, true));
        }
        let after = literals::successor(before).filter(|_| lexer::is_number(before))?;
        let is_label = place.parent.is_some_and(|parent| parent.kind() == "case_statement");
        let is_taken =
            |cases: &HashSet<u64>| literals::integer(&after.text).is_some_and(|value| cases.contains(&value));
        // `while (2)` is `while (1)`, and a second `case 2:` does not compile.
        if (place.is_condition && !place.returns_bool && before != "0")
            || (is_label && self.cases.last().is_some_and(is_taken))
        {
            return None;
        }
        // `0xE+1` is one token.
        let would_join =
            after.text.ends_with('E') && written.source.text[range.end..].starts_with(['+', '-']);
        let edit = Edit::replace(range, format!("{}{}", after.text, if would_join { " " } else { "" }));
        let spelling =
            Spelling { edits: vec![edit], description: format!("`{before}` → `{}`", after.text) };
        Some(proposal("number", spelling, after.text, after.keeps_type))
    }

    /// The values of the `case` labels in a block, where they are plain numbers.
    pub fn case_values(&self, block: Node) -> HashSet<u64> {
        let mut cursor = block.walk();
        let cases = block.named_children(&mut cursor).filter(|child| child.kind() == "case_statement");
        let labels = cases.filter_map(|case| case.child_by_field_name("value"));
        labels.filter_map(|label| literals::integer(&self.texts_of(label).concat())).collect()
    }
}
