//! The output of `cc -E -dD`: its tokens, its macros, and the way back to the files that it was made from.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use model::Selection;
use regex::Regex;
use similar::{Algorithm, DiffOp};

use super::findings::{Findings, Word};
use super::lexer::{self, Token};
use super::macros::{Expansion, Macros};
use super::types::Types;
use super::walk::{self, Input};
use super::written::Written;
use crate::Source;

static MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^# \d+ "(.*)""#).expect("the pattern is valid"));

/// The files that line markers name, as they are written there, with C's escapes.
pub fn included_files(text: &str) -> BTreeSet<&str> {
    MARKER.captures_iter(text).filter_map(|marker| Some(marker.get(1)?.as_str())).collect()
}

/// Tokens that one inclusion of a file gave without a break.
struct Passage<'a> {
    file: &'a str,
    tokens: Range<usize>,
}

pub struct Preprocessed<'a> {
    tokens: Vec<Token<'a>>,
    lines: Vec<usize>,
    passages: Vec<Passage<'a>>,
    macros: Macros<'a>,
    types: Types<'a>,
    /// Where the `#define` and `#undef` lines are, which must go before the text is compiled.
    pub definitions: Vec<Range<usize>>,
}

impl<'a> Preprocessed<'a> {
    pub fn new(text: &'a str, in_project: impl Fn(&str) -> bool) -> Self {
        let (mut tokens, mut lines, mut definitions) = (Vec::new(), Vec::new(), Vec::new());
        let (mut macros, mut passages) = (Macros::default(), vec![Passage { file: "", tokens: 0..0 }]);
        let (mut line, mut counted, mut file) = (1, 0, "");
        let mut input = lexer::tokens(text).peekable();
        while let Some(token) = input.next() {
            line += text[counted..token.start].bytes().filter(|&byte| byte == b'\n').count();
            counted = token.start;
            if !(token.starts_line && token.text == "#") {
                tokens.push(token);
                lines.push(line);
                passages.last_mut().expect("there is always a passage").tokens.end = tokens.len();
                continue;
            }
            let words: Vec<Token> = std::iter::from_fn(|| input.next_if(|next| !next.starts_line)).collect();
            let end = words.last().unwrap_or(&token).end();
            match &words[..] {
                [name, ..] if name.text == "define" || name.text == "undef" => {
                    macros.record(
                        &text[name.end()..end],
                        name.text == "define",
                        tokens.len(),
                        in_project(file),
                    );
                    definitions.push(token.start..end);
                }
                [number, name, flags @ ..]
                    if lexer::is_number(number.text) && lexer::is_quoted(name.text) =>
                {
                    // The marker numbers the line after its own, so counting goes on from there.
                    line = number.text.parse().unwrap_or(1);
                    counted = text[end..].find('\n').map_or(text.len(), |newline| end + newline + 1);
                    let name = &name.text[1..name.text.len() - 1];
                    if name != file || flags.first().is_some_and(|flag| matches!(flag.text, "1" | "2")) {
                        file = name;
                        passages.push(Passage { file, tokens: tokens.len()..tokens.len() });
                    }
                }
                _ => {}
            }
        }
        let mut types = Types::default();
        let texts: Vec<&str> = tokens.iter().map(|token| token.text).collect();
        types.learn(&texts, |index| in_project(file_at(&passages, index)));
        Self { tokens, lines, passages, macros, types, definitions }
    }

    pub fn defines(&self, name: &str) -> bool {
        self.macros.is_defined(name, self.tokens.len())
    }

    /// The name that the line markers give to the file of a word.
    pub fn file_of(&self, word: &Word) -> &'a str {
        file_at(&self.passages, word.index)
    }

    /// `is_source` picks the markers' names for the file. An error is the reason for leaving it out.
    pub fn analyse(
        &self,
        source: &Source,
        is_source: impl Fn(&str) -> bool,
        selection: &Selection,
    ) -> Result<Findings, String> {
        let written = Written::new(source);

        if written.is_renumbered() {
            return Ok(Findings::default());
        }
        let (mut words, mut quoted) = (Vec::new(), HashSet::new());
        for passage in self.passages.iter().filter(|passage| is_source(passage.file)) {
            let mut start = passage.tokens.start;
            while start < passage.tokens.end {
                let stretch = written.stretch_at(self.lines[start]);
                let same = |&index: &usize| {
                    self.lines[index] == self.lines[index - 1]
                        || written.stretch_at(self.lines[index]) == stretch
                };
                let end = start + 1 + (start + 1..passage.tokens.end).take_while(same).count();
                words.extend(self.trace(&written, stretch, start..end, &mut quoted));
                start = end;
            }
        }
        let cpp = self.defines("__cplusplus");
        walk::findings(Input {
            written: &written,
            words,
            quoted,
            macros: &self.macros,
            types: &self.types,
            cpp,
            selection,
        })
    }

    fn trace(
        &self,
        written: &Written,
        stretch: Range<usize>,
        tokens: Range<usize>,
        quoted: &mut HashSet<usize>,
    ) -> Vec<Word> {
        let mut expansion = Expansion::new(&self.macros, tokens.start);
        let expected = expansion.of(&written.tokens, stretch);
        quoted.extend(expansion.quoted);
        let word = |index: usize| {
            let Token { text, start, .. } = self.tokens[index];
            Word { text: text.to_owned(), index, start, line: self.lines[index], ..Word::default() }
        };
        let mut words: Vec<Word> = tokens.clone().map(word).collect();
        let ours: Vec<&str> = expected.iter().map(|token| comparable(&token.text)).collect();
        let theirs: Vec<&str> = self.tokens[tokens].iter().map(|token| comparable(token.text)).collect();
        for step in similar::capture_diff_slices(Algorithm::Myers, &ours, &theirs) {
            let DiffOp::Equal { old_index, new_index, len } = step else { continue };
            for (token, word) in expected[old_index..].iter().zip(&mut words[new_index..]).take(len) {
                // Compilers put a token on its own line or, after a macro, on an earlier one.
                if word.line <= written.line(token.outer.end - 1) {
                    (word.spelled, word.outer, word.by_project) =
                        (token.spelled, token.outer.clone(), token.by_project);
                }
            }
        }
        words
    }
}

fn file_at<'a>(passages: &[Passage<'a>], token: usize) -> &'a str {
    passages
        .get(passages.partition_point(|passage| passage.tokens.end <= token))
        .map_or("", |passage| passage.file)
}

/// Strings all count as one, because we neither make nor mutate them.
fn comparable(text: &str) -> &str {
    if text.ends_with('"') || text == "__FILE__" { "\"\"" } else { text }
}
