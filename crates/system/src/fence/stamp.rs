use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// Text that differs once what a reader finds at `path` does. A folder counts by its names, if it was listed.
pub fn stamp(path: &Path, is_listed: bool) -> String {
    match fs::metadata(path) {
        Err(_) => "absent".into(),
        Ok(it) if it.is_dir() && is_listed => {
            let names = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.file_name());
            let mut hasher = blake3::Hasher::new();
            for name in BTreeSet::from_iter(names.filter(|name| name != "__pycache__")) {
                hasher.update(name.as_encoded_bytes()).update(b"/");
            }
            hasher.finalize().to_hex()[..32].into()
        }
        Ok(it) if it.is_dir() => "folder".into(),
        Ok(it) => format!("{} {:?} {}", it.len(), it.modified().ok(), crate::os::provenance(&it)),
    }
}
