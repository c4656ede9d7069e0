//! The `output-guard` mutants of one function.

use model::{Edit, Family};

use super::draft::{Draft, Home, Spelling};
use crate::guard;

pub struct Results<P> {
    /// What the language needs to know to write the guards.
    pub place: P,
    guards: Vec<ResultGuard>,
}

/// While the candidate is on, the function gives `to` where it would have given `from`.
pub struct ResultGuard {
    pub candidate: usize,
    pub from: String,
    pub to: String,
}

impl<P> Results<P> {
    /// `values` are all those of the function's type, and `spell` gives the edits for a pair of them.
    pub fn propose(
        draft: &mut Draft,
        home: Home,
        (place, values): (P, &[String]),
        spell: impl Fn(&P, &str, &str) -> Vec<Edit>,
    ) -> Self {
        let add = |(from, to): (&String, &String)| {
            let (description, output) = guard::describe(from, to);
            let spelling = Spelling { edits: spell(&place, from, to), description: description.clone() };
            let candidate = draft.add(home, guard::NAME, &description, vec![spelling], true);
            let mutant = &mut draft.candidates[candidate].mutant;
            (mutant.family, mutant.insight.output) = (Family::Output, Some(output));
            ResultGuard { candidate, from: from.clone(), to: to.clone() }
        };
        Self { guards: guard::pairs(values).into_iter().map(add).collect(), place }
    }

    /// Those that the compiler has not ruled out.
    pub fn guards(&self, draft: &Draft) -> Vec<&ResultGuard> {
        self.guards.iter().filter(|it| draft.is_guarded(it.candidate)).collect()
    }
}
