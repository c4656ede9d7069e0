//! Tells what mutascope has written from everything else, so that only the former is ever replaced.

use std::collections::BTreeMap;
use std::path::Path;

use model::{Error, Result};
use serde::de::IgnoredAny;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Report {
    /// Of any command.
    Json,
    Text,
    Html,
    Stryker,
    Sarif,
    Junit,
    Markdown,
    Annotations,
    /// What `generate` and `cover` write.
    Tests,
}

/// For each command, keys that its JSON has always had.
const KEYS_OF_RESULTS: [&[&str]; 11] = [
    &["schema", "obstacles"],
    &["schema", "complete", "mutants"],
    &["schema", "checked", "wrong"],
    &["schema", "minimal_set"],
    &["schema", "faults"],
    &["schema", "accepted"],
    &["schema", "not_killed"],
    &["schema", "not_reached"],
    &["schema", "sufficient"],
    &["id", "file", "line", "language"],
    &["id", "file", "mutant", "reason", "code"],
];
/// A summary ends with lines that start like these.
const TOTALS: [&str; 7] = [
    "Mutants:   ",
    "Score:     ",
    "Estimate:  ",
    "Sample:    ",
    "Reused:    ",
    "No code that has mutants ",
    "The run was interrupted",
];

impl Report {
    fn of(bytes: &[u8]) -> Option<Self> {
        let text = std::str::from_utf8(bytes).ok()?.trim_start_matches('\u{feff}').trim();
        let keys: BTreeMap<String, IgnoredAny> = serde_json::from_str(text).unwrap_or_default();
        let has = |wanted: &[&str]| wanted.iter().all(|&key| keys.contains_key(key));
        let is_signed = text.contains("\"mutascope\"");
        Some(match () {
            () if KEYS_OF_RESULTS.iter().any(|it| has(it))
                || text.starts_with("{\"schema\":1,\"complete\":") =>
            {
                Self::Json
            }
            () if has(&["schemaVersion", "files", "framework"]) && is_signed => Self::Stryker,
            () if has(&["version", "runs"]) && is_signed => Self::Sarif,
            () if text.starts_with("<?xml") && text.contains("<testsuites name=\"mutascope\"") => Self::Junit,
            () if text.starts_with('<') && text.contains("<title>mutascope</title>") => Self::Html,
            () if text.starts_with("## Mutation testing\n\n```") => Self::Markdown,
            () if ["warning", "notice", "error"]
                .iter()
                .any(|it| text.starts_with(&format!("::{it} title=mutascope"))) =>
            {
                Self::Annotations
            }
            () if text.starts_with("\"\"\"Written by mutascope.") => Self::Tests,
            () if TOTALS.iter().any(|it| text.lines().last().is_some_and(|last| last.starts_with(it))) => {
                Self::Text
            }
            () => return None,
        })
    }

    /// Whether a file is named like a report, and holds one.
    pub fn saved_as(path: &Path) -> bool {
        path.extension()
            .is_some_and(|it| ["json", "html", "sarif", "xml", "md", "txt"].iter().any(|kind| it == *kind))
            && path.is_file()
            && std::fs::read(path).is_ok_and(|bytes| Self::of(&bytes).is_some_and(|it| it != Self::Tests))
    }

    /// Refuses a file that holds anything but this kind of output. `option` is the one that named it.
    pub fn may_replace(self, path: &Path, option: &str) -> Result<()> {
        // These name a stream that the user has opened, whatever file is behind it.
        let is_a_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|it| path.starts_with(it));
        let is_ours = |bytes: Vec<u8>| bytes.trim_ascii().is_empty() || Self::of(&bytes) == Some(self);
        if is_a_stream || !path.is_file() || std::fs::read(path).is_ok_and(is_ours) {
            return Ok(());
        }
        Err(Error::Usage(format!(
            "{option} would replace {}, which holds something other than this output; name another file, or \
             delete that one",
            path.display()
        )))
    }
}
