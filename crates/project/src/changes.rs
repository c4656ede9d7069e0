//! The lines that differ from a git commit, with uncommitted and untracked ones; or from an earlier reading.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::Path;

use languages::Source;
use languages::python::outline;
use model::{Edit, Error, Function, Language, Mutant, Result, Run};
use serde::Serialize;
use similar::{Algorithm, DiffTag};

use crate::moves::{Moves, Renames};
use crate::sources::is_test_code;
use crate::{EarlierTests, Tree};

/// A file that has changed.
#[derive(Debug, Serialize)]
pub(crate) struct Revision {
    /// Its name then and now.
    pub file: String,
    pub now: String,
    /// What it held. None if it is new.
    pub bytes: Option<Vec<u8>>,
}

#[derive(Debug, Serialize)]
pub struct Changes {
    /// For each file, ranges in which line `n` is `2n`; an odd number is a gap from which lines were deleted.
    lines: BTreeMap<String, Vec<RangeInclusive<usize>>>,
    pub earlier_tests: Vec<EarlierTests>,
    /// Of all that the files held.
    earlier: String,
    #[serde(skip)]
    sources: HashMap<String, Source>,
    #[serde(skip)]
    moves: Moves,
}

fn git(root: &Path, arguments: &[&str]) -> Result<String> {
    git_bytes(root, arguments).map(|it| String::from_utf8_lossy(&it).into_owned())
}

fn git_bytes(root: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = system::git::command(root).arg("--literal-pathspecs").args(arguments).output();
    let output = output.map_err(|error| Error::Usage(format!("--since needs git: {error}; install it")))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Usage(format!("--since needs a git repository: {}", said.trim())));
    }
    Ok(output.stdout)
}

impl Changes {
    /// Like a pull request, it compares with the last commit that `HEAD` and `base` share.
    pub fn since(tree: &Tree, base: &str, files: &[String]) -> Result<Self> {
        let project = &tree.base;
        let root = Path::new(git(&project.root, &["rev-parse", "--show-toplevel"])?.trim_end_matches('\n'))
            .to_owned();
        let root = &*root;
        let commit = git(root, &["rev-parse", "--verify", "--end-of-options", &format!("{base}^{{commit}}")]);
        let commit = commit.map_err(|_| {
            Error::Usage(format!(
                "--since: git has no commit `{base}`; check the name, or get it with `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'` if the clone is shallow"
            ))
        })?;
        let shared = match git(root, &["merge-base", commit.trim(), "HEAD"]) {
            Err(_) if git(root, &["rev-parse", "--is-shallow-repository"])?.trim() == "true" => {
                return Err(Error::Usage(format!(
                    "--since: this shallow clone lacks the commit at which HEAD left `{base}`; run `git fetch --unshallow`"
                )));
            }
            shared => shared.unwrap_or(commit),
        };
        let diff = ["diff", "--no-color", "--no-ext-diff", "--no-textconv", "-M", shared.trim()];
        let listing = git(root, &[&diff[..], &["--name-status", "-z"]].concat())?;
        let (mut fields, mut old_names) = (listing.split('\0'), BTreeMap::new());
        while let Some((status, old)) = fields.next().zip(fields.next()) {
            let new = if status.starts_with(['R', 'C']) { fields.next().unwrap_or(old) } else { old };
            old_names.insert(new, old);
        }
        let untracked = git(root, &["ls-files", "-z", "--others", "--exclude-standard"])?;
        let untracked =
            untracked.split_terminator('\0').filter(|it| !old_names.contains_key(it)).map(|it| (it, it));
        let mutated: HashSet<&String> = files.iter().collect();
        let revision = |(new, old): (&str, &str)| {
            let [file, now] = [old, new].map(|it| project.name(&root.join(it)));
            // Beside the project, only what lies in a folder around it bears on its suite.
            let is_near = |it: &String| !it.trim_start_matches("../").contains('/') || tree.is_own(it);
            let file = file.filter(is_near).or(now.clone().filter(|it| mutated.contains(it)))?;
            let now = now.unwrap_or(file.clone());
            let matters = Language::of_file(&file).is_some()
                || mutated.contains(&now)
                || EarlierTests::may_hold(&project.root, &file);
            let read = || git_bytes(root, &["cat-file", "blob", &format!("{}:{old}", shared.trim())]).ok();
            matters.then(|| Revision { bytes: read(), file, now })
        };
        let all = old_names.iter().map(|(&new, &old)| (new, old)).chain(untracked);
        Ok(Self::of(&project.root, all.filter_map(revision).collect(), files))
    }

    /// `earlier` has what each file of code held.
    pub fn since_reading(tree: &Tree, earlier: &BTreeMap<String, Vec<u8>>, files: &[String]) -> Self {
        let now = tree.read_code();
        let differs = |file: &&String| earlier.get(*file) != now.get(*file);
        let changed =
            earlier.keys().chain(now.keys().filter(|it| !earlier.contains_key(*it))).filter(differs);
        let revision = |file: &String| Revision {
            file: file.clone(),
            now: file.clone(),
            bytes: earlier.get(file).cloned(),
        };
        Self {
            earlier_tests: Vec::new(),
            ..Self::of(&tree.base.root, changed.map(revision).collect(), files)
        }
    }

    fn of(root: &Path, mut revisions: Vec<Revision>, files: &[String]) -> Self {
        pair_unstaged_renames(root, &mut revisions);
        let (mut lines, mut sources, mut moves) = (BTreeMap::new(), HashMap::new(), Moves::default());
        for Revision { file, now, bytes } in &revisions {
            let before = bytes.clone().and_then(|it| Source::decode(file, it).ok());
            let after = Source::read(root, now).ok();
            moves.add(before.as_ref(), after.as_ref());
            let ranges = match (&before, &after) {
                (Some(before), Some(after)) => changed_lines(before, after),
                _ => Vec::from_iter(root.join(now).exists().then_some(0..=usize::MAX)),
            };
            lines.extend((!ranges.is_empty()).then(|| (now.clone(), ranges)));
            sources.extend(after.map(|it| (now.clone(), it)));
        }
        let (renames, mutated) = (Renames::of(&revisions), HashSet::<_>::from_iter(files));
        let may_weaken = |it: &&Revision| match is_test_code(root, &it.file) || !it.file.ends_with(".py") {
            true => EarlierTests::may_hold(root, &it.file),
            false => !mutated.contains(&it.now) && root.join(&it.now).exists(),
        };
        let earlier_tests = revisions
            .iter()
            .filter(may_weaken)
            .filter_map(|it| EarlierTests::of(root, it, &renames))
            .collect();
        let hashes = revisions.iter().map(|it| (&it.file, it.bytes.as_deref().map(Run::hash_source)));
        Self { lines, earlier_tests, earlier: model::digest(&Vec::from_iter(hashes)), sources, moves }
    }

    pub fn has(&self, file: &str) -> bool {
        self.lines.contains_key(file)
    }

    /// The files that have changed, as they are now.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.lines.keys().filter_map(|it| self.sources.get(it))
    }

    /// Whether these lines have changed, and have not just been moved.
    pub fn touch(&self, file: &str, lines: RangeInclusive<usize>) -> bool {
        self.spans(file, &lines) && !self.is_old(file, lines)
    }

    fn spans(&self, file: &str, lines: &RangeInclusive<usize>) -> bool {
        let meets =
            |it: &RangeInclusive<usize>| *it.start() <= 2 * lines.end() && 2 * lines.start() <= *it.end();
        self.lines.get(file).into_iter().flatten().any(meets)
    }

    fn is_old(&self, file: &str, lines: RangeInclusive<usize>) -> bool {
        self.sources.get(file).is_some_and(|it| self.moves.is_old(it, lines))
    }

    /// The names of a Python file's functions and statements that have changed.
    pub fn touched_parts(&self, source: &Source) -> impl Iterator<Item = String> {
        let parts = outline(source).into_iter().flatten();
        parts.filter(|it| self.touch(&source.file, it.lines.clone())).map(|it| it.name)
    }

    pub fn touch_function(&self, function: &Function) -> bool {
        self.touch(&function.file, function.line..=function.end_line)
    }

    /// For each of a run's mutants, whether its edits span a change. One of a whole function goes by that.
    pub fn touch_mutants(&self, run: &Run) -> Vec<bool> {
        let changed = run.functions.iter().filter(|it| self.has(&it.file));
        let functions: HashMap<&String, _> =
            changed.map(|it| (&it.id, (it.line, self.touch_function(it)))).collect();
        let is_touched = |mutant: &Mutant| {
            let source = self.sources.get(&mutant.file);
            let lines =
                |edit: &Edit| source.map(|it| it.line_on_disk(edit.start)..=it.line_on_disk(edit.end));
            let mut spans = mutant.edits.iter().filter_map(lines).chain([mutant.line..=mutant.line]);
            match mutant.function_id.as_ref().and_then(|id| functions.get(id)) {
                Some(&(_, is_touched)) if mutant.family.is_whole() => is_touched,
                Some(&(first, is_touched)) if first <= mutant.line => {
                    is_touched && spans.any(|it| self.spans(&mutant.file, &it))
                }
                _ => spans.any(|it| self.touch(&mutant.file, it)),
            }
        };
        run.mutants.iter().map(is_touched).collect()
    }

    /// Keeps the mutants that a change touches or whose places are `also` wanted, and their functions.
    pub fn narrow(&self, run: &mut Run, places: &mut Vec<usize>, also: &HashSet<usize>) {
        let touched = self.touch_mutants(run);
        let all = std::mem::take(&mut run.mutants).into_iter().zip(std::mem::take(places)).zip(touched);
        (run.mutants, *places) =
            all.filter(|((_, place), is_touched)| *is_touched || also.contains(place)).map(|it| it.0).unzip();
        let functions: HashSet<&String> = run.mutants.iter().flat_map(|it| &it.function_id).collect();
        run.functions.retain(|it| functions.contains(&it.id) || self.touch_function(it));
    }
}

impl Tree {
    /// What each file of code holds.
    pub fn read_code(&self) -> BTreeMap<String, Vec<u8>> {
        let code = self.files.iter().filter(|it| Language::of_file(it).is_some());
        code.filter_map(|file| Some((file.clone(), std::fs::read(self.base.path(file)).ok()?))).collect()
    }
}

/// git pairs a deleted file only with one that has been added to its index.
fn pair_unstaged_renames(root: &Path, revisions: &mut Vec<Revision>) {
    let is_deleted = |it: &mut Revision| {
        it.bytes.as_ref().is_some_and(|it| !it.is_empty()) && !root.join(&it.now).exists()
    };
    let mut deleted = Vec::from_iter(revisions.extract_if(.., is_deleted));
    for new in revisions.iter_mut().filter(|it| it.bytes.is_none()) {
        let bytes = std::fs::read(root.join(&new.now)).ok();
        if let Some(old) = deleted.iter().position(|it| it.bytes == bytes).map(|it| deleted.remove(it)) {
            (new.file, new.bytes) = (old.file, old.bytes);
        }
    }
    revisions.append(&mut deleted);
}

fn changed_lines(before: &Source, after: &Source) -> Vec<RangeInclusive<usize>> {
    let [old, new] =
        [before, after].map(|it| Vec::from_iter((1..=it.line(it.text.len())).map(|line| it.line_text(line))));
    let steps = similar::capture_diff_slices(Algorithm::Patience, &old, &new);
    let changed = steps.iter().filter(|it| it.tag() != DiffTag::Equal).map(|it| it.new_range());
    changed
        .map(|it| {
            if it.is_empty() { 2 * it.start + 1..=2 * it.start + 1 } else { 2 * (it.start + 1)..=2 * it.end }
        })
        .collect()
}
