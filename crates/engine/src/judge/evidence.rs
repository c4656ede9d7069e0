//! What it takes to call a mutant killed, or a survivor.
//!
//! A hunt tries the likely killers in whatever process is at hand; it can only find a kill. A sweep runs every
//! test that the mutant can affect, in order, in a clean process. A failure in either is a kill only if it
//! repeats and its control passes. When a control fails, the shortcut is at fault, and a slower way is taken.

use std::collections::BTreeSet;

use model::{How, Judgement, Result, Verdict};

use super::controls::{Control, Controls};
use super::trial::{Outcome, Patience, Trial};
use super::{Lane, Record};
use crate::plan::{Change, Job, Planner, Route, Scope};
use crate::worker::Failure;

/// Failures that belong to no test can't be set aside, so only this many are waited out.
const MOST_STRAY_FAILURES: usize = 3;

pub(super) enum Ruling {
    /// With the killer, where it is a test of the trace.
    Given(Judgement, Option<usize>),
    /// It needs a process that has not loaded the project.
    NeedsColdRoute,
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
        if planner.is_worth_a_hunt(job) {
            let candidates = if job.early.is_some() { planner.seeing(job) } else { job.tests.clone() };
            let scope = Scope::Tests(self.record.likely_killers(job, &candidates, planner.suite));
            let hunt = Trial {
                clean: false,
                patience: Patience::Short,
                ..Trial::new("trying likely killers", Some(job), job.route, &scope)
            };
            match self.run(hunt, false)? {
                Outcome::Unavailable => return Ok(Ruling::NeedsColdRoute),
                Outcome::Failed(failure) => {
                    if let Some(failure) = self.confirm(job.route, &scope, &failure, Patience::Short)? {
                        return Ok(self.kill(failure));
                    }
                }
                Outcome::Passed(_) => {}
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
            if route == Route::Cold && !self.planner.is_small() && self.repeats_in_place(&scope, &failure)? {
                return Ok(Swept::Killed(failure));
            }
            if route != Route::Fresh
                && failure.test.is_some()
                && let Some(failure) = self.confirm(route, &scope, &failure, Patience::Long)?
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
                    self.record.distrust(test)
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

    /// A cold sweep's process has the test's true past already, so a replay there saves loading the project.
    fn repeats_in_place(&mut self, scope: &Scope, failure: &Failure) -> Result<bool> {
        let (Some(test), How::Assertion | How::Exception) = (failure.test, failure.how) else {
            return Ok(false);
        };
        let alone = Scope::Tests(vec![test]);
        let replay =
            Trial { clean: false, ..Trial::new("replaying kills", Some(self.job), Route::Cold, &alone) };
        Ok(matches!(self.run(replay, true)?, Outcome::Failed(again) if again == *failure)
            && matches!(self.control(Route::Cold, scope, true)?, Control::Holds)
            && !self.record.learned().distrusted.contains(&test))
    }

    /// The failure again, if it repeats and its control holds, with only the earlier tests that the test can see.
    fn confirm(
        &mut self,
        route: Route,
        scope: &Scope,
        failure: &Failure,
        patience_so_far: Patience,
    ) -> Result<Option<Failure>> {
        let context = failure.test.map(|test| self.planner.with_context(&[test]));
        let scope = &context.map_or_else(|| scope.clone(), Scope::Tests);
        // Only a warm fork can undo what a test left behind.
        let can_share_a_process =
            failure.test.is_some() && (route == Route::Warm || self.planner.leaves_nothing(scope));
        let has_waited =
            failure.how == How::Timeout && (patience_so_far == Patience::Long || failure.is_endless);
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
            let again = match self.run(replay, false)? {
                Outcome::Failed(again) if again.test == failure.test => Some(again),
                _ => None,
            };
            // Even with no kill to confirm, a clean control may show that the test is flaky.
            let holds = (again.is_some() || (clean && is_orderly))
                && matches!(self.control(route, scope, clean)?, Control::Holds);
            if holds && again.is_some() {
                return Ok(again.filter(|it| {
                    !it.test.is_some_and(|test| self.record.learned().distrusted.contains(&test))
                }));
            }
        }
        self.record.learned().misleading.extend(failure.test.filter(|_| is_orderly));
        Ok(None)
    }

    fn control(&mut self, route: Route, scope: &Scope, clean: bool) -> Result<Control> {
        Controls { lane: self.lane, planner: self.planner, record: self.record }.run(route, scope, clean)
    }

    /// Native code with undefined behaviour fails by chance however sound the test is.
    fn note_unrepeated(&mut self, test: Option<usize>) {
        self.unrepeated.insert(test);
        if let (Some(test), Change::Python { .. }) = (test, self.job.change) {
            self.record.distrust(test);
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
