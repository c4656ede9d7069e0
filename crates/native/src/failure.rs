//! Finds the compiler's own words in the output of a failed build.

use std::sync::LazyLock;

use regex::Regex;

use crate::Request;

const MOST_LINES: usize = 40;
const WIDEST_LINE: usize = 400;

static COMPILER_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r":\d+: (fatal )?error: |^error\[E\d+\]|^Error compiling Cython|undefined reference|^CMake Error|ERROR: ")
        .expect("the pattern is valid")
});

/// The lines from the first error on, or else the last lines, with the user's paths for the copy's.
pub fn excerpt(output: &str, request: &Request) -> String {
    let output = output.replace(&format!("{}/", request.copy().root.display()), "");
    let lines: Vec<&str> = output.trim_end().lines().collect();
    let first_error = lines.iter().position(|line| COMPILER_ERROR.is_match(line));
    let start = first_error.unwrap_or(lines.len().saturating_sub(MOST_LINES));
    let shown =
        lines[start..].iter().take(MOST_LINES).map(|line| &line[..line.floor_char_boundary(WIDEST_LINE)]);
    shown.collect::<Vec<_>>().join("\n")
}
