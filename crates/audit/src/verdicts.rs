//! Checks stored verdicts the slow way: make the edit, rebuild, and run plain pytest on the whole suite.

use std::collections::BTreeMap;
use std::time::Instant;

use model::{Error, Mutant, Result, Run, Verdict};
use project::Project;
use serde::Serialize;

use crate::{Exit, Plain};

/// A result that contradicts a verdict must come this many times running; chance is not a wrong verdict.
const TRIES: usize = 3;

#[derive(Debug, Serialize)]
pub struct Finding {
    pub id: String,
    pub file: String,
    pub line: usize,
    pub description: String,
    pub verdict: Verdict,
    /// `passes`, `fails`, `does not compile`, or `is stopped by the fence`, which checks nothing.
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
    let (mut killed, others): (Vec<&Mutant>, Vec<_>) =
        shuffled.into_iter().partition(|it| it.verdict() == Some(Verdict::Killed));
    // The other verdicts take turns, or code for other processors, which is never built, would hide the survivors.
    let (mut seen, mut turns) = (BTreeMap::new(), Vec::new());
    for mutant in others {
        turns.push((*seen.entry(mutant.verdict()).and_modify(|it| *it += 1).or_insert(0), mutant));
    }
    turns.sort_by_key(|it| it.0);
    let mut others = Vec::from_iter(turns.into_iter().map(|it| it.1));
    others.truncate(size.div_ceil(2).max(size.saturating_sub(killed.len())));
    killed.truncate(size - others.len());
    killed.extend(others);
    // An audit that is interrupted has then seen both kinds.
    fastrand::Rng::with_seed(seed).shuffle(&mut killed);
    killed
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
    let plain = &Plain::like(project, run, jobs)?;
    let usual_seconds = {
        let (mut copy, began) = (plain.unedited("audit")?, Instant::now());
        if copy.learn(&copy.suite(), system::NOWHERE.as_ref())? != Exit::SUCCESS {
            return Err(Error::CannotJudge(
                "the suite fails with no mutant, so it can check nothing; run `mutascope run` again".into(),
            ));
        }
        began.elapsed().as_secs_f64()
    };
    let workers = if plain.needs_builds() || plain.is_shared() { 1 } else { jobs };
    let work = |thread, it: &&Mutant| check(plain, &format!("audit-{thread}"), it, usual_seconds);
    let mutants = native::spread(workers, &chosen, work, on_finding)?;
    Ok(Audit {
        schema: model::SCHEMA,
        checked: mutants.iter().filter(|it| it.by_hand != IS_STOPPED).count(),
        wrong: mutants.iter().filter(|it| !it.right).count(),
        mutants,
    })
}

const PASSES: &str = "passes";
const FAILS: &str = "fails";
const IS_STOPPED: &str = "is stopped by the fence";
const DOES_NOT_COMPILE: &str = "does not compile";

fn check(plain: &Plain, name: &str, mutant: &Mutant, usual_seconds: f64) -> Result<Finding> {
    let verdict = mutant.verdict().unwrap_or(Verdict::Skipped);
    let expected = match verdict {
        Verdict::Killed => FAILS,
        Verdict::Unviable => DOES_NOT_COMPILE,
        _ => PASSES,
    };
    let result = || -> Result<&'static str> {
        let Ok(mut copy) = plain.mutated(name, mutant)? else { return Ok(DOES_NOT_COMPILE) };
        Ok(match copy.run(&copy.suite(), usual_seconds, system::NOWHERE.as_ref())? {
            Exit::SUCCESS => PASSES,
            Exit::Stopped(_) => IS_STOPPED,
            _ => FAILS,
        })
    };
    let mut by_hand = result()?;
    for _ in 1..TRIES {
        if by_hand != expected && matches!(by_hand, PASSES | FAILS) {
            by_hand = result()?;
        }
    }
    let Mutant { id, file, line, description, .. } = mutant.clone();
    Ok(Finding {
        id,
        file,
        line,
        description,
        verdict,
        by_hand,
        right: by_hand == expected || by_hand == IS_STOPPED,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(verdict: Verdict) -> Mutant {
        let mutant = serde_json::json!({
            "id": "", "file": "a.c", "line": 1, "language": model::Language::C, "family": model::Family::Extreme,
            "operator": "", "description": "", "edits": [],
        });
        Mutant { judgement: Some(model::Judgement::of(verdict)), ..serde_json::from_value(mutant).unwrap() }
    }

    #[test]
    fn a_common_verdict_does_not_crowd_a_rare_one_out_of_the_sample() {
        let counts = [
            (Verdict::Killed, 200),
            (Verdict::NotBuilt, 1000),
            (Verdict::NotCovered, 100),
            (Verdict::Survived, 2),
        ];
        let all = counts.map(|(verdict, count)| vec![judged(verdict); count]).concat();
        for seed in 0..20 {
            let chosen = sample(&Vec::from_iter(&all), 20, seed);
            let count = |(verdict, _)| chosen.iter().filter(|it| it.verdict() == Some(verdict)).count();
            assert_eq!(counts.map(count), [10, 4, 4, 2], "seed {seed}");
        }
    }
}
