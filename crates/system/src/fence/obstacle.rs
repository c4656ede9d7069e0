//! What the suite uses that can't be kept from harm, so that no mutant may run.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use model::{Error, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Obstacle {
    /// A sentence.
    pub cause: String,
    /// The entry of the `disposable` setting that does away with it.
    pub entry: String,
}

impl Obstacle {
    /// One write, so that the lines of several processes never mix.
    pub fn report(&self, file: &Path) {
        let line = format!("{}\n", serde_json::json!(self));
        let _ = File::options()
            .create(true)
            .append(true)
            .open(file)
            .and_then(|mut it| it.write_all(line.as_bytes()));
    }

    /// Fails if any has been reported. `declared` are the entries that the setting has already.
    pub fn check(file: &Path, declared: &[String]) -> Result<()> {
        let lines = fs::read_to_string(file).unwrap_or_default();
        let all = BTreeSet::from_iter(lines.lines().flat_map(serde_json::from_str::<Self>));
        if all.is_empty() {
            return Ok(());
        }
        let causes = String::from_iter(all.iter().map(|it| format!("\n  {}", it.cause)));
        let entries = BTreeSet::from_iter(declared.iter().chain(all.iter().map(|it| &it.entry)));
        let entries = Vec::from_iter(entries.into_iter().map(|it| serde_json::json!(it).to_string()));
        Err(Error::CannotJudge(format!(
            "the tests use something that a mutant could damage, and that mutascope can't protect:{causes}\n\
             If you can afford to lose all that it holds, put this line in [tool.mutascope] in pyproject.toml:\n\
             disposable = [{}]",
            entries.join(", ")
        )))
    }
}
