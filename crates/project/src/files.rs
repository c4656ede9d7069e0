use std::fs::{self, File};
use std::path::{Path, PathBuf};

use model::{Context, Error, Result};
use system::RealPath;

use crate::surroundings::has_pytest_settings;

pub(crate) const STATE_FOLDER: &str = ".mutascope";
/// Under the state folder.
pub const BUILDS_FOLDER: &str = "native";
const ROOT_MARKERS: [&str; 7] =
    ["pyproject.toml", "setup.py", "setup.cfg", "manage.py", "tox.ini", ".git", STATE_FOLDER];

#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    /// Whether its mutants run inside the fence.
    pub is_fenced: bool,
}

impl Project {
    /// The project that holds a folder. A folder with no settings of its own is a project too, unless it is
    /// plainly part of a larger one.
    pub fn around(folder: &Path) -> Result<Self> {
        let folder = folder.real().cannot(format!("open {}", folder.display()))?;
        let is_root = |it: &&Path| {
            ROOT_MARKERS.iter().any(|marker| it.join(marker).exists()) || has_pytest_settings(it)
        };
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
}
