//! The copy of the project in which one attempt at a build runs, and that attempt's environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use model::{Context, Language, Result};
use system::{Finished, RealPath, tree};

use crate::Request;
use crate::environment::Environment;
use crate::times::Times;

/// A file of the project, and the bytes that a build gets in place of its own.
pub type Replaced<'a> = (&'a str, &'a [u8]);

#[derive(Clone, Copy, Debug)]
pub enum Kind<'a> {
    Guarded,
    Plain(&'a [Replaced<'a>]),
}

impl Kind<'_> {
    pub fn name(self) -> &'static str {
        match self {
            Self::Guarded => "guarded",
            Self::Plain(_) => "plain",
        }
    }
}

pub struct Stage<'a> {
    pub request: &'a Request,
    pub kind: Kind<'a>,
    pub copy: PathBuf,
    pub environment: &'a Environment,
    variables: BTreeMap<OsString, OsString>,
    times: Times,
}

impl<'a> Stage<'a> {
    /// Starts from nothing but the user's files: what an earlier build left could be stale.
    pub fn new(request: &'a Request, kind: Kind<'a>, environment: &'a Environment) -> Result<Self> {
        let (project, copied) = (request.base(), request.copy());
        let copy = copied.root.clone();
        tree::remove(&copied.top)
            .and_then(|()| fs::create_dir_all(&copy))
            .cannot("clear the build's copy")?;
        let mut times = Times::load(request.state.join(kind.name()).join("times.json"));
        for file in build_inputs(&request.files) {
            tree::copy_project_file(&project, &copied, file)
                .and_then(|()| times.stamp(&copy, file))
                .cannot(format!("copy {file}"))?;
        }
        let borrowed = Vec::from_iter(build_inputs(&request.borrowed).cloned());
        tree::link_to_project(&project, &copied, &[&request.links[..], &borrowed].concat())
            .cannot("link to the rest of the repository")?;
        system::git::give_own_repository(&project, &copied).cannot("copy the git history")?;
        let variables = environment.variables(request);
        let mut stage = Self { request, kind, copy, environment, variables, times };
        if let Kind::Plain(replaced) = kind {
            replaced.iter().try_for_each(|(file, bytes)| stage.write(file, bytes))?;
        }
        Ok(stage)
    }

    pub fn is_guarded(&self) -> bool {
        matches!(self.kind, Kind::Guarded)
    }

    /// The files to guard that are in one of `languages`. A plain build has none.
    pub fn targets(&self, languages: &[Language]) -> Vec<&'a str> {
        let wanted = |file: &&str| Language::of_file(file).is_some_and(|found| languages.contains(&found));
        let targets = if self.is_guarded() { self.request.targets.as_slice() } else { &[] };
        targets.iter().map(String::as_str).filter(wanted).collect()
    }

    /// Replaces or adds a file of the copy. Its time moves on only if its bytes differ from those that
    /// the last build of this kind saw.
    pub fn write(&mut self, file: &str, bytes: &[u8]) -> Result<()> {
        let copy = self.request.copy();
        let path = copy.path(file);
        // A link may lead out of the copy, and what it leads to is the user's.
        let inside = path.real().ok().filter(|real| real.starts_with(&copy.top));
        let path = inside.unwrap_or(path);
        let file = copy.name(&path).unwrap_or(file.into());
        if path.is_symlink() {
            tree::remove(&path).cannot(format!("replace the copy of {file}"))?;
        }
        fs::create_dir_all(path.parent().unwrap_or(&self.copy))
            .and_then(|()| fs::write(&path, bytes))
            .and_then(|()| self.times.stamp(&self.copy, &file))
            .cannot(format!("write the copy of {file}"))
    }

    /// Makes a file of the copy newer than all the others.
    pub fn touch(&self, file: &str) -> Result<()> {
        let opened = fs::File::options().write(true).open(self.copy.join(file));
        opened
            .and_then(|it| it.set_modified(std::time::SystemTime::now()))
            .cannot(format!("touch the copy of {file}"))
    }

    /// A folder that is kept from one build of this kind to the next.
    pub fn kept_folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.request.state.join(self.kind.name()).join(name);
        fs::create_dir_all(&folder).cannot(format!("create {}", folder.display()))?;
        Ok(folder)
    }

    pub fn empty_folder(&self, name: &str) -> Result<PathBuf> {
        tree::remove(&self.kept_folder(name)?).cannot(format!("clear the build's {name} folder"))?;
        self.kept_folder(name)
    }

    /// What the build will see in an environment variable.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        self.variables.get(OsStr::new(name)).cloned().or_else(|| std::env::var_os(name))
    }

    pub fn set_variable(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    /// Puts a folder of programs before all others.
    pub fn prepend_path(&mut self, folder: &Path) -> Result<()> {
        let rest = self.variable("PATH").unwrap_or_default();
        let folders = std::iter::once(folder.to_owned()).chain(std::env::split_paths(&rest));
        self.set_variable("PATH", std::env::join_paths(folders).cannot("put the build's programs on PATH")?);
        Ok(())
    }

    /// Runs a command with the build's variables, in the copy unless it names another folder.
    pub fn run(&self, mut command: Command) -> Result<Finished> {
        self.times.save()?;
        if command.get_current_dir().is_none() {
            command.current_dir(&self.copy);
        }
        command.env_remove(crate::SWITCH_VARIABLE).envs(&self.variables);
        // What it makes from mutated source must not land in the user's repository.
        let linked = self.request.links.iter().map(|it| self.request.base().path(it)).collect();
        let borrows =
            (!self.request.borrowed.is_empty()).then(|| [self.request.copy().top, self.request.base().top]);
        system::run_sparing(
            &command,
            &self.request.state.join(format!("{}.log", self.kind.name())),
            linked,
            borrows,
        )
    }
}

/// Leaves out the build folders of the user's own builds, which hold paths into the user's tree.
fn build_inputs(files: &[String]) -> impl Iterator<Item = &String> {
    let configured: Vec<&str> = files
        .iter()
        .filter_map(|file| {
            file.strip_suffix("CMakeCache.txt").or(file.strip_suffix("meson-private/coredata.dat"))
        })
        .filter(|folder| folder.ends_with('/'))
        .chain(["build/lib.", "build/lib/", "build/temp.", "build/bdist."])
        .collect();
    files.iter().filter(move |file| {
        *file != "CMakeCache.txt" && !configured.iter().any(|folder| file.starts_with(folder))
    })
}
