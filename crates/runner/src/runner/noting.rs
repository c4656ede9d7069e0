//! What a job's tests run and read with its mutants, on which their verdicts then rest too.

use engine::{Job, Outcome, Start, Tests, Until};
use model::Result;
use reuse::Input;

use super::Runner;
use crate::Change;
use crate::ending::Ending;

impl Runner<'_> {
    /// A pack is the suite as the user would run it, and says nothing of any one member.
    pub(super) fn takes_notes(&self, job: &Job) -> bool {
        self.context.origin.sees_reads()
            && !job.mutants.is_empty()
            && !(job.watches && job.tests == Tests::Rest)
    }

    pub(super) fn begin_noting(&mut self, job: &Job) -> Result<()> {
        if self.takes_notes(job) {
            self.workspace.accesses.take();
            self.workspace.take_children_notes();
            self.native_hits()?;
        }
        Ok(())
    }

    fn native_hits(&mut self) -> Result<Vec<u32>> {
        if self.context.instrumented.inputs.has_native_code() {
            self.workspace.switch.take_hits()
        } else {
            Ok(Vec::new())
        }
    }

    pub(super) fn end_noting(&mut self, job: &Job, ending: &Ending) -> Result<()> {
        let (Ending::Clear(Outcome::Ran(ran)), true) = (ending, self.takes_notes(job)) else { return Ok(()) };
        let (context, hits) = (self.context, self.native_hits()?);
        let inputs = context.instrumented.inputs;
        let mut seen = context.instrumented.footprint(&mut self.workspace, &hits, true);
        for &mutant in &job.mutants {
            // The code that was built again has no guards to show which of it ran.
            if let Change::Built(file, ..) = context.change(mutant) {
                seen.insert(inputs.number(if hits.is_empty() {
                    Input::Project
                } else {
                    Input::File(file.clone())
                }));
            }
        }
        let failure =
            ran.failures.first().filter(|_| job.start != Start::Kept && job.until == Until::Failures(1));
        let tests = match (failure, &job.tests) {
            (Some(failure), _) => Vec::from_iter(failure.test),
            (None, Tests::Only(_)) if job.start == Start::Kept => {
                ran.passed.iter().map(|it| it.0).chain(ran.failures.iter().flat_map(|it| it.test)).collect()
            }
            (None, Tests::Only(tests)) => tests.clone(),
            (None, Tests::Through(last)) => vec![*last],
            (None, Tests::Rest) if ran.failures.is_empty() => return Ok(()),
            (None, Tests::Rest) => Vec::new(),
        };
        context.excursions.note(&job.mutants, failure.is_some(), &seen, (&context.trace.footprints, &tests));
        Ok(())
    }
}
