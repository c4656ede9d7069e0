use model::Result;

use crate::Build;
use crate::stage::Stage;

/// One language's part in a build. Every toolchain takes part in every build, guarded or plain, and
/// does nothing where the project has none of its code.
pub trait Toolchain {
    /// Called before each attempt, on a fresh copy that has the static build requirements.
    fn prepare(&mut self, stage: &mut Stage) -> Result<()>;

    /// Makes sources that the back end needs and does not make. `Some` is the output of a failure.
    fn generate(&mut self, _stage: &Stage) -> Result<Option<String>> {
        Ok(None)
    }

    /// Called after each attempt, with its output if it failed. `true` asks for another attempt.
    fn review(&mut self, _stage: &Stage, _failure: Option<&str>) -> Result<bool> {
        Ok(false)
    }

    /// Called with the output of a guarded attempt that failed. `true` asks for another attempt.
    fn drop_guards(&mut self, _output: &str) -> bool {
        false
    }

    /// Called after a guarded attempt that worked, to add functions, mutants, placements and entries.
    fn finish(&mut self, stage: &Stage, build: &mut Build) -> Result<()>;
}

pub fn all() -> Vec<Box<dyn Toolchain>> {
    vec![
        Box::new(crate::c::CFamily::default()),
        Box::new(crate::rust::Rust::default()),
        Box::new(crate::cython::Cython::default()),
    ]
}
