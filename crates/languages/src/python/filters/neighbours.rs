//! What the other modules of a project do with a name. They are read only if a filter has to know.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;

use model::Selection;

use super::calls::call_patterns;
use super::flow::{Fate, Flow};
use crate::Source;
use crate::python::analysis::parse;

struct Neighbour {
    source: Source,
    /// None if it does not parse.
    fates: OnceCell<Option<HashMap<String, Fate>>>,
}

#[derive(Default)]
pub struct Neighbours<'p> {
    project: Option<(&'p Path, Vec<&'p str>)>,
    modules: OnceCell<Vec<Neighbour>>,
}

impl<'p> Neighbours<'p> {
    /// `files` are those of the product. A test that compares a message does not make it worth pinning.
    pub fn new(root: &'p Path, files: impl Iterator<Item = &'p str>) -> Self {
        Self {
            project: Some((root, files.filter(|it| it.ends_with(".py")).collect())),
            modules: OnceCell::new(),
        }
    }

    pub(super) fn fate_of(&self, name: &str, own_file: &str, selection: &Selection) -> Option<Fate> {
        let (root, files) = self.project.as_ref()?;
        let read =
            |file: &&str| Some(Neighbour { source: Source::read(root, file).ok()?, fates: OnceCell::new() });
        let modules = self.modules.get_or_init(|| files.iter().filter_map(read).collect());
        let fates = |source: &Source| {
            let parsed = parse(source).ok()?;
            let flow = Flow::of(parsed.syntax(), call_patterns(&selection.ignored_calls).ok()?);
            Some(flow.shared().map(|(name, fate)| (name.to_owned(), fate)).collect())
        };
        let fate = |module: &Neighbour| match module.fates.get_or_init(|| fates(&module.source)) {
            Some(fates) => fates.get(name).copied(),
            None => Some(Fate::Used),
        };
        let may_read =
            |it: &&Neighbour| it.fates.get().is_some_and(Option::is_some) || it.source.text.contains(name);
        modules.iter().filter(|it| it.source.file != own_file).filter(may_read).filter_map(fate).max()
    }
}
