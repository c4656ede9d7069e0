//! Whether new tests pass on the original, alone and beside the suite. The worker says which have failed.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::OnceLock;
use std::time::Instant;

use audit::{Address, Copy, Exit};
use model::{Context, Result};

use crate::time_limit::TimeLimit;

/// Names the file to which `mutascope_search/failures.py` adds a line for each failure.
const FAILURES_VARIABLE: &str = "MUTASCOPE_FAILURES";
const PLUGIN: &str = "mutascope_search.failures";
/// Nobody reads why a test has failed, and explaining it takes much of a short run.
pub(crate) const QUICKLY: [&str; 3] = ["--tb=no", "--assert=plain", "--maxfail=0"];
/// Under a time limit, the whole suite runs only if it takes no more than this share of the time.
const SUITES_SHARE: f64 = 0.1;

/// Undoes what the last run has written in a copy, and puts the new tests there.
pub(crate) type Place<'p> = &'p dyn Fn(&mut Copy) -> Result<()>;

#[derive(Default)]
pub(crate) struct Checked {
    /// Of the new tests.
    pub failed: BTreeSet<Address>,
    /// Whether other tests fail beside them, though none of them does.
    pub breaks_others: bool,
    /// What the runner said, if it could not load them.
    pub refusal: Option<String>,
    pub seconds: f64,
}

pub(crate) struct Checker {
    pub is_pytest: bool,
    /// Whether there is time to run all of the suite.
    pub has_time_for_suite: bool,
    /// How the suite ends with no new test, once it has run and the fence has learned from it.
    pub usual_exit: OnceLock<Exit>,
}

impl Checker {
    pub fn new(is_pytest: bool, suite_seconds: f64, limit: &TimeLimit) -> Self {
        let has_time_for_suite = suite_seconds <= SUITES_SHARE * limit.seconds_left();
        Self { is_pytest, has_time_for_suite, usual_exit: OnceLock::new() }
    }

    pub fn only(&self, copy: &Copy, tests: &[Address]) -> Command {
        match self.is_pytest {
            true => copy.pytest(false, QUICKLY.map(String::from).into_iter().chain(nodes(tests))),
            false => copy.only(tests),
        }
    }

    fn suite(&self, copy: &Copy) -> Command {
        if self.is_pytest { copy.pytest(true, ["--tb=no", "--maxfail=0"]) } else { copy.suite() }
    }

    /// The copy must have no new test in it.
    pub fn learn_suite(&self, copy: &mut Copy) -> Result<()> {
        if self.usual_exit.get().is_none() {
            let _ = self.usual_exit.set(copy.learn(&self.suite(copy), system::NOWHERE.as_ref())?);
        }
        Ok(())
    }

    /// In the order given.
    pub fn alone(&self, copy: &mut Copy, place: Place, tests: &[Address], hash_seed: u8) -> Result<Checked> {
        let (exit, mut checked) = self.run(copy, place, self.only(copy, tests), tests, hash_seed)?;
        if matches!(exit, Exit::Status(2..=5)) && self.is_pytest {
            checked.refusal = Some(copy.said(&copy.scratch("checking.log")));
        }
        if exit == Exit::SUCCESS || !checked.failed.is_empty() {
            return Ok(checked);
        }
        // A crash or the fence names no test.
        let is_worth_halving = tests.len() > 1 && checked.refusal.is_none();
        for half in tests.chunks(tests.len().div_ceil(2).max(1)).filter(|_| is_worth_halving) {
            checked.failed.extend(self.alone(copy, place, half, hash_seed)?.failed);
        }
        if checked.failed.is_empty() {
            checked.failed.extend(tests.iter().cloned());
        }
        Ok(checked)
    }

    /// The suite must have been learned.
    pub fn beside_suite(&self, copy: &mut Copy, place: Place, tests: &[Address]) -> Result<Checked> {
        let (exit, checked) = self.run(copy, place, self.suite(copy), tests, 1)?;
        Ok(Checked { breaks_others: exit != Exit::SUCCESS && checked.failed.is_empty(), ..checked })
    }

    fn run(
        &self,
        copy: &mut Copy,
        place: Place,
        mut command: Command,
        tests: &[Address],
        hash_seed: u8,
    ) -> Result<(Exit, Checked)> {
        place(copy)?;
        let [log, failures] = ["checking.log", "failures"].map(|it| copy.scratch(it));
        [&log, &failures]
            .iter()
            .try_for_each(|it| system::tree::write(it, ""))
            .cannot("write in .mutascope")?;
        command.env(FAILURES_VARIABLE, &failures).env("PYTHONHASHSEED", hash_seed.to_string());
        match self.is_pytest {
            true => drop(command.args(["-p", PLUGIN])),
            false => crate::search::run_at_start(copy, "failures")?,
        }
        let began = Instant::now();
        let exit = copy.run(&command, f64::INFINITY, &log)?;
        let said = std::fs::read_to_string(failures).unwrap_or_default();
        let named = Vec::from_iter(said.lines().filter_map(|it| serde_json::from_str::<Address>(it).ok()));
        // A file that does not load is named with no test.
        let has_failed =
            |test: &&Address| named.iter().any(|it| it == *test || (it.0 == test.0 && it.2.is_empty()));
        let failed = tests.iter().filter(has_failed).cloned().collect();
        Ok((exit, Checked { failed, seconds: began.elapsed().as_secs_f64(), ..Checked::default() }))
    }
}

fn nodes(tests: &[Address]) -> impl Iterator<Item = String> {
    let mut seen = BTreeSet::new();
    tests.iter().filter(move |it| seen.insert(*it)).map(Address::node)
}

pub(crate) const NOT_BESIDE_SUITE: &str =
    "warning: there was no time to run the new tests beside the whole suite; run it before you commit them";
