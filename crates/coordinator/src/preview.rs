//! Shows likely survivors before the suite is traced, from the tests that ran the changed code last time.

use std::collections::HashMap;

use engine::Finding;
use model::{Error, Event, Result};
use project::{Changes, Sources};
use reuse::{Input, TestMap};

use crate::session::{Listener, Start};

/// With more of the suite than this, the trace itself is hardly later.
const MOST_OF_THE_SUITE: f64 = 0.6;
/// A run that nobody watches pays for a preview only where its suite takes this long, and the tests take a tenth.
const LEAST_SUITE_SECONDS: f64 = 5.0;
const MOST_FOR_A_GATE: f64 = 0.1;

pub(crate) fn show(
    start: &mut Start,
    changes: &Changes,
    sources: &Sources,
    map: &TestMap,
    listener: Listener,
) -> Result<()> {
    let (mutated, others): (Vec<_>, Vec<_>) =
        changes.sources().partition(|it| sources.files.contains(&it.file));
    let changed_parts = mutated
        .iter()
        .flat_map(|source| changes.touched_parts(source).map(|name| Input::Part(source.file.clone(), name)));
    let (mut tests, seconds) = map.callers(changed_parts);
    let holds_tests = |text: &str| text.contains("def test");
    tests.extend(
        others
            .iter()
            .filter(|it| it.file.ends_with(".py") && holds_tests(&it.text))
            .map(|it| it.file.clone()),
    );
    let is_worth_it = match start.settings.before_edits {
        Some(_) => seconds < MOST_OF_THE_SUITE * map.seconds(),
        None => map.seconds() > LEAST_SUITE_SECONDS && seconds < MOST_FOR_A_GATE * map.seconds(),
    };
    if !is_worth_it || mutated.is_empty() || tests.is_empty() {
        return Ok(());
    }
    start.origin.chosen_tests = tests;
    let is_needed = |it: &&String| changes.has(it) || !it.ends_with(".py");
    let sources =
        Sources { files: sources.files.iter().filter(is_needed).cloned().collect(), ..Sources::default() };
    let shown = start.trace(sources, (&HashMap::new(), None), &mut |_| Ok(()), |mut session, run, _| {
        let touched = changes.touch_mutants(&run);
        let wanted = Vec::from_iter(
            (0..touched.len()).filter(|&it| touched[it] && run.mutants[it].judgement.is_none()),
        );
        session.scheduler.only_guesses = true;
        session.judge(&wanted, &mut |finding| match finding {
            Finding::Suspect { mutant, is_reached } => {
                listener(Event::Suspected { mutant: &run.mutants[mutant], is_reached })
            }
            _ => Ok(()),
        })
    });
    start.origin.chosen_tests.clear();
    match shown {
        // These tests may need the others, and the trace says what else is wrong.
        Err(Error::CannotJudge(_) | Error::Usage(_)) => Ok(()),
        shown => shown,
    }
}
