use model::Result;
use project::{Project, Settings};

use super::WAITING;
use crate::arguments::Doctor;

pub fn doctor(project: &Project, Doctor { python, suite, output }: Doctor) -> Result<bool> {
    output.check()?;
    let _lock = project.lock(|| eprintln!("{WAITING}"))?;
    let diagnosis =
        coordinator::diagnose(project, &suite.apply(python.apply(Settings::read(&project.root)?)))?;
    output.give(report::printable(&diagnosis.to_string()).as_bytes(), &diagnosis)?;
    match diagnosis.obstacles.len() {
        0 => Ok(true),
        _ => Err(model::Error::CannotJudge("what is named above stands in the way of a run".into())),
    }
}
