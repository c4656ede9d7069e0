//! What the engine asks of a build, and what it gets back.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use model::{Inventory, LeftOut, Selection};
use serde::{Deserialize, Serialize};
use system::Base;
use walkdir::WalkDir;

/// Names the file that an instrumented library maps, shared and writable, when it is loaded. With no
/// such file, every mutant is off and nothing is recorded.
pub const SWITCH_VARIABLE: &str = "MUTASCOPE_SWITCH";
/// In a process without that variable, a library maps the nearest file of this name in the folders above it.
pub const SWITCH_FILE: &str = "mutascope.switch";

#[derive(Clone, Debug)]
pub struct Request {
    /// The user's project, which is only read.
    pub root: PathBuf,
    /// The outermost folder that belongs with it, and what is only linked to there.
    pub top: PathBuf,
    pub links: Vec<String>,
    /// A folder that belongs to this crate, and is kept between runs.
    pub state: PathBuf,
    /// The user's interpreter, whose environment is only read.
    pub python: PathBuf,
    /// Every file and link that a copy of the project needs, relative to `root`.
    pub files: Vec<String>,
    /// Large data that git ignores, to which a build's copy only links.
    pub borrowed: Vec<String>,
    /// The native source files to mutate.
    pub targets: Vec<String>,
    pub selection: Selection,
    /// A shell command that builds in place, instead of the project's build back end.
    pub command: Option<String>,
    /// Whether C and C++ that has guards is also compiled with AddressSanitizer and UBSan.
    pub sanitizes: bool,
    pub jobs: usize,
}

impl Request {
    pub(crate) fn base(&self) -> Base {
        Base { top: self.top.clone(), root: self.root.clone() }
    }

    /// Every build uses the same path, so that what one compiled serves the next.
    pub(crate) fn copy(&self) -> Base {
        self.base().moved_to(self.state.join("copy"))
    }
}

/// What a build made. It stays valid until the next build of the same kind.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Artifacts {
    /// The unpacked wheel, laid out as in site-packages.
    pub wheel: Option<PathBuf>,
    /// What an in-place build made: each file's path in the project, and where it now is.
    pub in_place: Vec<(String, PathBuf)>,
}

/// Offsets into the switch file, which starts as zeros.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Switch {
    /// The mutant is on while this byte holds `value`.
    pub state: u32,
    pub value: u8,
    /// The library makes this byte non-zero whenever it runs the mutant's code.
    pub hit: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Placement {
    Switch(Switch),
    /// No switch can go there, so the mutant needs a plain build of its own.
    Rebuild,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Build {
    /// Mutants that the build itself decides (`unviable`, `not-built`) already have their verdict.
    pub inventory: Inventory,
    /// By mutant id, for each mutant that has no verdict yet.
    pub placements: HashMap<String, Placement>,
    /// By function id, the byte of the switch file that is set when the function is entered.
    pub entries: HashMap<String, u32>,
    /// For each unit of C or C++ that has guards, the file that tells how to compile it with one mutant and none.
    pub recipes: Vec<PathBuf>,
    /// The C and C++ targets that the wrapper was never given.
    pub unseen: Vec<String>,
    /// The repository's files that were compiled, and are no targets.
    pub unmutated: BTreeSet<String>,
    pub switch_bytes: usize,
    pub artifacts: Artifacts,
}

impl Artifacts {
    pub(crate) fn libraries(&self) -> impl Iterator<Item = PathBuf> {
        let in_wheel = self.wheel.iter().flat_map(WalkDir::new).flatten().map(walkdir::DirEntry::into_path);
        let products = in_wheel.chain(self.in_place.iter().map(|(_, it)| it.clone()));
        products.filter(|it| it.to_str().is_some_and(system::is_library))
    }
}

impl Build {
    pub(crate) fn leave_out(&mut self, file: &str, reason: String) {
        let Inventory { functions, mutants, left_out } = &mut self.inventory;
        functions.retain(|it| it.file != file);
        mutants.retain(|it| it.file != file);
        left_out.retain(|it| it.file != file);
        left_out.push(LeftOut { file: file.into(), reason });
    }
}
