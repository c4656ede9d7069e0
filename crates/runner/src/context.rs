//! What all runners share.

use std::sync::{Arc, Mutex};

use engine::TimeLimit;
use languages::python::{Module, Site};
use model::{Edit, Result};
use native::{Artifacts, Replaced, Request, Switch};
use project::Settings;
use workspace::{Layout, Limits, Origin};

use crate::{Clock, Instrumented, Trace};

/// How a mutant is put in place.
#[derive(Clone, Debug)]
pub enum Change<'a> {
    Python {
        module: &'a Module,
        site: &'a Site,
        base: u32,
    },
    /// An output guard is only hit when its value is returned, so it has the slot of its function's entry too.
    Switch(Switch, Option<u32>),
    /// It needs a build of its own, with these edits to this file. The slot is what its code set in the
    /// trace, as source or with a guard.
    Built(String, Vec<Edit>, Option<u32>),
}

impl Change<'_> {
    /// The slots that are set when its code runs, and when it would have changed a value, where there are any.
    pub fn slots(&self) -> (Option<u32>, Option<u32>) {
        match *self {
            Self::Python { site, base, .. } => {
                (site.reached.map(|it| base + it), site.infected.as_ref().map(|it| base + it.slot))
            }
            Self::Switch(switch, None) => (Some(switch.hit), None),
            Self::Switch(switch, entry) => (entry, Some(switch.hit)),
            Self::Built(_, _, reached) => (reached, None),
        }
    }
}

pub struct Context<'a> {
    pub origin: &'a Origin,
    pub layout: Arc<Layout>,
    pub settings: &'a Settings,
    pub instrumented: &'a Instrumented<'a>,
    pub trace: &'a Trace,
    /// The tests' ids.
    pub names: &'a [String],
    /// For each mutant of the run that has no verdict from the start.
    pub changes: &'a [Option<Change<'a>>],
    /// What one build has made is only there until the next.
    pub builder: Mutex<Option<&'a Request>>,
    pub guarded: &'a Artifacts,
    pub clock: &'a Clock,
    pub excursions: reuse::Excursions,
}

impl<'a> Context<'a> {
    pub(crate) fn change(&self, mutant: usize) -> &'a Change<'a> {
        self.changes[mutant].as_ref().expect("only a mutant with no verdict is run")
    }

    /// The project as it is built with other bytes in some files. The inner error is the compiler's words.
    pub(crate) fn build_with(
        &self,
        request: &Request,
        edited: &[Replaced],
    ) -> Result<std::result::Result<Layout, String>> {
        let relink = || native::relink(request, self.guarded, edited);
        if self.trace.unguarded.is_none()
            && self.settings.shortcuts
            && let Some(relinked) = self.clock.time("compiling and linking for mutants", relink)?
        {
            return Ok(Ok(self.layout.relinked(&relinked)));
        }
        let built = self.clock.time("rebuilding for mutants", || native::plain_build(request, edited))?;
        Ok(built.map(|it| Layout::new(self.origin, Some(&it))))
    }

    pub(crate) fn with_limits<T>(&self, limit: TimeLimit, work: impl FnOnce(Limits) -> T) -> T {
        self.trace.with_limits(self.settings.timeout, limit, work)
    }
}
