//! Tests made of calls that the search has invented.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use audit::{Address, Copy, Plain};
use model::{Mutant, Result};
use serde::Deserialize;
use serde_json::json;

use crate::account::Account;
use crate::altered_search::{self, AlteredSearch};
use crate::destination::{Destination, Naming};
use crate::drafts::{Draft, Drafts};
use crate::search::{self, MUTANTS_PER_BUDGET, Options, Test, module_of};
use crate::survivors::Work;
use crate::time_limit::{Deadline, TimeLimit};

/// Of the time that is left. The rest is for checking these tests together, and for extending the project's own.
const SEARCHS_SHARE: f64 = 1.0 / 3.0;
const UNSTEADY: &str =
    "a test was found, but it does not always pass on the original, or depends on the surroundings";

#[derive(Deserialize)]
#[serde(untagged)]
enum Answer {
    At { at: String },
    Found(Found),
}

#[derive(Deserialize)]
struct Found {
    tests: Vec<Test>,
    /// By id: what stood in the way, and what to test.
    tried: HashMap<String, String>,
    advice: HashMap<String, String>,
}

/// By the mutated file, the one that is to hold its tests.
pub(crate) type DraftsByFile<'m> = BTreeMap<&'m String, Draft>;

pub(crate) fn drafts<'m>(
    root: &Path,
    plain: &Plain,
    mutants: &[&'m Mutant],
    (folder, naming): (&Path, &Naming),
    options: &Options,
) -> Result<DraftsByFile<'m>> {
    let mut drafts = DraftsByFile::new();
    for file in mutants.iter().map(|it| &it.file).collect::<BTreeSet<_>>() {
        let name = module_of(root, file).0.replace(|it: char| !it.is_alphanumeric(), "_");
        let kind = if file.ends_with(".py") {
            String::new()
        } else {
            format!("_{}", file.rsplit('.').next().unwrap_or_default())
        };
        let will_do =
            |it: &PathBuf| !options.numbers_files || options.force || it.symlink_metadata().is_err();
        let path = naming.first_numbered(folder, &format!("{name}{kind}_mutants"), will_do);
        let destination = Destination::new(root, &path, options.force)?;
        let import_root =
            destination.import_root(root, plain.interpreter(), file).filter(|_| !plain.needs_builds());
        drafts.insert(file, Draft::new(destination, import_root));
    }
    Ok(drafts)
}

pub(crate) struct Inventor<'a> {
    pub work: &'a Work<'a>,
    pub drafts: DraftsByFile<'a>,
    /// The run's Python files, but for scripts.
    pub python: &'a [&'a String],
}

impl Inventor<'_> {
    pub fn invent(
        &self,
        copies: &mut [Copy],
        mutants: &[&Mutant],
        limit: &TimeLimit,
        account: &mut Account,
    ) -> Result<()> {
        let Work { targets, checker, options, run, .. } = self.work;
        let files = self.python.iter().map(|file| module_of(targets.root, file).0);
        let libraries = copies[0].libraries().iter().map(|file| module_of(targets.root, file).0);
        let modules = Vec::from_iter(libraries.chain(files.filter(|name| !name.ends_with("__main__"))));
        let packages = &modules.iter().map(|it| it.split('.').next().unwrap_or(it).to_owned()).collect();
        let first_tests = BTreeSet::from_iter(mutants.iter().flat_map(|it| search::nearest_tests(it, run)));
        let nearest = BTreeSet::from_iter(first_tests.iter().map(|it| it.0.clone()));
        let suite = &if nearest.is_empty() { run.test_files.keys().cloned().collect() } else { nearest };
        let mut drafts = Drafts { files: self.drafts.values().cloned().collect(), packages, suite, checker };

        let found = Mutex::new(BTreeMap::new());
        limit.search(SEARCHS_SHARE, |deadline| {
            copies.iter_mut().try_for_each(|it| drafts.clear(it))?;
            self.search(copies, (mutants, modules, &first_tests), (&drafts, deadline), &found)
        })?;
        let mut claimed = Vec::new();
        for found in found.into_inner().unwrap_or_else(PoisonError::into_inner).into_values() {
            found.tried.iter().for_each(|(id, it)| account.note(id, it));
            found.advice.iter().for_each(|(id, it)| account.advise(id, it));
            for test in found.tests {
                claimed.extend(test.kills.clone());
                let mut kept = drafts.files.iter_mut().flat_map(|it| &mut it.tests);
                // The mutants of two functions may lead to one call. A test has room for only one part of a long text.
                let fits = |kept: &Test| {
                    let clashes = |(key, value): &(String, String)| {
                        test.checks.iter().any(|it| it.0 == *key && it.1 != *value)
                    };
                    kept.case == test.case && !kept.checks.iter().any(clashes)
                };
                if let Some(same) = kept.find(|it| fits(it)) {
                    let new = Vec::from_iter(test.checks.into_iter().filter(|it| !same.checks.contains(it)));
                    same.checks.extend(new);
                    same.kills.extend(test.kills);
                } else if let Some(place) = self.drafts.keys().position(|it| **it == test.file) {
                    drafts.files[place].tests.push(test);
                }
            }
        }
        if !claimed.is_empty() {
            (options.say)("Checking the new tests together");
        }
        drafts.keep_the_steady(&mut copies[0], limit, options)?;
        for draft in drafts.files.iter().filter(|it| !it.tests.is_empty()) {
            let text = self.work.formatter.format(&mut copies[0], &draft.destination.in_copy, &draft.text)?;
            account.write(&draft.destination, &text)?;
            for (test, name) in draft.tests.iter().zip(&draft.names) {
                account.credit(&test.kills, format!("{}::{name}", draft.destination.path.display()));
            }
        }
        let dropped =
            if limit.seconds_left() > 0.0 { UNSTEADY } else { "a test was found, too late to check it" };
        claimed.iter().for_each(|id| account.note(id, dropped));
        copies.iter_mut().try_for_each(|it| drafts.clear(it))
    }

    /// Each group's tests are checked as they come, so that a stop loses only the groups that are under way.
    fn search(
        &self,
        copies: &mut [Copy],
        (mutants, modules, first_tests): (&[&Mutant], Vec<String>, &BTreeSet<Address>),
        (drafts, deadline): (&Drafts, Deadline),
        results: &Mutex<BTreeMap<usize, Found>>,
    ) -> Result<()> {
        let Work { targets, checker, options, surroundings, .. } = self.work;
        let by_function = mutants.chunk_by(|a, b| (&a.file, &a.function_id) == (&b.file, &b.function_id));
        let size = |it: &[_]| it.len().div_ceil(it.len().div_ceil(MUTANTS_PER_BUDGET));
        let groups = Vec::from_iter(by_function.flat_map(|it| it.chunks(size(it))));

        (options.say)("Recording the calls that the tests make");
        let order = options.order(self.python, modules, deadline)?;
        let first_tests = Vec::from_iter(first_tests.iter().map(Address::node));
        let order =
            search::with(&order, json!({"do": "kill", "nearest": drafts.suite, "first_tests": first_tests}));
        let (output, workers) = (&drafts.files[0].destination.in_copy, copies.len().min(groups.len()));
        let search =
            AlteredSearch::prepare(surroundings, (&mut copies[0], checker), (&order, output), workers)?;
        let (next, begun) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let mut pairs = Vec::from_iter(copies.iter_mut().zip(search.copies));
        search::in_each(&mut pairs, |_, (copy, altered)| {
            let mut conversation = altered_search::start(altered, &search.order)?;
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            for (number, group) in numbers.map_while(|it| Some((it, groups.get(it)?))) {
                // Checking what is found takes about as long again.
                let share = deadline.seconds_left() * workers as f64 / (2 * (groups.len() - number)) as f64;
                let described = group.iter().map(|it| targets.describe(it)).collect::<Result<Vec<_>>>()?;
                conversation
                    .say(&json!({"mutants": described, "budget": options.budget.min(share.max(1.0))}))?;
                let mut found = loop {
                    match conversation.hear(&altered.copy)? {
                        Answer::Found(found) => break found,
                        Answer::At { at } => {
                            let place = begun.fetch_add(1, Ordering::Relaxed) + 1;
                            (options.say)(&format!(
                                "[{place}/{}] Searching for {}",
                                mutants.len(),
                                targets.title(&at)
                            ));
                        }
                    }
                };
                let draft =
                    Draft { tests: std::mem::take(&mut found.tests), ..self.drafts[&group[0].file].clone() };
                let checked = self.check(copy, Drafts { files: vec![draft], ..*drafts }, &mut found);
                results.lock().unwrap_or_else(PoisonError::into_inner).insert(number, found);
                checked?;
            }
            Ok(Vec::<()>::new())
        })
        .map(drop)
    }

    /// Adds to `found` the tests that pass on the original, with the kills that come twice.
    fn check(&self, copy: &mut Copy, mut drafts: Drafts, found: &mut Found) -> Result<()> {
        if drafts.is_empty() {
            return Ok(());
        }
        drafts.render(copy, false)?;
        let (checked, draft) = (drafts.check_alone(copy, 2)?, &drafts.files[0]);
        for (number, test) in draft.tests.iter().enumerate() {
            let (address, mut kills) = (draft.address_of(number), Vec::new());
            for id in &test.kills {
                drafts.place(copy)?;
                let command = self.work.checker.only(copy, std::slice::from_ref(&address));
                let obstacle = match () {
                    () if checked.refusal.is_some() => {
                        "a test was found, but pytest can't run it in that folder"
                    }
                    () if checked.failed.contains(&address) => UNSTEADY,
                    () if self.work.targets.fails_twice(copy, id, command, checked.seconds)? => {
                        kills.push(id.clone());
                        continue;
                    }
                    () => "a test was found, but it does not always fail on the mutant",
                };
                found.tried.insert(id.clone(), obstacle.into());
            }
            if !kills.is_empty() {
                found.tests.push(Test { kills, ..test.clone() });
            }
        }
        drafts.clear(copy)
    }
}
