use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::SystemTime;

use model::{Context, Result};
use serde_json::json;
use system::{FolderWatch, tree};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::{Layout, Origin, overlay};

/// What tools leave beside the tests, and no test reads.
const LITTER: [&str; 5] = ["__pycache__", ".pytest_cache", ".hypothesis", ".benchmarks", ".coverage"];

/// What a path in the copy should hold, as far as its metadata tells.
#[derive(Clone, Debug, PartialEq)]
enum Expected {
    Folder(fs::Permissions),
    File(u64, Option<SystemTime>, fs::Permissions),
}

impl Expected {
    fn at(path: &Path) -> Option<Self> {
        let it = fs::symlink_metadata(path).ok()?;
        Some(if it.is_dir() {
            Self::Folder(it.permissions())
        } else {
            Self::File(it.len(), it.modified().ok(), it.permissions())
        })
    }
}

pub(crate) struct Workspace<'a> {
    pub origin: &'a Origin,
    layout: Arc<Layout>,
    pub folder: PathBuf,
    pub copy: PathBuf,
    /// Short and outside the project, as tests expect of one: a socket's path has a limit.
    temporary: TempDir,
    expected: BTreeMap<PathBuf, Expected>,
    watch: Option<FolderWatch>,
    switch: File,
}

impl<'a> Workspace<'a> {
    pub fn create(name: &str, origin: &'a Origin, layout: Arc<Layout>, switch_bytes: usize) -> Result<Self> {
        let folder = origin.state.join("work").join(name);
        Self::make(folder.clone(), origin, layout, switch_bytes)
            .cannot(format!("copy the project to {}", folder.display()))
    }

    fn make(
        folder: PathBuf,
        origin: &'a Origin,
        layout: Arc<Layout>,
        switch_bytes: usize,
    ) -> io::Result<Self> {
        tree::remove(&folder)?;
        let copy = folder.join("copy").join(origin.root.file_name().unwrap_or("project".as_ref()));
        let site = folder.join("site");
        let temporary = tempfile::Builder::new().prefix("mutascope-").tempdir()?;
        let folders = origin.tree.folders.iter().map(|it| copy.join(it));
        [copy.clone(), site.clone(), temporary.path().join("tmp")]
            .into_iter()
            .chain(folders)
            .try_for_each(fs::create_dir_all)?;
        let switch =
            File::options().create_new(true).read(true).write(true).open(folder.join(native::SWITCH_FILE))?;
        switch.set_len(switch_bytes.max(1) as u64)?;
        let watch = FolderWatch::new();
        let mut workspace = Self {
            origin,
            layout: layout.clone(),
            folder,
            copy,
            temporary,
            expected: BTreeMap::new(),
            watch,
            switch,
        };
        layout.files.keys().try_for_each(|file| workspace.copy_file(file))?;
        layout.site_files.iter().try_for_each(|(file, from)| tree::copy_entry(from, &site.join(file)))?;
        layout
            .aliases
            .iter()
            .try_for_each(|(name, home)| system::symlink(workspace.copy.join(home), site.join(name)))?;
        tree::borrow_git_history(&origin.root, &workspace.copy)?;
        fs::write(workspace.progress_file(), [0; 8])?;
        fs::write(workspace.folder.join("left-out.json"), "[]")?;
        overlay::create(&workspace.folder.join("venv"), &origin.interpreter, &workspace.lane_settings())?;
        for top in workspace.watched_folders() {
            workspace.expect_all_under(&top);
        }
        Ok(workspace)
    }

    fn lane_settings(&self) -> serde_json::Value {
        let site = self.folder.join("site");
        let roots = self.layout.import_roots.iter().map(|it| self.copy.join(it).components().collect());
        let roots: Vec<PathBuf> = roots.chain([site.clone()]).collect();
        json!({
            "root": self.origin.root,
            "not_copied": self.origin.tree.not_copied,
            "copy": self.copy,
            "site": site,
            "temporary": self.temporary.path(),
            "import_roots": roots,
            "site_folders": self.origin.interpreter.site_folders,
            "switch_variable": native::SWITCH_VARIABLE,
            "switch": self.folder.join(native::SWITCH_FILE),
            "progress": self.progress_file(),
            "watches": self.watches_file(),
            "left_out": self.folder.join("left-out.json"),
        })
    }

    fn watched_folders(&self) -> [PathBuf; 2] {
        [self.folder.join("copy"), self.temporary.path().join("tmp")]
    }

    fn copy_file(&self, file: &str) -> io::Result<()> {
        match self.layout.files.get(file) {
            Some(from) if *from != self.origin.root.join(file) => {
                tree::copy_entry(from, &self.copy.join(file))
            }
            _ => tree::copy_project_file(&self.origin.root, &self.copy, file),
        }
    }

    fn expect_all_under(&mut self, top: &Path) {
        for entry in WalkDir::new(top).follow_root_links(false).into_iter().flatten() {
            self.expected.extend(Expected::at(entry.path()).map(|it| (entry.into_path(), it)));
        }
        self.watch.take_if(|watch| top.is_dir() && !watch.cover(top));
    }

    /// Whether a path ends with the workspace.
    pub fn owns(&self, path: &Path) -> bool {
        path.starts_with(&self.folder) || path.starts_with(self.temporary.path())
    }

    /// The part of a path that is the same in every lane.
    pub fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.folder).or(path.strip_prefix(self.temporary.path())).unwrap_or(path)
    }

    pub fn progress_file(&self) -> PathBuf {
        self.folder.join("progress")
    }

    /// The worker has the file mapped, so it is overwritten and never truncated.
    pub fn clear_progress(&self) -> Result<()> {
        let file = File::options().write(true).open(self.progress_file());
        file.and_then(|mut file| file.write_all(&[0; 8])).cannot("write in .mutascope")
    }

    /// While this file exists, every interpreter of the lane has the probes' names.
    pub fn watches_file(&self) -> PathBuf {
        self.folder.join("watches.json")
    }

    pub fn log(&self) -> PathBuf {
        self.folder.join("log")
    }

    pub fn leave_out<'t>(&self, ids: impl IntoIterator<Item = &'t String>) -> Result<()> {
        fs::write(self.folder.join("left-out.json"), json!(Vec::from_iter(ids)).to_string())
            .cannot("write in .mutascope")
    }

    pub fn python(&self) -> Command {
        self.inside(Command::new(self.folder.join("venv/bin/python")))
    }

    /// Makes a command run in the copy, with the lane's environment active.
    pub fn inside(&self, mut command: Command) -> Command {
        let environment = self.folder.join("venv");
        let mut path = environment.join("bin").into_os_string();
        path.extend([":".into(), std::env::var_os("PATH").unwrap_or_default()]);
        command
            .current_dir(&self.copy)
            .env("PWD", &self.copy)
            .env("PATH", path)
            .env("VIRTUAL_ENV", environment);
        command.env("TMPDIR", self.temporary.path().join("tmp")).env("PYTHONDONTWRITEBYTECODE", "1");
        command
    }

    /// Runs a shell command in the copy, and puts back what it changes.
    pub fn run_and_restore(&mut self, line: &str) -> Result<system::Finished> {
        let finished = system::run(&self.inside(system::shell(line)), &self.log())?;
        let changes = self.take_changes();
        self.restore(&changes).map(|()| finished)
    }

    /// The user's arguments, with those that keep pytest from looking above the copy, into the original.
    pub fn pytest_arguments(&self, users: &[String]) -> Vec<String> {
        let (root, copy) = (self.origin.root.to_string_lossy(), self.copy.to_string_lossy());
        let base = self.temporary.path().join("pytest");
        let ours = [
            format!("--rootdir={copy}"),
            format!("--confcutdir={copy}"),
            format!("--basetemp={}", base.display()),
        ];
        ours.into_iter().chain(users.iter().map(|argument| argument.replace(&*root, &copy))).collect()
    }

    /// Replaces a file's contents until it is restored. This does not count as a change.
    pub fn write(&mut self, file: &str, bytes: &[u8]) -> Result<()> {
        let path = self.copy.join(file);
        fs::write(&path, bytes).cannot(format!("write {}", path.display()))?;
        self.expected.extend(Expected::at(&path).map(|it| (path, it)));
        Ok(())
    }

    /// The paths that have come to differ from what they should hold since the last call.
    pub fn take_changes(&mut self) -> BTreeSet<PathBuf> {
        let noticed = self.watch.as_mut().map(FolderWatch::take_changes);
        let suspects: BTreeSet<PathBuf> =
            match noticed.filter(|paths| paths.iter().all(|it| it.is_absolute())) {
                Some(paths) => paths.iter().map(|it| it.components().collect()).collect(),
                None => {
                    let present = self.watched_folders().into_iter().flat_map(WalkDir::new).flatten();
                    present.map(walkdir::DirEntry::into_path).chain(self.expected.keys().cloned()).collect()
                }
            };
        let changes: BTreeSet<PathBuf> = suspects
            .into_iter()
            .filter(|path| Expected::at(path).as_ref() != self.expected.get(path))
            .collect();
        for folder in changes.iter().filter(|path| path.is_dir()) {
            self.watch.take_if(|watch| !watch.cover(folder));
        }
        changes
    }

    /// Whether another test could find any of these changes. `tempfile`'s names are random, so it can't find those.
    pub fn could_be_read_later(&self, changes: &BTreeSet<PathBuf>) -> bool {
        let temporary = self.temporary.path().join("tmp");
        changes.iter().any(|path| {
            let is_random =
                path.strip_prefix(&temporary).is_ok_and(|it| it.to_string_lossy().starts_with("tmp"));
            !is_random && !path.iter().any(|part| LITTER.iter().any(|name| part == *name))
        })
    }

    /// The end of some output, with the copy's paths turned back into the project's.
    pub fn as_the_user_knows_it(&self, output: &str) -> String {
        let lines: Vec<&str> = output.trim_end().lines().collect();
        let end = lines[lines.len().saturating_sub(40)..].join("\n");
        end.replace(&*self.copy.to_string_lossy(), &self.origin.root.to_string_lossy())
    }

    /// Puts back what the copy first had at these paths.
    pub fn restore<'p>(&mut self, paths: impl IntoIterator<Item = &'p PathBuf>) -> Result<()> {
        paths
            .into_iter()
            .try_for_each(|path| self.restore_one(path).cannot(format!("restore {}", path.display())))
    }

    fn restore_one(&mut self, path: &Path) -> io::Result<()> {
        tree::remove(path)?;
        let below = self.expected.range(path.to_owned()..).take_while(|(it, _)| it.starts_with(path));
        let mut lost_history = false;
        for (it, expected) in below {
            let file = it.strip_prefix(&self.copy).ok().and_then(Path::to_str).unwrap_or_default();
            match expected {
                Expected::Folder(_) => fs::create_dir_all(it)?,
                Expected::File(..) if self.layout.files.contains_key(file) => self.copy_file(file)?,
                Expected::File(..) => lost_history = true,
            }
        }
        if lost_history {
            tree::borrow_git_history(&self.origin.root, &self.copy)?;
            self.expect_all_under(&self.copy.join(".git"));
        }
        self.expect_all_under(path);
        Ok(())
    }

    pub fn set_switch(&mut self, at: u32, value: u8) -> Result<()> {
        self.switch
            .seek(SeekFrom::Start(at.into()))
            .and_then(|_| self.switch.write_all(&[value]))
            .cannot("switch a mutant")
    }

    /// The slots of the switch file that are set, which are then cleared.
    pub fn take_hits(&mut self) -> Result<Vec<u32>> {
        let mut bytes = Vec::new();
        self.switch.rewind().and_then(|()| self.switch.read_to_end(&mut bytes)).cannot("read the trace")?;
        let words = bytes.chunks(64).enumerate().filter(|(_, word)| **word != [0; 64][..word.len()]);
        let hits: Vec<u32> = words
            .flat_map(|(index, word)| {
                (0..word.len()).filter(|&at| word[at] != 0).map(move |at| (index * 64 + at) as u32)
            })
            .collect();
        if let (Some(&first), Some(&last)) = (hits.first(), hits.last()) {
            let zeros = vec![0; (last - first + 1) as usize];
            self.switch
                .seek(SeekFrom::Start(first.into()))
                .and_then(|_| self.switch.write_all(&zeros))
                .cannot("clear the trace")?;
        }
        Ok(hits)
    }
}

impl Drop for Workspace<'_> {
    fn drop(&mut self) {
        let _ = tree::remove(self.temporary.path());
        let _ = tree::remove(&self.folder);
    }
}
