//! Stops a command that writes or forks without end, long before the machine would.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::PathBuf;
use std::time::SystemTime;

use walkdir::WalkDir;

use super::journal::Entry;
use super::rights::{Right, Rights, SHARED_MEMORY};
use crate::{descendants, os};

/// Each limit is this much, and [`HEADROOM`] times what the unmutated suite needed.
const BYTES: u64 = 1 << 30;
const PROCESSES: usize = 128;
const THREADS: usize = 2048;
const HEADROOM: usize = 4;
/// Files are measured only once a disk has lost this much room, to any writer.
const MEASURE_EVERY_BYTES: u64 = 64 << 20;
/// Unmutated code is counted at least once in this many starts, so that its peak is known.
const COUNT_EVERY_STARTS: usize = 16;

#[derive(Clone, Copy, Default, PartialEq)]
struct Use {
    bytes: u64,
    processes: usize,
    threads: usize,
}

pub(super) struct Limits {
    own: Vec<PathBuf>,
    began: SystemTime,
    peak: Use,
    told: Use,
    /// By folder, the most room that its disk has had since files were last measured.
    room: HashMap<PathBuf, u64>,
    uncounted_starts: usize,
    excess: Option<String>,
}

impl Limits {
    pub fn new(own: Vec<PathBuf>) -> Self {
        let (began, peak) = (SystemTime::now(), Use::default());
        Self { own, began, peak, told: peak, room: HashMap::new(), uncounted_starts: 0, excess: None }
    }

    pub fn allow_for(&mut self, bytes: u64, processes: usize, threads: usize) {
        let Use { bytes: a, processes: b, threads: c } = self.peak;
        self.peak = Use { bytes: a.max(bytes), processes: b.max(processes), threads: c.max(threads) };
    }

    /// An entry for the journal, if the peak has risen.
    pub fn take_peak(&mut self) -> Option<Entry> {
        let Use { bytes, processes, threads } = self.peak;
        (std::mem::replace(&mut self.told, self.peak) != self.peak).then_some(Entry::Peak {
            bytes,
            processes,
            threads,
        })
    }

    /// Whether one more process or thread may start before they are counted again.
    pub fn admits_another(&mut self) -> bool {
        self.uncounted_starts += 1;
        self.excess.is_none() && self.uncounted_starts < COUNT_EVERY_STARTS
    }

    /// What the command has done too much of. Unless limits are `enforced`, its use raises them instead.
    pub fn measure(&mut self, counts_processes: bool, rights: &Rights, enforced: bool) -> Option<String> {
        let (mut now, mut free) = (Use::default(), u64::MAX);
        if counts_processes && self.excess.is_none() {
            let all = descendants(std::process::id());
            (now.processes, now.threads) = (all.len(), all.into_iter().map(os::thread_count).sum());
            self.uncounted_starts = 0;
        }
        if let Some(room) = self.room_if_shrunk(rights) {
            (now.bytes, free) = (self.bytes_written(rights), room);
        }
        let most_bytes = BYTES + HEADROOM as u64 * self.peak.bytes;
        let most_processes = PROCESSES + HEADROOM * self.peak.processes;
        let most_threads = THREADS + HEADROOM * self.peak.threads;
        let excess = match () {
            () if !enforced => {
                self.allow_for(now.bytes, now.processes, now.threads);
                return None;
            }
            () if now.bytes > most_bytes => format!("write more than {} MiB", most_bytes >> 20),
            () if now.bytes.saturating_sub(self.peak.bytes) > free => "fill half of the free disk".into(),
            () if now.processes > most_processes => format!("run more than {most_processes} processes"),
            () if now.threads > most_threads => format!("run more than {most_threads} threads"),
            () => return self.excess.clone(),
        };
        Some(self.excess.get_or_insert(excess).clone())
    }

    /// The least room on a disk that has lost much.
    fn room_if_shrunk(&mut self, rights: &Rights) -> Option<u64> {
        let granted = rights.0.iter().filter_map(|right| match right {
            Right::AddTo(path) | Right::Append(path) | Right::Write(path) => Some(PathBuf::from(path)),
            _ => None,
        });
        let places = self.own.iter().cloned().chain([SHARED_MEMORY.into()]).chain(granted);
        let shrunk = places.filter_map(|place| {
            let now = os::free_bytes(&place)?;
            let most = self.room.entry(place).or_default();
            let has_shrunk = now + MEASURE_EVERY_BYTES.min(now / 8) < *most;
            *most = if has_shrunk { now } else { now.max(*most) };
            has_shrunk.then_some(now)
        });
        shrunk.min()
    }

    fn bytes_written(&self, rights: &Rights) -> u64 {
        let made =
            rights.0.iter().filter_map(|it| if let Right::Own(path) = it { Some(path.into()) } else { None });
        let walks =
            self.own.iter().cloned().chain(made).flat_map(|it| WalkDir::new(it).follow_root_links(false));
        let named = walks.flatten().flat_map(|entry| entry.metadata());
        let open = descendants(std::process::id()).into_iter().flat_map(os::files_being_written);
        let is_new = |it: &Metadata| it.modified().is_ok_and(|time| time >= self.began);
        os::bytes_on_disk(named.chain(open).filter(is_new))
    }
}
