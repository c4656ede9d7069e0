//! The end of a run. It leads with what to act on.

use std::collections::{BTreeMap, HashMap};

use model::{Class, Estimate, Family, Function, FunctionSample, Mutant, Run, Score, TestStatus, Verdict};

use crate::survivors::{Survivors, by_line};
use crate::words::{counted, printable, short_id, some_of, verdict_name};
use crate::{Sources, deadline, gate, languages, outputs};

const SOURCE_LINES_SHOWN: usize = 8;
const TESTS_SHOWN: usize = 3;
const SURVIVORS_SHOWN: usize = 40;
const LINES_SHOWN_IN_A_FUNCTION: usize = 8;

pub fn summary(sources: &Sources) -> String {
    let run = sources.run;
    let by_function = run.mutants_by_function();
    let survivors = Survivors::of(run);
    let sections = [
        pseudo_tested_section(sources, &survivors.pseudo_tested, &by_function),
        survivor_section(&survivors.groups),
        uncovered_section(run, &by_function),
        outputs::section(run),
        incidental_section(&survivors.incidental),
        clean_up_section(&survivors.clean_up.0, &survivors.clean_up.1),
        deadline::section(run),
        distrusted_tests(run)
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
        let body = by_function[&*function.id].iter().copied().find(|it| it.family == Family::Extreme);
        text += &sources.excerpt(function, body, SOURCE_LINES_SHOWN);
        let survivors =
            by_function[&*function.id].iter().filter(|it| it.verdict().is_some_and(Verdict::counts_against));
        for body in survivors.filter(|it| it.family == Family::Extreme) {
            text += &format!("  {}: {}  [{}]\n", verdict_name(body), body.description, short_id(&body.id));
        }
        let folded = by_function[&*function.id]
            .iter()
            .filter(|it| it.family != Family::Extreme && it.is_missed())
            .count();
        text.extend(
            (folded > 0).then(|| format!("  and {} in it\n", counted(folded, "smaller missed mutant"))),
        );
        text += &match function.reached_by_count {
            0 => "  run only outside the tests, as while modules load\n".into(),
            count => format!("  run, unnoticed, by {}\n", some_of(&function.reached_by, TESTS_SHOWN, count)),
        };
    }
    text
}

fn survivor_section(groups: &[Vec<&Mutant>]) -> String {
    let count: usize = groups.iter().map(Vec::len).sum();
    if count == 0 {
        return String::new();
    }
    let mut text = format!("{}, by function:\n", counted(count, "survivor"));
    let mut shown = 0;
    for group in groups {
        if shown < SURVIVORS_SHOWN {
            text += &format!(
                "\n{}  {}\n",
                group[0].file,
                group[0].function.as_deref().unwrap_or("(outside functions)")
            );
            let lines = by_line(group);
            for line in lines.iter().take(LINES_SHOWN_IN_A_FUNCTION) {
                text += &format!("  line {:<4} {}\n", line[0].line, lead(line));
                shown += 1;
            }
            if lines.len() > LINES_SHOWN_IN_A_FUNCTION {
                text += &format!("  … of {}\n", group.len());
            }
        }
    }
    if shown < count {
        text += &format!("\n`mutascope report --format html --output report.html` has all {count}.");
    }
    text + "\n`mutascope show ID` says why one survived, and which test to extend.\n"
}

/// Functions that never run, and then the lines that no test reaches in the others.
fn uncovered_section(run: &Run, by_function: &HashMap<&str, Vec<&Mutant>>) -> String {
    let uncovered = Vec::from_iter(run.mutants.iter().filter(|it| it.verdict() == Some(Verdict::NotCovered)));
    let functions: HashMap<&String, &Function> = run.functions.iter().map(|it| (&it.id, it)).collect();
    let entry = |group: &Vec<&Mutant>| {
        let function = group[0].function_id.as_ref().and_then(|id| functions.get(id));
        let never_runs = |it: &&&Function| {
            it.class == Some(Class::NotCovered)
                || (it.reached_by_count == 0
                    && by_function[&*it.id].len() == group.len()
                    && run.invocation.since.is_none())
        };
        let is_incidental = !group.iter().any(|it| it.fails_gates());
        let count = counted(group.len(), "mutant") + if is_incidental { ", incidental" } else { "" };
        let (file, name) = (&group[0].file, group[0].function.as_deref().unwrap_or("(outside functions)"));
        let text = match function.filter(never_runs) {
            Some(it) => {
                format!("  {file}:{}  {name}  never runs ({count})  [{}]\n", it.line, short_id(&it.id))
            }
            None => {
                let lines = Vec::from_iter(by_line(group).iter().map(|it| it[0].line.to_string()));
                let noun = if lines.len() == 1 { "line" } else { "lines" };
                format!(
                    "  {file}:{}  {name}  {noun} {} ({count})\n",
                    lines[0],
                    some_of(&lines, LINES_SHOWN_IN_A_FUNCTION, lines.len())
                )
            }
        };
        (is_incidental, text)
    };
    let mut entries = Vec::from_iter(Survivors::grouped(uncovered.iter().copied()).iter().map(entry));
    if entries.is_empty() {
        return String::new();
    }
    entries.sort_by_key(|it| it.0);
    let others = entries.len().saturating_sub(SURVIVORS_SHOWN);
    format!("{} in code that no test runs:\n", counted(uncovered.len(), "mutant"))
        + &String::from_iter(entries.into_iter().take(SURVIVORS_SHOWN).map(|it| it.1))
        + &if others > 0 {
            format!("  and in {}, which the HTML report has\n", counted(others, "more function"))
        } else {
            String::new()
        }
}

/// The survivor that leads a line, and how many more it stands for.
pub(crate) fn lead(line: &[&Mutant]) -> String {
    let more =
        if line.len() > 1 { format!("  and {} more on this line", line.len() - 1) } else { String::new() };
    format!("{}  [{}]{more}", line[0].description, short_id(&line[0].id))
}

fn incidental_section(mutants: &[&Mutant]) -> String {
    if mutants.is_empty() {
        return String::new();
    }
    let lines = by_line(mutants);
    let shown = lines
        .iter()
        .take(LINES_SHOWN_IN_A_FUNCTION)
        .map(|it| format!("  {}:{}  {}\n", it[0].file, it[0].line, lead(it)));
    format!(
        "{} in logging, messages and clean-up, which no gate counts:\n",
        counted(mutants.len(), "incidental survivor")
    ) + &String::from_iter(shown)
        + if lines.len() > LINES_SHOWN_IN_A_FUNCTION { "  …\n" } else { "" }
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

pub fn distrusted_tests(run: &Run) -> String {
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

pub fn totals(run: &Run) -> String {
    let mut text = String::from_iter(run.gate.iter().map(|it| format!("Gate:      {}\n", gate::outcome(it))));
    if let Some(shard) = &run.shard {
        text += &format!(
            "Shard:     {}/{}; `mutascope merge` joins the shards, and classes the functions\n",
            shard.share.index, shard.share.count
        );
    } else if run.invocation.selection.has("body") {
        text += &format!(
            "Functions: {}\n",
            tally(run.functions.iter().filter_map(|it| it.class), |it| it.name())
        );
    }
    text += &format!(
        "Mutants:   {}\n",
        tally(run.mutants.iter().map(|it| (it.verdict(), verdict_name(it))), |it| it.1)
    );
    text += &languages::lines(run);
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
    if let Some(Estimate { low, high, .. }) = run.estimate.filter(|it| it.low < it.high) {
        text += &format!("Estimate:  from {low:.1}% to {high:.1}% for all mutants, at 95% confidence\n");
    }
    if let Some(FunctionSample { size, of }) = run.function_sample {
        text += &format!("Sample:    {size} of {} to judge\n", counted(of, "function"));
    }
    if run.reused > 0 {
        text += &format!("Reused:    {}, which no change has touched\n", counted(run.reused, "verdict"));
    }
    if let Some(base) = run.invocation.since.as_ref().filter(|_| run.mutants.is_empty()) {
        text += &format!("No code that has mutants has changed since {base}.\n");
    }
    if !run.complete {
        text += "The run was interrupted; these are its verdicts so far. The next run goes on from them, and \
                 `report --last-complete` has any earlier result.\n";
    }
    text
}
