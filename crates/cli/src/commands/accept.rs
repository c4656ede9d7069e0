use audit::Plain;
use model::{Error, LEDGER_FILE, Mutant, Result, Run, SCHEMA, Verdict};
use project::{Project, Settings};
use report::{Progress, Sources};
use serde_json::json;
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
    let mut entries: Vec<Acceptance> = Vec::new();
    for id in &arguments.ids {
        for mutant in acceptable(&run, id)? {
            if entries.iter().all(|it| it.id != mutant.id) {
                entries.push(entry(project, &run, mutant, &arguments)?);
            }
        }
    }
    for entry in &entries {
        ledger.accept(entry)?;
        run.mutants.iter_mut().filter(|it| it.id == entry.id).for_each(|it| acceptance::mark(it, entry));
    }
    // Only a run knows the gate's rules.
    run.gate = None;
    Store::open(&project.state())?.save(&run, None)?;
    let ids = Vec::from_iter(entries.iter().map(|it| &*it.id)).join(", ");
    let text = format!("Accepted {ids} in {LEDGER_FILE}; commit that file.\n");
    let result = match &entries[..] {
        [entry] => json!(entry),
        _ => json!({"schema": SCHEMA, "accepted": entries}),
    };
    arguments.output.give(text.as_bytes(), &result).map(|()| true)
}

/// One mutant, or those of a function that the tests miss.
fn acceptable<'r>(run: &'r Run, id: &str) -> Result<Vec<&'r Mutant>> {
    let functions = Vec::from_iter(run.functions.iter().filter(|it| it.id.starts_with(id)));
    if let [function] = functions[..]
        && !run.mutants.iter().any(|it| it.id.starts_with(id))
    {
        let own =
            run.mutants.iter().filter(|it| it.is_missed() && it.function_id.as_ref() == Some(&function.id));
        return Some(Vec::from_iter(own)).filter(|it| !it.is_empty()).ok_or_else(|| {
            Error::Usage(format!(
                "the stored run has no survivor in {}, so there is nothing to accept",
                function.name
            ))
        });
    }
    let mutant = stored::mutant(run, id)?;
    if !mutant.is_missed() && mutant.verdict() != Some(Verdict::Accepted) {
        let verdict = mutant.verdict().map_or("not judged", Verdict::name);
        return Err(Error::Usage(format!(
            "{} is {verdict}; only a mutant that the tests miss can be accepted",
            mutant.id
        )));
    }
    Ok(vec![mutant])
}

fn entry(project: &Project, run: &Run, mutant: &Mutant, arguments: &Accept) -> Result<Acceptance> {
    Sources { root: &project.root, run }.read(&mutant.file)?;
    let mut evidence = None;
    if let Some((command, control)) = arguments.evidence.clone().zip(arguments.control.as_ref()) {
        let control = stored::mutant(run, control)?;
        let plain = Plain::like(project, run, Settings::default().job_count())?;
        if let Some(refusal) = audit::check_evidence(&plain, &command, mutant, control)? {
            return Err(Error::Usage(format!("the evidence is refused: {refusal}")));
        }
        evidence = Some(Evidence { command, control: control.id.clone() });
    }
    Ok(Acceptance {
        id: mutant.id.clone(),
        file: mutant.file.clone(),
        function: mutant.function.clone(),
        mutant: mutant.description.clone(),
        reason: arguments.reason.clone(),
        code: acceptance::code_of(project, run, mutant).unwrap_or_default(),
        evidence,
    })
}
