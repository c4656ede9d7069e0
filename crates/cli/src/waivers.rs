//! What a change adds that keeps a mutant from failing a gate: acceptances, pragmas and settings.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use model::{Context, Error, LEDGER_FILE, Language, Result, Run};
use project::{Project, Settings};
use report::{Waiver, counted};
use serde_json::Value;
use store::{Acceptance, Ledger};

const SETTINGS_FILES: [&str; 2] = ["pyproject.toml", "setup.cfg"];
/// The settings that change neither what is judged nor what passes.
const HARMLESS: [&str; 4] = ["jobs", "fork", "shortcuts", "matrix"];

/// The project as it was where the branch left its base.
struct Earlier<'p> {
    root: &'p Path,
    commit: String,
}

fn git(root: &Path, arguments: &[&str]) -> Option<String> {
    let output = system::git::command(root).args(arguments).output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

impl<'p> Earlier<'p> {
    fn find(root: &'p Path, base: &str) -> Result<Self> {
        let commit = git(root, &["rev-parse", "--verify", "--end-of-options", &format!("{base}^{{commit}}")]);
        let commit = commit.ok_or_else(|| {
            Error::Usage(format!(
                "the stored run is of the changes since `{base}`, which git no longer has; run again"
            ))
        })?;
        let shared = git(root, &["merge-base", commit.trim(), "HEAD"]).unwrap_or(commit);
        Ok(Self { root, commit: shared.trim().into() })
    }

    fn read(&self, file: &str) -> Option<String> {
        git(self.root, &["cat-file", "blob", &format!("{}:./{file}", self.commit)])
    }

    /// Each changed or new file, with the name that it had.
    fn changed_files(&self) -> BTreeMap<String, String> {
        let listing = git(self.root, &["diff", "--relative", "-M", "--name-status", "-z", &self.commit])
            .unwrap_or_default();
        let untracked =
            git(self.root, &["ls-files", "-z", "--others", "--exclude-standard"]).unwrap_or_default();
        let mut files =
            BTreeMap::from_iter(untracked.split_terminator('\0').map(|it| (it.into(), it.into())));
        let mut fields = listing.split('\0');
        while let Some((status, old)) = fields.next().zip(fields.next()) {
            let new = if status.starts_with(['R', 'C']) { fields.next().unwrap_or(old) } else { old };
            files.insert(new.into(), old.into());
        }
        files
    }
}

/// Nothing for a run that is not of a change.
pub fn of(project: &Project, run: &Run) -> Result<Vec<Waiver>> {
    let Some(base) = &run.invocation.since else { return Ok(Vec::new()) };
    let earlier = Earlier::find(&project.root, base)?;
    let folder = tempfile::tempdir().cannot("make a temporary folder")?;
    for file in SETTINGS_FILES.into_iter().chain([LEDGER_FILE]) {
        earlier
            .read(file)
            .iter()
            .try_for_each(|it| std::fs::write(folder.path().join(file), it))
            .cannot("write a temporary file")?;
    }
    // Of a file that could not be read then, all is new.
    let accepted = Ledger::read(folder.path()).map(|it| it.accepted).unwrap_or_default();
    let mut waivers = acceptances(&accepted, &Ledger::read(&project.root)?.accepted);
    waivers.extend(settings(
        &Settings::read(folder.path()).unwrap_or_default(),
        &Settings::read(&project.root)?,
    ));
    let changed = earlier.changed_files();
    for (file, old_name) in &changed {
        let is_source = Language::of_file(file).is_some();
        let bytes =
            (is_source || file.ends_with(".json")).then(|| std::fs::read(project.root.join(file)).ok());
        let Some(now) = bytes.flatten().map(|it| String::from_utf8_lossy(&it).into_owned()) else { continue };
        let then = || earlier.read(old_name);
        match is_source {
            true if now.contains("no mutate") => {
                waivers.extend(pragmas(file, &then().unwrap_or_default(), &now))
            }
            true => {}
            false => waivers.extend(baseline(file, then, &now)),
        }
    }
    let left_out =
        run.left_out.iter().filter(|it| it.reason != "test code" && changed.contains_key(&it.file));
    waivers.extend(left_out.map(|it| Waiver {
        kind: "Changed, and not mutated,",
        place: it.file.clone(),
        text: it.reason.clone(),
    }));
    Ok(waivers)
}

fn acceptances(then: &[Acceptance], now: &[Acceptance]) -> Vec<Waiver> {
    let whole = |it: &Acceptance| serde_json::json!(it).to_string();
    let known: HashSet<String> = then.iter().map(whole).collect();
    let waiver = |it: &Acceptance| Waiver {
        kind: "Accepted",
        place: it.function.as_ref().map_or(it.file.clone(), |name| format!("{} ({name})", it.file)),
        text: format!("{} because: {}", it.mutant, it.reason)
            + &it
                .evidence
                .as_ref()
                .map(|it| format!("; every run executes: {}", it.command))
                .unwrap_or_default(),
    };
    now.iter().filter(|it| !known.contains(&whole(it))).map(waiver).collect()
}

fn settings(then: &Settings, now: &Settings) -> Vec<Waiver> {
    let (then, now) = (serde_json::json!(then), serde_json::json!(now));
    let mut texts = Vec::new();
    for (key, new) in
        now.as_object().into_iter().flatten().filter(|(key, _)| !HARMLESS.contains(&key.as_str()))
    {
        match (&then[key], new) {
            (Value::Array(old), Value::Array(new)) => {
                texts.extend(new.iter().filter(|it| !old.contains(it)).map(|it| format!("{key} gains {it}")));
                texts.extend(old.iter().filter(|it| !new.contains(it)).map(|it| format!("{key} loses {it}")));
            }
            (old, new) if old != new => {
                texts.push(format!("{key} was {old}, and is {new}").replace("null", "not set"))
            }
            _ => {}
        }
    }
    texts.into_iter().map(|text| Waiver { kind: "Changed", place: "the settings".into(), text }).collect()
}

/// A pragma that has moved to other code is new there.
fn pragmas(file: &str, then: &str, now: &str) -> Vec<Waiver> {
    let [then, now] =
        [then, now].map(|it| Vec::from_iter(it.trim_start_matches('\u{feff}').lines().map(str::trim)));
    let changes = similar::capture_diff_slices(similar::Algorithm::Patience, &then, &now);
    let added = changes.iter().filter(|it| it.tag() != similar::DiffTag::Equal).flat_map(|it| it.new_range());
    let waiver = |line: usize| Waiver {
        kind: "A pragma",
        place: format!("{file}:{}", line + 1),
        text: now[line].into(),
    };
    added.filter(|&line| languages::python::has_pragma(now[line])).map(waiver).collect()
}

/// The JSON of a run that was there before, and so is no stray report, may be a baseline.
fn baseline(file: &str, then: impl Fn() -> Option<String>, now: &str) -> Option<Waiver> {
    let missed = |text: &str| {
        let run: Run = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        Some(HashSet::<String>::from_iter(
            run.mutants.into_iter().filter(|it| it.is_missed()).map(|it| it.id),
        ))
    };
    let count = missed(now)?.difference(&missed(&then()?).unwrap_or_default()).count();
    (count > 0).then(|| Waiver {
        kind: "A baseline",
        place: file.into(),
        text: format!("it gains {}", counted(count, "survivor")),
    })
}
