//! Turns what was found in generated code into its template's. All copies of a function are one, as in C++.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use model::Edit;

use super::findings::{Change, Findings, Form, Routine};
use super::lexer;
use super::written::Written;
use crate::template::{Expansion, MadeChange, Piece, body_for_any_number};

struct Folder<'a> {
    expansion: &'a Expansion,
    made: Written<'a>,
    written: Written<'a>,
}

impl Findings {
    pub fn folded(self, expansion: &Expansion) -> Self {
        let view = super::templates::stand_in(&expansion.template);
        let folder =
            Folder { expansion, made: Written::new(&expansion.generated), written: Written::new(&view) };
        let built: BTreeSet<usize> = self.built.iter().cloned().flatten().collect();
        let (mut routines, mut keys) = (Vec::new(), HashMap::new());
        for routine in &self.routines {
            if let Some(folded) = folder.routine(routine) {
                keys.insert(&routine.key, (folded.clone(), folder.head(routine)));
                routines.push(folded);
            }
        }
        let fold = |change: &Change| {
            let folded = folder.change(change, change.routine.as_ref().and_then(|it| keys.get(it)))?;
            let (made, written) = (Edit::hull(&change.edits), Some(folded.edits.clone()));
            Some((MadeChange { key: folded.key(), made, written }, folded))
        };
        let (made, changes): (Vec<_>, Vec<_>) = self.changes.iter().filter_map(fold).unzip();
        let is_built = |piece: &Piece| {
            let tokens = folder.made.tokens_in(&piece.made);
            built.range(tokens.start..tokens.end.max(tokens.start + 1)).next().is_some()
        };
        let firsts = expansion.first_copies(&made, is_built);
        let changes =
            changes.into_iter().zip(firsts).filter_map(|(change, first)| first.and(Some(change))).collect();
        let pieces = built.iter().filter_map(|&token| expansion.piece_at(folder.made.tokens[token].start));
        let built =
            Vec::from_iter(BTreeSet::from_iter(pieces.flat_map(|it| folder.written.tokens_in(&it.written))));
        let built = built.chunk_by(|a, b| b - a <= 1).map(|run| run[0]..run[run.len() - 1] + 1).collect();
        Self { routines, changes, built, ..self }
    }
}

impl Folder<'_> {
    fn token(&self, made: usize) -> Option<usize> {
        let piece = self.expansion.piece_at(self.made.tokens.get(made)?.start)?;
        Some(self.written.tokens_in(&piece.written).start)
    }

    /// The generated tokens from the end of what comes before a function, to its body.
    fn head(&self, routine: &Routine) -> Range<usize> {
        let before =
            self.made.tokens[..routine.key.0].iter().rposition(|it| matches!(it.text, ";" | "}" | "{"));
        before.map_or(0, |it| it + 1)..routine.key.0
    }

    fn routine(&self, routine: &Routine) -> Option<Routine> {
        let (open, is_by_a_macro) = (self.token(routine.key.0)?, !routine.key.1.is_empty());
        let mut folded = Routine { key: (open, routine.key.1.clone()), ..routine.clone() };
        folded.lines = (self.written.line(open), self.written.line(open));
        if is_by_a_macro {
            return Some(folded);
        }
        let length = lexer::group_length(self.made.tokens[routine.key.0..].iter().map(|it| it.text));
        let close = length.and_then(|it| self.token(routine.key.0 + it - 1));
        folded.lines.1 =
            close.map_or(folded.lines.0 + routine.lines.1 - routine.lines.0, |it| self.written.line(it));
        let (scopes, own) = routine.name.split_at(routine.name.rfind("::").map_or(0, |it| it + 2));
        let text = |token: usize| self.made.tokens.get(token).map_or("", |it| it.text);
        let parts = self.head(routine).filter(|&it| lexer::is_name(text(it)) && own.contains(text(it)));
        let Some(name) = parts.rev().max_by_key(|&it| text(it).len()) else { return Some(folded) };
        // In `DISPATCHED(name)(parameters)`.
        let is_wrapped = [1, 3, 4].map(|it| text(name + it)) == ["(", ")", "("];
        // Where placeholders give the type too, the two are one piece.
        let piece = self.expansion.piece_at(self.made.tokens[name + 2 * usize::from(is_wrapped)].start)?;
        let name = self.written.tokens_in(&piece.written).last().filter(|&it| it < open)?;
        let as_written =
            |token: usize| &self.expansion.template.text[self.written.range(&(token..token + 1))];
        folded.name = format!("{scopes}{}", as_written(name));
        folded.parameters = (name + 1..open).map(as_written).collect();
        folded.lines.0 = self.written.line(name);
        Some(folded)
    }

    /// `home` has its folded routine, and that one's generated head.
    fn change(&self, change: &Change, home: Option<&(Routine, Range<usize>)>) -> Option<Change> {
        let (expansion, anchor) = (self.expansion, self.token(change.anchor)?);
        let routine = home.map(|(it, _)| it.key.clone());
        let mut folded = Change { anchor, routine, line: self.written.line(anchor), ..change.clone() };
        let is_whole = matches!(change.form, Form::Body { .. } | Form::Result);
        if is_whole && folded.routine.is_none() {
            return None;
        }
        let Some(made) = Edit::hull(&change.edits) else { return Some(folded) };
        folded.edits = expansion.edits(&change.edits)?;
        let written = Edit::hull(&folded.edits)?;
        if expansion.balanced(written.clone()) != written {
            return None;
        }
        folded.description = expansion.reworded(&change.description, made, written);
        let Some((home, head)) = home.filter(|(_, head)| is_whole && !head.is_empty()) else {
            folded.context = self.written.context(anchor);
            return Some(folded);
        };
        folded.line = home.lines.0;
        let quoted = change.description.strip_suffix(";`").and_then(|it| it.rsplit('`').next());
        if let Some(old) = quoted.filter(|_| change.form != Form::Result)
            && let Some(new) = body_for_any_number(old)
        {
            folded.code = format!("{new};");
            folded.description = folded.description.replace(old, &new);
            folded.edits[0].text = folded.edits[0].text.replace(&format!("{old};"), &folded.code);
        }
        for text in folded.edits.iter_mut().map(|it| &mut it.text).chain([&mut folded.description]) {
            *text = expansion.with_placeholders(text, &self.made.range(head));
        }
        Some(folded)
    }
}

#[cfg(test)]
mod tests {
    use model::Edit;

    use crate::Source;
    use crate::c::{Headers, templates};

    const VALUES: [&str; 6] = ["1", "a + 1", "b", "f(a, 1)", "a < b", "(a)"];
    const STATEMENTS: [&str; 6] = [
        "a += @x@ + 1;",
        "if (@x@ < @y@ && b) return @y@;",
        "f(@x@, 1);",
        "b = @x@ + @y@ * 2;",
        "while (a < 1) { a++; }",
        "@call@(a - 1, b);",
    ];

    fn expanded(template: &str, rows: &[[&str; 2]]) -> Source {
        let copy = |(number, [x, y]): (usize, &[&str; 2])| {
            let text = template.replace("@x@", x).replace("@y@", y).replace("@call@", ["f", "g"][number % 2]);
            format!("#line 1 \"t\"\n{}", text.replace("@n@", &number.to_string()))
        };
        templates::with_hidden_directives(&Source::of_text(
            "t.c",
            rows.iter().enumerate().map(copy).collect(),
        ))
    }

    #[test]
    fn an_edit_of_a_template_gives_just_the_changes_that_were_folded_into_it() {
        let selection = crate::catalog::select(&["classic".into(), "extreme".into()], &[]).unwrap();
        let mut checked = 0;
        for seed in 0..60 {
            let mut chance = fastrand::Rng::with_seed(seed);
            let body = Vec::from_iter((0..3).map(|_| chance.choice(STATEMENTS).unwrap())).join("\n");
            let template =
                Source::of_text("t.c.src", format!("int run_@n@(int a, int b) {{\n{body}\nreturn a;\n}}\n"));
            let rows = Vec::from_iter((0..3).map(|_| [(); 2].map(|()| chance.choice(VALUES).unwrap())));
            let generated = expanded(&template.text, &rows);
            let find = || Headers::new([]).analyse(&generated, None, &selection).unwrap();
            let (made, folded) =
                (find().changes, find().folded(&templates::expansion(&generated, &template, |_| true)));
            for change in &folded.changes {
                let copies = folded.changes.iter().filter(|it| it.key() == change.key());
                let origins = copies.flat_map(|copy| {
                    made.iter().find(|it| (&it.words, &it.code) == (&copy.words, &copy.code))
                });
                let edits: Vec<Edit> = origins.flat_map(|it| it.edits.clone()).collect();
                let again = expanded(&template.edited(&change.edits).text, &rows);
                assert_eq!(again.text, generated.edited(&edits).text, "seed {seed}: {}", change.description);
                checked += 1;
            }
        }
        assert!(checked > 1000, "{checked}");
    }
}
