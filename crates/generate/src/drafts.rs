//! Files of invented tests, and the plain runs that show that they pass on the original.

use std::collections::BTreeSet;

use audit::{Address, Copy};
use model::Result;
use serde::Deserialize;
use serde_json::json;

use crate::checking::{Checked, Checker, NOT_BESIDE_SUITE};
use crate::destination::Destination;
use crate::search::{self, Options, Test};
use crate::time_limit::TimeLimit;

/// Each has another order for sets of strings; two in a row would miss a dependence on it too often.
const HASH_SEEDS: [u8; 5] = [3, 4, 5, 6, 7];
/// Until this round each test has its own function, so that one that fails takes no others with it.
const FIRST_MERGED_ROUND: usize = 3;

/// A file of tests that is not written yet.
#[derive(Clone)]
pub(crate) struct Draft {
    pub destination: Destination,
    pub tests: Vec<Test>,
    pub import_root: Option<String>,
    /// Blocks of source that come before the tests.
    pub loader: Vec<String>,
    pub text: String,
    /// For each test, its function.
    pub names: Vec<String>,
}

impl Draft {
    pub fn new(destination: Destination, import_root: Option<String>) -> Self {
        let (tests, loader, text, names) = Default::default();
        Self { destination, import_root, tests, loader, text, names }
    }

    pub fn address_of(&self, test: usize) -> Address {
        Address(self.destination.in_copy.clone(), String::new(), self.names[test].clone())
    }
}

#[derive(Clone)]
pub(crate) struct Drafts<'a> {
    pub files: Vec<Draft>,
    /// The project's top-level modules.
    pub packages: &'a BTreeSet<String>,
    /// Files of tests whose style the new ones follow.
    pub suite: &'a BTreeSet<String>,
    pub checker: &'a Checker,
}

impl Drafts<'_> {
    /// Gives each its text. Unless like tests are merged, each has its own function.
    pub fn render(&mut self, copy: &Copy, merges: bool) -> Result<()> {
        #[derive(Deserialize)]
        struct Rendered {
            text: String,
            names: Vec<String>,
        }
        let files = self
            .files
            .iter()
            .map(|it| json!({"tests": it.tests, "root": it.import_root, "loader": it.loader}));
        let order = json!({"do": "write", "test_files": Vec::from_iter(files), "packages": self.packages, "merges": merges, "suite": self.suite});
        let mut drafts = self.files.iter_mut();
        search::ask(copy, search::SEARCH, &order, |Rendered { text, names }| {
            drafts.next().into_iter().for_each(|it| (it.text, it.names) = (text.clone(), names.clone()))
        })
    }

    pub fn place(&self, copy: &mut Copy) -> Result<()> {
        copy.restore()?;
        let mut written = self.files.iter().filter(|it| !it.tests.is_empty());
        written.try_for_each(|it| copy.write(&it.destination.in_copy, it.text.as_bytes()))
    }

    /// Also of the earlier tests that they are to replace.
    pub fn clear(&self, copy: &mut Copy) -> Result<()> {
        copy.restore()?;
        self.files.iter().try_for_each(|it| copy.write(&it.destination.in_copy, b""))
    }

    fn addresses(&self) -> Vec<Address> {
        self.files.iter().flat_map(|it| (0..it.tests.len()).map(|test| it.address_of(test))).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.files.iter().all(|it| it.tests.is_empty())
    }

    pub fn check_alone(&self, copy: &mut Copy, hash_seed: u8) -> Result<Checked> {
        let check = |copy: &mut Copy, tests: &[Address]| {
            self.checker.alone(copy, &|it| self.place(it), tests, hash_seed)
        };
        let checked = check(copy, &self.addresses())?;
        let any_leaves_state = self.files.iter().flat_map(|it| &it.tests).any(|it| it.leaves_state);
        if checked.failed.is_empty() || checked.refusal.is_some() || !any_leaves_state {
            return Ok(checked);
        }
        // Those that pass on their own are victims of what another new test leaves.
        let again = check(copy, &Vec::from_iter(checked.failed))?;
        Ok(Checked { breaks_others: again.failed.is_empty(), ..again })
    }

    /// Whether there were any to drop.
    fn drop_failed(&mut self, checked: &Checked) -> bool {
        let before = self.addresses();
        let mut addresses = before.iter();
        for draft in &mut self.files {
            draft.tests.retain(|test| {
                let has_failed = addresses.next().is_some_and(|it| checked.failed.contains(it));
                !(has_failed || (checked.breaks_others && test.leaves_state))
            });
        }
        self.addresses().len() < before.len()
    }

    /// Keeps the tests that always pass, together and beside the suite; if time runs out, those that have so far.
    /// Gives what pytest said, if it can't run them.
    pub fn keep_the_steady(
        &mut self,
        copy: &mut Copy,
        limit: &TimeLimit,
        options: &Options,
    ) -> Result<Option<String>> {
        let (mut steady, mut round, mut refusal, mut rendered) = (Vec::new(), 0, None, None);
        limit.finish(|| {
            while round <= HASH_SEEDS.len() && !self.is_empty() {
                let merges = round >= FIRST_MERGED_ROUND;
                if rendered != Some(merges) {
                    self.render(copy, merges)?;
                    rendered = Some(merges);
                }
                let checked = match HASH_SEEDS.get(round) {
                    Some(&seed) => self.check_alone(copy, seed)?,
                    None if limit.is_interrupted() || !self.checker.has_time_for_suite => break,
                    None => {
                        (options.say)("Running the suite with the new tests");
                        self.clear(copy).and_then(|()| self.checker.learn_suite(copy))?;
                        self.checker.beside_suite(copy, &|it| self.place(it), &self.addresses())?
                    }
                };
                if self.drop_failed(&checked) {
                    (rendered, refusal) = (None, checked.refusal);
                    steady.clear();
                    self.clear(copy)?;
                } else {
                    (round, steady) = (round + 1, self.files.clone());
                }
            }
            Ok(())
        })?;
        self.files = steady;
        if round <= HASH_SEEDS.len() && !self.is_empty() {
            (options.say)(NOT_BESIDE_SUITE);
        }
        Ok(refusal.filter(|_| self.is_empty()))
    }
}
