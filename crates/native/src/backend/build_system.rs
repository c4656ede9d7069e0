use std::fs;
use std::path::{Component, Path, PathBuf};

use model::{Error, Result};
use serde::Deserialize;

/// The `[build-system]` table, with the defaults of PEP 517 and PEP 518.
#[derive(Debug, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct BuildSystem {
    pub requires: Vec<String>,
    pub build_backend: String,
    pub backend_path: Vec<String>,
}

impl Default for BuildSystem {
    fn default() -> Self {
        Self {
            requires: vec!["setuptools>=40.8.0".into()],
            build_backend: "setuptools.build_meta:__legacy__".into(),
            backend_path: Vec::new(),
        }
    }
}

#[derive(Deserialize)]
struct Pyproject {
    #[serde(default, rename = "build-system")]
    build_system: BuildSystem,
}

/// The scripts that cffi is told to run, and where the project may keep a build back end of its own.
pub fn build_tooling(root: &Path) -> Vec<PathBuf> {
    let settings = ["setup.py", "setup.cfg", "pyproject.toml"].map(|file| text_of(root, file)).concat();
    let words = settings.split_once("cffi_modules").map(|(_, rest)| rest.split(['"', '\'', ' ', '\n']));
    let scripts = words.into_iter().flatten().filter_map(|word| word.split_once(".py:"));
    scripts
        .map(|(stem, _)| format!("{}.py", stem.trim_start_matches("./")).into())
        .chain(own_backend(root))
        .collect()
}

fn own_backend(root: &Path) -> Vec<PathBuf> {
    let Ok(system) = build_system(root) else { return Vec::new() };
    let name = system.build_backend.split(['.', ':']).next().unwrap_or_default();
    let mut places = Vec::new();
    for folder in &system.backend_path {
        let folder: PathBuf = Path::new(folder).components().filter(|it| *it != Component::CurDir).collect();
        places.push(folder.join(format!("{name}.py")));
        // A package where the product lives may be the product, with the back end as one of its modules.
        if !["", "src"].map(Path::new).contains(&folder.as_path()) {
            places.push(folder.join(name));
        }
    }
    places
}

pub fn text_of(root: &Path, file: &str) -> String {
    let bytes = fs::read(root.join(file)).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()
}

pub fn build_system(root: &Path) -> Result<BuildSystem> {
    toml::from_str::<Pyproject>(&text_of(root, "pyproject.toml"))
        .map(|project| project.build_system)
        .map_err(|error| Error::Usage(format!("pyproject.toml is not valid: {error}")))
}
