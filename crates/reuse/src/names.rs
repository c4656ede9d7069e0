//! The values from import that a piece of code uses. It goes by names alone, and errs towards more.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use languages::python::{Part, PartKind, module_name};

use crate::digest::Digest;

/// A file's place among the loaded ones, and a part's in it.
type Place = (usize, usize);

pub(crate) struct Loaded {
    pub file: String,
    pub parts: Arc<[Part]>,
    pub holds_tests: bool,
    /// A library may read any of its constants, as Django does its settings.
    pub is_imported_by_name: bool,
}

impl Loaded {
    /// Whether a part is of use only to code that names it.
    pub fn is_plain(&self, part: &Part) -> bool {
        match part.kind {
            PartKind::Import | PartKind::PlainFunction => true,
            PartKind::Constant => !self.is_imported_by_name,
            PartKind::OtherFunction => self.holds_tests,
            PartKind::Other => false,
        }
    }
}

pub(crate) struct Names {
    pub files: Vec<Loaded>,
    binders: HashMap<String, Vec<Place>>,
    /// For each file, the words of its imports.
    imported: Vec<HashSet<String>>,
    of_part: HashMap<Place, Digest>,
    of_name: HashMap<(usize, String), Digest>,
}

impl Names {
    pub fn new(files: Vec<Loaded>) -> Self {
        let mut binders: HashMap<String, Vec<Place>> = HashMap::new();
        for (file, loaded) in files.iter().enumerate() {
            for (index, part) in loaded.parts.iter().enumerate() {
                let as_a_whole =
                    (part.kind == PartKind::Constant).then(|| format!("*{}", module_name(&loaded.file)));
                let stored = part.body.iter().flat_map(|it| it.stores.clone());
                let names = BTreeSet::from_iter(part.binds.iter().cloned().chain(as_a_whole).chain(stored));
                names.into_iter().for_each(|name| binders.entry(name).or_default().push((file, index)));
            }
        }
        let words = |loaded: &Loaded| {
            let imports = loaded.parts.iter().filter(|it| it.name.starts_with("import "));
            imports.flat_map(|it| it.header.split([' ', '.'])).map(String::from).collect()
        };
        let imported = files.iter().map(words).collect();
        Self { files, binders, imported, of_part: HashMap::new(), of_name: HashMap::new() }
    }

    fn part(&self, (file, index): Place) -> &Part {
        &self.files[file].parts[index]
    }

    /// An import, and whatever a file of tests defines, can be had elsewhere only from that module.
    fn binders_of(&self, name: &str, from: usize) -> impl Iterator<Item = Place> {
        self.binders.get(name).into_iter().flatten().copied().filter(move |&place| {
            let own = &self.files[place.0];
            let is_passed_on = self.part(place).kind != PartKind::Import || own.file.ends_with("__init__.py");
            place.0 == from
                || (is_passed_on && !own.holds_tests)
                || self.imported[from].contains(module_name(&own.file))
        })
    }

    /// Of all that these names lead to, as used in a file.
    pub fn of<'n>(&mut self, file: usize, names: impl IntoIterator<Item = &'n String>) -> Digest {
        names.into_iter().map(|name| self.of_name(file, name)).sum()
    }

    fn of_name(&mut self, file: usize, name: &String) -> Digest {
        if !self.binders.contains_key(name) {
            return Digest::default();
        }
        if let Some(known) = self.of_name.get(&(file, name.clone())) {
            return *known;
        }
        let binders = Vec::from_iter(self.binders_of(name, file));
        let digest = binders.into_iter().map(|it| self.of_part(it)).sum();
        self.of_name.insert((file, name.clone()), digest);
        digest
    }

    /// Of what a part leaves for others to use, and of all that this is made from.
    pub fn of_part(&mut self, start: Place) -> Digest {
        if let Some(known) = self.of_part.get(&start) {
            return *known;
        }
        // With `true`, the part's body may have run to make a stored value.
        let (mut seen, mut open) = (HashSet::new(), vec![(start, false)]);
        let mut digest = Digest::default();
        while let Some((place, has_run)) = open.pop() {
            let (loaded, part) = (&self.files[place.0], self.part(place));
            let body = part.body.as_ref().filter(|it| has_run || !it.stores.is_empty());
            // What is not plain counts for every test anyway.
            if !seen.insert((place, has_run))
                || !(loaded.is_plain(part) || loaded.holds_tests || has_run || body.is_some())
            {
                continue;
            }
            digest += Digest::of(
                [&loaded.file, &part.name, &part.header].into_iter().chain(body.map(|it| &it.text)),
            );
            open.extend(
                part.uses.iter().flat_map(|name| self.binders_of(name, place.0)).map(|it| (it, has_run)),
            );
            for name in body.iter().flat_map(|it| &it.uses) {
                // A method's name says too little of whose it is, unless that is in the same file.
                let is_meant = |it: &Place| it.0 == place.0 || !self.part(*it).name.contains('.');
                let called = self.binders_of(name, place.0).filter(is_meant);
                open.extend(
                    called.flat_map(|it| [it].into_iter().chain(self.constructors(it))).map(|it| (it, true)),
                );
            }
        }
        self.of_part.insert(start, digest);
        digest
    }

    fn constructors(&self, class: Place) -> impl Iterator<Item = Place> {
        let (parts, scope) = (&self.files[class.0].parts, format!("{}.", self.part(class).name));
        let members = (class.1 + 1..parts.len()).take_while(move |&it| parts[it].name.starts_with(&scope));
        let is_one = |it: &usize| {
            ["__init__", "__new__", "__post_init__"].iter().any(|name| parts[*it].name.ends_with(name))
        };
        members.filter(is_one).map(move |it| (class.0, it))
    }
}
