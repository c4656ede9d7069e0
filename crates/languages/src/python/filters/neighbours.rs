//! What the other modules of a project do with a name. They are read only if a filter has to know.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use model::Selection;

use super::calls::call_patterns;
use super::flow::{Fate, Flow};
use crate::Source;
use crate::python::analysis::parse;

struct Neighbour<'p> {
    file: &'p str,
    /// None if it does not parse.
    fates: OnceCell<Option<HashMap<String, Fate>>>,
}

pub struct Neighbours<'p> {
    root: &'p Path,
    modules: Vec<Neighbour<'p>>,
    /// For each word, the places of the modules that have it.
    mentions: OnceCell<HashMap<String, Vec<usize>>>,
}

impl<'p> Neighbours<'p> {
    /// `files` are those of the product. A test that compares a message does not make it worth pinning.
    pub fn new(root: &'p Path, files: impl Iterator<Item = &'p str>) -> Self {
        let modules =
            files.filter(|it| it.ends_with(".py")).map(|file| Neighbour { file, fates: OnceCell::new() });
        Self { root, modules: modules.collect(), mentions: OnceCell::new() }
    }

    pub fn none() -> Self {
        Self::new(Path::new(""), std::iter::empty())
    }

    fn find_mentions(&self) -> HashMap<String, Vec<usize>> {
        let mut mentions: HashMap<String, Vec<usize>> = HashMap::new();
        for (place, module) in self.modules.iter().enumerate() {
            let Ok(source) = Source::read(self.root, module.file) else { continue };
            let words =
                source.text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty());
            for word in HashSet::<&str>::from_iter(words) {
                mentions.entry(word.into()).or_default().push(place);
            }
        }
        mentions
    }

    pub(super) fn fate_of(&self, name: &str, own_file: &str, selection: &Selection) -> Option<Fate> {
        let fates = |file: &str| {
            let parsed = parse(&Source::read(self.root, file).ok()?).ok()?;
            let flow = Flow::of(parsed.syntax(), call_patterns(&selection.ignored_calls).ok()?);
            Some(flow.shared().map(|(name, fate)| (name.to_owned(), fate)).collect())
        };
        let mut most = None;
        let places = self.mentions.get_or_init(|| self.find_mentions()).get(name)?;
        for module in places.iter().map(|&it| &self.modules[it]).filter(|it| it.file != own_file) {
            let own = module.fates.get_or_init(|| fates(module.file));
            most = most.max(own.as_ref().map_or(Some(Fate::Used), |it| it.get(name).copied()));
            if most == Some(Fate::Used) {
                break;
            }
        }
        most
    }
}
