//! Which mutants a shard judges. Times and traces differ between machines, so only the source decides.

use model::{Family, Inputs, Invocation, Run, SHARD_FORMAT, Shard, Share};

use crate::plan::Change;
use crate::reuse;
use crate::session::{Session, Start};

/// Mutants of like cost are dealt round in turn, so each shard gets its part of every kind and every function.
pub(crate) fn narrow(start: &Start, share: Share, session: &Session, run: &mut Run, places: &mut Vec<usize>) {
    let kind = |index: &usize| {
        let (mutant, case) = (&run.mutants[*index], session.docket.cases[places[*index]].as_ref());
        let needs_a_build = case.map(|it| matches!(it.change, Change::Built));
        // An empty body is the likeliest to hang; code outside functions needs a new import.
        (needs_a_build, mutant.function.is_none(), mutant.family == Family::Extreme)
    };
    let mut order: Vec<usize> = (0..run.mutants.len()).collect();
    order.sort_by_key(kind);
    let mut own: Vec<usize> = order.into_iter().skip(share.index - 1).step_by(share.count).collect();
    own.sort_unstable();
    let inputs = &session.docket.bench.planner.suite.inputs;
    let shard = label(start, share, run, own.clone(), inputs);
    (run.mutants, *places) = own.into_iter().map(|index| (run.mutants[index].clone(), places[index])).unzip();
    run.shard = Some(shard);
}

/// `whole` has the mutants of all shards.
pub(crate) fn label(start: &Start, share: Share, whole: &Run, places: Vec<usize>, inputs: &Inputs) -> Shard {
    let Start { settings, origin, .. } = start;
    let how = Invocation { python: String::new(), ..start.invocation.clone() };
    let settings = (how, origin.interpreter.version, settings.import_time, settings.shortcuts);
    Shard {
        format: SHARD_FORMAT,
        share,
        version: env!("CARGO_PKG_VERSION").into(),
        source: reuse::of_source(origin, inputs),
        settings: Run::hash_source(format!("{settings:?}").as_bytes()),
        all_mutants: Run::hash_source(whole.mutants.iter().map(|it| &*it.id).collect::<String>().as_bytes()),
        places,
    }
}
