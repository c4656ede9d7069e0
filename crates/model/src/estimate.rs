//! What a uniform sample says of the score of all mutants.

use serde::{Deserialize, Serialize};
use statrs::distribution::{DiscreteCDF, Hypergeometric};

use crate::Score;

/// The chance that the true score lies beyond each end of the interval.
const TAIL: f64 = 0.025;

/// In percent, at 95% confidence.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub score: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// The exact interval for drawing without replacement, which closes as the sample grows to the whole.
    pub fn of(sample: Score) -> Option<Self> {
        let (killed, drawn) = (sample.killed as u64, sample.counted as u64);
        let all = drawn + sample.unjudged as u64;
        let draws = |kills| Hypergeometric::new(all, kills, drawn).expect("neither is more than all");
        let possible = Vec::from_iter(killed..=killed + sample.unjudged as u64);
        let low = possible.partition_point(|&kills| killed > 0 && draws(kills).sf(killed - 1) <= TAIL);
        let high = possible.partition_point(|&kills| draws(kills).cdf(killed) > TAIL);
        let (score, percent) =
            (sample.percent()?, |more: usize| 100.0 * (killed + more as u64) as f64 / all as f64);
        Some(Self { score, low: percent(low).min(score), high: percent(high.saturating_sub(1)).max(score) })
    }
}

/// So many functions were judged whole, of those that have a mutant which needs a run. A function's mutants are
/// alike, so they are no uniform sample of all mutants, and give no [`Estimate`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionSample {
    pub size: usize,
    pub of: usize,
}

/// A seeded order of mutants or functions, of which every start is a uniform sample. An edit elsewhere moves none of them.
pub fn place_in_sample(id: &str, seed: u64) -> [u8; 32] {
    blake3::Hasher::new().update(&seed.to_le_bytes()).update(id.as_bytes()).finalize().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_holds_the_true_score_in_185_of_200_seeded_samples() {
        for (all, killed, size) in [(300, 200, 30), (300, 295, 20), (300, 6, 40), (40, 25, 35), (300, 150, 5)]
        {
            // One mutant in ten is outside the score, as an equivalent one is.
            let counts = |mutant: &usize| !mutant.is_multiple_of(10);
            let truth =
                100.0 * (0..killed).filter(counts).count() as f64 / (0..all).filter(counts).count() as f64;
            let holds = |&seed: &u64| {
                let mut order = Vec::from_iter(0..all);
                order.sort_by_cached_key(|it| place_in_sample(&it.to_string(), seed));
                let drawn = Vec::from_iter(order[..size].iter().copied().filter(counts));
                let killed = drawn.iter().filter(|&&it| it < killed).count();
                let sample = Score { killed, flaky: 0, counted: drawn.len(), unjudged: all - size };
                Estimate::of(sample).is_some_and(|it| (it.low..=it.high).contains(&truth))
            };
            let held = (0..200).filter(holds).count();
            assert!(held >= 185, "{held} for {killed} of {all}, {size} at a time");
        }
    }

    #[test]
    fn the_interval_is_the_textbook_one_for_a_small_share_and_closes_on_the_whole() {
        let sample = Score { killed: 8, flaky: 0, counted: 10, unjudged: 100_000 };
        let Estimate { low, high, .. } = Estimate::of(sample).unwrap();
        assert!((low - 44.39).abs() < 0.02 && (high - 97.48).abs() < 0.02, "{low} {high}");
        let whole = Estimate::of(Score { unjudged: 0, ..sample });
        assert_eq!(whole, Some(Estimate { score: 80.0, low: 80.0, high: 80.0 }));
    }
}
