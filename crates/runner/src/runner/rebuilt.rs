//! Jobs whose mutants no switch can hold. They run in another workspace, on a build that has them in it.

use std::collections::BTreeMap;
use std::sync::PoisonError;

use engine::{Job, Outcome, Start};
use languages::Source;
use model::{Edit, Error, Result};
use system::fence::Mode;
use workspace::Workspace;

use super::Runner;
use crate::Change;

impl Runner<'_> {
    pub(super) fn run_built(&mut self, job: &Job) -> Result<Outcome> {
        let context = self.context;
        // A host that waits may own what the other runner's suite is about to set up.
        self.host.take_if(|_| context.trace.is_shared);
        if self.built.as_ref().is_none_or(|(mutants, _)| *mutants != job.mutants) {
            self.built = None;
            let builder = context.builder.lock().unwrap_or_else(PoisonError::into_inner);
            let request = builder
                .ok_or_else(|| Error::Internal("a mutant needs a build, and the project has none".into()))?;
            let edited = self.edited_files(job)?;
            let edited = Vec::from_iter(edited.iter().map(|(file, bytes)| (&**file, &**bytes)));
            let layout = match context.build_with(request, &edited)? {
                Ok(layout) => layout,
                Err(said) => {
                    let error =
                        said.lines().find(|line| line.contains("error")).unwrap_or("it does not compile");
                    return Ok(Outcome::Unviable(error.trim().into()));
                }
            };
            let name = format!("{}-rebuilt", self.name);
            let mut workspace =
                Workspace::create(&name, context.origin, layout.into(), context.instrumented.slots)?;
            edited.iter().try_for_each(|(file, bytes)| workspace.write(file, bytes))?;
            self.built = Some((job.mutants.clone(), Box::new(Self::new(context, &name, Some(workspace))?)));
        }
        let runner = self.built.as_mut().map(|(_, runner)| runner).expect("it has just been built");
        runner.attempt(&Job { start: Start::NewProcess, ..job.clone() }, Mode::Enforce)
    }

    fn edited_files(&self, job: &Job) -> Result<Vec<(String, Vec<u8>)>> {
        let mut by_file: BTreeMap<&String, Vec<Edit>> = BTreeMap::new();
        for &mutant in &job.mutants {
            if let Change::Built(file, edits, _) = self.context.change(mutant) {
                by_file.entry(file).or_default().extend_from_slice(edits);
            }
        }
        let edit = |(file, edits): (&String, Vec<Edit>)| {
            let source = Source::read(&self.context.origin.root, file).map_err(Error::CannotJudge)?;
            Ok((file.clone(), source.apply(&edits)))
        };
        by_file.into_iter().map(edit).collect()
    }
}
