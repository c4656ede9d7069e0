//! The project's files and the variables, as they are when a run starts.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use system::{Base, RealPath};

use crate::digest::Digest;

#[derive(Debug, serde::Serialize)]
pub struct Snapshot {
    #[serde(skip)]
    pub(crate) base: Base,
    pub(crate) files: BTreeMap<String, Digest>,
    pub(crate) variables: BTreeMap<String, String>,
}

impl Snapshot {
    pub fn take<'f>(
        base: &Base,
        files: impl Iterator<Item = &'f String>,
        variables: BTreeMap<String, String>,
    ) -> Self {
        let files = files.map(|file| (file.clone(), of_entry(&base.path(file)))).collect();
        Self { base: base.clone(), files, variables }
    }

    /// None if it is no longer as it was.
    pub(crate) fn read(&self, file: &str) -> Option<Vec<u8>> {
        let path = self.base.path(file);
        let is_known = |bytes: &Vec<u8>| self.files.get(file).is_none_or(|it| *it == Digest::of([bytes]));
        fs::read(&path).ok().filter(|it| path.is_symlink() || is_known(it))
    }

    /// The name that a path has once its links are followed. What lies outside the project, the fence keeps track of.
    fn real_name(&self, name: &str) -> Option<String> {
        self.base.name(&self.base.path(name).real().ok()?)
    }

    /// None if the copy has no such file to begin with.
    pub(crate) fn of_file(&self, file: &str) -> Option<Digest> {
        let found = [Some(file.into()), self.real_name(file)]
            .into_iter()
            .flatten()
            .filter_map(|it| self.files.get(&it));
        found.copied().reduce(|a, b| a + b)
    }

    /// The names in a folder, as far as they are files or hold some.
    pub(crate) fn names_in(&self, folder: &str) -> BTreeSet<&str> {
        let Some(real) = self.real_name(folder) else { return BTreeSet::new() };
        let start = if real.is_empty() { real } else { format!("{real}/") };
        let below = self.files.range(start.clone()..).map_while(|(file, _)| file.strip_prefix(&start));
        below.filter_map(|it| it.split('/').next()).collect()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.of_file(name).is_some() || !self.names_in(name).is_empty()
    }
}

fn of_entry(path: &Path) -> Digest {
    match fs::read_link(path) {
        Ok(target) => Digest::of([path.real().unwrap_or(target).as_os_str().as_encoded_bytes()]),
        Err(_) => of_contents(path),
    }
}

/// Larger files are data that is only ever replaced, and take too long to read.
const LARGEST_READ: u64 = 256 << 20;

pub(crate) fn of_contents(path: &Path) -> Digest {
    match fs::metadata(path) {
        Ok(it) if it.is_file() && it.len() <= LARGEST_READ => Digest::of(fs::read(path)),
        _ => Digest::of([system::fence::stamp(path, false)]),
    }
}
