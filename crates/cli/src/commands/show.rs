use model::{Error, Result, Run};
use project::{Project, Settings};
use report::Sources;

use crate::arguments::Show;

pub fn show(project: &Project, arguments: &Show) -> Result<bool> {
    arguments.output.check()?;
    let prefix = arguments.id.as_str();
    let ids = |run: &Run| -> Vec<String> {
        let all = run.mutants.iter().map(|it| &it.id).chain(run.functions.iter().map(|it| &it.id));
        all.filter(|id| id.starts_with(prefix)).cloned().collect()
    };
    // An id from `list` is good before any run.
    let run = match arguments.which.find(project)?.filter(|run| !ids(run).is_empty()) {
        Some(run) => run,
        None => match coordinator::list(project, &Settings::read(&project.root)?, None) {
            Err(Error::CannotJudge(_)) => Run::default(),
            listed => listed?,
        },
    };
    let sources = Sources { root: &project.root, run: &run };
    let mutant = run.mutants.iter().find(|it| it.id.starts_with(prefix));
    let function = run.functions.iter().find(|it| it.id.starts_with(prefix));
    match (&ids(&run)[..], mutant, function) {
        ([_], Some(mutant), _) if arguments.patch && !mutant.edits.is_empty() => {
            arguments.output.give(&report::patch(&sources.read(&mutant.file)?, mutant), mutant)?;
        }
        ([id], ..) if arguments.patch => {
            return Err(Error::Usage(format!(
                "{id} has no diff of its own; `mutascope show {id}` tells more"
            )));
        }
        ([_], Some(mutant), _) => {
            arguments.output.give(report::mutant_detail(&sources, mutant).as_bytes(), mutant)?
        }
        ([_], _, Some(function)) => {
            arguments.output.give(report::function_detail(&sources, function).as_bytes(), function)?
        }
        ([first, second, ..], ..) => {
            return Err(Error::Usage(format!(
                "`{prefix}` starts several ids, such as {first} and {second}; give more of it"
            )));
        }
        _ => {
            return Err(Error::Usage(format!(
                "no id starts with `{prefix}`; `mutascope run` and `mutascope list` print ids"
            )));
        }
    }
    Ok(true)
}
