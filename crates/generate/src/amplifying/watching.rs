//! Runs the trials, and keeps what each run saw in a file of its own.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use audit::{Address, Copy};
use model::{Context, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::{Amplifier, Files};
use crate::checking::QUICKLY;
use crate::search;
use crate::surroundings::AlteredCopy;
use crate::time_limit::Deadline;

/// Names the file that `mutascope_amplify/schedule.py` reads.
const SCHEDULE_VARIABLE: &str = "MUTASCOPE_SCHEDULE";
/// The trials run three times with no mutant, and about once with one.
const RUNS_PER_BUDGET: f64 = 4.0;
/// With less, a run's start would take longer than its trials.
const LEAST_SECONDS: f64 = 3.0;
/// Of the time that is left once the trials have run with no mutant. What they see is lost unless it is checked.
const SHARE_FOR_CHECKS: f64 = 0.5;

#[derive(Deserialize)]
pub(super) struct Plan {
    files: Files,
    /// The most promising first.
    trials: Vec<Address>,
    /// By id, the trials that each mutant faces.
    faces: BTreeMap<String, BTreeSet<Address>>,
    /// The names that the project's nearest tests call or read.
    used_by_tests: Vec<String>,
}

pub(super) struct Watcher<'a> {
    amplifier: &'a Amplifier<'a>,
    /// One for each extent that has been needed so far.
    altered: Vec<AlteredCopy<'a>>,
    begun: AtomicUsize,
    mutants: usize,
    /// What a run of the tests that the trials are made from has taken.
    usual_seconds: f64,
}

/// One run of some trials.
#[derive(Clone, Copy)]
struct Schedule<'t> {
    trials: &'t [Address],
    /// After so long, only the project's tests as they stand are still tried, and each with one case.
    seconds: f64,
    is_later: bool,
    used_by_tests: &'t [String],
}

impl<'a> Watcher<'a> {
    pub fn new(amplifier: &'a Amplifier<'a>, mutants: usize, usual_seconds: f64) -> Self {
        Self { amplifier, altered: Vec::new(), begun: AtomicUsize::new(0), mutants, usual_seconds }
    }

    /// Runs the trials twice with no mutant, in two orders and at two dates; then in altered surroundings; and then
    /// each mutant's own with it. Gives by id what stands in the way, should no check tell the mutant apart; or
    /// none, if its turn has not come.
    pub fn watch(
        &mut self,
        copies: &mut [Copy],
        Plan { files, mut trials, faces, ref used_by_tests }: Plan,
        (budget, deadline): (f64, Deadline),
        sightings: &Path,
    ) -> Result<HashMap<String, Option<&'static str>>> {
        let (amplifier, limit) = (self.amplifier, (budget / RUNS_PER_BUDGET).max(LEAST_SECONDS));
        let mut seconds = 0.0_f64;
        for (name, is_later) in [("first", false), ("second", true)] {
            // The second has no more trials than the first had time for, and should not lose any of them.
            let schedule = Schedule {
                trials: &trials,
                seconds: limit * if is_later { 2.0 } else { 1.0 },
                is_later,
                used_by_tests,
            };
            if !trials.is_empty() {
                amplifier.place(&mut copies[0], &files)?;
                let (command, began) = (command(amplifier, &copies[0], schedule)?, Instant::now());
                // A changed test may hang where no signal of its own can end it.
                copies[0].run(
                    &command,
                    2.0 * (self.usual_seconds + schedule.seconds),
                    system::NOWHERE.as_ref(),
                )?;
                seconds = began.elapsed().as_secs_f64().max(seconds);
            }
            let have_run = keep(&copies[0], &sightings.join(name))?;
            trials.retain(|it| have_run.contains(&it.2));
            trials.reverse();
        }
        let schedule = Schedule { trials: &trials, seconds: 2.0 * limit, is_later: false, used_by_tests };
        let run_altered = self.watch_altered(&files, schedule, seconds, &sightings.join("altered"))?;

        let (workers, work, begun, mutants) = (copies.len(), amplifier.work, &self.begun, self.mutants);
        let seconds_for_checks = SHARE_FOR_CHECKS * deadline.seconds_left();
        let obstacles = search::in_each(copies, |worker, copy| {
            let mut obstacles = Vec::new();
            for (id, own) in faces.iter().skip(worker).step_by(workers) {
                if !obstacles.is_empty() && deadline.seconds_left() < seconds_for_checks {
                    obstacles.push((id.clone(), None));
                    continue;
                }
                let place = begun.fetch_add(1, Ordering::Relaxed) + 1;
                (work.options.say)(&format!(
                    "[{place}/{mutants}] Extending tests for {}",
                    work.targets.title(id)
                ));
                let mut own = Vec::from_iter(trials.iter().filter(|it| own.contains(it)).cloned());
                let has_run = !own.is_empty();
                own.retain(|it| run_altered.contains(&it.2));
                let obstacle = match (has_run, own.is_empty()) {
                    (false, _) => {
                        "copies of its nearest tests don't run in that folder; try their own, or --patch"
                    }
                    (true, true) => {
                        "its nearest tests don't run with other variables, another home folder and other ignored \
                         files, so what they see may be secret"
                    }
                    (true, false) => {
                        amplifier.place(copy, &files)?;
                        let command = command(amplifier, copy, Schedule { trials: &own, ..schedule })?;
                        work.targets.run(copy, id, &command, seconds)?;
                        keep(copy, &sightings.join(id))?;
                        "its nearest tests see no difference that is steady and worth a check"
                    }
                };
                obstacles.push((id.clone(), Some(obstacle)));
            }
            Ok(obstacles)
        })?;
        Ok(obstacles.into_iter().collect())
    }

    /// Gives the names of those that could run there.
    fn watch_altered(
        &mut self,
        files: &Files,
        schedule: Schedule,
        seconds: f64,
        sightings: &Path,
    ) -> Result<BTreeSet<String>> {
        let (surroundings, mut have_run) = (self.amplifier.work.surroundings, BTreeSet::new());
        for (number, extent) in surroundings.extents_for_suite().iter().enumerate() {
            let has_run =
                |file: &String| schedule.trials.iter().any(|it| it.0 == *file && have_run.contains(&it.2));
            let left = Vec::from_iter(schedule.trials.iter().filter(|it| !has_run(&it.0)).cloned());
            if left.is_empty() {
                break;
            }
            if number == self.altered.len() {
                self.altered.push(surroundings.altered(&format!("watched-{number}"), *extent)?);
            }
            let altered = &mut self.altered[number];
            altered.restore()?;
            self.amplifier.add(&mut altered.copy, files)?;
            let command = command(self.amplifier, &altered.copy, Schedule { trials: &left, ..schedule })?;
            altered.copy.run(&altered.inside(command), seconds, system::NOWHERE.as_ref())?;
            have_run.extend(keep(&altered.copy, sightings)?);
        }
        Ok(have_run)
    }
}

fn command(
    amplifier: &Amplifier,
    copy: &Copy,
    Schedule { trials, seconds, is_later, used_by_tests }: Schedule,
) -> Result<Command> {
    let (file, names) = (copy.scratch("schedule.json"), Vec::from_iter(trials.iter().map(|it| &it.2)));
    let schedule = json!({
        "trials": names, "seconds": seconds, "is_later": is_later, "sightings": copy.scratch("sightings"),
        "used_by_tests": used_by_tests,
    });
    system::tree::write(&file, schedule.to_string()).cannot("write in .mutascope")?;
    system::tree::remove(&copy.scratch("sightings")).cannot("write in .mutascope")?;
    // Named by their files, so that one that does not load leaves the others to run.
    let plugin = ["-p", "mutascope_amplify.plugin", "--continue-on-collection-errors"];
    let files = BTreeSet::from_iter(trials.iter().map(|it| &*it.0));
    let mut command = match amplifier.work.checker.is_pytest {
        true => copy.pytest(false, plugin.into_iter().chain(QUICKLY).chain(files)),
        false => copy.only(trials),
    };
    command.env(SCHEDULE_VARIABLE, file).env("PYTHONHASHSEED", if is_later { "2" } else { "1" });
    Ok(command)
}

/// Adds what the last run in a copy saw to a file. Gives the names of the trials that saw anything.
fn keep(copy: &Copy, sightings: &Path) -> Result<BTreeSet<String>> {
    let mut lines = std::fs::read(copy.scratch("sightings")).unwrap_or_default();
    // A process that was stopped may have left half a line.
    lines.truncate(lines.iter().rposition(|it| *it == b'\n').map_or(0, |it| it + 1));
    let looks =
        serde_json::Deserializer::from_slice(&lines).into_iter::<(String, IgnoredAny, i32, IgnoredAny)>();
    let names = looks.map_while(std::result::Result::ok).filter(|it| it.2 >= 0).map(|it| it.0).collect();
    let all = [std::fs::read(sightings).unwrap_or_default(), lines].concat();
    std::fs::write(sightings, all).cannot("write in the temporary folder")?;
    system::tree::remove(&copy.scratch("sightings")).cannot("write in .mutascope").map(|()| names)
}
