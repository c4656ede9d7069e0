//! Gives some of a run's mutants their verdicts, here or on other machines.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use engine::Finding;
use model::{Event, How, Judgement, Result, Run, TestStatus, Verdict};
use native::Sameness;
use runner::Change;

use crate::fingerprint::Dependencies;
use crate::session::{Listener, Session, Start};
use crate::standing::{Recalled, Standing};

/// Each batch has packs of its own, so it must be worth some runs of the suite.
const RUNS_FOR_A_FIRST_BATCH: f64 = 10.0;
const GROWTH_OF_BATCHES: u32 = 3;
/// So many of the kills that stand after a change are judged again, as a check on them all.
const KILLS_CHECKED: usize = 3;

/// Other machines, which judge in place of this one. Mutants and tests are named by their ids.
pub trait Remote {
    /// They start on their build and their trace while this process does its own.
    fn open(&mut self, start: &Start, files: &[String]) -> Result<()>;
    /// Gives the tests that are flaky, with those that were known to be.
    fn judge(
        &mut self,
        mutants: &[&str],
        flaky: &[&str],
        take: &mut dyn FnMut(&str, Judgement) -> Result<()>,
    ) -> Result<HashSet<String>>;
}

/// The one owner of a run while it is judged. It tells the listener of each thing that is found.
pub(crate) struct Coordinator<'c, 'l, 'r> {
    pub run: Run,
    /// For each of the run's mutants, its place in the session; in order.
    pub places: Vec<usize>,
    pub dependencies: Dependencies<'l>,
    /// For a mutant, those that compile to its code.
    twins: HashMap<usize, Vec<usize>>,
    pub listener: Listener<'l>,
    remote: Option<&'r mut dyn Remote>,
    is_remote: bool,
    standing: Option<Standing<'c>>,
    /// The mutants whose verdicts an earlier run gave, and those of them that a change has come after.
    reused: BTreeSet<usize>,
    untouched: BTreeSet<usize>,
    /// The survivors whose code an earlier run has compared with the original's, and that has not changed.
    compared: BTreeSet<usize>,
    is_checked: bool,
}

impl<'c, 'l, 'r> Coordinator<'c, 'l, 'r> {
    pub fn new(
        run: Run,
        places: Vec<usize>,
        dependencies: Dependencies<'l>,
        listener: Listener<'l>,
        remote: Option<&'r mut dyn Remote>,
    ) -> Self {
        let (twins, standing, reused, untouched, compared, is_checked) = Default::default();
        let is_remote = remote.is_some();
        Self {
            run,
            places,
            dependencies,
            twins,
            listener,
            remote,
            is_remote,
            standing,
            reused,
            untouched,
            compared,
            is_checked,
        }
    }

    pub fn rest_on(&mut self, standing: Standing<'c>, recalled: &[Recalled]) {
        let those = |wanted| (0..recalled.len()).filter(move |&it| recalled[it] == wanted);
        self.untouched = those(Recalled::Untouched).collect();
        self.compared = those(Recalled::StaleSurvivor).collect();
        self.reused = those(Recalled::Untouched).chain(those(Recalled::Unchanged)).collect();
        self.standing = Some(standing);
    }

    /// Gives the run, and its mutants' places.
    pub fn finish(mut self) -> Result<(Run, Vec<usize>)> {
        (self.listener)(Event::Depends(&self.dependencies.news()))?;
        self.run.reused = self.reused.iter().filter(|&&it| self.run.mutants[it].judgement.is_some()).count();
        self.run.mutants.iter_mut().for_each(|it| it.insight.suspect = it.is_suspect());
        Ok((self.run, self.places))
    }

    /// Here and below, `wanted` are places among the run's mutants.
    pub fn announce(&mut self, wanted: &[usize]) -> Result<()> {
        let pending = self.undecided(wanted).len();
        (self.listener)(Event::Planned { run: &self.run, pending })
    }

    /// The first time, a few verdicts that stand are judged again too. If one differs, none stands.
    pub fn judge(&mut self, session: &mut Session, wanted: &[usize]) -> Result<()> {
        let checked = self.spot_checks(session, wanted);
        let before = Vec::from_iter(checked.iter().map(|&it| self.run.mutants[it].judgement.take()));
        let judged = self.judge_in_batches(session, wanted);
        for (index, before) in checked.into_iter().zip(before) {
            let mutant = &mut self.run.mutants[index];
            let (was, is) = (before.as_ref().map(|it| it.verdict), mutant.verdict());
            mutant.judgement = mutant.judgement.take().or(before);
            if let Some((was, is)) = was.zip(is).filter(|(was, is)| was != is && !self.reused.is_empty()) {
                self.run.notes.push(format!(
                    "No earlier verdict was reused: {} was {}, and when it was judged again as a check it was {}.",
                    mutant.id,
                    was.name(),
                    is.name()
                ));
                for stale in std::mem::take(&mut self.reused).into_iter().filter(|&it| it != index) {
                    let mutant = &mut self.run.mutants[stale];
                    (mutant.judgement, mutant.insight.judged_again) =
                        (None, Some("another that seemed to stand did not".into()));
                }
                (self.listener)(Event::Stale(None))?;
                session.scheduler.forget_credits();
                return judged.and_then(|()| self.judge_in_batches(session, wanted));
            }
        }
        judged
    }

    /// A survivor costs a run of the suite, so one is checked only where it may share a pack.
    fn spot_checks(&mut self, session: &Session, wanted: &[usize]) -> Vec<usize> {
        let is_cheap =
            |it: &usize| !matches!(session.context.changes[self.places[*it]], Some(Change::Built(..)));
        let standing =
            Vec::from_iter(wanted.iter().copied().filter(|it| self.untouched.contains(it)).filter(is_cheap));
        if standing.is_empty() || std::mem::replace(&mut self.is_checked, true) {
            return Vec::new();
        }
        let mutants = &self.run.mutants;
        let is_a_quick_kill = |it: &usize| {
            mutants[*it]
                .judgement
                .as_ref()
                .is_some_and(|it| it.how.is_some_and(|how| !matches!(how, How::Timeout | How::Memory)))
        };
        let has_packs = wanted.iter().any(|&it| mutants[it].judgement.is_none());
        let survivors = standing
            .iter()
            .copied()
            .filter(|&it| has_packs && mutants[it].verdict() == Some(Verdict::Survived));
        let kills = standing.iter().copied().filter(is_a_quick_kill);
        [fastrand::choose_multiple(kills, KILLS_CHECKED), fastrand::choose_multiple(survivors, 1)].concat()
    }

    /// Mutants that take long to compile go in batches, so that the first verdicts need not wait for the last.
    fn judge_in_batches(&mut self, session: &mut Session, wanted: &[usize]) -> Result<()> {
        let run_seconds = session.context.trace.suite().whole_seconds();
        let mut time = Duration::from_secs_f64(RUNS_FOR_A_FIRST_BATCH * run_seconds);
        while !self.judge_a_batch(session, wanted, time)? {
            time *= GROWTH_OF_BATCHES;
        }
        Ok(())
    }

    /// False if some are left for another.
    fn judge_a_batch(&mut self, session: &mut Session, wanted: &[usize], time: Duration) -> Result<bool> {
        let mut pending = self.undecided(wanted);
        let compiled = session.compile(&pending, time)?;
        compiled
            .verdicts
            .into_iter()
            .try_for_each(|(place, judgement)| self.take(Finding::Verdict(place, judgement)))?;
        self.twins = compiled.twins;
        let fresh = pending.clone();
        let set_aside: HashSet<usize> =
            self.twins.values().flatten().chain(&compiled.postponed).copied().collect();
        loop {
            pending = Vec::from_iter(self.undecided(wanted).into_iter().filter(|it| !set_aside.contains(it)));
            if pending.is_empty() {
                return self.sort_native_survivors(session, &fresh).map(|()| compiled.postponed.is_empty());
            }
            match self.remote.take() {
                Some(remote) => {
                    self.judge_elsewhere(session, remote, &pending)?;
                    self.remote = Some(remote);
                }
                None => session.judge(&pending, &mut |finding| self.take(finding))?,
            }
        }
    }

    fn sort_native_survivors(&mut self, session: &Session, places: &[usize]) -> Result<()> {
        let state_of =
            |&place: &usize| match (&self.run.mutants[self.index(place)], &session.context.changes[place]) {
                (mutant, Some(Change::Switch(switch, _))) if mutant.verdict() == Some(Verdict::Survived) => {
                    Some((switch.state, place))
                }
                _ => None,
            };
        let new = places.iter().filter(|&&it| !self.compared.contains(&self.index(it)));
        let places: HashMap<u32, usize> = new.filter_map(state_of).collect();
        if places.is_empty() {
            return Ok(());
        }
        let function = |place| self.run.mutants[self.index(place)].function.as_deref().unwrap_or_default();
        let (survivors, context) =
            (places.iter().map(|(&state, &place)| (state, function(place))).collect(), session.context);
        let compare = || native::compare_code(session.build, &survivors, context.settings.job_count());
        for (state, sameness) in context.clock.time("comparing survivors' object code", compare)? {
            let (index, reason) = (self.index(places[&state]), "its optimised object code is the original's");
            match sameness {
                Sameness::Original => self.take(Finding::Verdict(
                    places[&state],
                    Judgement::because(Verdict::Equivalent, reason),
                ))?,
                Sameness::Twin(first) => {
                    self.run.mutants[index].insight.same_code_as =
                        Some(self.run.mutants[self.index(places[&first])].id.clone())
                }
            }
        }
        Ok(())
    }

    /// Those that have no verdict, or that only tests now known to be flaky have killed; by their places in
    /// the session.
    pub fn undecided(&mut self, wanted: &[usize]) -> Vec<usize> {
        let flaky: HashSet<&String> =
            self.run.tests.iter().filter(|it| it.status == TestStatus::Flaky).map(|it| &it.id).collect();
        for mutant in &mut self.run.mutants {
            mutant.judgement.take_if(|it| {
                it.checked_by.retain(|test| !flaky.contains(test));
                it.killed_by.extract_if(.., |test| flaky.contains(test)).count() > 0
                    && it.killed_by.is_empty()
            });
        }
        let open = wanted.iter().filter(|&&it| self.run.mutants[it].judgement.is_none());
        let mut places = Vec::from_iter(open.map(|&it| self.places[it]));
        places.sort_unstable();
        places
    }

    fn judge_elsewhere(
        &mut self,
        session: &mut Session,
        remote: &mut dyn Remote,
        pending: &[usize],
    ) -> Result<()> {
        let ids: Vec<String> =
            pending.iter().map(|&place| self.run.mutants[self.index(place)].id.clone()).collect();
        let places: HashMap<&str, usize> =
            ids.iter().map(String::as_str).zip(pending.iter().copied()).collect();
        let names = session.context.names;
        let flaky: Vec<&str> =
            session.scheduler.flaky_tests().into_iter().map(|test| &*names[test]).collect();
        let flaky =
            remote.judge(&Vec::from_iter(ids.iter().map(String::as_str)), &flaky, &mut |id, judgement| {
                self.take(Finding::Verdict(places[id], judgement))
            })?;
        for test in (0..names.len()).filter(|&test| flaky.contains(&names[test])) {
            session.scheduler.distrust(test);
            self.take(Finding::Flaky(test))?;
        }
        Ok(())
    }

    fn index(&self, place: usize) -> usize {
        self.places.partition_point(|&other| other < place)
    }

    fn take(&mut self, finding: Finding) -> Result<()> {
        // A verdict is never stored without what it rests on.
        (self.listener)(Event::Depends(&self.dependencies.news()))?;
        match finding {
            Finding::Suspect { mutant, is_reached } => {
                let index = self.index(mutant);
                self.run.mutants[index].insight.suspect = true;
                match self.reused.contains(&index) {
                    true => Ok(()),
                    false => {
                        (self.listener)(Event::Suspected { mutant: &self.run.mutants[index], is_reached })
                    }
                }
            }
            Finding::TimeLeft(time) => (self.listener)(Event::TimeLeft(time)),
            Finding::Flaky(test) => {
                self.run.tests[test].status = TestStatus::Flaky;
                (self.listener)(Event::Flaky(&self.run.tests[test].id))
            }
            Finding::Verdict(place, judgement) => {
                for &each in self.twins.get(&place).into_iter().flatten().chain([&place]) {
                    let index = self.index(each);
                    self.run.mutants[index].judgement = Some(judgement.clone());
                    let (mutant, ran_as) =
                        (&self.run.mutants[index], Some(place).filter(|_| !self.is_remote));
                    let basis =
                        self.standing.as_mut().and_then(|it| it.basis(mutant, each, ran_as, &judgement));
                    (self.listener)(Event::Judged {
                        basis: basis.as_deref(),
                        mutant: index,
                        id: &self.run.mutants[index].id,
                        judgement: &judgement,
                    })?;
                }
                Ok(())
            }
        }
    }
}
