//! A workspace and its processes, behind the scheduler's interface.

mod arrival;
mod rebuilt;

use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

use engine::{Failure, Job, NEW_PROCESS, Outcome, Ran, Tests, Until};
use model::{Context as _, How, Result};
use project::Launch;
use system::fence::Mode;
use workspace::{Watchdog, Workspace};

use crate::ending::{Ending, follow};
use crate::host::Host;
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
    last_build_seconds: f64,
    /// Points at which the suite, unlike the trace, does not come to rest.
    missed: HashSet<usize>,
    lessons: usize,
    /// False once a branch has failed on its way, as only a real host may be held against a test.
    may_branch: bool,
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
            last_build_seconds: 0.0,
            missed: HashSet::new(),
            lessons: 0,
            may_branch: true,
        })
    }

    /// Puts the job's mutants in the files and the switch, and gives the files that it has edited.
    fn apply(&mut self, job: &Job) -> Result<Vec<String>> {
        let mut by_file = BTreeMap::new();
        let is_pack = job.mutants.len() > 1;
        if is_pack {
            self.workspace.switch.take_hits()?;
            system::tree::write(&self.workspace.watches_file(), "").cannot("write in .mutascope")?;
        }
        for &mutant in &job.mutants {
            match *self.context.change(mutant) {
                Change::Python { module, site, base } => {
                    by_file.entry(&module.source.file).or_insert((module, base, Vec::new())).2.push(site)
                }
                Change::Switch(switch, _) => self.workspace.switch.set(switch.state, switch.value)?,
                Change::Built(..) => {}
            }
        }
        for (file, (module, base, sites)) in &by_file {
            self.workspace.write(
                file,
                &module.with_mutants(sites, (is_pack && !self.context.trace.is_blind).then_some(*base)),
            )?;
        }
        Ok(by_file.into_keys().cloned().collect())
    }

    /// Takes the mutants out again, and gives those of a pack that were never reached.
    fn withdraw(&mut self, job: &Job) -> Result<Vec<usize>> {
        let mut files = HashSet::new();
        for &mutant in &job.mutants {
            match *self.context.change(mutant) {
                Change::Python { module, .. } if files.insert(&module.source.file) => {
                    self.workspace.write(&module.source.file, &module.source.bytes)?
                }
                Change::Switch(switch, _) => self.workspace.switch.set(switch.state, 0)?,
                _ => {}
            }
        }
        if job.mutants.len() < 2 {
            return Ok(Vec::new());
        }
        system::tree::remove(&self.workspace.watches_file()).cannot("write in .mutascope")?;
        let hits = self.workspace.switch.take_hits()?;
        let is_unreached = |&mutant: &usize| {
            self.context.change(mutant).slots().0.is_some_and(|it| hits.binary_search(&it).is_err())
        };
        Ok(job.mutants.iter().copied().filter(is_unreached).collect())
    }

    fn attempt(&mut self, job: &Job, mode: Mode) -> Result<Outcome> {
        if job.point == NEW_PROCESS {
            self.reset()?;
        } else if let Some(outcome) = self.arrive(job)? {
            return Ok(outcome);
        }
        if self.context.trace.is_for_visits(job.point) {
            return self.visit(job);
        }
        let (began, edited) = (Instant::now(), self.apply(job)?);
        let ending = match &self.context.trace.launch {
            Launch::Command(line) => self.run_command(line, job, mode)?,
            _ => self.run_in_worker(job, &edited, mode)?,
        };
        let (stop, test) = (self.workspace.take_stop(), self.workspace.progress.current_test());
        let has_lost_its_host = self.host.as_ref().is_some_and(|it| !it.link.is_alive);
        if job.point == NEW_PROCESS || has_lost_its_host {
            self.host = None;
        }
        if !self.workspace.restore()? {
            self.host = None;
        }
        let unreached = if self.workspace.is_intact() {
            self.withdraw(job)?
        } else {
            self.host = None;
            Vec::new()
        };
        let outcome = match (stop, ending) {
            (Some(deed), _) if mode == Mode::Enforce => Outcome::Stopped(deed, test),
            // The fork's parent is ours, and not the shell that a mutant would have found there.
            _ if has_lost_its_host && job.point != NEW_PROCESS => Outcome::Unavailable,
            // Apple's frameworks end a fork that calls them, which only a mutant may have done.
            (_, Ending::Clear(Outcome::Ran(ran)))
                if cfg!(target_os = "macos")
                    && job.point != NEW_PROCESS
                    && !job.mutants.is_empty()
                    && ran.has_crashed() =>
            {
                Outcome::Unavailable
            }
            (_, Ending::Clear(Outcome::Ran(ran))) => Outcome::Ran(Ran { unreached, ..ran }),
            (_, Ending::Clear(outcome)) => outcome,
            (_, Ending::Forgiven(_)) if job.tests != Tests::Rest => Outcome::Unavailable,
            (_, Ending::Forgiven(ran)) if job.until == Until::Failures(usize::MAX) => {
                Outcome::Ran(Ran { failures: Vec::new(), unreached, ..ran })
            }
            (_, Ending::Forgiven(_)) => {
                return self.attempt(&Job { until: Until::Failures(usize::MAX), ..job.clone() }, mode);
            }
        };
        self.context.clock.note_job(job, &outcome, self.context.trace.point(job.point).test(), began);
        Ok(outcome)
    }

    /// The files stay as they are, and what the tests write becomes a part of the host's past.
    fn visit(&mut self, job: &Job) -> Result<Outcome> {
        let (context, began) = (self.context, Instant::now());
        let (Some(host), Tests::Only(tests)) = (&mut self.host, &job.tests) else {
            return Ok(Outcome::Unavailable);
        };
        let switch = job.mutants.first().and_then(|&mutant| match context.change(mutant) {
            Change::Switch(switch, _) => Some(switch),
            _ => None,
        });
        switch.map_or(Ok(()), |it| self.workspace.switch.set(it.state, it.value))?;
        host.is_used = true;
        let progress = &self.workspace.progress;
        progress.clear()?;
        host.link.send(&Order::Visit { swap: context.swap(job), tests })?;
        let ending = context.with_limits(job.patience, |limits| {
            follow(&mut host.link, &mut Watchdog::new(limits, progress), progress, None)
        })?;
        switch.map_or(Ok(()), |it| self.workspace.switch.set(it.state, 0))?;
        let outcome = match (self.workspace.take_stop(), ending) {
            (None, Ending::Clear(outcome)) if host.is_alive() => outcome,
            _ => self.replace_host().map(|()| Outcome::Unavailable)?,
        };
        context.clock.note_job(job, &outcome, None, began);
        Ok(outcome)
    }

    fn run_in_worker(&mut self, job: &Job, edited: &[String], mode: Mode) -> Result<Ending> {
        let context = self.context;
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
        let host = self.host.insert(Host { is_used: true, ..host });
        let swap = context.swap(job);
        let progress = &self.workspace.progress;
        progress.clear()?;
        host.link.send(&Order::Run(Run {
            forks: job.point != NEW_PROCESS,
            edited,
            swap,
            has_probes: job.mutants.len() > 1,
            only: if let Tests::Only(tests) = &job.tests { Some(tests) } else { None },
            last: if let Tests::Through(last) = job.tests { Some(last) } else { None },
            ignored: &job.ignored,
            skipped: &job.skipped,
            most_failures: if let Until::Failures(most) = job.until { most } else { usize::MAX },
            until_check: job.until == Until::Check,
            repeats: job.repeats,
            ends_in_order: context.trace.outside.is_some(),
        }))?;
        let usual_status = (job.tests == Tests::Rest).then_some(context.trace.usual_status);
        context.with_limits(job.patience, |limits| {
            follow(&mut host.link, &mut Watchdog::new(limits, progress), progress, usual_status)
        })
    }

    /// A command is a suite of one test.
    fn run_command(&mut self, line: &str, job: &Job, mode: Mode) -> Result<Ending> {
        let workspace = &self.workspace;
        let mut process = workspace.spawn(&workspace.shell(line), None, system::NOWHERE.as_ref(), mode)?;
        let (id, mut passed_limit) = (process.id(), None);
        let status = self.context.with_limits(job.patience, |limits| {
            let mut watchdog = Watchdog::new(limits, &workspace.progress);
            process.wait(|| {
                passed_limit = watchdog.look(id).map(|(how, _)| how);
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
            how,
            test: Some(0),
            id: Some(line.into()),
            by_check: false,
            is_fatal: false,
            ran_out_of_time: how == How::Timeout,
        });
        let mut ran = Ran { failures: Vec::from_iter(failure), is_whole: true, ..Ran::default() };
        if job.ignored.contains(&0) {
            ran.excused.extend(ran.failures.drain(..).filter_map(|it| it.test));
        }
        Ok(Ending::Clear(Outcome::Ran(ran)))
    }
}

impl engine::Runner for Runner<'_> {
    fn run(&mut self, job: &Job) -> Result<Outcome> {
        if job.mutants.iter().any(|&it| matches!(self.context.change(it), Change::Built(..))) {
            return self.run_built(job);
        }
        let outcome = self.attempt(job, Mode::Enforce)?;
        if job.mutants.is_empty() && matches!(outcome, Outcome::Stopped(..)) {
            self.learn_again()?;
        }
        Ok(outcome)
    }

    fn restart(&mut self) -> Result<()> {
        self.replace_host()
    }

    fn last_build_seconds(&self) -> f64 {
        self.last_build_seconds
    }
}
