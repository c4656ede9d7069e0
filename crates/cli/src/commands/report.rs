use model::{Error, Result};
use project::Project;
use report::Sources;
use store::Store;

use crate::arguments::{Format, Report};
use crate::output;

pub fn report(project: &Project, arguments: &Report) -> Result<bool> {
    arguments.output.check()?;
    let kind = match arguments.format {
        Format::Text => project::Report::Text,
        Format::Json => project::Report::Json,
        Format::Html => project::Report::Html,
        Format::Stryker => project::Report::Stryker,
        Format::Sarif => project::Report::Sarif,
        Format::Junit => project::Report::Junit,
        Format::Markdown => project::Report::Markdown,
        Format::Annotations => project::Report::Annotations,
    };
    kind.may_replace(&arguments.file, "--output")?;
    if let Some(cause) = Store::failure(&project.state())?.filter(|_| !arguments.which.last_complete) {
        return Err(Error::CannotJudge(format!(
            "the last run has given no verdicts: {cause}\nRun again, or add --last-complete for an earlier result."
        )));
    }
    let run = arguments.which.run(project)?;
    let sources = Sources { root: &project.root, run: &run };
    let text = match arguments.format {
        Format::Text => report::summary(&sources),
        Format::Json => {
            serde_json::to_string(&run).map_err(|error| Error::Internal(error.to_string()))? + "\n"
        }
        Format::Html => report::html(&sources)?,
        Format::Stryker => report::stryker(&sources)?,
        Format::Sarif => report::sarif(&sources)?,
        Format::Junit => report::junit(&run)?,
        Format::Markdown => report::markdown(&run),
        Format::Annotations => report::annotations(&sources),
    };
    if arguments.file.as_os_str() == "-" {
        return arguments.output.give(text.as_bytes(), &run).map(|()| true);
    }
    output::write(&arguments.file, text.as_bytes())?;
    arguments.output.give(b"", &run).map(|()| true)
}
