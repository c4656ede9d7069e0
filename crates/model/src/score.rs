use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::{Language, Mutant, Verdict};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Score {
    pub killed: usize,
    pub flaky: usize,
    /// Every mutant that counts for or against.
    pub counted: usize,
    pub unjudged: usize,
}

impl Score {
    pub fn of<'a>(mutants: impl IntoIterator<Item = &'a Mutant>) -> Self {
        let mut score = Self::default();
        for mutant in mutants {
            let Some(verdict) = mutant.verdict() else {
                *(if mutant.is_suspect() { &mut score.counted } else { &mut score.unjudged }) += 1;
                continue;
            };
            score.killed += usize::from(verdict == Verdict::Killed);
            score.flaky += usize::from(verdict == Verdict::Flaky);
            score.counted += usize::from(verdict == Verdict::Killed || verdict.counts_against());
        }
        score
    }

    pub fn by_language(mutants: &[Mutant]) -> BTreeMap<Language, Self> {
        let languages: BTreeSet<Language> = mutants.iter().map(|mutant| mutant.language).collect();
        let score = |language| Self::of(mutants.iter().filter(|mutant| mutant.language == language));
        languages.into_iter().map(|language| (language, score(language))).collect()
    }

    pub fn percent(self) -> Option<f64> {
        self.share(self.killed)
    }

    /// The score if failures by chance were taken for kills.
    pub fn percent_with_luck(self) -> Option<f64> {
        self.share(self.killed + self.flaky)
    }

    fn share(self, part: usize) -> Option<f64> {
        (self.counted > 0).then(|| 100.0 * part as f64 / self.counted as f64)
    }
}
