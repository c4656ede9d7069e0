use std::path::PathBuf;
use std::process::Command;

use model::{Context, Result};

pub struct Z3(PathBuf);

impl Z3 {
    pub const MOST_SECONDS: u32 = 60;

    /// `purpose` is the subject of "... needs Z3".
    pub fn find(purpose: &str) -> Result<Self> {
        system::find_z3(purpose).map(Self)
    }

    /// All that it says to a script of SMT-LIB.
    pub fn ask(&self, script: &str) -> Result<String> {
        let folder = tempfile::tempdir().cannot("make a temporary folder")?;
        let question = folder.path().join("question");
        std::fs::write(&question, script).cannot("write a question for Z3")?;
        let mut command = Command::new(&self.0);
        command.args(["-smt2", &format!("-T:{}", Self::MOST_SECONDS)]).arg(question);
        Ok(system::run(&command, &folder.path().join("answer"))?.output)
    }
}
