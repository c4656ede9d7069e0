//! Code that a change has only moved, and modules that it has only renamed.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use languages::Source;

use crate::changes::Revision;

/// A line that is not blank, without its indentation, and how deep that was.
type Line = (String, usize);

fn lines_of(source: &Source, lines: RangeInclusive<usize>) -> Vec<Line> {
    let lines = lines.map(|it| source.line_text(it).trim_end()).filter(|it| !it.is_empty());
    lines.map(|it| (it.trim_start().into(), it.len() - it.trim_start().len())).collect()
}

/// The lines of some files, one after another.
#[derive(Debug, Default)]
struct Text {
    lines: Vec<Line>,
    places: HashMap<String, Vec<usize>>,
}

impl Text {
    fn add(&mut self, source: &Source) {
        for line in lines_of(source, 1..=source.line(source.text.len())) {
            self.places.entry(line.0.clone()).or_default().push(self.lines.len());
            self.lines.push(line);
        }
    }

    /// At any depth of indentation.
    fn count(&self, block: &[Line]) -> usize {
        let is_at = |&&start: &&usize| {
            let Some(own) = self.lines.get(start..start + block.len()) else { return false };
            own.iter().zip(block).all(|(a, b)| a.0 == b.0 && a.1 + block[0].1 == b.1 + own[0].1)
        };
        block.first().and_then(|it| self.places.get(&it.0)).map_or(0, |it| it.iter().filter(is_at).count())
    }
}

/// The changed files, as they were and as they are.
#[derive(Debug, Default)]
pub(crate) struct Moves {
    before: Text,
    after: Text,
}

impl Moves {
    pub fn add(&mut self, before: Option<&Source>, after: Option<&Source>) {
        before.into_iter().for_each(|it| self.before.add(it));
        after.into_iter().for_each(|it| self.after.add(it));
    }

    /// Whether these lines were there before, as often. A copy is new code.
    pub fn is_old(&self, source: &Source, lines: RangeInclusive<usize>) -> bool {
        let block = lines_of(source, lines);
        self.before.count(&block) >= self.after.count(&block).max(1)
    }
}

/// By the new name of a module or a package, its old one.
#[derive(Debug, Default)]
pub(crate) struct Renames(HashMap<String, String>);

impl Renames {
    pub fn of(revisions: &[Revision]) -> Self {
        let names = |file: &str| Vec::from_iter(file.trim_end_matches(".py").rsplit('/').map(String::from));
        let modules = revisions.iter().filter(|it| it.file.ends_with(".py"));
        let pairs =
            modules.map(|it| (names(&it.now), names(&it.file))).filter(|(new, old)| new.len() == old.len());
        Self(pairs.flat_map(|(new, old)| new.into_iter().zip(old)).filter(|(new, old)| new != old).collect())
    }

    /// Only good for comparing with another text that has had the same done to it.
    pub fn undone_in(&self, source: Source) -> Source {
        let is_apart = |it: char| !it.is_alphanumeric() && it != '_';
        let undo = |piece: &str| {
            let word = piece.trim_end_matches(is_apart);
            self.0.get(word).map_or(piece.into(), |old| format!("{old}{}", &piece[word.len()..]))
        };
        if self.0.is_empty() {
            source
        } else {
            source.with_text(source.text.split_inclusive(is_apart).map(undo).collect())
        }
    }
}
