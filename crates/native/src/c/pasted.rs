//! Source that the build pastes as text into a file of its own, as cffi's `set_source` does.

use std::collections::HashSet;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use model::{Edit, Result};

use super::plan::Plan;
use crate::stored;

const MARK: &str = "/* pasted, as mutascope found */";

/// As Python's `read_text` gives it.
fn text_of(file: &Path) -> Option<String> {
    let text = String::from_utf8(fs::read(file).ok()?).ok()?;
    Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// A line by which to tell quickly that a text does not hold a file. None for a file with no code.
pub fn landmark(file: &Path) -> Option<String> {
    let text = text_of(file).filter(|it| it.contains('{'))?;
    let lines = Vec::from_iter(text.trim().lines().map(str::trim));
    // The first and the last may share their lines with the text around them.
    let inner = lines.get(1..lines.len() - 1).unwrap_or_default();
    Some(inner.iter().max_by_key(|it| it.len()).copied().unwrap_or_default().to_owned())
}

/// Has the compiler count the lines of each target in a generated file as that target's own. Gives the targets.
pub fn mark(plan: &Plan, generated: &Path) -> Result<Vec<PathBuf>> {
    let Some(text) = text_of(generated) else { return Ok(Vec::new()) };
    let lines: HashSet<&str> = text.lines().map(str::trim).chain([""]).collect();
    let mut places: Vec<(Range<usize>, &PathBuf, usize)> = Vec::new();
    for (target, _) in plan.landmarks.iter().filter(|(_, line)| lines.contains(line.as_str())) {
        let own = text_of(target).unwrap_or_default();
        let first_line = own[..own.len() - own.trim_start().len()].matches('\n').count() + 1;
        let copies = text.match_indices(own.trim());
        places.extend(copies.map(|(at, copy)| (at..at + copy.len(), target, first_line)));
    }
    // One file's text may be a part of another's.
    places.sort_by_key(|(range, ..)| (range.start, usize::MAX - range.end));
    places.dedup_by(|later, earlier| later.0.start < earlier.0.end);
    if !places.is_empty() && !text.contains(MARK) {
        let directive = |line: usize, file: &Path| {
            let name = file.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
            format!("\n#line {line} \"{name}\" {MARK}\n")
        };
        let edits = places.iter().flat_map(|(range, target, first_line)| {
            let last_line = text[..range.end].matches('\n').count() + 1;
            [
                Edit::insert(range.start, directive(*first_line, target)),
                Edit::insert(range.end, directive(last_line, generated)),
            ]
        });
        let marked = model::splice(text.as_bytes(), &Vec::from_iter(edits), |text| text.into());
        stored::save_bytes(generated, &marked)?;
    }
    Ok(places.into_iter().map(|(_, target, _)| target.clone()).collect())
}
