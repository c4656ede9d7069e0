//! What a Django project's settings say of its source.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// As deep as `site/settings/test.py`.
const DEEPEST_SETTINGS: usize = 3;

/// A reusable application is tested by a small Django project inside its own.
#[derive(Debug)]
pub(crate) struct Enclosing {
    pub root: PathBuf,
    /// Its packages that the settings of the inner project name.
    pub applications: Vec<PathBuf>,
}

impl Enclosing {
    /// It lies no further up than `top`.
    pub fn of(root: &Path, top: &Path) -> Option<Self> {
        if !root.join("manage.py").is_file() {
            return None;
        }
        let mut around = root.ancestors().take_while(|it| it.starts_with(top));
        let outer = around.find(|it| is_a_distribution(it)).filter(|it| *it != root)?;
        let files = WalkDir::new(root).max_depth(DEEPEST_SETTINGS).into_iter().flatten();
        let is_settings = |path: &Path| is_among_settings(path, path.strip_prefix(root).unwrap_or(path));
        let settings: String =
            files.filter(|it| is_settings(it.path())).flat_map(|it| fs::read_to_string(it.path())).collect();
        let named = Vec::from_iter(settings.split(['"', '\'']).filter_map(|it| it.split('.').next()));
        let folders = [outer.to_owned(), outer.join("src")].into_iter().flat_map(fs::read_dir).flatten();
        let is_installed = |folder: &PathBuf| {
            folder.join("__init__.py").is_file()
                && !root.starts_with(folder)
                && named.iter().any(|name| folder.file_name() == Some(name.as_ref()))
        };
        let applications = Vec::from_iter(folders.flatten().map(|it| it.path()).filter(is_installed));
        (!applications.is_empty()).then(|| Self { root: outer.into(), applications })
    }
}

fn is_a_distribution(folder: &Path) -> bool {
    folder.join("setup.py").is_file() || crate::declared_name(folder).is_some()
}

/// A module that lists the installed applications, or any module of a `settings` package in which one does.
/// Only the part of its path `below` what the user named is held against it.
pub(crate) fn is_among_settings(path: &Path, below: &Path) -> bool {
    let lists_applications = |path: &Path| {
        let text = fs::read_to_string(path).unwrap_or_default();
        text.lines().any(|line| line.starts_with("INSTALLED_APPS"))
    };
    match below.parent().is_some_and(|it| it.ends_with("settings")) {
        true => fs::read_dir(path.with_file_name(""))
            .is_ok_and(|all| all.flatten().any(|it| lists_applications(&it.path()))),
        false => below.to_string_lossy().contains("settings") && lists_applications(path),
    }
}
