//! C and C++ that a build generates. Its `#line` directives say which line of a template gave each of its own.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use model::Edit;
use regex::Regex;
use similar::{Algorithm, DiffTag};

use super::lexer::{self, Token};
use super::written::Written;
use crate::Source;
use crate::template::{self, Expansion, Piece, tempita};

/// Most files have none, and this tells sooner than their tokens would.
static DIRECTIVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)#[ \t]*(line|\d)").expect("the pattern is valid"));
static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"/\*mutascope #\s*(?:line\s+)?(\d+)(?:\s+"((?:[^"\\]|\\.)*)")?"#)
        .expect("the pattern is valid")
});

/// The text with its `#line` directives in comments, so that the compiler counts its lines as they are.
pub fn with_hidden_directives(generated: &Source) -> Source {
    if !DIRECTIVE.is_match(&generated.text) {
        return generated.clone();
    }
    let written = Written::new(generated);
    let hide = |it: Range<usize>| [Edit::insert(it.start, "/*mutascope "), Edit::insert(it.end, " */")];
    generated.edited(&Vec::from_iter(written.renumberings().flat_map(hide)))
}

/// The names that hidden directives give, with C's escapes.
pub fn origins(generated: &Source) -> HashSet<&str> {
    HIDDEN.captures_iter(&generated.text).filter_map(|it| Some(it.get(2)?.as_str())).collect()
}

/// For a generator that writes no directives: the template with one before each line of code.
pub fn with_directives(template: &Source) -> Source {
    let (view, name) = (stand_in(template), template.file.replace('\\', r"\\").replace('"', "\\\""));
    let directive = |token: &Token| {
        let (line, newline) = (view.line(token.start), template.newline());
        let start = view.line_range(line).start;
        let is_first = token.starts_line && template.text[start..token.start].trim().is_empty();
        is_first.then(|| Edit::insert(start, format!("#line {line} \"{name}\"{newline}")))
    };
    template.edited(&Vec::from_iter(Written::new(&view).tokens.iter().filter_map(directive)))
}

/// As far as can be told in any syntax of placeholders.
pub fn has_functions(template: &Source) -> bool {
    Written::new(&stand_in(template)).tokens.windows(2).any(|it| [it[0].text, it[1].text] == [")", "{"])
}

/// By its name, or because only a `#line` directive makes it source.
pub(super) fn is_a_template(file: &str) -> bool {
    model::generated_from(file).is_some() || model::Language::of_file(file).is_none()
}

pub(super) fn stand_in(template: &Source) -> Source {
    template::stand_in(template, tempita::has_directives(&template.text))
}

/// With each repeat once, and a name for each placeholder.
pub(super) fn provisional(template: &Source) -> Expansion {
    let view = stand_in(template);
    let pieces = Written::new(&view).tokens.iter().map(|it| piece(template, it, it)).collect();
    Expansion::new(view, template.clone(), pieces)
}

fn piece(template: &Source, made: &Token, written: &Token) -> Piece {
    let written = written.start..written.end();
    Piece { made: made.start..made.end(), is_literal: template.text[written.clone()] == *made.text, written }
}

/// `is_template` picks the directives' names for it.
pub fn expansion(generated: &Source, template: &Source, is_template: impl Fn(&str) -> bool) -> Expansion {
    let view = stand_in(template);
    let (made, written) = (Written::new(generated), Written::new(&view));
    let same_line = |source: &Source, a: &Token, b: &Token| source.line(a.start) == source.line(b.start);
    let lines: HashMap<usize, &[Token]> = written
        .tokens
        .chunk_by(|a, b| same_line(&view, a, b))
        .map(|it| (view.line(it[0].start), it))
        .collect();
    let vocabulary: HashSet<&str> = made.tokens.iter().map(|it| it.text).collect();
    let mut directives = HIDDEN.captures_iter(&generated.text).peekable();
    let (mut is_ours, mut shift, mut pieces) = (false, 0, Vec::new());
    for line in made.tokens.chunk_by(|a, b| same_line(generated, a, b)) {
        while let Some(directive) = directives.next_if(|it| it.get_match().start() < line[0].start) {
            is_ours = directive.get(2).map_or(is_ours, |name| is_template(name.as_str()));
            let next_line = generated.line(directive.get_match().start()) + 1;
            shift = directive[1].parse::<isize>().unwrap_or(0) - next_line as isize;
        }
        if let Some(origin) =
            lines.get(&generated.line(line[0].start).wrapping_add_signed(shift)).filter(|_| is_ours)
        {
            let whole = || vec![filled(line, origin, 0)];
            pieces.extend(align(template, line, origin, &vocabulary).unwrap_or_else(whole));
        }
    }
    Expansion::new(generated.clone(), template.clone(), pieces)
}

/// `at` is where it lies if it is empty.
fn filled(made: &[Token], written: &[Token], at: usize) -> Piece {
    let span = |tokens: &[Token]| tokens.first().zip(tokens.last()).map_or(at..at, |(a, b)| a.start..b.end());
    Piece { made: span(made), written: span(written), is_literal: false }
}

/// None unless placeholders explain all that differs, in one way. A generator's numbers can be off, and what
/// no generated line has is how a placeholder of any syntax is known.
fn align(
    template: &Source,
    made: &[Token],
    written: &[Token],
    vocabulary: &HashSet<&str>,
) -> Option<Vec<Piece>> {
    let [old, new] = [written, made].map(|tokens| Vec::from_iter(tokens.iter().map(|it| it.text)));
    let steps = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    let steps = Vec::from_iter(steps.iter().map(similar::DiffOp::as_tag_tuple));
    let changed = || steps.iter().filter(|(tag, ..)| *tag != DiffTag::Equal);
    let inner =
        changed().next().zip(changed().next_back()).map_or(0..0, |(first, last)| first.1.end..last.1.start);
    let can_be_mutated = |text: &&str| lexer::nesting(text) == 0 && *text != ",";
    let is_ambiguous =
        |text: &&str| can_be_mutated(text) && old.get(inner.clone()).is_some_and(|it| it.contains(text));
    let mut pieces = Vec::new();
    for (tag, from, to) in steps.iter().cloned() {
        if tag == DiffTag::Equal {
            pieces.extend(
                made[to].iter().zip(&written[from]).map(|(made, written)| piece(template, made, written)),
            );
            continue;
        }
        if old[from.clone()].iter().all(|it| vocabulary.contains(it))
            || new[to.clone()].iter().any(is_ambiguous)
        {
            return None;
        }
        let at = made.get(to.start).map_or(made[made.len() - 1].end(), |it| it.start);
        pieces.push(filled(&made[to], &written[from], at));
    }
    Some(pieces)
}
