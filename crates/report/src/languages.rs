//! What was judged of each language.

use std::collections::BTreeMap;

use model::{Class, Language, Mutant, Run, Verdict};

use crate::words::counted;

/// They come between the summary's counts of mutants and its score.
pub(crate) fn lines(run: &Run) -> String {
    let mut by_language: BTreeMap<Language, Vec<&Mutant>> = BTreeMap::new();
    run.mutants.iter().for_each(|it| by_language.entry(it.language).or_default().push(it));
    // For Python alone, a line would only repeat the counts above it.
    let has_news =
        run.mutants.iter().any(|it| it.language.is_native() || it.verdict() == Some(Verdict::Skipped));
    let lines =
        by_language.iter().filter(|_| has_news).map(|(language, mutants)| line(run, *language, mutants));
    lines.chain(run.unjudged_languages().into_iter().map(|it| warning(run, it))).collect()
}

fn line(run: &Run, language: Language, mutants: &[&Mutant]) -> String {
    let count = |verdict| mutants.iter().filter(|it| it.verdict() == verdict).count();
    let [unbuilt, skipped, open] = [Some(Verdict::NotBuilt), Some(Verdict::Skipped), None].map(count);
    let is_a_sample = run.seed.is_some() && run.complete;
    let why = commonest(reasons(mutants.iter().copied(), Verdict::Skipped)).unwrap_or_default();
    let others = [
        (unbuilt, "not built".to_owned()),
        (open, if is_a_sample { "not sampled" } else { "not judged yet" }.into()),
        (skipped, format!("skipped ({why})")),
    ];
    let others = others.iter().filter(|it| it.0 > 0).map(|(count, what)| format!(", {count} {what}"));
    let (name, judged) = (format!("{}:", language.name()), mutants.len() - unbuilt - skipped - open);
    format!("  {name:<9}{judged} judged{}\n", String::from_iter(others))
}

fn warning(run: &Run, language: Language) -> String {
    let mutants = || run.mutants.iter().filter(|it| it.language == language);
    // A sample may have drawn none of its mutants.
    let functions =
        run.functions.iter().filter(|it| it.language == language && it.class == Some(Class::NotBuilt));
    let unbuilt =
        reasons(mutants(), Verdict::NotBuilt).chain(functions.filter_map(|it| it.reason.as_deref()));
    let (why, cure) = match commonest(reasons(mutants(), Verdict::Skipped)) {
        Some(why) => (why, ""),
        None => (
            commonest(unbuilt).unwrap_or("this build leaves it out".into()),
            match language {
                Language::Cython => "Install Cython in the project's environment, or set `build-command`. ",
                _ => "Give the build the libraries and options that it needs, or set `build-command`. ",
            },
        ),
    };
    format!(
        "warning: no {} could be judged: {why}.\n  {cure}If it need not be judged, add its files to `exclude`.\n",
        language.name()
    )
}

fn reasons<'r>(mutants: impl Iterator<Item = &'r Mutant>, verdict: Verdict) -> impl Iterator<Item = &'r str> {
    let judgements = mutants.filter_map(|it| it.judgement.as_ref()).filter(move |it| it.verdict == verdict);
    judgements.filter_map(|it| it.reason.as_deref())
}

/// With the number of the other reasons.
fn commonest<'r>(reasons: impl Iterator<Item = &'r str>) -> Option<String> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    reasons.for_each(|it| *counts.entry(it).or_default() += 1);
    let (reason, _) = counts.iter().max_by_key(|it| it.1)?;
    Some(match counts.len() - 1 {
        0 => reason.to_string(),
        others => format!("{reason}; and {}", counted(others, "other reason")),
    })
}
