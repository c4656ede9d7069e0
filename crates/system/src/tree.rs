//! Copies of a project's files.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::symlink;

/// Copies one file or link, with its time, over whatever is at `to`. The copy can always be written.
pub fn copy_entry(from: &Path, to: &Path) -> io::Result<()> {
    remove(to)?;
    if let Some(folder) = to.parent() {
        fs::create_dir_all(folder)?;
    }
    let metadata = fs::symlink_metadata(from)?;
    if metadata.is_symlink() {
        return symlink(fs::read_link(from)?, to);
    }
    fs::copy(from, to)?;
    fs::set_permissions(to, fs::Permissions::from_mode(metadata.permissions().mode() | 0o600))?;
    File::options().write(true).open(to)?.set_modified(metadata.modified()?)
}

/// Copies `root/file` to `copy/file`. A link to something inside `root` leads to the same place inside
/// `copy`, so that a write through it can't reach the original; any other link keeps its target.
pub fn copy_project_file(root: &Path, copy: &Path, file: &str) -> io::Result<()> {
    let (from, to) = (root.join(file), copy.join(file));
    copy_entry(&from, &to)?;
    if from.is_symlink()
        && let Ok(target) = from.canonicalize()
    {
        fs::remove_file(&to)?;
        symlink(target.strip_prefix(root).map_or_else(|_| target.clone(), |inside| copy.join(inside)), &to)?;
    }
    Ok(())
}

/// Removes a file, link or folder, even one that a test made read-only. A missing one is no error.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(())
        }
        Err(error) => Err(error),
        Ok(metadata) if metadata.is_dir() => {
            fs::set_permissions(path, fs::Permissions::from_mode(0o700))?;
            fs::read_dir(path)?.try_for_each(|entry| remove(&entry?.path()))?;
            fs::remove_dir(path)
        }
        Ok(_) => fs::remove_file(path),
    }
}

/// Gives `copy` a git repository of its own that borrows the history of the one at `root`, if there is
/// one. Builds read versions from it, and nothing done to it can reach the user's.
pub fn borrow_git_history(root: &Path, copy: &Path) -> io::Result<()> {
    if !root.join(".git").exists() {
        return Ok(());
    }
    let clone = copy.with_extension("git-clone");
    remove(&clone)?;
    remove(&copy.join(".git"))?;
    let mut git = Command::new("git");
    git.args(["clone", "--quiet", "--shared", "--no-checkout", "--template="]).arg(root).arg(&clone);
    // Without git, or with a repository that it refuses, the project's own tools have no history either.
    if git.output().is_ok_and(|output| output.status.success()) {
        fs::rename(clone.join(".git"), copy.join(".git"))?;
        Command::new("git").args(["--git-dir=.git", "read-tree", "HEAD"]).current_dir(copy).output()?;
    }
    remove(&clone)
}
