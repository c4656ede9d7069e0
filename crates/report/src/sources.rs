use std::collections::BTreeMap;
use std::path::Path;

use languages::Source;
use model::{Error, Function, Mutant, Result, Run};
use system::Base;

const GAP: &str = "        | …\n";

/// The project's files, as long as they are still the ones that a run was made from.
pub struct Sources<'a> {
    pub root: &'a Path,
    pub run: &'a Run,
}

impl Sources<'_> {
    pub fn read(&self, file: &str) -> Result<Source> {
        Source::read(self.root, file)
            .ok()
            .filter(|source| self.run.was_made_from(file, &source.bytes))
            .ok_or_else(|| {
                Error::Usage(format!("{file} has changed since the stored run; run `mutascope run` again"))
            })
    }

    /// Turns a file's name into its path from the top of the repository, by which code hosts know it.
    pub(crate) fn in_repository(&self) -> impl Fn(&str) -> String {
        let top = system::git::top_holding(self.root).unwrap_or(self.root.into());
        let (project, repository) = (Base { top: top.clone(), root: self.root.into() }, Base::alone(&top));
        move |file| repository.name(&project.path(file)).unwrap_or(file.into())
    }

    /// Each file that has mutants, with them.
    pub(crate) fn files(&self) -> Result<Vec<(Source, Vec<&Mutant>)>> {
        let mut by_file: BTreeMap<&String, Vec<&Mutant>> = BTreeMap::new();
        self.run.mutants.iter().for_each(|mutant| by_file.entry(&mutant.file).or_default().push(mutant));
        by_file.into_iter().map(|(file, mutants)| Ok((self.read(file)?, mutants))).collect()
    }

    /// At most `most` of a function's lines, numbered; nothing if its file has changed. A docstring gives way
    /// to the code that `body` replaces.
    pub(crate) fn excerpt(&self, function: &Function, body: Option<&Mutant>, most: usize) -> String {
        let Ok(source) = self.read(&function.file) else { return String::new() };
        let code = body.and_then(|it| it.edits.last()).map(|it| source.line_on_disk(it.start));
        let resumes =
            code.filter(|it| it.saturating_sub(function.line) > most / 2).unwrap_or(function.line + 1);
        let (mut text, mut next) = (String::new(), function.line);
        for line in std::iter::once(function.line).chain(resumes..=function.end_line).take(most) {
            text += if line > next { GAP } else { "" };
            text += &format!("  {line:>5} | {}\n", source.line_text(line));
            next = line + 1;
        }
        text + if next <= function.end_line { GAP } else { "" }
    }
}
