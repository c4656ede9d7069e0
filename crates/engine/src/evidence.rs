//! Evidence that a mutant does not matter: a command whose output it leaves as it is.

use std::time::Instant;

use model::{Context, Mutant, Result};

use crate::{ByHand, Copy};

/// Each copy has this one name, so that paths in the output are the same.
const LANE: &str = "evidence";

/// Why the evidence is refused, if it is.
pub fn check_evidence(
    by_hand: &ByHand,
    line: &str,
    mutant: &Mutant,
    control: &Mutant,
) -> Result<Option<String>> {
    let output = |copy: &Copy, usual_seconds: f64| -> Result<(Option<i32>, Vec<u8>)> {
        let (log, mut command) = (copy.scratch("output"), copy.shell(line));
        let status = copy.run(command.env("PYTHONHASHSEED", "1"), usual_seconds, &log)?;
        Ok((status, std::fs::read(log).cannot("read the command's output")?))
    };
    let (copy, began) = (by_hand.unedited(LANE)?, Instant::now());
    let original = output(&copy, f64::INFINITY)?;
    let seconds = began.elapsed().as_secs_f64();
    if original.0 != Some(0) {
        return Ok(Some(format!(
            "the command fails with no mutant:\n{}",
            copy.said(&copy.scratch("output"))
        )));
    }
    drop(copy);
    if output(&by_hand.unedited(LANE)?, seconds)? != original {
        return Ok(Some(
            "the command's output differs from run to run with no mutant; make it repeatable".into(),
        ));
    }
    let with = |mutant| by_hand.mutated(LANE, mutant)?.ok().map(|copy| output(&copy, seconds)).transpose();
    let refusal = match with(control)? {
        None => "the control does not compile; choose another",
        Some(output) if output == original => {
            "the output is the same with the control, so the command can't see this code; use a command that can"
        }
        Some(_) if with(mutant)?.as_ref() != Some(&original) => {
            "the output differs with the mutant, so the mutant matters"
        }
        Some(_) => return Ok(None),
    };
    Ok(Some(refusal.into()))
}
