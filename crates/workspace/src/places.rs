//! Where copies go. A copy must look like the project to its tests: they may skip paths with a hidden part, and
//! a socket's path may have only 104 bytes.

use std::path::{Path, PathBuf};

use project::{Tree, steers_pytest};
use system::{RealPath, Scratch};

use crate::room;

const SHARED_FOLDERS: &[&str] = if cfg!(windows) { &[] } else { &["/tmp", "/var/tmp"] };

#[derive(Debug)]
pub struct Places {
    pub copies: PathBuf,
    pub temporary: PathBuf,
    /// Of the folder in which pytest would make each test's `tmp_path`.
    pytests_length: usize,
}

impl Places {
    /// It also clears what killed runs have left in any of them.
    pub(crate) fn choose(tree: &Tree, state: &Path, user: &str) -> Self {
        // On macOS the user's own temporary folder takes half of a socket's path.
        let users = if cfg!(target_os = "macos") { "/tmp".into() } else { std::env::temp_dir() };
        let outside = [users].into_iter().chain(SHARED_FOLDERS.iter().map(PathBuf::from));
        let outside = Vec::from_iter(outside.flat_map(|it| it.real()));
        let last_resort = state.join("work");
        outside.iter().chain([&last_resort]).for_each(|it| Scratch::clear_abandoned(it));

        let (top, needed) = (&tree.base.top, room::bytes_of(tree));
        let usable = outside.iter().filter(|it| !it.starts_with(top) && system::can_hold_programs(it));
        let drawbacks = |place: &&PathBuf| {
            let disk = place.ancestors().find_map(system::free_bytes);
            (
                disk.is_some_and(|free| free < 2 * needed),
                place.iter().any(|part| part.as_encoded_bytes().starts_with(b".")),
                place.ancestors().any(steers_pytest),
                place.as_os_str().len()
                    > top.parent().unwrap_or(top).as_os_str().len().max("/private/tmp".len()) + 4,
            )
        };
        let copies = usable.chain([&last_resort]).min_by_key(drawbacks).unwrap_or(&last_resort).clone();
        let temporary = outside.first().unwrap_or(&copies).clone();
        Self { pytests_length: pytests_next_folder(&temporary, user).as_os_str().len(), temporary, copies }
    }

    /// For `--basetemp`. It is as long as pytest's own, since a message with a path in it may be wrapped or cut.
    pub(crate) fn for_pytest(&self, temporary: &Path) -> PathBuf {
        let length = self.pytests_length.saturating_sub(temporary.as_os_str().len() + 1);
        temporary.join(format!("{:_<length$}", "pytest"))
    }
}

fn pytests_next_folder(temporary: &Path, user: &str) -> PathBuf {
    let users = temporary.join(format!("pytest-of-{user}"));
    let number =
        |it: std::fs::DirEntry| it.file_name().to_str()?.strip_prefix("pytest-")?.parse::<u64>().ok();
    let last = std::fs::read_dir(&users).into_iter().flatten().flatten().filter_map(number).max();
    users.join(format!("pytest-{}", last.map_or(0, |it| it.saturating_add(1))))
}
