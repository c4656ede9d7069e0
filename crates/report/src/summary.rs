//! The end of a run. It leads with what to act on.

use std::collections::{BTreeMap, HashMap, HashSet};

use model::{Class, Family, Function, Mutant, Run, Score, Tag, TestStatus, Verdict};

use crate::Sources;
use crate::words::{counted, printable, short_id, some_of, verdict_name};

const SOURCE_LINES_SHOWN: usize = 8;
const TESTS_SHOWN: usize = 3;
const SURVIVORS_SHOWN: usize = 40;

pub fn summary(sources: &Sources) -> String {
    let run = sources.run;
    let by_function = run.mutants_by_function();
    let pseudo_tested = run.functions.iter().filter(|it| it.class == Some(Class::PseudoTested));
    let only_frees = |it: &&Function| {
        it.tags.contains(&Tag::CleanUp)
            || by_function[&*it.id]
                .iter()
                .any(|it| it.family == Family::Extreme && it.tags.contains(&Tag::CleanUp))
    };
    let (clean_up, pseudo_tested): (Vec<&Function>, Vec<_>) = pseudo_tested.partition(only_frees);
    let folded: HashSet<&String> = pseudo_tested.iter().chain(&clean_up).map(|it| &it.id).collect();
    let survivors = run.mutants.iter().filter(|it| it.verdict() == Some(Verdict::Survived));
    let survivors = survivors.filter(|it| !it.function_id.as_ref().is_some_and(|id| folded.contains(id)));
    let (freeing, survivors): (Vec<&Mutant>, Vec<_>) =
        survivors.partition(|it| it.tags.contains(&Tag::CleanUp));
    let sections = [
        pseudo_tested_section(sources, &pseudo_tested, &by_function),
        survivor_section(&survivors),
        clean_up_section(&clean_up, &freeing),
        tests_section(run)
            + &left_out(run)
            + &run.notes.iter().map(|note| format!("{note}\n")).collect::<String>(),
        totals(run),
    ];
    printable(&sections.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n"))
}

fn pseudo_tested_section(
    sources: &Sources,
    functions: &[&Function],
    by_function: &HashMap<&str, Vec<&Mutant>>,
) -> String {
    if functions.is_empty() {
        return String::new();
    }
    let mut text = format!(
        "{}: tests run each, and pass without its body.\n",
        counted(functions.len(), "pseudo-tested function")
    );
    for function in functions {
        text += &format!(
            "\n{}:{}  {}  [{}]\n",
            function.file,
            function.line,
            function.name,
            short_id(&function.id)
        );
        text += &sources.excerpt(function, SOURCE_LINES_SHOWN);
        let survivors =
            by_function[&*function.id].iter().filter(|it| it.verdict().is_some_and(Verdict::counts_against));
        for body in survivors.filter(|it| it.family == Family::Extreme) {
            text += &format!("  {}: {}  [{}]\n", verdict_name(body), body.description, short_id(&body.id));
        }
        text += &match function.reached_by_count {
            0 => "  run only while modules load\n".into(),
            count => format!("  run, unnoticed, by {}\n", some_of(&function.reached_by, TESTS_SHOWN, count)),
        };
    }
    text
}

fn survivor_section(survivors: &[&Mutant]) -> String {
    if survivors.is_empty() {
        return String::new();
    }
    let mut groups: BTreeMap<(&str, Option<&str>), Vec<&Mutant>> = BTreeMap::new();
    for &mutant in survivors {
        groups.entry((&mutant.file, mutant.function.as_deref())).or_default().push(mutant);
    }
    let mut groups = Vec::from_iter(groups);
    // A body that survives says more than any small edit, and a function more than a constant.
    groups.sort_by_key(|((_, function), mutants)| {
        std::cmp::Reverse((
            mutants.iter().any(|it| it.family == Family::Extreme),
            function.is_some(),
            mutants.len(),
        ))
    });
    let mut text = format!("{} in other code:\n", counted(survivors.len(), "survivor"));
    let mut shown = 0;
    for ((file, function), mutants) in &groups {
        if shown < SURVIVORS_SHOWN {
            text += &format!("\n{file}  {}\n", function.unwrap_or("(outside functions)"));
            for mutant in mutants.iter().take(SURVIVORS_SHOWN - shown) {
                text += &format!(
                    "  line {:<4} {}  [{}]\n",
                    mutant.line,
                    mutant.description,
                    short_id(&mutant.id)
                );
                shown += 1;
            }
        }
    }
    if shown < survivors.len() {
        text += &format!("\n… and {} more, all of them in `--json`.\n", survivors.len() - shown);
    }
    text + "\n`mutascope show ID` explains any of these.\n"
}

fn clean_up_section(functions: &[&Function], mutants: &[&Mutant]) -> String {
    if functions.is_empty() && mutants.is_empty() {
        return String::new();
    }
    let functions = functions.iter().map(|it| {
        format!("  {}:{}  {} (pseudo-tested)  [{}]\n", it.file, it.line, it.name, short_id(&it.id))
    });
    let mutants = mutants
        .iter()
        .map(|it| format!("  {}:{}  {}  [{}]\n", it.file, it.line, it.description, short_id(&it.id)));
    "Clean-up: this code only frees memory, so the test that it lacks is a leak test.\n".to_owned()
        + &functions.chain(mutants).collect::<String>()
}

fn tests_section(run: &Run) -> String {
    let mut text = String::new();
    for (status, what) in [
        (TestStatus::Failing, "Left out, failing with no mutant"),
        (TestStatus::Flaky, "Flaky, so trusted with no kill"),
    ] {
        let ids: Vec<&String> = run.tests.iter().filter(|it| it.status == status).map(|it| &it.id).collect();
        if !ids.is_empty() {
            text += &format!("{what}: {}\n", some_of(ids.iter().copied(), SURVIVORS_SHOWN, ids.len()));
        }
    }
    text
}

pub(crate) fn left_out(run: &Run) -> String {
    let mut by_reason: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
    run.left_out.iter().for_each(|it| by_reason.entry(&it.reason).or_default().push(&it.file));
    let line = |(reason, files): (&str, Vec<&String>)| {
        format!("Not mutated ({reason}): {}\n", some_of(files.iter().copied(), TESTS_SHOWN, files.len()))
    };
    by_reason.into_iter().map(line).collect()
}

fn tally<T: Ord>(things: impl Iterator<Item = T>, name: impl Fn(&T) -> &'static str) -> String {
    let mut counts: BTreeMap<T, usize> = BTreeMap::new();
    things.for_each(|thing| *counts.entry(thing).or_default() += 1);
    let parts: Vec<String> = counts.iter().map(|(thing, count)| format!("{count} {}", name(thing))).collect();
    if parts.is_empty() { "none".into() } else { parts.join(", ") }
}

fn totals(run: &Run) -> String {
    let mut text = String::new();
    if run.invocation.selection.has("body") {
        text += &format!(
            "Functions: {}\n",
            tally(run.functions.iter().filter_map(|it| it.class), |it| it.name())
        );
    }
    text += &format!(
        "Mutants:   {}\n",
        tally(run.mutants.iter().map(Mutant::verdict), |it| it.map_or("unjudged", Verdict::name))
    );
    let score = Score::of(&run.mutants);
    if let (Some(percent), Some(lucky)) = (score.percent(), score.percent_with_luck()) {
        text += &format!("Score:     {percent:.1}% ({} of {})", score.killed, score.counted);
        if score.flaky > 0 || run.tests.iter().any(|test| test.status == TestStatus::Flaky) {
            text += &format!("; {lucky:.1}% with the flaky tests' luck");
        }
        let scores = Score::by_language(&run.mutants);
        for (language, score) in scores.iter().filter(|_| scores.len() > 1) {
            text += &score
                .percent()
                .map(|percent| format!("; {} {percent:.1}%", language.name()))
                .unwrap_or_default();
        }
        text += "\n";
    }
    if !run.complete {
        text += "The run was interrupted; these are its verdicts so far.\n";
    }
    text
}
