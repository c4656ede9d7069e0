//! The mutants that tests reached before a change altered or deleted those tests.

use std::collections::{BTreeSet, HashMap, HashSet};

use languages::Source;
use languages::python::with_their_users;
use model::{Result, Run};
use project::{EarlierTests, Launch};
use runner::Trace;
use workspace::Workspace;

use crate::session::Session;

/// It traces the suite with those files as they were, and gives places among the session's mutants.
pub(crate) fn reached_by_altered_tests(
    session: &Session,
    earlier: &[EarlierTests],
    run: &mut Run,
) -> Result<HashSet<usize>> {
    let context = session.context;
    if earlier.is_empty() {
        return Ok(HashSet::new());
    }
    let mut workspace =
        Workspace::create("earlier", context.origin, context.layout.clone(), context.instrumented.slots)?;
    earlier.iter().try_for_each(|it| workspace.write(&it.file, &it.bytes))?;
    let trace = match &context.trace.launch {
        Launch::Command(_) => None,
        _ if context.trace.is_blind => None,
        launch => context
            .clock
            .time("tracing", || runner::trace_once(&mut workspace, context.instrumented, launch))?,
    };
    let Some(trace) = trace else {
        run.notes.push(
            "Tests have changed, and what they reached can't be told, so every mutant was judged.".into(),
        );
        return Ok((0..run.mutants.len()).collect());
    };
    let altered = altered_tests(session, &trace, earlier);
    // Tests that no longer load as they were, since the source has changed too, are known by what they reach now.
    let traces = [(&trace, altered), (context.trace, altered_tests(session, context.trace, earlier))];
    let is_reached = |place: &usize| {
        let entry = run.mutants[*place].function_id.as_ref().and_then(|it| session.build.entries.get(it));
        let slot = context.changes[*place].as_ref().and_then(|it| it.slots().0.or(entry.copied()));
        slot.is_some_and(|slot| {
            traces.iter().any(|(trace, altered)| trace.setters_of(slot).any(|it| altered[it]))
        })
    };
    let places: HashSet<usize> = (0..run.mutants.len()).filter(is_reached).collect();
    let note = format!("Mutants that changed or deleted tests reached are judged too: {}.", places.len());
    run.notes.extend((!places.is_empty()).then_some(note));
    Ok(places)
}

/// For each test, whether it, or a fixture or helper that it uses, has been altered.
fn altered_tests(session: &Session, trace: &Trace, earlier: &[EarlierTests]) -> Vec<bool> {
    let files: HashSet<&String> = trace.tests.iter().map(|it| &it.file).collect();
    let names_in = |file: &String, mut names: BTreeSet<String>| {
        let own = earlier.iter().find(|it| it.file == *file);
        names.extend(own.into_iter().flat_map(|it| it.altered.clone()));
        let source = match own {
            Some(own) => Source::decode(file, own.bytes.clone()),
            None => Source::read(&session.context.origin.root, file),
        };
        source.map(|it| with_their_users(&it, names)).unwrap_or_default()
    };
    let helpers = earlier.iter().filter(|it| !files.contains(&it.file));
    let shared: BTreeSet<String> = helpers.flat_map(|it| names_in(&it.file, BTreeSet::new())).collect();
    let names: HashMap<_, _> = files.iter().map(|&file| (file, names_in(file, shared.clone()))).collect();
    let function =
        |id: &str| id.split('[').next().and_then(|it| it.rsplit([':', '.']).next()).map(String::from);
    trace
        .tests
        .iter()
        .map(|it| function(&it.id).is_some_and(|name| names[&it.file].contains(&name)))
        .collect()
}
