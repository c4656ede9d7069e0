//! Writes a file again with its guards. Cython gives both arms of a conditional expression one type, which
//! can change a value, so a guard chooses between whole statements, or between truth values.

use std::ops::Range;

use model::IdMint;

use super::declaration::{Declarator, annotated, declarators, signature};
use super::file::CythonFile;
use super::outline::{Statement, outline};
use super::results::Holder;
use super::role::Role;
use super::tokens::span;
use crate::woven::{Draft, Owner, ResultGuard, Results, Weave};

struct Weaver<'w> {
    file: &'w CythonFile,
    draft: &'w Draft,
    text: &'w str,
    base: u32,
    /// Each file has its own name for the switch, because files include and `cimport` each other.
    switch: String,
    /// Of the function that is being written, if any is guarded.
    results: Option<&'w Results<Holder>>,
    weave: Weave,
}

impl CythonFile {
    /// The file with its guards, which use the switch from `base` on. `runtime` is C that defines
    /// `int site(unsigned long)` under the name given, and may be repeated.
    pub fn weave(&self, base: u32, (runtime, site): (&str, &str)) -> Weave {
        let (draft, text) = (&self.draft, &self.draft.source.text);
        let statements = outline(&draft.source).expect("the file was read before");
        let switch = format!("mutascope_on_{}", IdMint::new(&draft.source.file).mint(&[]));
        let declaration = format!("    bint {switch} \"{site}\"(unsigned long) nogil\n");
        let mut weaver =
            Weaver { file: self, draft, text, base, switch, results: None, weave: Weave::default() };
        // Comments at the top hold the encoding and the directives.
        weaver.weave.push(&text[..statements.first().map_or(text.len(), |first| first.span().start)]);
        let leading = statements.iter().take_while(|it| it.is_docstring() || it.has("__future__")).count();
        weaver.block(&statements[..leading], 0);
        weaver.weave.push(&format!("\ncdef extern from *:\n    r\"\"\"\n{runtime}\n\"\"\"\n{declaration}"));
        weaver.block(&statements[leading..], 0);
        for (index, condition) in draft.conditions.iter().enumerate() {
            let marker = draft.marker(index);
            let indent = condition.rsplit('\n').next().unwrap_or_default();
            weaver.weave.push(&format!("{condition}cdef extern from *:\n{indent} \"#define {marker}\"\n"));
        }
        weaver.weave
    }
}

impl Weaver<'_> {
    fn line(&mut self, depth: usize, text: &str) {
        self.weave.push(&format!("{}{text}\n", " ".repeat(depth)));
    }

    fn is_on(&self, candidate: usize) -> String {
        format!("{}({})", self.switch, self.base + self.draft.state_offset(candidate))
    }

    /// The statement's guarded mutants that lie in a range.
    fn guarded(&self, statement: &Statement, range: &Range<usize>) -> Vec<usize> {
        let all = self.file.sites.get(&statement.span().start).into_iter().flatten().copied();
        let starts_inside =
            |candidate: usize| range.contains(&self.draft.candidates[candidate].spellings[0].edits[0].start);
        all.filter(|&candidate| self.draft.is_guarded(candidate) && starts_inside(candidate)).collect()
    }

    fn block(&mut self, mut statements: &[Statement], depth: usize) {
        while let [statement, rest @ ..] = statements {
            let has_else = statement.role == Role::Binding
                && statement.has("for")
                && rest.first().is_some_and(|next| next.keyword() == "else");
            let (own, rest) = statements.split_at(1 + usize::from(has_else));
            statements = rest;
            let span = statement.span();
            let guarded = self.guarded(statement, &span);
            match statement.role {
                Role::Function => self.function(statement, depth),
                Role::Declarations => self.declarations(statement, depth),
                _ if guarded.is_empty() => self.originals(own, depth),
                Role::Declaration => {
                    self.bare_declaration(statement, depth);
                    self.assignments(statement, &declarators(&statement.tokens), depth);
                }
                Role::Condition => self.condition(statement, guarded, depth),
                Role::Simple if let Some(variable) = annotated(statement) => {
                    self.line(depth, &self.text[super::tokens::span(variable.head)]);
                    self.assignments(statement, &[variable], depth);
                }
                _ => self.choose(guarded, depth, |weaver, candidate| match candidate {
                    Some(candidate) => {
                        weaver.line(depth + 1, &weaver.draft.mutated(span.clone(), candidate));
                        weaver.unguarded(&statement.block, depth + 2);
                        weaver.unguarded(&own[1..], depth + 1);
                    }
                    None => weaver.originals(own, depth + 1),
                }),
            }
        }
    }

    fn originals(&mut self, statements: &[Statement], depth: usize) {
        for statement in statements {
            match self.results.filter(|it| it.place.returns.binary_search(&statement.span().start).is_ok()) {
                Some(results) => self.guarded_return(statement, results, depth),
                None => self.line(depth, &self.text[statement.span()]),
            }
            self.block(&statement.block, depth + 1);
        }
    }

    fn guarded_return(&mut self, statement: &Statement, results: &Results<Holder>, depth: usize) {
        self.line(depth, &format!("{} = {}", results.place.name, &self.text[span(&statement.tokens[1..])]));
        for ResultGuard { candidate, from, to } in results.guards(self.draft) {
            let line =
                format!("if {} and {}: return {to}", results.place.holds(from), self.is_on(*candidate));
            self.weave.push_copy(*candidate, &format!("{}{line}\n", " ".repeat(depth)));
        }
        self.line(depth, &format!("return {}", results.place.name));
    }

    fn unguarded(&mut self, statements: &[Statement], depth: usize) {
        for statement in statements {
            self.line(depth, &self.text[statement.span()]);
            self.unguarded(&statement.block, depth + 1);
        }
    }

    /// An `if` with a branch for each mutant, and one for the original, which `write` is given as `None`.
    fn choose(&mut self, guarded: Vec<usize>, depth: usize, write: impl Fn(&mut Self, Option<usize>)) {
        self.weave.open();
        for (rank, &candidate) in guarded.iter().enumerate() {
            self.line(
                depth,
                &format!("{} {}:", if rank == 0 { "if" } else { "elif" }, self.is_on(candidate)),
            );
            self.weave.open();
            write(self, Some(candidate));
            self.weave.close(Owner::Copy(candidate));
        }
        self.line(depth, "else:");
        write(self, None);
        self.weave.close(Owner::Site(guarded));
    }

    /// A conditional expression in brackets, with each arm on lines of its own.
    fn choose_value(&mut self, guarded: Vec<usize>, range: Range<usize>, arm: fn(&str) -> String) {
        self.weave.open();
        self.weave.push("(\n");
        for &candidate in &guarded {
            self.weave
                .push_copy(candidate, &format!("{}\n", arm(&self.draft.mutated(range.clone(), candidate))));
            self.weave.push(&format!("if {} else\n", self.is_on(candidate)));
        }
        self.weave.push(&format!("{})", arm(&self.text[range])));
        self.weave.close(Owner::Site(guarded));
    }

    fn condition(&mut self, statement: &Statement, guarded: Vec<usize>, depth: usize) {
        self.weave.push(&format!("{}{} ", " ".repeat(depth), statement.keyword()));
        let test = span(&statement.tokens[1..statement.tokens.len() - 1]);
        self.choose_value(guarded, test, |test| format!("(True if ({test}) else False)"));
        self.weave.push(":\n");
        self.block(&statement.block, depth + 1);
    }

    fn function(&mut self, statement: &Statement, depth: usize) {
        let header = statement.span();
        let (Some(signature), Some((routine, bodies))) =
            (signature(statement), self.file.entries.get(&header.start))
        else {
            return self.originals(std::slice::from_ref(statement), depth);
        };
        self.weave.open();
        self.weave.push(&" ".repeat(depth));
        let mut done = header.start;
        for default in signature.parameters.iter().filter(|it| !it.value.is_empty()).map(|it| span(it.value))
        {
            let guarded = self.guarded(statement, &default);
            if !guarded.is_empty() {
                self.weave.push(&self.text[std::mem::replace(&mut done, default.end)..default.start]);
                self.choose_value(guarded, default, |value| format!("({value})"));
            }
        }
        self.line(0, &self.text[done..header.end]);
        let body = statement.body();
        self.unguarded(&statement.block[..statement.block.len() - body.len()], depth + 1);
        let results = self.file.results.get(&header.start);
        let results = results.filter(|it| !it.guards(self.draft).is_empty());
        let outer_results = std::mem::replace(&mut self.results, results);
        if let Some(results) = results {
            self.line(depth + 1, &results.place.declaration);
        }
        if self.draft.routines[*routine].probed {
            self.line(
                depth + 1,
                &format!("{}({})", self.switch, self.base + self.draft.entry_offset(*routine)),
            );
        }
        for &candidate in bodies.iter().filter(|&&candidate| self.draft.is_guarded(candidate)) {
            let written = &self.draft.candidates[candidate].spellings[0].edits[0].text;
            let leave = if written.starts_with("return ") { written } else { "return" };
            self.line(depth + 1, &format!("if {}:", self.is_on(candidate)));
            self.weave.push_copy(candidate, &format!("{}{leave}\n", " ".repeat(depth + 2)));
        }
        self.block(body, depth + 1);
        self.results = outer_results;
        self.weave.close(Owner::Routine(*routine));
    }

    /// A declaration can't be inside an `if`, so its initial values are assigned after it, as Cython does.
    fn declarations(&mut self, statement: &Statement, depth: usize) {
        let is_guarded = |inner: &Statement| {
            inner.role == Role::Declaration && !self.guarded(inner, &inner.span()).is_empty()
        };
        if !statement.block.iter().any(is_guarded) {
            return self.originals(std::slice::from_ref(statement), depth);
        }
        self.line(depth, &self.text[statement.span()]);
        for inner in &statement.block {
            match inner.role {
                Role::Declaration => self.bare_declaration(inner, depth + 1),
                _ => self.block(std::slice::from_ref(inner), depth + 1),
            }
        }
        for inner in statement.block.iter().filter(|inner| inner.role == Role::Declaration) {
            self.assignments(inner, &declarators(&inner.tokens), depth);
        }
    }

    fn bare_declaration(&mut self, statement: &Statement, depth: usize) {
        let variables = declarators(&statement.tokens);
        let heads: Vec<&str> =
            variables.iter().filter(|it| !it.head.is_empty()).map(|it| &self.text[span(it.head)]).collect();
        self.line(depth, &heads.join(", "));
    }

    fn assignments(&mut self, statement: &Statement, variables: &[Declarator], depth: usize) {
        for variable in variables.iter().filter(|variable| !variable.value.is_empty()) {
            let (name, value) = (variable.name.unwrap_or_default(), span(variable.value));
            let guarded = self.guarded(statement, &value);
            if guarded.is_empty() {
                self.line(depth, &format!("{name} = {}", &self.text[value]));
                continue;
            }
            self.choose(guarded, depth, |weaver, candidate| {
                let mutated = candidate.map(|candidate| weaver.draft.mutated(value.clone(), candidate));
                weaver.line(
                    depth + 1,
                    &format!("{name} = {}", mutated.as_deref().unwrap_or(&weaver.text[value.clone()])),
                );
            });
        }
    }
}
