//! The main job, from the settings to a run with a verdict for each mutant.

use std::collections::{HashMap, HashSet};

use engine::Finding;
use model::{Cache, Error, Event, Judgement, Result, Run, SCHEMA, TestStatus, Verdict};
use project::{Changes, Project, Settings, choose_sources};

use crate::fingerprint::{self, Dependencies};
use crate::session::{Listener, Session, Start};
use crate::{share, why};

/// What earlier runs left.
pub trait Past {
    fn cache(&self) -> Result<Cache>;
    fn run(&self) -> Result<Option<Run>>;
}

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

/// Also gives the scope under which the whole run may stand for the next. An interrupted run is returned with
/// the verdicts so far; it is not `complete`, and has none.
pub fn run(
    project: &Project,
    settings: &Settings,
    past: &dyn Past,
    mut remote: Option<&mut dyn Remote>,
    listener: Listener,
) -> Result<(Run, Option<String>)> {
    let start = Start::new(project, settings)?;
    let origin = &start.origin;
    let mut sources = choose_sources(&origin.tree, settings)?;
    let changes = settings
        .since
        .as_deref()
        .map(|base| Changes::since(&origin.tree.base, base, &sources.files))
        .transpose()?;
    if let Some(changes) = changes.as_ref().filter(|_| !sources.files.is_empty()) {
        sources.files.retain(|file| changes.has(file));
        sources.left_out.retain(|it| changes.has(&it.file));
        if sources.files.is_empty() {
            let mut run = Run {
                schema: SCHEMA,
                complete: true,
                invocation: start.invocation.clone(),
                ..Run::default()
            };
            run.shard = settings
                .shard
                .map(|share| share::label(&start, share, &run, Vec::new(), &Default::default()));
            return Ok((run, None));
        }
    }
    let (inputs, scope) =
        (fingerprint::of_inputs(&start), fingerprint::of_scope(&start, &(&sources.files, &changes)));
    let cache = past.cache()?;
    let changed = cache.dependencies.iter().find(|it| !fingerprint::is_unchanged(it));
    tracing::debug!(has_the_same_inputs = cache.fingerprint == inputs, ?changed, "looked at the cache");
    let holds = inputs.is_some() && cache.fingerprint == inputs && changed.is_none();
    if holds
        && cache.scope.as_ref() == Some(&scope)
        && let Some(run) = past.run()?
    {
        listener(Event::Stage("Nothing has changed since the last run"))?;
        return Ok((Run { reused: run.mutants.len(), ..run }, Some(scope)));
    }
    remote.iter_mut().try_for_each(|remote| remote.open(&start, &sources.files))?;
    start.trace(sources, &cache.verdicts, listener, |mut session, mut run, listener| {
        let trace = session.context.trace;
        let mut places: Vec<usize> = (0..run.mutants.len()).collect();
        changes.iter().for_each(|changes| changes.narrow(&origin.root, &mut run, &mut places));
        if let Some(wanted) = settings.shard {
            share::narrow(&start, wanted, &session, &mut run, &mut places);
        }
        if holds {
            recall(&cache, &session, &mut run);
        } else {
            listener(Event::NewInputs(inputs.as_deref()))?;
        }
        let dependencies = Dependencies::follow(origin)?;
        listener(Event::Depends(&dependencies.among(&trace.opened)))?;
        let mut coordinator = Coordinator { run, places, dependencies, twins: HashMap::new(), listener };
        match coordinator.judge_all(&mut session, remote) {
            Err(Error::Interrupted) => {}
            other => coordinator.run.complete = other.map(|()| true)?,
        }
        let Coordinator { mut run, places, listener, mut dependencies, .. } = coordinator;
        listener(Event::Depends(&dependencies.news()))?;
        // Copies are made and mended from the user's files, so one that was saved meanwhile may have got in.
        if fingerprint::of_inputs(&start) != inputs {
            listener(Event::NewInputs(None))?;
        }
        session
            .scheduler
            .flaky_tests()
            .into_iter()
            .for_each(|test| run.tests[test].status = TestStatus::Flaky);
        why::explain(&session, &mut run, &places);
        run.timings = Some(start.clock.timings(trace));
        let scope = run.complete.then_some(scope);
        Ok((run, scope))
    })
}

/// Gives the run the cached verdicts, but for those that chance or a setting gave.
fn recall(cache: &Cache, session: &Session, run: &mut Run) {
    let tests = session.context.names.iter().enumerate();
    tests.filter(|(_, id)| cache.flaky.contains(*id)).for_each(|(test, _)| session.scheduler.distrust(test));
    let holds = |it: &&Judgement| {
        !matches!(it.verdict, Verdict::Flaky | Verdict::Skipped)
            && !it.killed_by.iter().any(|test| cache.flaky.contains(test))
    };
    for mutant in run.mutants.iter_mut().filter(|it| it.judgement.is_none()) {
        mutant.judgement = cache.verdicts.get(&mutant.id).filter(holds).cloned();
        run.reused += usize::from(mutant.judgement.is_some());
    }
}

/// The one owner of a run while it is judged. It tells the listener of each thing that is found.
struct Coordinator<'c> {
    run: Run,
    /// For each of the run's mutants, its place in the session; in order.
    places: Vec<usize>,
    dependencies: Dependencies<'c>,
    /// For a mutant, those that compile to its code.
    twins: HashMap<usize, Vec<usize>>,
    listener: Listener<'c>,
}

impl Coordinator<'_> {
    fn judge_all(&mut self, session: &mut Session, mut remote: Option<&mut dyn Remote>) -> Result<()> {
        let mut pending = self.undecided();
        (self.listener)(Event::Planned { run: &self.run, pending: pending.len() })?;
        let compiled = session.compile(&pending)?;
        compiled
            .verdicts
            .into_iter()
            .try_for_each(|(place, judgement)| self.take(Finding::Verdict(place, judgement)))?;
        self.twins = compiled.twins;
        let twins: HashSet<usize> = self.twins.values().flatten().copied().collect();
        loop {
            pending = Vec::from_iter(self.undecided().into_iter().filter(|it| !twins.contains(it)));
            match &mut remote {
                _ if pending.is_empty() => break,
                Some(remote) => self.judge_elsewhere(session, &mut **remote, &pending)?,
                None => session.judge(&pending, &mut |finding| self.take(finding))?,
            }
        }
        self.run.notes.extend(session.check_outside_state()?);
        Ok(())
    }

    /// The mutants that have no verdict, or that only tests now known to be flaky have killed.
    fn undecided(&mut self) -> Vec<usize> {
        let flaky: HashSet<&String> =
            self.run.tests.iter().filter(|it| it.status == TestStatus::Flaky).map(|it| &it.id).collect();
        for mutant in &mut self.run.mutants {
            mutant.judgement.take_if(|it| {
                it.checked_by.retain(|test| !flaky.contains(test));
                it.killed_by.extract_if(.., |test| flaky.contains(test)).count() > 0
                    && it.killed_by.is_empty()
            });
        }
        self.run
            .mutants
            .iter()
            .zip(&self.places)
            .filter(|(it, _)| it.judgement.is_none())
            .map(|(_, &place)| place)
            .collect()
    }

    fn judge_elsewhere(
        &mut self,
        session: &Session,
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
            Finding::Flaky(test) => {
                self.run.tests[test].status = TestStatus::Flaky;
                (self.listener)(Event::Flaky(&self.run.tests[test].id))
            }
            Finding::Verdict(place, judgement) => {
                for &each in self.twins.get(&place).into_iter().flatten().chain([&place]) {
                    let index = self.index(each);
                    self.run.mutants[index].judgement = Some(judgement.clone());
                    (self.listener)(Event::Judged {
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
