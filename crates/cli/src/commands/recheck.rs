use std::collections::{HashMap, HashSet};

use model::{Error, Mutant, Result, Run, TestPlaces};
use project::{Project, Settings};
use report::{Progress, Sources, advice, printable, verdict_name};
use store::Store;

use crate::arguments::Recheck;
use crate::stored;

pub fn recheck(project: &Project, arguments: Recheck) -> Result<bool> {
    arguments.output.check()?;
    stored::last_run(project)?;
    let progress = Progress::default();
    let say = |line: &str| progress.say(line);
    let _lock = project.lock(|| say(super::WAITING))?;
    let stored = stored::last_run(project)?;
    if stored.shard.is_some() {
        return Err(Error::Usage("the stored run is one shard; `mutascope merge` the shards first".into()));
    }
    let targets = stored::missed(&stored::named(project, &stored, &arguments.targets)?, say)?;
    if targets.is_empty() {
        let text =
            b"The stored run has no survivor among these mutants, so none was judged; `mutascope run` judges all.\n";
        return arguments.output.give(text, &stored).map(|()| true);
    }
    let sources = Sources { root: &project.root, run: &stored };
    targets.chunk_by(|a, b| a.file == b.file).try_for_each(|it| sources.read(&it[0].file).map(drop))?;
    let own = Settings::read(&project.root)?;
    let jobs = arguments.workers.or(own.jobs);
    let settings =
        Settings { jobs, shortcuts: own.shortcuts, fork: own.fork, ..Settings::like(&stored.invocation) };
    let (mut run, ids) =
        coordinator::recheck(project, arguments.python.apply(settings), &stored, &targets, &say)?;
    drop(progress);
    // Only a run knows the gate's rules.
    run.gate = None;
    renumber_tests(&stored, &mut run, &ids);
    let mut store = Store::open(&project.state())?;
    store.save(&run, None).and_then(|()| store.set_failure(None))?;
    run.conclude();
    let ids = HashSet::<_>::from_iter(&ids);
    let judged = Vec::from_iter(run.mutants.iter().filter(|it| ids.contains(&it.id)));
    let line = |it: &&Mutant| {
        let verdict = verdict_name(it);
        format!("{}  {}:{}  {}\n  {verdict}: {}\n", it.id, it.file, it.line, it.description, advice(it))
    };
    let killed = judged.iter().filter(|it| it.is_killed()).count();
    let text = String::from_iter(judged.iter().map(line))
        + &report::distrusted_tests(&run)
        + &String::from_iter(run.notes[stored.notes.len()..].iter().map(|it| format!("{it}\n")))
        + &format!("\nThe tests now kill {killed} of these {}.\n", judged.len())
        + &report::totals(&run);
    arguments.output.give(printable(&text).as_bytes(), &run)?;
    let is_settled = |it: &&Mutant| it.is_judged() && !it.is_missed();
    Ok(arguments.targets.is_empty() || judged.iter().all(is_settled))
}

/// What was not judged again still names tests by their places in the stored run.
fn renumber_tests(stored: &Run, run: &mut Run, judged: &[String]) {
    let renumber = TestPlaces::renumbering(&stored.tests, &run.tests);
    let judged = HashSet::<_>::from_iter(judged);
    let others = run.mutants.iter_mut().filter(|it| !judged.contains(&it.id));
    others.filter_map(|it| it.insight.why.as_mut()).for_each(|it| renumber(&mut it.test_places));
    let before: HashMap<&String, &TestPlaces> =
        stored.functions.iter().map(|it| (&it.id, &it.test_places)).collect();
    let unchanged = run.functions.iter_mut().filter(|it| before.get(&it.id) == Some(&&it.test_places));
    unchanged.for_each(|it| renumber(&mut it.test_places));
}
