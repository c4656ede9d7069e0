use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::mpsc::Sender;
use std::sync::{Mutex, PoisonError};

use languages::python::{Module, RETURN_KINDS};
use model::{Context, Result};
use reuse::{Footprint, Inputs, Sightings};
use serde_json::json;
use workspace::Workspace;

use super::whereabouts::Whereabouts;
use crate::Lead;

/// The mutated Python files, and where each one's slots begin.
pub struct Instrumented<'a> {
    pub modules: &'a [Module],
    pub bases: &'a [u32],
    pub slots: usize,
    pub whereabouts: Whereabouts,
    pub inputs: &'a Inputs<'a>,
    /// For the first pass: a suite that follows it, and the slots of the code that this is to stop before.
    trailer: Mutex<Option<(Sender<Lead>, HashSet<u32>)>>,
}

/// What probes record.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Probing<'a> {
    Reach,
    /// Also the values that are returned, in this file.
    Outputs(&'a Path),
}

impl<'a> Instrumented<'a> {
    pub fn new(modules: &'a [Module], (bases, slots): (&'a [u32], usize), inputs: &'a Inputs<'a>) -> Self {
        Self { modules, bases, slots, inputs, whereabouts: Whereabouts::default(), trailer: Mutex::default() }
    }

    /// By id, the slot that each function sets when it is entered.
    pub fn entries(&self) -> impl Iterator<Item = (&'a String, u32)> {
        self.modules.iter().zip(self.bases).flat_map(|(module, base)| {
            module
                .functions
                .iter()
                .filter_map(move |(function, entered)| Some((&function.id, base + (*entered)?)))
        })
    }

    pub(crate) fn files(&self) -> Vec<&str> {
        self.modules.iter().map(|module| &*module.source.file).collect()
    }

    /// Gives the one that there was.
    pub fn lead(
        &self,
        trailer: Option<(Sender<Lead>, HashSet<u32>)>,
    ) -> Option<(Sender<Lead>, HashSet<u32>)> {
        std::mem::replace(&mut self.trailer.lock().unwrap_or_else(PoisonError::into_inner), trailer)
    }

    /// All that the workspace's processes have run and read since the last call.
    pub(crate) fn footprint(&self, workspace: &mut Workspace, hits: &[u32], is_in_a_test: bool) -> Footprint {
        self.inputs.footprint(Sightings {
            notes: workspace.progress.take_notes(),
            children_notes: workspace.take_children_notes(),
            accesses: workspace.accesses.take(),
            hits,
            copy: &workspace.base,
            links: workspace.folder.join("site"),
            is_in_a_test,
        })
    }

    /// Does some work with probes in the source.
    pub(super) fn while_in<T>(
        &self,
        workspace: &mut Workspace,
        probing: Probing,
        work: impl FnOnce(&mut Workspace) -> Result<T>,
    ) -> Result<T> {
        let mut watches = BTreeMap::new();
        for (module, &base) in self.modules.iter().zip(self.bases) {
            let (bytes, own) = module.probes.instrument(&module.source, base);
            workspace.write(&module.source.file, &bytes)?;
            watches.extend(own);
        }
        let kinds: Vec<&str> = RETURN_KINDS.iter().map(|(name, _)| *name).collect();
        let outputs = if let Probing::Outputs(file) = probing { Some(file) } else { None };
        let table = json!({"return_kinds": kinds, "watches": watches, "outputs": outputs}).to_string();
        system::tree::write(&workspace.watches_file(), table).cannot("write in .mutascope")?;
        let result = work(workspace)?;
        system::tree::remove(&workspace.watches_file()).cannot("write in .mutascope")?;
        self.remove_from(workspace).map(|()| result)
    }

    pub(crate) fn remove_from(&self, workspace: &mut Workspace) -> Result<()> {
        self.modules.iter().try_for_each(|it| workspace.write(&it.source.file, &it.source.bytes))
    }
}
