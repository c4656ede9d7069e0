//! Which mutants a shard judges. Times and traces differ between machines, so only the source decides.

use std::collections::BTreeSet;

use model::{Family, Invocation, Run, SHARD_FORMAT, Shard, Share};
use runner::Change;

use crate::fingerprint;
use crate::session::{Session, Start};

/// Mutants of like cost are dealt round in turn, so each shard gets its part of every kind and every function.
pub(crate) fn narrow(start: &Start, share: Share, session: &Session, run: &mut Run, places: &mut Vec<usize>) {
    let kind = |index: &usize| {
        let (mutant, case) = (&run.mutants[*index], session.context.changes[places[*index]].as_ref());
        let needs_a_build = case.map(|it| matches!(it, Change::Built(..)));
        // An empty body is the likeliest to hang; code outside functions needs a new import.
        (needs_a_build, mutant.function.is_none(), mutant.family == Family::Extreme)
    };
    let mut order: Vec<usize> = (0..run.mutants.len()).collect();
    order.sort_by_key(kind);
    let mut own: Vec<usize> = order.into_iter().skip(share.index - 1).step_by(share.count).collect();
    own.sort_unstable();
    let shard = label(start, share, run, own.clone(), &session.context.trace.opened);
    (run.mutants, *places) = own.into_iter().map(|index| (run.mutants[index].clone(), places[index])).unzip();
    run.shard = Some(shard);
}

/// `whole` has the mutants of all shards.
pub(crate) fn label(
    start: &Start,
    share: Share,
    whole: &Run,
    places: Vec<usize>,
    opened: &BTreeSet<String>,
) -> Shard {
    let Start { settings, origin, .. } = start;
    let how = Invocation { python: String::new(), ..start.invocation.clone() };
    let settings = (how, origin.interpreter.version, settings.import_time, settings.shortcuts);
    Shard {
        format: SHARD_FORMAT,
        share,
        version: env!("CARGO_PKG_VERSION").into(),
        source: fingerprint::of_source(origin, opened),
        settings: model::digest(&settings),
        all_mutants: Run::hash_source(whole.mutants.iter().map(|it| &*it.id).collect::<String>().as_bytes()),
        places,
    }
}
