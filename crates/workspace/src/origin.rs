use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use model::{Context, Error, Invocation, Result};
use native::Request;

use project::{BUILDS_FOLDER, Interpreter, Project, Settings, Tree};
use servers::Servers;
use system::fence::{self, Disposable, Entry, Journal, Obstacle, Outside};

use crate::bytecode::SharedBytecode;
use crate::places::Places;

// Under the state folder.
const UNDO: &str = "undo";
const RESCUED: &str = "rescued";
const OBSTACLES: &str = "obstacles";

/// The user's side of things, which is only read.
#[derive(Debug)]
pub struct Origin {
    pub root: PathBuf,
    pub state: PathBuf,
    pub tree: Tree,
    pub(crate) places: Places,
    pub(crate) bytecode: SharedBytecode,
    pub interpreter: Interpreter,
    pub is_fenced: bool,
    pub may_fork: bool,
    /// The user's git folders.
    pub repositories: Vec<PathBuf>,
    /// Where the fence notes what this command's processes do outside their workspaces.
    pub journal: PathBuf,
    pub(crate) disposable: Disposable,
    /// The entries of that setting, as the user wrote them.
    declared: Vec<String>,
    pub(crate) servers: Arc<Servers>,
    /// If there are any, the suite ends with the test after the last of these.
    pub last_tests: Vec<String>,
    /// If there are any, the suite is only these files and functions.
    pub chosen_tests: Vec<String>,
    /// If there is one, the suite ends after this time, once a test has run to its end.
    pub trial: Option<Duration>,
}

impl Origin {
    /// A shell's own bookkeeping, which would make each run's environment differ. Tests don't get these.
    pub const SHELL_VARIABLES: [&str; 3] = ["_", "OLDPWD", "SHLVL"];

    /// The fence starts with no rights: each command learns them from the suite as it is now.
    pub fn new(project: &Project, named: &[PathBuf], interpreter: Interpreter) -> Result<Self> {
        let (root, state) = (project.root.clone(), project.state());
        let (journal, obstacles) = (state.join("journal"), state.join(OBSTACLES));
        for file in [&journal, &obstacles] {
            system::tree::create(file).cannot(format!("write {}", file.display()))?;
        }
        if let Some(it) = fence::recover(&state.join(UNDO), &state.join(RESCUED)).first() {
            return Err(Error::CannotJudge(format!(
                "an earlier run was killed. {} Then run this again.",
                it.cause
            )));
        }
        let declared = Settings::read(&root)?.disposable;
        let disposable = Disposable::new(&declared).map_err(|entry| {
            Error::Usage(format!(
                "`{entry}` in `disposable` names nothing; write HOST:PORT or a full path, and /DATABASE after it for one database"
            ))
        })?;
        let servers =
            Arc::new(Servers::new(disposable.clone(), &journal, &obstacles).cannot("write in .mutascope")?);
        let (repositories, is_fenced) = (system::git::folders_around(&root), project.is_fenced);
        let tree = project.tree(named)?;
        Ok(Self {
            places: Places::choose(&tree, &state, &interpreter.user),
            bytecode: SharedBytecode::default(),
            trial: None,
            root,
            state,
            tree,
            interpreter,
            is_fenced,
            may_fork: system::CAN_FORK,
            repositories,
            journal,
            disposable,
            declared,
            servers,
            last_tests: Vec::new(),
            chosen_tests: Vec::new(),
        })
    }

    pub(crate) fn outside(&self, workspace: &str, relay: &str) -> Outside {
        Outside {
            undo: self.state.join(UNDO).join(workspace),
            rescued: self.state.join(RESCUED),
            relay: relay.into(),
            obstacles: self.state.join(OBSTACLES),
        }
    }

    /// Whether all that the suite reads can be seen, without which no verdict is reused.
    pub fn sees_reads(&self) -> bool {
        self.is_fenced && fence::sees_reads()
    }

    /// Fails if the suite has been seen to use something that a mutant could damage for good.
    pub fn require_safety(&self) -> Result<()> {
        Obstacle::check(&self.state.join(OBSTACLES), &self.declared)
    }

    /// What two copies of the suite would both use, as far as it has been seen.
    pub fn shared(&self) -> Vec<String> {
        let entries = Journal::open(&self.journal).map(|mut it| it.news()).unwrap_or_default();
        entries
            .into_iter()
            .filter_map(|it| if let Entry::Shares(thing) = it { Some(thing) } else { None })
            .collect()
    }

    /// `None` for a project that has nothing to build.
    pub fn build_request(
        &self,
        invocation: &Invocation,
        targets: Vec<String>,
        jobs: usize,
    ) -> Option<Request> {
        let has_compiled_python = || {
            let layout = crate::Layout::new(self, None);
            self.tree.files.iter().any(|file| layout.compiles(file))
        };
        (invocation.build_command.is_some()
            || native::needs_build(&self.root, &self.tree.files)
            || has_compiled_python())
        .then(|| Request {
            root: self.root.clone(),
            top: self.tree.base.top.clone(),
            links: self.tree.links.clone(),
            state: self.state.join(BUILDS_FOLDER),
            python: self.interpreter.executable.clone(),
            borrowed: self.tree.borrowed.clone(),
            files: self.tree.files.clone(),
            targets,
            selection: invocation.selection.clone(),
            command: invocation.build_command.clone(),
            sanitizes: false,
            jobs,
        })
    }
}
