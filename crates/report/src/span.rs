//! A mutant as one replacement in a file's text, with lines and columns as editors count them.

use languages::Source;
use model::{Edit, Mutant};
use serde::Serialize;

/// Both count from 1; columns are in UTF-16 units, and a byte-order mark takes none.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Position {
    pub line: usize,
    pub column: usize,
}

pub(crate) struct Span {
    pub start: Position,
    pub end: Position,
    pub replacement: String,
}

impl Span {
    pub fn of(source: &Source, mutant: &Mutant) -> Self {
        let in_text = |edit: &Edit| {
            Edit::replace(source.text_offset(edit.start)..source.text_offset(edit.end), &edit.text)
        };
        let mut edits: Vec<Edit> = mutant.edits.iter().map(in_text).collect();
        let whole_line = source.line_range(mutant.line);
        let start = edits.iter().map(|edit| edit.start).min().unwrap_or(whole_line.start);
        let end = edits.iter().map(|edit| edit.end).max().unwrap_or(whole_line.end);
        edits.iter_mut().for_each(|edit| (edit.start, edit.end) = (edit.start - start, edit.end - start));
        let replaced = model::splice(&source.text.as_bytes()[start..end], &edits, |text| text.into());
        let position = |offset: usize| {
            let line = source.line(offset);
            let before = source.text[source.line_range(line).start..offset].trim_start_matches('\u{feff}');
            Position { line, column: 1 + before.encode_utf16().count() }
        };
        Self {
            start: position(start),
            end: position(end),
            replacement: String::from_utf8_lossy(&replaced).into_owned(),
        }
    }
}
