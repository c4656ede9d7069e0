//! Judges a start of the mutants' seeded order. Kills come sooner than survivors, so only whole batches count.

use std::collections::{BTreeSet, HashSet};
use std::time::Instant;

use model::{Error, FunctionSample, Mutant, Result, Run, place_in_sample};
use project::Sample;

use crate::judging::Coordinator;
use crate::session::Session;

const FIRST_BATCH: usize = 8;
const MOST_GROWTH: usize = 6;
/// A batch that the deadline cuts off adds nothing to the estimate, so each is planned for this share of the time left.
const SHARE_OF_TIME_LEFT: f64 = 0.7;

pub(crate) fn out_of_time() -> Error {
    Error::CannotJudge("--max-time ran out before a first sample was judged; give it more time".into())
}

pub(crate) fn judge(
    coordinator: &mut Coordinator,
    session: &mut Session,
    sample: Sample,
    deadline: Option<Instant>,
) -> Result<()> {
    let run = &mut coordinator.run;
    let mut order = Vec::from_iter(0..run.mutants.len());
    let size = match sample.functions {
        Some(count) => {
            let needs_a_run = |it: usize| session.context.changes[coordinator.places[it]].is_some();
            put_functions_first(run, &mut order, &needs_a_run, (count, sample.seed))
        }
        None => {
            order.sort_by_cached_key(|&it| place_in_sample(&run.mutants[it].id, sample.seed));
            sample.size.unwrap_or(usize::MAX).min(order.len())
        }
    };
    run.seed = Some(sample.seed);
    let wanted = &order[..size];
    coordinator.announce(wanted)?;
    match deadline {
        Some(deadline) => {
            coordinator.run.judged_in_time = Some(judge_in_batches(coordinator, session, wanted, deadline)?)
        }
        None => coordinator.judge(session, wanted)?,
    }
    order[size..].iter().for_each(|&it| coordinator.run.mutants[it].judgement = None);
    Ok(())
}

/// Gives how many mutants are wanted. Code that is not built has its verdicts already, and takes no place in the sample.
fn put_functions_first(
    run: &mut Run,
    order: &mut [usize],
    needs_a_run: &dyn Fn(usize) -> bool,
    (count, seed): (usize, u64),
) -> usize {
    let open =
        order.iter().filter(|&&it| needs_a_run(it)).filter_map(|&it| run.mutants[it].function_id.as_ref());
    let all = BTreeSet::from_iter(open.map(|id| (place_in_sample(id, seed), id)));
    let chosen: HashSet<&String> = all.iter().take(count).map(|it| it.1).collect();
    let is_wanted = |&it: &usize| {
        !needs_a_run(it) || run.mutants[it].function_id.as_ref().is_some_and(|id| chosen.contains(id))
    };
    order.sort_by_cached_key(|it| !is_wanted(it));
    let size = order.partition_point(is_wanted);
    run.function_sample = Some(FunctionSample { size: chosen.len(), of: all.len() });
    size
}

/// Gives how many of the first of `wanted` have been judged.
fn judge_in_batches(
    coordinator: &mut Coordinator,
    session: &mut Session,
    wanted: &[usize],
    deadline: Instant,
) -> Result<usize> {
    let is_open = |coordinator: &Coordinator, place: &usize| {
        coordinator.run.mutants[wanted[*place]].judgement.is_none()
    };
    let mut judged = (0..wanted.len()).find(|it| is_open(coordinator, it)).unwrap_or(wanted.len());
    // A change has few mutants, and each batch costs runs of the whole suite.
    let mut size = if session.context.settings.since.is_some() { wanted.len() } else { FIRST_BATCH };
    while judged < wanted.len() {
        let end =
            (judged..wanted.len()).filter(|it| is_open(coordinator, it)).nth(size).unwrap_or(wanted.len());
        let began = Instant::now();
        match coordinator.judge(session, &wanted[..end]) {
            Err(Error::Interrupted) if Instant::now() >= deadline => {
                session.abandon_workers();
                break;
            }
            result => result?,
        }
        let share = deadline.saturating_duration_since(Instant::now()).div_duration_f64(began.elapsed());
        let fitting = (size as f64 * share * SHARE_OF_TIME_LEFT) as usize;
        (judged, size) = (end, fitting.clamp(FIRST_BATCH.min(size), size * MOST_GROWTH));
    }
    system::interrupt::set_deadline(None);
    system::interrupt::check()?;
    let is_known = |it: &Mutant| it.judgement.is_some() || it.is_suspect();
    if wanted.is_empty() || coordinator.run.mutants.iter().any(is_known) {
        Ok(judged)
    } else {
        Err(out_of_time())
    }
}
