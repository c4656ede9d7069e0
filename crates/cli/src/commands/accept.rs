use audit::Plain;
use model::{Error, LEDGER_FILE, Result, Verdict};
use project::{Project, Settings};
use report::{Progress, Sources};
use store::{Acceptance, Evidence, Ledger, Store};

use crate::arguments::Accept;
use crate::{acceptance, stored};

pub fn accept(project: &Project, arguments: Accept) -> Result<bool> {
    arguments.output.check()?;
    if arguments.reason.trim().is_empty() {
        return Err(Error::Usage("--reason is empty; say why the mutant does not matter".into()));
    }
    stored::last_run(project)?;
    let _lock = project.lock(|| Progress::default().say(super::WAITING))?;
    let (mut run, mut ledger) = (stored::last_run(project)?, Ledger::read(&project.root)?);
    let mutant = stored::mutant(&run, &arguments.id)?;
    if !mutant.is_missed() && mutant.verdict() != Some(Verdict::Accepted) {
        let verdict = mutant.verdict().map_or("not judged", Verdict::name);
        return Err(Error::Usage(format!(
            "{} is {verdict}; only a mutant that the tests miss can be accepted",
            mutant.id
        )));
    }
    Sources { root: &project.root, run: &run }.read(&mutant.file)?;
    let mut evidence = None;
    if let Some((command, control)) = arguments.evidence.zip(arguments.control) {
        let control = stored::mutant(&run, &control)?;
        let plain = Plain::like(project, &run, Settings::default().job_count())?;
        if let Some(refusal) = audit::check_evidence(&plain, &command, mutant, control)? {
            return Err(Error::Usage(format!("the evidence is refused: {refusal}")));
        }
        evidence = Some(Evidence { command, control: control.id.clone() });
    }
    let entry = Acceptance {
        id: mutant.id.clone(),
        file: mutant.file.clone(),
        function: mutant.function.clone(),
        mutant: mutant.description.clone(),
        reason: arguments.reason,
        code: acceptance::code_of(project, &run, mutant).unwrap_or_default(),
        evidence,
    };
    ledger.accept(&entry)?;
    run.mutants.iter_mut().filter(|it| it.id == entry.id).for_each(|it| acceptance::mark(it, &entry));
    Store::open(&project.state())?.save(&run, None)?;
    let text = format!("Accepted {} in {LEDGER_FILE}; commit that file.\n", entry.id);
    arguments.output.give(text.as_bytes(), &entry).map(|()| true)
}
