//! What lies above a project's root and belongs with it: its repository, pytest's settings, and source that
//! its build compiles.

use std::fs;
use std::path::{Path, PathBuf};

use system::{Base, RealPath};

use crate::django::Enclosing;

/// For each file that pytest looks for, the text that makes it pytest's settings.
pub(crate) const PYTEST_SETTINGS: [(&str, &str); 7] = [
    ("pytest.toml", ""),
    (".pytest.toml", ""),
    ("pytest.ini", ""),
    (".pytest.ini", ""),
    ("pyproject.toml", "[tool.pytest"),
    ("tox.ini", "[pytest]"),
    ("setup.cfg", "[tool:pytest]"),
];

pub(crate) struct Surroundings {
    pub base: Base,
    pub pytest_root: PathBuf,
    /// The folders that a copy holds whole, the root among them.
    pub members: Vec<PathBuf>,
    pub enclosing: Option<Enclosing>,
}

pub(crate) fn has_pytest_settings(folder: &Path) -> bool {
    let holds = |(file, text): &(&str, &str)| {
        fs::read(folder.join(file)).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    };
    PYTEST_SETTINGS.iter().any(holds)
}

/// Whether pytest would take anything from this folder, for tests that lie anywhere below it.
pub fn steers_pytest(folder: &Path) -> bool {
    has_pytest_settings(folder)
        || ["conftest.py", "pyproject.toml", "setup.py"].iter().any(|it| folder.join(it).exists())
}

impl Surroundings {
    /// `named` are the paths that the user wants mutated.
    pub fn of(root: &Path, named: &[PathBuf]) -> Self {
        let repository = system::git::top_holding(root);
        let in_repository = |it: &Path| it.starts_with(repository.as_deref().unwrap_or(root));
        let with = |file: &str| {
            root.ancestors().take_while(|it| in_repository(it)).find(|it| it.join(file).is_file())
        };
        let with_settings = root.ancestors().find(|it| has_pytest_settings(it));
        let pytest_root = with_settings.or(with("pyproject.toml")).or(with("setup.py")).unwrap_or(root);
        let is_a_project = |it: &Path| {
            let apart = it.ancestors().take_while(|outer| !root.starts_with(outer)).count();
            it.ancestors().take(apart + 1).any(|outer| outer.join("pyproject.toml").exists())
        };
        let named = named.iter().flat_map(|it| root.join(it).real());
        let named = named.filter(|it| in_repository(it) || is_a_project(it));
        let named = named.map(|it| it.ancestors().find(|it| it.is_dir()).unwrap_or(root).to_owned());
        let (built, settings) = native::inputs_outside(root);
        let enclosing = Enclosing::of(root, repository.as_deref().or(root.parent()).unwrap_or(root));
        let applications = enclosing.iter().flat_map(|it| it.applications.clone());
        let members: Vec<PathBuf> = named.chain(built).chain(applications).chain([root.to_owned()]).collect();
        let all =
            || members.iter().chain(&settings).chain(&repository).map(PathBuf::as_path).chain([pytest_root]);
        let top = root.ancestors().find(|outer| all().all(|it| it.starts_with(outer))).unwrap_or(root);
        Self {
            base: Base { top: top.into(), root: root.into() },
            pytest_root: pytest_root.into(),
            members,
            enclosing,
        }
    }
}
