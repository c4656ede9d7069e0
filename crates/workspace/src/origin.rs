use std::path::PathBuf;

use model::{Context, Invocation, Result};
use native::Request;

use project::{BUILDS_FOLDER, Interpreter, Project, Tree};

/// The user's side of things, which is only read.
#[derive(Debug)]
pub struct Origin {
    pub root: PathBuf,
    pub state: PathBuf,
    pub tree: Tree,
    pub interpreter: Interpreter,
    pub is_fenced: bool,
    pub may_fork: bool,
    /// The user's git folders.
    pub repositories: Vec<PathBuf>,
    /// Where the fence notes what this command's processes do outside their workspaces.
    pub journal: PathBuf,
    /// If there are any, the suite ends with the test after the last of these.
    pub last_tests: Vec<String>,
}

impl Origin {
    /// A shell's own bookkeeping, which would make each run's environment differ. Tests don't get these.
    pub const SHELL_VARIABLES: [&str; 3] = ["_", "OLDPWD", "SHLVL"];

    /// The fence starts with no rights: each command learns them from the suite as it is now.
    pub fn new(project: &Project, named: &[PathBuf], interpreter: Interpreter) -> Result<Self> {
        let (root, state) = (project.root.clone(), project.state());
        let journal = state.join("journal");
        system::tree::create(&journal).cannot(format!("write {}", journal.display()))?;
        let (repositories, is_fenced) = (system::git::folders_around(&root), project.is_fenced);
        let tree = project.tree(named)?;
        Ok(Self {
            root,
            state,
            tree,
            interpreter,
            is_fenced,
            may_fork: system::CAN_FORK,
            repositories,
            journal,
            last_tests: Vec::new(),
        })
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
            files: self.tree.files.clone(),
            targets,
            selection: invocation.selection.clone(),
            command: invocation.build_command.clone(),
            sanitizes: false,
            jobs,
        })
    }
}
