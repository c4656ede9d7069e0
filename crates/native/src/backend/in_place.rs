//! A build by a shell command, whose products are whatever it writes in the copy.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use model::{Context, Result};
use system::Base;
use walkdir::WalkDir;

use crate::Artifacts;
use crate::stage::Stage;

pub fn build(stage: &Stage, command: &str) -> Result<std::result::Result<Artifacts, String>> {
    let before = Snapshot::of(stage);
    let finished = stage.run(system::shell(command))?;
    if finished.status != 0 {
        return Ok(Err(format!("{}`{command}` ended with status {}", finished.output, finished.status)));
    }
    Ok(Ok(Artifacts { wheel: None, in_place: before.keep_changes(stage, |_| true)? }))
}

/// The times of the copy's files at one moment.
pub struct Snapshot(BTreeMap<String, SystemTime>);

impl Snapshot {
    pub fn of(stage: &Stage) -> Self {
        Self(modified_times(&stage.request.copy()))
    }

    /// Saves the `wanted` files that were written since, because the next build clears the copy.
    pub fn keep_changes(
        &self,
        stage: &Stage,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<(String, PathBuf)>> {
        let (products, mut kept) = (stage.empty_folder("products")?, Vec::new());
        for (file, time) in modified_times(&stage.request.copy()) {
            if self.0.get(&file) != Some(&time) && wanted(&file) {
                let place = stage.request.base().moved_to(products.clone()).path(&file);
                system::tree::copy_entry(&stage.copy.join(&file), &place).cannot(format!("keep {file}"))?;
                kept.push((file, place));
            }
        }
        Ok(kept)
    }
}

fn modified_times(copy: &Base) -> BTreeMap<String, SystemTime> {
    let entries =
        WalkDir::new(&copy.top).into_iter().filter_entry(|entry| entry.file_name() != ".git").flatten();
    entries
        .filter(|entry| !entry.file_type().is_dir())
        .filter_map(|entry| {
            let file = copy.name(entry.path())?;
            Some((file, entry.metadata().ok()?.modified().ok()?))
        })
        .collect()
}
