//! The search for calls runs only in altered surroundings. It never meets a secret, so none can get into an
//! argument or a message; and a test that expects something of a stand-in then fails in the usual ones.

use std::collections::HashSet;
use std::process::Command;
use std::time::Instant;

use audit::Copy;
use model::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::search;
use crate::surroundings::{AlteredCopy, Extent, Surroundings};

const RECORDING: [&str; 4] =
    ["-p", "mutascope_search.recording", "--tb=no", "--continue-on-collection-errors"];

pub(crate) struct AlteredSearch<'a> {
    copies: Vec<AlteredCopy<'a>>,
    order: Value,
}

impl<'a> AlteredSearch<'a> {
    /// `usual` is a copy in the real surroundings.
    pub fn prepare(
        surroundings: &Surroundings<'a>,
        usual: &mut Copy,
        order: &Value,
        workers: usize,
    ) -> Result<Self> {
        let command = recording(usual, order)?;
        let began = Instant::now();
        usual.learn(&command, &usual.scratch("recording.log"))?;
        let (mut seeds, seconds) = (take_recorded(usual)?, began.elapsed().as_secs_f64());
        usual.restore()?;

        let (mut extent, mut first) =
            (Extent::Everything, surroundings.altered("altered-0", Extent::Everything)?);
        let failures = failed_imports(&first.copy, first.inside(first.copy.python()), order)?;
        if failures > 0 {
            let milder = surroundings.altered("milder-0", Extent::PrivateSettings)?;
            if failed_imports(&milder.copy, milder.inside(milder.copy.python()), order)? < failures {
                (extent, first) = (Extent::PrivateSettings, milder);
            }
        }

        // A call whose arguments come from the surroundings is made with others there.
        let mut again = HashSet::new();
        for wanted in surroundings.extents_for_suite() {
            if seeds.is_empty() || !again.is_empty() {
                break;
            }
            let mut own =
                (*wanted != extent).then(|| surroundings.altered("recording", *wanted)).transpose()?;
            let altered = own.as_mut().unwrap_or(&mut first);
            let command = altered.inside(recording(&altered.copy, order)?);
            altered.copy.run(&command, seconds, system::NOWHERE.as_ref())?;
            again.extend(take_recorded(&altered.copy)?);
            altered.restore()?;
        }
        seeds.retain(|it| again.contains(it));

        let others = (1..workers).map(|worker| surroundings.altered(&format!("altered-{worker}"), extent));
        let copies = [Ok(first)].into_iter().chain(others).collect::<Result<_>>()?;
        Ok(Self { copies, order: search::with(order, json!({"seeds": seeds})) })
    }

    /// Each worker gets its own part of the order. The answers are dealt back in turn, one from each worker.
    pub fn ask<T: DeserializeOwned + Send>(
        mut self,
        part: impl Fn(usize) -> Value + Sync,
        announce: impl Fn(&T) + Sync,
    ) -> Result<Vec<T>> {
        let mut answers = search::in_each(&mut self.copies, |worker, altered| {
            let (mut own, order) = (Vec::new(), search::with(&self.order, part(worker)));
            let python = altered.inside(altered.copy.python());
            search::ask_with(&altered.copy, python, search::SEARCH, &order, |answer| {
                announce(&answer);
                own.push(((own.len(), worker), answer));
            })?;
            Ok(own)
        })?;
        answers.sort_by_key(|(turn, _)| *turn);
        Ok(answers.into_iter().map(|(_, answer)| answer).collect())
    }
}

/// Runs the suite, and keeps its calls as the search's seeds. A suite that fails or is missing only gives fewer.
fn recording(copy: &Copy, order: &Value) -> Result<Command> {
    let order = search::with(order, json!({"recorded": copy.scratch("recorded.json")}));
    let mut command = copy.pytest(true, RECORDING);
    command.env("MUTASCOPE_ORDER", search::write_order(copy, &order)?).env("PYTHONHASHSEED", "1");
    Ok(command)
}

fn take_recorded(copy: &Copy) -> Result<Vec<String>> {
    let file = copy.scratch("recorded.json");
    let calls = serde_json::from_slice(&std::fs::read(&file).unwrap_or_default()).unwrap_or_default();
    system::tree::remove(&file).cannot("write in .mutascope").map(|()| calls)
}

/// Only their number, since in the real surroundings an error's words may have a secret in them.
pub(crate) fn failed_imports(copy: &Copy, python: Command, order: &Value) -> Result<usize> {
    let mut count = 0;
    let order = search::with(order, json!({"do": "import"}));
    search::ask_with(copy, python, search::SEARCH, &order, |it: usize| count = it).map(|()| count)
}
