use model::{Result, SCHEMA};
use project::{Project, Settings};
use report::{Progress, counted, printable};
use serde_json::json;

use crate::arguments::Faults;

pub fn faults(project: &Project, arguments: Faults) -> Result<bool> {
    arguments.output.check()?;
    let settings = arguments.python.apply(Settings::read(&project.root)?);
    let progress = Progress::default();
    let _lock = project.lock(|| progress.say(super::WAITING))?;
    let findings = audit::check_faults(project, &settings, &mut |it| {
        progress.say(&format!("{}: {}", it.outcome, it.name))
    })?;
    drop(progress);
    let dead = findings.iter().filter(|it| !it.caught);
    let dead: Vec<String> =
        dead.map(|it| format!("DEAD  {} ({}): {}\n", it.name, it.outcome, it.detail)).collect();
    let text =
        format!("{}Checked {}: {} dead.\n", dead.concat(), counted(findings.len(), "fault"), dead.len());
    arguments.output.give(printable(&text).as_bytes(), &json!({"schema": SCHEMA, "faults": findings}))?;
    Ok(dead.is_empty())
}
