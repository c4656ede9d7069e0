//! Why the tests miss a mutant, and which of them is the nearest to noticing it.

use std::collections::HashMap;

use model::{Cause, Mutant, Run, Verdict, Why};
use runner::{Change, Trace};

use crate::session::Session;

/// With a matrix or sanitizers, it also notes the tests that reach each mutant.
pub(crate) fn explain(session: &Session, run: &mut Run, places: &[usize]) {
    let (trace, instrumented) = (session.context.trace, session.context.instrumented);
    let entries: HashMap<&String, u32> =
        instrumented.entries().chain(session.build.entries.iter().map(|(id, slot)| (id, *slot))).collect();
    let mut breadth = vec![0; trace.tests.len()];
    entries.values().flat_map(|&slot| trace.setters_of(slot)).for_each(|test| breadth[test] += 1);
    let mut reached: HashMap<&str, Vec<(usize, u32)>> = HashMap::new();
    for function in run.functions.iter().filter(|it| it.reached_by_count > 0) {
        reached
            .entry(&function.file)
            .or_default()
            .extend(entries.get(&function.id).map(|&slot| (function.line, slot)));
    }
    let outputs: HashMap<_, _> =
        run.functions.iter().filter_map(|it| Some((&it.id, it.outputs.as_ref()?))).collect();
    for (mutant, &place) in run.mutants.iter_mut().zip(places) {
        let Some(change) = &session.context.changes[place] else { continue };
        let (own, infected) = change.slots();
        if run.invocation.matrix || (session.context.settings.sanitize && mutant.language.is_native()) {
            mutant.insight.reached_by = own.into_iter().flat_map(|slot| trace.setters_of(slot)).collect();
        }
        if !matches!(mutant.verdict(), Some(Verdict::Survived | Verdict::NotCovered)) {
            continue;
        }
        let entry = mutant.function_id.as_ref().and_then(|id| entries.get(id)).copied();
        let neighbours = reached.get(&*mutant.file).into_iter().flatten();
        let neighbour = neighbours.min_by_key(|(line, _)| line.abs_diff(mutant.line)).map(|&(_, slot)| slot);
        let name = mutant.function.as_deref().and_then(|it| it.rsplit(['.', ':']).next()).unwrap_or_default();
        let name = name.trim_matches('_').to_lowercase();
        // A test that is named after the function, and that runs little else, is about that function.
        let rank = |&test: &usize| {
            let traced = &trace.tests[test];
            let own_name = traced
                .id
                .split_once("::")
                .unwrap_or_default()
                .1
                .split('[')
                .next()
                .unwrap_or_default()
                .to_lowercase();
            (!traced.is_function, !own_name.contains(&name), breadth[test])
        };
        let mut nearer_first = [infected, own, entry, neighbour].into_iter().flatten();
        let nearest = nearer_first.find_map(|slot| trace.setters_of(slot).min_by_key(rank));
        let outputs = mutant.function_id.as_ref().and_then(|id| outputs.get(id));
        let from = mutant.insight.output.as_ref().and_then(|it| it.from.as_ref());
        let unseen = outputs.and_then(|it| it.values.iter().find(|it| !it.seen && Some(&it.value) == from));
        let (cause, text) = match unseen.filter(|_| mutant.verdict() == Some(Verdict::Survived)) {
            Some(value) => (Cause::NeverDiffers, format!("no test makes it return `{}`", value.value)),
            None => cause(trace, mutant, change),
        };
        let nearest_test = nearest.map(|test| trace.tests[test].id.clone());
        let setters = own.map_or(&[][..], |slot| trace.setters(slot));
        // One case of each function says more than many cases of one.
        let ids = Vec::from_iter(setters.iter().map(|&it| &trace.tests[it as usize].id));
        let functions = Vec::from_iter(ids.chunk_by(|a, b| a.split('[').next() == b.split('[').next()));
        let firsts = functions.iter().map(|cases| cases[0]);
        let others = functions.iter().flat_map(|cases| cases[1..].iter().copied());
        let tests = firsts.chain(others).take(Why::TESTS_NAMED).cloned().collect();
        mutant.insight.why = Some(Why { cause, text, nearest_test, tests, test_count: setters.len() });
    }
}

fn cause(trace: &Trace, mutant: &Mutant, change: &Change) -> (Cause, String) {
    if mutant.verdict() == Some(Verdict::NotCovered) {
        return (Cause::NotReached, "no test, fixture or import reaches this code".into());
    }
    if let (Change::Python { site, base, .. }, false) = (change, trace.is_blind)
        && let Some(infected) = site.infected.as_ref().filter(|it| !trace.was_set(base + it.unequal))
    {
        let aside =
            if trace.was_set(base + infected.slot) { " (they differ only as `1` and `1.0` do)" } else { "" };
        return (
            Cause::NeverDiffers,
            format!("tests reach it, but the value never differs: {}{aside}", infected.lack),
        );
    }
    (Cause::Unnoticed, "tests run the changed code, and no assertion sees the difference".into())
}
