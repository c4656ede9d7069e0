//! Rules on changes to files, and notes what is read.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Guard, Ruled};
use crate::fence::call::Ruling;
use crate::fence::journal::Entry;
use crate::fence::rights::{HARMLESS_DEVICES, Right, SHARED_MEMORY, name};
use crate::fence::undo::Undo;
use crate::fence::{Mode, Obstacle, Use, stamp};
use crate::os::{O_DIRECTORY, O_NOFOLLOW, can_write, resolve};
use crate::tree;

/// Their files describe the machine as it is now, and hold nobody's data.
const SYSTEM_FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];

impl Guard {
    pub(super) fn open(&mut self, process: u32, path: &Path, flags: i32) -> Ruled {
        let has = |flag: i32| flag != 0 && flags & flag == flag;
        self.pry(path)?;
        if !has(libc::O_WRONLY) {
            self.log(Use::Open, process, path);
        }
        if flags & (libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC) == 0 {
            self.note_read(process, path, true);
            return Ok(());
        }
        let must_be_new = has(libc::O_CREAT | libc::O_EXCL);
        let path = self.target(process, path, !must_be_new && !has(O_NOFOLLOW))?;
        if self.is_own(&path) || is_harmless_device(&path) || path.starts_with(format!("/proc/{process}")) {
            return Ok(());
        }
        match fs::symlink_metadata(&path) {
            Err(_) if has(libc::O_CREAT) => self.make(&path),
            // With this flag and the right to write, it asks for a file that has no name.
            Ok(it) if it.is_dir() && has(O_DIRECTORY) && can_write(&path) => {
                self.need(Right::AddTo(name(&path)), "write in", &path)
            }
            Ok(it) if !it.is_dir() && !it.is_symlink() && !must_be_new && can_write(&path) => {
                if has(libc::O_APPEND) && !has(libc::O_TRUNC) {
                    self.need(Right::Append(name(&path)), "write", &path)?;
                    self.keep(&path, Undo::save_length)?;
                } else {
                    self.write(&path)?;
                }
                self.undo.iter_mut().for_each(|it| it.expect_writer(&path));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// An open file can be cut short whatever it was opened for.
    pub(super) fn truncate(&mut self, process: u32, path: &Path) -> Ruled {
        match self.target(process, path, true)? {
            path if !self.is_own(&path) && path.is_file() && can_write(&path) => self.write(&path),
            _ => Ok(()),
        }
    }

    fn write(&mut self, path: &Path) -> Ruled {
        self.need(Right::Write(name(path)), "write", path)?;
        self.keep(path, Undo::save)
    }

    pub(super) fn make(&mut self, path: &Path) -> Ruled {
        let folder = path.parent().ok_or(Ruling::Allow)?;
        if self.is_own(path) || fs::symlink_metadata(path).is_ok() || !can_write(folder) {
            return Ok(());
        }
        self.need(Right::AddTo(name(folder)), "create", path)?;
        self.grant(Right::Own(name(path)));
        self.keep(path, Undo::save)
    }

    /// `as_folder` says what the call takes it for; none for a move, which takes anything, and all under it.
    pub(super) fn remove(&mut self, path: &Path, as_folder: Option<bool>) -> Ruled {
        let Some((folder, there)) = path.parent().zip(fs::symlink_metadata(path).ok()) else { return Ok(()) };
        let is_full = || fs::read_dir(path).is_ok_and(|mut it| it.next().is_some());
        let fails = |is_folder: bool| is_folder != there.is_dir() || (is_folder && is_full());
        if self.is_own(path) || !can_write(folder) || as_folder.is_some_and(fails) {
            return Ok(());
        }
        self.need(Right::Own(name(path)), "remove", path)?;
        if self.fence.mode == Mode::Learn {
            self.grant(Right::AddTo(name(folder)));
        }
        let mut entries = WalkDir::new(path).follow_root_links(false).into_iter().flatten();
        entries.try_for_each(|it| self.keep(it.path(), Undo::save))
    }

    pub(super) fn rename(&mut self, from: &Path, to: &Path) -> Ruled {
        let is_folder = fs::symlink_metadata(from).map_err(|_| Ruling::Allow)?.is_dir();
        self.remove(to, Some(is_folder))?;
        self.remove(from, None)?;
        self.make(to)
    }

    pub(super) fn link(&mut self, from: &Path, to: &Path) -> Ruled {
        // A second name would be a way in. Programs copy instead when they get this answer.
        if self.fence.mode != Mode::Watch && from.exists() && !self.may(&Right::Own(name(from)), from) {
            return Err(Ruling::Answer(libc::EXDEV));
        }
        self.keep(from, Undo::save)?;
        self.make(to)
    }

    pub(super) fn describe(&mut self, path: &Path, only_times: bool) -> Ruled {
        if fs::symlink_metadata(path).is_err() || is_harmless_device(path) {
            return Ok(());
        }
        // git touches each borrowed object that it would have written, and writes its own if it can't.
        if only_times && self.is_protected(path) {
            return Err(Ruling::Answer(libc::EACCES));
        }
        self.need(Right::Describe(name(path)), "change the attributes of", path)?;
        if only_times { Ok(()) } else { self.keep(path, Undo::save) }
    }

    /// The real path that a change would go to. A file that the copy has only borrowed becomes its own first.
    pub(super) fn target(&mut self, process: u32, path: &Path, follows: bool) -> Result<PathBuf, Ruling> {
        let named = resolve(process, path, false).ok_or(Ruling::Allow)?;
        if !follows || !named.is_symlink() {
            return Ok(named);
        }
        let real = resolve(process, &named, true).ok_or(Ruling::Allow)?;
        let Some([copy, project]) = &self.fence.borrows else { return Ok(real) };
        if !(real.is_file() && named.strip_prefix(copy).is_ok_and(|it| project.join(it) == real)) {
            return Ok(real);
        }
        match tree::copy_entry(&real, &named) {
            Ok(()) => Ok(named),
            Err(error) => Err(self.give_up(Obstacle {
                cause: format!("The tests change {}, which could not be copied: {error}.", real.display()),
                entry: name(&real),
            })),
        }
    }

    /// Has what a path holds put back in the end.
    fn keep(&mut self, path: &Path, save: fn(&mut Undo, &Path) -> std::io::Result<()>) -> Ruled {
        let holds_nothing_dear = self.is_own(path)
            || SYSTEM_FOLDERS.iter().any(|it| path.starts_with(it) && !path.starts_with(SHARED_MEMORY))
            || path.parent() == Some(Path::new(SHARED_MEMORY))
            || self.fence.disposable.covers(&name(path));
        let Some(undo) = self.undo.as_mut().filter(|_| !holds_nothing_dear) else { return Ok(()) };
        save(undo, path).map_err(|error| {
            self.give_up(Obstacle {
                cause: format!(
                    "The tests may change {}, which could not be put back: {error}.",
                    path.display()
                ),
                entry: name(path),
            })
        })
    }

    pub(super) fn note_read(&mut self, process: u32, path: &Path, is_opened: bool) {
        let path = source_of_bytecode(path).unwrap_or_else(|| path.to_owned());
        if !self.reads.insert((path.clone(), is_opened)) {
            return;
        }
        // A link elsewhere stays in the path, so that a new target is a change.
        let may_lead_out = self.is_own(&path) || path.starts_with("/proc");
        let Some(path) = (if may_lead_out { resolve(process, &path, true) } else { Some(path) }) else {
            return;
        };
        if !self.is_own(&path) && !SYSTEM_FOLDERS.iter().any(|it| path.starts_with(it)) {
            self.journal.add(&Entry::Read {
                stamp: stamp(&path, is_opened),
                path: name(&path),
                is_listed: is_opened,
            });
        }
    }
}

fn is_harmless_device(path: &Path) -> bool {
    HARMLESS_DEVICES.iter().any(|it| path.starts_with(it))
}

/// Python reads a module's bytecode in place of its source, having only asked for the source's time.
fn source_of_bytecode(path: &Path) -> Option<PathBuf> {
    let cache = path.parent().filter(|it| it.ends_with("__pycache__"))?;
    Some(cache.with_file_name(path.file_prefix()?).with_extension("py"))
}
