//! Why the tests miss a mutant, and which of them is the nearest to noticing it.

use std::collections::HashMap;

use model::{Cause, Function, Judgement, Mutant, Run, Verdict, Why};
use runner::{Change, Trace};

use crate::session::Session;

/// With a matrix or sanitizers, it also notes the tests that reach each mutant.
pub(crate) fn explain(session: &Session, run: &mut Run, places: &[usize]) {
    let (trace, instrumented) = (session.context.trace, session.context.instrumented);
    let entries: HashMap<&String, u32> =
        instrumented.entries().chain(session.build.entries.iter().map(|(id, slot)| (id, *slot))).collect();
    for function in run.functions.iter_mut().filter(|it| it.reached_by_count > Function::TESTS_NAMED) {
        function.test_places =
            entries.get(&function.id).into_iter().flat_map(|&slot| trace.setters_of(slot)).collect();
    }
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
        if let Some(reason) = sameness(trace, change).filter(|_| mutant.verdict() == Some(Verdict::Survived))
        {
            mutant.judgement = Some(Judgement::because(Verdict::Equivalent, reason));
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
        let test_places =
            setters.iter().filter(|_| setters.len() > Why::TESTS_NAMED).map(|&it| it as usize).collect();
        mutant.insight.why =
            Some(Why { cause, text, nearest_test, tests, test_count: setters.len(), test_places });
    }
}

/// A test may still see such an edit, as by reading the source, so this is asked only of a survivor.
fn sameness<'c>(trace: &Trace, change: &Change<'c>) -> Option<&'c String> {
    let Change::Python { site, base, .. } = *change else { return None };
    let infected = site.infected.as_ref().filter(|it| it.is_conclusive && !trace.is_blind)?;
    (trace.was_set(base + site.reached?) && !trace.was_set(base + infected.slot)).then_some(&infected.lack)
}

fn cause(trace: &Trace, mutant: &Mutant, change: &Change) -> (Cause, String) {
    if mutant.verdict() == Some(Verdict::NotCovered) {
        return (Cause::NotReached, "no test, fixture or import reaches this code".into());
    }
    if trace.is_blind {
        return (Cause::Unknown, "every test passes with it; it is not known whether any runs it".into());
    }
    let (own, returned) = change.slots();
    let who = match own.is_some_and(|slot| trace.was_set(slot) && trace.setters(slot).is_empty()) {
        true => "it runs only outside the tests, as while modules load",
        false => "tests run it",
    };
    let unnoticed =
        || (Cause::Unnoticed, format!("{who}; its value does differ, and no assertion sees the difference"));
    let infected = match change {
        Change::Python { site, base, .. } => site.infected.as_ref().map(|it| (it, base)),
        _ => None,
    };
    let moves_a_value = mutant.insight.output.as_ref().is_some_and(|it| it.from.is_some());
    match infected {
        _ if moves_a_value && returned.is_none_or(|it| trace.was_set(it)) => unnoticed(),
        Some((it, base)) if !trace.was_set(base + it.unequal) => {
            let aside =
                if trace.was_set(base + it.slot) { " (they differ only as `1` and `1.0` do)" } else { "" };
            (Cause::NeverDiffers, format!("{who}, but the value never differs: {}{aside}", it.lack))
        }
        Some((it, base)) if it.witnessed.is_some_and(|slot| trace.was_set(base + slot)) => unnoticed(),
        _ => (
            Cause::Unknown,
            format!(
                "{who}, and every test passes; it is not known whether an input or an assertion is missing"
            ),
        ),
    }
}
