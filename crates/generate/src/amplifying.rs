//! Tests made from the project's own, with the assertion that each lacks. `worker/mutascope_amplify` reads and
//! writes them, and all that runs them is here.

mod settling;
mod watching;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use audit::{Address, Copy, Exit, Plain};
use languages::Source;
use model::{Context, Error, Mutant, Result, Run, Verdict};
use project::Launch;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use similar::TextDiff;

use crate::account::Account;
use crate::destination::{Destination, Naming};
use crate::search::{self, Options};
use crate::surroundings::Surroundings;
use crate::targets::Targets;

/// Of the tests that reach a mutant, this many are tried.
const MOST_ORIGINALS: usize = 6;
const NO_ORIGINAL: &str = "no test function comes near it, so there is none to extend";

/// By their place in a copy, the texts of some files.
type Files = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Plan {
    files: Files,
    /// By id, the trials that each mutant faces.
    faces: BTreeMap<String, Vec<Address>>,
}

impl Plan {
    fn trials(&self) -> Vec<Address> {
        Vec::from_iter(BTreeSet::from_iter(self.faces.values().flatten().cloned()))
    }
}

pub(crate) struct Amplifier<'a> {
    pub plain: &'a Plain,
    pub surroundings: &'a Surroundings<'a>,
    pub run: &'a Run,
    pub targets: &'a Targets<'a>,
    /// With none, the tests are changed where they are, in a diff.
    pub folder: Option<&'a Path>,
    pub naming: &'a Naming,
    pub options: &'a Options<'a>,
}

impl Amplifier<'_> {
    pub fn amplify(&self, copies: &mut [Copy], mutants: &[&Mutant], account: &mut Account) -> Result<()> {
        let (mut described, mut destinations) = (Vec::new(), BTreeMap::new());
        for mutant in mutants {
            let tests = self.originals(mutant);
            let is_declared = self.folder.is_some()
                && !mutant.language.is_native()
                && (mutant.function.is_none()
                    || mutant.insight.why.as_ref().is_some_and(|it| it.test_count == 0))
                && mutant.verdict() == Some(Verdict::Survived);
            if tests.is_empty() && !is_declared {
                account.note(&mutant.id, NO_ORIGINAL);
                continue;
            }
            let extended = tests.iter().map(|it| (&it.0, "extended"));
            for (file, kind) in extended.chain(is_declared.then_some((&mutant.file, "values"))) {
                if !destinations.contains_key(file) {
                    destinations.insert(file.clone(), self.destination(file, kind, &destinations)?);
                }
            }
            described.push(json!({
                "id": mutant.id, "file": mutant.file, "line": mutant.line, "tests": tests, "is_declared": is_declared,
                "module": search::module_of(self.targets.root, &mutant.file).0,
                "code": self.targets.source(mutant)?.line_text(mutant.line),
            }));
        }
        if described.is_empty() {
            return Ok(());
        }
        (self.options.say)("Watching the project's own tests with each mutant");
        let suite = copies[0].suite();
        let usual = copies[0].learn(&suite, system::NOWHERE.as_ref())?;
        let workers = if self.plain.is_shared() { 1 } else { copies.len() };
        let (copies, sightings) =
            (&mut copies[..workers], tempfile::tempdir().cannot("make a temporary folder")?);
        let places = BTreeMap::from_iter(destinations.iter().map(|(file, it)| (file, &it.in_copy)));
        let order = json!({"mutants": described, "destinations": places, "is_patch": self.folder.is_none(), "is_unittest": !self.is_pytest(), "sightings": sightings.path()});
        let plan: Plan = ask(&copies[0], &order, json!({"do": "plan"}))?;
        let seconds = self.watch(copies, &plan, sightings.path())?;
        let run_altered = self.watch_altered(&plan, seconds, &sightings.path().join("altered"))?;
        let has_run_altered = |id: &String| plan.faces[id].iter().any(|it| run_altered.contains(&it.0));
        let written = self.settle(copies, &order)?;
        if self.plain.is_shared() && usual == Exit::SUCCESS {
            self.check_outside_state()?;
        }
        for test in &written.tests {
            let Address(file, owner, name) = &test.address;
            let path =
                destinations.values().find(|it| it.in_copy == *file).map_or(Path::new(file), |it| &it.path);
            account
                .credit(&test.kills, Address(path.display().to_string(), owner.clone(), name.clone()).node());
        }
        for mutant in account.open(mutants).iter().filter(|it| described.iter().any(|own| own["id"] == it.id))
        {
            let has_run = sightings.path().join(&mutant.id).exists();
            account.note(
                &mutant.id,
                match has_run {
                    _ if !plan.faces.contains_key(&mutant.id) => NO_ORIGINAL,
                    true if !has_run_altered(&mutant.id) => {
                        "its nearest tests don't run with other variables, another home folder and other ignored \
                         files, so what they see may be secret"
                    }
                    true => "nothing that its nearest tests can see differs steadily",
                    false => {
                        "copies of its nearest tests don't run in that folder; try their own, or --patch"
                    }
                },
            );
        }
        if let Some(package) = self.missing_package()?.filter(|_| !written.files.is_empty()) {
            account.write(&package, "")?;
        }
        written.files.iter().try_for_each(|(file, text)| {
            match destinations.values().find(|it| it.in_copy == *file) {
                Some(destination) => account.write(destination, text),
                None => self.diff(file, text).map(|diff| account.generated.patch += &diff),
            }
        })
    }

    /// One run of the suite may mend for the next what a trial has left.
    fn check_outside_state(&self) -> Result<()> {
        let mut copy = self.plain.unedited("last")?;
        for _ in 0..2 {
            if copy.learn(&copy.suite(), system::NOWHERE.as_ref())? == Exit::SUCCESS {
                return Ok(());
            }
        }
        (self.options.say)(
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
        let folder = self.folder.filter(|it| !self.is_pytest() && !has_modules(it));
        folder.map(|it| Destination::new(self.targets.root, &it.join("__init__.py"), false)).transpose()
    }

    fn is_pytest(&self) -> bool {
        matches!(Launch::of(&self.run.invocation), Launch::Pytest(..))
    }

    /// A changed literal may bring the nearest test to code that none reaches.
    fn originals(&self, mutant: &Mutant) -> Vec<Address> {
        let Some(why) = &mutant.insight.why else { return Vec::new() };
        let mut seen = BTreeSet::new();
        let addresses = why.nearest_test.iter().chain(&why.tests).filter_map(|it| Address::of(it, self.run));
        addresses.filter(|it| seen.insert(it.clone())).take(MOST_ORIGINALS).collect()
    }

    /// For a diff it only holds the trials, beside the original.
    fn destination(
        &self,
        original: &str,
        kind: &str,
        others: &BTreeMap<String, Destination>,
    ) -> Result<Destination> {
        let (root, path) = (self.targets.root, Path::new(original));
        let stem = path.file_stem().filter(|&it| it != "tests" && it != "__init__");
        let stem = stem.or(path.parent().and_then(Path::file_name)).unwrap_or_default().to_string_lossy();
        let stem = format!("{}_{kind}", self.naming.subject_of(&stem));
        let folder = self.folder.map_or_else(|| root.join(path).with_file_name(""), PathBuf::from);
        let is_free = |it: &PathBuf| {
            (self.options.force || it.symlink_metadata().is_err())
                && others.values().all(|other| other.path != *it)
        };
        Destination::new(root, &self.naming.first_numbered(&folder, &stem, is_free), self.options.force)
    }

    /// A test of the project's own keeps its encoding and its line ends.
    fn bytes(&self, file: &str, text: &str) -> Vec<u8> {
        match Source::read(self.targets.root, file).ok().filter(|_| self.folder.is_none()) {
            Some(source) => source.encode(&text.replace('\n', source.newline())),
            None => text.into(),
        }
    }

    fn place(&self, copy: &mut Copy, files: &Files) -> Result<()> {
        copy.restore().and_then(|()| self.add(copy, files))
    }

    fn add(&self, copy: &mut Copy, files: &Files) -> Result<()> {
        self.missing_package()?.map_or(Ok(()), |it| copy.write(&it.in_copy, b""))?;
        files.iter().try_for_each(|(file, text)| copy.write(file, &self.bytes(file, text)))
    }

    fn diff(&self, file: &str, text: &str) -> Result<String> {
        let old = std::fs::read(self.targets.root.join(file)).cannot(format!("read {file}"))?;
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
