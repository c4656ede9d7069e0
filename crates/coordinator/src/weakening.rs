//! The mutants that tests reached before a change altered or deleted those tests.

use std::collections::{BTreeSet, HashMap, HashSet};

use languages::Source;
use languages::python::with_their_users;
use model::{Context, Result, Run};
use project::{EarlierTests, Launch};
use reuse::Input;
use runner::{Change, Trace, TracedTest};
use system::tree;
use workspace::Workspace;

use crate::session::Session;
use crate::users::Users;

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
    if context.trace.is_blind || matches!(context.trace.launch, Launch::Command(_)) {
        run.notes.push(
            "Tests have changed, and what they reached can't be told, so every mutant was judged.".into(),
        );
        return Ok((0..run.mutants.len()).collect());
    }
    // Tests that no longer load as they were, since the source has changed too, are known by what they reach now.
    let mut traces = vec![(context.trace, altered_tests(session, context.trace, earlier))];
    let before = context.clock.time("tracing", || trace_as_it_was(context, earlier))?;
    match &before {
        Some(trace) => {
            let reasons = altered_tests(session, trace, earlier).into_iter().zip(thinned_tests(
                trace,
                context.trace,
                earlier,
            ));
            traces.push((trace, reasons.map(|(is_altered, is_thinned)| is_altered || is_thinned).collect()));
        }
        None => run.notes.push(
            "The tests as they were do not run on this source, so what deleted tests reached was not judged."
                .into(),
        ),
    }
    let words = |file: &String| {
        earlier.iter().filter(|it| it.file == *file).flat_map(|it| it.altered.words.clone()).collect()
    };
    let users =
        Vec::from_iter(traces.iter().map(|(trace, _)| Users::in_trace(trace, context.instrumented, &words)));
    let modules: HashMap<&String, usize> =
        context.instrumented.modules.iter().map(|it| &it.source.file).zip(0..).collect();
    let mut used: HashMap<(usize, usize), bool> = HashMap::new();
    let is_reached = |place: &usize| {
        let entry = run.mutants[*place].function_id.as_ref().and_then(|it| session.build.entries.get(it));
        let Some(change) = &context.changes[*place] else { return false };
        let slot = change.slots().0.or(entry.copied());
        let is_run =
            |slot| traces.iter().any(|(trace, altered)| trace.setters_of(slot).any(|it| altered[it]));
        let is_lost =
            |slot| before.as_ref().is_some_and(|it| has_lost_a_test(slot, it, context.trace, earlier));
        if slot.is_some_and(|it| is_run(it) || is_lost(it)) {
            return true;
        }
        let Change::Python { module, site, .. } = change else { return false };
        let index = modules[&module.source.file];
        let at_import =
            site.edits.first().filter(|_| slot.is_none_or(|it| context.trace.was_set_outside_tests(it)));
        let Some(statement) = at_import.and_then(|it| users[0].bindings[index].statement_at(it.start)) else {
            return false;
        };
        *used.entry((index, statement)).or_insert_with(|| {
            let is_used = |(users, (_, altered)): (&Users, &(_, Vec<bool>))| {
                users.by_name(index, statement, &module.source).0.into_iter().any(|it| altered[it as usize])
            };
            users.iter().zip(&traces).any(is_used)
        })
    };
    let places: HashSet<usize> = (0..run.mutants.len()).filter(is_reached).collect();
    let note = format!("Mutants that changed or deleted tests reached are judged too: {}.", places.len());
    run.notes.extend((!places.is_empty()).then_some(note));
    Ok(places)
}

/// Whether a test that now imports from another module has ceased to set a slot.
fn has_lost_a_test(slot: u32, before: &Trace, now: &Trace, earlier: &[EarlierTests]) -> bool {
    let imports_elsewhere =
        |test: &&TracedTest| earlier.iter().any(|it| it.file == test.file && it.altered.imports_elsewhere);
    let mut tests = before.setters_of(slot).map(|it| &before.tests[it]).filter(imports_elsewhere).peekable();
    tests.peek().is_some() && {
        let still: HashSet<&str> = now.setters_of(slot).map(|it| name_in_file(&now.tests[it])).collect();
        tests.any(|it| !still.contains(name_in_file(it)))
    }
}

fn trace_as_it_was(context: &runner::Context, earlier: &[EarlierTests]) -> Result<Option<Trace>> {
    let mut workspace =
        Workspace::create("earlier", context.origin, context.layout.clone(), context.instrumented.slots)?;
    for it in earlier.iter().filter(|it| it.bytes.is_none() || it.now != it.file) {
        // A folder beside the project may be a link to the user's own.
        let path = workspace.base.path(&it.now);
        tree::clear_way(&workspace.base.top, &path)
            .and_then(|()| tree::remove(&path))
            .cannot("write in .mutascope")?;
    }
    for (file, bytes) in earlier.iter().filter_map(|it| Some((&it.file, it.bytes.as_ref()?))) {
        workspace.write(file, bytes)?;
    }
    runner::trace_once(&mut workspace, context.instrumented, &context.trace.launch)
}

/// For each test, whether it, or a fixture or helper that it uses, has been altered.
fn altered_tests(session: &Session, trace: &Trace, earlier: &[EarlierTests]) -> Vec<bool> {
    let files: HashSet<&String> = trace.tests.iter().map(|it| &it.file).collect();
    let names_in = |file: &String, mut names: BTreeSet<String>| {
        let own = earlier.iter().find(|it| it.file == *file);
        names.extend(own.into_iter().flat_map(|it| it.altered.names.clone()));
        if names.is_empty() {
            return names;
        }
        let source = match own.and_then(|it| it.bytes.clone()) {
            Some(bytes) => Source::decode(file, bytes),
            None => Source::read(&session.context.origin.root, file),
        };
        source.map(|it| with_their_users(&it, names)).unwrap_or_default()
    };
    let helpers = earlier.iter().filter(|it| !files.contains(&it.file) && !it.altered.names.is_empty());
    let shared: BTreeSet<String> = helpers.flat_map(|it| names_in(&it.file, BTreeSet::new())).collect();
    let names: HashMap<_, _> = files.iter().map(|&file| (file, names_in(file, shared.clone()))).collect();
    let is_altered =
        |it: &TracedTest| name_in_file(it).split([':', '.']).any(|name| names[&it.file].contains(name));
    let mut altered = Vec::from_iter(trace.tests.iter().map(is_altered));
    for data in earlier.iter().filter(|it| !it.file.ends_with(".py") && !it.altered.names.is_empty()) {
        let input = session.context.instrumented.inputs.number(Input::File(data.file.clone()));
        let is_named = files
            .iter()
            .any(|file| names_in(file, data.altered.names.clone()).len() > data.altered.names.len());
        let reads =
            Vec::from_iter((0..altered.len()).map(|test| trace.footprints.of(test).any(|it| it.has(input))));
        // Nothing tells whose data it is.
        let is_anyones = trace.opened.contains(&data.file) && !is_named && !reads.contains(&true);
        altered.iter_mut().zip(reads).for_each(|(it, reads)| *it |= reads || is_anyones);
    }
    altered
}

/// Its classes and its function, with no parameters.
fn name_in_file(test: &TracedTest) -> &str {
    let name = test.id.split_once("::").map_or(&*test.id, |(_, name)| name);
    name.split('[').next().unwrap_or(name)
}

/// For each earlier test, whether fewer cases of its function pass now, for whatever reason.
fn thinned_tests(before: &Trace, now: &Trace, earlier: &[EarlierTests]) -> Vec<bool> {
    let moved: HashMap<&String, &String> = earlier.iter().map(|it| (&it.file, &it.now)).collect();
    let keys = Vec::from_iter(
        before.tests.iter().map(|it| (*moved.get(&it.file).unwrap_or(&&it.file), name_in_file(it))),
    );
    let passes = |trace: &Trace, test: &TracedTest| {
        isize::from(!test.is_skipped && !trace.failing.contains_key(&test.id))
    };
    let mut lost: HashMap<(&String, &str), isize> = HashMap::new();
    keys.iter().zip(&before.tests).for_each(|(key, it)| *lost.entry(*key).or_default() += passes(before, it));
    now.tests.iter().for_each(|it| *lost.entry((&it.file, name_in_file(it))).or_default() -= passes(now, it));
    keys.iter().map(|key| lost[key] > 0).collect()
}
