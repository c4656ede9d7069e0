//! Evidence that a mutant does not matter: a command whose output it leaves as it is.

use std::time::Instant;

use model::{Context, Mutant, Result};

use crate::{Copy, Exit, Plain};

/// Each copy has this one name, so that paths in the output are the same.
const WORKSPACE: &str = "evidence";

/// Why the evidence is refused, if it is.
pub fn check_evidence(
    plain: &Plain,
    line: &str,
    mutant: &Mutant,
    control: &Mutant,
) -> Result<Option<String>> {
    let output = |mut copy: Copy, usual_seconds: Option<f64>| -> Result<(Exit, Vec<u8>, String)> {
        let (log, mut command) = (copy.scratch("output"), copy.shell(line));
        command.env("PYTHONHASHSEED", "1");
        let exit = match usual_seconds {
            Some(seconds) => copy.run(&command, seconds, &log)?,
            None => copy.learn(&command, &log)?,
        };
        Ok((exit, std::fs::read(&log).cannot("read the command's output")?, copy.said(&log)))
    };
    let (copy, began) = (plain.unedited(WORKSPACE)?, Instant::now());
    let original = output(copy, None)?;
    let seconds = Some(began.elapsed().as_secs_f64());
    if original.0 != Exit::SUCCESS {
        return Ok(Some(format!("the command fails with no mutant:\n{}", original.2)));
    }
    if output(plain.unedited(WORKSPACE)?, None)? != original {
        return Ok(Some(
            "the command's output differs from run to run with no mutant; make it repeatable".into(),
        ));
    }
    let with = |mutant| plain.mutated(WORKSPACE, mutant)?.ok().map(|copy| output(copy, seconds)).transpose();
    let refusal = match with(control)? {
        None => "the control does not compile; choose another",
        Some((Exit::Stopped(deed), ..)) => {
            return Ok(Some(format!("the fence stops the control, which would {deed}; choose another")));
        }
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
