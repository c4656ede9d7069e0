use std::fs::{self, File};
use std::path::{Path, PathBuf};

use model::{Context, Error, Result};
use walkdir::{DirEntry, WalkDir};

const STATE_FOLDER: &str = ".mutascope";
/// Under the state folder.
pub const BUILDS_FOLDER: &str = "native";
const ROOT_MARKERS: [&str; 7] =
    ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", ".git", STATE_FOLDER];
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
    "node_modules",
];

#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    /// Whether its mutants run inside the fence.
    pub is_fenced: bool,
}

/// What a copy of the project holds, relative to its root.
#[derive(Debug, Default)]
pub struct Tree {
    pub files: Vec<String>,
    pub folders: Vec<String>,
    /// Environments and caches inside the project.
    pub not_copied: Vec<PathBuf>,
}

impl Project {
    /// The project that holds a folder. A folder with no settings of its own is a project too, unless it is
    /// plainly part of a larger one.
    pub fn around(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().cannot(format!("open {}", folder.display()))?;
        let is_root = |it: &&Path| ROOT_MARKERS.iter().any(|marker| it.join(marker).exists());
        let is_part = |it: &Path| {
            it.join("__init__.py").exists()
                || ["src", "lib", "test", "tests", "docs"].iter().any(|name| it.ends_with(name))
        };
        let outer = folder.ancestors().find(is_root);
        let outer = outer.filter(|outer| folder.ancestors().take_while(|it| it != outer).any(is_part));
        let root = outer.unwrap_or(&folder).to_owned();
        if root.to_str().is_none() {
            return Err(Error::Usage(format!(
                "the path {} is not UTF-8; rename or move the project",
                root.display()
            )));
        }
        Ok(Self { root, is_fenced: true })
    }

    pub fn state(&self) -> PathBuf {
        self.root.join(STATE_FOLDER)
    }

    pub fn forget_builds(&self) -> Result<()> {
        system::tree::remove(&self.state().join(BUILDS_FOLDER)).cannot("remove the kept builds")
    }

    /// Makes the state folder, and keeps other runs out of it for as long as the result lives.
    pub fn lock(&self, on_wait: impl FnOnce()) -> Result<File> {
        let state = self.state();
        let made =
            fs::create_dir_all(&state).and_then(|()| system::tree::write(&state.join(".gitignore"), "*\n"));
        let lock = made
            .and_then(|()| system::tree::create(&state.join("lock")))
            .cannot(format!("write in {}", state.display()))?;
        let mut on_wait = Some(on_wait);
        while let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            on_wait.take().into_iter().for_each(|tell| tell());
            system::interrupt::check()?;
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        Ok(lock)
    }

    pub fn tree(&self) -> Result<Tree> {
        let mut tree = Tree { not_copied: vec![self.state()], ..Tree::default() };
        let mut walk = WalkDir::new(&self.root).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            system::interrupt::check()?;
            // What can't be read, or named, is something that the tests can't depend on either.
            let Ok(entry) = entry else { continue };
            let name = entry.path().strip_prefix(&self.root).ok().and_then(Path::to_str).map(String::from);
            let kind = entry.file_type();
            match name.filter(|_| is_copied(&entry)) {
                Some(name) if kind.is_dir() => tree.folders.push(name),
                Some(name) if kind.is_symlink() || (kind.is_file() && File::open(entry.path()).is_ok()) => {
                    tree.files.push(name)
                }
                _ if kind.is_dir() => {
                    walk.skip_current_dir();
                    tree.not_copied.extend((entry.file_name() != "__pycache__").then(|| entry.into_path()));
                }
                _ => {}
            }
        }
        Ok(tree)
    }
}

fn is_copied(entry: &DirEntry) -> bool {
    let holds = |name: &&str| entry.path().join(name).exists();
    let is_marked =
        entry.file_type().is_dir() && ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"].iter().any(holds);
    !is_marked && NEVER_COPIED.iter().all(|name| entry.file_name() != *name)
}
