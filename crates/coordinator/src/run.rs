//! The main job, from the settings to a run with a verdict for each mutant.

use std::time::Instant;

use model::{Cache, Error, Event, Language, Result, Run, SCHEMA};
use project::{Changes, Project, Settings, Sources, choose_sources};

use crate::fingerprint::{self, Dependencies};
use crate::judging::{Coordinator, Remote};
use crate::memory::Memory;
use crate::session::{Listener, Session, Start};
use crate::standing::Recalled;
use crate::{preview, sampling, share, watched, weakening, why};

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
        Err(Error::Interrupted) if deadline.is_some() && system::interrupt::check().is_ok() => {
            Err(sampling::out_of_time())
        }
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
    let mut start = Start::new(project, settings)?;
    let (sources, changes) = choose(&start)?;
    if sources.files.is_empty() && changes.is_some() {
        return Ok((with_nothing_changed(&start), None));
    }
    let mut memory = Memory::read(&start, past.cache()?);
    let scope = fingerprint::of_scope(&start, &(&sources.files, &changes));
    if memory.is_all_the_same()
        && memory.cache.scope.as_ref() == Some(&scope)
        && let Some(run) = past.run()?
    {
        listener(Event::Stage("Nothing has changed since the last run"))?;
        return Ok((Run { reused: run.mutants.len(), ..run }, Some(scope)));
    }
    remote.iter_mut().try_for_each(|remote| remote.open(&start, &sources.files))?;
    if let Some(changes) = changes.as_ref().filter(|_| remote.is_none()) {
        preview::show(&mut start, changes, &sources, &memory.test_map, listener)?;
    }
    let (start, hints) = (&start, memory.killers());
    let to_trail = changes.as_ref().filter(|it| remote.is_none() && it.earlier_tests.is_empty());
    start.trace(sources, (&hints, to_trail), listener, |mut session, mut run, listener| {
        let places = narrow(start, &session, changes.as_ref(), &mut run)?;
        let dependencies = Dependencies::follow(&start.origin, memory.dependencies())?;
        let mut coordinator = Coordinator::new(run, places, dependencies, &mut *listener, remote);
        let recalled = memory.recall(&mut coordinator, &mut session)?;
        let judged = match (settings.sample, changes.as_ref().filter(|_| settings.before_edits.is_some())) {
            (Some(sample), _) => sampling::judge(&mut coordinator, &mut session, sample, deadline),
            (None, Some(edits)) => judge_edits(&mut coordinator, &mut session, edits, &recalled),
            (None, None) => {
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
        let (mut run, places) = coordinator.finish()?;
        memory.check_inputs(start, listener)?;
        session.mark_flaky_tests(&mut run);
        why::explain(&session, &mut run, &places);
        run.timings = Some(start.clock.timings(session.context.trace));
        // With time to spare, the next run goes on from this one.
        let scope = (run.complete && deadline.is_none() && settings.before_edits.is_none()).then_some(scope);
        Ok((run, scope))
    })
}

/// The files to mutate, and what has changed, if the run is to go by that.
fn choose(Start { origin, settings, .. }: &Start) -> Result<(Sources, Option<Changes>)> {
    let mut sources = choose_sources(&origin.tree, settings)?;
    let is_wanted = |it: Language| {
        settings.languages.contains(&it) || (it == Language::C && settings.languages.contains(&Language::Cpp))
    };
    sources.files.retain(|it| settings.languages.is_empty() || Language::of_file(it).is_none_or(is_wanted));
    let changes = match (&settings.since, &settings.before_edits) {
        _ if sources.files.is_empty() && settings.since.is_none() => None,
        (Some(base), _) => {
            Some(Changes::since(&origin.tree, base, &sources.files)?).filter(|_| !sources.files.is_empty())
        }
        (None, earlier) => {
            earlier.as_ref().map(|it| Changes::since_reading(&origin.tree, it, &sources.files))
        }
    };
    if let Some(changes) =
        changes.as_ref().filter(|it| it.earlier_tests.is_empty() && settings.since.is_some())
    {
        sources.files.retain(|file| changes.has(file));
        sources.left_out.retain(|it| changes.has(&it.file));
    }
    Ok((sources, changes))
}

fn with_nothing_changed(start: &Start) -> Run {
    let mut run =
        Run { schema: SCHEMA, complete: true, invocation: start.invocation.clone(), ..Run::default() };
    run.shard =
        start.settings.shard.map(|share| share::label(start, share, &run, Vec::new(), &Default::default()));
    run
}

/// Leaves in the run only the mutants that are asked for, and gives their places in the session.
fn narrow(start: &Start, session: &Session, changes: Option<&Changes>, run: &mut Run) -> Result<Vec<usize>> {
    let (settings, mut places) = (start.settings, Vec::from_iter(0..run.mutants.len()));
    if let Some(changes) = changes.filter(|_| settings.since.is_some()) {
        let also = weakening::reached_by_altered_tests(session, &changes.earlier_tests, run)?;
        changes.narrow(run, &mut places, &also);
    }
    if settings.paths.is_empty() && settings.since.is_none() && settings.languages.is_empty() {
        session.build.list_unmutated(&mut run.left_out);
    }
    if !settings.languages.is_empty() {
        let all = std::mem::take(&mut run.mutants).into_iter().zip(places);
        (run.mutants, places) = all.filter(|it| settings.languages.contains(&it.0.language)).unzip();
        run.functions.retain(|it| settings.languages.contains(&it.language));
    }
    if let Some(wanted) = settings.shard {
        share::narrow(start, wanted, session, run, &mut places);
    }
    Ok(places)
}

/// The edited code comes first, and then the verdicts that the edits have made stale.
fn judge_edits(
    coordinator: &mut Coordinator,
    session: &mut Session,
    edits: &Changes,
    recalled: &[Recalled],
) -> Result<()> {
    let is_edited = watched::edited(session, edits, &coordinator.run);
    let edited = Vec::from_iter((0..is_edited.len()).filter(|&it| is_edited[it]));
    let all =
        Vec::from_iter((0..is_edited.len()).filter(|&it| is_edited[it] || recalled[it] != Recalled::Unknown));
    coordinator.announce(&all)?;
    coordinator.judge(session, &edited)?;
    coordinator.judge(session, &all)
}
