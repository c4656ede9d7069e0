//! Deals suspected survivors into packs: sets that can be on in one run.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::Claim;

pub(crate) struct Member<'a> {
    pub mutant: usize,
    pub claims: &'a [Claim],
    /// None for a mutant that never differs, and so can hide no other.
    pub function: Option<usize>,
    /// The functions whose mutants it must not meet.
    pub avoids: HashSet<usize>,
}

#[derive(Default)]
pub(crate) struct Pack {
    pub members: Vec<usize>,
    /// For each thing, the last of each claimed range by its first.
    claimed: HashMap<usize, BTreeMap<usize, usize>>,
    /// With one entry for each member that has a function.
    functions: Vec<usize>,
    avoids: HashSet<usize>,
}

impl Pack {
    fn admits(&self, member: &Member, most: usize) -> bool {
        let is_free = |claim: &Claim| {
            let before =
                self.claimed.get(&claim.thing).and_then(|it| it.range(..=claim.range.end()).next_back());
            before.is_none_or(|(_, last)| last < claim.range.start())
        };
        let fits = |function| {
            self.functions.len() < most
                && !self.avoids.contains(&function)
                && !self.functions.iter().any(|it| member.avoids.contains(it))
        };
        member.function.is_none_or(fits) && member.claims.iter().all(is_free)
    }

    fn add(&mut self, member: &Member) {
        for claim in member.claims {
            self.claimed.entry(claim.thing).or_default().insert(*claim.range.start(), *claim.range.end());
        }
        self.members.push(member.mutant);
        self.functions.extend(member.function);
        self.avoids.extend(&member.avoids);
    }
}

/// Each member goes in the first pack that has room for it. No pack gets more than `most` that can differ.
pub(crate) fn deal<'a>(packs: &mut Vec<Pack>, members: impl IntoIterator<Item = Member<'a>>, most: usize) {
    for member in members {
        let place = packs.iter().position(|pack| pack.admits(&member, most)).unwrap_or_else(|| {
            packs.push(Pack::default());
            packs.len() - 1
        });
        packs[place].add(&member);
    }
}
