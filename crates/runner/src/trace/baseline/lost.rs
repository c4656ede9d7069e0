//! Tests that pass in the project, and fail, are skipped or have fewer cases in a copy of it. That is our fault, and
//! no sign that their code is untested.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use model::{Judgement, Mutant, Result, Verdict};
use project::Launch;
use reuse::Input;
use system::RealPath;
use system::fence::{Entry, Journal};
use workspace::Workspace;

use super::{Failing, pass_over_deaths};
use crate::trace::{Instrumented, Trace};

/// Under the state folder: a digest of the last outcomes that were found to be the project's too.
const LAST_CHECKED: &str = "checked-tests";

#[derive(Clone, Debug, Default)]
pub struct LostTests {
    /// Without their parameters.
    pub names: Vec<String>,
    /// It completes "since ...".
    pub cause: String,
    /// What they ran and read in the project.
    used: HashSet<Input>,
}

fn function_of(id: &str) -> &str {
    id.find("::").and_then(|at| id[at..].find('[').map(|it| &id[..at + it])).unwrap_or(id)
}

/// For each function, the places of its cases that have passed. Ids may differ from one process to the next.
fn passes(trace: &Trace) -> BTreeMap<&str, Vec<usize>> {
    let mut all: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (place, test) in trace.tests.iter().enumerate() {
        if !test.is_skipped && !trace.failing.contains_key(&test.id) {
            all.entry(function_of(&test.id)).or_default().push(place);
        }
    }
    all
}

impl LostTests {
    /// Runs in the project, which can't be written meanwhile, the tests that have not passed in the copy.
    pub(super) fn find(
        copy: &mut Workspace,
        instrumented: &Instrumented,
        launch: &Launch,
        trace: &Trace,
    ) -> Result<Self> {
        let (origin, passed) = (copy.origin, passes(trace));
        let lists_a_folder = trace
            .footprints
            .outside
            .inputs()
            .any(|it| matches!(instrumented.inputs.input(it), Input::Folder(_)));
        let is_in_doubt =
            lists_a_folder || !trace.failing.is_empty() || trace.tests.iter().any(|it| it.is_skipped);
        let outcomes = model::digest(&(
            Vec::from_iter(passed.iter().map(|(name, cases)| (name, cases.len()))),
            (trace.tests.len(), &trace.failing.len(), &origin.tree.not_copied),
        ));
        let record = origin.state.join(LAST_CHECKED);
        if !is_in_doubt || std::fs::read_to_string(&record).is_ok_and(|it| it == outcomes) {
            return Ok(Self::default());
        }
        let Some(mut project) = copy.in_the_project(instrumented.slots)? else { return Ok(Self::default()) };
        let ids = passed.values().flatten().map(|&place| &trace.tests[place].id);
        let left_out: Failing =
            ids.filter(|id| !origin.last_tests.contains(id)).map(|id| (id.clone(), String::new())).collect();
        let rest = |workspace: &mut Workspace| {
            let pass = pass_over_deaths(workspace, instrumented, launch, false, &left_out)?;
            Ok::<_, model::Error>(pass.map(|it| it.0).unwrap_or_default())
        };
        let theirs = rest(&mut project)?;
        let mut lost = passes(&theirs);
        // A test may fail only after others, or by chance. So the same few run in the copy, and then there again.
        if !lost.is_empty() {
            let ours = rest(copy)?;
            let ours = passes(&ours);
            lost.retain(|name, cases| ours.get(name).map_or(0, Vec::len) < cases.len());
        }
        if !lost.is_empty() {
            let again = rest(&mut project)?;
            let again = passes(&again);
            lost.retain(|name, cases| again.get(name).map_or(0, Vec::len) >= cases.len());
        }
        if lost.is_empty() {
            let _ = system::tree::write(&record, outcomes);
            return Ok(Self::default());
        }
        let footprints = lost.values().flatten().flat_map(|&test| theirs.footprints.of(test));
        let used = footprints.chain([&theirs.footprints.outside]).flat_map(|it| it.inputs());
        Ok(Self {
            names: lost.keys().map(|it| it.to_string()).collect(),
            cause: what_the_copy_lacks(&project, copy),
            used: used.map(|it| instrumented.inputs.input(it)).collect(),
        })
    }

    pub fn note(&self) -> Option<String> {
        let more =
            if self.names.len() > 1 { format!(" and {} more", self.names.len() - 1) } else { String::new() };
        Some(format!(
            "Passing in the project, and failing, skipped or with fewer cases in mutascope's copy of it: {}{more}. That \
             is mutascope's fault: {}. A mutant that only these might kill is skipped.",
            self.names.first()?,
            self.cause
        ))
    }

    /// For a mutant that no other test notices, if one of these runs its code.
    pub fn judgement(&self, mutant: &Mutant) -> Option<Judgement> {
        let is_within = |part: &str| {
            let rest = mutant.function.as_deref().and_then(|it| it.strip_prefix(part.split(" (").next()?));
            rest.is_some_and(|it| it.is_empty() || it.starts_with('.'))
        };
        let reaches = |input: &Input| match input {
            Input::Part(file, part) => *file == mutant.file && is_within(part),
            Input::Module(file) => *file == mutant.file && mutant.function.is_none(),
            Input::File(file) => *file == mutant.file,
            Input::Project => true,
            _ => false,
        };
        let test =
            self.names.first().filter(|_| mutant.language.is_native() || self.used.iter().any(reaches))?;
        let reason =
            format!("it may be run by a test that passes only outside mutascope's copy, such as {test}");
        Some(Judgement::because(Verdict::Skipped, reason))
    }
}

fn reads(journal: &Path) -> BTreeSet<PathBuf> {
    let entries = Journal::open(journal).map(|mut it| it.news()).unwrap_or_default();
    let path = |it| if let Entry::Read { path, .. } = it { Some(PathBuf::from(path)) } else { None };
    entries.into_iter().filter_map(path).flat_map(|it| it.real()).collect()
}

/// From what the suite has read in the project, and has not found in the copy.
pub(super) fn what_the_copy_lacks(project: &Workspace, copy: &Workspace) -> String {
    let (origin, found) = (copy.origin, reads(copy.journal()));
    let is_missing = |path: &&PathBuf| {
        let counterpart = origin.tree.base.name(path).map(|it| copy.base.path(&it));
        // pytest and Python ask about these wherever they go.
        let is_routine = ["pyvenv.cfg", "activate", "conda-meta/history", "__pycache__"]
            .iter()
            .any(|it| path.ends_with(it))
            || path.iter().any(|it| it == ".pytest_cache")
            || path.starts_with(&origin.state)
            || path.starts_with(&origin.interpreter.prefix);
        path.is_file() && !is_routine && !found.contains(*path) && counterpart.is_none_or(|it| !it.exists())
    };
    let read = reads(project.journal());
    // The nearer to the project, the likelier that it was found by a relative path.
    let nearness = |path: &&PathBuf| path.iter().zip(&origin.root).take_while(|(a, b)| a == b).count();
    match read.iter().rev().filter(is_missing).max_by_key(nearness).filter(|it| nearness(it) > 1) {
        Some(path) if path.starts_with(&origin.tree.base.top) => {
            format!("the copy lacks {}, which it would have if git tracked it", path.display())
        }
        Some(path) => {
            format!("they read {}, which is outside the project and so not beside the copy", path.display())
        }
        None => "the copy has another path and another `sys.prefix`, and they seem to depend on one of those"
            .into(),
    }
}
