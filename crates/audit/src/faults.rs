//! The project's own deliberate faults: each must apply, change something, be reached, and turn its tests red.

use std::time::Instant;

use languages::Source;
use model::{Context, Edit, Error, Language, Result};
use project::{Fault, Project, Settings};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Copy, Exit, Plain};

const WORKSPACE: &str = "fault";

#[derive(Debug, Serialize)]
pub struct FaultFinding {
    pub name: String,
    /// `caught`, `does-not-apply`, `changes-nothing`, `not-reached`, `stays-green`, `stopped` or `tests-fail-anyway`.
    pub outcome: &'static str,
    pub caught: bool,
    pub detail: String,
}

/// What `worker/fault.py` reports.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Report {
    refusal: Option<String>,
    changes_nothing: bool,
    /// None where it can't be told.
    reached: Option<bool>,
}

type Dead = (&'static str, String);

pub fn check_faults(
    project: &Project,
    settings: &Settings,
    on_finding: &mut dyn FnMut(&FaultFinding),
) -> Result<Vec<FaultFinding>> {
    if settings.faults.is_empty() {
        return Err(Error::Usage(
            "no fault is declared; add a [[tool.mutascope.faults]] table to pyproject.toml".into(),
        ));
    }
    settings.faults.iter().try_for_each(require_one_form)?;
    let plain = Plain::new(project, settings)?;
    let finding = |fault: &Fault| {
        let caught = || ("caught", "its tests go red".into());
        let (outcome, detail) = check(project, &plain, fault)?.unwrap_or_else(caught);
        let finding = FaultFinding { name: fault.name.clone(), outcome, caught: outcome == "caught", detail };
        on_finding(&finding);
        Ok(finding)
    };
    settings.faults.iter().map(finding).collect()
}

fn require_one_form(fault: &Fault) -> Result<()> {
    let given = [&fault.file, &fault.find, &fault.replace, &fault.object, &fault.with].map(Option::is_some);
    let is_inside = |file: &String| !file.starts_with('/') && !file.split('/').any(|part| part == "..");
    let lack = match given {
        _ if fault.tests.is_empty() || fault.tests.iter().any(|it| it.starts_with('-')) => {
            "`tests`, the ids of those that must go red"
        }
        _ if !fault.file.iter().all(is_inside) => "a `file` inside the project, relative to its root",
        [true, true, true, false, false] | [false, false, false, true, true] => return Ok(()),
        _ => "either `file`, `find` and `replace`, or `object` and `with`",
    };
    Err(Error::Usage(format!("the fault `{}` needs {lack}", fault.name)))
}

/// The edited file, and the lines of the original that the edit touches.
fn edit(project: &Project, fault: &Fault, file: &str) -> std::result::Result<(Vec<u8>, [usize; 2]), Dead> {
    let source =
        Source::read(&project.root, file).map_err(|cause| ("does-not-apply", format!("{file}: {cause}")))?;
    let as_saved = |text: &Option<String>| {
        text.as_deref().unwrap_or_default().replace("\r\n", "\n").replace('\n', source.newline())
    };
    let (find, replace) = (as_saved(&fault.find), as_saved(&fault.replace));
    let places: Vec<usize> = source.text.match_indices(&find).map(|(at, _)| at).collect();
    let [at] = places[..] else {
        return Err((
            "does-not-apply",
            format!("`find` must occur once in {file}, and occurs {} times", places.len()),
        ));
    };
    if find == replace {
        return Err(("changes-nothing", "`replace` is the same as `find`".into()));
    }
    let lines = [at, at + find.trim_end().len()].map(|at| source.line(at));
    Ok((source.apply(&[source.on_disk(&Edit::replace(at..at + find.len(), replace))]), lines))
}

fn check(project: &Project, plain: &Plain, fault: &Fault) -> Result<Option<Dead>> {
    let edited =
        match fault.file.as_deref().map(|file| edit(project, fault, file).map(|it| (file, it))).transpose() {
            Ok(edited) => edited,
            Err(dead) => return Ok(Some(dead)),
        };
    let (mut copy, began) = (plain.unedited(WORKSPACE)?, Instant::now());
    let python = edited.as_ref().filter(|(file, _)| Language::of_file(file) == Some(Language::Python));
    let watch = python.map(|(file, (bytes, lines))| json!({"file": file, "lines": lines, "edited": bytes}));
    let (status, control) = pytest(&mut copy, &fault.tests, json!({"watch": watch}), None)?;
    if status != Exit::SUCCESS {
        let said = copy.said(&copy.scratch("output"));
        return Ok(Some((
            "tests-fail-anyway",
            format!("its tests are missing, or fail with no fault:\n{said}"),
        )));
    }
    let seconds = began.elapsed().as_secs_f64();
    drop(copy);
    let mut copy = match plain
        .edited(WORKSPACE, edited.as_ref().map(|(file, (bytes, _))| (*file, &bytes[..])))?
    {
        Ok(copy) => copy,
        Err(said) => {
            return Ok(Some(("does-not-apply", format!("the edit does not compile:\n{}", said.trim_end()))));
        }
    };
    let (mut green, mut reached) = (Vec::new(), control.reached);
    // Each has a process of its own, so that a crash in one does not count for the others.
    for test in &fault.tests {
        let (status, report) = pytest(
            &mut copy,
            std::slice::from_ref(test),
            json!({"swap": fault.object.as_ref().zip(fault.with.as_ref())}),
            Some(seconds),
        )?;
        if let Exit::Stopped(deed) = status {
            return Ok(Some(("stopped", format!("the fence stopped it: it would {deed}"))));
        }
        if let Some(refusal) = report.refusal {
            return Ok(Some(("does-not-apply", refusal)));
        }
        if control.changes_nothing || report.changes_nothing {
            return Ok(Some(("changes-nothing", "the code is the same with the fault as without it".into())));
        }
        reached = reached.max(report.reached);
        green.extend((status == Exit::SUCCESS).then_some(test.as_str()));
    }
    Ok(match reached {
        _ if green.is_empty() => None,
        Some(false) => Some(("not-reached", "its tests never run the faulty code".into())),
        _ => Some(("stays-green", format!("these still pass: {}", green.join(", ")))),
    })
}

/// With no `usual_seconds`, the code has no fault in it.
fn pytest(
    copy: &mut Copy,
    tests: &[String],
    order: serde_json::Value,
    usual_seconds: Option<f64>,
) -> Result<(Exit, Report)> {
    let file = copy.scratch("fault.json");
    system::tree::write(&file, order.to_string()).cannot("write in .mutascope")?;
    let mut command = copy.pytest(false, ["-p", "mutascope_worker.fault"]);
    let log = copy.scratch("output");
    command.args(tests).env("MUTASCOPE_FAULT", &file);
    let status = match usual_seconds {
        Some(seconds) => copy.run(&command, seconds, &log)?,
        None => copy.learn(&command, &log)?,
    };
    Ok((status, serde_json::from_slice(&std::fs::read(file).unwrap_or_default()).unwrap_or_default()))
}
