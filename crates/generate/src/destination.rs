//! Where a file of tests goes, and how it finds the code from there.

use std::path::{Path, PathBuf};
use std::process::Command;

use audit::Plain;
use globset::Glob;
use model::{Context, Error, Invocation, Result};
use project::Report;
use system::RealPath;

use crate::search::{self, module_of};

#[derive(Clone)]
pub(crate) struct Destination {
    pub path: PathBuf,
    /// Where it is in a copy of the project.
    pub in_copy: String,
    /// Source for the project's root, as seen from the file; none if the file is outside the project.
    root: Option<String>,
}

/// What the suite's runner wants a file of tests to be called, with `*` for the rest.
pub(crate) struct Naming(String);

impl Default for Naming {
    fn default() -> Self {
        Self("test_*.py".into())
    }
}

impl Naming {
    pub fn of(plain: &Plain, invocation: &Invocation) -> Result<Self> {
        let mut patterns = Vec::<String>::new();
        if invocation.test_command.is_none() {
            // It needs no build, so a file in the way is refused before there is one.
            let mut copy = plain.with_build("naming", None)?;
            search::install(&copy)?;
            let log = copy.scratch("patterns.log");
            system::tree::create(&log).cannot("write in .mutascope")?;
            copy.learn(&copy.pytest(true, ["-p", "mutascope_amplify.patterns"]), &log)?;
            patterns =
                copy.said(&log).lines().find_map(|it| serde_json::from_str(it).ok()).unwrap_or_default();
        }
        let names = Vec::from_iter(patterns.iter().filter_map(|it| it.rsplit('/').next()));
        let takes_the_usual = |name: &&str| {
            Glob::new(name).is_ok_and(|it| it.compile_matcher().is_match("test_new_mutants.py"))
        };
        let is_simple = |name: &&&str| name.matches(['*', '?', '[']).eq(["*"]) && name.ends_with(".py");
        if names.is_empty() || names.iter().any(takes_the_usual) {
            return Ok(Self::default());
        }
        names.iter().find(is_simple).map(|&it| Self(it.into())).ok_or_else(|| {
            Error::Usage(format!(
                "pytest would never run a new file, since it collects only `{}`; add `test_*.py` to its \
                 `python_files`, or extend the tests that you have with --patch",
                names.join("`, `")
            ))
        })
    }

    /// The stem of a file of tests, without what marks it as one.
    pub fn subject_of<'a>(&self, stem: &'a str) -> &'a str {
        let (start, end) = self.0.trim_end_matches(".py").split_once('*').unwrap_or_default();
        let unmarked = stem.strip_prefix(start).and_then(|it| it.strip_suffix(end));
        unmarked.unwrap_or(stem.trim_start_matches("test_").trim_end_matches("_test"))
    }

    /// The first that will do of those for `STEM`, `STEM_2` and so on.
    pub fn first_numbered(&self, folder: &Path, stem: &str, will_do: impl Fn(&PathBuf) -> bool) -> PathBuf {
        let stems = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}_{number}")));
        stems.map(|it| folder.join(self.0.replace('*', &it))).find(will_do).unwrap_or_default()
    }
}

impl Destination {
    pub fn new(root: &Path, path: &Path, force: bool) -> Result<Self> {
        if path.is_dir() || (path.symlink_metadata().is_ok() && !force) {
            return Err(Error::Usage(format!(
                "{} exists; name another place, or replace it with --force",
                path.display()
            )));
        }
        Report::Tests.may_replace(path, "--output")?;
        let whole = std::path::absolute(path).cannot("find the current folder")?;
        let (real, existing) =
            whole.ancestors().find_map(|it| Some((it.real().ok()?, it))).unwrap_or((whole.clone(), &whole));
        if existing != whole && !real.is_dir() {
            return Err(Error::Usage(format!("{} is no folder; name another place", existing.display())));
        }
        let can_write = match existing == whole {
            true => std::fs::File::options().append(true).open(&real).map(drop),
            false => tempfile::tempfile_in(&real).map(drop),
        };
        can_write.map_err(|it| {
            Error::Usage(format!("cannot write {}: {it}; name another place", path.display()))
        })?;
        let real: PathBuf = real.join(whole.strip_prefix(existing).unwrap_or(&whole)).components().collect();
        let inside = real.strip_prefix(root).ok();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self {
            path: path.to_owned(),
            in_copy: inside
                .map_or(format!("generated_tests/{name}"), |it| system::slashed(it).unwrap_or_default()),
            root: inside.map(|it| format!("pathlib.Path(__file__).parents[{}]", it.components().count() - 1)),
        })
    }

    /// Source for a path of the project. A file outside it is run from the project's root.
    pub fn path_to(&self, relative: &Path) -> String {
        let root = self.root.as_deref().unwrap_or("pathlib.Path.cwd()");
        if relative.as_os_str().is_empty() {
            root.into()
        } else {
            format!("{root} / {}", serde_json::json!(relative))
        }
    }

    /// Source for the folder to import a file from, unless plain `pytest` finds it anyway.
    pub fn import_root(&self, root: &Path, python: &Path, file: &str) -> Option<String> {
        let (module, folder) = module_of(root, file);
        let sets_path =
            ["pyproject.toml", "pytest.ini", ".pytest.ini", "tox.ini", "setup.cfg"].iter().any(|name| {
                std::fs::read_to_string(root.join(name))
                    .is_ok_and(|text| text.lines().any(|line| line.starts_with("pythonpath")))
            });
        // pytest puts the first folder above a test's packages on the path, and likewise for a conftest file.
        let base = Path::new(&self.in_copy)
            .ancestors()
            .skip(1)
            .find(|it| !root.join(it).join("__init__.py").exists());
        let is_found =
            self.root.is_some() && (base == Some(&folder) || root.join(&folder).join("conftest.py").exists());
        // `PYTHONPATH` counts, since the suite relies on it too. The working folder does not.
        let test = "import sys; del sys.path[0]; import importlib.util as it; sys.exit(not it.find_spec(sys.argv[1]))";
        let top = module.split('.').next().unwrap_or_default();
        let mut search = Command::new(python);
        search.args(["-Bc", test, top]).env_remove("PYTHONSAFEPATH").current_dir(root);
        let is_needless = sets_path
            || is_found
            || search.output().is_ok_and(|it| it.status.success())
            || self.has_neighbours_that_import(top);
        (!is_needless).then(|| self.path_to(&folder))
    }

    /// However those are run, a new test will be too.
    fn has_neighbours_that_import(&self, module: &str) -> bool {
        let files = self.path.parent().and_then(|it| std::fs::read_dir(Path::new(".").join(it)).ok());
        let paths = files.into_iter().flatten().flatten().map(|it| it.path());
        let sources = paths.filter(|it| it.extension().is_some_and(|it| it == "py"));
        let texts = Vec::from_iter(sources.filter_map(|it| std::fs::read_to_string(it).ok()));
        let imports = |line: &str| {
            let mut words = line.split([' ', '.']);
            matches!(words.next(), Some("from" | "import")) && words.next() == Some(module)
        };
        texts.iter().any(|it| it.lines().any(imports)) && !texts.iter().any(|it| it.contains("sys.path"))
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let made = self.path.parent().map_or(Ok(()), std::fs::create_dir_all);
        made.and_then(|()| std::fs::write(&self.path, text)).cannot(format!("write {}", self.path.display()))
    }
}
