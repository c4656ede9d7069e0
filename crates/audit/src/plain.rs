//! What a person would do: edit a new copy of the project, rebuild it, and run a command there.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use languages::Source;
use model::{Error, Invocation, Language, Mutant, Result, Run, TestStatus};
use native::{Artifacts, Build, Request};
use project::{Interpreter, Launch, Project, Settings};
use system::fence::Mode;
use workspace::{Layout, Limits, Origin, Watchdog, Workspace};

use crate::Address;

const MEMORY_LIMIT: u64 = 4 << 30;

pub struct Plain {
    origin: Origin,
    invocation: Invocation,
    request: Option<Request>,
    /// Tests that fail with no mutant.
    unsound: Vec<String>,
}

/// The inner error has the compiler's words.
type Built<'a> = Result<std::result::Result<Copy<'a>, String>>;

impl Plain {
    pub fn new(project: &Project, settings: &Settings) -> Result<Self> {
        let interpreter = Interpreter::find(&project.root, settings.python.as_deref())?;
        let origin = Origin::new(project, &settings.paths, interpreter)?;
        let invocation = settings.invocation(&origin.tree, &origin.interpreter)?;
        let request = origin.build_request(&invocation, Vec::new(), settings.job_count());
        Ok(Self { origin, invocation, request, unsound: Vec::new() })
    }

    /// As a stored run did it. Its files must not have changed.
    pub fn like(project: &Project, run: &Run, jobs: usize) -> Result<Self> {
        let is_stale = |file: &&String| {
            !run.was_made_from(file, &std::fs::read(project.root.join(file)).unwrap_or_default())
        };
        if let Some(file) = run.sources.keys().find(is_stale) {
            return Err(Error::Usage(format!(
                "{file} has changed since the stored run; run `mutascope run` again"
            )));
        }
        let python = Settings::like(&run.invocation).python;
        let mutated = Vec::from_iter(
            run.sources.keys().filter(|it| system::Base::is_above_root(it)).map(PathBuf::from),
        );
        let origin = Origin::new(project, &mutated, Interpreter::find(&project.root, python.as_deref())?)?;
        let unsound =
            run.tests.iter().filter(|test| matches!(test.status, TestStatus::Failing | TestStatus::Flaky));
        Ok(Self {
            request: origin.build_request(&run.invocation, Vec::new(), jobs),
            origin,
            invocation: run.invocation.clone(),
            unsound: unsound.map(|test| test.id.clone()).collect(),
        })
    }

    /// There is one plain build, and it holds one edit at a time.
    pub fn needs_builds(&self) -> bool {
        self.request.is_some()
    }

    /// Whether what has been learned so far shows that two copies of the suite would disturb each other.
    pub fn is_shared(&self) -> bool {
        !self.origin.shared().is_empty()
    }

    pub fn interpreter(&self) -> &Path {
        &self.origin.interpreter.executable
    }

    pub fn require_pytest(&self) -> Result<()> {
        self.origin.interpreter.require_pytest()
    }

    /// The build that has every mutant of these files behind a switch, if the project has native code.
    pub fn guarded_build(&self, targets: Vec<String>, say: &dyn Fn(&str)) -> Result<Option<Build>> {
        let request = self.request.clone().inspect(|_| say("Building"));
        request.map(|request| native::build(&Request { targets, ..request })).transpose()
    }

    /// The same with sanitizers. It is kept apart, so that neither build undoes the other.
    pub(crate) fn sanitized_build(&self, targets: Vec<String>) -> Result<Option<Build>> {
        let sanitized =
            |it: Request| Request { targets, sanitizes: true, state: it.state.join("sanitized"), ..it };
        self.request.clone().map(sanitized).as_ref().map(native::build).transpose()
    }

    pub fn with_build(&self, name: &str, build: Option<&Build>) -> Result<Copy<'_>> {
        self.copy(name, build.map(|it| &it.artifacts), build.map_or(1, |it| it.switch_bytes))
    }

    fn copy(&self, name: &str, artifacts: Option<&Artifacts>, switch_bytes: usize) -> Result<Copy<'_>> {
        let layout = Layout::new(&self.origin, artifacts);
        let libraries = layout.libraries().cloned().collect();
        let workspace = Workspace::create(name, &self.origin, layout.into(), switch_bytes)?;
        workspace.leave_out(&self.unsound)?;
        Ok(Copy {
            workspace,
            invocation: &self.invocation,
            libraries,
            leaves_tests_out: !self.unsound.is_empty(),
        })
    }

    pub fn unedited(&self, name: &str) -> Result<Copy<'_>> {
        self.edited(name, None)?.map_err(Error::CannotJudge)
    }

    pub fn mutated(&self, name: &str, mutant: &Mutant) -> Built<'_> {
        let source = Source::read(&self.origin.root, &mutant.file).map_err(Error::CannotJudge)?;
        self.edited(name, Some((&mutant.file, &source.apply(&mutant.edits))))
    }

    pub fn edited(&self, name: &str, edit: Option<(&str, &[u8])>) -> Built<'_> {
        let language = edit.and_then(|(file, _)| Language::of_file(file));
        let is_python = language == Some(Language::Python);
        let build =
            |request| match (native::plain_build(request, edit.filter(|_| !is_python).as_slice())?, edit) {
                (Ok(built), Some((file, _)))
                    if is_python && Layout::new(&self.origin, Some(&built)).compiles(file) =>
                {
                    native::plain_build(request, edit.as_slice())
                }
                (Err(said), _) if is_python => Err(Error::CannotJudge(said)),
                (built, _) => Ok(built),
            };
        let artifacts = match self.request.as_ref().map(build).transpose()?.transpose() {
            Err(said) => return Ok(Err(said)),
            Ok(artifacts) => artifacts,
        };
        let mut copy = self.copy(name, artifacts.as_ref(), 1)?;
        let workspace = &mut copy.workspace;
        if let Some((file, bytes)) = edit {
            workspace.write(file, bytes)?;
            let mut compile = workspace.python();
            compile.args([
                "-Wignore",
                "-c",
                "import sys; compile(open(sys.argv[1], 'rb').read(), '', 'exec')",
                file,
            ]);
            if is_python
                && let finished @ system::Finished { status: 1.., .. } =
                    system::run(&compile, &workspace.log())?
            {
                return Ok(Err(finished.output));
            }
        }
        Ok(Ok(copy))
    }
}

pub struct Copy<'a> {
    workspace: Workspace<'a>,
    invocation: &'a Invocation,
    libraries: Vec<String>,
    leaves_tests_out: bool,
}

impl Copy<'_> {
    pub fn root(&self) -> &Path {
        &self.workspace.copy
    }

    /// A place beside the copy, which ends with it.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.workspace.folder.join(name)
    }

    /// Where its interpreter finds the worker.
    pub fn site(&self) -> PathBuf {
        self.scratch("venv").join(&self.workspace.origin.interpreter.site_in_environment)
    }

    /// The shared libraries that the build made.
    pub fn libraries(&self) -> &[String] {
        &self.libraries
    }

    pub fn write(&mut self, file: &str, bytes: &[u8]) -> Result<()> {
        self.workspace.write(file, bytes)
    }

    pub fn set_switch(&mut self, at: u32, value: u8) -> Result<()> {
        self.workspace.switch.set(at, value)
    }

    /// Undoes what commands have written; files that were added must be written again.
    pub fn restore(&mut self) -> Result<()> {
        self.workspace.reset()
    }

    pub fn python(&self) -> Command {
        self.workspace.python()
    }

    pub(crate) fn inside(&self, command: Command) -> Command {
        self.workspace.inside(command)
    }

    pub fn shell(&self, line: &str) -> Command {
        self.workspace.shell(line)
    }

    /// Plain pytest, with the user's arguments and then with these. Unless `whole`, only these name tests.
    pub fn pytest(&self, whole: bool, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut users = self.invocation.pytest_args.clone();
        if !whole {
            // Only pytest can tell a path of tests from an option's value, as in `-x tests` and `-c tox.ini`.
            let paths = users.iter().filter(|it| !it.starts_with('-'));
            users.extend(Vec::from_iter(paths.map(|it| format!("--mutascope-without={it}"))));
        }
        let mut command = self.python();
        match self.invocation.needs_console_script {
            true => command.arg(self.workspace.origin.interpreter.pytest_script()),
            false => command.args(["-m", "pytest"]),
        };
        command.args(["-q", "-p", "mutascope_worker.suite"]);
        command.args(self.workspace.pytest_arguments(&users)).args(arguments);
        command
    }

    pub fn suite(&self) -> Command {
        match (Launch::of(self.invocation), &self.invocation.test_command) {
            (Launch::Script(arguments), _) if self.leaves_tests_out => {
                let mut command = self.python();
                command.args(["-m", "mutascope_worker.script"]).args(arguments);
                command
            }
            (_, Some(line)) => self.shell(line),
            (_, None) => self.pytest(true, ["-x"]),
        }
    }

    /// Only these tests, past any failure. With a command of the user's that is no script, the whole suite.
    pub fn only(&self, tests: &[Address]) -> Command {
        match Launch::of(self.invocation) {
            Launch::Pytest(..) => {
                let mut command = self.pytest(false, ["-rfE", "--tb=no", "--maxfail=0", "--color=no"]);
                command.args(tests.iter().map(Address::node));
                command
            }
            Launch::Script(arguments) => {
                let mut command = self.python();
                command.args(["-m", "mutascope_worker.script"]).args(arguments);
                command.env(
                    "MUTASCOPE_ONLY",
                    serde_json::json!(Vec::from_iter(tests.iter().map(Address::ending))).to_string(),
                );
                command
            }
            Launch::Command(line) => self.shell(&line),
        }
    }

    /// Runs unmutated code, whose time has no limit. What it does outside the copy, mutants may then do too.
    pub fn learn(&mut self, command: &Command, log: &Path) -> Result<Exit> {
        let status = self.workspace.spawn(command, None, log, Mode::Learn)?.wait(|| false)?;
        self.workspace.take_stop();
        self.workspace.reset_servers();
        self.workspace.origin.require_safety()?;
        Ok(status.map_or(Exit::Hung, Exit::Status))
    }

    /// Starts mutated code or invented inputs, inside the fence.
    pub fn spawn(&self, command: &Command, log: &Path) -> Result<system::Process> {
        self.workspace.spawn(command, None, log, Mode::Enforce)
    }

    /// Runs mutated code or invented inputs to their end.
    pub fn run(&mut self, command: &Command, usual_seconds: f64, log: &Path) -> Result<Exit> {
        self.workspace.take_stop();
        let limits = Limits {
            fixed_seconds: self.invocation.timeout,
            usual_seconds: &|_| usual_seconds / 4.0,
            body_seconds: &|_| usual_seconds,
            resident_bytes: if usual_seconds.is_finite() { MEMORY_LIMIT } else { u64::MAX },
        };
        let (mut process, mut watchdog) =
            (self.spawn(command, log)?, Watchdog::new(limits, &self.workspace.progress));
        let id = process.id();
        let status = process.wait(|| watchdog.look(id).is_some());
        if !matches!(status, Ok(Some(_))) && !self.workspace.origin.shared().is_empty() {
            process.wind_up(process.first());
        }
        drop(process);
        self.workspace.reset_servers();
        tracing::debug!(?status, "a plain run has ended");
        let status = status?;
        Ok(self.workspace.take_stop().map_or(status.map_or(Exit::Hung, Exit::Status), Exit::Stopped))
    }

    /// The end of a log, with the copy's paths turned back into the project's.
    pub fn said(&self, log: &Path) -> String {
        self.workspace.said(log)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Exit {
    Status(i32),
    /// It took too long, or too much memory.
    Hung,
    /// The fence stopped this deed, so its status shows nothing.
    Stopped(String),
}

impl Exit {
    pub const SUCCESS: Self = Self::Status(0);
}
