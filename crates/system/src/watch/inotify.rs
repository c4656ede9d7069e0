use std::collections::HashMap;
use std::path::{Path, PathBuf};

use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};

/// Notices writes under a folder, by any process, without walking it.
pub struct FolderWatch {
    inotify: Inotify,
    folders: HashMap<WatchDescriptor, PathBuf>,
}

impl FolderWatch {
    /// `None` when the system has no watches left; the caller must then assume changes.
    pub fn new() -> Option<Self> {
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok()?;
        Some(Self { inotify, folders: HashMap::new() })
    }

    /// Watches `root` and the folders now under it. False if some could not be watched.
    pub fn cover(&mut self, root: &Path) -> bool {
        let writes = AddWatchFlags::IN_MODIFY
            | AddWatchFlags::IN_CLOSE_WRITE
            | AddWatchFlags::IN_ATTRIB
            | AddWatchFlags::IN_CREATE
            | AddWatchFlags::IN_DELETE
            | AddWatchFlags::IN_DELETE_SELF
            | AddWatchFlags::IN_MOVE;
        let entries = walkdir::WalkDir::new(root).follow_root_links(false).into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_dir()).all(|entry| {
            let watch = self.inotify.add_watch(entry.path(), writes);
            watch.map(|watch| self.folders.insert(watch, entry.into_path())).is_ok()
        })
    }

    /// The paths written since the last call; an empty path stands for events that were lost.
    pub fn take_changes(&mut self) -> Vec<PathBuf> {
        let mut changes = Vec::new();
        while let Ok(events) = self.inotify.read_events() {
            let writes = events.into_iter().filter(|event| !event.mask.contains(AddWatchFlags::IN_IGNORED));
            changes.extend(writes.map(|event| {
                self.folders.get(&event.wd).cloned().unwrap_or_default().join(event.name.unwrap_or_default())
            }));
        }
        changes
    }
}
