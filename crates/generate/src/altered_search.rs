//! The search for calls runs only in altered surroundings. It never meets a secret, so none can get into an
//! argument or a message; and a test that expects something of a stand-in then fails in the usual ones.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use audit::{Copy, Exit};
use model::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::checking::{Checker, QUICKLY};
use crate::search::{self, Conversation};
use crate::surroundings::{AlteredCopy, Extent, Surroundings};

const RECORDING: [&str; 3] = ["-p", "mutascope_search.recording", "--continue-on-collection-errors"];

#[derive(Default, Deserialize)]
struct Recorded {
    calls: Vec<String>,
    /// How many tests ran in the time, and whether that is all of them.
    tests: usize,
    is_whole: bool,
}

pub(crate) struct AlteredSearch<'a> {
    pub copies: Vec<AlteredCopy<'a>>,
    pub order: Value,
}

impl<'a> AlteredSearch<'a> {
    /// `usual` is a copy in the real surroundings, and `output` is where in it one of the new files will lie.
    pub fn prepare(
        surroundings: &Surroundings<'a>,
        (usual, checker): (&mut Copy, &Checker),
        (order, output): (&Value, &str),
        workers: usize,
    ) -> Result<Self> {
        let command = recording(usual, order)?;
        let began = Instant::now();
        let exit = usual.learn(&command, &usual.scratch("recording.log"))?;
        let (recorded, seconds) = (take_recorded(usual)?, began.elapsed().as_secs_f64());
        if recorded.is_whole && only_files(order).is_empty() && exit == Exit::SUCCESS {
            let _ = checker.usual_exit.set(exit);
        }
        usual.restore()?;

        let order = search::with(order, json!({"output": output}));
        let has_conftest =
            Path::new(output).ancestors().any(|it| usual.root().join(it).join("conftest.py").is_file());
        let mut best: Option<(usize, Extent, Value, AlteredCopy)> = None;
        for (number, (extent, sets_up)) in ways_to_load(surroundings, has_conftest).into_iter().enumerate() {
            let mut altered = surroundings.altered(&format!("altered-0-{number}"), extent)?;
            altered.copy.write(output, b"")?;
            let order = search::with(&order, json!({"sets_up": sets_up}));
            let failures = failed_imports(&altered.copy, altered.inside(altered.copy.python()), &order)?;
            if best.as_ref().is_none_or(|it| failures < it.0) {
                best = Some((failures, extent, order, altered));
            }
            if failures == 0 {
                break;
            }
        }
        let (_, extent, order, mut first) = best.expect("there is always a way to try");

        // A call whose arguments come from the surroundings is made with others there. Only the tests that the
        // fence has learned from may run.
        let (mut seeds, mut again) = (recorded.calls, HashSet::new());
        let repeated = search::with(&order, json!({"most_tests": recorded.tests}));
        for wanted in surroundings.extents_for_suite() {
            if seeds.is_empty() || !again.is_empty() {
                break;
            }
            let mut own =
                (*wanted != extent).then(|| surroundings.altered("recording", *wanted)).transpose()?;
            let altered = own.as_mut().unwrap_or(&mut first);
            let command = altered.inside(recording(&altered.copy, &repeated)?);
            altered.copy.run(&command, seconds, system::NOWHERE.as_ref())?;
            again.extend(take_recorded(&altered.copy)?.calls);
            altered.restore()?;
        }
        seeds.retain(|it| again.contains(it));

        let others = (1..workers).map(|worker| surroundings.altered(&format!("altered-{worker}"), extent));
        let mut copies = [Ok(first)].into_iter().chain(others).collect::<Result<Vec<_>>>()?;
        copies.iter_mut().try_for_each(|it| it.copy.write(output, b""))?;
        Ok(Self { copies, order: search::with(&order, json!({"seeds": seeds})) })
    }
}

pub(crate) fn start(altered: &AlteredCopy, order: &Value) -> Result<Conversation> {
    let python = altered.inside(altered.copy.python());
    Conversation::start(&altered.copy, python, search::SEARCH, &with_arguments(&altered.copy, order))
}

/// The best first: how much is altered, and whether pytest first loads its settings, plugins and conftest files.
/// Those are the suite's own code, so they run only where the suite may.
fn ways_to_load(surroundings: &Surroundings, has_conftest: bool) -> Vec<(Extent, bool)> {
    let mut ways = vec![(Extent::Everything, false), (Extent::PrivateSettings, false)];
    for &extent in surroundings.extents_for_suite() {
        let is_best = has_conftest && extent == Extent::Everything;
        ways.insert(if is_best { 0 } else { ways.len() }, (extent, true));
    }
    ways
}

/// With those that pytest takes in this copy.
pub(crate) fn with_arguments(copy: &Copy, order: &Value) -> Value {
    let pytest = copy.pytest(false, order["output"].as_str());
    let arguments = pytest.get_args().map(|it| it.to_string_lossy()).skip_while(|it| it != "-q");
    search::with(order, json!({"pytest": Vec::from_iter(arguments)}))
}

/// Runs the suite, and keeps its calls as the search's seeds. A suite that fails or is missing only gives fewer.
fn recording(copy: &Copy, order: &Value) -> Result<Command> {
    let order = search::with(order, json!({"recorded": copy.scratch("recorded.json")}));
    let only = only_files(&order);
    let mut command = copy.pytest(only.is_empty(), RECORDING.into_iter().chain(QUICKLY).chain(only));
    command.env("MUTASCOPE_ORDER", search::write_order(copy, &order)?).env("PYTHONHASHSEED", "1");
    Ok(command)
}

/// Under a time limit, even collecting the other tests would take too much of it.
fn only_files(order: &Value) -> Vec<&str> {
    let nearest = order["nearest"].as_array().filter(|_| order["has_time_limit"] == true);
    nearest.into_iter().flatten().filter_map(Value::as_str).collect()
}

fn take_recorded(copy: &Copy) -> Result<Recorded> {
    let file = copy.scratch("recorded.json");
    let calls = serde_json::from_slice(&std::fs::read(&file).unwrap_or_default()).unwrap_or_default();
    system::tree::remove(&file).cannot("write in .mutascope").map(|()| calls)
}

/// Only their number, since in the real surroundings an error's words may have a secret in them.
pub(crate) fn failed_imports(copy: &Copy, python: Command, order: &Value) -> Result<usize> {
    let mut count = 0;
    let order = search::with(&with_arguments(copy, order), json!({"do": "import"}));
    Conversation::start(copy, python, search::SEARCH, &order)?.hear_all(copy, |it: usize| count = it)?;
    Ok(count)
}
