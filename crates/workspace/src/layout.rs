//! What goes where in a copy. The tests must import the copy's source, so whatever a build or an install
//! adds to a package is grafted onto that package's source folder.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use native::{Artifacts, Relinked};
use system::{is_library, tree};
use walkdir::WalkDir;

use crate::Origin;
use crate::installed::installed_files;

#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// Each file of the copy, and where it comes from.
    pub files: BTreeMap<String, PathBuf>,
    /// The files to which the copy only links.
    pub borrowed: Vec<String>,
    /// What belongs to no source folder, by its path under the workspace's own site folder.
    pub site_files: Vec<(String, PathBuf)>,
    /// What the wheel installs outside site-packages, by its path under `sys.prefix`.
    pub prefix_files: Vec<(String, PathBuf)>,
    /// Packages whose source folder has another name.
    pub aliases: Vec<(String, String)>,
    /// Folders of the copy that come before site-packages on the path.
    pub import_roots: BTreeSet<String>,
}

impl Layout {
    /// Whether an extension module of the same name hides a Python file, as Cython and mypyc make them.
    pub fn compiles(&self, file: &str) -> bool {
        self.builds_of(file).next().is_some()
    }

    fn builds_of(&self, file: &str) -> impl Iterator<Item = &String> {
        let stem = file.strip_suffix(".py").map(|it| format!("{it}."));
        stem.into_iter().flat_map(|stem| {
            let rests = self
                .files
                .range(stem.clone()..)
                .map(|(file, _)| file)
                .take_while(move |it| it.starts_with(&stem));
            rests.filter(|it| {
                is_library(it) && (it.contains(".cpython-") || it.contains(".abi3.") || it.ends_with(".pyd"))
            })
        })
    }

    /// The same, but that these Python files are loaded as source.
    pub fn interpreting(&self, files: &[&str]) -> Self {
        let mut layout = self.clone();
        files.iter().flat_map(|file| self.builds_of(file)).for_each(|it| drop(layout.files.remove(it)));
        layout
    }

    /// The same, with copies in `folder` of what a build made, since the next build replaces that.
    pub fn kept_in(mut self, folder: &Path, origin: &Origin) -> io::Result<Self> {
        tree::remove(folder).and_then(|()| std::fs::create_dir_all(folder))?;
        let built = self.files.iter_mut().filter(|(file, from)| **from != origin.root.join(file));
        let installed = self.site_files.iter_mut().chain(&mut self.prefix_files);
        for (number, from) in built.map(|it| it.1).chain(installed.map(|it| &mut it.1)).enumerate() {
            let kept = folder.join(number.to_string());
            tree::copy_entry(from, &kept)?;
            *from = kept;
        }
        Ok(self)
    }

    pub fn relinked(&self, relinked: &Relinked) -> Self {
        let mut layout = self.clone();
        let installed = layout.site_files.iter_mut().chain(&mut layout.prefix_files).map(|it| &mut it.1);
        for from in layout.files.values_mut().chain(installed) {
            relinked.get(from).into_iter().for_each(|it| from.clone_from(it));
        }
        layout
    }

    /// The shared libraries that the build made.
    pub fn libraries(&self) -> impl Iterator<Item = &String> {
        self.files.keys().chain(self.site_files.iter().map(|(file, _)| file)).filter(|file| is_library(file))
    }

    /// With no `artifacts`, what the user's own install added stands in for them.
    pub fn new(origin: &Origin, artifacts: Option<&Artifacts>) -> Self {
        let files = origin.tree.copied().map(|file| (file.clone(), origin.root.join(file))).collect();
        let mut layout = Self { files, borrowed: origin.tree.borrowed.clone(), ..Self::default() };
        if origin.root.join("src").is_dir() && !layout.files.contains_key("src/__init__.py") {
            layout.import_roots.insert("src".into());
        }
        let wheel = artifacts.and_then(|it| it.wheel.as_deref());
        let packaged = wheel.map_or_else(
            || installed_files(origin.tree.distribution(), &origin.interpreter.site_folders),
            files_under,
        );
        let mut by_top: BTreeMap<&str, Vec<(&str, &Path)>> = BTreeMap::new();
        for (file, from) in &packaged {
            let top = file.split('/').next().unwrap_or(file);
            match file[top.len()..].strip_prefix("/data/").filter(|_| top.ends_with(".data")) {
                Some(place) => layout.prefix_files.push((place.into(), from.clone())),
                None => by_top.entry(top).or_default().push((file, from)),
            }
        }
        for (top, files) in by_top {
            layout.graft(origin, top, &files);
        }
        layout.files.extend(artifacts.into_iter().flat_map(|it| it.in_place.iter().cloned()));
        layout
    }

    fn graft(&mut self, origin: &Origin, top: &str, files: &[(&str, &Path)]) {
        let Some(home) = source_of(origin, top, files) else {
            for &(file, from) in files {
                self.site_files.push((file.into(), from.into()));
                // An earlier build in place would be found first.
                let in_place =
                    ["".to_owned()].into_iter().chain(self.import_roots.iter().map(|it| format!("{it}/")));
                for place in in_place.map(|root| root + file).collect::<Vec<_>>() {
                    if is_library(file) && self.remove_builds_of(&place) {
                        self.files.insert(place, from.into());
                    }
                }
            }
            return;
        };
        match home.rsplit_once('/').unwrap_or(("", &home)) {
            (parent, name) if name == top => drop(self.import_roots.insert(parent.into())),
            _ => self.aliases.push((top.into(), home.clone())),
        }
        for &(file, from) in files {
            let place = format!("{home}{}", &file[top.len()..]).trim_start_matches('/').to_owned();
            if is_library(file) {
                self.remove_builds_of(&place);
            }
            self.files.entry(place).or_insert_with(|| from.into());
        }
    }

    /// Removes `x.so`, `x.abi3.so` and the like, for a library `x`. True if there was one.
    fn remove_builds_of(&mut self, library: &str) -> bool {
        let name = library.rfind('/').map_or(0, |slash| slash + 1);
        let stem = &library[..name + library[name..].find('.').map_or(0, |dot| dot + 1)];
        let same = self
            .files
            .range(stem.to_owned()..)
            .map(|(file, _)| file)
            .take_while(|file| file.starts_with(stem));
        let stale: Vec<String> = same.filter(|file| is_library(file)).cloned().collect();
        stale.iter().for_each(|file| drop(self.files.remove(file)));
        !stale.is_empty()
    }
}

fn files_under(folder: &Path) -> Vec<(String, PathBuf)> {
    let files = WalkDir::new(folder).into_iter().flatten().filter(|entry| !entry.file_type().is_dir());
    files
        .filter_map(|entry| {
            Some((system::slashed(entry.path().strip_prefix(folder).ok()?)?, entry.into_path()))
        })
        .collect()
}

/// The folder or file of the project that a top-level package or module was made from.
fn source_of(origin: &Origin, top: &str, files: &[(&str, &Path)]) -> Option<String> {
    let mut by_name: HashMap<&str, Vec<&str>> = HashMap::new();
    for file in origin
        .tree
        .files
        .iter()
        .filter(|file| file.ends_with(".py") && !file.starts_with("build/") && origin.tree.is_own(file))
    {
        by_name.entry(file.rsplit('/').next().unwrap_or(file)).or_default().push(file);
    }
    let mut votes: BTreeMap<&str, usize> = BTreeMap::new();
    for (file, from) in files {
        let inner = &file[top.len()..];
        for &source in by_name.get(file.rsplit('/').next().unwrap_or(file)).into_iter().flatten() {
            let Some(home) =
                source.strip_suffix(inner).or((inner.strip_prefix('/') == Some(source)).then_some(""))
            else {
                continue;
            };
            let same_name = home.rsplit('/').next() == Some(top);
            let same_bytes = std::fs::read(from).is_ok_and(|bytes| {
                !bytes.is_empty() && std::fs::read(origin.root.join(source)).is_ok_and(|other| other == bytes)
            });
            if same_name || same_bytes {
                *votes.entry(home).or_default() += 2 * usize::from(same_name) + usize::from(same_bytes);
            }
        }
    }
    let best = votes.into_iter().max_by_key(|(home, votes)| (*votes, std::cmp::Reverse(home.len())));
    best.map(|(home, _)| home.to_owned())
}
