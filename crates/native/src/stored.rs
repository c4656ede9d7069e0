//! Small records in the build's state folder. Any process may be killed at any moment, so a record is
//! replaced in one step, and one that can't be read counts as missing.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use model::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub fn load_all<T: DeserializeOwned>(folder: &Path) -> Vec<T> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| load(&entry.path())).collect()
}

pub fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    save_bytes(path, &serde_json::to_vec(value).cannot(format!("encode {}", path.display()))?)
}

pub fn save_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let write = || -> std::io::Result<()> {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        // On Windows `persist` fails on long paths, and while a virus scanner has the old file open.
        let written = file.into_temp_path();
        fs::rename(&written, path)
    };
    write().cannot(format!("write {}", path.display()))
}

/// Waits for a lock that is held until the file is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let file = File::create(path).cannot(format!("create {}", path.display()))?;
    file.lock().cannot(format!("lock {}", path.display()))?;
    Ok(file)
}
