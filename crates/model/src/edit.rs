use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Replaces a range of bytes. In a [`crate::Mutant`] the offsets are into the file as it is on disk,
/// and `text` is written in that file's encoding.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Edit {
    pub start: usize,
    pub end: usize,
    pub text: String,
}

impl Edit {
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { start: range.start, end: range.end, text: text.into() }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    /// The least range that holds them all.
    pub fn hull(edits: &[Self]) -> Option<Range<usize>> {
        Some(edits.iter().map(|it| it.start).min()?..edits.iter().map(|it| it.end).max()?)
    }
}

/// Applies edits that do not overlap. Insertions at one offset keep the order in which they are given.
pub fn splice(original: &[u8], edits: &[Edit], encode: impl Fn(&str) -> Vec<u8>) -> Vec<u8> {
    let mut ordered: Vec<&Edit> = edits.iter().collect();
    ordered.sort_by_key(|edit| (edit.start, edit.end));
    let mut result = Vec::with_capacity(original.len());
    let mut done = 0;
    for edit in ordered {
        result.extend_from_slice(&original[done..edit.start]);
        result.extend(encode(&edit.text));
        done = edit.end;
    }
    result.extend_from_slice(&original[done..]);
    result
}
