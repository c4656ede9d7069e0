//! `# pragma: no mutate`, alone or followed by `block`, `start` or `end`.

use std::sync::LazyLock;

use regex::Regex;
use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_text_size::Ranged;

use crate::Source;

static PRAGMA: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"#\s*pragma:.*?\bno mutate\b:?[ \t]*(block\b|start\b|end\b)?").expect("the pattern is valid")
});

/// Whether a line holds one, or text that looks like one.
pub fn has_pragma(line: &str) -> bool {
    PRAGMA.is_match(line)
}

/// For each line, from 1, whether it is to be left alone.
pub(super) fn unmutated_lines(source: &Source, tokens: &Tokens) -> Vec<bool> {
    let last = source.line(source.text.len());
    let mut lines = vec![false; last + 1];
    let mut started = None;
    for (index, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind() == TokenKind::Comment) {
        let Some(pragma) = PRAGMA.captures(&source.text[token.range()]) else { continue };
        let line = source.line(token.start().into());
        let (first, end) = match pragma.get(1).map(|word| word.as_str()) {
            Some("start") => {
                started = started.or(Some(line));
                continue;
            }
            Some("end") => (started.take().unwrap_or(line), line),
            Some(_) => (line, end_of_block(source, tokens, index).unwrap_or(last)),
            None => (line, line),
        };
        lines[first..=end.max(first)].fill(true);
    }
    lines[started.unwrap_or(last + 1)..].fill(true);
    lines
}

/// After code, the pragma takes the block that this code opens; alone, the rest of the block it is in.
fn end_of_block(source: &Source, tokens: &Tokens, comment: usize) -> Option<usize> {
    let line = source.line(tokens[comment].start().into());
    let depth = source.indent(tokens[comment].start().into()).len();
    let stands_alone = source.line_text(line).trim_start().starts_with('#');
    let mut starts_statement = stands_alone;
    for token in &tokens[comment..] {
        match token.kind() {
            TokenKind::Newline => starts_statement = true,
            TokenKind::Indent | TokenKind::Dedent | TokenKind::Comment | TokenKind::NonLogicalNewline => {}
            _ if std::mem::take(&mut starts_statement) => {
                let indent = source.indent(token.start().into()).len();
                if indent < depth || (indent == depth && !stands_alone) {
                    return Some(source.line(token.start().into()) - 1);
                }
            }
            _ => {}
        }
    }
    None
}
