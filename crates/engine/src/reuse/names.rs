//! Which of the project's files define each name.

use std::collections::{BTreeSet, HashMap, HashSet};

use languages::Source;
use languages::python::{Piece, Role};

pub(super) fn module_name(file: &str) -> &str {
    let path =
        ["/__init__.py", "/__main__.py", ".py"].iter().find_map(|end| file.strip_suffix(end)).unwrap_or(file);
    path.rsplit('/').next().unwrap_or(path)
}

#[derive(Default)]
pub(super) struct Names<'f> {
    definitions: HashMap<&'f str, BTreeSet<&'f str>>,
    modules: HashMap<&'f str, BTreeSet<&'f str>>,
    imported: HashSet<&'f str>,
}

impl<'f> Names<'f> {
    pub fn of(files: &'f [(Source, Vec<Piece>)]) -> Self {
        let mut names = Self::default();
        for (source, pieces) in files {
            names.modules.entry(module_name(&source.file)).or_default().insert(&source.file);
            for piece in pieces {
                if piece.role == Role::Import {
                    names.imported.extend(piece.mentions.iter().map(String::as_str));
                }
                for name in piece.defines.difference(&piece.imports) {
                    names.definitions.entry(name).or_default().insert(&source.file);
                }
            }
        }
        names
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    pub fn is_imported(&self, file: &str) -> bool {
        self.imported.contains(module_name(file))
    }

    /// The files whose objects a statement gets through `imports`, and so could leave something in.
    pub fn files_touched(&self, piece: &Piece, imports: &[&Piece]) -> BTreeSet<&'f str> {
        let mut words: Vec<&String> = Vec::new();
        for &import in imports {
            let used: Vec<_> = import.imports.intersection(&piece.mentions).collect();
            let is_renamed = !used.is_empty() && import.mentions.contains("as");
            if is_renamed || import.imports.contains("*") || std::ptr::eq(import, piece) {
                words.extend(&import.mentions);
            } else {
                words.extend(used);
            }
        }
        let homes = |word: &String| [&self.definitions, &self.modules].map(|it| it.get(word.as_str()));
        words.into_iter().flat_map(homes).flatten().flatten().copied().collect()
    }
}
