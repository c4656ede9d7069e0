//! The mutants that some edits touch, for `watch`.

use std::collections::HashSet;

use model::Run;
use project::Changes;
use reuse::Input;

use crate::session::Session;

/// For each of the run's mutants: whether it lies in an edited function, or an edited test or helper reaches it.
pub(crate) fn edited(session: &Session, changes: &Changes, run: &Run) -> Vec<bool> {
    let (trace, inputs) = (session.context.trace, session.context.instrumented.inputs);
    let helpers = changes.sources().filter(|it| !run.sources.contains_key(&it.file));
    let parts = helpers.flat_map(|source| {
        changes.touched_parts(source).map(|name| inputs.number(Input::Part(source.file.clone(), name)))
    });
    let parts = Vec::from_iter(parts);
    let is_edited = |test: usize| match session.context.origin.sees_reads() {
        true => trace.footprints.of(test).any(|own| parts.iter().any(|&it| own.has(it))),
        false => changes.has(&trace.tests[test].file),
    };
    let tests = Vec::from_iter((0..trace.tests.len()).map(is_edited));
    let functions: HashSet<&String> =
        run.functions.iter().filter(|it| changes.touch_function(it)).map(|it| &it.id).collect();
    let mut edited = changes.touch_mutants(run);
    for ((is_edited, mutant), candidate) in edited.iter_mut().zip(&run.mutants).zip(session.candidates) {
        *is_edited |= mutant.function_id.as_ref().is_some_and(|id| functions.contains(id))
            || candidate.iter().flat_map(|it| it.reaching).any(|&test| tests[test as usize]);
    }
    edited
}
