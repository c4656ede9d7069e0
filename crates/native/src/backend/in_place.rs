//! A build by a shell command, whose products are whatever it writes in the copy.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use model::{Context, Result};
use walkdir::WalkDir;

use crate::Artifacts;
use crate::stage::Stage;

pub fn build(stage: &Stage, command: &str) -> Result<std::result::Result<Artifacts, String>> {
    let before = modified_times(&stage.copy);
    let finished = stage.run(system::shell(command))?;
    if finished.status != 0 {
        return Ok(Err(format!("{}`{command}` ended with status {}", finished.output, finished.status)));
    }
    let products = stage.empty_folder("products")?;
    let mut in_place = Vec::new();
    for (file, time) in modified_times(&stage.copy) {
        if before.get(&file) != Some(&time) {
            let kept = products.join(&file);
            system::tree::copy_entry(&stage.copy.join(&file), &kept).cannot(format!("keep {file}"))?;
            in_place.push((file, kept));
        }
    }
    Ok(Ok(Artifacts { wheel: None, in_place }))
}

fn modified_times(copy: &Path) -> BTreeMap<String, SystemTime> {
    let entries = WalkDir::new(copy).into_iter().filter_entry(|entry| entry.file_name() != ".git").flatten();
    entries
        .filter(|entry| !entry.file_type().is_dir())
        .filter_map(|entry| {
            let file = entry.path().strip_prefix(copy).ok()?.to_str()?.to_owned();
            Some((file, entry.metadata().ok()?.modified().ok()?))
        })
        .collect()
}
