//! The check the other way round: each file of the repository that was compiled is mutated, or is listed.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use model::{Language, LeftOut};

use crate::Build;
use crate::stage::Stage;

/// Takes note of those among some real paths that are the repository's own, and are no targets.
pub(crate) fn note(stage: &Stage, compiled: impl IntoIterator<Item = PathBuf>, build: &mut Build) {
    let (request, packages) = (stage.request, &stage.environment.interpreter.site_packages);
    let (project, copy) = (request.base(), request.copy());
    let copied: HashSet<&String> = request.files.iter().collect();
    let is_linked = |file: &String| request.links.iter().any(|it| Path::new(file).starts_with(it));
    let name = |path: PathBuf| match copy.name(&path) {
        Some(file) => Some(file).filter(|it| copied.contains(it)),
        None if packages.iter().any(|it| path.starts_with(it)) => None,
        None => project.name(&path).filter(|it| copied.contains(it) || is_linked(it)),
    };
    let files = BTreeSet::from_iter(compiled).into_iter().filter_map(name);
    build.unmutated.extend(files.filter(|it| !request.targets.contains(it)));
}

impl Build {
    /// For a run of the whole project: adds each compiled file that has no mutants, and no reason yet.
    pub fn list_unmutated(&self, left_out: &mut Vec<LeftOut>) {
        let listed =
            left_out.iter().map(|it| &it.file).chain(self.inventory.mutants.iter().map(|it| &it.file));
        let listed: HashSet<String> = listed.cloned().collect();
        left_out.extend(self.unmutated.iter().filter(|it| !listed.contains(*it)).map(|file| {
            let reason = match Language::of_file(file) {
                Some(_) => {
                    "compiled, but beside the project; to mutate it, name its folder after `mutascope run .`"
                }
                None => "compiled, but not named as C, C++, Rust or Cython is",
            };
            LeftOut { file: file.clone(), reason: reason.into() }
        }));
    }
}
