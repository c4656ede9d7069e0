//! Where a mutant stands, the job that it needs there, and where each outcome takes it.

mod confirming;
mod matrix;

use model::{How, Judgement, Verdict};

use crate::candidate::{Candidate, Killers, Reach};
use crate::control::Control;
use crate::facts::Facts;
use crate::job::{Failure, Job, Outcome, Ran, Tests, TimeLimit, Until};
use crate::record::Record;
use crate::search;
use crate::start::Start;

/// Another test may fail at once, which saves waiting a hang out.
const MOST_HANGS_PASSED_OVER: usize = 3;
/// A failure after direct calls costs another run, which is about what pytest adds to this many tests.
const LEAST_TESTS_TO_CALL: usize = 10;
/// Failures that belong to no test can't be set aside, so only this many are waited out.
const MOST_SETBACKS: usize = 6;

#[derive(Clone, Debug)]
pub(crate) enum Stage {
    /// Its record says what comes next.
    Resume,
    /// Alone in the kept process, with its likeliest tests.
    Search,
    /// It has passed those, and faces its other tests beside other suspects.
    Suspect,
    /// Only its own tests, in a process that has never run its code.
    ColdStart,
    /// Its likely killer is not the first test to reach it, and must also fail where the original has never run.
    CheckHistory {
        lead: Failure,
        run: Control,
    },
    /// The likely killer, in the real suite's history. `was_real` if it has failed in that history already.
    Confirm {
        lead: Failure,
        start: Start,
        was_real: bool,
    },
    /// It has failed this test late in the real suite, and may fail it again with no need for the tests between.
    Repeat {
        failure: Failure,
        run: Control,
        otherwise: Box<Stage>,
    },
    /// It waits for a run with no mutant.
    Control {
        control: Control,
        if_holds: Box<Stage>,
        otherwise: Box<Stage>,
    },
    /// It has passed its own tests, and faces the whole suite beside other suspects.
    Pack,
    /// It has failed this test in a pack, and again with no partner.
    Blamed(Failure),
    /// The whole suite with this mutant alone, for all that goes wrong elsewhere.
    FullRun(Start),
    /// Its killers beyond the first.
    Matrix {
        killers: Vec<Failure>,
        start: Start,
        tests: Tests,
    },
    /// `is_complete` unless more killers may be wanted.
    Killed {
        killers: Vec<Failure>,
        is_complete: bool,
    },
    /// No test that can be trusted fails with it.
    Survived,
    Judged(Judgement),
}

/// One mutant, and all that its next step follows from.
pub(crate) struct Mover<'m, 'a> {
    pub mutant: usize,
    pub record: &'m mut Record,
    pub facts: &'m mut Facts<'a>,
}

impl Stage {
    fn after(control: Control, if_holds: Self, otherwise: Self) -> Self {
        Self::Control { control, if_holds: Box::new(if_holds), otherwise: Box::new(otherwise) }
    }

    fn killed_by(failure: Failure) -> Self {
        match &failure.deed {
            Some(deed) => Self::skipped(format!("the fence stopped it: it would {deed}")),
            None => Self::Killed { killers: vec![failure], is_complete: false },
        }
    }

    pub fn full_run(candidate: &Candidate) -> Self {
        Self::FullRun(candidate.loads_from)
    }

    pub fn skipped(reason: impl Into<String>) -> Self {
        Self::Judged(Judgement::because(Verdict::Skipped, reason.into()))
    }

    /// Whether no test has been seen to fail with it yet.
    pub fn is_a_guess(&self) -> bool {
        matches!(self, Self::Search | Self::Suspect | Self::ColdStart | Self::Pack)
    }

    /// None unless it needs a job of its own.
    pub fn start(&self, candidate: &Candidate) -> Option<Start> {
        match self {
            Self::Search => Some(Start::Kept),
            Self::ColdStart => Some(candidate.differs_from),
            Self::CheckHistory { run, .. } | Self::Repeat { run, .. } => Some(run.start),
            Self::Confirm { start, .. } | Self::FullRun(start) | Self::Matrix { start, .. } => Some(*start),
            _ => None,
        }
    }

    /// The hang that its job is likely to wait out.
    pub fn awaited_hang(&self) -> Option<&Failure> {
        if let Self::Confirm { lead, was_real: false, .. } = self {
            Some(lead).filter(|it| it.ran_out_of_time)
        } else {
            None
        }
    }
}

impl<'a> Mover<'_, 'a> {
    fn candidate(&self) -> &'a Candidate<'a> {
        self.facts.candidate(self.mutant)
    }

    fn full_run(&self) -> Stage {
        Stage::full_run(self.candidate())
    }

    /// The first thing that it has not done yet.
    pub fn resume(&mut self) -> Stage {
        let (candidate, record, facts) = (self.candidate(), &*self.record, &*self.facts);
        let is_searchable = candidate.can_swap
            && !record.needs_cold_start
            && matches!(candidate.reach, Reach::InTests | Reach::AtImport);
        let has_open_tests =
            || record.open_tests(self.mutant, facts).iter().any(|&it| !facts.trust.needs_history(it));
        match candidate.reach {
            _ if record.setbacks >= MOST_SETBACKS => {
                return Stage::Judged(Judgement::because(
                    Verdict::Flaky,
                    "the suite also fails with no mutant",
                ));
            }
            Reach::Unknown => return self.full_run(),
            Reach::Never => return Stage::Pack,
            _ if is_searchable && !record.is_searched && has_open_tests() => return Stage::Search,
            Reach::InTests if is_searchable && !record.leads.is_empty() => return Stage::Search,
            _ => {}
        }
        let seconds = |hang: &Failure| facts.suite.seconds(hang.test);
        if let Some(hang) = record.hangs.iter().min_by(|a, b| seconds(a).total_cmp(&seconds(b))).cloned() {
            self.record.hangs.clear();
            return self.follow(hang);
        }
        if is_searchable && candidate.reach == Reach::InTests && has_open_tests() {
            return Stage::Suspect;
        }
        let cold = search::still_cold(facts, self.mutant, record);
        match () {
            () if cold.is_empty() => Stage::Pack,
            () if !record.passed_cold.is_empty()
                && cold.len() > 1
                && facts.suite.is_nearly_all(&cold, Start::NewProcess) =>
            {
                self.full_run()
            }
            () => Stage::ColdStart,
        }
    }

    pub fn job(&self, stage: &Stage) -> Job {
        let (candidate, record, facts) = (self.candidate(), &*self.record, &*self.facts);
        let start = facts.sound(stage.start(candidate).expect("only a stage with a start is queued"));
        let job = |purpose, tests| {
            let mut job = facts.job(purpose, start, &[self.mutant], tests);
            job.ignored.extend(record.by_chance.iter().flatten());
            job.skipped.extend(&record.skipped);
            job
        };
        let guess = |purpose, tests| Job { time_limit: TimeLimit::Short, ..job(purpose, Tests::Only(tests)) };
        match stage {
            Stage::Search => Job {
                watches: true,
                ..guess("searching for killers", search::in_kept_process(facts, self.mutant, record))
            },
            Stage::ColdStart => {
                let tests = search::from_a_cold_start(facts, self.mutant, record);
                let may_call = tests.len() >= LEAST_TESTS_TO_CALL && !record.needs_protocol;
                match candidate.needs_loading() {
                    true => Job {
                        // With shared state, a repeat would meet what the failure has left.
                        repeats: usize::from(!facts.suite.is_shared),
                        preloads: facts.may_preload,
                        may_call,
                        ..guess("loading mutants anew", tests)
                    },
                    false => Job { may_call, ..guess("starting mutants cold", tests) },
                }
            }
            Stage::CheckHistory { run, .. } => {
                Job { time_limit: TimeLimit::Short, ..job("checking killers' history", run.tests.clone()) }
            }
            Stage::Repeat { run, .. } => job("confirming kills", run.tests.clone()),
            Stage::Confirm { lead, was_real, .. } => {
                let tests = match (start, lead.test) {
                    (Start::Replay(first), Some(last)) => Tests::Only((first..=last).collect()),
                    _ => lead.extent(),
                };
                // One hang has been waited out, so a second need only be suspected.
                let time_limit =
                    if *was_real && lead.ran_out_of_time { TimeLimit::Short } else { TimeLimit::Full };
                let repeats = lead.test.map_or(0, |it| search::draws(facts, it) - 1);
                Job { time_limit, repeats, ..job("confirming kills", tests) }
            }
            Stage::Matrix { killers, tests, .. } => {
                let has_hung = killers.iter().any(|it| it.how == How::Timeout);
                Job {
                    until: if candidate.wanted == Killers::All {
                        Until::Failures(usize::MAX)
                    } else {
                        Until::Check
                    },
                    time_limit: if has_hung { TimeLimit::Short } else { TimeLimit::Full },
                    ..job("finding more killers", tests.clone())
                }
            }
            _ => job("running the suite with one mutant", Tests::Rest),
        }
    }

    /// The one function from a stage and the outcome of its job to the next stage.
    pub fn step(&mut self, stage: Stage, job: &Job, outcome: Outcome) -> Stage {
        let ran = match outcome {
            Outcome::Ran(ran) => ran,
            Outcome::Unviable(error) => return Stage::Judged(Judgement::because(Verdict::Unviable, error)),
            Outcome::Unavailable | Outcome::NeverArrived(_) => return self.fall_back(stage, job),
        };
        self.record.note_excused(self.candidate(), &ran.excused);
        let failure = ran.failures.first().cloned();
        if let Some(test) = ran.failures.last().and_then(|it| it.test).filter(|it| job.ignored.contains(it))
            && !job.skipped.contains(&test)
        {
            self.record.note_excused(self.candidate(), &[test]);
            self.record.skipped.push(test);
            return stage;
        }
        match (stage, failure) {
            (Stage::Search, failure) => self.after_search(job, &ran, failure),
            (Stage::ColdStart, failure) => self.after_cold_start(job, &ran, failure),
            (Stage::CheckHistory { lead, .. }, failure) => self.after_history(lead, job, failure),
            (Stage::Confirm { lead, was_real, .. }, failure) => {
                self.after_confirming(lead, was_real, job, &ran, failure)
            }
            (Stage::Repeat { failure: real, run, otherwise }, Some(it))
                if (it.test, it.how) == (real.test, real.how) && it.deed.is_none() =>
            {
                Stage::after(run, self.killed_steadily(real), *otherwise)
            }
            (Stage::Repeat { otherwise, .. }, _) => *otherwise,
            (Stage::Matrix { killers, .. }, _) => self.after_matrix(killers, job, ran),
            (_, None) => Stage::Survived,
            (_, Some(failure)) => self.repeat(failure, job.start, true),
        }
    }

    /// Its job could not be run from that start, so it gets an earlier one.
    fn fall_back(&mut self, stage: Stage, job: &Job) -> Stage {
        let candidate = self.candidate();
        let mut earlier = [candidate.differs_from, candidate.loads_from, Start::NewProcess].into_iter();
        match (stage, earlier.find(|it| *it < job.start)) {
            (Stage::Search, _) => {
                self.record.needs_cold_start = true;
                Stage::Resume
            }
            (Stage::Repeat { otherwise, .. }, _) => *otherwise,
            (Stage::Confirm { lead, was_real, .. }, Some(start)) => Stage::Confirm { lead, start, was_real },
            (Stage::Matrix { killers, .. }, Some(start)) => {
                Stage::Matrix { killers, start, tests: Tests::Rest }
            }
            (Stage::Matrix { killers, .. }, None) => Stage::Killed { killers, is_complete: true },
            (Stage::FullRun(_), Some(start)) => Stage::FullRun(start),
            (Stage::FullRun(_), None) => Stage::skipped("the suite could not be run with it"),
            // Only a whole run's exit status can speak for it.
            (Stage::Confirm { lead, was_real, .. }, None) if lead.test.is_some() => Stage::Confirm {
                lead: Failure { test: None, how: How::Exception, ..lead },
                start: job.start,
                was_real,
            },
            (Stage::Confirm { .. }, None) => Stage::skipped("the suite could not be run with it"),
            _ => self.full_run(),
        }
    }

    fn after_search(&mut self, job: &Job, ran: &Ran, failure: Option<Failure>) -> Stage {
        let (candidate, record) = (self.candidate(), &mut *self.record);
        record.is_searched = true;
        for (test, seen) in &ran.passed {
            record.tried.insert(*test);
            record.needs_cold_start |= seen.is_empty() && candidate.is_run_by(*test);
        }
        self.facts.runs_once.extend(record.needs_cold_start.then_some(candidate.function));
        let is_asked = |test: &usize| matches!(&job.tests, Tests::Only(all) if all.contains(test));
        let is_left = |test: &usize| !record.tried.contains(test) && (failure.is_some() || !is_asked(test));
        record.leads.retain(|it| is_left(it) && self.facts.trust.may_run_aside(*it));
        let Some(failure) = failure else { return Stage::Resume };
        let Some(test) = failure.test else { return self.full_run() };
        record.leads.retain(|&it| it != test);
        record.tried.insert(test);
        if failure.ran_out_of_time {
            self.facts.trust.note_hang(test);
            record.hangs.push(failure);
            record.is_searched = record.hangs.len() > MOST_HANGS_PASSED_OVER;
            record.leads.clear();
            return Stage::Resume;
        }
        // If this lead comes to nothing, the search goes on.
        record.is_searched = false;
        self.facts.note_killer(self.mutant, test);
        let next = self.follow(failure);
        match self.steadiness(test, ran.is_spoiled) {
            Some(control) => Stage::after(control, next, Stage::Resume),
            None => next,
        }
    }

    fn after_cold_start(&mut self, job: &Job, ran: &Ran, failure: Option<Failure>) -> Stage {
        let Tests::Only(tests) = &job.tests else { return self.full_run() };
        let was_a_lead = !std::mem::take(&mut self.record.leads).is_empty();
        let Some(failure) = failure else {
            if !(was_a_lead && self.record.needs_protocol && self.candidate().needs_loading()) {
                self.record.passed_cold.extend(tests);
            }
            return Stage::Resume;
        };
        failure.test.into_iter().for_each(|test| self.facts.note_killer(self.mutant, test));
        let candidate = self.candidate();
        self.record.needs_protocol |= ran.has_direct_calls;
        if candidate.needs_loading() && ran.has_direct_calls {
            return self.follow(failure);
        }
        if candidate.needs_loading()
            && failure.deed.is_none()
            && (failure.how == How::Import || self.is_sure(&failure, ran))
        {
            // A module that fails to load does so before any test, so the first of each file shows that it need not.
            let is_first_of_a_file = |at: usize| {
                at == 0
                    || self.facts.suite.tests[tests[at - 1]].file != self.facts.suite.tests[tests[at]].file
            };
            let needed =
                (0..tests.len()).filter(|&at| Some(tests[at]) <= failure.test || is_first_of_a_file(at));
            let tests = Tests::Only(needed.map(|at| tests[at]).collect());
            let control = Control { start: job.start, tests, preloads: job.preloads };
            return Stage::after(control, self.killed_steadily(failure), self.full_run());
        }
        match failure.test {
            Some(test) if candidate.is_read_by(test) => {
                Stage::Confirm { lead: failure, start: candidate.loads_from, was_real: false }
            }
            Some(_) if candidate.can_swap && candidate.reach == Reach::InTests => self.follow(failure),
            Some(_) => Stage::Confirm { lead: failure, start: job.start, was_real: false },
            None => self.full_run(),
        }
    }
}
