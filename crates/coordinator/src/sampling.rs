//! Judges a start of the mutants' seeded order. Kills come sooner than survivors, so only whole batches count.

use std::collections::{BTreeSet, HashSet};
use std::time::Instant;

use model::{Error, FunctionSample, Result, Run, place_in_sample};
use project::Sample;

use crate::judging::Coordinator;
use crate::session::Session;

const FIRST_BATCH: usize = 8;
const MOST_GROWTH: usize = 6;
/// A batch that the deadline cuts off is of no use to this run, so each is planned for this share of the time left.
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
    let mut is_reused =
        Vec::from_iter(coordinator.places.iter().map(|&it| session.context.changes[it].is_some()));
    is_reused.iter_mut().zip(&run.mutants).for_each(|(is, mutant)| *is &= mutant.judgement.is_some());
    let wanted = &order[..size];
    coordinator.announce(wanted)?;
    let judged = match deadline {
        Some(deadline) => judge_in_batches(coordinator, session, wanted, deadline)?,
        None => coordinator.judge(session, wanted).map(|()| wanted.len())?,
    };
    let run = &mut coordinator.run;
    order[judged..].iter().for_each(|&it| run.mutants[it].judgement = None);
    run.reused = order[..judged].iter().filter(|&&it| is_reused[it]).count();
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
    let (known, mut size) = (judged, FIRST_BATCH);
    while judged < wanted.len() && size > 0 {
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
        (judged, size) = (end, ((size as f64 * share * SHARE_OF_TIME_LEFT) as usize).min(size * MOST_GROWTH));
    }
    system::interrupt::set_deadline(None);
    system::interrupt::check()?;
    if judged == known && judged < wanted.len() {
        coordinator
            .run
            .notes
            .push("--max-time was too short to add to the sample; give it more time.".into());
    }
    if judged == 0 && !wanted.is_empty() { Err(out_of_time()) } else { Ok(judged) }
}
