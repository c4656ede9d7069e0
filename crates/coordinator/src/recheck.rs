//! Judges some mutants of a stored run again, against the tests as they are now.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use model::{Error, Event, Insight, Judgement, Language, Mutant, Result, Run};
use project::{Project, Settings, choose_sources};

use crate::fingerprint::Dependencies;
use crate::judging::Coordinator;
use crate::session::Start;
use crate::why;

/// A first look at the changed tests alone is worth its start only if the others take this long.
const LEAST_SECONDS_SKIPPED: f64 = 0.5;

struct Recheck<'a> {
    project: &'a Project,
    settings: Settings,
    stored: &'a Run,
    targets: &'a [&'a Mutant],
    say: &'a dyn Fn(&str),
}

/// Gives the stored run with the new verdicts, and the ids that have them. `settings` are like the run's.
pub fn recheck(
    project: &Project,
    settings: Settings,
    stored: &Run,
    targets: &[&Mutant],
    say: &dyn Fn(&str),
) -> Result<(Run, Vec<String>)> {
    // The kept build is of all the native files, and the copy holds what lies above the root only if named.
    let is_needed = |file: &&String| {
        Language::of_file(file) != Some(Language::Python)
            || system::Base::is_above_root(file)
            || targets.iter().any(|it| it.file == **file)
    };
    let paths = stored.sources.keys().filter(is_needed).map(PathBuf::from).collect();
    let recheck = Recheck { project, settings: Settings { paths, ..settings }, stored, targets, say };
    let leads = recheck.look_at_changed_tests()?;
    let killers = Vec::from_iter(leads.values().flat_map(|it| it.killed_by.clone()));
    // What comes after a test can't undo its failure.
    if leads.len() == targets.len()
        && let Some((fresh, ids)) =
            unless_it_fails(recheck.judge(&recheck.settings, &killers, &leads, &|_, _| {}))?
        && let kills = kills_of(&fresh)
        && ids.len() == targets.len()
        && targets.iter().all(|it| kills.get(&it.id).is_some_and(|it| killers.contains(&it.killed_by[0])))
    {
        return Ok((updated(stored, fresh, &ids, false), ids));
    }
    let (fresh, ids) = recheck.judge(&recheck.settings, &[], &leads, &|_, _| {})?;
    Ok((updated(stored, fresh, &ids, true), ids))
}

/// A part of the suite may not run by itself, which the whole then shows.
fn unless_it_fails<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::CannotJudge(_) | Error::Usage(_)) => Ok(None),
        result => result.map(Some),
    }
}

fn kills_of(run: &Run) -> HashMap<String, Judgement> {
    let judged = run.mutants.iter().filter_map(|it| Some((it.id.clone(), it.judgement.clone()?)));
    judged.filter(|(_, it)| !it.killed_by.is_empty()).collect()
}

impl Recheck<'_> {
    /// The kills of the changed test files by themselves. They are shown at once, and are only guesses.
    fn look_at_changed_tests(&self) -> Result<HashMap<String, Judgement>> {
        let stored = self.stored;
        let is_unchanged = |(file, hash): &(&String, &String)| {
            std::fs::read(self.project.root.join(file)).is_ok_and(|it| Run::hash_source(&it) == **hash)
        };
        let unchanged: HashSet<&str> =
            stored.test_files.iter().filter(is_unchanged).map(|(it, _)| &**it).collect();
        let skipped = stored
            .tests
            .iter()
            .filter(|it| it.id.split("::").next().is_some_and(|it| unchanged.contains(it)));
        if self.settings.test_command.is_some()
            || skipped.map(|it| it.seconds).sum::<f64>() < LEAST_SECONDS_SKIPPED
        {
            return Ok(HashMap::new());
        }
        let mut settings = self.settings.clone();
        settings.pytest_args.splice(..0, unchanged.iter().map(|file| format!("--ignore={file}")));
        let show = |id: &str, judgement: &Judgement| {
            if let Some(test) = judgement.killed_by.first() {
                (self.say)(&format!(
                    "{id} is killed by {test} in its own file; confirming that in the suite's order"
                ));
            }
        };
        let looked = unless_it_fails(self.judge(&settings, &[], &HashMap::new(), &show))?;
        let mut kills = looked.map(|(run, _)| kills_of(&run)).unwrap_or_default();
        kills.retain(|id, _| self.targets.iter().any(|it| it.id == *id));
        Ok(kills)
    }

    /// A run of the targets' files, and the ids in it that have been judged.
    fn judge(
        &self,
        settings: &Settings,
        last_tests: &[String],
        leads: &HashMap<String, Judgement>,
        on_verdict: &dyn Fn(&str, &Judgement),
    ) -> Result<(Run, Vec<String>)> {
        let mut start = Start::new(self.project, settings)?;
        start.origin.last_tests = last_tests.into();
        let mut listener = |event: Event| {
            if let Event::Judged { id, judgement, .. } = event {
                on_verdict(id, judgement);
            }
            Ok(())
        };
        start.trace(
            choose_sources(&start.origin.tree, settings)?,
            (&leads.iter().map(|(id, it)| (id.clone(), it.killed_by[0].clone())).collect(), None),
            &mut listener,
            |mut session, run, listener| {
                let (wanted, places) = (self.among(&run), Vec::from_iter(0..run.mutants.len()));
                let mut coordinator =
                    Coordinator::new(run, places, Dependencies::follow(&start.origin, &[])?, listener, None);
                coordinator.judge(&mut session, &wanted)?;
                let (mut run, places) = coordinator.finish()?;
                run.notes = Vec::from_iter(session.check_outside_state()?);
                session.mark_flaky_tests(&mut run);
                why::explain(&session, &mut run, &places);
                let ids = wanted.iter().map(|&it| run.mutants[it].id.clone()).collect();
                Ok((run, ids))
            },
        )
    }

    /// A function's bodies and outputs follow what tests see it return, so new ones may join a target, or replace it.
    fn among(&self, fresh: &Run) -> Vec<usize> {
        let ids: HashSet<&String> = self.targets.iter().map(|it| &it.id).collect();
        let known: HashSet<&String> = self.stored.mutants.iter().map(|it| &it.id).collect();
        let functions: HashSet<&String> =
            self.targets.iter().filter_map(|it| it.function_id.as_ref()).collect();
        let is_new = |it: &Mutant| {
            !known.contains(&it.id) && kind_of_whole(it).is_some_and(|it| functions.contains(it.0))
        };
        let is_wanted = |it: &Mutant| ids.contains(&it.id) || is_new(it);
        (0..fresh.mutants.len()).filter(|&it| is_wanted(&fresh.mutants[it])).collect()
    }
}

/// For a mutant of a function as a whole: the function, and the family.
fn kind_of_whole(mutant: &Mutant) -> Option<(&String, &'static str)> {
    let function = mutant.function_id.as_ref().filter(|_| mutant.family.is_whole());
    function.map(|it| (it, mutant.family.name()))
}

fn updated(stored: &Run, fresh: Run, ids: &[String], is_whole_suite: bool) -> Run {
    let mut run = Run { reused: 0, ..stored.clone() };
    let ids: HashSet<&String> = ids.iter().collect();
    let existing: HashSet<&String> = fresh.mutants.iter().map(|it| &it.id).collect();
    let mut judged: HashMap<&String, &Mutant> =
        fresh.mutants.iter().filter(|it| ids.contains(&it.id)).map(|it| (&it.id, it)).collect();
    let functions: HashSet<&String> = judged.values().filter_map(|it| it.function_id.as_ref()).collect();
    let renewed: HashSet<_> = judged.values().filter_map(|it| kind_of_whole(it)).collect();
    let has_new_tests = fresh.test_files.iter().any(|(file, hash)| stored.test_files.get(file) != Some(hash));
    let keeps_matrix = !has_new_tests && !judged.values().any(|it| it.is_killed());
    if is_whole_suite {
        run.mutants.retain(|it| {
            existing.contains(&it.id) || !kind_of_whole(it).is_some_and(|it| renewed.contains(&it))
        });
    }
    for mutant in &mut run.mutants {
        if let Some(new) = judged.remove(&mutant.id) {
            let reached_by = std::mem::take(&mut mutant.insight.reached_by);
            *mutant = Mutant { insight: Insight { reached_by, ..new.insight.clone() }, ..new.clone() };
        }
    }
    run.mutants.extend(fresh.mutants.iter().filter(|it| judged.contains_key(&it.id)).cloned());
    run.mutants.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    let fresh_functions: HashMap<_, _> = fresh.functions.iter().map(|it| (&it.id, it)).collect();
    for function in run.functions.iter_mut().filter(|it| functions.contains(&it.id)) {
        let Some(&new) = fresh_functions.get(&function.id) else { continue };
        if is_whole_suite || function.reached_by_count < new.reached_by_count {
            *function = new.clone();
        }
        (function.class, function.reason) = (new.class, new.reason.clone());
    }
    if !keeps_matrix {
        run.invocation.matrix = false;
        run.mutants.iter_mut().for_each(|it| it.insight.reached_by.clear());
        let listed: HashSet<&String> = fresh.tests.iter().map(|it| &it.id).collect();
        run.tests.retain(|it| !is_whole_suite && !listed.contains(&it.id));
        run.tests.splice(..0, fresh.tests.iter().cloned());
        run.tests.iter_mut().for_each(|it| (it.kills, it.unique_kills) = (None, None));
    }
    run.notes.extend(fresh.notes.iter().cloned());
    run
}
