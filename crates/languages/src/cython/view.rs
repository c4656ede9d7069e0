//! A Cython file rewritten as Python, with each expression at the offset that it had.

use std::ops::Range;

use model::Selection;
use ruff_python_ast::PySourceType;

use super::declaration::{declarators, signature};
use super::outline::Statement;
use super::role::Role;
use super::tokens::{Kind, Token, closing, span};
use crate::{Source, python};

const BEFORE_OPERAND: [&str; 17] = [
    "return", "yield", "if", "elif", "else", "while", "in", "is", "not", "and", "or", "assert", "raise",
    "from", "by", "await", "del",
];

pub struct View(Vec<u8>);

impl View {
    /// The view, and what Python's operators make of it. Statements that are still not Python are left out.
    pub fn analyse(
        source: &Source,
        statements: &[Statement],
        selection: &Selection,
    ) -> Result<python::Module, String> {
        let mut view = Self(source.text.clone().into_bytes());
        statements.iter().for_each(|statement| view.statement(statement));
        loop {
            let text = String::from_utf8(view.0.clone()).expect("whole tokens are replaced");
            let problem = match python::analyse(Source::of_text(&source.file, text.clone()), selection) {
                Ok(module) => return Ok(module),
                Err(problem) => problem,
            };
            let parsed = ruff_python_parser::parse_unchecked_source(&text, PySourceType::Python);
            let places: Vec<usize> =
                parsed.errors().iter().map(|error| error.location.start().into()).collect();
            // The tree may be too deep to drop.
            std::mem::forget(parsed);
            places.into_iter().for_each(|at| view.give_up(statements, at));
            if view.0 == text.as_bytes() {
                return Err(problem);
            }
        }
    }

    fn give_up(&mut self, statements: &[Statement], at: usize) {
        let after = statements.partition_point(|statement| statement.span().start <= at);
        let Some(statement) = after.checked_sub(1).map(|index| &statements[index]) else { return };
        match statement.block.first() {
            Some(first) if first.span().start <= at => self.give_up(&statement.block, at),
            Some(_) if statement.tokens.len() > 2 => self.header(
                statement,
                match statement.keyword() {
                    "elif" | "ELIF" => "elif _",
                    "except" => "except",
                    "for" | "while" => "while _",
                    _ => "if _",
                },
            ),
            Some(_) => {}
            None => self.put(statement.span(), "_"),
        }
    }

    /// Writes `text` at the start of a range, if it fits, and spaces over the rest.
    fn put(&mut self, range: Range<usize>, text: &str) {
        if text.len() <= range.len() {
            self.0[range.clone()].fill(b' ');
            self.0[range.start..][..text.len()].copy_from_slice(text.as_bytes());
        }
    }

    fn header(&mut self, statement: &Statement, text: &str) {
        self.put(span(&statement.tokens[..statement.tokens.len() - 1]), text);
    }

    fn statement(&mut self, statement: &Statement) {
        let tokens = &statement.tokens;
        match statement.role {
            Role::Inert => return self.put(tokens[0].start..statement.end(), "_"),
            Role::Function => self.function(statement),
            Role::Class | Role::Declarations | Role::Enum => self.header(statement, "if _"),
            Role::Declaration | Role::Constant => self.declaration(statement),
            // Directives tell the compiler how to work, and are no part of what the code means.
            Role::Decorator if statement.has("cython") => self.put(statement.span(), "_"),
            Role::Binding if statement.keyword() == "with" && statement.has("cython") => {
                self.header(statement, "if _")
            }
            Role::Decorator => self.put(span(&tokens[..1]), "~"),
            Role::BuildCondition => self.put(span(&tokens[..1]), &statement.keyword().to_lowercase()),
            _ => self.expression(tokens),
        }
        if statement.keyword() == "for" {
            for token in tokens.iter().filter(|token| token.is_outer("from") || token.is_outer("by")) {
                self.put(token.start..token.end(), if token.text == "by" { "," } else { "in" });
            }
        }
        statement.block.iter().for_each(|inner| self.statement(inner));
    }

    /// `def f(int a=1, b=2):` reads `if(    1,  2):`.
    fn function(&mut self, statement: &Statement) {
        let header = statement.span();
        let mut done = header.start;
        let mut lead = "if(";
        let parameters = signature(statement).map(|signature| signature.parameters).unwrap_or_default();
        let is_given = |value: &&[Token]| !matches!(value, [] | [Token { text: "*" | "?", .. }]);
        for value in parameters.iter().map(|parameter| parameter.value).filter(is_given) {
            self.put(done..span(value).start, lead);
            self.expression(value);
            (done, lead) = (span(value).end, ",");
        }
        self.put(done..header.end - 1, if lead == "," { ")" } else { "if()" });
    }

    /// `cdef int a[3], b = 1` reads `_         [3];_= 1`.
    fn declaration(&mut self, statement: &Statement) {
        let mut done = statement.span().start;
        let mut lead = "_";
        for declarator in
            declarators(&statement.tokens).iter().filter(|declarator| !declarator.head.is_empty())
        {
            let head = declarator.head;
            let mut from = done;
            for open in (0..head.len()).filter(|&at| head[at].is_outer("[")) {
                let bound = &head[open..=closing(head, open)];
                if bound.iter().any(|token| token.kind == Kind::Number)
                    && bound.iter().all(|token| !":,".contains(token.text))
                {
                    self.put(from..bound[0].start, std::mem::take(&mut lead));
                    from = span(bound).end;
                }
            }
            done = span(head).end;
            self.put(from..done, lead);
            if !declarator.value.is_empty() {
                self.expression(declarator.value);
                done = span(declarator.value).end;
            }
            lead = ";_";
        }
    }

    /// A cast, `&` and `new` bind as `~` does.
    fn expression(&mut self, tokens: &[Token]) {
        let mut wants_operand = true;
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let next = tokens.get(at + 1);
            let mut is_prefix = BEFORE_OPERAND.contains(&token.text)
                || (token.kind == Kind::Operator && !")]}".contains(token.text));
            match token.text {
                "<" if wants_operand => {
                    let end = (at..tokens.len())
                        .find(|&end| tokens[end].text == ">" && tokens[end].depth == token.depth);
                    at = end.unwrap_or(tokens.len() - 1);
                    self.put(token.start..tokens[at].end(), "~");
                }
                "&" if wants_operand => self.put(token.start..token.end(), "~"),
                "new"
                    if wants_operand
                        && next.is_some_and(|next| next.kind == Kind::Name && !is_keyword(next.text)) =>
                {
                    self.put(token.start..token.end(), "~");
                    is_prefix = true;
                }
                "sizeof" if next.is_some_and(|next| next.text == "(") => {
                    at = closing(tokens, at + 1);
                    self.put(token.start..tokens[at].end(), "sizeof");
                }
                text if token.kind == Kind::Number => {
                    self.put(
                        token.start + text.trim_end_matches(['u', 'U', 'l', 'L']).len()..token.end(),
                        "",
                    );
                }
                text if token.kind == Kind::Text && text.starts_with('c') => {
                    self.put(token.start..token.start + 1, "b")
                }
                _ => {}
            }
            wants_operand = is_prefix;
            at += 1;
        }
    }
}

fn is_keyword(word: &str) -> bool {
    BEFORE_OPERAND.contains(&word) || matches!(word, "for" | "as")
}
