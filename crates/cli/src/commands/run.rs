use engine::Project;
use model::{Error, Event, Result, Run, Score, Verdict};
use report::{Progress, Sources};
use store::Store;

use crate::arguments;

pub fn run(project: &Project, arguments: arguments::Run) -> Result<bool> {
    let (output, shows_timings) = (arguments.output.clone(), arguments.timings);
    let no_cache = arguments.no_cache;
    output.check()?;
    let settings = arguments.settings(project)?;
    settings.selection()?;
    let mut progress = Progress::default();
    let _lock = project.lock(|| progress.say(super::WAITING))?;
    let mut store = Store::open(&project.state())?;
    if no_cache {
        project.forget_builds()?;
    }
    let mut run = engine::run(project, &settings, &mut |event| {
        progress.show(&event);
        match event {
            Event::Planned { run, .. } => store.save(run),
            Event::Judged { mutant, judgement } => store.record(mutant, judgement),
            _ => Ok(()),
        }
    })?;
    drop(progress);
    store.save(&run)?;
    run.timings.take_if(|_| !shows_timings);
    let timings = run.timings.as_ref().map(report::timings).unwrap_or_default();
    output
        .give((report::summary(&Sources { root: &project.root, run: &run }) + &timings).as_bytes(), &run)?;
    meets_gate(&run, settings.fail_under)
}

fn meets_gate(run: &Run, fail_under: Option<f64>) -> Result<bool> {
    if !run.complete {
        return Err(Error::Interrupted);
    }
    if run.mutants.iter().all(|mutant| mutant.verdict() == Some(Verdict::Skipped)) {
        return Err(Error::CannotJudge(if run.mutants.is_empty() {
            "the source has no mutants for these operators; name other files or operators".into()
        } else {
            "every mutant was skipped; run without --no-import-time".into()
        }));
    }
    let percent = Score::of(&run.mutants).percent().unwrap_or(100.0);
    let missed = fail_under.filter(|&least| percent < least);
    if let Some(least) = missed {
        Progress::default().say(&format!("The score, {percent:.2}%, is under {least}%."));
    }
    Ok(missed.is_none())
}
