use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::path::{Path, PathBuf};
use std::process::Command;

use model::{Mutant, Run, Verdict};
use system::RealPath;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::{environment, wine};

/// A project in a scratch folder, and the environment that its user has active.
pub struct Project {
    scratch: TempDir,
    pub root: PathBuf,
    pub environment: PathBuf,
    pub variables: Vec<(&'static str, PathBuf)>,
}

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn expect(self, status: i32, words: &str) -> Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(
            self.status == Some(status) && said.contains(words),
            "wanted {status} and {words:?}, got {:?}:\n{said}",
            self.status
        );
        self
    }
}

impl Project {
    fn empty(name: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().real().unwrap().join(name);
        fs::create_dir(&root).unwrap();
        Self { scratch, root, environment: environment::shared(&["pytest"]), variables: Vec::new() }
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::empty("project");
        files.iter().for_each(|(file, text)| project.write(file, text));
        project
    }

    /// A copy of a folder of this repository.
    pub fn copy_of(folder: &str) -> Self {
        let from = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder);
        let project = Self::empty(folder.rsplit('/').next().unwrap());
        for entry in WalkDir::new(&from)
            .into_iter()
            .filter_entry(|it| it.file_name() != ".mutascope")
            .map(Result::unwrap)
        {
            if !entry.file_type().is_dir() {
                system::tree::copy_entry(
                    entry.path(),
                    &project.root.join(entry.path().strip_prefix(&from).unwrap()),
                )
                .unwrap();
            }
        }
        project
    }

    pub fn write(&self, file: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.root.join(file).parent().unwrap()).unwrap();
        fs::write(self.root.join(file), bytes).unwrap();
    }

    /// A path beside the project, which is removed with it.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Uses an environment with exactly these packages.
    pub fn needing(self, packages: &[&str]) -> Self {
        Self { environment: environment::shared(packages), ..self }
    }

    /// For packages that are named by their path from the project.
    pub fn with_own_environment(self, packages: &[&str]) -> Self {
        let folder = self.outside("venv");
        self.with_environment_in(folder, packages)
    }

    pub fn with_environment_in(self, folder: impl AsRef<Path>, packages: &[&str]) -> Self {
        let project = Self { environment: self.root.join(folder), ..self };
        environment::create(&project.environment, packages, &project.root);
        project
    }

    /// Installs the project beside these packages, which must be enough to build it.
    pub fn installed(self, packages: &[&str], editable: bool) -> Self {
        let project = self.with_own_environment(packages);
        let mut install = project.activate(environment::install(&project.environment));
        environment::must(
            install
                .args(["--no-cache", "--no-deps", "--no-build-isolation"])
                .args(editable.then_some("-e"))
                .arg("."),
        );
        project
    }

    pub fn activate(&self, mut command: Command) -> Command {
        let path = format!("{}:{}", self.environment.join("bin").display(), std::env::var("PATH").unwrap());
        command.current_dir(&self.root).env("VIRTUAL_ENV", &self.environment).env("PATH", path);
        wine::folder().inspect(|it| wine::activate(it, &self.environment, &mut command));
        // Few users set this.
        command.env_remove("PYTHONDONTWRITEBYTECODE");
        // Optimising a crate's dependencies would be most of a test's time.
        command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0").envs(self.variables.clone());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.activate(match wine::folder() {
            Some(folder) => wine::command(&folder.join("mutascope.exe")),
            None => Command::new(env!("CARGO_BIN_EXE_mutascope")),
        });
        command.args(arguments);
        command
    }

    /// Runs mutascope, and checks that it left the project's files as they were.
    #[track_caller]
    pub fn mutascope(&self, arguments: &[&str]) -> Outcome {
        let before = self.contents();
        let output = self.command(arguments).output().unwrap();
        let after = self.contents();
        let changed: Vec<_> =
            before.keys().chain(after.keys()).filter(|file| before.get(*file) != after.get(*file)).collect();
        assert!(changed.is_empty(), "these changed: {changed:?}");
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// A run that must finish with a verdict for every mutant.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Run {
        let outcome = self.mutascope(&[&["run", "--json", "-"], arguments].concat()).expect(0, "Mutants:");
        let run: Run = serde_json::from_str(&outcome.stdout).unwrap();
        assert!(run.complete && run.mutants.iter().all(|mutant| mutant.judgement.is_some()));
        run
    }

    /// The JSON of a command that must end with this status.
    #[track_caller]
    pub fn json(&self, arguments: &[&str], status: i32) -> serde_json::Value {
        serde_json::from_str(
            &self.mutascope(&[arguments, &["--json", "-"]].concat()).expect(status, "").stdout,
        )
        .unwrap()
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.root.join(file)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, file: &str, old: &str, new: &str) {
        assert!(self.read(file).contains(old), "{file} has no {old:?}");
        self.write(file, self.read(file).replacen(old, new, 1));
    }

    /// Runs a shell command that must succeed, with the environment active.
    #[track_caller]
    pub fn shell(&self, line: &str) -> String {
        environment::must(
            self.activate(system::shell(line)).env("MUTASCOPE", env!("CARGO_BIN_EXE_mutascope")),
        )
    }

    /// The mutants that turn a line into `becomes`, spaces and round brackets aside.
    pub fn mutants_making<'r>(
        &self,
        run: &'r Run,
        file: &str,
        line: usize,
        becomes: &str,
    ) -> Vec<&'r Mutant> {
        let bare = |text: &str| text.replace(|it: char| it.is_whitespace() || it == '(' || it == ')', "");
        let source = languages::Source::read(&self.root, file).unwrap();
        let makes = |mutant: &&Mutant| {
            mutant.file == file
                && bare(languages::Source::decode(file, source.apply(&mutant.edits)).unwrap().line_text(line))
                    == bare(becomes)
        };
        run.mutants.iter().filter(makes).collect()
    }

    #[track_caller]
    pub fn verdict(&self, run: &Run, file: &str, line: usize, becomes: &str) -> Verdict {
        let mutants = self.mutants_making(run, file, line, becomes);
        mutants
            .first()
            .unwrap_or_else(|| panic!("no mutant makes {file}:{line} `{becomes}`"))
            .verdict()
            .unwrap()
    }

    pub fn contents(&self) -> BTreeMap<PathBuf, (Permissions, Vec<u8>)> {
        contents(&self.root)
    }
}

pub fn contents(folder: &Path) -> BTreeMap<PathBuf, (Permissions, Vec<u8>)> {
    let entries = WalkDir::new(folder)
        .into_iter()
        .filter_entry(|it| it.file_name() != ".mutascope")
        .map(Result::unwrap);
    let files = entries.filter(|it| it.file_type().is_file());
    files
        .map(|it| {
            (it.path().to_owned(), (it.metadata().unwrap().permissions(), fs::read(it.path()).unwrap()))
        })
        .collect()
}
