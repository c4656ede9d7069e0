//! Tempita, the template language that comes with Cython. The real one expands a template whose parts have been
//! marked with their offsets.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Expansion, Piece, stand_in};
use crate::Source;

const MARK: char = '\u{1}';
static TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\{\{\s*(.*?)\}\}").expect("the pattern is valid"));
static BRACES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{|\}\}").expect("the pattern is valid"));
static WORDS_OF_A_LINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[^\s\u{feff}](?:[^\r\n]*\S)?").expect("the pattern is valid"));

pub(super) struct Tag {
    pub range: Range<usize>,
    /// For a directive, what it adds to the depth of blocks. None for an expression.
    pub nesting: Option<isize>,
    pub is_branch: bool,
}

pub(super) fn tags(text: &str) -> impl Iterator<Item = Tag> {
    TAG.captures_iter(text).map(|found| {
        let word = found[1].split([' ', ':', '\r', '\n']).next().unwrap_or_default();
        let is_branch = matches!(word, "elif" | "else");
        let nesting = match word {
            "for" | "if" | "def" => Some(1),
            "endfor" | "endif" | "enddef" => Some(-1),
            "py" | "default" | "inherit" | "continue" | "break" => Some(0),
            _ => (is_branch || word.starts_with('#')).then_some(0),
        };
        Tag { range: found.get_match().range(), nesting, is_branch }
    })
}

/// C has double braces of its own.
pub(crate) fn has_directives(text: &str) -> bool {
    tags(text).any(|it| it.nesting.is_some())
}

/// Each expression, and each line's text between tags. White space is left alone, since Tempita trims by it.
fn parts(text: &str) -> Vec<(Range<usize>, bool)> {
    let (mut parts, mut done) = (Vec::new(), 0);
    for tag in tags(text).chain([Tag { range: text.len()..text.len(), nesting: Some(0), is_branch: false }]) {
        let words = WORDS_OF_A_LINE.find_iter(&text[done..tag.range.start]);
        parts.extend(words.map(|it| (done + it.start()..done + it.end(), true)));
        done = tag.range.end;
        parts.extend(tag.nesting.is_none().then_some((tag.range, false)));
    }
    parts
}

/// What to give to Tempita. An error is the reason for leaving the file out.
pub fn marked(template: &Source) -> Result<String, String> {
    if TAG.captures_iter(&template.text).any(|it| it[1].starts_with("default ")) {
        return Err("it takes values from the build, which mutascope does not know".into());
    }
    let (mut text, mut done) = (String::new(), 0);
    for (index, (part, _)) in parts(&template.text).into_iter().enumerate() {
        text += &format!("{}{MARK}{index}{MARK}", &template.text[done..part.start]);
        done = part.start;
    }
    Ok(text + &template.text[done..])
}

/// `output` is what Tempita made of [`marked`].
pub fn expansion(template: Source, output: &str) -> Expansion {
    let (parts, mut fields) = (parts(&template.text), output.split(MARK));
    let (mut text, mut pieces) = (fields.next().unwrap_or_default().to_owned(), Vec::new());
    while let Some((index, made)) = fields.next().zip(fields.next()) {
        if let Some((written, is_literal)) = index.parse().ok().and_then(|it: usize| parts.get(it).cloned()) {
            let made = text.len()..text.len() + made.trim_end().len();
            pieces.push(Piece { is_literal: is_literal && made.len() == written.len(), made, written });
        }
        text += made;
    }
    Expansion::new(template.with_text(text), template, pieces)
}

/// With each loop's body once, and all branches.
pub fn provisional(template: Source) -> Expansion {
    let piece =
        |(range, is_literal): (Range<usize>, bool)| Piece { made: range.clone(), written: range, is_literal };
    let pieces = parts(&template.text).into_iter().map(piece).collect();
    Expansion::new(stand_in(&template, true), template, pieces)
}

/// A template that expands to this text.
pub fn quoted(text: &str) -> String {
    let name = |it: &Captures| if &it[0] == "{{" { "{{start_braces}}" } else { "{{end_braces}}" };
    BRACES.replace_all(text, name).into_owned()
}

/// For each block, where its directives are. Inner blocks come first.
pub(super) fn blocks(text: &str) -> Vec<Vec<Range<usize>>> {
    let (mut open, mut blocks) = (Vec::<Vec<Range<usize>>>::new(), Vec::new());
    for tag in tags(text) {
        match tag.nesting {
            Some(1) => open.push(vec![tag.range]),
            Some(-1) => blocks.extend(open.pop().map(|it| [it, vec![tag.range]].concat())),
            _ => open
                .last_mut()
                .filter(|_| tag.is_branch)
                .into_iter()
                .for_each(|it| it.push(tag.range.clone())),
        }
    }
    blocks
}
