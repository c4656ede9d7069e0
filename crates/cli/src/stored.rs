//! The stored run, and finding things in it by id.

use model::{Cache, Error, Mutant, Result, Run};
use project::Project;
use store::Store;
use system::RealPath;

#[derive(clap::Args, Default)]
pub struct Which {
    /// Use the last run that was complete, if a later one was interrupted or has failed
    #[arg(long)]
    pub last_complete: bool,
}

impl Which {
    pub fn find(&self, project: &Project) -> Result<Option<Run>> {
        if self.last_complete {
            Store::last_complete_run(&project.state())
        } else {
            Store::last_run(&project.state())
        }
    }

    pub fn run(&self, project: &Project) -> Result<Run> {
        let kind = if self.last_complete { "complete" } else { "stored" };
        self.find(project)?
            .ok_or_else(|| Error::Usage(format!("there is no {kind} run; run `mutascope run` first")))
    }
}

pub fn last_run(project: &Project) -> Result<Run> {
    Which::default().run(project)
}

/// The mutants that any of these ids or paths names; with none, all.
pub fn named<'r>(project: &Project, run: &'r Run, targets: &[String]) -> Result<Vec<&'r Mutant>> {
    let mut is_named = vec![targets.is_empty(); run.mutants.len()];
    for target in targets {
        let path = std::path::Path::new(target).real().ok();
        let all = run.mutants.iter().map(|it| &it.id).chain(run.functions.iter().map(|it| &it.id));
        let ids = Vec::from_iter(all.filter(|id| id.starts_with(target)));
        if path.is_none() && ids.len() != 1 {
            return Err(Error::Usage(format!(
                "`{target}` is no file, and starts {} ids of the stored run; give a path or more of an id",
                ids.len()
            )));
        }
        let base = system::Base::alone(&project.root);
        if path
            .as_ref()
            .is_some_and(|path| !run.mutants.iter().any(|it| base.path(&it.file).starts_with(path)))
        {
            return Err(Error::Usage(format!(
                "the stored run has no mutant in {target}; name source that it has mutated, or `mutascope run` this"
            )));
        }
        for (mutant, is_named) in run.mutants.iter().zip(&mut is_named) {
            *is_named |= match &path {
                Some(path) => base.path(&mutant.file).starts_with(path),
                None => mutant.id == *ids[0] || mutant.function_id.as_ref() == Some(ids[0]),
            };
        }
    }
    Ok(run.mutants.iter().zip(is_named).filter(|(_, is_named)| *is_named).map(|(it, _)| it).collect())
}

/// Those of the mutants that the tests miss. That there is none can be said only if all have been judged.
pub fn missed<'r>(mutants: &[&'r Mutant], say: impl Fn(&str)) -> Result<Vec<&'r Mutant>> {
    let missed = Vec::from_iter(mutants.iter().copied().filter(|it| it.is_missed()));
    let unjudged = mutants.iter().filter(|it| it.judgement.is_none()).count();
    let lack = format!(
        "the stored run has not judged {unjudged} of these mutants; `mutascope run` goes on with them"
    );
    match (missed.len(), unjudged) {
        (_, 0) => {}
        (0, _) => return Err(Error::Usage(lack)),
        _ => say(&format!("warning: {lack}")),
    }
    Ok(missed)
}

pub fn mutant<'r>(run: &'r Run, prefix: &str) -> Result<&'r Mutant> {
    let mut found = run.mutants.iter().filter(|it| it.id.starts_with(prefix));
    match (found.next(), found.next()) {
        (Some(mutant), None) => Ok(mutant),
        (Some(a), Some(b)) => Err(Error::Usage(format!(
            "`{prefix}` starts several ids, such as {} and {}; give more of it",
            a.id, b.id
        ))),
        _ => Err(Error::Usage(format!(
            "no mutant of the stored run has an id that starts with `{prefix}`; `mutascope report` prints ids"
        ))),
    }
}

/// It has a connection of its own, so that a run can read while its events are written.
pub struct Past<'p>(pub &'p Project);

impl coordinator::Past for Past<'_> {
    fn cache(&self) -> Result<Cache> {
        Store::open(&self.0.state())?.cache()
    }

    fn run(&self) -> Result<Option<Run>> {
        Store::last_run(&self.0.state())
    }
}
