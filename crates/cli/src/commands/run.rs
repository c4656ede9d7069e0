use cluster::Cluster;
use model::{Error, Event, Result, Run};
use project::{Gates, Project, Settings};
use report::{Progress, Sources};
use store::{Ledger, Store};

use crate::stored::Past;
use crate::{acceptance, arguments, proofs};

pub fn run(project: &Project, arguments: arguments::Run) -> Result<bool> {
    let (output, shows_timings) = (arguments.output.clone(), arguments.timings);
    let (no_cache, no_gates) = (arguments.no_cache, arguments.no_gates);
    output.check()?;
    let settings = arguments.settings(project)?;
    settings.selection()?;
    let gates = if no_gates { Gates::default() } else { Gates::new(project, &settings)? };
    let mut run = judge(project, &settings, (&gates, no_cache), &mut |_| {})?;
    run.timings.take_if(|_| !shows_timings);
    let timings = run.timings.as_ref().map(report::timings).unwrap_or_default();
    output
        .give((report::summary(&Sources { root: &project.root, run: &run }) + &timings).as_bytes(), &run)?;
    meets(&run)
}

/// Gives the run that it has stored.
pub(super) fn judge(
    project: &Project,
    settings: &Settings,
    (gates, no_cache): (&Gates, bool),
    listener: &mut dyn FnMut(&Event),
) -> Result<Run> {
    let mut progress = Progress::default();
    let _lock = project.lock(|| progress.say(super::WAITING))?;
    let (ledger, mut store) = (Ledger::read(&project.root)?, Store::open(&project.state())?);
    if no_cache {
        project.forget_builds()?;
        store.forget()?;
    }
    let mut cluster = settings.dask.as_deref().map(Cluster::at);
    let remote = cluster.as_mut().map(|it| it as _);
    let earlier_failure = Store::failure(&project.state())?;
    store.set_failure(Some("it was stopped early, or is still tracing the tests"))?;
    let result = coordinator::run(project, settings, &Past(project), remote, &mut |event| {
        progress.show(&event);
        listener(&event);
        store.note(&event)
    });
    drop(progress);
    match &result {
        Ok(_) => store.set_failure(None)?,
        // A command that is refused is no run, and nor is a round of `watch` that has been cut short.
        Err(Error::Usage(_)) => store.set_failure(earlier_failure.as_deref())?,
        Err(Error::Interrupted) if settings.before_edits.is_some() => {
            store.set_failure(earlier_failure.as_deref())?
        }
        Err(error) => store.set_failure(Some(&error.to_string()))?,
    }
    let (mut run, scope) = result?;
    proofs::apply(project, &store, &mut run)?;
    // A shard is checked where it is merged; an interrupted run must end at once.
    if run.complete && run.shard.is_none() {
        acceptance::apply(project, &ledger, &mut run, settings.job_count())?;
    }
    if run.complete && settings.sanitize {
        store.save(&run, None)?;
        audit::sanitize(project, &mut run, settings.job_count(), &|words| Progress::default().say(words))?;
    }
    run.gate = gates.check(&run);
    // Evidence can depend on anything, so no run that rests on it is taken for the next.
    let has_evidence = ledger.accepted.iter().any(|it| it.evidence.is_some());
    store.save(&run, scope.as_deref().filter(|_| !has_evidence))?;
    run.conclude();
    Ok(run)
}

pub(super) fn meets(run: &Run) -> Result<bool> {
    if !run.complete {
        return Err(Error::Interrupted);
    }
    let may_be_empty = run.shard.is_some() || (run.invocation.since.is_some() && run.mutants.is_empty());
    if !may_be_empty && !run.mutants.iter().any(|it| it.is_judged() || it.is_suspect()) {
        return Err(Error::CannotJudge(if run.mutants.is_empty() {
            "the source has no mutants for these operators; name other files or operators".into()
        } else {
            let reason = run
                .mutants
                .iter()
                .find_map(|it| it.judgement.as_ref()?.reason.as_deref())
                .unwrap_or_default();
            format!(
                "every mutant was skipped, the first because {reason}; name other files, or run without --no-import-time"
            )
        }));
    }
    run.gate.iter().flat_map(|it| &it.failures).for_each(|sentence| Progress::default().say(sentence));
    Ok(run.gate.as_ref().is_none_or(|it| it.met))
}
