//! Checks stored verdicts the slow way: make the edit, rebuild, and run plain pytest on the whole suite.

use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Instant;

use model::{Error, Mutant, Result, Run, Verdict};
use serde::Serialize;

use crate::{ByHand, Project};

/// A result that contradicts a verdict must come this many times running; chance is not a wrong verdict.
const TRIES: usize = 3;

#[derive(Debug, Serialize)]
pub struct Finding {
    pub id: String,
    pub file: String,
    pub line: usize,
    pub description: String,
    pub verdict: Verdict,
    /// `passes`, `fails` or `does not compile`.
    pub by_hand: &'static str,
    pub right: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Audit {
    pub schema: u32,
    pub checked: usize,
    pub wrong: usize,
    pub mutants: Vec<Finding>,
}

/// Half of the sample is mutants that were not killed, as far as there are enough of each kind.
fn sample<'r>(candidates: &[&'r Mutant], size: usize, seed: u64) -> Vec<&'r Mutant> {
    let mut shuffled = candidates.to_vec();
    fastrand::Rng::with_seed(seed).shuffle(&mut shuffled);
    let (mut killed, mut others): (Vec<&Mutant>, Vec<_>) =
        shuffled.into_iter().partition(|it| it.verdict() == Some(Verdict::Killed));
    others.truncate(size.div_ceil(2).max(size.saturating_sub(killed.len())));
    killed.truncate(size - others.len());
    killed.into_iter().chain(others).collect()
}

/// Audits `size` of `candidates`, which are mutants of `run`.
pub fn audit(
    project: &Project,
    run: &Run,
    candidates: &[&Mutant],
    (size, seed, jobs): (usize, u64, usize),
    on_finding: &mut dyn FnMut(&Finding),
) -> Result<Audit> {
    let can_be_checked = |it: &&Mutant| {
        !it.edits.is_empty() && !matches!(it.verdict(), None | Some(Verdict::Skipped | Verdict::Flaky))
    };
    let chosen = sample(&Vec::from_iter(candidates.iter().copied().filter(can_be_checked)), size, seed);
    if chosen.is_empty() {
        return Err(Error::CannotJudge(
            "the stored run has no verdict to check; run `mutascope run` first".into(),
        ));
    }
    let by_hand = &ByHand::like(project, run, jobs)?;
    let usual_seconds = {
        let (copy, began) = (by_hand.unedited("audit")?, Instant::now());
        if copy.run(&copy.suite(), f64::INFINITY, NOWHERE.as_ref())? != Some(0) {
            return Err(Error::CannotJudge(
                "the suite fails with no mutant, so it can check nothing; run `mutascope run` again".into(),
            ));
        }
        began.elapsed().as_secs_f64()
    };
    let lanes = if by_hand.needs_builds() { 1 } else { jobs };
    let queue = &Mutex::new(chosen.into_iter());
    let (sender, receiver) = mpsc::channel();
    let mut audit = Audit { schema: model::SCHEMA, ..Audit::default() };
    std::thread::scope(|scope| {
        for (lane, sender) in (0..lanes).zip(std::iter::repeat(sender)) {
            let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
            scope.spawn(move || {
                std::iter::from_fn(next).all(|it| {
                    sender.send(check(by_hand, &format!("audit-{lane}"), it, usual_seconds)).is_ok()
                })
            });
        }
        for finding in receiver {
            let finding: Finding = finding?;
            on_finding(&finding);
            audit.checked += 1;
            audit.wrong += usize::from(!finding.right);
            audit.mutants.push(finding);
        }
        Ok(audit)
    })
}

const NOWHERE: &str = "/dev/null";
const PASSES: &str = "passes";
const FAILS: &str = "fails";
const DOES_NOT_COMPILE: &str = "does not compile";

fn check(by_hand: &ByHand, lane: &str, mutant: &Mutant, usual_seconds: f64) -> Result<Finding> {
    let verdict = mutant.verdict().unwrap_or(Verdict::Skipped);
    let expected = match verdict {
        Verdict::Killed => FAILS,
        Verdict::Unviable => DOES_NOT_COMPILE,
        _ => PASSES,
    };
    let result = || -> Result<&'static str> {
        let Ok(copy) = by_hand.mutated(lane, mutant)? else { return Ok(DOES_NOT_COMPILE) };
        Ok(if copy.run(&copy.suite(), usual_seconds, NOWHERE.as_ref())? == Some(0) { PASSES } else { FAILS })
    };
    let mut by_hand = result()?;
    for _ in 1..TRIES {
        if by_hand != expected && by_hand != DOES_NOT_COMPILE {
            by_hand = result()?;
        }
    }
    let Mutant { id, file, line, description, .. } = mutant.clone();
    Ok(Finding { id, file, line, description, verdict, by_hand, right: by_hand == expected })
}
