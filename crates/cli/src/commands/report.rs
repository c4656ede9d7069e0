use model::{Error, Result};
use project::Project;
use report::Sources;

use crate::arguments::{Format, Report};
use crate::{output, stored};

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
    };
    kind.may_replace(&arguments.file, "--output")?;
    let run = stored::last_run(project)?;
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
    };
    if arguments.file.as_os_str() == "-" {
        return arguments.output.give(text.as_bytes(), &run).map(|()| true);
    }
    output::write(&arguments.file, text.as_bytes())?;
    arguments.output.give(b"", &run).map(|()| true)
}
