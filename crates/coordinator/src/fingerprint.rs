//! Digests of all that a run is made from, and the things outside the project that it has used.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use model::{Context, Dependency, Invocation, LEDGER_FILE, Language, Result, digest};
use project::Report;
use reuse::Snapshot;
use serde::Serialize;
use system::fence::{self, Entry, Journal};
use workspace::Origin;

use crate::Start;

const COMPILERS: [&str; 3] = ["cc", "c++", "rustc"];
/// A larger file takes too long to read, and counts by its size and its times alone.
const LARGEST_DIGESTED: u64 = 128 << 20;

fn of_file(path: &Path) -> Option<String> {
    fs::metadata(path).ok().filter(|it| it.is_file() && it.len() <= LARGEST_DIGESTED)?;
    Some(blake3::Hasher::new().update_reader(fs::File::open(path).ok()?).ok()?.finalize().to_string())
}

/// What mutascope itself writes in a project must not make its own run stale, unless a test opens it.
fn is_ours(root: &Path, file: &str) -> bool {
    file == LEDGER_FILE || Report::saved_as(&root.join(file))
}

pub(crate) fn snapshot(origin: &Origin) -> Snapshot {
    let files = origin.tree.copied().filter(|file| origin.sees_reads() && !is_ours(&origin.root, file));
    let is_passed_on = |(name, _): &(String, _)| name != "PWD" && !Origin::SHELL_VARIABLES.contains(&&**name);
    let text = |it: std::ffi::OsString| it.to_string_lossy().into_owned();
    let variables = std::env::vars_os().map(|(name, it)| (text(name), text(it))).filter(is_passed_on);
    Snapshot::take(&origin.tree.base, files, variables.collect())
}

/// Of the interpreter, this program, and the settings that bear on a verdict. None if the system can't say what the
/// suite reads.
pub(crate) fn of_settings(Start { origin, settings, invocation, .. }: &Start) -> Option<String> {
    let is_built = origin.build_request(invocation, Vec::new(), 1).is_some();
    // Nothing watches what a build reads through its links.
    if !origin.sees_reads() || (is_built && !origin.tree.links.is_empty()) {
        return None;
    }
    let programs =
        COMPILERS.iter().filter(|_| is_built).flat_map(which::which).chain(std::env::current_exe());
    Some(digest(&(
        &origin.interpreter.build,
        Vec::from_iter(programs.map(|it| of_file(&it).unwrap_or_else(|| fence::stamp(&it, false)))),
        Invocation { selection: Default::default(), since: None, ..invocation.clone() },
        (invocation.seeks_checks(), settings.shortcuts, settings.fork),
    )))
}

/// Of those, and of every file of the project and every variable.
pub(crate) fn of_inputs(Start { origin, .. }: &Start, settings: &str, snapshot: &Snapshot) -> String {
    let borrowed = origin.tree.borrowed.iter().map(|it| (it, fence::stamp(&origin.root.join(it), false)));
    digest(&(settings, snapshot, &origin.tree.folders, &origin.tree.links, Vec::from_iter(borrowed)))
}

/// Of which mutants are wanted, and which are accepted.
pub(crate) fn of_scope(start: &Start, files: &impl Serialize) -> String {
    let Start { origin, settings, invocation, .. } = start;
    digest(&(
        files,
        invocation,
        (settings.import_time, settings.sanitize),
        (settings.shard, settings.sample),
        (&settings.paths, &settings.languages),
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

/// False for one with a stamp, if its file or folder is as it was.
pub(crate) fn has_changed(Dependency { name, is_listed, stamp, digest }: &Dependency) -> bool {
    let is_another_file = |it: &String| *it != fence::stamp(name.as_ref(), *is_listed);
    stamp.as_ref().is_some_and(is_another_file) && (digest.is_none() || *digest != of_file(name.as_ref()))
}

/// What the suite and its mutants take from outside their workspaces, as the fence sees them do it.
pub(crate) struct Dependencies<'o> {
    origin: &'o Origin,
    journal: Journal,
    /// The digests of the files so far, and the names of those that are stored already.
    digests: HashMap<String, Option<String>>,
}

impl<'o> Dependencies<'o> {
    pub fn follow(origin: &'o Origin, stored: &[Dependency]) -> Result<Self> {
        let digests = stored.iter().map(|it| (it.name.clone(), it.digest.clone())).collect();
        Ok(Self { origin, journal: Journal::open(&origin.journal).cannot("read in .mutascope")?, digests })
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
            digest: None,
        };
        paths.map(dependency).collect()
    }

    pub fn news(&mut self) -> Vec<Dependency> {
        let Origin { state, repositories, .. } = self.origin;
        let entries = self.journal.news();
        let dependency = |entry| match entry {
            Entry::Read { path, .. } if Path::new(&path).starts_with(state) => None,
            Entry::Read { path, is_listed, stamp } => {
                // git has been asked about the copy, whose history was made from more than it reads.
                let is_history =
                    repositories.iter().any(|it| Path::new(&path).starts_with(it.join("objects")));
                let read =
                    || of_file(path.as_ref()).filter(|_| fence::stamp(path.as_ref(), is_listed) == stamp);
                let digest = self.digests.entry(path.clone()).or_insert_with(read).clone();
                Some(Dependency { name: path, is_listed, stamp: (!is_history).then_some(stamp), digest })
            }
            Entry::Uses(name) | Entry::Shares(name) | Entry::Asks(name) => {
                Some(Dependency { name, is_listed: false, stamp: None, digest: None })
            }
            Entry::Right(_) | Entry::Peak { .. } => None,
        };
        entries.into_iter().filter_map(dependency).collect()
    }
}
