//! Which mutants can be on in one run.

use std::collections::{BTreeMap, HashMap};

use crate::candidate::{Candidate, Claim, Side};

/// What the mutants of one run have claimed.
#[derive(Default)]
pub(crate) struct Hand {
    /// For each thing, the last of each claimed range by its first.
    claimed: HashMap<usize, BTreeMap<usize, usize>>,
    sides: HashMap<usize, bool>,
    quarrels: HashMap<usize, bool>,
}

impl Hand {
    /// False if it does not fit. `quarrels` are its sides in what runs have shown.
    pub fn admit(&mut self, Candidate { claims, sides, .. }: &Candidate, quarrels: &[Side]) -> bool {
        let is_free = |claim: &Claim| {
            let before =
                self.claimed.get(&claim.thing).and_then(|it| it.range(..=claim.range.end()).next_back());
            before.is_none_or(|(_, last)| last < claim.range.start())
        };
        let agree = |own: &[Side], taken: &HashMap<usize, bool>| {
            own.iter().all(|(matter, side)| taken.get(matter).is_none_or(|it| it == side))
        };
        let fits = claims.iter().all(is_free) && agree(sides, &self.sides) && agree(quarrels, &self.quarrels);
        if fits {
            for claim in claims {
                let last =
                    self.claimed.entry(claim.thing).or_default().entry(*claim.range.start()).or_default();
                *last = *claim.range.end().max(last);
            }
            self.sides.extend(sides.iter().copied());
            self.quarrels.extend(quarrels.iter().copied());
        }
        fits
    }
}
