//! Tests made from the project's own, with the assertion that each lacks. `worker/mutascope_amplify` reads and
//! writes them, and all that runs them is here.

mod settling;
mod watching;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use audit::{Address, Copy, Exit};
use languages::Source;
use model::{Context, Error, Mutant, Result, Run};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use similar::TextDiff;

use self::settling::Findings;
use self::watching::{Plan, Watcher};
use crate::account::Account;
use crate::destination::{Destination, Naming};
use crate::search::{self, MUTANTS_PER_BUDGET, nearest_tests};
use crate::survivors::Work;
use crate::time_limit::{Deadline, TimeLimit};

/// Of the time that is left. The rest is for checking the tests together.
const SEARCHS_SHARE: f64 = 0.8;
const NO_ORIGINAL: &str = "no test function comes near it, so there is none to extend";
const UNFIT_ORIGINALS: &str = "its nearest tests are of a kind that can't be copied; try --patch";

/// By their place in a copy, the texts of some files.
type Files = BTreeMap<String, String>;
/// By a file of the project's tests, the one that is to hold their extensions.
type Destinations = BTreeMap<String, Destination>;

/// For a diff they only hold the trials, beside the originals.
pub(crate) fn destinations(
    (root, run): (&Path, &Run),
    mutants: &[&Mutant],
    (folder, naming): (Option<&Path>, &Naming),
    force: bool,
) -> Result<Destinations> {
    let mut found = Destinations::new();
    for file in BTreeSet::from_iter(mutants.iter().flat_map(|it| nearest_tests(it, run)).map(|it| it.0)) {
        let path = Path::new(&file);
        let stem = path.file_stem().filter(|&it| it != "tests" && it != "__init__");
        let stem = stem.or(path.parent().and_then(Path::file_name)).unwrap_or_default().to_string_lossy();
        let stem = format!("{}_extended", naming.subject_of(&stem));
        let (force, folder) = (
            force && folder.is_some(),
            folder.map_or_else(|| root.join(path).with_file_name(""), PathBuf::from),
        );
        let is_free = |it: &PathBuf| {
            (force || it.symlink_metadata().is_err()) && found.values().all(|other| other.path != *it)
        };
        let destination = Destination::new(root, &naming.first_numbered(&folder, &stem, is_free), force)?;
        found.insert(file, destination);
    }
    Ok(found)
}

pub(crate) struct Amplifier<'a> {
    pub work: &'a Work<'a>,
    /// With none, the tests are changed where they are, in a diff.
    pub folder: Option<&'a Path>,
    pub destinations: Destinations,
}

impl Amplifier<'_> {
    pub fn amplify(
        &self,
        copies: &mut [Copy],
        mutants: &[&Mutant],
        limit: &TimeLimit,
        account: &mut Account,
    ) -> Result<()> {
        let Work { plain, run, checker, formatter, .. } = self.work;
        let (mutants, others): (Vec<&Mutant>, Vec<_>) =
            mutants.iter().partition(|it| !nearest_tests(it, run).is_empty());
        others.iter().for_each(|it| account.note(&it.id, NO_ORIGINAL));
        if mutants.is_empty() {
            return Ok(());
        }
        let mut findings = Findings::default();
        limit.search(SEARCHS_SHARE, |deadline| {
            self.search(copies, &mutants, deadline, &mut findings, account)
        })?;
        let is_killed = |it: &&Mutant| findings.kills(&it.id);
        let order = self.order(&Vec::from_iter(mutants.iter().copied().filter(is_killed)))?;
        let written = self.keep_the_steady(&mut copies[0], &order, findings, limit)?;
        for test in &written.tests {
            let Address(file, owner, name) = &test.address;
            let path = self.destination_at(file).map_or(Path::new(file), |it| &it.path);
            let node = Address(path.display().to_string(), owner.clone(), name.clone()).node();
            test.checks.iter().for_each(|(_, kills)| account.credit(kills, node.clone()));
        }
        if let Some(package) = self.missing_package()?.filter(|_| !written.files.is_empty()) {
            account.write(&package, "")?;
        }
        for (file, text) in &written.files {
            match self.destination_at(file) {
                Some(destination) => {
                    account.write(destination, &formatter.format(&mut copies[0], file, text)?)?
                }
                None => account.generated.patch += &self.diff(file, text)?,
            }
        }
        if plain.is_shared() && checker.usual_exit.get() == Some(&Exit::SUCCESS) {
            limit.search(1.0, |_| self.check_outside_state())?;
        }
        Ok(())
    }

    /// A few mutants at a time, so that a stop loses only those.
    fn search(
        &self,
        copies: &mut [Copy],
        mutants: &[&Mutant],
        deadline: Deadline,
        findings: &mut Findings,
        account: &mut Account,
    ) -> Result<()> {
        let Work { plain, run, checker, options, .. } = self.work;
        (options.say)("Watching the project's own tests with each mutant");
        let (nearest, began) =
            (Vec::from_iter(mutants.iter().flat_map(|it| nearest_tests(it, run))), Instant::now());
        if options.max_time.is_none() && checker.usual_exit.get().is_none() {
            checker.learn_suite(&mut copies[0])?;
        } else {
            let command = checker.only(&copies[0], &nearest);
            copies[0].learn(&command, system::NOWHERE.as_ref())?;
        }
        let usual_seconds = began.elapsed().as_secs_f64();
        let workers = if plain.is_shared() { 1 } else { copies.len() };
        let (copies, mut watcher) =
            (&mut copies[..workers], Watcher::new(self, mutants.len(), usual_seconds));
        let mut waiting = mutants.to_vec();
        while !waiting.is_empty() {
            let batch = Vec::from_iter(waiting.drain(..waiting.len().min(MUTANTS_PER_BUDGET * workers)));
            let sightings = tempfile::tempdir().cannot("make a temporary folder")?;
            let order = search::with(&self.order(&batch)?, json!({"sightings": sightings.path()}));
            self.place(&mut copies[0], &Files::new())?;
            let plan: Plan = ask(
                &copies[0],
                &order,
                json!({"do": "plan", "test_files": Vec::from_iter(self.destinations.keys())}),
            )?;
            let seconds = (options.budget * workers as f64).min(deadline.seconds_left() / 4.0);
            let obstacles = watcher.watch(copies, plan, (seconds, deadline), sightings.path())?;
            self.settle(copies, &order, findings, account)?;
            for mutant in batch {
                match obstacles.get(&mutant.id).unwrap_or(&Some(UNFIT_ORIGINALS)) {
                    Some(obstacle) => account.note(&mutant.id, obstacle),
                    None => waiting.push(mutant),
                }
            }
        }
        Ok(())
    }

    fn order(&self, mutants: &[&Mutant]) -> Result<Value> {
        let Work { run, targets, .. } = self.work;
        let describe = |mutant: &&Mutant| {
            Ok(json!({
                "id": mutant.id, "file": mutant.file, "line": mutant.line, "tests": nearest_tests(mutant, run),
                "module": search::module_of(targets.root, &mutant.file).0,
                "code": targets.source(mutant)?.line_text(mutant.line),
            }))
        };
        let places = BTreeMap::from_iter(self.destinations.iter().map(|(file, it)| (file, &it.in_copy)));
        let classes =
            BTreeSet::from_iter(mutants.iter().flat_map(|it| nearest_tests(it, run)).map(|it| (it.0, it.1)));
        let is_beside = |it: &Address| !it.1.is_empty() && classes.contains(&(it.0.clone(), it.1.clone()));
        let methods = run.tests.iter().filter_map(|it| Address::of(&it.id, run)).filter(is_beside);
        Ok(json!({
            "mutants": mutants.iter().map(describe).collect::<Result<Vec<_>>>()?, "destinations": places,
            "methods": BTreeSet::from_iter(methods), "is_patch": self.folder.is_none(),
        }))
    }

    fn destination_at(&self, file: &str) -> Option<&Destination> {
        self.destinations.values().find(|it| it.in_copy == file)
    }

    /// One run of the suite may mend for the next what a trial has left.
    fn check_outside_state(&self) -> Result<()> {
        let mut copy = self.work.plain.unedited("last")?;
        for _ in 0..2 {
            if copy.learn(&copy.suite(), system::NOWHERE.as_ref())? == Exit::SUCCESS {
                return Ok(());
            }
        }
        (self.work.options.say)(
            "warning: the suite no longer passes: a changed test or a mutant has left something behind outside \
             the project, as in its database. Put that right.",
        );
        Ok(())
    }

    /// unittest's runner and Django's search only packages. A folder that has modules is searched some other way.
    fn missing_package(&self) -> Result<Option<Destination>> {
        let has_modules = |folder: &&Path| {
            let mut files = std::fs::read_dir(folder).into_iter().flatten().flatten();
            files.any(|it| it.path().extension().is_some_and(|it| it == "py"))
        };
        let folder = self.folder.filter(|it| !self.work.checker.is_pytest && !has_modules(it));
        folder.map(|it| Destination::new(self.work.targets.root, &it.join("__init__.py"), false)).transpose()
    }

    /// A test of the project's own keeps its encoding and its line ends.
    fn bytes(&self, file: &str, text: &str) -> Vec<u8> {
        match Source::read(self.work.targets.root, file).ok().filter(|_| self.folder.is_none()) {
            Some(source) => source.encode(&text.replace('\n', source.newline())),
            None => text.into(),
        }
    }

    fn place(&self, copy: &mut Copy, files: &Files) -> Result<()> {
        copy.restore().and_then(|()| self.add(copy, files))
    }

    /// Restoring a copy leaves what was written over a file of the project's, so those are put back here.
    fn add(&self, copy: &mut Copy, files: &Files) -> Result<()> {
        for (original, destination) in &self.destinations {
            let file = if self.folder.is_none() { original } else { &destination.in_copy };
            if let Ok(bytes) = std::fs::read(self.work.targets.root.join(file)) {
                copy.write(file, &bytes)?;
            }
        }
        self.missing_package()?.map_or(Ok(()), |it| copy.write(&it.in_copy, b""))?;
        files.iter().try_for_each(|(file, text)| copy.write(file, &self.bytes(file, text)))
    }

    fn diff(&self, file: &str, text: &str) -> Result<String> {
        let old = std::fs::read(self.work.targets.root.join(file)).cannot(format!("read {file}"))?;
        let (old, new) =
            (String::from_utf8_lossy(&old), String::from_utf8_lossy(&self.bytes(file, text)).into_owned());
        let [before, after] =
            ["a", "b"].map(|side| format!("{side}/{file}{}", if file.contains(' ') { "\t" } else { "" }));
        Ok(TextDiff::from_lines(&*old, &*new).unified_diff().header(&before, &after).to_string())
    }
}

fn ask<T: DeserializeOwned>(copy: &Copy, order: &Value, more: Value) -> Result<T> {
    let mut answer = None;
    search::ask(copy, search::AMPLIFY, &search::with(order, more), |it| answer = Some(it))?;
    answer.ok_or_else(|| Error::Internal("the amplifier gave no answer".into()))
}
