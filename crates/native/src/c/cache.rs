//! Objects by the hash of all that went into them. Every build starts from a clean copy, and this is
//! what makes it recompile only what changed, whatever the back end.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use model::{Context, Result};
use serde::{Deserialize, Serialize};

use super::report::Report;
use crate::stored;

const MOST_BYTES: u64 = 1 << 30;

/// What a compiler said, and what the wrapper found.
#[derive(Default, Serialize, Deserialize)]
pub struct Notes {
    pub warnings: String,
    pub reports: Vec<Report>,
}

pub struct Entry {
    pub key: String,
    pub object: PathBuf,
}

impl Entry {
    pub fn new(state: &Path, key: blake3::Hash) -> Self {
        Self::named(state, key.to_hex()[..32].to_owned())
    }

    pub fn named(state: &Path, key: String) -> Self {
        Self { object: state.join("objects").join(&key).with_extension("o"), key }
    }

    /// Where a unit that has guards keeps what it takes to compile one of its mutants alone.
    pub fn recipe(&self) -> PathBuf {
        self.object.with_extension("recipe")
    }

    pub fn load(&self) -> Option<Notes> {
        File::options().write(true).open(&self.object).ok()?.set_modified(SystemTime::now()).ok()?;
        stored::load(&self.object.with_extension("json"))
    }

    pub fn save(&self, object: &Path, notes: &Notes) -> Result<()> {
        stored::save(&self.object.with_extension("json"), notes)?;
        fs::rename(object, &self.object).cannot("keep an object file")
    }
}

/// Drops the objects that have gone unused for longest, once there are too many.
pub fn prune(state: &Path) {
    let entries = fs::read_dir(state.join("objects")).into_iter().flatten().flatten();
    let objects = entries.filter(|entry| entry.path().extension().is_some_and(|extension| extension == "o"));
    let mut objects: Vec<_> =
        objects.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
    objects.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
    let mut total = 0;
    for (metadata, object) in objects {
        let files = ["o", "json", "recipe"].map(|it| object.with_extension(it));
        total += metadata.len() + fs::metadata(&files[2]).map_or(0, |it| it.len());
        if total > MOST_BYTES {
            let _ = files.iter().try_for_each(fs::remove_file);
        }
    }
}
