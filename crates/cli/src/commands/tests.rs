use model::{Error, Result, Strength};
use project::Project;

use crate::output::Output;
use crate::stored;

pub fn tests(project: &Project, output: &Output) -> Result<bool> {
    output.check()?;
    let run = stored::last_run(project)?;
    if !run.has_matrix() {
        return Err(Error::Usage(
            "only a whole run in which every test faced every mutant can tell how strong a test is; \
             run `mutascope run --matrix` first"
                .into(),
        ));
    }
    let strength = Strength::of(&run);
    output.give(report::strength(&strength).as_bytes(), &strength).map(|()| true)
}
