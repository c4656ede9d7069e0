//! What one file holds, as one translation unit sees it.

use std::ops::Range;

use model::{Edit, OutputChange};
use serde::{Deserialize, Serialize};

/// A token that the compiler reads.
#[derive(Clone, Debug, Default)]
pub struct Word {
    pub text: String,
    /// Its place among the tokens of the translation unit, and in the unit's text.
    pub index: usize,
    pub start: usize,
    pub line: usize,
    /// The written token that it is a copy of.
    pub(super) spelled: Option<usize>,
    /// The written tokens that it stands for; empty if they are not known.
    pub(super) outer: Range<usize>,
    pub(super) by_project: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Routine {
    /// The same wherever the file is compiled: the number of the written token that opens the body and,
    /// for a function that a macro generates, its name.
    pub key: (usize, String),
    pub name: String,
    /// Tells overloads apart.
    pub parameters: String,
    pub lines: (usize, usize),
    pub trivial: bool,
    pub clean_up: bool,
    /// Whether it is virtual, or named again once macros have pasted names together.
    pub is_used: bool,
    /// False if the compiler may run it.
    pub switchable: bool,
    /// The words of its body, braces included.
    #[serde(skip)]
    pub body: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Form {
    /// Only the bodies of the lowest tier that compiles are mutants, and those that are `held` are tried only
    /// once another fails. Where the type is `deduced` they are guesses, since only the compiler knows it.
    Body {
        tier: usize,
        held: bool,
        deduced: bool,
        always_raises: bool,
    },
    /// `keeps_type` asks the guard to check that the mutant has the type of the original.
    Expression {
        keeps_type: bool,
    },
    /// Only the truth of its value matters.
    Condition,
    Statement,
    /// A `case` label that is never matched, and the colon of its `switch`'s `default`, as a word.
    Label {
        default: Option<usize>,
    },
    /// Its code goes around the value of one `return`; the others of its function repeat it.
    Result,
}

/// One mutant at one place in the translation unit. A macro or a second `#include` can repeat it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    /// The number of the written token that changes, or that opens the body.
    pub anchor: usize,
    pub routine: Option<(usize, String)>,
    pub operator: String,
    pub description: String,
    /// The written text around it, which its id depends on.
    pub context: String,
    pub line: usize,
    /// Offsets are into the file's text.
    pub edits: Vec<Edit>,
    pub form: Form,
    pub output: Option<OutputChange>,
    pub switchable: bool,
    /// Whether all that it leaves out is freeing memory.
    pub leaks: bool,
    /// The words that it replaces, and the preprocessed code that it puts there.
    #[serde(skip)]
    pub words: Range<usize>,
    #[serde(skip)]
    pub code: String,
}

impl Change {
    /// The same for all repeats of one mutant of a file.
    pub fn key(&self) -> String {
        let generated = self.routine.as_ref().filter(|_| self.edits.is_empty()).map_or("", |key| &key.1);
        format!("{} {generated} {}", self.anchor, self.description)
    }
}

#[derive(Debug, Default)]
pub struct Findings {
    pub cpp: bool,
    pub words: Vec<Word>,
    pub routines: Vec<Routine>,
    pub changes: Vec<Change>,
    /// The written tokens that reach the compiler, in order.
    pub built: Vec<Range<usize>>,
}

pub fn joined(words: &[Word]) -> String {
    words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}
