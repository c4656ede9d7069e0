//! Which files are the project's own source.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::{Glob, GlobSet};
use model::{Error, Language, LeftOut, Result};
use regex::bytes::Regex;

use system::{Base, RealPath};

use crate::test_names::{TestNames, is_named_like_a_test};
use crate::{Settings, Tree, django};

const TESTS: &str = "test code";
const IGNORED: &str = "ignored by git";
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
    /// Those beside the project that were not asked for, and so are source only if the build compiles them.
    pub optional: HashSet<String>,
    /// Files in no known language, which are source if the build's C says that it comes from them.
    pub possible_templates: HashSet<String>,
    pub warnings: Vec<String>,
}

pub fn choose_sources(tree: &Tree, settings: &Settings) -> Result<Sources> {
    let Tree { base, files, .. } = tree;
    let root = &base.root;
    let (include, exclude) = (globs(&settings.include)?, globs(&settings.exclude)?);
    let paths = settings.paths.iter().map(|path| real_path(base, path)).collect::<Result<Vec<PathBuf>>>()?;
    let everything: HashSet<&str> = files.iter().map(String::as_str).collect();
    let is_within_a_path = |it: &PathBuf| !paths.iter().any(|path| path.starts_with(root.join(it)));
    let tooling: Vec<PathBuf> = native::build_tooling(root).into_iter().filter(is_within_a_path).collect();
    let from_the_root =
        |it: PathBuf| base.name(&tree.distribution().join(it)).filter(|it| !it.is_empty()).map(PathBuf::from);
    let ignored = system::git::ignored_in(tree.distribution()).into_iter().filter_map(from_the_root);
    let ignored: HashSet<PathBuf> = ignored.filter(is_within_a_path).collect();
    let mut sources = Sources { warnings: settings.warnings.clone(), ..Sources::default() };
    for (setting, patterns) in [("include", &settings.include), ("exclude", &settings.exclude)] {
        for pattern in patterns {
            let set = globs(std::slice::from_ref(pattern))?;
            if !files.iter().any(|file| matches(&set, file)) {
                sources.warnings.push(format!("`{pattern}` in `{setting}` matches no file"));
            }
        }
    }
    let names = TestNames::new(tree);
    let by_name = |file: &str, below: &Path| by_name(root, file, below, Some(&names));
    for file in files {
        let real = base.path(file);
        let is_named = paths.contains(&real);
        let below = paths
            .iter()
            .filter_map(|path| real.strip_prefix(path).ok())
            .min_by_key(|it| it.as_os_str().len());
        let Some(below) = below.or(paths.is_empty().then_some(Path::new(file))) else { continue };
        if paths.is_empty() && !tree.is_own(file) {
            if !Language::of_file(file).is_some_and(Language::is_native) {
                continue;
            }
            sources.optional.insert(file.clone());
        }
        let is_known = Language::of_file(file).is_some();
        if is_named && !is_known && !native::needs_build(root, files) && settings.build_command.is_none() {
            return Err(Error::Usage(format!(
                "{file} is not Python, C, C++, Rust or Cython; name a source file or a folder"
            )));
        }
        let matches = |set| matches(set, file);
        let reason = match () {
            () if is_named => None,
            () if matches(&exclude) => Some("excluded by the settings"),
            () if !include.is_empty() => (!matches(&include))
                .then_some("not included by the settings")
                .or_else(|| by_name(file, below).filter(|it| *it == TESTS)),
            () if tooling.iter().any(|it| Path::new(file).starts_with(it)) => Some(TOOLING),
            () if tree.not_copied.iter().any(|it| real.starts_with(it)) => Some(TOOLING),
            () => by_name(file, below)
                .or_else(|| (is_known && is_generated(root, file, &everything)).then_some("generated"))
                .or_else(|| native::is_a_vendored_header(root, file).then_some("vendored"))
                .or_else(|| {
                    let product = files.iter().filter(|it| !is_test_code(root, it));
                    native::is_a_module_for_tests(root, file, product).then_some(TESTS)
                })
                .or_else(|| django::is_among_settings(&real, below).then_some("Django's settings"))
                .or(Path::new(file).ancestors().any(|it| ignored.contains(it)).then_some(IGNORED)),
        };
        match reason.or(root.join(file).is_symlink().then_some("a link")) {
            None if !is_known && !is_named => drop(sources.possible_templates.insert(file.clone())),
            Some(_) if !is_known || sources.optional.contains(file) => {}
            Some(reason) => sources.left_out.push(LeftOut { file: file.clone(), reason: reason.into() }),
            None => sources.files.push(file.clone()),
        }
        sources.named.extend(is_named.then(|| file.clone()));
    }
    if sources.files.iter().all(|it| sources.optional.contains(it)) && paths.is_empty() {
        // With nothing else, what looked like tooling is the product.
        let is_product = |it: &mut LeftOut| {
            [TOOLING, IGNORED].contains(&&*it.reason)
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

fn real_path(Base { top, root }: &Base, path: &Path) -> Result<PathBuf> {
    let real = root.join(path).real().map_err(|error| {
        let shown = path.strip_prefix(root).unwrap_or(path).display();
        Error::Usage(format!("cannot mutate {shown}: {error}; name a file or folder of the project"))
    })?;
    if !real.starts_with(top) {
        return Err(Error::Usage(format!(
            "{} is outside the project at {}; run mutascope in its own project",
            real.display(),
            root.display()
        )));
    }
    Ok(real)
}

/// By its name alone, which is all that a deleted file has.
pub fn is_test_code(root: &Path, file: &str) -> bool {
    by_name(root, file, file.as_ref(), None) == Some(TESTS)
}

/// Only the part of the path `below` the folder that the user named is held against a file.
fn by_name(root: &Path, file: &str, below: &Path, names: Option<&TestNames>) -> Option<&'static str> {
    let path = Path::new(file);
    let name = path.file_name()?.to_str()?;
    let stem = model::generated_from(name).unwrap_or(name).rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_numbered = stem.starts_with(|it: char| it.is_ascii_digit()) || stem == "__init__";
    let in_package =
        |it: &Path| it.parent().is_some_and(|outer| root.join(outer).join("__init__.py").exists());
    let folders = path.ancestors().skip(1).take(below.components().count().saturating_sub(1));
    let by_folder = folders.filter_map(|folder| match folder.file_name()?.to_str()? {
        "tests" | "Tests" | "test" if !names.is_some_and(|it| it.is_a_product_package(folder)) => Some(TESTS),
        "testing" | "testsuite" if !in_package(folder) => Some(TESTS),
        "migrations" if is_numbered => Some("a migration"),
        _ if root.join(folder).join("script.py.mako").exists() => Some("a migration"),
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
    let by_folder = by_folder.last();
    let is_named_so = is_named_like_a_test(stem) && (stem != "tests" || name == "tests.py");
    let may_be_product = || by_folder.is_none() && names.is_some_and(|it| it.may_be_product(file));
    if name == "conftest.py" || (is_named_so && !may_be_product()) {
        return Some(TESTS);
    }
    by_folder.or((TOOLING_FILES.contains(&name) && (!in_package(path) || file == name)).then_some(TOOLING))
}

fn is_generated(root: &Path, file: &str, everything: &HashSet<&str>) -> bool {
    let from_cython = file.rsplit_once('.').is_some_and(|(stem, extension)| {
        matches!(extension, "c" | "cpp") && everything.contains(format!("{stem}.pyx").as_str())
    });
    // A template has the header of what it generates.
    if model::generated_from(file).is_some() {
        return false;
    }
    let from_a_template = model::TEMPLATE_ENDINGS.iter().any(|ending| {
        let template = format!("{file}{ending}");
        everything.contains(template.as_str()) && Language::of_file(&template).is_some()
    });
    let mut head = Vec::new();
    let read = std::fs::File::open(root.join(file)).and_then(|it| it.take(400).read_to_end(&mut head));
    from_cython || from_a_template || (read.is_ok() && GENERATED_HEADER.is_match(&head))
}
