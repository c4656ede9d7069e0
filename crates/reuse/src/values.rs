//! What each input holds now.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use languages::python::Part;

use crate::digest::Digest;
use crate::names::{Loaded, Names};
use crate::native::{NativeCode, NativeDigests};
use crate::snapshot::of_contents;
use crate::{Footprints, Input, Inputs};

/// What the suite runs in, beside the project's files.
pub struct Surroundings<'a> {
    /// Of the interpreter, mutascope, and how the suite is run.
    pub settings: String,
    /// The files of the copy that an install or the build has added, and where each came from.
    pub added: BTreeMap<&'a String, &'a PathBuf>,
    /// The interpreter, and the native libraries that it has loaded.
    pub libraries: Vec<PathBuf>,
    pub native: Option<NativeCode<'a>>,
    pub test_files: &'a BTreeSet<String>,
    /// The name and the file of each of the project's modules that was loaded.
    pub modules: &'a [(String, String)],
    /// Whether something unseen may have used a server, or git's history.
    pub is_volatile: bool,
}

pub(crate) struct Values<'a> {
    pub inputs: &'a Inputs<'a>,
    pub surroundings: Surroundings<'a>,
    pub names: Names,
    places: HashMap<String, usize>,
    native: NativeDigests,
    /// By file of tests, the functions in it that run at import.
    run_at_import: HashMap<String, Vec<Input>>,
    pub known: HashMap<Input, Digest>,
}

impl<'a> Values<'a> {
    pub fn new(inputs: &'a Inputs<'a>, footprints: &Footprints, surroundings: Surroundings<'a>) -> Self {
        let all = footprints
            .tests
            .iter()
            .chain(footprints.lasting.iter().map(|it| &it.1))
            .chain([&footprints.outside]);
        let seen = BTreeSet::from_iter(all.flat_map(|it| it.inputs()));
        let mut files = BTreeSet::from_iter(surroundings.modules.iter().map(|it| it.1.clone()));
        let mut by_name = HashSet::new();
        for input in seen.into_iter().map(|it| inputs.input(it)) {
            match input {
                Input::Module(file) | Input::Part(file, _) => drop(files.insert(file)),
                Input::ImportedByName(name) => {
                    let is_it = |it: &&(String, String)| {
                        it.0 == name || (name.starts_with('.') && it.0.ends_with(&name))
                    };
                    by_name.extend(surroundings.modules.iter().filter(is_it).map(|it| &it.1))
                }
                _ => {}
            }
        }
        let load = |file: String| {
            let (parts, holds_tests) = (inputs.outline(&file)?, surroundings.test_files.contains(&file));
            Some(Loaded { is_imported_by_name: by_name.contains(&file), file, parts, holds_tests })
        };
        let files = Vec::from_iter(files.into_iter().filter_map(load));
        let mut run_at_import: HashMap<String, Vec<Input>> = HashMap::new();
        for input in footprints.outside.inputs().map(|it| inputs.input(it)) {
            if let Input::Part(file, _) = &input
                && surroundings.test_files.contains(file)
            {
                run_at_import.entry(file.clone()).or_default().push(input);
            }
        }
        let loaded = files.iter().map(|it| &*it.file).collect();
        Self {
            native: surroundings
                .native
                .as_ref()
                .map(|it| it.digests(inputs.snapshot, &loaded))
                .unwrap_or_default(),
            places: files.iter().map(|it| it.file.clone()).zip(0..).collect(),
            names: Names::new(files),
            inputs,
            surroundings,
            run_at_import,
            known: HashMap::new(),
        }
    }

    pub fn is_loaded(&self, file: &str) -> bool {
        self.places.contains_key(file)
    }

    pub fn of(&mut self, input: &Input) -> Digest {
        if let Some(known) = self.known.get(input) {
            return *known;
        }
        // What is not there counts for nothing, since tests make up new names for their own files in each run.
        let digest = Some(self.work_out(input)).filter(|it| *it != Digest::default());
        let digest = digest.map(|it| it.named(&format!("{input:?}"))).unwrap_or_default();
        self.known.insert(input.clone(), digest);
        digest
    }

    fn work_out(&mut self, input: &Input) -> Digest {
        let snapshot = self.inputs.snapshot;
        let never_again = || Digest::of([format!("{:?}", SystemTime::now())]);
        match input {
            Input::Part(file, name) => {
                self.of_part(file, name).unwrap_or_else(|| self.of_file(file).named(name))
            }
            Input::Module(file) if self.is_loaded(file) => self.of_statements(file, |_, _| true),
            Input::Effects(file) => {
                let run = self.run_at_import.get(file).cloned().unwrap_or_default();
                let run: Digest = run.iter().filter_map(|it| self.work_out_alone(it)).sum();
                run + self.of_statements(file, |loaded, part| !loaded.is_plain(part))
            }
            Input::Module(file) | Input::File(file) => self.of_file(file),
            Input::ImportedByName(_) => Digest::default(),
            Input::Native(id) => self.native.functions.get(id).copied().unwrap_or_else(never_again),
            Input::Build => self.native.rest,
            Input::Presence(file) if snapshot.has(file) => Digest::of([file]),
            Input::Presence(_) => Digest::default(),
            Input::Folder(folder) => {
                // A module counts once it is loaded or read.
                let names = snapshot.names_in(folder).into_iter().filter(|it| !it.ends_with(".py"));
                names.map(|it| Digest::of([it])).sum()
            }
            Input::Variable(name) => Digest::of(snapshot.variables.get(name)),
            Input::VariableNames => Digest::of(snapshot.variables.keys()),
            Input::Project | Input::AllVariables if self.surroundings.is_volatile => never_again(),
            Input::AllVariables => Digest::of(snapshot.variables.iter().flat_map(|it| [it.0, it.1])),
            Input::Project => snapshot.files.iter().map(|(file, digest)| digest.named(file)).sum(),
            Input::Server => never_again(),
            Input::Settings => Digest::of([&self.surroundings.settings]),
        }
    }

    fn work_out_alone(&mut self, input: &Input) -> Option<Digest> {
        if let Input::Part(file, name) = input { self.of_part(file, name) } else { None }
    }

    fn of_file(&self, file: &str) -> Digest {
        match self.surroundings.added.get(&file.to_owned()) {
            // What the build is made from counts in its place.
            Some(_) if self.surroundings.native.is_some() && system::is_library(file) => Digest::default(),
            Some(from) => of_contents(from),
            None => self.inputs.snapshot.of_file(file).unwrap_or_default(),
        }
    }

    fn parts_of(&self, file: &str) -> Option<(usize, Arc<[Part]>)> {
        self.places.get(file).map(|&place| (place, self.names.files[place].parts.clone()))
    }

    fn of_part(&mut self, file: &str, name: &str) -> Option<Digest> {
        let (place, parts) = self.parts_of(file)?;
        let index = parts.iter().position(|it| it.name == name)?;
        let (part, body) = (&parts[index], parts[index].body.as_ref());
        let own = Digest::of([&part.header].into_iter().chain(body.map(|it| &it.text)));
        let uses = part.uses.iter().chain(body.into_iter().flat_map(|it| &it.uses));
        Some(own + self.names.of(place, uses) + self.names.of_part((place, index)))
    }

    /// In their order, and with the values that they use.
    fn of_statements(&mut self, file: &str, is_wanted: impl Fn(&Loaded, &Part) -> bool) -> Digest {
        let Some((place, parts)) = self.parts_of(file) else { return self.of_file(file) };
        let wanted = Vec::from_iter(parts.iter().filter(|it| is_wanted(&self.names.files[place], it)));
        Digest::of(wanted.iter().map(|it| &it.header))
            + self.names.of(place, wanted.iter().flat_map(|it| &it.uses))
    }
}
