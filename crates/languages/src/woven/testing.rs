//! What the tests of Rust and of Cython share.

use model::{Class, Family, Selection};

use super::Draft;
use crate::catalog;

pub fn everything() -> Selection {
    catalog::select(&catalog::DEFAULT_OPERATORS.map(String::from), &[]).unwrap()
}

/// What replaces the last function's body, in each of its extreme mutants.
pub fn last_bodies(draft: &Draft) -> Vec<String> {
    let own = draft.candidates.iter().filter(|it| it.home.routine == Some(draft.routines.len() - 1));
    let bodies = own.filter(|it| it.mutant.family == Family::Extreme);
    bodies.map(|it| it.spellings[0].edits[0].text.clone()).collect()
}

pub fn classes(draft: &Draft) -> Vec<(&str, Option<Class>)> {
    draft.routines.iter().map(|it| (it.function.name.as_str(), it.function.class)).collect()
}

/// The line of each small mutant that is `switched`, or of each that is not, as it reads after the edit.
pub fn mutated_lines(draft: &Draft, switched: bool) -> Vec<String> {
    let inventory = draft.inventory(|_| true);
    let small = inventory.mutants.iter().zip(&draft.candidates);
    let small = small.filter(|(mutant, it)| mutant.family == Family::Classic && it.switched == switched);
    small
        .map(|(mutant, _)| {
            let text = String::from_utf8(draft.source.apply(&mutant.edits)).unwrap();
            text.lines().nth(mutant.line - 1).unwrap().trim().to_owned()
        })
        .collect()
}

pub fn ids(draft: &Draft) -> Vec<String> {
    draft.candidates.iter().map(|it| it.mutant.id.clone()).collect()
}

pub fn as_saved_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace("    ", "\t").replace('\n', "\r\n"))
}
