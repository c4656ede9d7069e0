//! Which files are the project's own source.

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use globset::{Glob, GlobSet};
use model::{Error, Language, LeftOut, Result};
use regex::bytes::Regex;

use crate::Settings;

const TESTS: &str = "test code";
const TOOLING: &str = "not part of the product";

const VENDORED_FOLDERS: [&str; 11] = [
    "vendor",
    "_vendor",
    "vendored",
    "third_party",
    "thirdparty",
    "third-party",
    "3rdparty",
    "subprojects",
    "site-packages",
    "cextern",
    "_vendored",
];
/// These are vendored code only outside a package, where they can't be the project's own module.
const DEPENDENCY_FOLDERS: [&str; 5] = ["deps", "depends", "extern", "external", "externals"];
const TOOLING_FOLDERS: [&str; 16] = [
    "doc",
    "docs",
    "example",
    "examples",
    "demo",
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "fuzz",
    "misc",
    "scripts",
    "tools",
    "ci",
    "build",
    "dist",
];
const TOOLING_FILES: [&str; 8] = [
    "setup.py",
    "hatch_build.py",
    "pdm_build.py",
    "noxfile.py",
    "toxfile.py",
    "versioneer.py",
    "manage.py",
    "build.rs",
];

static GENERATED_HEADER: LazyLock<Regex> = LazyLock::new(|| {
    let mark = r"@generated|do not edit|(file|code)( is| was)? (auto-?|automatically )?generated|(auto-?|automatically )?generated (by|from)\b";
    Regex::new(&format!(
        r"(?im-u)^(\xEF\xBB\xBF)?[ \t]*(#|//|/?\*)[^a-z\n]*((this|warning|note)\W+)*({mark})"
    ))
    .expect("the pattern is valid")
});

#[derive(Debug, Default)]
pub struct Sources {
    pub files: Vec<String>,
    /// Those that the user named one by one.
    pub named: HashSet<String>,
    pub left_out: Vec<LeftOut>,
}

pub fn choose_sources(root: &Path, files: &[String], settings: &Settings) -> Result<Sources> {
    let (include, exclude) = (globs(&settings.include)?, globs(&settings.exclude)?);
    let paths = settings.paths.iter().map(|path| relative(root, path)).collect::<Result<Vec<String>>>()?;
    let everything: HashSet<&str> = files.iter().map(String::as_str).collect();
    let backend = if paths.is_empty() { native::own_backend(root) } else { Vec::new() };
    let mut sources = Sources::default();
    for file in files {
        let is_named = paths.contains(file);
        let below = paths
            .iter()
            .filter_map(|path| Path::new(file).strip_prefix(path).ok())
            .min_by_key(|it| it.as_os_str().len());
        let Some(below) = below.or(paths.is_empty().then_some(Path::new(file))) else { continue };
        let is_template = file.ends_with(".src") || file.ends_with(".in") || file.ends_with(".tp");
        if Language::of_file(file).is_none() && !(is_named && is_template) {
            if is_named {
                return Err(Error::Usage(format!(
                    "{file} is not Python, C, C++, Rust or Cython; name a source file or a folder"
                )));
            }
            continue;
        }
        let matches = |set| matches(set, file);
        let reason = match () {
            () if is_named => None,
            () if matches(&exclude) => Some("excluded by the settings"),
            () if !include.is_empty() => (!matches(&include))
                .then_some("not included by the settings")
                .or_else(|| by_name(root, file, below).filter(|it| *it == TESTS)),
            () if backend.iter().any(|it| Path::new(file).starts_with(it)) => Some(TOOLING),
            () => by_name(root, file, below)
                .or_else(|| is_generated(root, file, &everything).then_some("generated")),
        };
        match reason.or(root.join(file).is_symlink().then_some("a link")) {
            Some(reason) => sources.left_out.push(LeftOut { file: file.clone(), reason: reason.into() }),
            None => sources.files.push(file.clone()),
        }
        sources.named.extend(is_named.then(|| file.clone()));
    }
    if sources.files.is_empty() && paths.is_empty() {
        // With nothing else, what looked like tooling is the product.
        let is_product = |it: &mut LeftOut| {
            it.reason == TOOLING
                && it.file.contains('/')
                && !it.file.starts_with(['.'])
                && !it.file.starts_with("build/")
        };
        sources.files.extend(sources.left_out.extract_if(.., is_product).map(|it| it.file));
    }
    Ok(sources)
}

/// A glob can match a file's path, its name, or one of its folders.
pub(crate) fn matches(set: &GlobSet, file: &str) -> bool {
    Path::new(file)
        .ancestors()
        .any(|it| set.is_match(it) || it.file_name().is_some_and(|name| set.is_match(name)))
}

pub(crate) fn globs(patterns: &[String]) -> Result<GlobSet> {
    let globs: std::result::Result<Vec<Glob>, _> =
        patterns.iter().map(|it| Glob::new(it.trim_start_matches("./").trim_end_matches('/'))).collect();
    globs.and_then(GlobSet::new).map_err(|error| {
        Error::Usage(format!(
            "a glob in the settings (`include`, `exclude` or `fail-under-paths`) is not valid: {error}"
        ))
    })
}

fn relative(root: &Path, path: &Path) -> Result<String> {
    let real = root.join(path).canonicalize().map_err(|error| {
        let shown = path.strip_prefix(root).unwrap_or(path).display();
        Error::Usage(format!("cannot mutate {shown}: {error}; name a file or folder of the project"))
    })?;
    let inside = real.strip_prefix(root).map_err(|_| {
        Error::Usage(format!(
            "{} is outside the project at {}; run mutascope in its own project",
            real.display(),
            root.display()
        ))
    })?;
    Ok(inside.to_string_lossy().into_owned())
}

/// Only the part of the path `below` the folder that the user named is held against a file.
fn by_name(root: &Path, file: &str, below: &Path) -> Option<&'static str> {
    let path = Path::new(file);
    let name = path.file_name()?.to_str()?;
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    if stem.starts_with("test_") || stem.ends_with("_test") || matches!(name, "conftest.py" | "tests.py") {
        return Some(TESTS);
    }
    let in_package =
        |it: &Path| it.parent().is_some_and(|outer| root.join(outer).join("__init__.py").exists());
    let folders = path.ancestors().skip(1).take(below.components().count().saturating_sub(1));
    let by_folder = folders.filter_map(|folder| match folder.file_name()?.to_str()? {
        "tests" | "Tests" | "test" => Some(TESTS),
        "testing" | "testsuite" if !in_package(folder) => Some(TESTS),
        name if VENDORED_FOLDERS.contains(&name) || name.starts_with("vendored-") => Some("vendored"),
        name if DEPENDENCY_FOLDERS.contains(&name) && !in_package(folder) => Some("vendored"),
        name if name.starts_with('.') || name == "winbuild" => Some(TOOLING),
        name if TOOLING_FOLDERS.contains(&name) && !in_package(folder) => {
            let is_imported = matches!(name, "tools" | "scripts" | "misc")
                && root.join(folder).join("__init__.py").exists();
            (!is_imported).then_some(TOOLING)
        }
        _ => None,
    });
    by_folder
        .last()
        .or((TOOLING_FILES.contains(&name) && (!in_package(path) || file == name)).then_some(TOOLING))
}

fn is_generated(root: &Path, file: &str, everything: &HashSet<&str>) -> bool {
    let from_cython = file.rsplit_once('.').is_some_and(|(stem, extension)| {
        matches!(extension, "c" | "cpp") && everything.contains(format!("{stem}.pyx").as_str())
    });
    let mut head = Vec::new();
    let read = std::fs::File::open(root.join(file)).and_then(|it| it.take(400).read_to_end(&mut head));
    from_cython || (read.is_ok() && GENERATED_HEADER.is_match(&head))
}
