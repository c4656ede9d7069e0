//! Keeps git, ours or a test's, away from the user's repository.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{fs, io};

use crate::{Base, RealPath, tree};

/// The variables that tie git to one repository, as git itself lists them. A hook sets several.
static REPOSITORY_VARIABLES: LazyLock<Vec<String>> = LazyLock::new(|| {
    if !std::env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_")) {
        return Vec::new();
    }
    let listed = answer(Command::new("git").args(["rev-parse", "--local-env-vars"])).unwrap_or_default();
    // These carry settings, such as `safe.directory`, and name no repository.
    let names_a_repository = |name: &&str| !name.starts_with("GIT_CONFIG_");
    listed.lines().filter(names_a_repository).chain(["GIT_QUARANTINE_PATH"]).map(String::from).collect()
});

pub(crate) fn forget_repository(command: &mut Command) {
    for name in &*REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
}

/// git, for the repository that holds `folder`. Reading with it never refreshes an index.
pub fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    forget_repository(&mut git);
    git.current_dir(folder).stdin(Stdio::null()).env("GIT_OPTIONAL_LOCKS", "0");
    git.args(["-c", "diff.autoRefreshIndex=false"]);
    git
}

fn answer(git: &mut Command) -> Option<String> {
    let output = git.output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The git folders of every repository that holds `folder`, with those of linked worktrees and submodules.
pub fn folders_around(folder: &Path) -> Vec<PathBuf> {
    let tops = folder.ancestors().filter(|it| it.join(".git").exists());
    let folders = tops.flat_map(|top| {
        let shared =
            top.join(".git").is_file().then(|| answer(command(top).args(["rev-parse", "--git-common-dir"])));
        [Some(top.join(".git")), shared.flatten().map(|it| top.join(it.trim_end_matches('\n')))]
    });
    folders.flatten().flat_map(|it| it.real()).collect()
}

/// The top of the repository that `folder` is part of, which it is not if that ignores it.
pub fn top_holding(folder: &Path) -> Option<PathBuf> {
    let top = folder.ancestors().find(|it| it.join(".git").exists())?;
    let is_ignored =
        top != folder && answer(command(folder).args(["check-ignore", "--quiet", "."])).is_some();
    (!is_ignored).then(|| top.into())
}

/// The files and folders under `folder` that its repository ignores.
pub fn ignored_in(folder: &Path) -> Vec<PathBuf> {
    let arguments = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    let listed = top_holding(folder).and_then(|_| answer(command(folder).args(arguments)));
    listed.unwrap_or_default().split_terminator('\0').map(PathBuf::from).collect()
}

/// The files under `folder` that its repository tracks, with those of submodules.
pub fn tracked_in(folder: &Path) -> Vec<PathBuf> {
    let arguments = ["ls-files", "-z", "--recurse-submodules"];
    let listed = top_holding(folder).and_then(|_| answer(command(folder).args(arguments)));
    listed.unwrap_or_default().split_terminator('\0').map(|it| folder.join(it)).collect()
}

/// Gives `copy` a repository of its own, so that git never walks up from it into the user's. It borrows the
/// history of the project's, from which builds read versions, and has no remote to push to.
pub fn give_own_repository(project: &Base, copy: &Base) -> io::Result<()> {
    let Some(nearest) = project.root.ancestors().find(|it| it.join(".git").exists()) else { return Ok(()) };
    let (root, copy) = &match project.name(nearest) {
        Some(name) => (nearest, copy.path(&name)),
        None => (project.top.as_path(), copy.top.clone()),
    };
    let clone = copy.with_added_extension("git-clone");
    tree::remove(&clone)?;
    tree::remove(&copy.join(".git"))?;
    let mut git = command(copy);
    git.args(["clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin"]);
    if root.join(".git").exists() && answer(git.arg(root).arg(&clone)).is_some() {
        fs::rename(clone.join(".git"), copy.join(".git"))?;
        answer(command(copy).args(["--git-dir=.git", "config", "--remove-section", "remote.origin"]));
        answer(command(copy).args(["--git-dir=.git", "read-tree", "HEAD"]));
    } else {
        answer(command(copy).args(["init", "--quiet", "--template="]));
    }
    tree::remove(&clone)
}
