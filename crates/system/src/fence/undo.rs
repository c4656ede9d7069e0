//! Saves each file outside the workspace before a fenced process first changes it, and puts it back afterwards.
//!
//! The supervisor does both, so it happens even if the controller is killed. The record is on disk, so that
//! the next command can finish the job if the supervisor is killed too.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::Obstacle;
use super::kernel::Writers;
use super::rights::name;
use crate::{os, tree};

const RECORD: &str = "record";
/// A file that has changed this long after its supervisor was last alive was changed by something else.
const SILENCE: Duration = Duration::from_secs(1);

/// What a path held.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Before {
    Nothing,
    /// A file that can only grow needs no copy.
    Length(u64, SystemTime),
    /// A file, a link or an empty folder, which is kept under this number. A file may have grown before that.
    Saved {
        number: usize,
        length: u64,
    },
}

pub(super) struct Undo {
    folder: PathBuf,
    /// Made with the first entry, and locked for as long as this process lives.
    record: Option<File>,
    paths: BTreeMap<PathBuf, Before>,
    saved_count: usize,
    writers: Writers,
}

impl Undo {
    pub fn new(folder: &Path) -> Self {
        let folder = folder.join(std::process::id().to_string());
        Self { folder, record: None, paths: BTreeMap::new(), saved_count: 0, writers: Writers::default() }
    }

    fn is_new(&self, path: &Path) -> bool {
        path.ancestors().any(|it| self.paths.get(it) == Some(&Before::Nothing))
    }

    fn record(&mut self) -> io::Result<&mut File> {
        let make = || {
            os::make_private_folder(&self.folder)?;
            File::create(self.folder.join(RECORD)).and_then(|it| it.lock().map(|()| it))
        };
        let record = self.record.take().map_or_else(make, Ok)?;
        Ok(self.record.insert(record))
    }

    fn note(&mut self, path: &Path, before: Before) -> io::Result<()> {
        let line = serde_json::to_string(&(path, &before))? + "\n";
        self.record()?.write_all(line.as_bytes())?;
        self.paths.insert(path.into(), before);
        Ok(())
    }

    /// Before a call that opens the file for writing, so that this is not taken for another program's doing.
    pub fn expect_writer(&mut self, path: &Path) {
        if !self.is_new(path) {
            self.writers.expect(path);
        }
    }

    pub fn save_length(&mut self, path: &Path) -> io::Result<()> {
        match fs::metadata(path) {
            Ok(it) if it.is_file() && !self.is_new(path) && !self.paths.contains_key(path) => {
                self.note(path, Before::Length(it.len(), it.modified()?))
            }
            _ => Ok(()),
        }
    }

    /// A folder's entries are not saved with it.
    pub fn save(&mut self, path: &Path) -> io::Result<()> {
        if self.is_new(path) || matches!(self.paths.get(path), Some(Before::Saved { .. })) {
            return Ok(());
        }
        let Ok(there) = fs::symlink_metadata(path) else { return self.note(path, Before::Nothing) };
        if there.is_file() && self.writers.is_held_elsewhere(path) {
            return Err(io::Error::other("another program has it open for writing"));
        }
        self.record()?;
        self.saved_count += 1;
        let copy = self.folder.join(self.saved_count.to_string());
        match () {
            () if there.is_dir() => fs::create_dir(&copy)?,
            () if there.is_file() || there.is_symlink() => {
                tree::copy_entry(path, &copy).inspect_err(|_| drop(tree::remove(&copy)))?
            }
            // A pipe or a device holds nothing.
            () => return Ok(()),
        }
        if !there.is_symlink() {
            fs::set_permissions(&copy, there.permissions())?;
        }
        let length =
            if let Some(Before::Length(length, _)) = self.paths.get(path) { *length } else { there.len() };
        self.note(path, Before::Saved { number: self.saved_count, length })
    }

    pub fn show_signs_of_life(&self) {
        self.record.iter().for_each(|it| drop(it.set_modified(SystemTime::now())));
    }

    /// Once all fenced processes are gone. With `keeps_new_files`, a run that has only added files, as when it
    /// fills a cache, leaves them for the next.
    pub fn finish(&mut self, keeps_new_files: bool, rescued: &Path) -> Vec<Obstacle> {
        if self.record.is_none() {
            return Vec::new();
        }
        let others = self.writers.written_elsewhere();
        if keeps_new_files
            && self.paths.iter().all(|(path, it)| *it == Before::Nothing || holds(&self.folder, path, it))
        {
            self.paths.retain(|_, it| *it != Before::Nothing);
        }
        let is_theirs = |path: &Path| others.contains(path) || self.writers.is_held_elsewhere(path);
        put_back(&self.folder, &self.paths, &is_theirs, rescued)
    }
}

/// Finishes what the supervisors of a command that was killed have left under `folder`.
pub fn recover(folder: &Path, rescued: &Path) -> Vec<Obstacle> {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let recover_one = |folder: PathBuf| {
        let record = File::open(folder.join(RECORD)).ok().filter(|it| it.lock().is_ok())?;
        let last_alive = record.metadata().ok()?.modified().ok()?;
        let lines = fs::read_to_string(folder.join(RECORD)).ok()?;
        let paths = lines.lines().flat_map(serde_json::from_str::<(PathBuf, Before)>).collect();
        let is_theirs = |path: &Path| {
            fs::symlink_metadata(path).and_then(|it| it.modified()).is_ok_and(|it| it > last_alive + SILENCE)
        };
        Some(put_back(&folder, &paths, &is_theirs, rescued))
    };
    entries(folder).flat_map(|it| entries(&it)).filter_map(recover_one).flatten().collect()
}

fn digest(path: &Path, length: u64) -> Option<blake3::Hash> {
    Some(blake3::Hasher::new().update_reader(io::Read::take(File::open(path).ok()?, length)).ok()?.finalize())
}

/// Whether a path still holds what it did.
fn holds(folder: &Path, path: &Path, before: &Before) -> bool {
    let Ok(now) = fs::symlink_metadata(path) else { return *before == Before::Nothing };
    match *before {
        Before::Nothing => false,
        Before::Length(length, _) => now.len() == length,
        Before::Saved { number, length } => {
            let copy = folder.join(number.to_string());
            fs::symlink_metadata(&copy).is_ok_and(|then| match () {
                () if then.file_type() != now.file_type() || then.permissions() != now.permissions() => false,
                () if then.is_file() => now.len() == length && digest(path, length) == digest(&copy, length),
                () => fs::read_link(path).ok() == fs::read_link(&copy).ok(),
            })
        }
    }
}

/// What another program has written meanwhile is not undone. The saved file then goes to `rescued`.
fn put_back(
    folder: &Path,
    paths: &BTreeMap<PathBuf, Before>,
    is_theirs: &dyn Fn(&Path) -> bool,
    rescued: &Path,
) -> Vec<Obstacle> {
    let mut obstacles = Vec::new();
    for (path, before) in paths.iter().filter(|(path, it)| !holds(folder, path, it)) {
        match *before {
            Before::Nothing | Before::Length(..) if is_theirs(path) => {}
            Before::Nothing => drop(tree::remove(path)),
            Before::Length(length, time) => {
                let file = File::options().write(true).open(path);
                let _ = file.and_then(|it| it.set_len(length).and_then(|()| it.set_modified(time)));
            }
            Before::Saved { number, length } => {
                let copy = folder.join(number.to_string());
                let restored = match is_theirs(path) {
                    true => Err(io::Error::other("another program has changed it too")),
                    false => restore(&copy, path, length),
                };
                obstacles.extend(restored.err().map(|error| rescue(&copy, path, &error, rescued)));
            }
        }
    }
    let _ = tree::remove(folder);
    obstacles
}

/// A file is written in place, so that its other names, its owner and its attributes stay.
fn restore(copy: &Path, path: &Path, length: u64) -> io::Result<()> {
    let then = fs::symlink_metadata(copy)?;
    match fs::symlink_metadata(path) {
        Ok(now) if now.file_type() == then.file_type() && !now.is_symlink() => os::make_writable(path, &now)?,
        _ => tree::remove(path)?,
    }
    if then.is_symlink() {
        return os::copy_link(copy, path);
    } else if then.is_dir() {
        fs::create_dir_all(path)?;
    } else {
        let mut file = File::create(path)?;
        io::copy(&mut io::Read::take(File::open(copy)?, length), &mut file)?;
        file.set_modified(then.modified()?)?;
    }
    fs::set_permissions(path, then.permissions())
}

fn rescue(copy: &Path, path: &Path, error: &io::Error, rescued: &Path) -> Obstacle {
    let folder =
        rescued.join(format!("{}-{}", std::process::id(), copy.file_name().unwrap_or_default().display()));
    let kept = folder.join(path.file_name().unwrap_or_default());
    let _ = os::make_private_folder(&folder).and_then(|()| fs::rename(copy, &kept));
    Obstacle {
        cause: format!(
            "{} could not be put back after the tests: {error}. What it held before is in {}.",
            path.display(),
            kept.display()
        ),
        entry: name(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(top: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let entries = walkdir::WalkDir::new(top).into_iter().flatten();
        entries.map(|it| (it.path().to_owned(), fs::read(it.path()).ok())).collect()
    }

    /// It saves what the guard would before each change.
    fn meddle(chance: &mut fastrand::Rng, top: &Path, undo: &mut Undo) {
        for _ in 0..12 {
            let path =
                top.join(PathBuf::from_iter((0..chance.usize(1..3)).map(|_| ["a", "b"][chance.usize(..2)])));
            let kind = chance.u8(..5);
            if !path.parent().unwrap().is_dir() {
                continue;
            }
            if kind == 0 && path.is_file() { undo.save_length(&path) } else { undo.save(&path) }.unwrap();
            undo.expect_writer(&path);
            let _ = match kind {
                0 => File::options().append(true).open(&path).and_then(|mut it| it.write_all(b"more")),
                1 => fs::remove_file(&path).or_else(|_| fs::remove_dir(&path)),
                2 => fs::create_dir(&path),
                _ => fs::write(&path, [chance.u8(..)]),
            };
        }
    }

    #[test]
    fn any_changes_are_undone_by_the_supervisor_or_by_the_next_command() {
        for seed in 0..200 {
            let (mut chance, scratch) = (fastrand::Rng::with_seed(seed), tempfile::tempdir().unwrap());
            let [top, saved, other] = ["top", "saved", "other"].map(|it| scratch.path().join(it));
            fs::create_dir(&top).unwrap();
            meddle(&mut chance, &top, &mut Undo::new(&other));
            let (before, mut undo) = (contents(&top), Undo::new(&saved.join("worker")));
            meddle(&mut chance, &top, &mut undo);
            let obstacles = match chance.bool() {
                true => undo.finish(false, &other),
                false => (drop(undo), recover(&saved, &other)).1,
            };
            assert_eq!((obstacles, contents(&top)), (Vec::new(), before), "seed {seed}");
        }
    }
}
