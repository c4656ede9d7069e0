//! Whether all that stored verdicts rest on is known to be unchanged. Nothing here guesses at what matters.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use model::{Context, Dependency, Invocation, LEDGER_FILE, Language, Result, digest};
use project::Report;
use serde::Serialize;
use system::RealPath;
use system::fence::{self, Entry, Journal};
use workspace::Origin;

use crate::Start;

const COMPILERS: [&str; 3] = ["cc", "c++", "rustc"];

fn of_file(path: &Path) -> Option<String> {
    let mut hasher = blake3::Hasher::new();
    if path.is_symlink() {
        hasher.update(path.real().or_else(|_| fs::read_link(path)).ok()?.as_os_str().as_encoded_bytes());
    } else {
        hasher.update_reader(fs::File::open(path).ok()?).ok()?;
    }
    Some(hasher.finalize().to_string())
}

/// What mutascope itself writes in a project must not make its own run stale, unless a test opens it.
fn is_ours(root: &Path, file: &str) -> bool {
    file == LEDGER_FILE || Report::saved_as(&root.join(file))
}

/// Of every file of the project, every variable, the interpreter, this program, and the settings that bear on
/// a verdict. None if the system can't say what else the suite reads.
pub(crate) fn of_inputs(start: &Start) -> Option<String> {
    let Start { origin, settings, invocation, .. } = start;
    if !(origin.is_fenced && fence::sees_reads()) {
        return None;
    }
    let files = origin.tree.copied().filter(|file| !is_ours(&origin.root, file));
    let files: Vec<_> = files.map(|file| (file, of_file(&origin.root.join(file)))).collect();
    let is_passed_on = |(name, _): &(String, _)| name != "PWD" && !Origin::SHELL_VARIABLES.contains(&&**name);
    let text = |it: std::ffi::OsString| it.to_string_lossy().into_owned();
    let variables: BTreeMap<_, _> =
        std::env::vars_os().map(|(name, it)| (text(name), text(it))).filter(is_passed_on).collect();
    let is_built = origin.build_request(invocation, Vec::new(), 1).is_some();
    // Nothing watches what a build reads through its links.
    if is_built && !origin.tree.links.is_empty() {
        return None;
    }
    let programs =
        COMPILERS.iter().filter(|_| is_built).flat_map(which::which).chain(std::env::current_exe());
    let programs: Vec<String> = programs.map(|it| fence::stamp(&it, false)).collect();
    let how = (
        Invocation { selection: Default::default(), since: None, ..invocation.clone() },
        invocation.seeks_checks(),
        (settings.shortcuts, settings.fork),
    );
    Some(digest(&(
        files,
        &origin.tree.folders,
        &origin.tree.links,
        Vec::from_iter(
            origin.tree.borrowed.iter().map(|it| (it, fence::stamp(&origin.root.join(it), false))),
        ),
        variables,
        &origin.interpreter.build,
        programs,
        how,
    )))
}

/// Of which mutants are wanted, and which are accepted.
pub(crate) fn of_scope(start: &Start, files: &impl Serialize) -> String {
    let Start { origin, settings, invocation, .. } = start;
    digest(&(
        files,
        invocation,
        (settings.import_time, settings.sanitize),
        (settings.shard, settings.sample),
        &settings.paths,
        of_file(&origin.root.join(LEDGER_FILE)),
    ))
}

/// The project's code and the data that its tests open; the same on every machine.
pub(crate) fn of_source(origin: &Origin, opened: &BTreeSet<String>) -> String {
    let files = origin.tree.files.iter().filter(|it| Language::of_file(it).is_some() || opened.contains(*it));
    digest(&Vec::from_iter(
        files.map(|file| {
            (file, fs::read(origin.root.join(file)).ok().map(|it| blake3::hash(&it).to_string()))
        }),
    ))
}

pub(crate) fn is_unchanged(dependency: &Dependency) -> bool {
    dependency
        .stamp
        .as_ref()
        .is_some_and(|it| *it == fence::stamp(dependency.name.as_ref(), dependency.is_listed))
}

/// What the suite and its mutants take from outside their workspaces, as the fence sees them do it.
pub(crate) struct Dependencies<'o> {
    origin: &'o Origin,
    journal: Journal,
}

impl<'o> Dependencies<'o> {
    pub fn follow(origin: &'o Origin) -> Result<Self> {
        Ok(Self { origin, journal: Journal::open(&origin.journal).cannot("read in .mutascope")? })
    }

    /// Those of the opened files that [`of_inputs`] leaves out.
    pub fn among(&self, opened: &BTreeSet<String>) -> Vec<Dependency> {
        let paths = opened
            .iter()
            .filter(|file| is_ours(&self.origin.root, file))
            .map(|file| self.origin.root.join(file));
        let dependency = |path: std::path::PathBuf| Dependency {
            stamp: Some(fence::stamp(&path, false)),
            name: path.to_string_lossy().into_owned(),
            is_listed: false,
        };
        paths.map(dependency).collect()
    }

    pub fn news(&mut self) -> Vec<Dependency> {
        let Origin { state, repositories, .. } = self.origin;
        let dependency = |entry| match entry {
            Entry::Read { path, .. } if Path::new(&path).starts_with(state) => None,
            Entry::Read { path, is_listed, stamp } => {
                // git has been asked about the copy, whose history was made from more than it reads.
                let is_history =
                    repositories.iter().any(|it| Path::new(&path).starts_with(it.join("objects")));
                Some(Dependency { name: path, is_listed, stamp: (!is_history).then_some(stamp) })
            }
            Entry::Uses(name) | Entry::Shares(name) | Entry::Asks(name) => {
                Some(Dependency { name, is_listed: false, stamp: None })
            }
            Entry::Right(_) | Entry::Peak { .. } => None,
        };
        self.journal.news().into_iter().filter_map(dependency).collect()
    }
}
