use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use model::{Language, Result};
use system::Base;
use walkdir::{DirEntry, WalkDir};

use crate::Project;
use crate::django::Enclosing;
use crate::files::STATE_FOLDER;
use crate::surroundings::Surroundings;

/// Too large to copy, and tests may need it. Environments and build folders lead to unmutated code.
const JAVASCRIPT_PACKAGES: &str = "node_modules";
const NEVER_COPIED: [&str; 11] = [
    ".git",
    ".hg",
    STATE_FOLDER,
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".nox",
    JAVASCRIPT_PACKAGES,
];
/// A larger file in a folder above the root counts among its neighbours.
const LARGEST_OUTER_FILE: u64 = 1 << 20;
/// Entries and bytes. A folder beside the project is copied if it takes at most half of what is left.
const NEIGHBOURS_BUDGET: (usize, u64) = (4000, 64 << 20);

/// A file or a folder that git ignores is data, and not worth copying, if it is larger than this.
const LARGEST_COPIED_DATA: u64 = 8 << 20;

/// What a copy of the project holds, named from its root.
#[derive(Debug, Default)]
pub struct Tree {
    pub base: Base,
    /// The folder that pytest names tests from.
    pub pytest_root: PathBuf,
    enclosing: Option<Enclosing>,
    pub files: Vec<String>,
    pub folders: Vec<String>,
    /// The rest of the repository, to which a build's copy only links.
    pub links: Vec<String>,
    /// The files of the smaller ones among those, which the tests' copy holds in place of a link.
    pub neighbours: Vec<String>,
    /// Folders to which only the tests' copy links, since a build may install in them.
    pub links_for_tests: Vec<String>,
    /// The files of large folders that git ignores. A copy has links to them, until a test or a mutant changes one.
    pub borrowed: Vec<String>,
    /// Environments, caches, and what the links lead to.
    pub not_copied: Vec<PathBuf>,
}

impl Project {
    /// `named` are the paths that the user wants mutated, which may lie beside the project.
    pub fn tree(&self, named: &[PathBuf]) -> Result<Tree> {
        let Surroundings { base, pytest_root, members, enclosing } = Surroundings::of(&self.root, named);
        let mut walk = WalkDir::new(&base.top).min_depth(1).sort_by_file_name().into_iter();
        let mut tree =
            Tree { base, pytest_root, enclosing, not_copied: vec![self.state()], ..Tree::default() };
        let mut bytecode_folders = Vec::new();
        while let Some(entry) = walk.next() {
            system::interrupt::check()?;
            // What can't be read, or named, is something that the tests can't depend on either.
            let Ok(entry) = entry else { continue };
            let (path, kind) = (entry.path(), entry.file_type());
            if members.iter().any(|it| it.starts_with(path)) {
                continue;
            }
            let is_outer = !members.iter().any(|it| path.starts_with(it));
            let is_large = || entry.metadata().is_ok_and(|it| it.len() > LARGEST_OUTER_FILE);
            match tree.base.name(path).filter(|_| is_copied(&entry)) {
                Some(name) if is_outer && (kind.is_dir() || is_large()) => tree.links.push(name),
                Some(name) if kind.is_dir() => {
                    tree.folders.push(name);
                    continue;
                }
                Some(name) if kind.is_symlink() || (kind.is_file() && File::open(path).is_ok()) => {
                    tree.files.push(name)
                }
                None if entry.file_name() == JAVASCRIPT_PACKAGES => {
                    tree.links_for_tests.extend(tree.base.name(path))
                }
                _ => {}
            }
            if kind.is_dir() {
                walk.skip_current_dir();
                let is_bytecode = entry.file_name() == "__pycache__";
                if is_bytecode { &mut bytecode_folders } else { &mut tree.not_copied }
                    .push(entry.into_path());
            }
        }
        tree.take_in_tracked_files(&members, &bytecode_folders);
        tree.take_in_neighbours();
        // Only a fence that sees every write can keep one from going through a link.
        if self.is_fenced && system::fence::sees_reads() {
            tree.borrow_ignored_data();
        }
        Ok(tree)
    }
}

impl Tree {
    /// A folder may only look like an environment or a cache, as the data of tests can.
    fn take_in_tracked_files(&mut self, members: &[PathBuf], bytecode_folders: &[PathBuf]) {
        let is_wanted = |it: &&PathBuf| {
            members.iter().any(|member| it.starts_with(member))
                && ![".git", STATE_FOLDER, JAVASCRIPT_PACKAGES].iter().any(|name| it.ends_with(name))
        };
        let folders = self.not_copied.iter().chain(bytecode_folders).filter(is_wanted);
        let folders: HashSet<&Path> = folders.map(PathBuf::as_path).collect();
        if folders.is_empty() {
            return;
        }
        let tracked = system::git::tracked_in(&self.base.top).into_iter().filter(|path| {
            path.ancestors().any(|it| folders.contains(it))
                && (path.is_symlink() || (path.is_file() && File::open(path).is_ok()))
                && !stands_in_for_source(path)
        });
        self.files.extend(Vec::from_iter(tracked.filter_map(|it| self.base.name(&it))));
    }

    fn borrow_ignored_data(&mut self) {
        let size = |file: &String| {
            fs::symlink_metadata(self.base.path(file)).ok().filter(|it| it.is_file()).map(|it| it.len())
        };
        // Code is imported and compiled by its real path.
        let is_data = |file: &&String| Language::of_file(file).is_none() && !system::is_library(file);
        let data = Vec::from_iter(self.files.iter().filter(is_data).filter_map(|it| Some((it, size(it)?))));
        if data.iter().map(|it| it.1).sum::<u64>() <= LARGEST_COPIED_DATA {
            return;
        }
        let ignored: HashSet<PathBuf> = system::git::ignored_in(&self.base.root).into_iter().collect();
        let mut groups: HashMap<&Path, (u64, Vec<&String>)> = HashMap::new();
        for (file, bytes) in data {
            if let Some(top) = Path::new(file).ancestors().filter(|it| ignored.contains(*it)).last() {
                let group = groups.entry(top).or_default();
                group.0 += bytes;
                group.1.push(file);
            }
        }
        let large = groups.into_values().filter(|it| it.0 > LARGEST_COPIED_DATA).flat_map(|it| it.1);
        let large: HashSet<String> = large.cloned().collect();
        self.borrowed = self.files.extract_if(.., |it| large.contains(it)).collect();
    }

    fn take_in_neighbours(&mut self) {
        let (mut entries_left, mut bytes_left) = NEIGHBOURS_BUDGET;
        for link in &self.links {
            let walk =
                WalkDir::new(self.base.path(link)).sort_by_file_name().into_iter().filter_entry(is_copied);
            let entries: Vec<DirEntry> = walk.flatten().take(entries_left / 2 + 1).collect();
            let bytes: u64 = entries.iter().flat_map(DirEntry::metadata).map(|it| it.len()).sum();
            let can_be_copied = |it: &DirEntry| {
                let kind = it.file_type();
                kind.is_dir() || kind.is_symlink() || (kind.is_file() && File::open(it.path()).is_ok())
            };
            if entries.len() > entries_left / 2
                || bytes > bytes_left / 2
                || !entries.iter().all(can_be_copied)
            {
                continue;
            }
            (entries_left, bytes_left) = (entries_left - entries.len(), bytes_left - bytes);
            for entry in entries {
                let names = if entry.file_type().is_dir() { &mut self.folders } else { &mut self.neighbours };
                names.extend(self.base.name(entry.path()));
            }
        }
    }

    /// Whether a file is the project's own, and not only beside it.
    pub fn is_own(&self, file: &str) -> bool {
        let mut applications = self.enclosing.iter().flat_map(|it| &it.applications);
        !Base::is_above_root(file)
            || (file.ends_with(".py") && applications.any(|it| self.base.path(file).starts_with(it)))
    }

    /// The folder from which the user installs the project, if they do.
    pub fn distribution(&self) -> &Path {
        self.enclosing.as_ref().map_or(&self.base.root, |it| &it.root)
    }

    /// Every file of the tests' copy.
    pub fn copied(&self) -> impl Iterator<Item = &String> {
        self.files.iter().chain(&self.neighbours)
    }
}

fn is_copied(entry: &DirEntry) -> bool {
    let holds = |name: &&str| entry.path().join(name).exists();
    let is_an_environment = || holds(&"pyvenv.cfg") && holds(&system::SCRIPTS);
    let is_marked = entry.file_type().is_dir()
        && (is_an_environment() || ["conda-meta", "CACHEDIR.TAG"].iter().any(holds));
    !is_marked
        && NEVER_COPIED.iter().all(|name| entry.file_name() != *name)
        && !is_left_by_mutmut(entry.path())
}

/// Python may load such bytecode in place of a mutant.
fn stands_in_for_source(path: &Path) -> bool {
    let cache = path.parent().filter(|it| it.ends_with("__pycache__"));
    cache
        .zip(path.file_prefix())
        .is_some_and(|(cache, name)| cache.with_file_name(name).with_extension("py").exists())
}

/// It mirrors the folders beside it, so pytest would take its tests for the project's own.
fn is_left_by_mutmut(folder: &Path) -> bool {
    let is_mirrored =
        |it: fs::DirEntry| it.file_name() != "__init__.py" && folder.with_file_name(it.file_name()).exists();
    folder.ends_with("mutants")
        && !folder.join("__init__.py").exists()
        && fs::read_dir(folder).into_iter().flatten().flatten().any(is_mirrored)
}
