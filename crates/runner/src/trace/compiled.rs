//! Python that mypyc, Cython or numba compiles can't hold probes, so its coverage comes from a pass in which it
//! runs as source. That tells `not-covered` from `survived`, and nothing else.

use std::collections::HashSet;

use model::Result;
use project::Launch;
use workspace::Workspace;

use super::record::{self, Pass};
use super::{Instrumented, Probing, Trace};

pub(super) fn slots_set_as_source(
    workspace: &Workspace,
    instrumented: &Instrumented,
    trace: &Trace,
) -> Result<HashSet<u32>> {
    let files = instrumented.files();
    let has_any = !trace.opaque.is_empty() || files.iter().any(|file| workspace.layout.compiles(file));
    if !has_any || matches!(trace.launch, Launch::Command(_)) {
        return Ok(HashSet::new());
    }
    let layout = workspace.layout.interpreting(&files).into();
    let mut source = Workspace::create("source", workspace.origin, layout, instrumented.slots)?;
    source.variables.push(("NUMBA_DISABLE_JIT", "1"));
    source.leave_out(trace.failing.keys())?;
    let pass = instrumented
        .while_in(&mut source, Probing::Reach, |it| record::pass(it, instrumented, &trace.launch))?;
    let slots = 0..instrumented.slots as u32;
    Ok(match pass {
        Pass::Finished(as_source, _) => slots.filter(|&it| as_source.was_set(it)).collect(),
        _ => slots.collect(),
    })
}
