//! Proof by plain pytest that tests pass on the original.

use std::collections::{BTreeSet, HashSet};
use std::time::Instant;

use audit::{Copy, Exit};
use model::{Context, Error, Result};
use serde::Deserialize;
use serde_json::json;

use crate::destination::Destination;
use crate::search::{self, Test};

/// Each has another order for sets of strings; two in a row would miss a dependence on it too often.
const HASH_SEEDS: [&str; 6] = ["2", "3", "4", "5", "6", "7"];

/// A file of tests that is not written yet.
pub(crate) struct Draft {
    pub destination: Destination,
    pub tests: Vec<Test>,
    pub import_root: Option<String>,
    /// Blocks of source that come before the tests.
    pub loader: Vec<String>,
    pub text: String,
    /// For each test, its function.
    pub names: Vec<String>,
}

impl Draft {
    pub fn new(destination: Destination, import_root: Option<String>) -> Self {
        Self {
            destination,
            import_root,
            tests: Vec::new(),
            loader: Vec::new(),
            text: String::new(),
            names: Vec::new(),
        }
    }

    pub fn node_of(&self, test: usize) -> String {
        format!("{}::{}", self.destination.in_copy, self.names[test])
    }
}

pub(crate) struct Replay<'r, 'a> {
    pub copy: &'r mut Copy<'a>,
    pub drafts: &'r mut [Draft],
    /// The project's top-level modules.
    pub packages: &'r BTreeSet<String>,
}

impl Replay<'_, '_> {
    /// Gives each draft its text, and puts it in the copy. Unless like tests are merged, each has its own function.
    pub fn render(&mut self, merges: bool) -> Result<()> {
        #[derive(Deserialize)]
        struct Rendered {
            text: String,
            names: Vec<String>,
        }
        let files = self
            .drafts
            .iter()
            .map(|it| json!({"tests": it.tests, "root": it.import_root, "loader": it.loader}));
        let order = json!({"do": "write", "test_files": Vec::from_iter(files), "packages": self.packages, "merges": merges});
        let mut drafts = self.drafts.iter_mut();
        search::ask(self.copy, search::SEARCH, &order, |Rendered { text, names }| {
            drafts.next().into_iter().for_each(|it| (it.text, it.names) = (text.clone(), names.clone()))
        })?;
        place(self.copy, self.drafts)
    }

    fn files(&self) -> Vec<&String> {
        self.drafts.iter().filter(|it| !it.tests.is_empty()).map(|it| &it.destination.in_copy).collect()
    }

    fn pytest(&mut self, only: Option<Vec<String>>, hash_seed: &str) -> Result<(Exit, String)> {
        let log = self.copy.scratch("replay.log");
        system::tree::create(&log).cannot("write in .mutascope")?;
        let mut command = self.copy.pytest(only.is_none(), ["-rfE", "--tb=no", "--maxfail=0", "--color=no"]);
        command.args(only.unwrap_or_default()).env("PYTHONHASHSEED", hash_seed);
        let exit = self.copy.run(&command, f64::INFINITY, &log)?;
        self.copy.restore()?;
        place(self.copy, self.drafts)?;
        Ok((exit, String::from_utf8_lossy(&std::fs::read(log).unwrap_or_default()).into_owned()))
    }

    /// Of tests that the fence stops when they run together, at any time up to exit: those to blame.
    fn stopped_among(&mut self, tests: &[String], hash_seed: &str) -> Result<Vec<String>> {
        let mut blamed = Vec::new();
        for half in tests.chunks(tests.len().div_ceil(2).max(1)).filter(|_| tests.len() > 1) {
            if matches!(self.pytest(Some(half.into()), hash_seed)?.0, Exit::Stopped(_)) {
                blamed.extend(self.stopped_among(half, hash_seed)?);
            }
        }
        Ok(if blamed.is_empty() { tests.into() } else { blamed })
    }

    /// Of these tests, or else of the whole suite: those that fail, without their parameters; none if pytest could not say.
    fn failures(&mut self, only: Option<Vec<String>>, hash_seed: &str) -> Result<Option<HashSet<String>>> {
        let is_ours = only.is_some();
        let (exit, output) = self.pytest(only, hash_seed)?;
        let status = match exit {
            Exit::Status(status) => status,
            Exit::Stopped(_) if is_ours => {
                let nodes =
                    self.drafts.iter().flat_map(|it| (0..it.tests.len()).map(|test| it.node_of(test)));
                let stopped = self.stopped_among(&Vec::from_iter(BTreeSet::from_iter(nodes)), hash_seed)?;
                return Ok(Some(stopped.into_iter().collect()));
            }
            _ => return Ok(None),
        };
        let node = |line: &str| {
            let named = line.strip_prefix("FAILED ").or(line.strip_prefix("ERROR "))?;
            let (file, name) = named.split_once("::").unwrap_or((named, ""));
            Some(format!("{file}::{}", name.split(['[', ' ']).next()?))
        };
        let failed: HashSet<String> = output.lines().filter_map(node).collect();
        Ok((matches!(status, 0 | 5) || (status == 1 && !failed.is_empty())).then_some(failed))
    }

    fn drop_tests(&mut self, is_dropped: impl Fn(&Test, &str) -> bool) -> Vec<Test> {
        let mut dropped = Vec::new();
        for draft in self.drafts.iter_mut() {
            let nodes: Vec<String> = (0..draft.tests.len()).map(|test| draft.node_of(test)).collect();
            let mut nodes = nodes.iter();
            dropped.extend(
                draft.tests.extract_if(.., |test| nodes.next().is_some_and(|node| is_dropped(test, node))),
            );
        }
        dropped
    }

    /// Drops the tests that do not always pass, alone and in the suite. Gives those, and the time of one run.
    pub fn keep_the_steady(&mut self) -> Result<(Vec<Test>, f64)> {
        let (mut dropped, mut seconds) = (Vec::new(), 0.0);
        // The last two are of the files as they will be written.
        let rounds = HASH_SEEDS
            .iter()
            .enumerate()
            .map(|(round, seed)| (round == 1, round + 2 >= HASH_SEEDS.len(), seed));
        let mut rendered = None;
        for (with_suite, merges, seed) in rounds {
            while !self.files().is_empty() {
                if rendered.replace(merges) != Some(merges) {
                    self.render(merges)?;
                }
                let began = Instant::now();
                let files = self.files().into_iter().cloned().collect();
                let mut failed = match self.failures(Some(files).filter(|_| !with_suite), seed)? {
                    None if with_suite => break,
                    failed => failed.ok_or_else(|| self.unusable())?,
                };
                seconds = began.elapsed().as_secs_f64();
                let is_ours = |node: &String| self.files().iter().any(|file| node.starts_with(*file));
                let mut breaks_others = !failed.iter().all(is_ours);
                let any_leaves_state = self.drafts.iter().flat_map(|it| &it.tests).any(|it| it.leaves_state);
                if any_leaves_state && !with_suite && !failed.is_empty() {
                    // Those that pass on their own are victims of what another new test leaves.
                    let alone = self.failures(Some(failed.iter().cloned().collect()), seed)?;
                    failed = alone.unwrap_or(failed);
                    breaks_others = failed.is_empty();
                }
                let gone = self
                    .drop_tests(|test, node| failed.contains(node) || (breaks_others && test.leaves_state));
                if gone.is_empty() {
                    break;
                }
                rendered = None;
                dropped.extend(gone);
            }
        }
        Ok((dropped, seconds))
    }

    fn unusable(&self) -> Error {
        let said = self.copy.said(&self.copy.scratch("replay.log"));
        Error::CannotJudge(format!(
            "pytest cannot run the new tests there; try another --output. It says:\n{said}"
        ))
    }
}

pub(crate) fn place(copy: &mut Copy, drafts: &[Draft]) -> Result<()> {
    let text = |draft: &Draft| if draft.tests.is_empty() { String::new() } else { draft.text.clone() };
    drafts.iter().try_for_each(|draft| copy.write(&draft.destination.in_copy, text(draft).as_bytes()))
}
