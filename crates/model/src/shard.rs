//! A share of a run's mutants, and the joining of all shares.

use std::collections::{BTreeMap, HashSet};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Judgement, Result, Run, TestStatus, Verdict};

/// The version of a shard's JSON.
pub const SHARD_FORMAT: u32 = 1;

/// `index` counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share {
    pub index: usize,
    pub count: usize,
}

impl FromStr for Share {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let numbers =
            text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let share = numbers.map(|(index, count)| Self { index, count });
        share
            .filter(|it| (1..=it.count).contains(&it.index))
            .ok_or("write K/N with K from 1 to N, as in 2/3".into())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    pub format: u32,
    #[serde(flatten)]
    pub share: Share,
    /// mutascope's version, and digests of the project's files, the settings, and the ids of all mutants.
    pub version: String,
    pub source: String,
    pub settings: String,
    pub all_mutants: String,
    /// For each of its mutants, the place in the whole run.
    pub places: Vec<usize>,
}

/// Joins shards, each given with the name of its file.
pub fn merge(named: Vec<(String, Run)>) -> Result<Run> {
    let mut shards: BTreeMap<usize, (String, Shard, Run)> = BTreeMap::new();
    for (name, mut run) in named {
        let refuse = |fault: &str| Err(Error::Usage(format!("{name} {fault}")));
        let Some(shard) = run.shard.take() else {
            return refuse("is not a shard; make each with `mutascope run --shard K/N --json FILE`");
        };
        if !run.has_every_verdict() || shard.places.len() != run.mutants.len() {
            return refuse("is truncated, or its run was interrupted; run that shard again");
        }
        if let Some((other, first, first_run)) = shards.values().next()
            && let Some(what) = difference((first, first_run), (&shard, &run))
        {
            return refuse(&format!(
                "and {other} differ in {what}; make all shards from one commit with one command"
            ));
        }
        if let Some((other, ..)) = shards.get(&shard.share.index) {
            let Share { index, count } = shard.share;
            return refuse(&format!(
                "repeats shard {index}/{count}, which {other} holds; give each shard once"
            ));
        }
        shards.insert(shard.share.index, (name, shard, run));
    }
    let count = shards.values().next().map_or(1, |(_, shard, _)| shard.share.count);
    let missing = (1..=count).filter(|index| !shards.contains_key(index)).take(20);
    let missing: Vec<String> = missing.map(|index| format!("{index}/{count}")).collect();
    if !missing.is_empty() {
        return Err(Error::Usage(format!(
            "shard {} is missing; give the file of every shard",
            missing.join(", ")
        )));
    }
    Ok(join(shards.into_values().map(|(_, shard, run)| (shard, run)).collect()))
}

fn difference((a, a_run): (&Shard, &Run), (b, b_run): (&Shard, &Run)) -> Option<&'static str> {
    let differences = [
        (a.version != b.version, "the version of mutascope"),
        (a.share.count != b.share.count, "the number of shards"),
        (a.source != b.source, "their source"),
        (a.settings != b.settings, "their settings"),
        (a.all_mutants != b.all_mutants, "the mutants that they found"),
        (a_run.tests.len() != b_run.tests.len(), "the tests that they found"),
    ];
    differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
}

fn join(shards: Vec<(Shard, Run)>) -> Run {
    let mut whole = shards[0].1.without_mutants();
    let mut mutants = Vec::new();
    let mut distrusted = HashSet::new();
    for (place, test) in whole.tests.iter_mut().enumerate() {
        let own = || shards.iter().map(|(_, run)| &run.tests[place]);
        let has = |status| own().any(|it| it.status == status);
        if has(TestStatus::Flaky) || (has(TestStatus::Failing) && has(TestStatus::Passed)) {
            test.status = TestStatus::Flaky;
            distrusted.extend(own().map(|it| it.id.clone()));
        }
    }
    whole.reused = shards.iter().map(|(_, run)| run.reused).sum();
    for (shard, run) in shards {
        mutants.extend(shard.places.into_iter().zip(run.mutants));
        whole.notes.extend(Vec::from_iter(run.notes.into_iter().filter(|note| !whole.notes.contains(note))));
    }
    mutants.sort_by_key(|(place, _)| *place);
    whole.mutants = mutants.into_iter().map(|(_, mutant)| mutant).collect();
    for judgement in whole.mutants.iter_mut().filter_map(|it| it.judgement.as_mut()) {
        judgement.checked_by.retain(|test| !distrusted.contains(test));
        let lucky: Vec<String> =
            judgement.killed_by.extract_if(.., |test| distrusted.contains(test)).collect();
        if let (Some(test), true) = (lucky.first(), judgement.killed_by.is_empty()) {
            *judgement = Judgement::because(
                Verdict::Flaky,
                format!("{test} failed, and another shard found it flaky"),
            );
        }
    }
    whole
}
