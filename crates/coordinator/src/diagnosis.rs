//! What a run would find, and what would stop it, from a few seconds of the suite and no build.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use model::{Error, Language, Result, SCHEMA};
use project::{Launch, Project, Settings, choose_sources};
use serde::Serialize;
use system::fence::{self, Mode};
use workspace::{Layout, Workspace};

use crate::Start;
use crate::inventory::Targets;

const TRIAL: Duration = Duration::from_secs(4);
/// pytest's status when tests have run, and some have failed.
const TESTS_FAILED: i32 = 1;
const NO_TESTS: i32 = 5;

#[derive(Debug, Default, Serialize)]
pub struct Diagnosis {
    schema: u32,
    root: PathBuf,
    interpreter: Option<String>,
    /// The number of files in each language.
    source: BTreeMap<&'static str, usize>,
    suite: Option<String>,
    build: Option<String>,
    fence: String,
    /// What the suite was seen to use outside its copy.
    shared: BTreeSet<String>,
    notes: Vec<String>,
    pub obstacles: Vec<String>,
}

pub fn diagnose(project: &Project, settings: &Settings) -> Result<Diagnosis> {
    let fence = if project.is_fenced { fence::shortfall().unwrap_or("on") } else { "off" };
    let mut diagnosis =
        Diagnosis { schema: SCHEMA, root: project.root.clone(), fence: fence.into(), ..Diagnosis::default() };
    if let Some(start) = diagnosis.unless_stopped(Start::new(project, settings))? {
        let interpreter = &start.origin.interpreter;
        let (major, minor) = interpreter.version;
        diagnosis.interpreter =
            Some(format!("{} (Python {major}.{minor})", interpreter.executable.display()));
        for step in [Diagnosis::find_source, Diagnosis::try_suite] {
            let outcome = step(&mut diagnosis, &start);
            diagnosis.unless_stopped(outcome)?;
        }
    }
    Ok(diagnosis)
}

impl Diagnosis {
    fn unless_stopped<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(Error::Usage(cause) | Error::CannotJudge(cause)) => {
                self.obstacles.push(cause);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    fn find_source(&mut self, Start { origin, settings, invocation, .. }: &Start) -> Result<()> {
        self.build = origin.build_request(invocation, Vec::new(), 1).map(|request| {
            request.command.unwrap_or("the project's own, with mutants behind a switch".into())
        });
        let targets =
            Targets::find(&origin.root, &origin.tree, settings, choose_sources(&origin.tree, settings)?)?;
        for file in targets.modules.iter().map(|it| &it.source.file).chain(&targets.native_files) {
            *self.source.entry(Language::of_file(file).map_or("template", Language::name)).or_default() += 1;
        }
        self.notes.extend(targets.warnings);
        Ok(())
    }

    fn try_suite(&mut self, Start { origin, invocation, .. }: &Start) -> Result<()> {
        let workspace = Workspace::create("doctor", origin, Layout::new(origin, None).into(), 1)?;
        let mut command = workspace.python();
        let launch = Launch::of(invocation);
        let pytest = || format!("pytest {}", invocation.pytest_args.join(" ")).trim_end().into();
        self.suite = Some(invocation.test_command.clone().unwrap_or_else(pytest));
        match &launch {
            Launch::Pytest(_, arguments) => {
                origin.interpreter.require_pytest()?;
                command.args(["-m", "pytest", "-q", "-p", "mutascope_worker.suite"]);
                command.arg("--continue-on-collection-errors").args(workspace.pytest_arguments(arguments));
            }
            Launch::Script(arguments) => drop(command.args(arguments)),
            Launch::Command(line) => command = workspace.shell(line),
        }
        let (mut process, began) =
            (workspace.spawn(&command, None, &workspace.log(), Mode::Learn)?, Instant::now());
        let status = process.wait(|| began.elapsed() > TRIAL)?;
        if status.is_none() {
            process.wind_up(process.first());
        }
        drop(process);
        self.shared = origin.shared().into_iter().collect();
        origin.require_safety()?;
        let said = workspace.said(&workspace.log());
        let has_a_pass = match launch {
            Launch::Pytest(..) => said.lines().last().is_some_and(|it| it.contains(" passed")),
            Launch::Script(_) => said.contains("\nRan "),
            Launch::Command(_) => false,
        };
        self.notes.push(match status {
            Some(0) => return Ok(()),
            None => format!("Only the suite's first {} seconds were tried.", TRIAL.as_secs()),
            Some(TESTS_FAILED) if has_a_pass => format!("Tests that fail will be left out:\n{said}"),
            Some(_) if self.build.is_some() => format!("The suite does not pass before a build:\n{said}"),
            Some(NO_TESTS) if matches!(launch, Launch::Pytest(..)) => {
                return Err(Error::CannotJudge(
                    "pytest finds no tests. Say where they are after `--`, or give `--test-command`.".into(),
                ));
            }
            Some(status) => {
                return Err(Error::CannotJudge(format!("the suite exits with {status}:\n{said}")));
            }
        });
        Ok(())
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let list = |entries: Vec<String>| (!entries.is_empty()).then(|| entries.join(", "));
        let source = self.source.iter().map(|(language, files)| format!("{files} in {language}"));
        let shared = list(self.shared.iter().cloned().collect());
        let rows = [
            ("Root:", Some(self.root.display().to_string())),
            ("Interpreter:", self.interpreter.clone()),
            ("Source:", list(source.collect())),
            ("Suite:", self.suite.clone()),
            ("Build:", self.build.clone()),
            ("Fence:", Some(self.fence.clone())),
            ("Shared:", shared.map(|it| format!("{it}; mutants will be judged one at a time"))),
        ];
        for (name, found) in rows {
            writeln!(out, "{name:13}{}", found.as_deref().unwrap_or("none found"))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(out, "\n{note}"))?;
        self.obstacles.iter().try_for_each(|obstacle| writeln!(out, "\nIn the way: {obstacle}"))?;
        if self.obstacles.is_empty() {
            writeln!(out, "\nNothing was seen to stand in the way.")
        } else {
            Ok(())
        }
    }
}
