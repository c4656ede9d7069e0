//! Whether a copy of the project fits on its disk.

use std::collections::BTreeMap;
use std::path::Path;

use model::{Error, Result};

use project::Tree;

use crate::{Layout, Origin};

/// Each file takes a block at least.
const BLOCK_BYTES: u64 = 4096;
/// For the environment, the logs and what the tests write.
const SPARE_BYTES: u64 = 8 << 20;

impl Layout {
    pub fn copies_that_fit(&self, origin: &Origin) -> usize {
        origin
            .places
            .copies
            .ancestors()
            .find_map(system::free_bytes)
            .map_or(1 << 16, |free| (free / measure(self).0) as usize)
    }
}

fn bytes_on_disk(file: &Path) -> u64 {
    std::fs::symlink_metadata(file).map_or(0, |it| it.len()).max(BLOCK_BYTES)
}

/// Of a copy, without what a build adds.
pub(crate) fn bytes_of(tree: &Tree) -> u64 {
    tree.copied().map(|it| bytes_on_disk(&tree.base.path(it))).sum::<u64>() + SPARE_BYTES
}

/// The bytes of a copy, and those of each file or folder at its top.
fn measure(layout: &Layout) -> (u64, BTreeMap<&str, u64>) {
    let mut by_top: BTreeMap<&str, u64> = BTreeMap::new();
    for (file, from) in &layout.files {
        let above = file.len() - file.trim_start_matches("../").len();
        let top = &file[..file[above..].find('/').map_or(file.len(), |it| above + it)];
        *by_top.entry(top).or_default() += bytes_on_disk(from);
    }
    (by_top.values().sum::<u64>() + SPARE_BYTES + BLOCK_BYTES * layout.borrowed.len() as u64, by_top)
}

pub(crate) fn require(layout: &Layout, folder: &Path) -> Result<()> {
    let (needed, by_top) = measure(layout);
    let (Some(free), Some((largest, bytes))) =
        (folder.ancestors().find_map(system::free_bytes), by_top.into_iter().max_by_key(|it| it.1))
    else {
        return Ok(());
    };
    if needed <= free {
        return Ok(());
    }
    let [needed, free, bytes] = [needed, free, bytes].map(|it| it.div_ceil(1 << 20));
    Err(Error::CannotJudge(format!(
        "a copy of the project needs {needed} MB, and the disk of {} has {free} MB free. The largest part is `{largest}`, \
         with {bytes} MB. Make room, set TMPDIR to a larger disk, or have git ignore data that is not the project's.",
        folder.display()
    )))
}
