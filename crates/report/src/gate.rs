//! The gate and its result, in the same words in every format.

use model::{Gate, Run};

/// "met (rule: no survivor)", or the same with "not met".
pub(crate) fn outcome(gate: &Gate) -> String {
    format!("{} (rule: {})", if gate.met { "met" } else { "not met" }, gate.rules.join("; "))
}

/// The first line of each failure; the rest of one lists mutants, which a report has anyway.
pub(crate) fn causes(gate: &Gate) -> impl Iterator<Item = String> {
    gate.failures.iter().filter_map(|it| it.lines().next()).map(|it| format!("{}.", it.trim_end_matches('.')))
}

/// None if no gate was asked for.
pub(crate) fn sentence(run: &Run) -> Option<String> {
    let gate = run.gate.as_ref()?;
    Some(
        Vec::from_iter([format!("The gate is {}.", outcome(gate))].into_iter().chain(causes(gate))).join(" "),
    )
}
