const LONGEST_QUOTED: usize = 40;

/// The start of some native code, on one line and in backticks, for a mutant's description.
pub(crate) fn brief(code: &str) -> String {
    let text = Vec::from_iter(code.split_whitespace().take(LONGEST_QUOTED)).join(" ");
    let end = text.floor_char_boundary(LONGEST_QUOTED);
    format!("`{}{}`", &text[..end], if end < text.len() { "…" } else { "" })
}
