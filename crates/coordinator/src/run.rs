//! The main job, from the settings to a run with a verdict for each mutant.

use std::time::Instant;

use model::{Cache, Error, Event, Judgement, Result, Run, SCHEMA, Verdict};
use project::{Changes, Project, Settings, choose_sources};

use crate::fingerprint::{self, Dependencies};
use crate::judging::{Coordinator, Remote};
use crate::session::{Listener, Session, Start};
use crate::{sampling, share, weakening, why};

/// What earlier runs left.
pub trait Past {
    fn cache(&self) -> Result<Cache>;
    fn run(&self) -> Result<Option<Run>>;
}

/// Also gives the scope under which the whole run may stand for the next. An interrupted run is returned with
/// the verdicts so far; it is not `complete`, and has none.
pub fn run(
    project: &Project,
    settings: &Settings,
    past: &dyn Past,
    remote: Option<&mut dyn Remote>,
    listener: Listener,
) -> Result<(Run, Option<String>)> {
    let deadline = settings.sample.and_then(|it| Instant::now().checked_add(it.time?));
    system::interrupt::set_deadline(deadline);
    let result = run_until(deadline, project, settings, past, remote, listener);
    system::interrupt::set_deadline(None);
    match result {
        Err(Error::Interrupted) if system::interrupt::check().is_ok() => Err(sampling::out_of_time()),
        result => result,
    }
}

fn run_until(
    deadline: Option<Instant>,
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
        .map(|base| Changes::since(&origin.tree, base, &sources.files))
        .transpose()?;
    if let Some(changes) =
        changes.as_ref().filter(|it| it.earlier_tests.is_empty() && !sources.files.is_empty())
    {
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
        if let Some(changes) = &changes {
            let also = weakening::reached_by_altered_tests(&session, &changes.earlier_tests, &mut run)?;
            changes.narrow(&origin.root, &mut run, &mut places, &also);
        }
        if let Some(wanted) = settings.shard {
            share::narrow(&start, wanted, &session, &mut run, &mut places);
        }
        if holds {
            recall(&cache, &mut session, &mut run);
        } else {
            listener(Event::NewInputs(inputs.as_deref()))?;
        }
        let dependencies = Dependencies::follow(origin)?;
        listener(Event::Depends(&dependencies.among(&trace.opened)))?;
        let mut coordinator = Coordinator::new(run, places, dependencies, listener, remote);
        let judged = match settings.sample {
            Some(sample) => sampling::judge(&mut coordinator, &mut session, sample, deadline),
            None => {
                let all = Vec::from_iter(0..coordinator.run.mutants.len());
                coordinator.announce(&all).and_then(|()| coordinator.judge(&mut session, &all))
            }
        };
        coordinator.run.notes.extend(session.explain_working_alone());
        match judged.and_then(|()| session.check_outside_state()) {
            Err(Error::Interrupted) => {}
            note => {
                coordinator.run.notes.extend(note?);
                coordinator.run.complete = true;
            }
        }
        let Coordinator { mut run, places, listener, mut dependencies, .. } = coordinator;
        listener(Event::Depends(&dependencies.news()))?;
        // Copies are made and mended from the user's files, so one that was saved meanwhile may have got in.
        if fingerprint::of_inputs(&start) != inputs {
            listener(Event::NewInputs(None))?;
        }
        session.mark_flaky_tests(&mut run);
        why::explain(&session, &mut run, &places);
        run.timings = Some(start.clock.timings(trace));
        // With time to spare, the next run goes on from this one.
        let scope = (run.complete && deadline.is_none()).then_some(scope);
        Ok((run, scope))
    })
}

/// Gives the run the cached verdicts, but for those that chance or a setting gave.
fn recall(cache: &Cache, session: &mut Session, run: &mut Run) {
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
