//! The project as the user installed it, if they did.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use system::RealPath;

/// The files of the project's installed copy, each by its path under site-packages. An editable install
/// has none but what its build made.
pub(crate) fn installed_files(root: &Path, site_folders: &[PathBuf]) -> Vec<(String, PathBuf)> {
    let name = project_name(root);
    let entries = site_folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let mut records = entries.filter(|path| path.extension().is_some_and(|it| it == "dist-info"));
    let is_ours = |record: &PathBuf| {
        let installed = record.file_name().and_then(|it| it.to_str()?.split('-').next()).map(normalised);
        (name.is_some() && installed == name) || source_folder(record).is_some_and(|folder| folder == root)
    };
    let Some(record) = records.find(is_ours) else { return Vec::new() };
    let site = record.parent().unwrap_or(&record);
    let list = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_path(record.join("RECORD"));
    let files = list
        .into_iter()
        .flat_map(csv::Reader::into_records)
        .flatten()
        .filter_map(|row| row.get(0).map(String::from));
    let is_code = |file: &String| {
        let top = file.split('/').next().unwrap_or_default();
        let is_hook = top.ends_with(".pth") || top.contains("editable");
        top != ".." && !is_hook && !top.ends_with(".dist-info") && !file.contains("__pycache__")
    };
    files
        .filter(is_code)
        .map(|file| (file.clone(), site.join(file)))
        .filter(|(_, path)| path.is_file())
        .collect()
}

fn source_folder(record: &Path) -> Option<PathBuf> {
    let origin: Value = serde_json::from_slice(&fs::read(record.join("direct_url.json")).ok()?).ok()?;
    // On Windows the drive comes after a third slash.
    let scheme = if cfg!(windows) { "file:///" } else { "file://" };
    let path = percent_encoding::percent_decode_str(origin["url"].as_str()?.strip_prefix(scheme)?);
    Path::new(&*path.decode_utf8_lossy()).real().ok()
}

fn project_name(root: &Path) -> Option<String> {
    project::declared_name(root).as_deref().map(normalised).or_else(|| {
        let metadata = fs::read_to_string(root.join("PKG-INFO")).ok()?;
        metadata.lines().find_map(|line| line.strip_prefix("Name:")).map(normalised)
    })
}

fn normalised(name: &str) -> String {
    name.trim().to_lowercase().replace(['-', '.'], "_")
}
