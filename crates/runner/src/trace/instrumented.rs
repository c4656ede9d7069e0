use std::collections::BTreeMap;
use std::path::Path;

use languages::python::{Module, RETURN_KINDS};
use model::{Context, Result};
use serde_json::json;
use workspace::Workspace;

use super::whereabouts::Whereabouts;

/// The mutated Python files, and where each one's slots begin.
pub struct Instrumented<'a> {
    pub modules: &'a [Module],
    pub bases: &'a [u32],
    pub slots: usize,
    pub whereabouts: Whereabouts,
}

/// What probes record.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Probing<'a> {
    Reach,
    /// Also the values that are returned, in this file.
    Outputs(&'a Path),
}

impl<'a> Instrumented<'a> {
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
