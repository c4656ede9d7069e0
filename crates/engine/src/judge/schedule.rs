//! Shares the jobs among the lanes.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, PoisonError};

use model::{Error, Judgement, Result};

use super::controls::Controls;
use super::evidence::{Inquiry, Ruling};
use super::{Give, Lane, Record};
use crate::plan::{Job, Planner, Route};

/// A lane takes a few neighbours at a time: the first one's killer is the best guess for the rest.
const BATCH: usize = 4;

/// Runs `work` in every lane at once, and hands what they send to `receive`. One lane's error stops all.
pub(super) fn in_each_lane<'a, T: Send>(
    lanes: &mut [Lane<'a>],
    work: impl Fn(&mut Lane<'a>, &Sender<T>) -> Result<bool> + Sync,
    mut receive: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let (stopped, work) = (&AtomicBool::new(false), &work);
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|scope| {
        let threads: Vec<_> = (lanes.iter_mut().zip(std::iter::repeat(sender)))
            .map(|(lane, sender)| {
                scope.spawn(move || {
                    while !stopped.load(Ordering::Relaxed)
                        && work(lane, &sender).inspect_err(|_| stopped.store(true, Ordering::Relaxed))?
                    {
                    }
                    Ok(())
                })
            })
            .collect();
        let received = receiver
            .iter()
            .try_for_each(&mut receive)
            .inspect_err(|_| stopped.store(true, Ordering::Relaxed));
        let ended = threads
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|_| Err(Error::Internal("a lane panicked".into()))));
        ended.fold(received, Result::and)
    })
}

/// `plan` gives the job for a mutant; jobs are made when needed, since each lists its tests.
pub(super) fn judge_all<'a>(
    lanes: &mut [Lane<'a>],
    planner: &Planner<'a>,
    record: &Record,
    mut pending: Vec<(usize, Route)>,
    plan: &(dyn Fn(usize) -> Option<Job<'a>> + Sync),
    give: Give,
) -> Result<()> {
    // Going cold costs a lane its collected process, so all that can be done warm comes first.
    pending.sort_by_key(|&(mutant, route)| (route, mutant));
    let queue = Mutex::new(VecDeque::from(pending));
    let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let lane_count = lanes.len();
    let work = |lane: &mut Lane<'a>, sender: &Sender<_>| {
        let batch: Vec<(usize, Route)> = {
            let mut queue = queue();
            let size = (queue.len() / (BATCH * lane_count)).clamp(1, BATCH).min(queue.len());
            queue.drain(..size).collect()
        };
        for job in batch.iter().filter_map(|&(mutant, route)| Some(Job { route, ..plan(mutant)? })) {
            let slower =
                if job.route == Route::Warm { planner.loading_route(job.file) } else { Route::Fresh };
            match (Inquiry {
                lane,
                rebuilt: None,
                planner,
                record,
                job: &job,
                unrepeated: Default::default(),
            })
            .rule()?
            {
                Ruling::Given(decision) => drop(sender.send((job.mutant, decision))),
                Ruling::NeedsColdRoute => queue().push_back((job.mutant, slower)),
            }
        }
        Ok(!batch.is_empty())
    };
    in_each_lane(lanes, work, |(mutant, decision)| give(mutant, decision))
}

pub(super) fn settle_controls<'a>(
    lanes: &mut [Lane<'a>],
    planner: &Planner<'a>,
    record: &Record,
) -> Result<()> {
    in_each_lane(lanes, |lane, _| Controls { lane, planner, record }.settle().map(|()| false), |()| Ok(()))
}

pub(super) fn judge_rebuilt<'a>(
    lane: &mut Lane<'a>,
    rebuilt: &mut Lane<'a>,
    planner: &Planner<'a>,
    record: &Record,
    job: Job<'a>,
) -> Result<Judgement> {
    let (job, rebuilt) = (&Job { route: Route::Fresh, ..job }, Some(rebuilt));
    match (Inquiry { lane, rebuilt, planner, record, job, unrepeated: Default::default() }).rule()? {
        Ruling::Given(decision) => Ok(decision.judgement),
        Ruling::NeedsColdRoute => Err(Error::Internal("a new process could not run the tests".into())),
    }
}
