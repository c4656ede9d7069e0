//! The lines that differ from a git commit, with uncommitted and untracked ones.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::Path;

use languages::Source;
use model::{Edit, Error, Mutant, Result, Run};
use system::Base;

use crate::{EarlierTests, Tree};

#[derive(Debug, serde::Serialize)]
pub struct Changes {
    /// For each file, ranges in which line `n` is `2n`; an odd number is a gap from which lines were deleted.
    lines: BTreeMap<String, Vec<RangeInclusive<usize>>>,
    pub earlier_tests: Vec<EarlierTests>,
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
        let tracked = git(root, &["ls-files", "-z", "--recurse-submodules"])?;
        let tracked: HashSet<&str> = tracked.split('\0').collect();
        let ignored =
            git(root, &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
        let ignored: HashSet<&Path> = ignored.split_terminator('\0').map(Path::new).collect();
        let mut changes = BTreeMap::new();
        for name in files {
            let Some(file) = &Base::alone(root).name(&project.path(name)) else { continue };
            let ranges = if let Some(old) = old_names.get(file.as_str()) {
                let options =
                    ["-U0", "--inter-hunk-context=0", "--text", "--ignore-cr-at-eol", "--", old, file];
                git(root, &[&diff[..], &options].concat())?.lines().filter_map(new_lines).collect()
            } else if tracked.contains(file.as_str())
                || Path::new(file).ancestors().any(|it| ignored.contains(it))
            {
                Vec::new()
            } else {
                vec![0..=usize::MAX]
            };
            changes.extend((!ranges.is_empty()).then(|| (name.clone(), ranges)));
        }
        let untracked = git(root, &["ls-files", "-z", "--others", "--exclude-standard"])?;
        let earlier = |(new, old): (&str, &str)| {
            let [file, now] = [old, new].map(|it| project.name(&root.join(it)));
            let read = || git_bytes(root, &["cat-file", "blob", &format!("{}:{old}", shared.trim())]).ok();
            // Beside the project, only what lies in a folder around it bears on its suite.
            let file = file.filter(|it| !it.trim_start_matches("../").contains('/') || tree.is_own(it))?;
            EarlierTests::of(&project.root, file.clone(), now.unwrap_or(file), read)
        };
        let untracked =
            untracked.split_terminator('\0').filter(|it| !old_names.contains_key(it)).map(|it| (it, it));
        let all = old_names.iter().map(|(&new, &old)| (new, old)).chain(untracked);
        Ok(Self { lines: changes, earlier_tests: all.filter_map(earlier).collect() })
    }

    pub fn has(&self, file: &str) -> bool {
        self.lines.contains_key(file)
    }

    fn touch(&self, file: &str, first: usize, last: usize) -> bool {
        self.lines.get(file).into_iter().flatten().any(|it| *it.start() <= 2 * last && 2 * first <= *it.end())
    }

    /// Keeps the mutants whose edits span a change or whose places are `also` wanted, and their functions.
    pub fn narrow(&self, root: &Path, run: &mut Run, places: &mut Vec<usize>, also: &HashSet<usize>) {
        let touched = run.functions.iter().filter(|it| self.touch(&it.file, it.line, it.end_line));
        let mut functions: HashSet<String> = touched.map(|it| it.id.clone()).collect();
        let sources: HashMap<&String, Source> =
            self.lines.keys().filter_map(|it| Some((it, Source::read(root, it).ok()?))).collect();
        let is_touched = |mutant: &Mutant| {
            let is_whole = mutant.family.is_whole();
            let lines = |edit: &Edit| {
                sources.get(&mutant.file).map(|it| [edit.start, edit.end].map(|at| it.line_on_disk(at)))
            };
            match mutant.function_id.as_ref().filter(|_| is_whole) {
                Some(function) => functions.contains(function),
                None => mutant
                    .edits
                    .iter()
                    .filter_map(lines)
                    .chain([[mutant.line; 2]])
                    .any(|[first, last]| self.touch(&mutant.file, first, last)),
            }
        };
        let all = std::mem::take(&mut run.mutants).into_iter().zip(std::mem::take(places));
        (run.mutants, *places) =
            all.filter(|(mutant, place)| is_touched(mutant) || also.contains(place)).unzip();
        functions.extend(run.mutants.iter().filter_map(|it| it.function_id.clone()));
        run.functions.retain(|it| functions.contains(&it.id));
    }
}

/// From a hunk's header, `@@ -3,2 +4,5 @@`.
fn new_lines(line: &str) -> Option<RangeInclusive<usize>> {
    let numbers = line.strip_prefix("@@ ")?.split(' ').nth(1)?.strip_prefix('+')?;
    let (first, count) = numbers.split_once(',').unwrap_or((numbers, "1"));
    let (first, count): (usize, usize) = first.parse().ok().zip(count.parse().ok())?;
    Some(if count == 0 { 2 * first + 1..=2 * first + 1 } else { 2 * first..=2 * (first + count - 1) })
}
