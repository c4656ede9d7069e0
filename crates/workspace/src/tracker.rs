//! Notices what processes do to a workspace's files, and undoes it: back to a checkpoint, or to the start.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use system::{FolderWatch, tree};
use walkdir::WalkDir;

/// What a path holds, as far as its metadata tells.
#[derive(Clone, Debug, PartialEq)]
enum Look {
    Folder(fs::Permissions),
    File(u64, Option<SystemTime>, fs::Permissions),
}

impl Look {
    fn at(path: &Path) -> Option<Self> {
        let it = fs::symlink_metadata(path).ok()?;
        Some(if it.is_dir() {
            Self::Folder(it.permissions())
        } else {
            Self::File(it.len(), it.modified().ok(), it.permissions())
        })
    }
}

#[derive(Clone)]
struct Expected {
    look: Look,
    /// Where a file can be had again. A socket or a pipe can't.
    source: Option<PathBuf>,
}

type Changes = HashMap<PathBuf, Option<Expected>>;

pub(crate) struct Tracker {
    tops: [PathBuf; 2],
    /// Lies under a top, and is not the tests' doing.
    exempt: PathBuf,
    /// Holds a copy of each file that has no other source.
    saved: PathBuf,
    saved_count: usize,
    expected: BTreeMap<PathBuf, Expected>,
    /// What was expected at the start of this level, where a checkpoint has changed that; and at the outer levels'.
    at_start: Changes,
    outer_levels: Vec<Changes>,
    watch: Option<FolderWatch>,
    unhandled: BTreeSet<PathBuf>,
}

fn walk(top: &Path) -> impl Iterator<Item = walkdir::DirEntry> {
    WalkDir::new(top).follow_root_links(false).into_iter().flatten()
}

impl Tracker {
    /// `source` says where a file was copied from, if it is a plain copy.
    pub fn new(
        tops: [PathBuf; 2],
        exempt: PathBuf,
        saved: PathBuf,
        source: impl Fn(&Path) -> Option<PathBuf>,
    ) -> io::Result<Self> {
        let (expected, at_start, unhandled) = Default::default();
        let mut tracker = Self {
            tops,
            exempt,
            saved,
            saved_count: 0,
            expected,
            at_start,
            outer_levels: Vec::new(),
            watch: FolderWatch::new(),
            unhandled,
        };
        for top in tracker.tops.clone() {
            tracker.adopt(&top, &source)?;
        }
        tracker.at_start.clear();
        Ok(tracker)
    }

    fn below(&self, path: &Path) -> Vec<PathBuf> {
        self.expected
            .range(path.to_owned()..)
            .map(|(it, _)| it)
            .take_while(|it| it.starts_with(path))
            .cloned()
            .collect()
    }

    fn cover(&mut self, path: &Path) {
        self.watch.take_if(|watch| tree::is_folder(path) && !watch.cover(path));
    }

    /// From now on, expects what is at and under a path.
    fn adopt(&mut self, path: &Path, source: &dyn Fn(&Path) -> Option<PathBuf>) -> io::Result<()> {
        let mut gone: BTreeSet<PathBuf> = self.below(path).into_iter().collect();
        for entry in walk(path) {
            let (Some(look), it) = (Look::at(entry.path()), entry.path()) else { continue };
            gone.remove(it);
            if it == self.exempt || (it != path && self.expected.get(it).is_some_and(|old| old.look == look))
            {
                continue;
            }
            let mut source = source(it);
            if source.is_none() && (entry.file_type().is_file() || entry.file_type().is_symlink()) {
                self.saved_count += 1;
                let copy = self.saved.join(self.saved_count.to_string());
                source = tree::copy_entry(it, &copy).ok().map(|()| copy);
            }
            let old = self.expected.insert(it.to_owned(), Expected { look, source });
            self.at_start.entry(it.to_owned()).or_insert(old);
        }
        for path in gone {
            let old = self.expected.remove(&path);
            self.at_start.entry(path).or_insert(old);
        }
        self.cover(path);
        Ok(())
    }

    fn notice(&mut self) {
        let noticed = self.watch.as_mut().map(FolderWatch::take_changes);
        match noticed.filter(|paths| paths.iter().all(|it| it.is_absolute())) {
            Some(paths) => self.unhandled.extend(paths.iter().map(|it| it.components().collect::<PathBuf>())),
            None => {
                let present = self.tops.iter().flat_map(|top| walk(top)).map(walkdir::DirEntry::into_path);
                let differs =
                    |path: &PathBuf| Look::at(path).as_ref() != self.expected.get(path).map(|it| &it.look);
                self.unhandled.extend(present.chain(self.expected.keys().cloned()).filter(differs));
            }
        }
    }

    /// The changed paths. One behind a link, or behind anything else that is no folder, stands for that thing.
    fn take_changes(&mut self) -> BTreeSet<PathBuf> {
        self.notice();
        let changes = std::mem::take(&mut self.unhandled).into_iter().filter(|it| *it != self.exempt);
        let reachable = changes.filter_map(|path| {
            let top = self.tops.iter().find(|top| path.starts_with(top))?;
            Some(tree::obstacle(top, &path).map_or(path.clone(), Path::to_owned))
        });
        reachable.collect()
    }

    /// Replaces a file's contents. This does not count as a change.
    pub fn write(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.notice();
        tree::clear_way(&self.tops[0], path)?;
        tree::write(path, bytes)?;
        if let Some((expected, look)) = self.expected.get_mut(path).zip(Look::at(path)) {
            expected.look = look;
            self.notice();
            self.unhandled.remove(path);
        }
        Ok(())
    }

    /// What has changed so far is kept until [`Self::reset`].
    pub fn checkpoint(&mut self) -> io::Result<()> {
        self.take_changes().iter().try_for_each(|path| self.adopt(path, &|_| None))
    }

    /// Undoes the changes since the checkpoint, and gives their paths.
    pub fn restore(&mut self) -> io::Result<BTreeSet<PathBuf>> {
        let changes = self.take_changes();
        for path in &changes {
            // Putting back an earlier path may have put a link in the way of this one.
            if self.tops.iter().all(|top| tree::obstacle(top, path).is_none()) {
                self.restore_one(path)?;
            }
        }
        if !changes.is_empty() {
            self.watch.iter_mut().for_each(|watch| drop(watch.take_changes()));
        }
        Ok(changes)
    }

    /// What has changed so far is kept, and later checkpoints last only until [`Self::ascend`].
    pub fn descend(&mut self) -> io::Result<()> {
        self.checkpoint()?;
        self.outer_levels.push(std::mem::take(&mut self.at_start));
        Ok(())
    }

    pub fn reset(&mut self) -> io::Result<()> {
        (0..=self.outer_levels.len()).try_for_each(|_| self.ascend().map(drop))
    }

    /// Undoes the changes since the last [`Self::descend`], or else since the start, and gives their paths.
    pub fn ascend(&mut self) -> io::Result<BTreeSet<PathBuf>> {
        for (path, old) in std::mem::replace(&mut self.at_start, self.outer_levels.pop().unwrap_or_default())
        {
            let new = match old {
                Some(old) => self.expected.insert(path.clone(), old),
                None => self.expected.remove(&path),
            };
            new.and_then(|it| it.source)
                .filter(|it| it.starts_with(&self.saved))
                .map_or(Ok(()), |it| tree::remove(&it))?;
            self.unhandled.insert(path);
        }
        self.restore()
    }

    /// Folders and files that can stay do, since a waiting process may have them open.
    fn restore_one(&mut self, path: &Path) -> io::Result<()> {
        let mut present = WalkDir::new(path).follow_root_links(false).into_iter();
        while let Some(entry) = present.next() {
            let Ok(entry) = entry else { continue };
            let is_folder = entry.file_type().is_dir();
            match self.expected.get(entry.path()).map(|it| &it.look) {
                Some(Look::Folder(_)) if is_folder => {}
                Some(Look::File(..)) if !is_folder => {}
                _ if entry.path() == self.exempt => {}
                // Its path is too long to have been seen. It goes when a folder above it does.
                _ if Look::at(entry.path()).is_none() => {}
                _ => {
                    is_folder.then(|| present.skip_current_dir());
                    tree::remove(entry.path())?;
                }
            }
        }
        for it in self.below(path) {
            let (now, Some(expected)) = (Look::at(&it), self.expected.get_mut(&it)) else { continue };
            match (&expected.look, &expected.source) {
                (Look::Folder(permissions), _) if now.as_ref() != Some(&expected.look) => {
                    now.map_or_else(|| fs::create_dir_all(&it), |_| Ok(()))?;
                    fs::set_permissions(&it, permissions.clone())?;
                }
                (Look::File(..), Some(source)) if it == path || now.as_ref() != Some(&expected.look) => {
                    tree::copy_entry(source, &it)?;
                    expected.look = Look::at(&it).unwrap_or(expected.look.clone());
                }
                _ => {}
            }
        }
        self.cover(path);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(top: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let read = |path: &Path| {
            fs::read_link(path).map(|it| it.into_os_string().into_encoded_bytes()).or_else(|_| fs::read(path))
        };
        walk(top).map(|it| (it.path().to_owned(), read(it.path()).ok())).collect()
    }

    /// Like a careless test, but one that never writes through a link itself.
    fn meddle(chance: &mut fastrand::Rng, top: &Path, outside: &Path) {
        for _ in 0..chance.usize(..6) {
            let path =
                top.join(PathBuf::from_iter((0..chance.usize(1..4)).map(|_| ["a", "b"][chance.usize(..2)])));
            tree::clear_way(top, &path).unwrap();
            let _ = match chance.u8(..5) {
                0 => tree::remove(&path),
                1 => tree::remove(&path).and_then(|()| system::symlink(outside, &path)),
                2 => fs::create_dir(&path),
                _ => tree::write(&path, [chance.u8(..)]),
            };
        }
    }

    #[test]
    fn any_changes_are_undone_and_nothing_behind_a_link_is_touched() {
        for seed in 0..200 {
            let (mut chance, scratch) = (fastrand::Rng::with_seed(seed), tempfile::tempdir().unwrap());
            let [top, other, outside, saved] =
                ["top", "other", "outside", "saved"].map(|it| scratch.path().join(it));
            [&top, &other, &outside.join("a")].iter().for_each(|it| fs::create_dir_all(it).unwrap());
            ["b", "a/a", "a/b"].iter().for_each(|it| fs::write(outside.join(it), "kept").unwrap());
            meddle(&mut chance, &top, &outside);
            let (start, theirs) = (contents(&top), contents(&outside));
            let mut tracker = Tracker::new([top.clone(), other], PathBuf::new(), saved, |_| None).unwrap();
            for _ in 0..3 {
                meddle(&mut chance, &top, &outside);
                tracker.checkpoint().unwrap();
                let kept = contents(&top);
                meddle(&mut chance, &top, &outside);
                tracker.restore().unwrap();
                assert_eq!(contents(&top), kept, "seed {seed}");
                tracker.descend().unwrap();
                meddle(&mut chance, &top, &outside);
                tracker.checkpoint().unwrap();
                if chance.bool() {
                    tracker.ascend().unwrap();
                    assert_eq!(contents(&top), kept, "seed {seed}");
                }
            }
            tracker.reset().unwrap();
            assert_eq!((contents(&top), contents(&outside)), (start, theirs), "seed {seed}");
        }
    }
}
