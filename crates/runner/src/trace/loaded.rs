//! Proof that the tests use our copy. If they used another, every mutant would seem to survive.

use std::collections::HashSet;
use std::path::Path;

use model::{Error, Result};

use system::{RealPath, is_library};
use workspace::Workspace;

/// `loaded` has the name and the file of each module; `mutated` has our Python files.
pub(super) fn check(workspace: &Workspace, mutated: &[&str], loaded: &[(String, String)]) -> Result<()> {
    let origin = workspace.origin;
    let (ours, others): (Vec<_>, Vec<_>) =
        loaded.iter().partition(|(_, file)| Path::new(file).starts_with(&workspace.folder));
    let ours: HashSet<&Path> = ours.iter().map(|(_, file)| Path::new(file)).collect();
    let unused: Vec<&str> =
        mutated.iter().copied().filter(|file| !ours.contains(&*workspace.base.path(file))).collect();
    let built: Vec<String> = workspace.layout.libraries().map(|file| module_path(file)).collect();
    let is_impostor = |name: &str, file: &str| {
        let path = Path::new(file).real().unwrap_or(file.into());
        let in_original = (origin.tree.base.name(&path))
            .filter(|_| !origin.tree.not_copied.iter().any(|it| path.starts_with(it)));
        let name = format!("/{}", name.replace('.', "/"));
        if is_library(file) {
            return in_original.is_some()
                || built.iter().any(|it| it == &name || it.strip_prefix("/src") == Some(&name));
        }
        let is_same = |own: &&str| {
            module_path(own).ends_with(&name)
                && std::fs::read(origin.root.join(own))
                    .is_ok_and(|bytes| !bytes.is_empty() && std::fs::read(&path).is_ok_and(|it| it == bytes))
        };
        in_original.is_some_and(|it| mutated.iter().any(|own| *own == it)) || unused.iter().any(is_same)
    };
    let impostors = others.iter().filter(|(name, file)| is_impostor(name, file));
    let listed: String =
        impostors.take(10).map(|(name, file)| format!("\n  {name} was loaded from {file}")).collect();
    if listed.is_empty() {
        return Ok(());
    }
    Err(Error::CannotJudge(format!(
        "the tests do not use mutascope's copy of the project, so no mutant could be killed:{listed}\n\
         Remove what puts that folder on sys.path, or install the project with `pip install -e .`"
    )))
}

/// `/a/b` for `a/b.py`, `a/b/__init__.py` and `a/b.abi3.so`.
fn module_path(file: &str) -> String {
    let (folder, name) = file.rsplit_once('/').unwrap_or(("", file));
    let parts =
        folder.split('/').chain(name.split('.').next()).filter(|it| !it.is_empty() && *it != "__init__");
    parts.map(|part| format!("/{part}")).collect()
}
