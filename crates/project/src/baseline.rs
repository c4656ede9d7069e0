//! The survivors of an earlier run, which fail no later one.

use std::collections::HashSet;
use std::path::Path;

use model::{Error, Result, Run, SCHEMA};

const NEW_SURVIVORS_SHOWN: usize = 20;

pub(crate) struct Baseline(HashSet<String>);

impl Baseline {
    pub fn read(file: &Path) -> Result<Self> {
        let refuse = |cause: String| {
            let file = file.display();
            Error::Usage(format!(
                "cannot use {file} as a baseline: {cause}. Make one with `mutascope run --json FILE`."
            ))
        };
        let text = std::fs::read_to_string(file).map_err(|error| refuse(error.to_string()))?;
        let run: Run = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| refuse(format!("it is not the JSON of a run ({error})")))?;
        if run.schema > SCHEMA {
            return Err(refuse("it is from a later mutascope".into()));
        }
        if !run.has_every_verdict() {
            return Err(refuse("its run did not judge every mutant".into()));
        }
        Ok(Self(run.mutants.into_iter().filter(|it| it.is_missed()).map(|it| it.id).collect()))
    }

    /// Names the mutants that the tests miss now, and did not then.
    pub fn complaint(&self, run: &Run) -> Option<String> {
        let new = Vec::from_iter(run.mutants.iter().filter(|it| it.is_missed() && !self.0.contains(&it.id)));
        let open = run.mutants.iter().filter(|it| it.judgement.is_none() && !self.0.contains(&it.id)).count();
        if new.is_empty() && open > 0 {
            return Some(format!("A sample can't show that there is no new survivor: {open} could be one."));
        }
        let lines = (new.iter().take(NEW_SURVIVORS_SHOWN))
            .map(|it| format!("\n  {}  {}:{}  {}", it.id, it.file, it.line, it.description));
        let lines: String = lines.collect();
        (!new.is_empty()).then(|| format!("Survivors that the baseline does not have: {}{lines}", new.len()))
    }
}
