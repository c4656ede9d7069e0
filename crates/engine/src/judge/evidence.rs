//! What it takes to call a mutant killed, or a survivor.
//!
//! A hunt tries the likely killers in whatever process is at hand; it can only find a kill. A sweep runs every
//! test that the mutant can affect, in order, in a clean process. A failure in either is a kill only if it
//! repeats and its control passes. When a control fails, the shortcut is at fault, and a slower way is taken.

use std::collections::BTreeSet;

use model::{How, Judgement, Result, Verdict};

use super::trial::{Outcome, Patience, Trial};
use super::{Lane, Record};
use crate::plan::{Change, Job, Planner, Route, Scope};
use crate::worker::Failure;

/// Before a test kills anything it must pass with no mutant this often, as far as the time allows.
const MOST_CONTROLS: usize = 10;
const CONTROL_SECONDS: f64 = 0.01;
const SMALL_SUITE_CONTROL_SECONDS: f64 = 0.6;
/// A control that fails this often, and never passes, is not failing by chance.
const FAILURES_OF_A_BROKEN_CONTROL: usize = 4;
/// Failures that belong to no test can't be set aside, so only this many are waited out.
const MOST_STRAY_FAILURES: usize = 3;

pub(super) enum Ruling {
    /// With the killer, where it is a test of the trace.
    Given(Judgement, Option<usize>),
    /// It needs a process that has not loaded the project.
    NeedsColdRoute,
}

enum Control {
    Holds,
    /// The tests fail this way whatever the mutant.
    Broken(Failure),
    Flaky,
}

pub(super) struct Inquiry<'i, 'a> {
    pub lane: &'i mut Lane<'a>,
    /// Where the mutant runs, if it has a build of its own. Controls still run in `lane`.
    pub rebuilt: Option<&'i mut Lane<'a>>,
    pub planner: &'i Planner<'a>,
    pub record: &'i Record,
    pub job: &'i Job<'a>,
    /// Tests that failed once with this mutant and not again.
    pub unrepeated: BTreeSet<Option<usize>>,
}

impl Inquiry<'_, '_> {
    pub fn rule(mut self) -> Result<Ruling> {
        let (job, planner) = (self.job, self.planner);
        if job.route != Route::Fresh {
            let candidates = if job.early.is_some() { planner.seeing(job) } else { job.tests.clone() };
            let scope = Scope::Tests(self.record.likely_killers(job, &candidates, planner.suite));
            let hunt = Trial {
                clean: false,
                patience: Patience::Short,
                ..Trial::new("trying likely killers", Some(job), job.route, &scope)
            };
            match self.run(hunt, false)? {
                Outcome::Unavailable => return Ok(Ruling::NeedsColdRoute),
                Outcome::Failed(failure) if self.confirm(job.route, &scope, &failure, Patience::Short)? => {
                    return Ok(self.kill(failure));
                }
                _ => {}
            }
        }
        if job.route == Route::Warm {
            return Ok(self.sweep_warm()?.unwrap_or(Ruling::NeedsColdRoute));
        }
        let narrow =
            if planner.needs_whole_suite(job) { Scope::All } else { planner.files_of(&planner.seeing(job)) };
        let mut ways = vec![(Route::Cold, narrow), (Route::Cold, Scope::All), (Route::Fresh, Scope::All)];
        ways.dedup();
        for (route, scope) in ways.iter().filter(|(route, _)| *route >= job.route) {
            match self.sweep(*route, scope, None)? {
                Swept::Killed(failure) => return Ok(self.kill(failure)),
                Swept::Passed(_) => return self.unnoticed(*route),
                Swept::Unsound => {}
            }
        }
        Ok(Ruling::Given(Judgement::because(Verdict::Flaky, "the suite also fails with no mutant"), None))
    }

    fn sweep_warm(&mut self) -> Result<Option<Ruling>> {
        let mut tainted = BTreeSet::new();
        let mut swept = None;
        loop {
            let affected = self.planner.affected(self.job, &mut tainted);
            if swept.as_ref() == Some(&affected) {
                break;
            }
            let tests = self.planner.with_context(&affected);
            let unaffected: Vec<usize> =
                tests.iter().copied().filter(|it| affected.binary_search(it).is_err()).collect();
            match self.sweep(Route::Warm, &Scope::Tests(tests), Some(&unaffected))? {
                Swept::Killed(failure) => return Ok(Some(self.kill(failure))),
                Swept::Passed(wrote) => tainted.extend(wrote),
                Swept::Unsound => return Ok(None),
            }
            swept = Some(affected);
        }
        if self.planner.needs_whole_suite(self.job) {
            Ok(None)
        } else {
            self.unnoticed(Route::Warm).map(Some)
        }
    }

    fn run(&mut self, trial: Trial, follows_up: bool) -> Result<Outcome> {
        match &mut self.rebuilt {
            Some(lane) if trial.job.is_some() => lane.run(trial, follows_up),
            _ => self.lane.run(trial, follows_up),
        }
    }

    fn leaves_nothing(&self, scope: &Scope) -> bool {
        matches!(scope, Scope::Tests(tests) if tests.iter().all(|&test| self.planner.suite.tests[test].report.wrote.is_empty()))
    }

    fn set_aside(&self) -> Vec<usize> {
        self.record.distrusted().into_iter().chain(self.unrepeated.iter().flatten().copied()).collect()
    }

    fn sweep(&mut self, route: Route, scope: &Scope, unaffected: Option<&[usize]>) -> Result<Swept> {
        let mut strays = 0;
        while strays < MOST_STRAY_FAILURES {
            let skip = self.set_aside();
            let scope = match scope {
                Scope::Tests(tests) => {
                    Scope::Tests(tests.iter().copied().filter(|it| !skip.contains(it)).collect())
                }
                other => other.clone(),
            };
            let trial = Trial {
                skip: &skip,
                unaffected,
                ..Trial::new("running all affected tests", Some(self.job), route, &scope)
            };
            let failure = match self.run(trial, false)? {
                Outcome::Passed(wrote) => return Ok(Swept::Passed(wrote)),
                Outcome::Unavailable => return Ok(Swept::Unsound),
                Outcome::Failed(failure) => failure,
            };
            if route != Route::Fresh
                && failure.test.is_some()
                && self.confirm(route, &scope, &failure, Patience::Long)?
            {
                return Ok(Swept::Killed(failure));
            }
            let up_to_failure = match &scope {
                Scope::Tests(tests) => Scope::Tests(
                    tests.iter().copied().filter(|&it| failure.test.is_none_or(|last| it <= last)).collect(),
                ),
                other => other.clone(),
            };
            match self.control(route, &up_to_failure, true)? {
                Control::Broken(Failure { test: Some(test), .. }) if route == Route::Fresh => {
                    self.distrust(test)
                }
                Control::Broken(_) => return Ok(Swept::Unsound),
                Control::Flaky => {}
                Control::Holds => {
                    let patience = if failure.how == How::Timeout { Patience::Short } else { Patience::Long };
                    let replay = Trial { scope: &up_to_failure, unaffected: None, patience, ..trial };
                    match self.run(replay, false)? {
                        Outcome::Failed(again) if again.test == failure.test => {
                            return Ok(Swept::Killed(failure));
                        }
                        // A short limit can stop another test that is only slow; a crash can come a test later.
                        Outcome::Failed(again)
                            if [&failure, &again]
                                .iter()
                                .any(|it| matches!(it.how, How::Timeout | How::Crash)) =>
                        {
                            return Ok(Swept::Killed(failure));
                        }
                        Outcome::Failed(again) => self.note_unrepeated(again.test.min(failure.test)),
                        _ => self.note_unrepeated(failure.test),
                    }
                }
            }
            strays += usize::from(self.set_aside() == skip);
        }
        Ok(Swept::Unsound)
    }

    /// Whether a failure repeats, and its control holds, with only the earlier tests that the test can see.
    fn confirm(
        &mut self,
        route: Route,
        scope: &Scope,
        failure: &Failure,
        patience_so_far: Patience,
    ) -> Result<bool> {
        let context = failure.test.map(|test| self.planner.with_context(&[test]));
        let scope = &context.map_or_else(|| scope.clone(), Scope::Tests);
        // Only a warm fork can undo what a test left behind.
        let can_share_a_process =
            failure.test.is_some() && (route == Route::Warm || self.leaves_nothing(scope));
        let has_waited = failure.how == How::Timeout && patience_so_far == Patience::Long;
        let patience = if has_waited { Patience::Short } else { Patience::Long };
        let is_orderly = matches!(failure.how, How::Assertion | How::Exception);
        let is_known_to_mislead =
            failure.test.is_some_and(|test| self.record.learned().misleading.contains(&test));
        for clean in [false, true]
            .into_iter()
            .filter(|&clean| clean || (can_share_a_process && is_orderly && !is_known_to_mislead))
        {
            let replay =
                Trial { clean, patience, ..Trial::new("replaying kills", Some(self.job), route, scope) };
            let repeats =
                matches!(self.run(replay, false)?, Outcome::Failed(again) if again.test == failure.test);
            if (repeats || (clean && is_orderly))
                && matches!(self.control(route, scope, clean)?, Control::Holds)
                && repeats
            {
                return Ok(!failure
                    .test
                    .is_some_and(|test| self.record.learned().distrusted.contains(&test)));
            }
        }
        self.record.learned().misleading.extend(failure.test.filter(|_| is_orderly));
        Ok(false)
    }

    /// Runs the tests with no mutant. Only clean processes can show that they are flaky, or never pass.
    fn control(&mut self, route: Route, scope: &Scope, clean: bool) -> Result<Control> {
        let key = (route, scope.clone());
        let passed_before = match self.record.learned().controls.get(&key) {
            Some(Err(failure)) if route != Route::Fresh => return Ok(Control::Broken(failure.clone())),
            known => known.and_then(|it| it.as_ref().ok().copied()).unwrap_or(0),
        };
        // A kept fork has a past that no other had, so it needs a control of its own.
        let wanted = self
            .controls_wanted(route, scope, clean)
            .max(passed_before + usize::from(!clean && route == Route::Warm));
        let skip = self.record.distrusted();
        let (mut passes, mut failures) = (passed_before, Vec::new());
        while failures.len() < FAILURES_OF_A_BROKEN_CONTROL
            && if failures.is_empty() { passes < wanted } else { passes == passed_before }
        {
            match self.run(
                Trial { clean, skip: &skip, ..Trial::new("controls", None, route, scope) },
                self.leaves_nothing(scope),
            )? {
                Outcome::Failed(failure) if !clean => return Ok(Control::Broken(failure)),
                Outcome::Failed(failure) => failures.push(failure),
                _ => passes += 1,
            }
        }
        let Some(failure) = failures.first().cloned() else {
            self.record.learned().controls.insert(key, Ok(passes));
            return Ok(Control::Holds);
        };
        if passes > passed_before || failures.iter().any(|other| other.test != failure.test) {
            failures.iter().filter_map(|it| it.test).min().into_iter().for_each(|test| self.distrust(test));
            return Ok(Control::Flaky);
        }
        self.record.learned().controls.insert(key, Err(failure.clone()));
        Ok(Control::Broken(failure))
    }

    fn controls_wanted(&self, route: Route, scope: &Scope, clean: bool) -> usize {
        let suite = self.planner.suite;
        let start = match route {
            _ if !clean => 0.0,
            Route::Warm => 0.005,
            Route::Cold | Route::Fresh => suite.start_seconds,
        };
        let tests = match scope {
            Scope::Tests(tests) => tests.iter().map(|&test| suite.tests[test].report.seconds).sum(),
            _ => suite.seconds(),
        };
        let time = if self.planner.is_small() { SMALL_SUITE_CONTROL_SECONDS } else { CONTROL_SECONDS };
        ((time / (start + tests)) as usize).clamp(2, MOST_CONTROLS)
    }

    fn distrust(&self, test: usize) {
        self.record.learned().distrusted.insert(test);
    }

    /// Native code with undefined behaviour fails by chance however sound the test is.
    fn note_unrepeated(&mut self, test: Option<usize>) {
        self.unrepeated.insert(test);
        if let (Some(test), Change::Python { .. }) = (test, self.job.change) {
            self.distrust(test);
        }
    }

    fn kill(&self, failure: Failure) -> Ruling {
        failure.test.into_iter().for_each(|test| self.record.note_kill(self.job, test));
        Ruling::Given(Judgement::killed(failure.how, failure.id), failure.test)
    }

    /// No trusted test fails. The others still run, to tell what their luck would have added to the score.
    fn unnoticed(&mut self, route: Route) -> Result<Ruling> {
        let job = self.job;
        let mut lucky = self.unrepeated.first().copied();
        for test in self.record.distrusted() {
            if lucky.is_none() && (job.early.is_some() || job.tests.contains(&test)) {
                let scope = Scope::Tests(self.planner.with_context(&[test]));
                if let Outcome::Failed(failure) =
                    self.run(Trial::new("trying flaky tests", Some(job), route, &scope), false)?
                {
                    lucky = Some(failure.test);
                }
            }
        }
        let judgement = match lucky.filter(|_| job.if_unnoticed.verdict == Verdict::Survived) {
            Some(Some(test)) => {
                let id = &self.planner.suite.tests[test].collected.id;
                Judgement::because(
                    Verdict::Flaky,
                    format!("only {id} failed, and it also passes, or fails with no mutant"),
                )
            }
            Some(None) => Judgement::because(Verdict::Flaky, "the suite failed once, and not again"),
            None => job.if_unnoticed.clone(),
        };
        Ok(Ruling::Given(judgement, None))
    }
}

enum Swept {
    Killed(Failure),
    /// With the owners of the state that the affected tests changed.
    Passed(Vec<String>),
    /// Run this way, the tests can't be believed.
    Unsound,
}
