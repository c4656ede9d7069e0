//! Runs the trials, and keeps what each run saw in a file of its own.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use audit::{Address, Copy};
use model::{Context, Result};

use super::{Amplifier, Files, Plan};
use crate::search;

const SIGHTINGS_VARIABLE: &str = "MUTASCOPE_SIGHTINGS";
const LATER_VARIABLE: &str = "MUTASCOPE_LATER";

impl Amplifier<'_> {
    fn watching(&self, copy: &Copy, trials: &[Address], hash_seed: &str) -> Command {
        let mut command = copy.only(trials);
        command.env(SIGHTINGS_VARIABLE, copy.scratch("sightings")).env("PYTHONHASHSEED", hash_seed);
        command.args(["-p", "mutascope_amplify.plugin"].iter().filter(|_| self.is_pytest()));
        command
    }

    /// The trials that run together. A file that does not load would keep pytest from running the others.
    fn batches<'t>(&self, trials: &'t [Address]) -> Vec<&'t [Address]> {
        trials.chunk_by(|a, b| a.0 == b.0 || !self.is_pytest()).collect()
    }

    /// Runs all trials with no mutant in altered surroundings. Gives the files of those that could run there.
    pub(super) fn watch_altered(
        &self,
        plan: &Plan,
        seconds: f64,
        sightings: &Path,
    ) -> Result<BTreeSet<String>> {
        let (all, mut seen, mut files) = (plan.trials(), Vec::new(), BTreeSet::new());
        for extent in self.surroundings.extents_for_suite() {
            let left = Vec::from_iter(all.iter().filter(|it| !files.contains(&it.0)).cloned());
            if left.is_empty() {
                break;
            }
            let mut altered = self.surroundings.altered("altered", *extent)?;
            for trials in self.batches(&left) {
                altered.restore()?;
                self.add(&mut altered.copy, &plan.files)?;
                let command = altered.inside(self.watching(&altered.copy, trials, "1"));
                altered.copy.run(&command, seconds, system::NOWHERE.as_ref())?;
                let file = altered.copy.scratch("sightings");
                let lines = std::fs::read(&file).unwrap_or_default();
                // A process that was stopped may have left half a line.
                if let Some(end) = lines.iter().rposition(|it| *it == b'\n') {
                    seen.extend(&lines[..=end]);
                    files.extend(trials.iter().map(|it| it.0.clone()));
                }
                system::tree::remove(&file).cannot("write in .mutascope")?;
            }
        }
        std::fs::write(sightings, seen).cannot("write in the temporary folder").map(|()| files)
    }

    /// Runs all trials twice with no mutant, in two orders and at two dates, and then each mutant's own with it.
    /// Gives the longest time that a run with none took.
    pub(super) fn watch(&self, copies: &mut [Copy], plan: &Plan, sightings: &Path) -> Result<f64> {
        let mut all = plan.trials();
        let watching = |copy: &mut Copy, tests: &[Address], hash_seed: &str| -> Result<Command> {
            self.place(copy, &plan.files).map(|()| self.watching(copy, tests, hash_seed))
        };
        let keep = |copy: &Copy, name: &str| {
            let _ = std::fs::copy(copy.scratch("sightings"), sightings.join(name));
            system::tree::remove(&copy.scratch("sightings")).cannot("write in .mutascope")
        };
        let mut seconds = 0.0_f64;
        for (name, hash_seed) in [("first", "1"), ("second", "2")] {
            for tests in self.batches(&all) {
                let (mut command, began) = (watching(&mut copies[0], tests, hash_seed)?, Instant::now());
                command.envs((name == "second").then_some((LATER_VARIABLE, "1")));
                copies[0].run(&command, f64::INFINITY, system::NOWHERE.as_ref())?;
                seconds = began.elapsed().as_secs_f64().max(seconds);
            }
            keep(&copies[0], name)?;
            all.reverse();
        }
        let workers = copies.len();
        search::in_each(copies, |worker, copy| {
            for (id, trials) in plan.faces.iter().skip(worker).step_by(workers) {
                let command = watching(copy, trials, "1")?;
                self.targets.run(copy, id, &command, seconds)?;
                keep(copy, id)?;
            }
            self.place(copy, &Files::new())?;
            plan.files.keys().try_for_each(|file| copy.write(file, b"")).map(|()| Vec::<()>::new())
        })
        .map(|_| seconds)
    }
}
