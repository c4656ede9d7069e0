//! Joins what the analysis, the build and the trace found into a run that has no verdicts yet.

use std::collections::HashMap;

use languages::python::Site;
use model::{Function, Inventory, LeftOut, OutputValue, Outputs, Run, Test, TestStatus};
use native::{Build, Placement};

use runner::{Trace, TracedTest};
use workspace::Origin;

use crate::inventory::{Targets, unjudged_run};

/// The run before any verdict, and by id each Python mutant's module and site.
pub(crate) fn assemble(
    origin: &Origin,
    targets: &Targets,
    bases: &[u32],
    build: &Build,
    trace: &Trace,
) -> (Run, HashMap<String, (usize, Site)>) {
    let mut inventory = Inventory { left_out: targets.left_out.clone(), ..Inventory::default() };
    inventory.extend(build.inventory.clone());
    targets.drop_what_is_not_ours(&mut inventory);
    let mut outputs = native_outputs(build, trace);
    for function in &mut inventory.functions {
        function.outputs = outputs.remove(&function.id);
        note_tests(function, build.entries.get(&function.id).copied(), trace);
    }
    let mut sites = HashMap::new();
    for (index, (module, &base)) in targets.modules.iter().zip(bases).enumerate() {
        let file = &module.source.file;
        if trace.is_test_code(file) && !targets.named.contains(file) {
            inventory.left_out.push(LeftOut { file: file.clone(), reason: "test code".into() });
            continue;
        }
        let mut functions = module.functions.clone();
        let outputs = module.output_mutants(
            |slot| trace.observed.get(&(base + slot)),
            |function, outputs| functions[function].0.outputs = Some(outputs),
        );
        for (mut mutant, site) in module.mutants(|slot| trace.was_set(base + slot)).into_iter().chain(outputs)
        {
            if site.reached.is_some_and(|slot| !trace.was_set(base + slot)) && mutant.judgement.is_none() {
                mutant.judgement = trace.lost.judgement(&mutant);
            }
            sites.insert(mutant.id.clone(), (index, site));
            inventory.mutants.push(mutant);
        }
        for (mut function, entered) in functions {
            note_tests(&mut function, entered.map(|slot| base + slot), trace);
            inventory.functions.push(function);
        }
    }
    let mut run = unjudged_run(&origin.root, inventory);
    // The edits fit the bytes that were analysed, whatever the user has saved since.
    for source in targets.modules.iter().map(|module| &module.source) {
        run.sources.entry(source.file.clone()).and_modify(|hash| *hash = Run::hash_source(&source.bytes));
    }
    run.tests = listed_tests(trace);
    let hashed =
        |file: &String| Some((file.clone(), Run::hash_source(&std::fs::read(origin.root.join(file)).ok()?)));
    run.test_files = trace.test_files.iter().filter_map(hashed).collect();
    run.notes.extend(trace.slowdowns.iter().cloned().chain(trace.lost.note()));
    if trace.usual_status != 0 {
        run.notes.push(format!(
            "pytest exits with {} though no test fails, so that status killed nothing.",
            trace.usual_status
        ));
    }
    run.notes.extend(system::fence::shortfall().filter(|_| origin.is_fenced).map(String::from));
    (run, sites)
}

/// By function, the values that its guards move.
fn native_outputs<'b>(build: &'b Build, trace: &Trace) -> HashMap<&'b String, Outputs> {
    let mut all = HashMap::new();
    for mutant in &build.inventory.mutants {
        let from = mutant.insight.output.as_ref().and_then(|it| it.from.clone());
        let Some((function, value)) = mutant.function_id.as_ref().zip(from) else { continue };
        let outputs: &mut Outputs =
            all.entry(function).or_insert(Outputs { finite: true, stable: true, ..Outputs::default() });
        if outputs.values.iter().all(|it| it.value != value) {
            let seen = matches!(build.placements.get(&mutant.id), Some(Placement::Switch(it)) if trace.was_set(it.hit));
            outputs.values.push(OutputValue { value, seen, status: None, status_by_checks: None });
            outputs.seen_count += usize::from(seen);
        }
    }
    all
}

/// The trace's tests keep their places; those that fail come last.
fn listed_tests(trace: &Trace) -> Vec<Test> {
    let status = |test: &TracedTest| if test.is_skipped { TestStatus::Skipped } else { TestStatus::Passed };
    let traced = trace.tests.iter().map(|it| (&it.id, status(it), it.seconds));
    traced
        .chain(trace.failing.keys().map(|id| (id, TestStatus::Failing, 0.0)))
        .map(|(id, status, seconds)| Test {
            id: id.clone(),
            status,
            seconds,
            kills: None,
            unique_kills: None,
        })
        .collect()
}

fn note_tests(function: &mut Function, entered: Option<u32>, trace: &Trace) {
    let tests: Vec<_> =
        entered.into_iter().flat_map(|slot| trace.setters_of(slot)).map(|test| &trace.tests[test]).collect();
    function.reached_by_count = tests.len();
    function.reached_by = tests.iter().take(Function::TESTS_NAMED).map(|test| test.id.clone()).collect();
}
