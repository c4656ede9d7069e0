//! One command of mutascope's own, which goes on while the editor is served.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, Stdio};

use lsp_server::RequestId;
use project::Project;

pub(crate) struct Task {
    pub request: RequestId,
    child: Child,
    output: File,
    errors: File,
}

pub(crate) struct Outcome {
    /// A gate that is not met, as by a mutant that still survives, is no failure of the command.
    pub has_failed: bool,
    pub said: String,
}

impl Task {
    pub fn start(project: &Project, request: RequestId, arguments: &[String]) -> io::Result<Self> {
        let (output, errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut command = Command::new(std::env::current_exe()?);
        command.args(arguments).args((!project.is_fenced).then_some("--no-fence")).current_dir(&project.root);
        let child =
            command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(errors.try_clone()?).spawn()?;
        Ok(Self { request, child, output, errors })
    }

    /// None while it goes on.
    pub fn outcome(&mut self) -> io::Result<Option<Outcome>> {
        let Some(status) = self.child.try_wait()? else { return Ok(None) };
        let has_failed = !matches!(status.code(), Some(0 | 1));
        let (file, mut bytes) = (if has_failed { &mut self.errors } else { &mut self.output }, Vec::new());
        file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
        let said = String::from_utf8_lossy(&bytes);
        let said = said.find("error: ").filter(|_| has_failed).map_or(&*said, |at| &said[at..]).trim().into();
        Ok(Some(Outcome { has_failed, said }))
    }

    pub fn interrupt(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            system::ask_to_end(self.child.id());
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.interrupt();
        let _ = self.child.wait();
    }
}
