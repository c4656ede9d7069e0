//! From a compiler's errors to the smallest set of guards that must go.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use model::{Family, Judgement, Verdict};
use serde::{Deserialize, Serialize};

use super::{Draft, Owner, Weave};

/// One error in a woven file.
#[derive(Clone, Debug)]
pub struct Complaint {
    /// The places that it names, the main one first.
    pub spans: Vec<Range<usize>>,
    pub message: String,
    /// Whether code that draws this error would draw it with no guard around it, too.
    pub intrinsic: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Ruling {
    /// The mutant's present spelling does not compile.
    Reject {
        candidate: usize,
        reason: String,
    },
    /// The guard may be at fault, so a plain build decides.
    Rebuild(usize),
    Unprobe(usize),
}

impl Draft {
    /// Empty when no guard is left that could have caused the complaints.
    pub fn rule(&self, weave: &Weave, complaints: &[Complaint]) -> Vec<Ruling> {
        // One bad guard can cause vaguer errors around it, so in each function only the most exact count.
        let mut by_routine: BTreeMap<Option<usize>, (u8, BTreeSet<Ruling>)> = BTreeMap::new();
        for complaint in complaints {
            let Some((routine, vagueness, rulings)) = self.blame(weave, complaint) else { continue };
            let kept = by_routine.entry(routine).or_insert((vagueness, BTreeSet::new()));
            if vagueness < kept.0 {
                *kept = (vagueness, BTreeSet::new());
            }
            if vagueness == kept.0 {
                kept.1.extend(rulings);
            }
        }
        let mut rulings: Vec<Ruling> = by_routine.into_values().flat_map(|(_, rulings)| rulings).collect();
        let mut rejected = BTreeSet::new();
        rulings.retain(|ruling| match ruling {
            Ruling::Reject { candidate, .. } => rejected.insert(*candidate),
            Ruling::Rebuild(candidate) => !rejected.contains(candidate),
            Ruling::Unprobe(_) => true,
        });
        rulings
    }

    fn blame(&self, weave: &Weave, complaint: &Complaint) -> Option<(Option<usize>, u8, Vec<Ruling>)> {
        let blames = complaint.spans.iter().enumerate().flat_map(|(rank, span)| {
            weave.owners(span).take(1).map(move |owner| match owner {
                &Owner::Copy(candidate) => {
                    let is_body = self.candidates[candidate].mutant.family == Family::Extreme;
                    let ruling = if rank == 0 && (is_body || complaint.intrinsic) {
                        Ruling::Reject { candidate, reason: complaint.message.clone() }
                    } else {
                        Ruling::Rebuild(candidate)
                    };
                    (self.candidates[candidate].home.routine, 0, vec![ruling])
                }
                Owner::Site(candidates) => {
                    let rulings = candidates.iter().copied().map(Ruling::Rebuild).collect();
                    (self.candidates[candidates[0]].home.routine, 1, rulings)
                }
                &Owner::Routine(routine) => (Some(routine), 2, self.retreat(|other| other == Some(routine))),
            })
        });
        blames.filter(|(_, _, rulings)| !rulings.is_empty()).min_by_key(|&(_, vagueness, _)| vagueness)
    }

    /// For errors that point at no guard: gives up the small mutants' guards first, then the rest.
    pub fn retreat(&self, covers: impl Fn(Option<usize>) -> bool) -> Vec<Ruling> {
        let guarded = (0..self.candidates.len())
            .filter(|&index| self.is_guarded(index) && covers(self.candidates[index].home.routine));
        let (bodies, small): (Vec<usize>, Vec<usize>) =
            guarded.partition(|&index| self.candidates[index].mutant.family == Family::Extreme);
        if !small.is_empty() {
            return small.into_iter().map(Ruling::Rebuild).collect();
        }
        let probed =
            (0..self.routines.len()).filter(|&index| self.routines[index].probed && covers(Some(index)));
        bodies.into_iter().map(Ruling::Rebuild).chain(probed.map(Ruling::Unprobe)).collect()
    }

    pub fn obey(&mut self, ruling: &Ruling) {
        match ruling {
            Ruling::Reject { candidate, reason } => {
                let candidate = &mut self.candidates[*candidate];
                if candidate.spellings.len() > 1 {
                    candidate.spellings.remove(0);
                } else {
                    candidate.mutant.judgement = Some(Judgement::because(Verdict::Unviable, reason));
                }
            }
            Ruling::Rebuild(candidate) => self.candidates[*candidate].switched = false,
            Ruling::Unprobe(routine) => self.routines[*routine].probed = false,
        }
    }
}
