use std::collections::BTreeMap;
use std::path::Path;

use languages::python::{Module, RETURN_KINDS};
use model::{Context, Result};
use serde_json::json;
use workspace::Workspace;

/// The mutated Python files, and where each one's slots begin.
pub struct Instrumented<'a> {
    pub modules: &'a [Module],
    pub bases: &'a [u32],
    pub slots: usize,
}

impl Instrumented<'_> {
    pub(crate) fn files(&self) -> Vec<&str> {
        self.modules.iter().map(|module| &*module.source.file).collect()
    }

    /// Does some work with probes in the source. Returned values are written to `outputs`, if it is given.
    pub(super) fn while_in<T>(
        &self,
        workspace: &mut Workspace,
        outputs: Option<&Path>,
        work: impl FnOnce(&mut Workspace) -> Result<T>,
    ) -> Result<T> {
        let mut watches = BTreeMap::new();
        for (module, &base) in self.modules.iter().zip(self.bases) {
            let (bytes, own) = module.probes.instrument(&module.source, base);
            workspace.write(&module.source.file, &bytes)?;
            watches.extend(own);
        }
        let kinds: Vec<&str> = RETURN_KINDS.iter().map(|(name, _)| *name).collect();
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
