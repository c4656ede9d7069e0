//! What the compiler wrapper is told by the build that it is part of.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use model::{Language, Selection, generated_from};
use serde::{Deserialize, Serialize};
use system::RealPath;

#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    pub top: PathBuf,
    pub root: PathBuf,
    pub began: SystemTime,
    pub state: PathBuf,
    pub copy: system::Base,
    pub scratch: PathBuf,
    /// The build's PATH without the wrapper's shims.
    pub path: OsString,
    /// A digest of each of mutascope's own variables, whose values are not to be written down.
    pub inherited: BTreeSet<String>,
    /// By real path: the files to guard or, in a plain build, the one that is replaced.
    pub targets: BTreeMap<PathBuf, String>,
    /// For each target, a line that any text which holds it has.
    pub landmarks: BTreeMap<PathBuf, String>,
    /// `None` in a plain build.
    pub guarding: Option<Guarding>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Guarding {
    pub selection: Selection,
    pub reports: PathBuf,
    pub steps: PathBuf,
    /// Each command leaves a list here of the real paths that it has compiled.
    pub compiled: PathBuf,
    pub sanitizes: bool,
    /// Guarded objects serve only the same mutascope, with the same allotment of the switch.
    pub epoch: String,
}

impl Plan {
    /// A compiler that is a link to ccache looks for the real one on PATH, and must not find the wrapper again.
    pub fn compilers_variables(&self) -> [(OsString, OsString); 2] {
        [("PATH".into(), self.path.clone()), (super::preload::WRAPPED_VARIABLE.into(), "1".into())]
    }

    /// The template that a `#line` directive in a generated file names. It may be named as no source is.
    pub fn template_named(&self, name: &str, generated: &Path) -> Option<String> {
        let folders = [Path::new("."), &self.copy.root, generated.parent()?];
        let mut namesakes =
            self.targets.keys().filter(|it| it.ends_with(name.trim_start_matches(['.', '/'])));
        let path = folders.iter().find_map(|it| it.join(name).real().ok()).or(namesakes.next().cloned())?;
        let file = self
            .copy
            .name(&path)
            .filter(|it| path.starts_with(&self.copy.top) && self.root.join(it).is_file())?;
        let is_wanted = match Language::of_file(&file) {
            Some(_) => generated_from(&file).is_some() && self.targets.contains_key(&path),
            None => !self.targets.is_empty(),
        };
        is_wanted.then_some(file)
    }

    /// In the copy, or in a temporary folder of the back end's own.
    pub fn is_made_by_the_build(&self, path: &Path) -> bool {
        let Ok(metadata) = fs::metadata(path) else { return false };
        match path.strip_prefix(&self.copy.top) {
            Ok(inside) => {
                !self.top.join(inside).exists() || metadata.modified().is_ok_and(|it| it > self.began)
            }
            Err(_) => !path.starts_with(&self.top) && metadata.created().is_ok_and(|it| it > self.began),
        }
    }

    /// The target that a real path is, or that the build has copied there.
    pub fn target_at(&self, path: &Path) -> Option<&str> {
        let copied = || {
            let namesakes = self.targets.iter().filter(|(target, _)| target.file_name() == path.file_name());
            let mut namesakes = namesakes.filter(|_| self.is_made_by_the_build(path));
            namesakes.find(|(target, _)| fs::read(target).ok() == fs::read(path).ok()).map(|(_, file)| file)
        };
        self.targets.get(path).or_else(copied).map(String::as_str)
    }
}
