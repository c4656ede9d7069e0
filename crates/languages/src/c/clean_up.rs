//! Functions that only free memory. The test that their survivors lack is a leak test.

use std::sync::LazyLock;

use regex::Regex;

use super::lexer::is_name;

static RELEASES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^Py_(X?DECREF|X?DecRef|CLEAR)$|^Py_TRASHCAN|UnTrack$|ClearWeakRefs$|^PyObject_(GC_)?Del$|PyBuffer_Release|^munmap$|(?i:free|dealloc|destroy|delete)(_|$|[A-Z])|_clear$")
        .expect("the pattern is valid")
});
/// Names that come before a bracket and change nothing.
const HARMLESS: &[&str] = &[
    "if",
    "for",
    "while",
    "return",
    "sizeof",
    "assert",
    "Py_TYPE",
    "PyType_GetSlot",
    "PyModule_GetState",
    "void",
];

/// `body` is the written tokens between the braces.
pub fn only_frees(body: &[&str]) -> bool {
    let mut frees = false;
    for index in 0..body.len() {
        let before = |back: usize| index.checked_sub(back).map_or("", |at| body[at]);
        let is_cast = |name: &str| name.ends_with("_cast") || name.contains("CAST");
        match body[index..] {
            ["delete", ..] | ["~", _, "(", ..] => frees = true,
            [name, "(", ..] if is_name(name) && RELEASES.is_match(name) => frees = true,
            [name, "(", ..]
                if is_name(name) && !HARMLESS.contains(&name) && !is_cast(name) && before(1) != "~" =>
            {
                return false;
            }
            ["=", "NULL" | "nullptr" | "0", ";", ..] | ["return", ";", ..] | ["return", "0", ";", ..] => {}
            // Anything else may be stored only in a local variable, where it is declared or counts a loop.
            ["=" | "+=" | "-=" | "++" | "--", ..]
                if matches!(before(1), "]") || matches!(before(2), "." | "->") =>
            {
                return false;
            }
            ["=" | "+=" | "-=" | "++" | "--", ..] if matches!(before(2), "" | "{" | "}") => return false,
            ["return", ..] => return false,
            _ => {}
        }
    }
    frees
}
