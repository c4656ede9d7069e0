//! Has tests written from what the trials saw, and keeps those that hold up in plain runs.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use audit::{Address, Copy, Exit};
use model::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Amplifier, Files, ask};
use crate::account::Account;
use crate::checking::{Checked, NOT_BESIDE_SUITE};
use crate::search;
use crate::time_limit::TimeLimit;

/// Checks that don't hold up give way to the next best, this often.
const MOST_ROUNDS: usize = 3;

/// A check, and the mutants that it kills.
type Claim = (Value, Vec<String>);

#[derive(Default)]
pub(super) struct Findings(Vec<Claim>);

impl Findings {
    pub fn kills(&self, mutant: &String) -> bool {
        self.0.iter().any(|(_, kills)| kills.contains(mutant))
    }
}

#[derive(Clone, Default, Deserialize)]
pub(super) struct Written {
    pub files: Files,
    pub tests: Vec<Test>,
    /// By id, what to test where only a poor test tells the mutant apart.
    advice: HashMap<String, String>,
}

impl Written {
    fn addresses(&self) -> Vec<Address> {
        self.tests.iter().map(|it| it.address.clone()).collect()
    }

    /// The sets of claims to try after a check has failed. Where it names none of the new tests, one of them has
    /// broken another test, and they are halved to find it.
    fn left_to_try(&self, admitted: &[Claim], checked: &Checked) -> Vec<Vec<Claim>> {
        let is_new = |claim: &&Claim| admitted.iter().all(|it| it.0 != claim.0);
        let new = Vec::from_iter(self.tests.iter().filter(|it| it.checks.iter().any(|it| is_new(&it))));
        let passed = Vec::from_iter(new.iter().filter(|it| !checked.failed.contains(&it.address)));
        let size = match passed.len() {
            count if count < new.len() => count,
            0 | 1 => return Vec::new(),
            count => count.div_ceil(2),
        };
        let claims =
            |tests: &[&&Test]| tests.iter().flat_map(|it| &it.checks).filter(is_new).cloned().collect();
        passed.chunks(size.max(1)).map(claims).collect()
    }
}

#[derive(Clone, Deserialize)]
pub(super) struct Test {
    pub address: Address,
    pub checks: Vec<Claim>,
}

impl Amplifier<'_> {
    /// Adds the checks whose tests pass with no mutant, and fail twice with each one that they claim.
    pub(super) fn settle(
        &self,
        copies: &mut [Copy],
        order: &Value,
        findings: &mut Findings,
        account: &mut Account,
    ) -> Result<()> {
        let (checker, mut banned) = (self.work.checker, Vec::<Value>::new());
        for _ in 0..MOST_ROUNDS {
            self.place(&mut copies[0], &Files::new())?;
            let done = Vec::from_iter(findings.0.iter().flat_map(|it| &it.1));
            let written: Written =
                ask(&copies[0], order, json!({"do": "choose", "banned": banned, "done": done}))?;
            written.advice.iter().for_each(|(id, it)| account.advise(id, it));
            if written.tests.is_empty() {
                break;
            }
            let place = |copy: &mut Copy| self.place(copy, &written.files);
            let checked = checker.alone(&mut copies[0], &place, &written.addresses(), 3)?;
            let (workers, shared) = (copies.len(), Mutex::new(&mut *findings));
            let bad = search::in_each(copies, |worker, copy| {
                let mut bad = Vec::new();
                for test in written.tests.iter().skip(worker).step_by(workers) {
                    let mut claims = Vec::new();
                    for (check, kills) in &test.checks {
                        let mut held = Vec::new();
                        for id in kills.iter().filter(|_| !checked.failed.contains(&test.address)) {
                            place(copy)?;
                            let command = checker.only(copy, std::slice::from_ref(&test.address));
                            let holds = self.work.targets.fails_twice(copy, id, command, checked.seconds)?;
                            held.extend(holds.then(|| id.clone()));
                        }
                        bad.extend(held.is_empty().then(|| check.clone()));
                        claims.push((check.clone(), held));
                    }
                    // Any of its checks may be the one that failed with the mutant, so they stay together.
                    if claims.iter().any(|it| !it.1.is_empty()) {
                        shared.lock().unwrap_or_else(PoisonError::into_inner).0.extend(claims);
                    }
                }
                Ok(bad)
            })?;
            if bad.is_empty() {
                break;
            }
            banned.extend(bad);
        }
        Ok(())
    }

    /// The tests that pass together in two orders and beside the suite; if time runs out, those that have so far.
    pub(super) fn keep_the_steady(
        &self,
        copy: &mut Copy,
        order: &Value,
        Findings(claims): Findings,
        limit: &TimeLimit,
    ) -> Result<Written> {
        let (checker, say) = (self.work.checker, self.work.options.say);
        let mut steady = Written::default();
        let (mut admitted, mut has_broken_others) = (Vec::new(), false);
        let mut waiting = Vec::from_iter(Some(claims).filter(|it| !it.is_empty()));
        limit.finish(|| {
            'sets: while let Some(new) = waiting.last() {
                say("Checking the extended tests together");
                self.place(copy, &Files::new())?;
                let claims = [&admitted[..], new].concat();
                let written: Written = ask(copy, order, json!({"do": "write", "claims": claims}))?;
                let (place, mut tests) =
                    (|copy: &mut Copy| self.place(copy, &written.files), written.addresses());
                for hash_seed in [Some(4), Some(5), None] {
                    let checked = match hash_seed {
                        _ if tests.is_empty() => break,
                        Some(seed) => checker.alone(copy, &place, &tests, seed)?,
                        None if limit.is_interrupted() || !checker.has_time_for_suite => return Ok(()),
                        None => {
                            self.place(copy, &Files::new()).and_then(|()| checker.learn_suite(copy))?;
                            let checked = checker.beside_suite(copy, &place, &tests)?;
                            let passes_without = checker.usual_exit.get() == Some(&Exit::SUCCESS);
                            Checked { breaks_others: checked.breaks_others && passes_without, ..checked }
                        }
                    };
                    if checked.breaks_others || !checked.failed.is_empty() {
                        has_broken_others |= checked.breaks_others;
                        if admitted.is_empty() {
                            steady = Written::default();
                        }
                        waiting.pop();
                        waiting.extend(written.left_to_try(&admitted, &checked));
                        continue 'sets;
                    }
                    if admitted.is_empty() && !has_broken_others {
                        steady = written.clone();
                    }
                    tests.reverse();
                }
                waiting.pop();
                (admitted, steady) = (claims, written);
            }
            Ok(())
        })?;
        if admitted.is_empty() && !steady.tests.is_empty() {
            say(NOT_BESIDE_SUITE);
        }
        Ok(steady)
    }
}
