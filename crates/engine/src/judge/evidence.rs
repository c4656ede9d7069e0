//! What it takes to call a mutant killed, or a survivor.
//!
//! A hunt tries the likely killers in whatever process is at hand; it can only find a kill. A sweep runs every
//! test that the mutant can affect, in order, in a clean process. A failure in either is a kill only if it
//! repeats and its control passes. When a control fails, the shortcut is at fault, and a slower way is taken.

use std::collections::BTreeSet;

use model::{Decision, Grounds, How, Judgement, Result, Verdict};

use super::controls::{Control, Controls};
use super::trial::{Outcome, Patience, Trial};
use super::{Lane, Record};
use crate::plan::{Job, Killers, Planner, Route, Scope};
use crate::worker::{Failure, Write};

/// Failures that belong to no test can't be set aside, so only this many are waited out.
const MOST_STRAY_FAILURES: usize = 3;
const MOST_HANGS_PASSED_OVER: usize = 4;

pub(super) enum Ruling {
    Given(Decision),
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
    pub fn rule(&mut self) -> Result<Ruling> {
        let (job, planner) = (self.job, self.planner);
        let can_only_hunt = job.route == Route::Warm && !job.misled.is_empty();
        if planner.is_worth_a_hunt(job)
            && (!can_only_hunt || job.wanted == Killers::First)
            && let Some(ruling) = self.hunt()?
        {
            return Ok(ruling);
        }
        if can_only_hunt {
            return Ok(Ruling::NeedsColdRoute);
        }
        if job.route == Route::Warm {
            return Ok(self.sweep_warm()?.unwrap_or(Ruling::NeedsColdRoute));
        }
        let narrow =
            if planner.needs_whole_suite(job) { Scope::All } else { planner.files_of(&planner.seeing(job)) };
        let mut ways = vec![(Route::Cold, narrow), (Route::Cold, Scope::All), (Route::Fresh, Scope::All)];
        ways.dedup();
        for (route, scope) in ways.iter().filter(|(route, _)| *route >= job.route) {
            match self.sweep(*route, scope, false)? {
                Swept::Killed(failure, grounds) => return self.kill(failure, *route, grounds),
                Swept::Passed(_) => return self.unnoticed(*route, grounds_of(scope)),
                Swept::Unsound => {}
            }
        }
        let judgement = Judgement::because(Verdict::Flaky, "the suite also fails with no mutant");
        Ok(Ruling::Given(Decision { judgement, grounds: Grounds::Suite }))
    }

    fn hunt(&mut self) -> Result<Option<Ruling>> {
        let (job, planner) = (self.job, self.planner);
        let mut likely = self.record.likely_killers(job, &planner.candidates(job), planner);
        likely.retain(|test| job.route != Route::Warm || !job.misled.contains(test));
        likely.retain(|&test| !self.unrepeated.contains(&Some(test)));
        let mut hangs = Vec::new();
        let mut suspect = None;
        while !likely.is_empty() && hangs.len() < MOST_HANGS_PASSED_OVER {
            // A cold process can't undo a test, so its tests run with their true past from the start.
            let has_past = job.route == Route::Cold
                && (planner.context_seconds(likely[0]) > 0.0 || planner.writers.contains(&likely[0]));
            let scope = Scope::Tests(if has_past { planner.with_context(&likely) } else { likely.clone() });
            let purpose = "trying likely killers";
            let trial = Trial::new(purpose, Some(job), job.route, &scope);
            match self.run(Trial { clean: false, patience: Patience::Short, ..trial }, false)? {
                Outcome::Unavailable => return Ok(Some(Ruling::NeedsColdRoute)),
                // Another test may fail at once, which saves waiting this one out.
                Outcome::Failed(failure) if failure.how == How::Timeout && !failure.is_endless => {
                    let place = likely.iter().position(|&test| Some(test) == failure.test);
                    likely.drain(..place.map_or(likely.len(), |place| place + 1));
                    hangs.push((scope, failure));
                }
                Outcome::Failed(failure) => {
                    let past = Scope::Tests(planner.with_context(failure.test.as_slice()));
                    if has_past && self.repeats_in_place(&past, &failure)? {
                        return self.kill(failure, job.route, Grounds::Killers).map(Some);
                    }
                    suspect = Some((scope, failure));
                    break;
                }
                Outcome::Passed(_) => break,
            }
        }
        for (scope, failure) in suspect.into_iter().chain(hangs.into_iter().take(1)) {
            if let Some(failure) = self.confirm(job.route, &scope, &failure, Patience::Short)? {
                return self.kill(failure, job.route, Grounds::Killers).map(Some);
            }
        }
        Ok(None)
    }

    fn sweep_warm(&mut self) -> Result<Option<Ruling>> {
        let (job, planner) = (self.job, self.planner);
        if job.is_native() && planner.needs_whole_suite(job) && !planner.is_small() {
            // Nothing that has run so far reached the switch, so this is the process that a rebuild would give.
            return match self.sweep(Route::Warm, &Scope::All, false)? {
                Swept::Killed(failure, grounds) => self.kill(failure, Route::Warm, grounds).map(Some),
                Swept::Passed(_) => self.unnoticed(Route::Warm, Grounds::Suite).map(Some),
                Swept::Unsound => Ok(None),
            };
        }
        let mut tainted = BTreeSet::new();
        let mut swept = None;
        loop {
            let affected = planner.affected(job, &mut tainted);
            if swept.as_ref() == Some(&affected) {
                break;
            }
            match self.sweep(Route::Warm, &Scope::Tests(planner.with_context(&affected)), true)? {
                Swept::Killed(failure, grounds) => return self.kill(failure, Route::Warm, grounds).map(Some),
                Swept::Passed(wrote) => tainted.extend(self.lane.taint(&affected, &job.tests, &wrote)?),
                Swept::Unsound => return Ok(None),
            }
            swept = Some(affected);
        }
        let first = job.tests.first().copied().unwrap_or(usize::MAX);
        let could_change_a_fixture =
            !tainted.is_empty() && planner.lasting.iter().any(|it| first < it.first_user);
        if planner.needs_whole_suite(job) || could_change_a_fixture {
            Ok(None)
        } else {
            self.unnoticed(Route::Warm, Grounds::Affected(tainted)).map(Some)
        }
    }

    pub(super) fn run(&mut self, trial: Trial, follows_up: bool) -> Result<Outcome> {
        match &mut self.rebuilt {
            Some(lane) if trial.job.is_some() => lane.run(trial, follows_up),
            _ => self.lane.run(trial, follows_up),
        }
    }

    pub(super) fn set_aside(&self) -> Vec<usize> {
        self.record.distrusted().into_iter().chain(self.unrepeated.iter().flatten().copied()).collect()
    }

    fn sweep(&mut self, route: Route, scope: &Scope, notes_writes: bool) -> Result<Swept> {
        let mut strays = 0;
        while strays < MOST_STRAY_FAILURES {
            let skip = self.set_aside();
            let scope = match scope {
                Scope::Tests(tests) => {
                    Scope::Tests(tests.iter().copied().filter(|it| !skip.contains(it)).collect())
                }
                other => other.clone(),
            };
            let mut passed_over = skip.clone();
            if route == Route::Warm && scope == Scope::All {
                passed_over.extend(self.planner.slow_bystanders(self.job));
            }
            let trial = Trial {
                skip: &passed_over,
                notes_writes,
                ..Trial::new("running all affected tests", Some(self.job), route, &scope)
            };
            let failure = match self.run(trial, false)? {
                Outcome::Passed(wrote) => return Ok(Swept::Passed(wrote)),
                Outcome::Unavailable => return Ok(Swept::Unsound),
                Outcome::Failed(failure) => failure,
            };
            if route == Route::Cold && !self.planner.is_small() && self.repeats_in_place(&scope, &failure)? {
                return Ok(Swept::Killed(failure, grounds_of(&scope)));
            }
            if route != Route::Fresh
                && failure.test.is_some()
                && let Some(failure) = self.confirm(route, &scope, &failure, Patience::Long)?
            {
                return Ok(Swept::Killed(failure, Grounds::Killers));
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
                    let replay = Trial { scope: &up_to_failure, notes_writes: false, patience, ..trial };
                    match self.run(replay, false)? {
                        Outcome::Failed(again) if again.test == failure.test => {
                            return Ok(Swept::Killed(failure, grounds_of(&scope)));
                        }
                        // A short limit can stop another test that is only slow; a crash can come a test later.
                        Outcome::Failed(again)
                            if [&failure, &again]
                                .iter()
                                .any(|it| matches!(it.how, How::Timeout | How::Crash)) =>
                        {
                            return Ok(Swept::Killed(failure, grounds_of(&scope)));
                        }
                        Outcome::Failed(again) => {
                            self.note_unrepeated(again.test.min(failure.test), route)?
                        }
                        _ => self.note_unrepeated(failure.test, route)?,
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

    pub(super) fn control(&mut self, route: Route, scope: &Scope, clean: bool) -> Result<Control> {
        Controls { lane: self.lane, planner: self.planner, record: self.record }.run(route, scope, clean)
    }

    /// Native code with undefined behaviour fails by chance however sound the test is.
    fn note_unrepeated(&mut self, test: Option<usize>, route: Route) -> Result<()> {
        self.unrepeated.insert(test);
        if let Some(test) = test.filter(|_| !self.job.is_native())
            && !self.is_sound_despite_chance(test, route)?
        {
            self.record.distrust(test);
        }
        Ok(())
    }

    fn kill(&mut self, first: Failure, route: Route, grounds: Grounds) -> Result<Ruling> {
        if !self.unrepeated.contains(&first.test) && self.is_luck(&first, route)? {
            self.note_unrepeated(first.test, route)?;
            return self.rule();
        }
        first.test.into_iter().for_each(|test| self.record.note_kill(self.job, test));
        let (how, others) = (first.how, self.other_killers(&first, route)?);
        let grounds = match grounds {
            Grounds::Killers if others.is_some() && self.job.early.is_some() => Grounds::Seeing,
            Grounds::Killers if others.is_some() => Grounds::Affected(BTreeSet::new()),
            grounds => grounds,
        };
        let mut killers: Vec<Failure> = others.into_iter().flatten().chain([first]).collect();
        killers.sort_by_key(|it| it.test);
        let checked_by = killers.iter().filter(|it| it.by_check).filter_map(|it| it.id.clone()).collect();
        let judgement =
            Judgement { checked_by, ..Judgement::killed(how, killers.into_iter().filter_map(|it| it.id)) };
        Ok(Ruling::Given(Decision { judgement, grounds }))
    }

    /// No trusted test fails. The others still run, to tell what their luck would have added to the score.
    fn unnoticed(&mut self, route: Route, grounds: Grounds) -> Result<Ruling> {
        let job = self.job;
        if self.unrepeated.is_empty()
            && let Some(test) = self.unlucky_test(route)?
        {
            self.note_unrepeated(Some(test), route)?;
        }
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
        Ok(Ruling::Given(Decision { judgement, grounds }))
    }
}

fn grounds_of(scope: &Scope) -> Grounds {
    if matches!(scope, Scope::Files(_)) { Grounds::Seeing } else { Grounds::Suite }
}

enum Swept {
    Killed(Failure, Grounds),
    Passed(Vec<Write>),
    /// Run this way, the tests can't be believed.
    Unsound,
}
