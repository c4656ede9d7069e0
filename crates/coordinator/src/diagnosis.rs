//! What a run would find, what would stop it and what it would cost, from the start of the suite and no build.

mod cost;
mod text;
mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use model::{Error, Language, LeftOut, Result, SCHEMA};
use project::{Project, Settings, choose_sources};
use serde::Serialize;
use system::fence::{self, Entry, Journal};

use self::cost::Cost;
use crate::Start;
use crate::inventory::Targets;

#[derive(Debug, Default, Serialize)]
pub struct Diagnosis {
    schema: u32,
    root: PathBuf,
    interpreter: Option<String>,
    /// The number of files in each language.
    source: BTreeMap<&'static str, usize>,
    left_out: Vec<LeftOut>,
    suite: Option<String>,
    tests: Option<Tests>,
    build: Option<String>,
    fence: String,
    servers: BTreeSet<String>,
    /// What the suite was seen to use outside its copy.
    shared: BTreeSet<String>,
    cost: Option<Cost>,
    notes: Vec<String>,
    /// What it could not find out, and so gives no all-clear for.
    unchecked: Vec<String>,
    pub obstacles: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Tests {
    collected: usize,
    tried: usize,
    passed: usize,
    /// By id, the last line of each failure, as far as pytest would show it.
    failing: BTreeMap<String, String>,
}

pub fn diagnose(project: &Project, settings: &Settings) -> Result<Diagnosis> {
    let fence = if project.is_fenced { fence::shortfall().unwrap_or("on") } else { "off" };
    let mut diagnosis =
        Diagnosis { schema: SCHEMA, root: project.root.clone(), fence: fence.into(), ..Diagnosis::default() };
    let Some(mut start) = diagnosis.unless_stopped(Start::new(project, settings))? else {
        return Ok(diagnosis);
    };
    let (interpreter, invocation) = (&start.origin.interpreter, &start.invocation);
    let (major, minor) = interpreter.version;
    diagnosis.interpreter = Some(format!("{} (Python {major}.{minor})", interpreter.executable.display()));
    let pytest = || format!("pytest {}", invocation.pytest_args.join(" ")).trim_end().into();
    diagnosis.suite = Some(invocation.test_command.clone().unwrap_or_else(pytest));
    let targets = diagnosis.find_source(&start);
    let targets = diagnosis.unless_stopped(targets)?.unwrap_or_default();
    let tried = diagnosis.try_suite(&mut start, &targets);
    diagnosis.unless_stopped(tried)?;
    diagnosis.shared = start.origin.shared().into_iter().collect();
    let entries = Journal::open(&start.origin.journal).map(|mut it| it.news()).unwrap_or_default();
    let server = |it| if let Entry::Asks(server) = it { Some(server) } else { None };
    diagnosis.servers = entries.into_iter().filter_map(server).collect();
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

    fn find_source(&mut self, Start { origin, settings, invocation, .. }: &Start) -> Result<Targets> {
        self.build = origin.build_request(invocation, Vec::new(), 1).map(|request| {
            request.command.unwrap_or("the project's own, with mutants behind a switch".into())
        });
        let not_built =
            "the build. The tests ran with what is installed or built already, and the cost leaves it out.";
        self.unchecked.extend(self.build.is_some().then(|| not_built.into()));
        let targets =
            Targets::find(&origin.root, &origin.tree, settings, choose_sources(&origin.tree, settings)?)?;
        for file in targets.modules.iter().map(|it| &it.source.file).chain(&targets.native_files) {
            *self.source.entry(Language::of_file(file).map_or("template", Language::name)).or_default() += 1;
        }
        self.left_out.clone_from(&targets.left_out);
        self.notes.extend(targets.warnings.iter().cloned());
        Ok(targets)
    }
}
