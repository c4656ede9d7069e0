//! The stored run, and finding things in it by id.

use model::{Cache, Error, Mutant, Result, Run};
use project::Project;
use store::Store;

pub fn last_run(project: &Project) -> Result<Run> {
    Store::last_run(&project.state())?
        .ok_or_else(|| Error::Usage("there is no stored run; run `mutascope run` first".into()))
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
