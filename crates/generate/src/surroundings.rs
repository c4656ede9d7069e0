//! A copy of the project in which no secret is what it was: it has other variables, an empty home folder, and
//! other contents in the files that git ignores. What is the same there and in a usual copy is fit to commit.

mod committed;
mod ignored;
mod settings;
mod stand_ins;
mod variables;

use std::ffi::OsString;
use std::process::Command;

use audit::{Copy, Plain};
use model::{Context, Result};
use native::Build;
use project::Project;
use serde_json::json;

use self::committed::Committed;
use self::ignored::Ignored;
use self::settings::Alterer;
use crate::search;

/// Names the file that `mutascope_search/altered.py` reads as each interpreter starts.
const DESCRIPTION_VARIABLE: &str = "MUTASCOPE_ALTERED";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    Everything,
    /// Spares what the repository gives away already, and where a database on this machine is. Such settings
    /// choose among the code's own options, as `APP_ENV=test` does, so the code may not run with any other.
    PrivateSettings,
}

pub(crate) struct Surroundings<'a> {
    project: &'a Project,
    plain: &'a Plain,
    build: Option<&'a Build>,
    committed: Committed,
    /// The files that tests are wanted for. They stay as they are, even if git ignores them.
    sources: Vec<&'a String>,
    /// A file of earlier tests that is about to be replaced.
    replaced: Option<String>,
}

impl<'a> Surroundings<'a> {
    pub fn new(
        project: &'a Project,
        plain: &'a Plain,
        build: Option<&'a Build>,
        sources: Vec<&'a String>,
    ) -> Self {
        Self { project, plain, build, committed: Committed::of(&project.root), sources, replaced: None }
    }

    pub fn without(self, file: &str) -> Self {
        Self { replaced: Some(file.into()), ..self }
    }

    /// Those to try in turn for the suite's fixtures, once the suite has run. If it uses a server, then with another
    /// `TESTING` or `REDIS_DB` a fixture that clears a test database could clear a real one.
    pub fn extents_for_suite(&self) -> &'static [Extent] {
        match self.plain.is_shared() {
            true => &[Extent::PrivateSettings],
            false => &[Extent::Everything, Extent::PrivateSettings],
        }
    }

    pub fn altered(&self, name: &str, extent: Extent) -> Result<AlteredCopy<'a>> {
        let copy = match self.build {
            Some(_) => self.plain.with_build(name, self.build)?,
            None => self.plain.unedited(name)?,
        };
        search::install(&copy)?;
        let (root, folder) = (&self.project.root, copy.scratch("altered"));
        let mut alterer = Alterer::new(&self.committed, extent, root, &folder);
        let ignored = Ignored::in_copy(&copy, self.project);
        let names = ignored.files.iter().filter(|it| !self.sources.contains(it));
        let mut files = Vec::from_iter(names.filter_map(|name| {
            Some((name.clone(), ignored::altered(&copy.root().join(name), &mut alterer)?))
        }));
        files.extend(self.replaced.clone().map(|it| (it, Vec::new())));
        let (home, description) = (folder.join("home"), folder.join("description.json"));
        let mut variables = variables::altered(&mut alterer, &home);
        variables.push((DESCRIPTION_VARIABLE.into(), Some(description.clone().into())));
        let described = json!({
            "stand_ins": alterer.stand_ins.words(),
            "home": std::env::home_dir().filter(|it| it.parent().is_some()),
            "ignored": ignored.originals,
            "state": self.project.state(),
            "interpreter": self.plain.interpreter(),
        });
        let prepare = || {
            std::fs::create_dir_all(&home)?;
            std::fs::write(&description, described.to_string())
        };
        prepare().cannot("write in .mutascope")?;
        search::run_at_start(&copy, "altered")?;
        let mut altered = AlteredCopy { copy, variables, files };
        altered.restore().map(|()| altered)
    }
}

pub(crate) struct AlteredCopy<'a> {
    pub copy: Copy<'a>,
    /// One with no value is removed.
    variables: Vec<(OsString, Option<OsString>)>,
    files: Vec<(String, Vec<u8>)>,
}

impl AlteredCopy<'_> {
    /// Gives a command of this copy the altered variables, but for those that it sets itself.
    pub fn inside(&self, mut command: Command) -> Command {
        let own = Vec::from_iter(command.get_envs().map(|(name, _)| name.to_owned()));
        for (name, value) in self.variables.iter().filter(|(name, _)| !own.contains(name)) {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    /// Restoring the copy alone would bring back the real contents of an ignored file that a test has written.
    pub fn restore(&mut self) -> Result<()> {
        self.copy.restore()?;
        self.files.iter().try_for_each(|(file, bytes)| self.copy.write(file, bytes))
    }
}
