//! The one owner of a run's state. Outcomes come in, and jobs and verdicts go out.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use model::{Judgement, Result, Verdict};

use crate::candidate::Candidate;
use crate::control::{Answer, Controls, Inquiry};
use crate::facts::Facts;
use crate::isolation::Isolation;
use crate::job::{Failure, Job, Outcome, Runner, Tests};
use crate::outlook::Outlook;
use crate::packs::{Pack, Packs, Turn};
use crate::queue::Queue;
use crate::record::Record;
use crate::sharing;
use crate::stage::{Mover, Stage};
use crate::start::Start;
use crate::suite::Suite;
use crate::workers::Workers;

/// What a job costs beside its tests: a fork, or a new import of the project.
const FORK_SECONDS: f64 = 0.005;
const IMPORT_SECONDS: f64 = 0.05;
const HANG_SECONDS: f64 = 1.0;
/// Each pass through the real suite costs a run of it, so the search goes on for this many before one confirms its
/// finds. It must not go on for ever: an interrupted run keeps only verdicts.
const RUNS_BETWEEN_PASSES: f64 = 10.0;
/// The time left is worked out this often, and less often where that takes more than a hundredth of the time.
const OUTLOOK_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    /// A later one for the same mutant replaces it.
    Verdict(usize, Judgement),
    /// This test fails by chance.
    Flaky(usize),
    /// No test that reaches this mutant fails with it. The whole suite is still to run.
    Suspect {
        mutant: usize,
        is_reached: bool,
    },
    TimeLeft(Duration),
}

#[derive(Debug)]
enum Task {
    Mutant(usize, Stage),
    Group(Vec<usize>),
    Pack(Pack),
    Control(Inquiry),
    /// Clears away what a mutant has left in shared state, before this task.
    Clearing(Box<Task>),
}

#[derive(Default)]
struct Seat {
    task: Option<Task>,
    /// How far its real suite has come in this pass. None between passes.
    position: Option<Start>,
    /// Its job waits for a process that sleeps, and so takes no core.
    is_dozing: bool,
    began: Option<Instant>,
}

pub struct Scheduler<'a> {
    facts: Facts<'a>,
    /// Of the mutants that have no verdict yet.
    records: HashMap<usize, Record>,
    queue: Queue<Task>,
    /// A mutant is in the queue, in one of these three, or with a worker.
    suspects: BTreeSet<usize>,
    packs: Packs,
    held: HashMap<usize, Stage>,
    controls: Controls,
    isolation: Isolation,
    seats: Vec<Seat>,
    findings: Vec<Finding>,
    last_pass: Instant,
    outlook: Outlook<'a>,
    /// For some mutants that are still to be judged, the tests that have passed with them in an earlier run.
    credits: HashMap<usize, BTreeSet<usize>>,
    /// It then finds suspects, and confirms nothing.
    pub only_guesses: bool,
}

impl<'a> Scheduler<'a> {
    /// `names` are the tests' ids. Mutants are named by their place among the candidates.
    pub fn new(suite: &'a Suite, names: &'a [String], candidates: &'a [Option<Candidate<'a>>]) -> Self {
        let facts = Facts::new(suite, names, candidates);
        let (records, queue, suspects, packs, held, controls, isolation, seats, findings) =
            Default::default();
        Self {
            facts,
            records,
            queue,
            suspects,
            packs,
            held,
            controls,
            isolation,
            seats,
            findings,
            last_pass: Instant::now(),
            outlook: Outlook::new(suite),
            credits: HashMap::new(),
            only_guesses: false,
        }
    }

    pub fn distrust(&mut self, test: usize) {
        self.facts.trust.flaky.insert(test);
    }

    /// The mutant then faces only its other tests, and the whole suite.
    pub fn credit(&mut self, mutant: usize, passed: BTreeSet<usize>) {
        self.credits.insert(mutant, passed);
    }

    pub fn forget_credits(&mut self) {
        self.credits.clear();
    }

    pub fn flaky_tests(&self) -> Vec<usize> {
        self.facts.trust.flaky.iter().copied().collect()
    }

    /// Gives each of the mutants a verdict. If it ends in an error, the findings so far still hold. Only `cores` of
    /// the runners compute at once; the others stand in while one waits for a process that sleeps.
    pub fn judge<R: Runner>(
        &mut self,
        (runners, cores): (&mut [R], usize),
        mutants: &[usize],
        take: &mut dyn FnMut(Finding) -> Result<()>,
    ) -> Result<()> {
        // An earlier call may have been cut short.
        (self.records, self.queue, self.suspects, self.packs, self.held, self.controls) = Default::default();
        (self.seats, self.last_pass) = (runners.iter().map(|_| Seat::default()).collect(), Instant::now());
        self.facts.trust.forget_kills();
        for &mutant in mutants {
            let passed = self.credits.remove(&mutant).unwrap_or_default();
            self.records
                .insert(mutant, Record { tried: passed.clone(), passed_cold: passed, ..Record::default() });
            self.advance(mutant, Stage::Resume, false);
        }
        Workers::with(runners, |workers| {
            let (mut first, mut next_outlook) = (0, Instant::now() + OUTLOOK_EVERY);
            loop {
                // The worker that has just ended a job has its choice first.
                for worker in [first].into_iter().chain(0..self.seats.len()) {
                    let busy = self.seats.iter().filter(|it| it.task.is_some() && !it.is_dozing).count();
                    let is_needed = worker < cores || self.seats.iter().any(|it| it.is_dozing);
                    if busy < cores && is_needed && self.seats[worker].task.is_none() {
                        self.next_job(worker).into_iter().for_each(|job| workers.send(worker, job));
                    }
                }
                if let now = Instant::now()
                    && now >= next_outlook
                {
                    self.findings.push(Finding::TimeLeft(self.time_left(cores)));
                    next_outlook = now + OUTLOOK_EVERY.max(100 * now.elapsed());
                }
                self.findings.drain(..).try_for_each(&mut *take)?;
                if self.seats.iter().all(|it| it.task.is_none()) {
                    return Ok(());
                }
                let (worker, job, outcome) = workers.receive()?;
                tracing::trace!(worker, ?job, ?outcome);
                let seat = &mut self.seats[worker];
                seat.is_dozing = false;
                self.outlook.note(&job, seat.began.map_or(0.0, |it| it.elapsed().as_secs_f64()));
                seat.task.take().map_or(Ok(()), |task| self.take_outcome(task, &job, outcome))?;
                first = worker;
            }
        })
    }

    fn time_left(&self, cores: usize) -> Duration {
        let running = self.seats.iter().filter(|it| matches!(it.task, Some(Task::Pack(_)))).count();
        let waiting = self.queue.lengths().chain([(Start::Kept, self.suspects.len())]);
        let seconds = self.outlook.seconds_left(waiting, self.packs.count(&self.facts) + running.div_ceil(2));
        Duration::from_secs_f64(seconds / cores as f64)
    }

    fn mover(&mut self, mutant: usize) -> Mover<'_, 'a> {
        Mover { mutant, record: self.records.entry(mutant).or_default(), facts: &mut self.facts }
    }

    /// Takes a mutant on until it has to wait for a job.
    fn advance(&mut self, mutant: usize, mut stage: Stage, is_urgent: bool) {
        loop {
            stage = match stage {
                Stage::Resume => self.mover(mutant).resume(),
                Stage::ColdStart if self.only_guesses && self.is_searched_in_tests(mutant) => Stage::Pack,
                ref stage if self.only_guesses && !stage.is_a_guess() => return,
                Stage::Blamed(lead) => self.mover(mutant).follow(lead),
                Stage::Control { ref control, .. } => match self.controls.answer(control) {
                    Some(answer) => self.after_control(mutant, stage, &answer),
                    None => {
                        self.controls
                            .wait(control, mutant)
                            .into_iter()
                            .for_each(|it| self.enqueue(Task::Control(it), true));
                        return drop(self.held.insert(mutant, stage));
                    }
                },
                Stage::Killed { killers, .. }
                    if killers[0].test.is_some_and(|it| self.facts.trust.flaky.contains(&it)) =>
                {
                    self.records.remove(&mutant);
                    Stage::Resume
                }
                Stage::Killed { killers, is_complete } => {
                    let more = self.mover(mutant).more_killers(&killers[0]).filter(|_| !is_complete);
                    killers[0]
                        .test
                        .filter(|_| more.is_none())
                        .into_iter()
                        .for_each(|test| self.facts.trust.note_kill(test, mutant));
                    let judgement = self.killed(killers);
                    let Some(more) = more else { return self.give(mutant, judgement) };
                    self.findings.push(Finding::Verdict(mutant, judgement));
                    more
                }
                Stage::Survived => return self.give(mutant, self.unnoticed(mutant)),
                Stage::Judged(judgement) => return self.give(mutant, judgement),
                Stage::Suspect => return self.suspects.extend([mutant]),
                Stage::Pack => {
                    let is_reached = self.facts.candidate(mutant).if_unnoticed.verdict == Verdict::Survived;
                    self.findings.push(Finding::Suspect { mutant, is_reached });
                    return if !self.only_guesses {
                        self.packs.add(mutant)
                    };
                }
                stage => return self.enqueue(Task::Mutant(mutant, stage), is_urgent),
            };
        }
    }

    fn is_searched_in_tests(&self, mutant: usize) -> bool {
        let is_searched = self.records.get(&mutant).is_some_and(|it| it.is_searched && !it.needs_cold_start);
        is_searched && !self.facts.candidate(mutant).needs_loading()
    }

    fn after_control(&mut self, mutant: usize, stage: Stage, answer: &Answer) -> Stage {
        let Stage::Control { control, if_holds, otherwise } = stage else { return stage };
        match answer {
            Answer::Holds => *if_holds,
            Answer::Stopped(deed) => {
                Stage::skipped(format!("the fence stops the suite with no mutant too: it would {deed}"))
            }
            Answer::Explained if control.preloads => Stage::Resume,
            _ if matches!(control.tests, Tests::Only(_)) => *otherwise,
            _ => {
                let record = self.records.entry(mutant).or_default();
                *record = Record {
                    setbacks: record.setbacks + usize::from(*answer == Answer::Fails),
                    ..Record::default()
                };
                *otherwise
            }
        }
    }

    fn give(&mut self, mutant: usize, judgement: Judgement) {
        self.records.remove(&mutant);
        self.findings.push(Finding::Verdict(mutant, judgement));
    }

    fn killed(&self, mut killers: Vec<Failure>) -> Judgement {
        let how = killers[0].how;
        killers.sort_by_key(|it| it.test);
        let name = |it: &Failure| it.test.map(|test| self.facts.names[test].clone()).or(it.id.clone());
        let checked_by = killers.iter().filter(|it| it.by_check).filter_map(name).collect();
        Judgement { checked_by, ..Judgement::killed(how, killers.iter().filter_map(name)) }
    }

    fn unnoticed(&self, mutant: usize) -> Judgement {
        let if_unnoticed = &self.facts.candidate(mutant).if_unnoticed;
        let by_chance = self.records.get(&mutant).and_then(|it| it.by_chance.last());
        let reason = by_chance.filter(|_| if_unnoticed.verdict == Verdict::Survived).map(|test| match test {
            Some(test) => format!(
                "only {} failed, and it also passes, or fails with no mutant",
                self.facts.names[*test]
            ),
            None => "the suite failed once, and not again".into(),
        });
        reason.map_or(if_unnoticed.clone(), |it| Judgement::because(Verdict::Flaky, it))
    }

    fn start_of(&self, task: &Task) -> Start {
        self.facts.sound(match task {
            Task::Mutant(mutant, stage) => {
                stage.start(self.facts.candidate(*mutant)).unwrap_or(Start::NewProcess)
            }
            Task::Group(_) => Start::Kept,
            Task::Pack(pack) => pack.start(&self.facts),
            Task::Control(inquiry) => inquiry.start(),
            Task::Clearing(_) => Start::NewProcess,
        })
    }

    fn enqueue(&mut self, task: Task, is_urgent: bool) {
        let (start, suite) = (self.start_of(&task), self.facts.suite);
        let seconds = match &task {
            Task::Mutant(_, stage) if stage.awaited_hang().is_some() => HANG_SECONDS,
            Task::Mutant(
                _,
                Stage::Confirm { lead, .. }
                | Stage::CheckHistory { lead, .. }
                | Stage::Repeat { failure: lead, .. },
            ) => FORK_SECONDS + suite.seconds(lead.test),
            Task::Control(_) => FORK_SECONDS,
            _ => IMPORT_SECONDS,
        };
        if is_urgent {
            self.queue.push_first(start, task, seconds)
        } else {
            self.queue.push(start, task, seconds)
        }
    }

    fn next_job(&mut self, worker: usize) -> Option<Job> {
        let mut task = self.next_task(worker)?;
        let mut job = match &task {
            Task::Mutant(mutant, stage) => self.mover(*mutant).job(stage),
            Task::Group(group) => sharing::job(group, &self.records, &self.facts),
            Task::Pack(pack) => pack.job(&self.records, &self.facts),
            Task::Control(inquiry) => inquiry.job(&self.facts),
            Task::Clearing(_) => unreachable!("only the task in it is queued"),
        };
        let decides = !job.mutants.is_empty() || matches!(&task, Task::Control(it) if it.is_for_flakiness);
        if let Some(owed) = self.isolation.owed(&self.facts).filter(|_| decides) {
            (task, job) = (Task::Clearing(Box::new(task)), owed);
        }
        let position = match (job.start, &job.tests) {
            (Start::Kept, _) => None,
            // A process can replay no test twice.
            (Start::Replay(first), Tests::Only(tests)) => Some(Start::Replay(first + tests.len())),
            (start, _) => Some(start),
        };
        let is_dozing =
            matches!(&task, Task::Mutant(_, stage) if stage.awaited_hang().is_some_and(|it| it.was_asleep));
        self.seats[worker] = Seat { task: Some(task), position, is_dozing, began: Some(Instant::now()) };
        Some(job)
    }

    fn next_task(&mut self, worker: usize) -> Option<Task> {
        let position = self.seats[worker].position;
        if let Some(task) = position.and_then(|from| self.take_for_the_real_suite(worker, from)) {
            return Some(task);
        }
        if self.seats[worker].position.take().is_some() {
            self.last_pass = Instant::now();
        }
        let is_due =
            self.last_pass.elapsed().as_secs_f64() > RUNS_BETWEEN_PASSES * self.facts.suite.whole_seconds();
        if is_due && let Some(task) = self.take_for_the_real_suite(worker, Start::NewProcess) {
            return Some(task);
        }
        if let Some(task) = self.queue.take(Start::Kept) {
            return Some(task);
        }
        if !self.suspects.is_empty() {
            return Some(Task::Group(sharing::deal(&mut self.suspects, &self.records, &self.facts)));
        }
        while self.queue.is_empty() && !self.packs.is_empty() && self.only_packs_are_running() {
            let turn = self.packs.deal(&self.records, &self.facts);
            self.take_turn(turn);
        }
        self.queue.take(Start::Kept).or_else(|| self.take_for_the_real_suite(worker, Start::NewProcess))
    }

    /// Packs are widest once all suspects are known. A hang that is being waited out is hardly one.
    fn only_packs_are_running(&self) -> bool {
        let gives_no_suspect = |task: &Task| match task {
            Task::Mutant(_, stage) => {
                stage.awaited_hang().is_some() || matches!(stage, Stage::FullRun(_) | Stage::Matrix { .. })
            }
            Task::Group(_) => false,
            _ => true,
        };
        self.seats.iter().flat_map(|it| &it.task).all(gives_no_suspect)
    }

    /// It leaves to a worker that is on its way there what is not worth taking another suite so far.
    fn take_for_the_real_suite(&mut self, worker: usize, from: Start) -> Option<Task> {
        let (start, suite) = (self.queue.next_start(from)?, self.facts.suite);
        let is_on_its_way = |(other, seat): (usize, &Seat)| {
            other != worker
                && seat.task.is_some()
                && !seat.is_dozing
                && seat.position.is_some_and(|it| from < it && it <= start)
        };
        let way = || suite.seconds(suite.next_test(from)..suite.next_test(start));
        if self.seats.iter().enumerate().any(is_on_its_way) && !self.queue.has_work_of(start, 2.0 * way()) {
            return None;
        }
        self.queue.take(start)
    }

    fn take_outcome(&mut self, task: Task, job: &Job, outcome: Outcome) -> Result<()> {
        if self.facts.suite.is_shared && self.isolation.note(job, &outcome) {
            self.controls.forget_passes();
        }
        match (task, outcome) {
            (Task::Clearing(task), outcome) => {
                self.isolation.note_attempt(&outcome, &self.facts)?;
                self.enqueue(*task, true);
            }
            (task, Outcome::NeverArrived(Failure { test: Some(test), is_fatal, .. }))
                if !self.facts.suite.is_shared && !job.skipped.contains(&test) =>
            {
                self.facts.trust.distrust(test, is_fatal || job.ignored.contains(&test));
                self.enqueue(task, true);
            }
            (Task::Mutant(mutant, stage), outcome) => {
                let next = self.mover(mutant).step(stage, job, outcome);
                self.advance(mutant, next, true);
            }
            (Task::Group(group), outcome) => {
                for mutant in group {
                    sharing::credit(
                        mutant,
                        self.records.entry(mutant).or_default(),
                        job,
                        &outcome,
                        &self.facts,
                    );
                    self.advance(mutant, Stage::Resume, true);
                }
            }
            (Task::Pack(pack), outcome) => {
                let turn = self.packs.step(pack, outcome, &self.records, &mut self.facts);
                self.take_turn(turn);
            }
            (Task::Control(inquiry), outcome) => self.take_control(inquiry, &outcome)?,
        }
        self.act_on_flakiness();
        Ok(())
    }

    fn take_turn(&mut self, (pack, moves): Turn) {
        pack.into_iter().for_each(|it| self.enqueue(Task::Pack(it), true));
        moves.into_iter().for_each(|(mutant, stage)| self.advance(mutant, stage, false));
    }

    fn take_control(&mut self, mut inquiry: Inquiry, outcome: &Outcome) -> Result<()> {
        match inquiry.take(outcome, &mut self.facts) {
            None => self.enqueue(Task::Control(inquiry), true),
            Some(Answer::Broken(failure)) => {
                return Err(self.isolation.broken(failure.as_ref(), &self.facts));
            }
            Some(answer) => {
                for mutant in self.controls.conclude(&inquiry.control, &answer) {
                    let next = self.held.remove(&mutant).map(|it| self.after_control(mutant, it, &answer));
                    next.into_iter().for_each(|it| self.advance(mutant, it, true));
                }
            }
        }
        Ok(())
    }

    /// The only place at which a kill is taken back.
    fn act_on_flakiness(&mut self) {
        for test in std::mem::take(&mut self.facts.trust.newly_flaky) {
            self.findings.push(Finding::Flaky(test));
            self.facts
                .trust
                .take_kills(test)
                .into_iter()
                .for_each(|mutant| self.advance(mutant, Stage::Resume, false));
        }
        for test in std::mem::take(&mut self.facts.trust.doubted) {
            self.enqueue(Task::Control(Inquiry::for_flakiness(&self.facts, test)), true);
        }
    }
}
