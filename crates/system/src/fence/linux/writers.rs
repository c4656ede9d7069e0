//! Tells whether a program outside the fence writes to a file too.

use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};

use crate::{descendants, os};

#[derive(Default)]
pub struct Writers {
    inotify: Option<Inotify>,
    /// For each file, how many more times fenced processes have opened it for writing than anything has closed it.
    balances: HashMap<WatchDescriptor, (PathBuf, isize)>,
}

impl Writers {
    /// A fenced process is about to open it for writing.
    pub fn expect(&mut self, path: &Path) {
        self.inotify = self
            .inotify
            .take()
            .or_else(|| Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok());
        self.count_closings();
        // Like events in a row become one, so the openings are there to keep the closings apart.
        let events = AddWatchFlags::IN_CLOSE_WRITE | AddWatchFlags::IN_OPEN;
        if let Some(watch) = self.inotify.as_ref().and_then(|it| it.add_watch(path, events).ok()) {
            self.balances.entry(watch).or_insert((path.into(), 0)).1 += 1;
        }
    }

    fn count_closings(&mut self) {
        while let Some(events) = self.inotify.as_ref().and_then(|it| it.read_events().ok()) {
            for event in events.iter().filter(|it| it.mask.contains(AddWatchFlags::IN_CLOSE_WRITE)) {
                self.balances.entry(event.wd).and_modify(|it| it.1 -= 1);
            }
        }
    }

    /// Once all fenced processes are gone.
    pub fn written_elsewhere(&mut self) -> HashSet<PathBuf> {
        self.count_closings();
        self.balances.values().filter(|it| it.1 < 0).map(|it| it.0.clone()).collect()
    }

    pub fn is_held_elsewhere(&self, path: &Path) -> bool {
        let Ok(file) = std::fs::metadata(path) else { return false };
        let ours = descendants(std::process::id());
        let all = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let others =
            all.filter_map(|it| it.file_name().to_str()?.parse().ok()).filter(|it| !ours.contains(it));
        others.flat_map(os::files_being_written).any(|it| (it.dev(), it.ino()) == (file.dev(), file.ino()))
    }
}
