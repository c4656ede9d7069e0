//! A template read as if it were source, where no build has expanded it.

use std::sync::LazyLock;

use regex::Regex;

use super::tempita;
use crate::Source;

/// NumPy's, CMake's and meson's.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)@\w+@").expect("the pattern is valid"));

/// The text with a name for each placeholder and blanks for each directive. All else keeps its offset and its line.
pub fn stand_in(template: &Source, is_tempita: bool) -> Source {
    let mut text = template.text.clone().into_bytes();
    for tag in tempita::tags(&template.text).filter(|_| is_tempita) {
        for byte in text[tag.range].iter_mut().filter(|it| !b"\r\n".contains(it)) {
            *byte = match tag.nesting {
                Some(_) => b' ',
                None if byte.is_ascii_alphanumeric() => *byte,
                None => b'_',
            };
        }
    }
    for found in PLACEHOLDER.find_iter(&template.text) {
        text[found.range()].iter_mut().filter(|it| **it == b'@').for_each(|it| *it = b'_');
    }
    Source::of_text(&template.file, String::from_utf8(text).expect("whole characters are replaced"))
}
