//! What a person should test, for a survivor that gets no test.

use std::sync::LazyLock;

use audit::Address;
use languages::Source;
use model::{Cause, Mutant, Run, Tag, Verdict};
use regex::Regex;

const ONLY_WORDING: &str = "It only changes the wording of a message, which no test should pin. \
                                       Accept it, unless callers rely on those words.";
const NOT_TO_BE_COVERED: &str =
    "Its code has `pragma: no cover`, so the project wants no test of it. Accept it, or remove the pragma.";

/// For a mutant that no test should be written for.
pub(crate) fn instead_of_a_search(mutant: &Mutant, source: &Source) -> Option<&'static str> {
    let wording = changes_only_wording(mutant, source).then_some(ONLY_WORDING);
    wording.or_else(|| is_not_to_be_covered(mutant, source).then_some(NOT_TO_BE_COVERED))
}

/// Whether it puts other words into a text that is meant for people.
fn changes_only_wording(mutant: &Mutant, source: &Source) -> bool {
    let text_at = |start| literal_at(&source.text, source.text_offset(start));
    let is_prose = |words: &str| {
        let is_a_word = |it: &&str| {
            let letters = it.trim_matches(|it: char| it.is_ascii_punctuation() && !"%{}<>=-".contains(it));
            letters.chars().all(char::is_alphabetic) && letters.chars().any(char::is_lowercase)
        };
        words.split_whitespace().filter(is_a_word).count() >= 3
    };
    mutant.operator == "string"
        && (mutant.tags.contains(&Tag::Incidental)
            || mutant.edits.iter().any(|it| text_at(it.start).is_some_and(is_prose)))
}

/// Whether coverage.py's pragma is on its line, or on one that opens a block around it.
fn is_not_to_be_covered(mutant: &Mutant, source: &Source) -> bool {
    static PRAGMA: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)#\s*pragma[:\s]?\s*no\s*cover").expect("the pattern is valid"));
    let mut depth = usize::MAX;
    let lines = (1..=mutant.line).rev().map(|it| source.line_text(it));
    let mut openers = lines.filter(|line| {
        let (code, inner) = (line.trim_start(), depth);
        if !code.is_empty() && !code.starts_with('#') {
            depth = depth.min(line.len() - code.len());
        }
        depth < inner
    });
    openers.any(|it| PRAGMA.is_match(it))
}

/// The first line of a literal. The operator inserts its mark at `offset`, just after the opening quote.
fn literal_at(text: &str, offset: usize) -> Option<&str> {
    let (quote, rest) = text.get(offset.checked_sub(1)?..)?.split_at_checked(1)?;
    rest.lines().next()?.split(quote).next()
}

/// From the run alone, where no search has seen a difference.
pub(crate) fn from_the_run(mutant: &Mutant, run: &Run, source: &Source) -> String {
    let why = mutant.insight.why.as_ref();
    // A test's parameters may be secret, and its address has none.
    let nearest = why.and_then(|it| Address::of(it.nearest_test.as_ref()?, run)).map(|it| it.node());
    let code = source.line_text(mutant.line).trim();
    let Some(function) = &mutant.function else {
        return format!(
            "No test depends on `{code}`. Test a call that it affects, rather than restate its value."
        );
    };
    let subject = if mutant.family.is_whole() { "it".into() } else { format!("`{code}`") };
    let start = nearest.map_or(String::new(), |it| format!(" Start from {it}."));
    // A run that was killed has verdicts, but no causes.
    let by_verdict =
        if mutant.verdict() == Some(Verdict::NotCovered) { Cause::NotReached } else { Cause::Unknown };
    let (change, cause) = (&mutant.description, why.map_or(by_verdict, |it| it.cause));
    match cause {
        Cause::NotReached => {
            format!("No test runs this part of `{function}`. Add one that does, and check its result.{start}")
        }
        Cause::NeverDiffers => format!(
            "No test gives `{function}` an input for which {change} changes the value. Add one, if there is any.{start}"
        ),
        _ => format!(
            "Tests run `{function}`, but none checks what {subject} decides, gives or changes.{start}"
        ),
    }
}

#[test]
fn the_code_after_a_literal_is_none_of_its_words() {
    let line = "name = '' if it is None else \"'%s' is l'été\" % it";
    assert_eq!([8, 30].map(|it| literal_at(line, it)), ["", "'%s' is l'été"].map(Some));
}
