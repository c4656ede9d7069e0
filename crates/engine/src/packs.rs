//! A suspect survives once the whole suite has passed with it, in a pack in which its code was seen to run.
//! A run of the suite is dear, so a pack is as wide as can be, and is first tried on a few of its members' tests.

use std::collections::{BTreeSet, HashMap};

use model::How;

use crate::candidate::{Reach, Side};
use crate::culprit::Bisection;
use crate::dealing::Hand;
use crate::facts::Facts;
use crate::halving::Halving;
use crate::job::{Failure, Job, Outcome, Ran, Tests, TimeLimit};
use crate::record::Record;
use crate::search;
use crate::stage::Stage;
use crate::start::Start;

const TRIAL_TESTS_FOR_EACH_MEMBER: usize = 3;
/// After this many packs that have missed it, or have failed for no reason that was found, a mutant runs alone.
const MOST_VAIN_PACKS: usize = 3;
/// A trial may miss a mutant only because a cache of the kept process is full.
const MOST_MISSED_TRIALS: usize = 2;
const WIDE_PACK: usize = 32;
/// A build need not keep the other mutants' guards, so those that need one have packs of their own.
const NEEDS_A_BUILD: usize = 0;

type Records = HashMap<usize, Record>;

#[derive(Default)]
struct Member {
    sides: Vec<Side>,
    vain_packs: usize,
    missed_trials: usize,
    was_blamed: bool,
}

#[derive(Debug)]
pub(crate) enum Pack {
    Trial(Trial),
    WholeSuite { members: Vec<usize>, start: Start },
    Bisection(Bisection),
}

#[derive(Debug, Default)]
pub(crate) struct Trial {
    halving: Halving,
    /// They join with no trial, since the kept process can't show anything of them.
    untried: Vec<usize>,
    /// They wait for another pack, and leave their places in this one to others.
    turned_away: Vec<usize>,
    last_failed: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Packs {
    pool: BTreeSet<usize>,
    members: HashMap<usize, Member>,
    quarrel_count: usize,
}

fn whole_suite(mut members: Vec<usize>, facts: &Facts) -> Pack {
    members.sort_unstable();
    let start = members.iter().map(|&it| facts.candidate(it).loads_from).min().unwrap_or(Start::NewProcess);
    Pack::WholeSuite { members, start }
}

fn trial_tests(member: usize, record: &Record, facts: &Facts) -> Vec<usize> {
    let candidate = facts.candidate(member);
    let tests = if candidate.differing[0].is_empty() { candidate.reaching } else { candidate.differing[0] };
    let tests = tests.iter().map(|&it| it as usize).filter(|&it| !record.is_excused(it));
    search::quickest(facts, tests.collect(), TRIAL_TESTS_FOR_EACH_MEMBER)
}

impl Pack {
    pub fn start(&self, facts: &Facts) -> Start {
        match self {
            Self::Trial(_) => Start::Kept,
            Self::WholeSuite { start, .. } => *start,
            Self::Bisection(bisection) => bisection.start(facts),
        }
    }

    pub fn job(&self, records: &Records, facts: &Facts) -> Job {
        let mut job = match self {
            Self::Trial(trial) => {
                let next = trial.halving.newcomers();
                let own =
                    BTreeSet::from_iter(next.iter().flat_map(|it| trial_tests(*it, &records[it], facts)));
                let tests = trial
                    .last_failed
                    .into_iter()
                    .chain(own.into_iter().filter(|&it| Some(it) != trial.last_failed));
                let job = facts.job(
                    "trying packs",
                    Start::Kept,
                    &trial.halving.members_to_run(),
                    Tests::Only(tests.collect()),
                );
                Job { watches: true, time_limit: TimeLimit::Short, ..job }
            }
            Self::WholeSuite { members, start } => Job {
                watches: true,
                ..facts.job("running the suite with packs", *start, members, Tests::Rest)
            },
            Self::Bisection(bisection) => bisection.job(facts),
        };
        job.ignored.extend(job.mutants.iter().flat_map(|it| records[it].by_chance.iter().flatten()));
        job
    }
}

/// What an outcome comes to: the pack's next step, and the mutants that leave the packs.
pub(crate) type Turn = (Option<Pack>, Vec<(usize, Stage)>);

impl Packs {
    pub fn add(&mut self, mutant: usize) {
        self.members.entry(mutant).or_default();
        self.pool.insert(mutant);
    }

    /// The widest that the waiting suspects make.
    pub fn deal(&mut self, records: &Records, facts: &Facts) -> Turn {
        self.go_on(Trial::default(), records, facts)
    }

    /// Gives a pack all the waiting suspects that fit beside its members. False if none does.
    fn fill(&mut self, trial: &mut Trial, records: &Records, facts: &Facts) -> bool {
        let mut hand = Hand::default();
        let mut joins = |mutant: &usize| {
            let candidate = facts.candidate(*mutant);
            let sides =
                [&self.members[mutant].sides[..], &[(NEEDS_A_BUILD, candidate.reach == Reach::Built)]]
                    .concat();
            hand.admit(candidate, &sides)
        };
        trial.halving.admitted.iter().chain(&trial.untried).for_each(|it| _ = joins(it));
        let newcomers = Vec::from_iter(self.pool.extract_if(.., joins));
        let can_be_tried = |mutant: &usize| {
            let (candidate, record) = (facts.candidate(*mutant), &records[mutant]);
            candidate.can_swap
                && matches!(candidate.reach, Reach::InTests | Reach::Never)
                && !record.needs_cold_start
                && self.members[mutant].missed_trials < MOST_MISSED_TRIALS
                && !trial_tests(*mutant, record, facts).is_empty()
        };
        let (tried, untried): (Vec<_>, Vec<_>) = newcomers.iter().partition(|it| can_be_tried(it));
        trial.halving.add(tried);
        trial.untried.extend(untried);
        !newcomers.is_empty()
    }

    fn go_on(&mut self, mut trial: Trial, records: &Records, facts: &Facts) -> Turn {
        loop {
            match trial.halving.newcomers().len() {
                0 if self.fill(&mut trial, records, facts) => {}
                0 => break,
                1 if trial.halving.admitted.is_empty() => trial.halving.note_pass(),
                _ => return (Some(Pack::Trial(trial)), Vec::new()),
            }
        }
        self.pool.extend(trial.turned_away);
        match [trial.halving.admitted, trial.untried].concat()[..] {
            [] => (None, Vec::new()),
            [mutant] => (None, vec![(mutant, Stage::full_run(facts.candidate(mutant)))]),
            ref members => (Some(whole_suite(members.into(), facts)), Vec::new()),
        }
    }

    pub fn step(&mut self, pack: Pack, outcome: Outcome, records: &Records, facts: &mut Facts) -> Turn {
        let mut bisection = match (pack, &outcome) {
            (Pack::Trial(trial), _) => return self.after_trial(trial, &outcome, records, facts),
            (Pack::WholeSuite { members, .. }, Outcome::Ran(ran)) if outcome.has_passed() => {
                return (None, self.credit(members, ran, records, facts));
            }
            (Pack::WholeSuite { members, start }, Outcome::Unavailable)
                if facts.sound(start) != Start::NewProcess =>
            {
                return (Some(Pack::WholeSuite { members, start: Start::NewProcess }), Vec::new());
            }
            (Pack::WholeSuite { members, .. }, _) => {
                // A build that fails does so before any test.
                let how = if matches!(outcome, Outcome::Unviable(_)) { How::Import } else { How::Exception };
                let failure = outcome.failure().cloned().unwrap_or(Failure::new(how, None));
                return (Some(Pack::Bisection(Bisection::new(members, failure))), Vec::new());
            }
            (Pack::Bisection(bisection), _) => bisection,
        };
        bisection.take(&outcome);
        if bisection.is_over() {
            self.after_bisection(bisection, facts)
        } else {
            (Some(Pack::Bisection(bisection)), Vec::new())
        }
    }

    fn after_trial(&mut self, mut trial: Trial, outcome: &Outcome, records: &Records, facts: &Facts) -> Turn {
        let halving = &mut trial.halving;
        match outcome {
            Outcome::Ran(ran) if ran.failures.is_empty() => {
                let seen = BTreeSet::from_iter(ran.passed.iter().flat_map(|it| &it.1));
                let (seen, missed): (Vec<_>, Vec<_>) =
                    halving.take_newcomers().into_iter().partition(|it| seen.contains(it));
                missed.iter().for_each(|it| self.members.entry(*it).or_default().missed_trials += 1);
                trial.turned_away.extend(missed);
                halving.admitted.extend(seen);
            }
            _ if halving.newcomers().len() > 1 => halving.note_failure(),
            Outcome::Ran(_) => trial.turned_away.extend(halving.take_newcomers()),
            _ => trial.untried.extend(halving.take_newcomers()),
        }
        let failed = outcome.failure().and_then(|it| it.test);
        trial.last_failed =
            failed.or(trial.last_failed).filter(|_| !matches!(outcome, Outcome::Ran(ran) if ran.is_spoiled));
        self.go_on(trial, records, facts)
    }

    /// No pack holds mutants of both halves again.
    fn part(&mut self, halves: &[Vec<usize>; 2]) {
        self.quarrel_count += 1;
        for (half, side) in halves.iter().zip([false, true]) {
            half.iter()
                .for_each(|it| self.members.entry(*it).or_default().sides.push((self.quarrel_count, side)));
        }
    }

    /// A mutant that was in a pack for nothing tries another, and in the end runs alone.
    fn try_again(&mut self, mutant: usize, facts: &Facts) -> Option<(usize, Stage)> {
        let member = self.members.entry(mutant).or_default();
        member.vain_packs += 1;
        if member.vain_packs < MOST_VAIN_PACKS {
            self.pool.insert(mutant);
            return None;
        }
        Some((mutant, Stage::full_run(facts.candidate(mutant))))
    }

    fn credit(
        &mut self,
        mut members: Vec<usize>,
        ran: &Ran,
        records: &Records,
        facts: &Facts,
    ) -> Vec<(usize, Stage)> {
        let unreached = BTreeSet::from_iter(&ran.unreached);
        // A member that leads to code which no test runs must meet that code as it is, with no mutant in it.
        let can_differ = |it: &usize| facts.candidate(*it).reach != Reach::Never;
        let is_woken =
            |it: &usize| !can_differ(it) && !facts.candidate(*it).is_reached && !unreached.contains(it);
        let halves = [&can_differ as &dyn Fn(&usize) -> bool, &is_woken]
            .map(|holds| Vec::from_iter(members.iter().copied().filter(holds)));
        if halves.iter().all(|it| !it.is_empty()) {
            self.part(&halves);
            self.pool.extend(members.extract_if(.., |it| can_differ(it) || is_woken(it)));
        }
        let next = |mutant: usize| {
            let candidate = facts.candidate(mutant);
            // A test that counts for nothing with one member may still be another's killer.
            let is_unexplained = |&test: &usize| {
                !facts.trust.flaky.contains(&test)
                    && !records[&mutant].is_excused(test)
                    && candidate.needs_loading()
            };
            match (candidate.is_reached && unreached.contains(&mutant))
                || ran.excused.iter().any(is_unexplained)
            {
                true => self.try_again(mutant, facts),
                false => Some((mutant, Stage::Survived)),
            }
        };
        members.into_iter().filter_map(next).collect()
    }

    fn after_bisection(&mut self, mut bisection: Bisection, facts: &mut Facts) -> Turn {
        let others = std::mem::take(&mut bisection.halving.admitted);
        if bisection.culprits.is_empty() && bisection.quarrels.is_empty() {
            facts.trust.doubt(bisection.failed_test());
            let is_near =
                |it: &usize| bisection.failed_test().is_some_and(|test| facts.candidate(*it).is_run_by(test));
            let (near, far): (Vec<_>, Vec<_>) = others.into_iter().partition(is_near);
            let (vain, spared) = if near.is_empty() { (far, near) } else { (near, far) };
            self.pool.extend(spared);
            return (None, vain.into_iter().filter_map(|it| self.try_again(it, facts)).collect());
        }
        for quarrel in &bisection.quarrels {
            self.part(quarrel);
            self.pool.extend(&quarrel[1]);
        }
        // A wide pack has had its trial. What is left of a narrow one is better dealt again.
        let is_wide = others.len() >= WIDE_PACK;
        self.pool.extend(others.iter().filter(|_| !is_wide));
        let next = |&mutant: &usize| {
            let was_blamed = std::mem::replace(&mut self.members.entry(mutant).or_default().was_blamed, true);
            let alone = Stage::full_run(facts.candidate(mutant));
            (mutant, bisection.lead().filter(|_| !was_blamed).map_or(alone, Stage::Blamed))
        };
        let blamed = bisection.culprits.iter().map(next).collect();
        (is_wide.then(|| whole_suite(others, facts)), blamed)
    }

    /// How many the waiting suspects would make, if all got along.
    pub fn count(&self, facts: &Facts) -> usize {
        let mut hands: Vec<Hand> = Vec::new();
        for &mutant in &self.pool {
            let mut joins =
                |hand: &mut Hand| hand.admit(facts.candidate(mutant), &self.members[&mutant].sides);
            if !hands.iter_mut().any(&mut joins) {
                let mut hand = Hand::default();
                joins(&mut hand);
                hands.push(hand);
            }
        }
        hands.len()
    }

    pub fn is_empty(&self) -> bool {
        self.pool.is_empty()
    }
}
