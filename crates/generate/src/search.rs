//! The controller's end of the search, which runs in copies of the project.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use audit::{Address, Copy};
use include_dir::{Dir, include_dir};
use model::{Context, Error, Mutant, Result, Run};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::time_limit::Deadline;

/// A function with more mutants than this gets the budget again, or each would have too little to find anything.
pub(crate) const MUTANTS_PER_BUDGET: usize = 8;
/// Recording the suite's calls, and trying them out, may each take this many budgets, or else this many seconds.
const BUDGETS_FOR_SEEDS: f64 = 3.0;
const LEAST_SECONDS_FOR_SEEDS: f64 = 3.0;
/// Of the tests that reach a mutant, this many are tried.
const MOST_NEAREST_TESTS: usize = 6;

const LOG: &str = "search.log";
pub(crate) const SEARCH: &str = "mutascope_search";
pub(crate) const AMPLIFY: &str = "mutascope_amplify";
static PACKAGES: [(&str, Dir); 2] = [
    (SEARCH, include_dir!("$CARGO_MANIFEST_DIR/../../worker/mutascope_search")),
    (AMPLIFY, include_dir!("$CARGO_MANIFEST_DIR/../../worker/mutascope_amplify")),
];

pub struct Options<'a> {
    /// Seconds for each function.
    pub budget: f64,
    pub max_time: Option<Duration>,
    pub seed: u64,
    pub jobs: usize,
    pub force: bool,
    /// Whether a file whose name is taken gets a numbered one, as when mutants are asked for one by one.
    pub numbers_files: bool,
    pub say: &'a (dyn Fn(&str) + Sync),
}

/// A test as the search describes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Test {
    pub case: String,
    pub file: String,
    pub leaves_state: bool,
    pub kills: Vec<String>,
    pub reaches: Vec<i64>,
    /// What is checked and its expected value, in order.
    pub checks: Vec<(String, String)>,
    #[serde(flatten)]
    pub rest: serde_json::Map<String, Value>,
}

impl Options<'_> {
    pub(crate) fn check(&self) -> Result<()> {
        match self.budget > 0.0 && self.budget.is_finite() {
            true => Ok(()),
            false => Err(Error::Usage("--budget must be a number of seconds above 0".into())),
        }
    }

    /// The part of an order that every search has. `files` are Python's, and `modules` are to be imported.
    pub(crate) fn order(&self, files: &[&String], modules: Vec<String>, deadline: Deadline) -> Result<Value> {
        if !system::CAN_FORK {
            return Err(Error::Usage("the search for inputs needs Linux or macOS, as under WSL".into()));
        }
        let z3 = system::find_z3("the solver's part of the search")
            .inspect_err(|error| (self.say)(&format!("warning: {error}")));
        let for_seeds = (BUDGETS_FOR_SEEDS * self.budget).max(LEAST_SECONDS_FOR_SEEDS);
        Ok(json!({
            "files": files, "modules": modules, "z3": z3.ok(), "seed": self.seed, "has_time_limit": self.max_time.is_some(),
            "seconds_for_seeds": for_seeds.min(deadline.seconds_left() / 10.0),
        }))
    }
}

pub(crate) fn with(order: &Value, more: Value) -> Value {
    order
        .as_object()
        .into_iter()
        .chain(more.as_object())
        .flatten()
        .map(|(key, it)| (key.clone(), it.clone()))
        .collect()
}

pub(crate) fn install(copy: &Copy) -> Result<()> {
    let install = |(name, package): &(&str, Dir)| {
        let folder = copy.site().join(name);
        std::fs::create_dir_all(&folder)?;
        package.files().try_for_each(|file| std::fs::write(folder.join(file.path()), file.contents()))
    };
    PACKAGES.iter().try_for_each(install).cannot("write in .mutascope")
}

/// Has each interpreter of the copy call `start` in a module of the search's.
pub(crate) fn run_at_start(copy: &Copy, module: &str) -> Result<()> {
    let (file, module) = (copy.site().join(format!("mutascope_{module}")), format!("{SEARCH}.{module}"));
    // Python 3.15 reads the second in place of the first. Both sort after the workspace's own.
    std::fs::write(file.with_extension("pth"), format!("import {module}; {module}.start()\n"))
        .and_then(|()| std::fs::write(file.with_extension("start"), format!("{module}:start\n")))
        .cannot("write in .mutascope")
}

/// A changed literal may bring the nearest test to code that none reaches.
pub(crate) fn nearest_tests(mutant: &Mutant, run: &Run) -> Vec<Address> {
    let Some(why) = &mutant.insight.why else { return Vec::new() };
    let mut seen = BTreeSet::new();
    let addresses = why.nearest_test.iter().chain(&why.tests).filter_map(|it| Address::of(it, run));
    addresses.filter(|it| seen.insert(it.clone())).take(MOST_NEAREST_TESTS).collect()
}

pub(crate) fn write_order(copy: &Copy, order: &Value) -> Result<PathBuf> {
    let file = copy.scratch("order.json");
    system::tree::write(&file, order.to_string()).cannot("write in .mutascope").map(|()| file)
}

/// Carries out an order, and hands over each answer as it comes.
pub(crate) fn ask<T: DeserializeOwned>(
    copy: &Copy,
    package: &str,
    order: &Value,
    take: impl FnMut(T),
) -> Result<()> {
    Conversation::start(copy, copy.python(), package, order)?.hear_all(copy, take)
}

/// A package's process. It finds each request in a numbered file beside its order, and prints its answers as JSON.
pub(crate) struct Conversation {
    process: system::Process,
    order: PathBuf,
    requests: usize,
    answers: BufReader<File>,
    line: Vec<u8>,
}

impl Conversation {
    /// `command` starts the copy's interpreter.
    pub fn start(copy: &Copy, mut command: Command, package: &str, order: &Value) -> Result<Self> {
        let (log, order) = (copy.scratch(LOG), write_order(copy, order)?);
        system::tree::write(&log, "").cannot("write in .mutascope")?;
        command.args(["-m", package]).arg(&order).env("PYTHONHASHSEED", "1");
        let answers = BufReader::new(File::open(&log).cannot("read in .mutascope")?);
        Ok(Self { process: copy.spawn(&command, &log)?, order, requests: 0, answers, line: Vec::new() })
    }

    pub fn say(&mut self, request: &Value) -> Result<()> {
        self.requests += 1;
        let [unfinished, file] =
            ["new".into(), self.requests.to_string()].map(|it| self.order.with_extension(it));
        let written = std::fs::write(&unfinished, request.to_string());
        written.and_then(|()| std::fs::rename(unfinished, file)).cannot("write in .mutascope")
    }

    pub fn hear<T: DeserializeOwned>(&mut self, copy: &Copy) -> Result<T> {
        self.next(copy)?.ok_or_else(|| failure(copy))
    }

    /// Until the process ends.
    pub fn hear_all<T: DeserializeOwned>(mut self, copy: &Copy, mut take: impl FnMut(T)) -> Result<()> {
        while let Some(answer) = self.next(copy)? {
            take(answer);
        }
        Ok(())
    }

    fn next<T: DeserializeOwned>(&mut self, copy: &Copy) -> Result<Option<T>> {
        let (Self { process, answers, line, .. }, mut answer) = (self, None);
        let mut has_answer = || {
            while answer.is_none() && answers.read_until(b'\n', line).is_ok() && line.ends_with(b"\n") {
                answer = serde_json::from_slice(&std::mem::take(line)).ok();
            }
            answer.is_some()
        };
        let status = process.wait(&mut has_answer)?;
        if has_answer() || status == Some(0) { Ok(answer) } else { Err(failure(copy)) }
    }
}

fn failure(copy: &Copy) -> Error {
    Error::Internal(format!("the search failed:\n{}", copy.said(&copy.scratch(LOG))))
}

/// Runs `work` with each copy at once, and joins the results in the copies' order.
pub(crate) fn in_each<C: Send, T: Send>(
    copies: &mut [C],
    work: impl Fn(usize, &mut C) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    let work = &work;
    std::thread::scope(|scope| {
        let threads: Vec<_> = copies
            .iter_mut()
            .enumerate()
            .map(|(worker, copy)| scope.spawn(move || work(worker, copy)))
            .collect();
        let ended = threads.into_iter().map(|it| it.join()?);
        Ok(ended.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    })
}

/// The name that imports a file, and the folder that it is imported from.
pub(crate) fn module_of(root: &Path, file: &str) -> (String, PathBuf) {
    let path = Path::new(file);
    let is_top = |folder: &&Path| {
        let is_package = folder
            .ancestors()
            .any(|it| !it.as_os_str().is_empty() && root.join(it).join("__init__.py").exists());
        let is_a_name = folder
            .iter()
            .all(|part| part.to_string_lossy().chars().all(|it| it.is_alphanumeric() || it == '_'));
        !is_package
            && (folder.as_os_str().is_empty()
                || folder.ends_with("src")
                || folder.ends_with("lib")
                || !is_a_name)
    };
    let folder = path.ancestors().skip(1).find(is_top).unwrap_or(Path::new(""));
    let inside = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
    let name = inside.split('.').next().unwrap_or_default().trim_end_matches("/__init__").replace('/', ".");
    (name, folder.to_owned())
}
