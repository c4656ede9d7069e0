use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::{
    Estimate, Function, FunctionSample, Language, Mutant, Score, Selection, Shard, Strength, Timings, Verdict,
};

/// The version of a run's JSON.
pub const SCHEMA: u32 = 1;

/// A file that is not mutated, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    pub file: String,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestStatus {
    Passed,
    Skipped,
    /// It fails with no mutant, and is left out.
    Failing,
    /// It fails by chance, and kills nothing.
    Flaky,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Test {
    pub id: String,
    pub status: TestStatus,
    pub seconds: f64,
    /// Known only from a matrix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kills: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unique_kills: Option<usize>,
}

/// How the suite was run; `audit` runs it the same way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Invocation {
    pub python: String,
    pub pytest_args: Vec<String>,
    /// Whether the suite passes when started as `pytest`, and not as `python -m pytest`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_console_script: bool,
    pub test_command: Option<String>,
    pub build_command: Option<String>,
    pub timeout: f64,
    pub selection: Selection,
    /// Whether every test faced every mutant that it reaches.
    pub matrix: bool,
    /// Whether that was so for only some of the project's files.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_partial_matrix: bool,
    pub since: Option<String>,
}

impl Invocation {
    /// Whether a body or an output that a crash kills also faces the other tests, to see if a check notices it.
    pub fn seeks_checks(&self) -> bool {
        self.test_command.is_none() && (self.matrix || self.selection.has_outputs())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub met: bool,
    /// What was asked for, such as "no survivor".
    pub rules: Vec<String>,
    /// A sentence for each rule that is not met.
    pub failures: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub schema: u32,
    /// False while a run goes on, after an interrupted one, and for a listing.
    pub complete: bool,
    pub invocation: Invocation,
    pub mutants: Vec<Mutant>,
    pub functions: Vec<Function>,
    pub tests: Vec<Test>,
    pub left_out: Vec<LeftOut>,
    /// Things worth knowing about the whole run, as sentences.
    pub notes: Vec<String>,
    /// The BLAKE3 hash of each mutated file: edits only fit the bytes that they were made for.
    pub sources: BTreeMap<String, String>,
    /// The same for each file of tests, which tells `recheck` where to look first.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub test_files: BTreeMap<String, String>,
    /// Of a run that judges only a sample.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function_sample: Option<FunctionSample>,
    /// Of a run with a deadline: how many of the seeded order's first were all judged, and so are a uniform sample.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judged_in_time: Option<usize>,
    /// If any gate was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<Gate>,
    /// How many verdicts an earlier run gave.
    pub reused: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Given only when asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timings: Option<Timings>,
}

impl Run {
    /// Works out what follows from the verdicts. A shard has too few of them.
    pub fn conclude(&mut self) {
        if self.shard.is_some() {
            return;
        }
        let is_uniform = self.seed.is_some() && self.complete && self.function_sample.is_none();
        self.estimate = is_uniform.then(|| self.estimate_of(|_| true)).flatten();
        if self.has_matrix() {
            for (strength, test) in Strength::of(self).tests.iter().zip(&mut self.tests) {
                (test.kills, test.unique_kills) = (Some(strength.kills), Some(strength.unique_kills));
            }
        }
        let by_function = group_by_function(&self.mutants);
        for function in &mut self.functions {
            let own = by_function.get(function.id.as_str()).map_or(&[][..], Vec::as_slice);
            function.classify(own, self.invocation.seeks_checks());
        }
    }

    /// Kills come sooner than survivors, so what a deadline has cut short is no part of the sample.
    pub fn estimate_of(&self, is_wanted: impl Fn(&Mutant) -> bool) -> Option<Estimate> {
        let mut order = Vec::from_iter(&self.mutants);
        let size = self.judged_in_time.zip(self.seed).map_or(order.len(), |(size, seed)| {
            order.sort_by_cached_key(|it| crate::place_in_sample(&it.id, seed));
            size.min(order.len())
        });
        let sample = Score::of(order[..size].iter().copied().filter(|it| is_wanted(it)));
        let others = order[size..].iter().filter(|it| is_wanted(it)).count();
        Estimate::of(Score { unjudged: sample.unjudged + others, ..sample })
    }

    /// Those that have mutants, of which the build left out each, or the run skipped each.
    pub fn unjudged_languages(&self) -> Vec<Language> {
        // A sample leaves mutants with no verdict, but their functions still tell what is not built.
        let mut is_unbuilt = BTreeMap::new();
        for function in &self.functions {
            *is_unbuilt.entry(function.language).or_insert(true) &=
                function.class == Some(crate::Class::NotBuilt);
        }
        let is_unjudged = |it: &Mutant| match it.verdict() {
            Some(verdict) => matches!(verdict, Verdict::NotBuilt | Verdict::Skipped),
            None => is_unbuilt.get(&it.language) == Some(&true),
        };
        let mut languages = BTreeMap::new();
        self.mutants.iter().for_each(|it| *languages.entry(it.language).or_insert(true) &= is_unjudged(it));
        languages.into_iter().filter(|it| it.1).map(|it| it.0).collect()
    }

    /// Whether every test has faced every mutant that it reaches.
    pub fn has_matrix(&self) -> bool {
        self.invocation.matrix && self.shard.is_none() && self.has_every_verdict()
    }

    /// False for an interrupted run, and for a sample of less than all.
    pub fn has_every_verdict(&self) -> bool {
        self.complete && self.mutants.iter().all(|it| it.judgement.is_some())
    }

    pub fn without_mutants(&self) -> Self {
        Self {
            invocation: self.invocation.clone(),
            mutants: Vec::new(),
            functions: self.functions.clone(),
            tests: self.tests.clone(),
            left_out: self.left_out.clone(),
            notes: self.notes.clone(),
            sources: self.sources.clone(),
            test_files: self.test_files.clone(),
            timings: None,
            shard: self.shard.clone(),
            gate: self.gate.clone(),
            ..*self
        }
    }

    pub fn mutants_by_function(&self) -> HashMap<&str, Vec<&Mutant>> {
        group_by_function(&self.mutants)
    }

    pub fn hash_source(bytes: &[u8]) -> String {
        blake3::hash(bytes).to_hex().to_string()
    }

    pub fn was_made_from(&self, file: &str, bytes: &[u8]) -> bool {
        self.sources.get(file) == Some(&Self::hash_source(bytes))
    }
}

fn group_by_function(mutants: &[Mutant]) -> HashMap<&str, Vec<&Mutant>> {
    let mut groups: HashMap<&str, Vec<&Mutant>> = HashMap::new();
    for mutant in mutants {
        if let Some(function) = &mutant.function_id {
            groups.entry(function).or_default().push(mutant);
        }
    }
    groups
}
