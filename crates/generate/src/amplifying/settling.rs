//! Has the tests written again, without those that don't hold up, until all do.

use std::collections::BTreeSet;
use std::time::Instant;

use audit::{Address, Copy, Exit};
use model::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Amplifier, Files, ask};
use crate::search;

/// Checks that don't hold up give way to the next best, this often.
const MOST_ROUNDS: usize = 3;

#[derive(Deserialize)]
pub(super) struct Written {
    pub files: Files,
    pub tests: Vec<Test>,
}

#[derive(Deserialize)]
pub(super) struct Test {
    pub address: Address,
    checks: Vec<Value>,
    pub kills: Vec<String>,
}

impl Amplifier<'_> {
    /// Gives only tests that pass each time with no mutant, and fail twice with each one that they claim.
    pub(super) fn settle(&self, copies: &mut [Copy], order: &Value) -> Result<Written> {
        let (mut banned, mut proved) = (Vec::<Value>::new(), BTreeSet::new());
        let mut kept: Option<Vec<Value>> = None;
        let mut round = 0;
        loop {
            round += 1;
            let mut written: Written =
                ask(&copies[0], order, json!({"do": "write", "banned": banned, "kept": kept}))?;
            let (failing, seconds) = self.unsteady(&mut copies[0], &written)?;
            let claim = |test: &Test, id: &String| (json!(test.checks).to_string(), id.clone());
            let steady = written.tests.iter().filter(|it| !failing.contains(&it.address));
            let claims = steady.flat_map(|test| test.kills.iter().map(move |id| (test, id)));
            let claims = Vec::from_iter(claims.filter(|(test, id)| !proved.contains(&claim(test, id))));
            let workers = copies.len();
            proved.extend(search::in_each(copies, |worker, copy| {
                let mut held = Vec::new();
                for &(test, id) in claims.iter().skip(worker).step_by(workers) {
                    self.place(copy, &written.files)?;
                    let command = copy.only(std::slice::from_ref(&test.address));
                    held.extend(
                        self.targets.fails_twice(copy, id, command, seconds)?.then(|| claim(test, id)),
                    );
                }
                Ok(held)
            })?);
            for test in &mut written.tests {
                let holds =
                    |id: &&String| !failing.contains(&test.address) && proved.contains(&claim(test, id));
                test.kills = test.kills.iter().filter(holds).cloned().collect();
            }
            let (good, bad): (Vec<&Test>, Vec<_>) = written.tests.iter().partition(|it| !it.kills.is_empty());
            if bad.is_empty() {
                return Ok(written);
            }
            // From then on each round only takes tests away, so the rounds end.
            kept = (round >= MOST_ROUNDS).then(|| good.iter().flat_map(|it| it.checks.clone()).collect());
            banned.extend(bad.iter().flat_map(|it| it.checks.clone()));
            for copy in copies.iter_mut() {
                written.files.keys().try_for_each(|file| {
                    copy.write(file, &std::fs::read(self.targets.root.join(file)).unwrap_or_default())
                })?;
            }
        }
    }

    /// The tests that fail with no mutant: together in either order, or beside the suite. Also the time of a run.
    fn unsteady(&self, copy: &mut Copy, written: &Written) -> Result<(BTreeSet<Address>, f64)> {
        let mut tests = Vec::from_iter(written.tests.iter().map(|it| it.address.clone()));
        let (mut failing, mut seconds, log) = (BTreeSet::new(), 0.0_f64, copy.scratch("replay.log"));
        for (hash_seed, is_with_suite) in [("3", false), ("4", false), ("5", true)] {
            if tests.is_empty() || (is_with_suite && !failing.is_empty()) {
                break;
            }
            self.place(copy, &written.files)?;
            system::tree::create(&log).cannot("write in .mutascope")?;
            let (mut command, began) =
                (if is_with_suite { copy.suite() } else { copy.only(&tests) }, Instant::now());
            let exit = copy.run(command.env("PYTHONHASHSEED", hash_seed), f64::INFINITY, &log)?;
            seconds = if is_with_suite { seconds } else { seconds.max(began.elapsed().as_secs_f64()) };
            if exit != Exit::SUCCESS {
                let said = String::from_utf8_lossy(&std::fs::read(&log).unwrap_or_default()).into_owned();
                let failures = Vec::from_iter(
                    said.lines().filter(|it| it.starts_with("FAIL") || it.starts_with("ERROR")),
                );
                let is_named = |it: &Address| {
                    failures.iter().any(|line| {
                        line.split(|it: char| !it.is_alphanumeric() && it != '_').any(|word| word == it.2)
                    })
                };
                let is_any_named = tests.iter().any(is_named);
                failing.extend(tests.extract_if(.., |it| !is_any_named || is_named(it)));
            }
            tests.reverse();
        }
        Ok((failing, seconds))
    }
}
