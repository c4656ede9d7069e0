//! What a build is made from: the bodies of the functions that show when they run, and all the rest.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use languages::Source;
use model::Function;

use crate::Snapshot;
use crate::digest::Digest;
use crate::variables::steers_builds;

pub struct NativeCode<'a> {
    pub functions: &'a [Function],
    /// By id, those that set a slot when they are entered.
    pub entries: &'a HashMap<String, u32>,
}

#[derive(Default)]
pub(crate) struct NativeDigests {
    pub functions: HashMap<String, Digest>,
    pub rest: Digest,
}

impl NativeCode<'_> {
    /// `loaded` are the Python files that the suite runs, which count part by part.
    pub(crate) fn digests(&self, snapshot: &Snapshot, loaded: &HashSet<&str>) -> NativeDigests {
        let mut by_file: BTreeMap<&String, Vec<&Function>> = BTreeMap::new();
        for function in self.functions.iter().filter(|it| self.entries.contains_key(&it.id)) {
            by_file.entry(&function.file).or_default().push(function);
        }
        let mut digests = NativeDigests::default();
        let mut named = BTreeSet::from_iter(snapshot.variables.keys().filter(|it| steers_builds(it)));
        for (file, whole) in snapshot.files.iter().filter(|it| !loaded.contains(&**it.0)) {
            let read = || Source::decode(file, snapshot.read(file)?).ok();
            if model::Language::of_file(file).is_some()
                || file.ends_with("CMakeLists.txt")
                || file.ends_with("Makefile")
            {
                let text = read().map(|it| it.text).unwrap_or_default();
                let words =
                    HashSet::<_>::from_iter(text.split(|it: char| !it.is_alphanumeric() && it != '_'));
                named.extend(snapshot.variables.keys().filter(|it| words.contains(it.as_str())));
            }
            let rest = by_file.get(file).and_then(|own| Some(digests.split(&read()?, own)));
            digests.rest += rest.unwrap_or(*whole).named(file);
        }
        digests.rest += named.into_iter().map(|name| Digest::of([name, &snapshot.variables[name]])).sum();
        digests
    }
}

impl NativeDigests {
    /// Gives the digest of what lies outside these functions' bodies.
    fn split(&mut self, source: &Source, functions: &[&Function]) -> Digest {
        let count = source.line(source.text.len());
        let mut is_in_a_body = vec![false; count + 1];
        for function in functions {
            let lines = function.line..=function.end_line.min(count);
            let text = Vec::from_iter(lines.clone().map(|it| source.line_text(it)));
            self.functions.insert(function.id.clone(), Digest::of(&text));
            // A macro that is defined in a body holds beyond it.
            let is_a_directive = |line: &&str| {
                let directive = line.trim_start().strip_prefix('#').unwrap_or_default().trim_start();
                ["define", "undef", "include", "pragma"].iter().any(|it| directive.starts_with(it))
            };
            if !text.iter().any(is_a_directive) {
                is_in_a_body.iter_mut().take(*lines.end()).skip(lines.start() + 1).for_each(|it| *it = true);
            }
        }
        Digest::of((1..=count).filter(|&it| !is_in_a_body[it]).map(|it| source.line_text(it)))
    }
}
