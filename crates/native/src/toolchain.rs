use model::Result;

use crate::Build;
use crate::stage::Stage;

/// One language's part in a build. Every toolchain takes part in every build, guarded or plain, and
/// does nothing where the project has none of its code.
pub trait Toolchain {
    /// Called before each attempt, on a fresh copy that has the static build requirements.
    fn prepare(&mut self, stage: &mut Stage) -> Result<()>;

    /// Called with the output of a guarded attempt that failed. `true` asks for another attempt.
    fn drop_guards(&mut self, _output: &str) -> bool {
        false
    }

    /// Called after a guarded attempt that worked, to add functions, mutants, placements and entries.
    fn finish(&mut self, stage: &Stage, build: &mut Build) -> Result<()>;
}

pub fn all() -> Vec<Box<dyn Toolchain>> {
    vec![]
}
