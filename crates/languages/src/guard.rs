//! What `output-guard` is in every language: one value of a finite type is returned as another.

use model::OutputChange;

pub const NAME: &str = "output-guard";
const MOST_VALUES_PAIRED: usize = 8;
pub const MOST_VALUES: usize = 64;

/// Each value with what takes its place; nothing for a type that is too large.
pub fn pairs<T>(all: &[T]) -> Vec<(&T, &T)> {
    let steps = match all.len() {
        ..=MOST_VALUES_PAIRED => all.len(),
        size if size <= MOST_VALUES => 2,
        _ => 0,
    };
    (0..all.len())
        .flat_map(|from| (1..steps).map(move |step| (&all[from], &all[(from + step) % all.len()])))
        .collect()
}

pub fn describe(from: &str, to: &str) -> (String, OutputChange) {
    (format!("result `{from}` → `{to}`"), OutputChange { from: Some(from.into()), to: to.into() })
}

/// A name for the returned value that hides none of those in `text`.
pub fn holder(text: &str) -> String {
    let mut name = String::from("returned");
    while text.contains(&name) {
        name.push('_');
    }
    name
}
