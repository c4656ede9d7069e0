//! What functions return. It takes passes of its own, because showing a value can run the project's code.

use std::collections::HashMap;

use languages::python::{Observed, Sighting};
use model::{Context, Result};

use super::record::Recorder;
use super::{Instrumented, Suite};
use crate::Settings;

pub(super) fn observe(
    recorder: &mut Recorder,
    instrumented: &Instrumented,
    suite: &Suite,
    settings: &Settings,
) -> Result<HashMap<u32, Observed>> {
    if !settings.selection()?.has_outputs() || suite.is_blind {
        return Ok(HashMap::new());
    }
    recorder.workspace.leave_out(suite.failing.keys())?;
    let mut first = pass(recorder, instrumented, settings)?;
    let second = pass(recorder, instrumented, settings)?;
    for (slot, observed) in &mut first {
        observed.confirm(second.get(slot).unwrap_or(&Observed::default()));
    }
    Ok(first)
}

fn pass(
    recorder: &mut Recorder,
    instrumented: &Instrumented,
    settings: &Settings,
) -> Result<HashMap<u32, Observed>> {
    let file = recorder.workspace.folder.join("outputs");
    std::fs::write(&file, "").cannot("write in .mutascope")?;
    instrumented.while_in(recorder, Some(&file), |recorder| match &settings.test_command {
        Some(line) => recorder.workspace.run_and_restore(line).map(drop),
        None => recorder.pass(None).map(drop),
    })?;
    recorder.workspace.take_hits()?;
    let mut observed: HashMap<u32, Observed> = HashMap::new();
    let lines = std::fs::read_to_string(&file).cannot("read what the functions returned")?;
    // A process that a test killed may have left half a line.
    for (slot, sighting) in lines.lines().flat_map(serde_json::from_str::<(u32, Sighting)>) {
        observed.entry(slot).or_default().add(sighting);
    }
    Ok(observed)
}
