//! A workspace and its processes, behind the scheduler's interface.

mod arrival;
mod in_place;
mod noting;
mod placing;
mod rebuilt;
mod runaways;

use std::collections::HashSet;
use std::time::Instant;

use engine::{Failure, Job, Outcome, Ran, Start, Tests, Until};
use model::{How, Result};
use project::Launch;
use system::fence::Mode;
use workspace::{Watchdog, Workspace};

use self::runaways::Loops;
use crate::ending::{Ending, follow};
use crate::host::{History, Host};
use crate::protocol::{Order, Run};
use crate::{Change, Context};

pub struct Runner<'a> {
    context: &'a Context<'a>,
    name: String,
    // Before the workspace, so that its processes end first.
    host: Option<Host>,
    pub(crate) workspace: Workspace<'a>,
    /// The runner of the last mutants that had a build of their own.
    built: Option<(Vec<usize>, Box<Self>)>,
    /// Starts at which the suite, unlike the trace, does not come to rest.
    missed: HashSet<Start>,
    /// Tests that can't be called directly.
    need_protocol: HashSet<usize>,
    offers_probes: bool,
    lessons: usize,
    /// How often the suite has failed in a branch on its way to a start.
    failed_branches: usize,
    /// How often the libraries could not all be imported early, and which could not.
    failed_preloadings: usize,
    refused: HashSet<String>,
    /// Where its host has been taken ahead of any job, and is to come back to.
    home: Option<Start>,
    loops: Loops,
}

impl<'a> Runner<'a> {
    pub fn new(context: &'a Context<'a>, name: &str, workspace: Option<Workspace<'a>>) -> Result<Self> {
        let create =
            || Workspace::create(name, context.origin, context.layout.clone(), context.instrumented.slots);
        let mut workspace = workspace.map_or_else(create, Ok)?;
        workspace.leave_out(context.trace.failing.keys())?;
        // The user may have saved a file since it was analysed.
        context.instrumented.remove_from(&mut workspace)?;
        Ok(Self {
            context,
            name: name.into(),
            host: None,
            workspace,
            built: None,
            need_protocol: HashSet::new(),
            offers_probes: false,
            missed: HashSet::new(),
            lessons: 0,
            failed_branches: 0,
            failed_preloadings: 0,
            refused: HashSet::new(),
            home: None,
            loops: Loops::Waited,
        })
    }

    pub(crate) fn with_host(self, host: Host) -> Self {
        Self { home: Some(host.place), host: Some(host), ..self }
    }

    fn attempt(&mut self, job: &Job, mode: Mode) -> Result<Outcome> {
        if job.start != Start::Kept {
            self.withhold_probes()?;
        }
        if job.start == Start::NewProcess {
            self.reset()?;
        } else if let Some(outcome) = self.arrive(job)? {
            return Ok(outcome);
        }
        let began = Instant::now();
        let outcome =
            if job.start.is_in_place() { self.run_in_place(job)? } else { self.run_apart(job, mode)? };
        self.context.clock.note_job(job, &outcome, self.context.trace.point(job.start).test(), began);
        Ok(outcome)
    }

    /// In a process that ends with the job.
    fn run_apart(&mut self, job: &Job, mode: Mode) -> Result<Outcome> {
        self.begin_noting(job)?;
        let (edited, is_forked) = (self.place(job)?, job.start != Start::NewProcess);
        let ending = match &self.context.trace.launch {
            Launch::Command(line) => self.run_command(line, job, mode)?,
            _ => self.run_in_worker(job, edited, mode)?,
        };
        let (stop, test) = (self.workspace.take_stop(), self.workspace.progress.current_test());
        self.end_noting(job, &ending)?;
        let has_lost_its_host = self.host.as_ref().is_some_and(|it| !it.is_alive());
        // A fork that has outlived its parent may still have written to the pipe that the trunks share.
        if !is_forked || has_lost_its_host {
            self.host = None;
        }
        if !has_lost_its_host && !self.workspace.restore()? {
            self.host.iter_mut().for_each(|it| it.history = History::Spoiled);
        }
        let mut unreached = Vec::new();
        if self.workspace.is_intact() {
            self.withdraw(job)?;
            let hits = if job.watches { self.workspace.switch.take_hits()? } else { Vec::new() };
            unreached.extend(
                self.watched(job).into_iter().filter(|it| hits.binary_search(&it.1).is_err()).map(|it| it.0),
            );
        } else {
            self.host = None;
        }
        let stop = stop.filter(|_| mode == Mode::Enforce);
        let is_stopped = stop.is_some();
        // A fence whose limit has been passed lets no more processes start.
        self.host.take_if(|_| is_stopped);
        Ok(match stop.map_or(ending, |deed| Ending::stopped(deed, test)) {
            // The fork's parent is ours, and not the shell that a mutant would have found there.
            _ if has_lost_its_host && is_forked && !is_stopped => Outcome::Unavailable,
            // Apple's frameworks end a fork that calls them, which only a mutant may have done.
            Ending::Clear(Outcome::Ran(ran))
                if cfg!(target_os = "macos")
                    && is_forked
                    && !job.mutants.is_empty()
                    && ran.failures.iter().any(|it| it.how == How::Crash) =>
            {
                Outcome::Unavailable
            }
            Ending::Clear(Outcome::Ran(ran)) => Outcome::Ran(Ran { unreached, ..ran }),
            Ending::Clear(outcome) => outcome,
            Ending::FailedWithStatusZero(ran)
                if job.tests == Tests::Rest && job.until == Until::Failures(usize::MAX) =>
            {
                Outcome::Ran(Ran { failures: Vec::new(), unreached, ..ran })
            }
            Ending::FailedWithStatusZero(_) if job.tests == Tests::Rest => {
                self.attempt(&Job { until: Until::Failures(usize::MAX), ..job.clone() }, mode)?
            }
            Ending::FailedWithStatusZero(_) | Ending::NotLoaded => Outcome::Unavailable,
        })
    }

    fn run_in_worker(&mut self, job: &Job, edited: Vec<&str>, mode: Mode) -> Result<Ending> {
        let (context, swaps, has_probes) = (self.context, self.swaps(job), self.has_probes(job));
        let notes = self.takes_notes(job);
        let host = match self.host.take() {
            Some(host) => host,
            None => match Host::start(context, &self.workspace, mode)? {
                Ok(host) => host,
                Err(failure) => {
                    return Ok(Ending::Clear(Outcome::Ran(Ran {
                        failures: vec![failure],
                        ..Ran::default()
                    })));
                }
            },
        };
        let host = self.host.insert(host);
        host.is_used = true;
        let only = if let Tests::Only(tests) = &job.tests { Some(&tests[..]) } else { None };
        let is_collected = context.trace.point(job.start).test().is_some();
        let files = only
            .filter(|_| !is_collected)
            .map(|it| it.iter().map(|&test| &*context.trace.tests[test].file).collect());
        let progress = &self.workspace.progress;
        progress.clear()?;
        // The others run on to the process's exit.
        let ends_early = job.tests != Tests::Rest && !context.trace.is_shared;
        let forks = job.start != Start::NewProcess;
        let rewinds = forks && ends_early && !job.is_fresh && host.link.tries_rewinding();
        host.link.send(&Order::Run(Run {
            forks,
            rewinds,
            edited,
            swaps,
            has_probes,
            only,
            files,
            last: if let Tests::Through(last) = job.tests { Some(last) } else { None },
            ignored: &job.ignored,
            skipped: &job.skipped,
            most_failures: if let Until::Failures(most) = job.until { most } else { usize::MAX },
            until_check: job.until == Until::Check,
            repeats: job.repeats,
            notes,
            may_call: job.may_call,
            counted_function: self.loops.counted_function(),
        }))?;
        let usual_status = (job.tests == Tests::Rest).then_some(context.trace.usual_status);
        let guard = match job.mutants[..] {
            [mutant] if let Change::Switch(switch, _) = context.change(mutant) => Some(switch.hit),
            _ => None,
        };
        let has_gone_round = || guard.is_some_and(|it| self.workspace.switch.take_hit(it));
        context.with_limits(job.time_limit, |limits| {
            let watchdog = Watchdog::new(limits, progress).seeing_turns(&has_gone_round);
            let mut watchdog = watchdog.counting_later(self.loops.countable_test());
            let ending = follow(&mut host.link, &mut watchdog, progress, usual_status);
            watchdog.runaway.into_iter().for_each(|it| self.loops = Loops::Stopped(it));
            ending
        })
    }

    /// A command is a suite of one test.
    fn run_command(&mut self, line: &str, job: &Job, mode: Mode) -> Result<Ending> {
        let workspace = &self.workspace;
        let mut process = workspace.spawn(&workspace.shell(line), None, system::NOWHERE.as_ref(), mode)?;
        let (id, mut passed_limit) = (process.id(), None);
        let status = self.context.with_limits(job.time_limit, |limits| {
            let mut watchdog = Watchdog::new(limits, &workspace.progress);
            process.wait(|| {
                passed_limit = watchdog.look(id).map(|it| it.how);
                passed_limit.is_some()
            })
        })?;
        let how = match status {
            Some(0) | None => passed_limit,
            // A shell's status for a signal, or Windows' for an exception.
            Some(129.. | ..0) => Some(How::Crash),
            Some(_) => Some(How::Assertion),
        };
        let failure = how.map(|how| Failure {
            id: Some(line.into()),
            ran_out_of_time: how == How::Timeout,
            ..Failure::new(how, Some(0))
        });
        let mut ran = Ran { failures: Vec::from_iter(failure), is_whole: true, ..Ran::default() };
        if job.ignored.contains(&0) {
            ran.excused.extend(ran.failures.drain(..).filter_map(|it| it.test));
        }
        Ok(Ending::Clear(Outcome::Ran(ran)))
    }
}

impl Runner<'_> {
    pub(crate) fn run(&mut self, job: &Job) -> Result<Outcome> {
        if job.mutants.iter().any(|&it| matches!(self.context.change(it), Change::Built(..))) {
            return self.run_built(job);
        }
        let outcome = self.attempt_stopping_runaways(job)?;
        if job.mutants.is_empty()
            && !job.start.is_in_place()
            && matches!(&outcome, Outcome::Ran(ran) if ran.failures.iter().any(|it| it.deed.is_some()))
        {
            self.learn_again()?;
        }
        Ok(outcome)
    }
}
