//! What functions return. It takes passes of its own, because showing a value can run the project's code.

use std::collections::HashMap;

use languages::python::{Observed, Sighting};
use model::{Context, Result};

use project::{Launch, Settings};
use workspace::Workspace;

use super::{Instrumented, Probing, Trace, baseline, record};

pub(super) fn observe(
    workspace: &mut Workspace,
    instrumented: &Instrumented,
    trace: &Trace,
    settings: &Settings,
) -> Result<HashMap<u32, Observed>> {
    if !settings.selection()?.has_outputs() || trace.is_blind {
        return Ok(HashMap::new());
    }
    workspace.leave_out(trace.failing.keys())?;
    let mut first = pass(workspace, instrumented, &trace.launch)?;
    let second = pass(workspace, instrumented, &trace.launch)?;
    for (slot, observed) in &mut first {
        observed.confirm(second.get(slot).unwrap_or(&Observed::default()));
    }
    Ok(first)
}

fn pass(
    workspace: &mut Workspace,
    instrumented: &Instrumented,
    launch: &Launch,
) -> Result<HashMap<u32, Observed>> {
    let file = workspace.folder.join("outputs");
    system::tree::write(&file, "").cannot("write in .mutascope")?;
    instrumented.while_in(workspace, Probing::Outputs(&file), |workspace| match launch {
        Launch::Command(line) => baseline::run_command(workspace, instrumented, line).map(drop),
        _ => record::pass(workspace, instrumented, launch).map(drop),
    })?;
    let mut observed: HashMap<u32, Observed> = HashMap::new();
    let lines = std::fs::read_to_string(&file).cannot("read what the functions returned")?;
    // A process that a test killed may have left half a line.
    for (slot, sighting) in lines.lines().flat_map(serde_json::from_str::<(u32, Sighting)>) {
        observed.entry(slot).or_default().add(sighting);
    }
    Ok(observed)
}
