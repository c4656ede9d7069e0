//! The state of a run, and its rounds. In each round, every worker takes the real suite forward once.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};

use model::{Error, Judgement, Result};

use crate::queue::{Queue, Task};
use crate::survivors::{FEWEST_TO_PACK, Suspects};
use crate::worker::Worker;
use crate::{Candidate, Failure, NEW_PROCESS, Reach, Runner, Suite};

#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    /// A later one for the same mutant replaces it.
    Verdict(usize, Judgement),
    /// This test fails by chance.
    Flaky(usize),
    /// The tests that reach this mutant pass with it. The whole suite is still to.
    Suspect(usize),
}

pub struct Scheduler<'a> {
    pub(crate) suite: &'a Suite,
    pub(crate) names: &'a [String],
    pub(crate) candidates: &'a [Option<Candidate<'a>>],
    state: Mutex<State>,
}

/// What is known of a mutant that is being judged.
#[derive(Default)]
pub(crate) struct History {
    /// Failures with it that did not repeat, or that came from a flaky test.
    pub by_chance: BTreeSet<Option<usize>>,
    pub stray_failures: usize,
    /// A control failed beside it, so it gets new processes from now on.
    pub is_isolated: bool,
    pub was_stopped: bool,
    pub was_visited: bool,
}

#[derive(Clone)]
pub(crate) struct Kill {
    pub killer: Failure,
    /// Whether its only repeat was in the process in which it first failed.
    pub was_repeated_in_place: bool,
}

#[derive(Default)]
pub(crate) struct State {
    pub queue: Queue,
    pub suspects: Suspects,
    pub histories: HashMap<usize, History>,
    pub kills: BTreeMap<usize, Kill>,
    /// Tests that fail by chance; and those of them that take the process with them, and so can't run at all.
    pub flaky: BTreeSet<usize>,
    pub fatal: BTreeSet<usize>,
    pub vetted: HashSet<usize>,
    /// Tests that fail when they run twice in a process, so that a repeat there shows nothing.
    pub unrepeatable: HashSet<usize>,
    /// Tests that have failed and then passed with one mutant, and so are vetted with more care.
    pub unsteady: HashSet<usize>,
    /// The mutants that have failed a test in this round's visits, with the tests from their first to that.
    pub replays: Vec<(usize, RangeInclusive<usize>)>,
    /// A new host has failed on its way to a point for visits.
    pub has_given_up_visits: bool,
    /// Forks at later points have been seen to differ from the real suite.
    pub last_sound_point: usize,
}

impl<'a> Scheduler<'a> {
    /// `names` are the tests' ids. Mutants are named by their place among the candidates.
    pub fn new(suite: &'a Suite, names: &'a [String], candidates: &'a [Option<Candidate<'a>>]) -> Self {
        let state = State { last_sound_point: suite.points.len() - 1, ..State::default() };
        Self { suite, names, candidates, state: Mutex::new(state) }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn candidate(&self, mutant: usize) -> &'a Candidate<'a> {
        self.candidates[mutant].as_ref().expect("only candidates are judged")
    }

    pub fn distrust(&self, test: usize) {
        self.state().flaky.insert(test);
    }

    pub fn flaky_tests(&self) -> Vec<usize> {
        self.state().flaky.iter().copied().collect()
    }

    /// Gives each of the mutants a verdict. If it ends in an error, the findings so far still hold.
    pub fn judge<R: Runner>(
        &self,
        runners: &mut [R],
        mutants: &[usize],
        take: &mut dyn FnMut(Finding) -> Result<()>,
    ) -> Result<()> {
        self.state().kills.clear();
        // Each of these costs a run of the suite, so the others' verdicts come first.
        let (mut costly, cheap): (Vec<usize>, Vec<_>) =
            mutants.iter().partition(|&&it| matches!(self.candidate(it).reach, Reach::Everything));
        for mutant in cheap {
            self.begin(mutant);
            let candidate = self.candidate(mutant);
            if candidate.is_reached && matches!(candidate.reach, Reach::Nothing) {
                take(Finding::Suspect(mutant))?;
            }
        }
        loop {
            self.take_back_doubtful_kills();
            self.queue_replays();
            if self.state().queue.is_empty() {
                self.queue_packs();
            }
            if self.state().queue.is_empty() {
                self.begin_costly(std::mem::take(&mut costly));
            }
            let tasks = self.state().queue.len();
            if tasks == 0 {
                return Ok(());
            }
            tracing::debug!(tasks, "a round begins");
            let count = runners.len().min(tasks);
            self.round(&mut runners[..count], take)?;
        }
    }

    fn round<R: Runner>(&self, runners: &mut [R], take: &mut dyn FnMut(Finding) -> Result<()>) -> Result<()> {
        let stopped = &AtomicBool::new(false);
        let stop = |_: &Error| stopped.store(true, Ordering::Relaxed);
        let (sender, receiver) = mpsc::channel();
        std::thread::scope(|scope| {
            let threads: Vec<_> = (runners.iter_mut().zip(std::iter::repeat(sender)))
                .map(|(runner, sender)| {
                    scope.spawn(move || Worker::new(self, runner, sender).work(stopped).inspect_err(stop))
                })
                .collect();
            let taken = receiver.iter().try_for_each(take).inspect_err(stop);
            threads.into_iter().map(|it| it.join()?).fold(taken, Result::and)
        })
    }

    fn begin_costly(&self, mutants: Vec<usize>) {
        let may_share = |mutant: &usize| self.candidate(*mutant).near_tests.is_some();
        let are_enough = mutants.iter().copied().filter(may_share).count() >= FEWEST_TO_PACK;
        for mutant in mutants {
            match are_enough && may_share(&mutant) {
                true => self.push(NEW_PROCESS, Task::Screen { mutant }),
                false => self.begin(mutant),
            }
        }
    }

    /// Starts on a mutant, or starts again.
    pub(crate) fn begin(&self, mutant: usize) {
        let candidate = self.candidate(mutant);
        self.state().suspects.remove(mutant);
        let is_isolated = self.state().histories.get(&mutant).is_some_and(|it| it.is_isolated);
        match candidate.reach {
            _ if is_isolated => self.push(NEW_PROCESS, Task::Alone { mutant }),
            Reach::Tests { .. } if self.queue_visit(mutant) => {}
            Reach::Tests { from, .. } => self.push(from, Task::Hunt { mutant, leads: Vec::new() }),
            Reach::Everything => self.push(candidate.loads_from, Task::Alone { mutant }),
            Reach::Nothing => self.state().suspects.add_harmless(mutant),
        }
    }

    pub(crate) fn push(&self, point: usize, task: Task) {
        let mut state = self.state();
        let point = point.min(state.last_sound_point);
        state.queue.push(point, task);
    }

    fn take_back_doubtful_kills(&self) {
        let doubtful: Vec<usize> = {
            let State { kills, flaky, unrepeatable, .. } = &mut *self.state();
            let is_doubtful = |_: &usize, kill: &mut Kill| {
                let doubts = |test| {
                    flaky.contains(&test) || (kill.was_repeated_in_place && unrepeatable.contains(&test))
                };
                kill.killer.test.is_some_and(doubts)
            };
            kills.extract_if(.., is_doubtful).map(|(mutant, _)| mutant).collect()
        };
        doubtful.into_iter().for_each(|mutant| self.begin(mutant));
    }
}
