use std::path::PathBuf;

use model::{Invocation, Result};
use native::Request;

use crate::project::{BUILDS_FOLDER, Interpreter, Project, Tree};

/// The user's side of things, which is only read.
#[derive(Debug)]
pub(crate) struct Origin {
    pub root: PathBuf,
    pub state: PathBuf,
    pub tree: Tree,
    pub interpreter: Interpreter,
}

impl Origin {
    pub fn new(project: &Project, interpreter: Interpreter) -> Result<Self> {
        Ok(Self { root: project.root.clone(), state: project.state(), tree: project.tree()?, interpreter })
    }

    /// `None` for a project that has nothing to build.
    pub fn build_request(
        &self,
        invocation: &Invocation,
        targets: Vec<String>,
        jobs: usize,
    ) -> Option<Request> {
        (invocation.build_command.is_some() || native::needs_build(&self.root, &self.tree.files)).then(|| {
            Request {
                root: self.root.clone(),
                state: self.state.join(BUILDS_FOLDER),
                python: self.interpreter.executable.clone(),
                files: self.tree.files.clone(),
                targets,
                selection: invocation.selection.clone(),
                command: invocation.build_command.clone(),
                jobs,
            }
        })
    }
}
