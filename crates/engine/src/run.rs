//! The main job, from the settings to a run with a verdict for each mutant.

use std::collections::HashSet;

use model::{Decision, Error, Event, Judgement, Memory, Result, Run, SCHEMA, Seal, TestStatus};

use crate::changes::Changes;
use crate::cluster::Cluster;
use crate::judge::Docket;
use crate::project::choose_sources;
use crate::reuse::{self, Reuse};
use crate::session::{Listener, Session, Start};
use crate::{Project, Settings, share, why};

/// What earlier runs left.
pub trait Past {
    fn seal(&self) -> Result<Option<Seal>>;
    fn run(&self) -> Result<Option<Run>>;
    fn memory(&self) -> Result<Memory>;
}

/// An interrupted run is returned with the verdicts so far. It is not `complete`, and has no seal.
pub fn run(
    project: &Project,
    settings: &Settings,
    past: &dyn Past,
    listener: Listener,
) -> Result<(Run, Option<Seal>)> {
    let start = Start::new(project, settings)?;
    let origin = &start.origin;
    let mut sources = choose_sources(&origin.root, &origin.tree.files, settings)?;
    let changes = settings
        .since
        .as_deref()
        .map(|base| Changes::since(&origin.root, base, &sources.files))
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
    let scope = format!("{:?}", (&sources.files, &changes));
    if let Some(seal) = past.seal()?.filter(|seal| reuse::seal(&start, &scope, &seal.inputs) == *seal)
        && let Some(run) = past.run()?
    {
        listener(Event::Stage("Nothing has changed since the last run"))?;
        return Ok((Run { reused: run.mutants.len(), ..run }, Some(seal)));
    }
    let cluster =
        settings.dask.as_deref().map(|address| Cluster::open(address, &start, &sources.files)).transpose()?;
    let files_at_start = reuse::stamps(origin);
    start.trace(sources, listener, |mut session, mut run, listener| {
        let suite = session.docket.bench.planner.suite;
        let seal = reuse::seal(&start, &scope, &suite.inputs);
        let reuse = start.clock.time("finding what changed", || Reuse::new(&start, &session, &run));
        // The digests must describe the files that were traced, whatever the user has saved since.
        let reuse = Some(reuse).filter(|_| reuse::stamps(origin) == files_at_start);
        let mut places: Vec<usize> = (0..run.mutants.len()).collect();
        changes.iter().for_each(|changes| changes.narrow(&origin.root, &mut run, &mut places));
        if let Some(wanted) = settings.shard {
            share::narrow(&start, wanted, &session, &mut run, &mut places);
        }
        let mut court = Court { run, places, reuse, cluster, listener, flaky: HashSet::new() };
        match court.sit(&mut session, past.memory()?) {
            Err(Error::Interrupted) => {}
            other => court.run.complete = other.map(|()| true)?,
        }
        let Court { mut run, places, reuse, .. } = court;
        for test in session.docket.record.distrusted() {
            run.tests[test].status = TestStatus::Flaky;
        }
        why::explain(&session, &mut run, &places);
        run.timings = Some(start.clock.timings(suite));
        let is_sealed = run.complete && reuse.is_some();
        Ok((run, is_sealed.then_some(seal)))
    })
}

/// Gets each of a run's mutants its verdict: from memory, from the lanes, or from a cluster.
struct Court<'l> {
    run: Run,
    /// For each of the run's mutants, its place in the docket; in order.
    places: Vec<usize>,
    reuse: Option<Reuse>,
    cluster: Option<Cluster>,
    listener: Listener<'l>,
    /// The flaky tests that the listener has been told of.
    flaky: HashSet<usize>,
}

impl Court<'_> {
    fn sit(&mut self, session: &mut Session, memory: Memory) -> Result<()> {
        if let Some(reuse) = &self.reuse {
            self.run.reused = reuse.recall(&session.docket, memory, &mut self.run, &self.places);
        }
        let mut distrusted = session.docket.record.distrusted();
        let mut pending = self.undecided(&distrusted);
        (self.listener)(Event::Planned { run: &self.run, pending: pending.len() })?;
        while !pending.is_empty() {
            self.judge(session, &pending)?;
            let before = std::mem::replace(&mut distrusted, session.docket.record.distrusted());
            pending = if distrusted == before { Vec::new() } else { self.undecided(&distrusted) };
        }
        Ok(())
    }

    /// The mutants that have no verdict, or that a flaky test has killed.
    fn undecided(&self, distrusted: &[usize]) -> Vec<usize> {
        let flaky: HashSet<&String> = distrusted.iter().map(|&test| &self.run.tests[test].id).collect();
        let stands = |judgement: &Judgement| !judgement.killed_by.iter().any(|test| flaky.contains(test));
        let mutants = self.run.mutants.iter().zip(&self.places);
        mutants
            .filter(|(it, _)| !it.judgement.as_ref().is_some_and(stands))
            .map(|(_, &place)| place)
            .collect()
    }

    fn judge(&mut self, session: &mut Session, pending: &[usize]) -> Result<()> {
        session.open_lanes(if self.cluster.is_some() { 0 } else { pending.len() })?;
        let Session { docket, lanes, .. } = session;
        let triage =
            docket.triage(lanes, pending, &mut |place, decision| self.give(docket, place, decision))?;
        let mut cluster = self.cluster.take();
        let named = |&place: &usize| (place, self.run.mutants[self.index(place)].id.clone());
        let named: Vec<_> = triage.mutants.iter().filter(|_| cluster.is_some()).map(named).collect();
        let mut give = |place: usize, decision: Decision| {
            let mut all = triage.twins.get(&place).into_iter().flatten().chain([&place]);
            all.try_for_each(|&each| self.give(docket, each, decision.clone()))
        };
        match &mut cluster {
            Some(cluster) => cluster.judge(docket, &named, &mut give)?,
            None => docket.judge(lanes, &triage.mutants, &mut give)?,
        }
        self.cluster = cluster;
        self.tell_of_flaky_tests(docket)
    }

    fn index(&self, place: usize) -> usize {
        self.places.partition_point(|&other| other < place)
    }

    fn give(&mut self, docket: &Docket, place: usize, decision: Decision) -> Result<()> {
        self.tell_of_flaky_tests(docket)?;
        let index = self.index(place);
        let mutant = &mut self.run.mutants[index];
        if let Some(memo) = self.reuse.as_ref().and_then(|it| it.memo(docket, place, mutant, &decision)) {
            (self.listener)(Event::Learned { id: &mutant.id, memo: &memo })?;
        }
        (self.listener)(Event::Judged {
            mutant: index,
            judgement: mutant.judgement.insert(decision.judgement),
        })
    }

    fn tell_of_flaky_tests(&mut self, docket: &Docket) -> Result<()> {
        for test in docket.record.distrusted() {
            if let Some(reuse) = self.reuse.as_ref().filter(|_| self.flaky.insert(test)) {
                (self.listener)(Event::Distrusted {
                    test: &self.run.tests[test].id,
                    digest: &reuse.of_test(test),
                })?;
            }
        }
        Ok(())
    }
}
