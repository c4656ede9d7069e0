//! What a build takes from beside the project.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cargo_metadata::MetadataCommand;
use regex::bytes::Regex;
use system::RealPath;
use walkdir::WalkDir;

const CMAKE_FILE: &str = "CMakeLists.txt";
const BUILD_FILES: [&str; 7] =
    ["setup.py", "setup.cfg", "pyproject.toml", CMAKE_FILE, "meson.build", "Makefile", "build.rs"];
/// A crate's manifest lies at the root, or a few folders down, as in `src/rust/`.
const DEEPEST_MANIFEST: usize = 3;

/// A way out is followed this far even if it seems shorter, since it may start from a variable.
const FOLDERS_UP: usize = 2;

/// A path that ends in `..`, or CMake's words for a parent.
static WAY_UP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"[\s"'(/](?:\.\./)*\.\./?[\s"')]|\bPARENT_PATH\b|\s(?:DIRECTORY|PATH)\s*\)"#)
        .expect("the pattern is valid")
});
static CMAKE_SETTING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u)cmake").expect("the pattern is valid"));

/// `../src`, or `"..", "src"` and `parent / "src"` as Python spells it.
static WAY_OUT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?:(?:\.\./)+|\.\.["']\s*[,/]\s*["']|(?:parent|parents\[\d\]|pardir)\s*[,/]\s*["'])([\w-][\w.-]*)"#,
    )
    .expect("the pattern is valid")
});

/// The folders outside `root` that hold source for its build, and those that hold only settings. Source that
/// is missed here is still built, is listed as left out, and is mutated when it is named.
pub fn inputs_outside(root: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (mut sources, mut settings) = named_by_build_files(root);
    let mut manifests = Vec::from_iter(files_near(root).filter(|it| it.ends_with("Cargo.toml")));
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

/// Follows the build files from the root outwards. Gives the folders of source, and those above the root whose
/// own CMake project is part of the build.
fn named_by_build_files(root: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (mut folders, mut enclosing) = (vec![root.to_owned()], Vec::new());
    let mut done = 0;
    while let Some(folder) = folders.get(done).cloned() {
        done += 1;
        let mut found = Vec::new();
        for file in build_files_in(&folder) {
            let (text, place) = (fs::read(&file).unwrap_or_default(), file.parent().unwrap_or(root));
            let above = |steps: usize| place.ancestors().skip(1).take(steps.max(FOLDERS_UP));
            for way in WAY_OUT.captures_iter(&text) {
                let (steps, name) = (way[0].windows(2).filter(|it| it == b"..").count(), &way[1]);
                let mut places = above(steps).map(|it| it.join(&*String::from_utf8_lossy(name)));
                found.extend(places.find(|it| system::tree::is_folder(it)));
            }
            let is_for_cmake = file.ends_with(CMAKE_FILE) || CMAKE_SETTING.is_match(&text);
            for way in WAY_UP.find_iter(&text).filter(|_| is_for_cmake) {
                let steps = way.as_bytes().windows(2).filter(|it| it == b"..").count();
                let is_new =
                    |it: &&Path| root.starts_with(it) && *it != root && it.join(CMAKE_FILE).is_file();
                enclosing.extend(above(steps).filter(is_new).map(Path::to_owned));
            }
        }
        // CMake's own language can reach any folder of such a project. Only what is compiled will be mutated.
        let on_the_way =
            root.ancestors().skip(1).filter(|it| enclosing.iter().any(|top| it.starts_with(top)));
        let beside = on_the_way.flat_map(fs::read_dir).flatten().flatten().map(|it| it.path());
        found.extend(beside.filter(|it| system::tree::is_folder(it) && !is_hidden(it) && !is_built_in(it)));
        found.sort();
        for it in found {
            let is_known = root.starts_with(&it) || folders.iter().any(|known| it.starts_with(known));
            if !is_known && has_native_source(&it) {
                folders.push(it);
            }
        }
    }
    (folders.split_off(1), enclosing)
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."))
}

/// Whether a folder is a build's, or an environment.
fn is_built_in(folder: &Path) -> bool {
    ["CMakeCache.txt", "pyvenv.cfg", "conda-meta"].iter().any(|it| folder.join(it).exists())
}

fn files_near(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_wanted =
        |it: &walkdir::DirEntry| it.depth() == 0 || !(is_hidden(it.path()) || is_built_in(it.path()));
    let entries = WalkDir::new(folder).max_depth(DEEPEST_MANIFEST).into_iter().filter_entry(is_wanted);
    entries.flatten().map(walkdir::DirEntry::into_path)
}

/// Those at its top, and the ones that CMake reads below.
fn build_files_in(folder: &Path) -> Vec<PathBuf> {
    let own = BUILD_FILES.iter().map(|it| folder.join(it));
    let has_more = folder.join(CMAKE_FILE).is_file();
    let below = has_more.then(|| files_near(folder).filter(|it| it.ends_with(CMAKE_FILE)));
    own.chain(below.into_iter().flatten()).collect()
}

fn has_native_source(folder: &Path) -> bool {
    let files = WalkDir::new(folder).into_iter().flatten();
    files.filter_map(|it| model::Language::of_file(it.path().to_str()?)).any(model::Language::is_native)
}
