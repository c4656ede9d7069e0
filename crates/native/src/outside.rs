//! What a build takes from beside the project.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cargo_metadata::MetadataCommand;
use regex::bytes::Regex;
use system::RealPath;
use walkdir::WalkDir;

const BUILD_FILES: [&str; 7] =
    ["setup.py", "setup.cfg", "pyproject.toml", "CMakeLists.txt", "meson.build", "Makefile", "build.rs"];
/// A crate's manifest lies at the root, or a few folders down, as in `src/rust/`.
const DEEPEST_MANIFEST: usize = 3;

/// `../src`, or `"..", "src"` and `parent / "src"` as Python spells it.
static WAY_OUT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?:\.\./|\.\.["']\s*[,/]\s*["']|(?:parent|parents\[\d\]|pardir)\s*[,/]\s*["'])([\w-][\w.-]*)"#,
    )
    .expect("the pattern is valid")
});

/// The folders outside `root` that hold source for its build, and those that hold only settings. Source that
/// is missed here is still built, and is mutated when it is named.
pub fn inputs_outside(root: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (mut sources, mut settings) = (named_by_build_files(root), Vec::new());
    let is_visible =
        |it: &walkdir::DirEntry| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".");
    let entries =
        WalkDir::new(root).max_depth(DEEPEST_MANIFEST).into_iter().filter_entry(is_visible).flatten();
    let mut manifests: Vec<PathBuf> =
        entries.filter(|it| it.file_name() == "Cargo.toml").map(walkdir::DirEntry::into_path).collect();
    let mut done = 0;
    while let Some(manifest) = manifests.get(done).cloned() {
        done += 1;
        // A manifest that cargo refuses is left for the build to report.
        let Ok(metadata) = MetadataCommand::new().manifest_path(&manifest).no_deps().exec() else { continue };
        settings.push(metadata.workspace_root.into());
        let own = metadata.packages.into_iter().filter(|it| it.manifest_path == manifest);
        for folder in own.flat_map(|it| it.dependencies).filter_map(|it| it.path?.as_std_path().real().ok()) {
            if !manifests.contains(&folder.join("Cargo.toml")) {
                manifests.push(folder.join("Cargo.toml"));
                sources.push(folder);
            }
        }
    }
    sources.retain(|it| !it.starts_with(root));
    (sources, settings)
}

fn named_by_build_files(root: &Path) -> Vec<PathBuf> {
    let text: Vec<u8> = BUILD_FILES.iter().flat_map(|file| fs::read(root.join(file))).flatten().collect();
    let folder = |name: &str| {
        root.ancestors().skip(1).take(2).map(|outer| outer.join(name)).find(|it| system::tree::is_folder(it))
    };
    let has_native_source = |folder: &PathBuf| {
        let files = WalkDir::new(folder).into_iter().flatten();
        files.filter_map(|it| model::Language::of_file(it.path().to_str()?)).any(model::Language::is_native)
    };
    let folders = WAY_OUT.captures_iter(&text).filter_map(|it| folder(std::str::from_utf8(&it[1]).ok()?));
    folders.filter(|it| !root.starts_with(it)).filter(has_native_source).collect()
}
