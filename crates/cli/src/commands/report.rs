use std::path::Path;

use model::{Error, Result, Run};
use project::Project;
use report::{Review, Sources};
use store::Store;

use crate::arguments::{Format, Report};
use crate::{output, waivers};

fn read_run(file: &Path) -> Result<Run> {
    let text = std::fs::read_to_string(file).map_err(|error| error.to_string());
    let parse = |text: String| {
        serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("it is not the JSON of a run ({error})"))
    };
    text.and_then(parse).map_err(|cause| {
        Error::Usage(format!(
            "cannot compare with {}: {cause}. Make it with `mutascope run --json FILE`.",
            file.display()
        ))
    })
}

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
    if arguments.against.is_some() && kind != project::Report::Markdown {
        return Err(Error::Usage(
            "only markdown compares two runs; add --format markdown, or drop --against".into(),
        ));
    }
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
        Format::Markdown => {
            let main = arguments.against.as_deref().map(read_run).transpose()?;
            report::markdown(&sources, &Review { main, waivers: waivers::of(project, &run)? })
        }
        Format::Annotations => report::annotations(&sources),
    };
    if arguments.file.as_os_str() == "-" {
        return arguments.output.give(text.as_bytes(), &run).map(|()| true);
    }
    output::write(&arguments.file, text.as_bytes())?;
    arguments.output.give(b"", &run).map(|()| true)
}
