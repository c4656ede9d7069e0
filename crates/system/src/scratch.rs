//! Folders with short names outside the project, which the next run clears if this one is killed.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{os, tree};

const PREFIX: &str = "ms-";
const LOCK_ENDING: &str = ".lock";
/// It is written once the file is locked, and tells it from any other program's.
const MARK: &[u8] = b"mutascope holds the folder of this name while this file is locked.\n";

#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    /// It lies beside the folder, where no mutant can remove it.
    lock: NamedTempFile,
}

impl Scratch {
    /// Only its owner can look into a private one.
    pub fn new(place: &Path, is_private: bool) -> io::Result<Self> {
        fs::create_dir_all(place)?;
        loop {
            let mut lock = tempfile::Builder::new()
                .prefix(PREFIX)
                .rand_bytes(5)
                .suffix(LOCK_ENDING)
                .tempfile_in(place)?;
            let path = lock.path().with_extension("");
            lock.as_file().lock()?;
            match os::make_new_folder(&path, is_private) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
                made => made?,
            }
            let marked = lock.write_all(MARK);
            let scratch = Self { path, lock };
            return marked.map(|()| scratch);
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Removes those in `place` whose process has gone.
    pub fn clear_abandoned(place: &Path) {
        let is_a_lock = |it: &fs::DirEntry| {
            it.file_name().to_str().is_some_and(|it| it.starts_with(PREFIX) && it.ends_with(LOCK_ENDING))
                && it
                    .metadata()
                    .is_ok_and(|it| it.is_file() && it.len() == MARK.len() as u64 && os::is_ours(&it))
        };
        for entry in fs::read_dir(place).into_iter().flatten().flatten().filter(is_a_lock) {
            let (Ok(mut lock), mut text) = (File::open(entry.path()), Vec::new()) else { continue };
            if lock.try_lock().is_ok() && lock.read_to_end(&mut text).is_ok() && text == MARK {
                let _ =
                    tree::remove(&entry.path().with_extension("")).and_then(|()| tree::remove(&entry.path()));
            }
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // What can't be removed now keeps its mark for the next run.
        self.lock.disable_cleanup(tree::remove(&self.path).is_err());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_abandoned_folder_is_cleared() {
        let place = tempfile::tempdir().unwrap();
        let held = Scratch::new(place.path(), true).unwrap();
        for (name, text) in [("ms-left", MARK.to_vec()), ("ms-other", MARK.to_ascii_uppercase())] {
            fs::create_dir_all(place.path().join(name).join("inner")).unwrap();
            fs::write(place.path().join(name).with_extension("lock"), text).unwrap();
        }
        Scratch::clear_abandoned(place.path());
        assert!(held.path().exists() && !place.path().join("ms-left").exists());
        drop(held);
        let mut left = Vec::from_iter(fs::read_dir(place.path()).unwrap().map(|it| it.unwrap().file_name()));
        left.sort();
        assert_eq!(left, ["ms-other", "ms-other.lock"]);
    }
}
