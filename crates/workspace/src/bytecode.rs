//! The modules that the trace has compiled, for each later workspace. Where packages were installed with no bytecode,
//! as uv's are, compiling them takes longer than many suites do.

use std::path::Path;
use std::sync::OnceLock;
use std::{fs, io};

use system::Scratch;

/// In a workspace's folder. `worker/mutascope_worker/bytecode.py` reads and fills it.
const FOLDER: &str = "bytecode";

/// It does not outlast the command, since a module may hold a secret.
#[derive(Debug, Default)]
pub(crate) struct SharedBytecode(OnceLock<Scratch>);

impl SharedBytecode {
    /// From a workspace in which no mutant has run. `place` is where copies go.
    pub fn take_from(&self, workspace: &Path, place: &Path) -> io::Result<()> {
        let scratch = match self.0.get() {
            Some(scratch) => scratch,
            None => Scratch::new(place, true).map(|new| self.0.get_or_init(|| new))?,
        };
        copy_missing(&workspace.join(FOLDER), scratch.path())
    }

    pub fn give_to(&self, workspace: &Path) -> io::Result<()> {
        self.0.get().map_or(Ok(()), |it| copy_missing(it.path(), &workspace.join(FOLDER)))
    }
}

fn copy_missing(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    let files = fs::read_dir(from).into_iter().flatten().flatten();
    let pairs = files.map(|it| (it.path(), to.join(it.file_name())));
    pairs.filter(|it| !it.1.exists()).try_for_each(|(from, to)| fs::copy(from, to).map(drop))
}
