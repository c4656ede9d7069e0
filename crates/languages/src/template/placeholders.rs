//! A template read as if it were source, where no build has expanded it.

use std::sync::LazyLock;

use regex::Regex;

use super::tempita;
use crate::Source;

/// As NumPy, CMake, meson, Jinja and Python's own strings have them.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)@\w+@|\$\{\w+\}|%\(\w+\)[sd]|\{\{ *[A-Za-z_][\w.| ]*\}\}")
        .expect("the pattern is valid")
});
static JINJA_DIRECTIVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\{%[-+ ].*?%\}|\{#[- ].*?#\}").expect("the pattern is valid"));

/// The text with a name for each placeholder and blanks for each directive. All else keeps its offset and its line.
pub fn stand_in(template: &Source, is_tempita: bool) -> Source {
    let mut text = template.text.clone().into_bytes();
    let names = PLACEHOLDER.find_iter(&template.text).map(|it| (it.range(), false));
    let directives = JINJA_DIRECTIVE.find_iter(&template.text).map(|it| (it.range(), true));
    let tags =
        tempita::tags(&template.text).filter(|_| is_tempita).map(|it| (it.range, it.nesting.is_some()));
    for (range, is_a_directive) in names.chain(directives).chain(tags) {
        let changes =
            |byte: &&mut u8| !b"\r\n".contains(byte) && (is_a_directive || !byte.is_ascii_alphanumeric());
        text[range].iter_mut().filter(changes).for_each(|it| *it = if is_a_directive { b' ' } else { b'_' });
    }
    Source::of_text(&template.file, String::from_utf8(text).expect("whole characters are replaced"))
}
