use model::Result;
use project::Project;
use store::Store;

use crate::arguments::List;

pub fn list(project: &Project, arguments: List) -> Result<bool> {
    arguments.output.check()?;
    let settings = arguments.choice.settings(project)?;
    let run = coordinator::list(project, &settings, Store::last_run(&project.state())?.as_ref())?;
    arguments.output.give(report::listing(&run).as_bytes(), &run)?;
    Ok(true)
}
