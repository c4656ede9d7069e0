use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use model::{Context, Result};
use serde_json::json;
use servers::Relay;
use system::fence::{Accesses, Fence, Mode, Outside};
use system::{Base, FarEnd, Finished, Process, RealPath, Scratch, tree};

use crate::tracker::Tracker;
use crate::{Layout, Origin, Progress, SwitchFile, overlay, room};

const TEMPORARY_VARIABLES: &[&str] = if cfg!(windows) { &["TMPDIR", "TEMP", "TMP"] } else { &["TMPDIR"] };
const FORK_OBSTACLE_FILE: &str = "fork-obstacle";
// These names are short, since they lengthen every path that a test sees.
const COPY_FOLDER: &str = "in";
const TEMPORARY_FOLDER: &str = "t";
const CHILDREN_NOTES_FILE: &str = "children-notes";
const LEFT_OUT_FILE: &str = "left-out.json";

pub struct Workspace<'a> {
    pub origin: &'a Origin,
    pub layout: Arc<Layout>,
    /// Holds the copy, its environment and scratch files; with the temporary folder, all that is its own.
    pub folder: PathBuf,
    pub copy: PathBuf,
    /// The copy, with what lies above it.
    pub base: Base,
    /// For its processes, beside those that they inherit.
    pub variables: Vec<(&'static str, &'static str)>,
    pub switch: SwitchFile,
    pub progress: Progress,
    pub accesses: Accesses,
    /// Short and outside the project, as tests expect of one: a socket's path has a limit.
    temporary: PathBuf,
    /// What fenced processes must not be able to change.
    private: PathBuf,
    tracker: Tracker,
    stops: BufReader<File>,
    relay: Relay,
    outside: Outside,
    journal: PathBuf,
    /// Last, so that the folders outlive all that uses them.
    _scratches: [Scratch; 3],
}

/// Fills `copy` with the project's files.
fn fill(copy: &Base, origin: &Origin, layout: &Layout, environment: &Path) -> io::Result<()> {
    let project = &origin.tree.base;
    fs::create_dir_all(&copy.root)?;
    origin.tree.folders.iter().try_for_each(|it| fs::create_dir_all(copy.path(it)))?;
    for (file, from) in &layout.files {
        if *from == origin.root.join(file) {
            tree::copy_project_file(project, copy, file)?;
        } else {
            tree::clear_way(&copy.top, &copy.path(file))
                .and_then(|()| tree::copy_entry(from, &copy.path(file)))?;
        }
    }
    tree::link_to_project(project, copy, &layout.borrowed)?;
    tree::link_to_project(project, copy, &origin.tree.links)?;
    tree::link_to_project(project, copy, &origin.tree.links_for_tests)?;
    // A Makefile may name the project's environment by its path.
    if let Ok(prefix) = origin.interpreter.prefix.real()
        && origin.tree.not_copied.contains(&prefix)
        && let Some(place) = project.name(&prefix).map(|it| copy.path(&it)).filter(|it| !it.exists())
    {
        fs::create_dir_all(environment)?;
        system::symlink(environment, place)?;
    }
    system::git::give_own_repository(project, copy)
}

impl<'a> Workspace<'a> {
    pub fn create(name: &str, origin: &'a Origin, layout: Arc<Layout>, switch_bytes: usize) -> Result<Self> {
        room::require(&layout, &origin.places.copies)?;
        Self::make(name, true, origin, layout, switch_bytes)
            .cannot(format!("copy the project to {}", origin.places.copies.display()))
    }

    /// One with the project itself in place of a copy, for unmutated code. The fence refuses every change to it,
    /// so there is none where the fence can't see them all.
    pub fn in_the_project(&self, switch_bytes: usize) -> Result<Option<Self>> {
        let make = || Self::make("project", false, self.origin, self.layout.clone(), switch_bytes);
        self.origin.sees_reads().then(make).transpose().cannot("make a temporary folder")
    }

    fn make(
        name: &str,
        is_a_copy: bool,
        origin: &'a Origin,
        layout: Arc<Layout>,
        switch_bytes: usize,
    ) -> io::Result<Self> {
        let (project, places) = (&origin.tree.base, &origin.places);
        let scratches = [
            Scratch::new(&places.copies, true)?,
            Scratch::new(&places.copies, true)?,
            Scratch::new(&places.temporary, false)?,
        ];
        let [folder, private, temporary] = scratches.each_ref().map(|it| it.path().real());
        let (folder, private, temporary) = (folder?, private?, temporary?);
        let site = folder.join("site");
        [&site, &folder.join(COPY_FOLDER), &temporary.join(TEMPORARY_FOLDER)]
            .into_iter()
            .try_for_each(fs::create_dir)?;
        let mut base = project.clone();
        if is_a_copy {
            base = base.moved_to(
                folder.join(COPY_FOLDER).join(project.top.file_name().unwrap_or("project".as_ref())),
            );
            fill(&base, origin, &layout, &folder.join("venv"))?;
        }
        let copy = base.root.clone();
        layout.site_files.iter().try_for_each(|(file, from)| tree::copy_entry(from, &site.join(file)))?;
        layout
            .aliases
            .iter()
            .try_for_each(|(name, home)| system::symlink(copy.join(home), site.join(name)))?;
        let source = |path: &Path| {
            let from = layout.files.get(&base.name(path)?)?;
            (!path.is_symlink()).then(|| from.clone())
        };
        let tops = [folder.join(COPY_FOLDER), temporary.clone()];
        let tracker = Tracker::new(tops, temporary.join("fence"), private.join("saved"), source)?;
        let relay = Relay::start(origin.servers.clone(), private.join("stops"));
        let workspace = Self {
            outside: origin.outside(name, relay.name()),
            relay,
            switch: SwitchFile::create(&folder.join(native::SWITCH_FILE), switch_bytes)?,
            progress: Progress::create(&folder.join("progress"))?,
            accesses: Accesses::open(&private.join("accesses"))?,
            stops: BufReader::new(
                File::options().create(true).append(true).read(true).open(private.join("stops"))?,
            ),
            origin,
            layout,
            folder,
            copy,
            base,
            variables: Vec::new(),
            temporary,
            journal: if is_a_copy { origin.journal.clone() } else { private.join("journal") },
            _scratches: scratches,
            private,
            tracker,
        };
        fs::write(workspace.folder.join(LEFT_OUT_FILE), "[]")?;
        origin.bytecode.give_to(&workspace.folder)?;
        for (file, from) in &workspace.layout.prefix_files {
            tree::copy_entry(from, &workspace.folder.join("venv").join(file))?;
        }
        overlay::create(&workspace.folder.join("venv"), &origin.interpreter, &workspace.boot_settings())?;
        Ok(workspace)
    }

    fn boot_settings(&self) -> serde_json::Value {
        let site = self.folder.join("site");
        let roots = self.layout.import_roots.iter().map(|it| self.copy.join(it).components().collect());
        let roots: Vec<PathBuf> = roots.chain([site.clone()]).collect();
        json!({
            "top": self.origin.tree.base.top,
            "copy_top": self.base.top,
            "pytest_root": self.copy,
            "not_copied": self.origin.tree.not_copied,
            "folder": self.folder,
            "copy": self.copy,
            "site": site,
            "temporary": self.temporary,
            "import_roots": roots,
            "site_folders": self.origin.interpreter.site_folders,
            "switch_variable": native::SWITCH_VARIABLE,
            "switch": self.folder.join(native::SWITCH_FILE),
            "progress": self.folder.join("progress"),
            "children_notes": self.folder.join(CHILDREN_NOTES_FILE),
            "watches": self.watches_file(),
            "left_out": self.folder.join(LEFT_OUT_FILE),
            "fork_obstacle": self.folder.join(FORK_OBSTACLE_FILE),
            "trial_seconds": self.origin.trial.unwrap_or_default().as_secs_f64(),
            "system_proxies": self.origin.interpreter.system_proxies.as_deref().unwrap_or_default(),
            "last_tests": self.origin.last_tests,
            "chosen_tests": self.origin.chosen_tests,
            "fence": self.temporary.join("fence"),
        })
    }

    /// Spares later workspaces the compiles that its worker has made. No mutant may have run in it.
    pub fn share_bytecode(&self) -> Result<()> {
        let place = &self.origin.places.copies;
        self.origin.bytecode.take_from(&self.folder, place).cannot(format!("write in {}", place.display()))
    }

    /// Where the fence notes what its processes do outside it.
    pub fn journal(&self) -> &Path {
        &self.journal
    }

    /// What most often kept the suite from being forked in the last trace, such as "a socket is open".
    pub fn fork_obstacle(&self) -> Option<String> {
        fs::read_to_string(self.folder.join(FORK_OBSTACLE_FILE)).ok().filter(|it| !it.is_empty())
    }

    /// Whether a mutant has left the things that a process needs to start.
    pub fn is_intact(&self) -> bool {
        let files = [native::SWITCH_FILE, "progress", LEFT_OUT_FILE].map(|it| self.folder.join(it));
        files.iter().chain([&self.interpreter()]).all(|it| it.exists())
    }

    /// While this file exists, every interpreter of the workspace has the probes' names.
    pub fn watches_file(&self) -> PathBuf {
        self.folder.join("watches.json")
    }

    /// What the interpreters that tests have started have noted since the last call. They note nothing before the first.
    pub fn take_children_notes(&self) -> String {
        let file = self.folder.join(CHILDREN_NOTES_FILE);
        // It is asked after each test, and is nearly always empty.
        if fs::metadata(&file).is_ok_and(|it| it.len() == 0) {
            return String::new();
        }
        let notes = fs::read_to_string(&file);
        let _ = tree::write(&file, "");
        notes.unwrap_or_default()
    }

    pub fn log(&self) -> PathBuf {
        self.folder.join("log")
    }

    pub fn leave_out<'t>(&self, ids: impl IntoIterator<Item = &'t String>) -> Result<()> {
        tree::write(&self.folder.join(LEFT_OUT_FILE), json!(Vec::from_iter(ids)).to_string())
            .cannot("write in .mutascope")
    }

    fn interpreter(&self) -> PathBuf {
        system::python_in(&self.folder.join("venv"))
    }

    pub fn python(&self) -> Command {
        self.inside(Command::new(self.interpreter()))
    }

    /// `uv run` heeds no active environment, and would make and fill one in the copy.
    pub fn shell(&self, line: &str) -> Command {
        let mut command = self.inside(system::shell(line));
        command.env("UV_PROJECT_ENVIRONMENT", self.folder.join("venv")).env("UV_NO_SYNC", "1");
        command
    }

    /// Makes a command run in the copy, with the workspace's environment active.
    pub fn inside(&self, mut command: Command) -> Command {
        let environment = self.folder.join("venv");
        let mut path = environment.join(system::SCRIPTS).into_os_string();
        path.extend([
            if cfg!(windows) { ";" } else { ":" }.into(),
            std::env::var_os("PATH").unwrap_or_default(),
        ]);
        command
            .current_dir(&self.copy)
            .env("PWD", &self.copy)
            .env("PATH", path)
            .env("VIRTUAL_ENV", environment);
        command
            .envs(TEMPORARY_VARIABLES.iter().map(|it| (it, self.temporary.join(TEMPORARY_FOLDER))))
            .env("PYTHONDONTWRITEBYTECODE", "1");
        command.env("GIT_CEILING_DIRECTORIES", &self.folder).envs(self.variables.iter().copied());
        for name in Origin::SHELL_VARIABLES {
            command.env_remove(name);
        }
        command
    }

    /// Starts a command inside the fence. Only unmutated code may be given [`Mode::Learn`].
    pub fn spawn(
        &self,
        command: &Command,
        channel: Option<FarEnd>,
        log: &Path,
        mode: Mode,
    ) -> Result<Process> {
        self.origin.require_safety()?;
        let (top, original) = (&self.base.top, &self.origin.tree.base.top);
        let fence = |mode| Fence {
            mode,
            own: vec![self.folder.clone(), self.temporary.clone()],
            protected: self
                .origin
                .repositories
                .iter()
                .chain((top == original).then_some(top))
                .cloned()
                .collect(),
            journal: self.journal.clone(),
            stops: self.private.join("stops"),
            accesses: Some(self.private.join("accesses")),
            socket: self.temporary.join("fence"),
            disposable: self.origin.disposable.clone(),
            borrows: (top != original).then(|| [top.clone(), original.clone()]),
            outside: self.origin.is_fenced.then(|| self.outside.clone()),
        };
        let fence = if self.origin.is_fenced {
            Some(fence(mode))
        } else {
            (mode == Mode::Learn).then(|| fence(Mode::Watch))
        };
        tree::remove(&self.temporary.join("fence")).cannot("clear the temporary folder")?;
        Process::spawn(command, channel, log, fence.as_ref())
    }

    /// Runs a command to its end, with no limit on its time.
    pub fn run(&self, command: &Command, log: &Path, mode: Mode) -> Result<Finished> {
        tree::create(log).cannot(format!("write {}", log.display()))?;
        let status = self.spawn(command, None, log, mode)?.wait(|| false)?.unwrap_or(-1);
        self.origin.require_safety()?;
        Ok(Finished {
            status,
            output: String::from_utf8_lossy(&fs::read(log).unwrap_or_default()).into_owned(),
        })
    }

    /// The first deed that the fence has stopped since the last call, such as `remove /home/ann/notes`.
    pub fn take_stop(&mut self) -> Option<String> {
        let lines: Vec<String> = (&mut self.stops).lines().map_while(io::Result::ok).collect();
        lines
            .first()
            .map(|line| self.as_the_user_knows_it(&serde_json::from_str::<String>(line).unwrap_or_default()))
    }

    /// The user's arguments, with the copy's paths in place of the project's.
    pub fn pytest_arguments(&self, users: &[String]) -> Vec<String> {
        let (root, copy) = (self.origin.tree.base.top.to_string_lossy(), self.base.top.to_string_lossy());
        let ours = [format!("--basetemp={}", self.origin.places.for_pytest(&self.temporary).display())];
        ours.into_iter().chain(users.iter().map(|argument| argument.replace(&*root, &copy))).collect()
    }

    /// Replaces a file's contents until it is restored. This does not count as a change.
    pub fn write(&mut self, file: &str, bytes: &[u8]) -> Result<()> {
        let path = self.base.path(file);
        self.tracker.write(&path, bytes).cannot(format!("write {}", path.display()))
    }

    /// Keeps what has been written so far, until [`Self::reset`].
    pub fn checkpoint(&mut self) -> Result<()> {
        self.tracker.checkpoint().cannot("save what the tests have written")
    }

    /// Undoes what has been written since the checkpoint, before which no server may have been used. False if a
    /// process that waits must end too: the copy's own folder may be a new one, or files elsewhere have changed,
    /// which its supervisor puts back as it ends.
    pub fn restore(&mut self) -> Result<bool> {
        self.undo(Tracker::restore)
    }

    /// For a process that stays behind while a fork of it goes on, and may make checkpoints of its own.
    pub fn descend(&mut self) -> Result<()> {
        self.tracker.descend().cannot("save what the tests have written")
    }

    /// As [`Self::restore`], but back to the last [`Self::descend`].
    pub fn ascend(&mut self) -> Result<bool> {
        self.undo(Tracker::ascend)
    }

    fn undo(&mut self, how: fn(&mut Tracker) -> io::Result<BTreeSet<PathBuf>>) -> Result<bool> {
        self.reset_servers();
        let changes = how(&mut self.tracker).cannot("undo what the tests have written")?;
        let has_gone_outside = fs::read_dir(&self.outside.undo).is_ok_and(|mut it| it.next().is_some());
        Ok(!has_gone_outside && !changes.iter().any(|path| self.copy.starts_with(path)))
    }

    pub fn reset(&mut self) -> Result<()> {
        self.reset_servers();
        self.tracker.reset().cannot("undo what the tests have written")
    }

    /// Ends its connections. The next ones find each database as it was before the run.
    pub fn reset_servers(&self) {
        self.relay.reset();
    }

    /// The end of some output, with the copy's paths turned back into the project's.
    pub fn as_the_user_knows_it(&self, output: &str) -> String {
        let lines: Vec<&str> = output.trim_end().lines().collect();
        let end = lines[lines.len().saturating_sub(40)..].join("\n");
        end.replace(&*self.base.top.to_string_lossy(), &self.origin.tree.base.top.to_string_lossy())
    }

    pub fn said(&self, log: &Path) -> String {
        self.as_the_user_knows_it(&String::from_utf8_lossy(&fs::read(log).unwrap_or_default()))
    }
}
