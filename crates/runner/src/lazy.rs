//! The scheduler's workers.

use std::sync::Arc;
use std::time::Duration;

use engine::{Job, Outcome};
use model::Result;
use workspace::Workspace;

use crate::{Context, Runner, Trailer};

/// A runner that has no copy of the project until its first job, which may never come.
pub struct LazyRunner<'a> {
    context: &'a Context<'a>,
    name: String,
    runner: Option<Runner<'a>>,
    /// All workers share it, and each has waited this long for it.
    trailer: Option<(Arc<Trailer<'a>>, Duration)>,
}

impl<'a> LazyRunner<'a> {
    pub fn new(
        context: &'a Context<'a>,
        name: &str,
        workspace: Option<Workspace<'a>>,
        trailer: Option<Arc<Trailer<'a>>>,
    ) -> Result<Self> {
        let runner = workspace.map(|it| Runner::new(context, name, Some(it))).transpose()?;
        Ok(Self { context, name: name.into(), runner, trailer: trailer.map(|it| (it, Duration::ZERO)) })
    }

    pub fn get(&mut self) -> Result<&mut Runner<'a>> {
        let runner = self.runner.take().map_or_else(|| Runner::new(self.context, &self.name, None), Ok)?;
        Ok(self.runner.insert(runner))
    }
}

impl engine::Runner for LazyRunner<'_> {
    fn run(&mut self, job: &Job) -> Result<Outcome> {
        match &mut self.trailer {
            Some((trailer, waited)) if trailer.is_the_quicker_way(job, *waited) => trailer.run(job, waited),
            _ => self.get()?.run(job),
        }
    }
}
