//! A file as its author wrote it: its code, and the directives between.

use std::ops::Range;

use model::Edit;

use super::lexer::{self, Token};
use crate::Source;

/// The most tokens on each side of a mutant that go into its id.
const ID_CONTEXT: usize = 4;

pub struct Directive<'a> {
    /// The word after the `#`.
    pub name: &'a str,
    pub range: Range<usize>,
    /// All that follows that word.
    pub rest: &'a str,
    /// How many tokens of code come before it.
    pub position: usize,
}

pub struct Written<'a> {
    pub source: &'a Source,
    pub tokens: Vec<Token<'a>>,
    pub directives: Vec<Directive<'a>>,
}

impl<'a> Written<'a> {
    pub fn new(source: &'a Source) -> Self {
        let mut written = Self { source, tokens: Vec::new(), directives: Vec::new() };
        let mut tokens = lexer::tokens(&source.text).peekable();
        while let Some(token) = tokens.next() {
            if !(token.starts_line && token.text == "#") {
                written.tokens.push(token);
                continue;
            }
            let line: Vec<Token> = std::iter::from_fn(|| tokens.next_if(|next| !next.starts_line)).collect();
            written.directives.push(Directive {
                name: line.first().map_or("", |name| name.text),
                range: token.start..line.last().unwrap_or(&token).end(),
                rest: line
                    .first()
                    .zip(line.last())
                    .map_or("", |(name, last)| &source.text[name.end()..last.end()]),
                position: written.tokens.len(),
            });
        }
        written
    }

    /// What follows each `#define`, last first.
    pub fn definitions(&self) -> impl Iterator<Item = &'a str> {
        self.directives
            .iter()
            .rev()
            .filter(|directive| directive.name == "define")
            .map(|directive| directive.rest)
    }

    /// The directives that give its lines other numbers than their own.
    pub fn renumberings(&self) -> impl Iterator<Item = Range<usize>> {
        let all = self.directives.iter().filter(|it| it.name == "line" || lexer::is_number(it.name));
        all.map(|it| it.range.clone())
    }

    pub fn is_renumbered(&self) -> bool {
        self.renumberings().next().is_some()
    }

    /// Those that start in a range of the text.
    pub fn tokens_in(&self, range: &Range<usize>) -> Range<usize> {
        let [start, end] = [range.start, range.end].map(|at| self.tokens.partition_point(|it| it.start < at));
        start..end
    }

    /// What stands around a token on its line, which goes into a mutant's id.
    pub fn context(&self, token: usize) -> String {
        let around = token.saturating_sub(ID_CONTEXT)..self.tokens.len().min(token + ID_CONTEXT);
        around.filter(|&it| self.line(it) == self.line(token)).map(|it| self.tokens[it].text).collect()
    }

    pub fn line(&self, token: usize) -> usize {
        self.source.line(self.tokens[token].start)
    }

    pub fn range(&self, tokens: &Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].start..self.tokens[tokens.end - 1].end()
    }

    pub fn texts(&self, tokens: Range<usize>) -> Vec<&'a str> {
        self.tokens[tokens].iter().map(|token| token.text).collect()
    }

    /// The tokens between the directives around a line. The preprocessor keeps all of them, or none.
    pub fn stretch_at(&self, line: usize) -> Range<usize> {
        let offset = self.source.line_range(line.max(1)).start;
        let next = self.directives.partition_point(|directive| directive.range.end <= offset);
        let start = next.checked_sub(1).map_or(0, |before| self.directives[before].position);
        start..self.directives.get(next).map_or(self.tokens.len(), |directive| directive.position)
    }

    /// Replaces all between two braces. Directives that the rest of the file depends on stay.
    pub fn replace_body(&self, open: usize, close: usize, body: &str) -> Edit {
        let inside = self.tokens[open].end()..self.tokens[close].start;
        let first = self.directives.partition_point(|directive| directive.position <= open);
        let directives = self.directives[first..].iter().take_while(|directive| directive.position <= close);
        let mut depth = 0;
        let reaches_out = directives.clone().any(|directive| {
            depth += i32::from(directive.name.starts_with("if")) - i32::from(directive.name == "endif");
            depth < 0
                || (depth == 0 && directive.name.starts_with("el"))
                || matches!(directive.name, "define" | "undef")
        }) || depth != 0;
        if self.line(open) == self.line(close) {
            return Edit::replace(inside, if body.is_empty() { String::new() } else { format!(" {body} ") });
        }
        let newline = self.source.newline();
        let mut text = String::from(newline);
        if !body.is_empty() {
            text += &format!("{}{body}{newline}", self.source.indent(self.tokens[open + 1].start));
        }
        for directive in directives.filter(|directive| reaches_out && directive.name != "include") {
            text += &format!("{}{newline}", &self.source.text[directive.range.clone()]);
        }
        Edit::replace(inside.clone(), text + self.source.indent(inside.end))
    }
}
