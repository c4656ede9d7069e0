//! Modification times for the files of a build's copy. Cargo and make decide by them, so a file's time
//! moves on exactly when its bytes change, even back to what they once were.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use model::Result;

use crate::stored;

const COMPILED: &[&str] = &["o", "a", "so", "dylib", "pyd", "dll"];
/// The year 1990: older than any source, and still a date that a wheel can hold.
const LONG_AGO: Duration = Duration::from_secs(20 * 365 * 24 * 3600);

type Stamps = BTreeMap<String, (String, SystemTime)>;

pub struct Times {
    ledger: PathBuf,
    before: Stamps,
    now: Stamps,
}

impl Times {
    pub fn load(ledger: PathBuf) -> Self {
        Self { before: stored::load(&ledger).unwrap_or_default(), now: Stamps::new(), ledger }
    }

    pub fn stamp(&mut self, copy: &Path, file: &str) -> io::Result<()> {
        let path = copy.join(file);
        let metadata = fs::symlink_metadata(&path)?;
        if !metadata.is_file() {
            return Ok(());
        }
        let hash = blake3::hash(&fs::read(&path)?).to_hex().to_string();
        let time = match self.before.get(file) {
            // What the user's own build made must never look up to date.
            _ if file.split('.').skip(1).any(|part| COMPILED.contains(&part)) => {
                SystemTime::UNIX_EPOCH + LONG_AGO
            }
            Some((before, time)) if *before == hash => *time,
            Some(_) => SystemTime::now(),
            None => metadata.modified()?,
        };
        self.now.insert(file.to_owned(), (hash, time));
        File::options().write(true).open(path)?.set_modified(time)
    }

    pub fn save(&self) -> Result<()> {
        stored::save(&self.ledger, &self.now)
    }
}
