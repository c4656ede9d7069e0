//! One mutant or one function, in full.

use model::{Class, Function, Mutant, Run, Tag, Verdict};

use crate::words::{class_meaning, commands, nearest_test, printable, short_id, some_of, verdict_name, why};
use crate::{Sources, outputs};

const TESTS_SHOWN: usize = 10;

/// Or a sentence on why there is none.
pub fn diff(sources: &Sources, mutant: &Mutant) -> String {
    diff_with_context(sources, mutant, 3)
}

pub(crate) fn diff_with_context(sources: &Sources, mutant: &Mutant, lines: usize) -> String {
    match sources.read(&mutant.file) {
        _ if mutant.edits.is_empty() => {
            "A macro or a template generates this code, so no edit of a file gives it.\n".into()
        }
        Ok(source) => {
            let (before, after) = (&source.text, source.apply(&mutant.edits));
            let after = languages::Source::decode(&mutant.file, after).map(|it| it.text).unwrap_or_default();
            similar::TextDiff::from_lines(before, &after)
                .unified_diff()
                .context_radius(lines)
                .to_string()
                .replace("\r\n", "\n")
        }
        Err(stale) => format!("{stale}\n"),
    }
}

fn next_steps(run: &Run, id: &str) -> String {
    let line =
        |(what, command): (&str, String)| format!("{what}:\n  {}\n", command.replacen("ID", short_id(id), 1));
    "\n".to_owned() + &String::from_iter(commands(run).map(line))
}

pub fn mutant_detail(sources: &Sources, mutant: &Mutant) -> String {
    let place = mutant.function.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
    let mut text = format!(
        "{}  {}:{}{place}\n{}: {}\n\n",
        mutant.id, mutant.file, mutant.line, mutant.operator, mutant.description
    );
    text += &diff(sources, mutant);
    text += &format!("\n{}: {}\n", verdict_name(mutant), why(mutant));
    text.extend(nearest_test(mutant).map(|test| format!("The nearest test to extend: {test}\n")));
    text.extend(
        mutant.insight.judged_again.as_ref().map(|it| format!("Its earlier verdict did not stand: {it}.\n")),
    );
    if mutant.tags.contains(&Tag::CleanUp) {
        text += "This code only frees memory: the test that it lacks is a leak test.\n";
    }
    if mutant.tags.contains(&Tag::Incidental) {
        text += "It is incidental, and so fails no gate.\n";
    }
    let function = sources.run.functions.iter().find(|it| Some(&it.id) == mutant.function_id.as_ref());
    match mutant.insight.why.as_ref().filter(|it| !it.tests.is_empty()) {
        Some(why) => {
            text += &format!("Tests that run it: {}\n", some_of(&why.tests, TESTS_SHOWN, why.test_count))
        }
        None if mutant.insight.why.as_ref().is_some_and(|_| mutant.verdict() == Some(Verdict::Survived)) => {}
        None => text.extend(function.map(tests_of)),
    }
    text.extend(function.filter(|_| mutant.insight.output.is_some()).map(outputs::detail));
    text.extend(mutant.is_missed().then(|| next_steps(sources.run, &mutant.id)));
    printable(&text)
}

fn tests_of(function: &Function) -> String {
    if function.reached_by.is_empty() {
        return String::new();
    }
    format!(
        "Tests that run {}: {}\n",
        function.name,
        some_of(&function.reached_by, TESTS_SHOWN, function.reached_by_count)
    )
}

pub fn function_detail(sources: &Sources, function: &Function) -> String {
    let mut text = format!("{}  {}:{}  {}\n\n", function.id, function.file, function.line, function.name);
    text += &sources.excerpt(function, None, usize::MAX);
    let meaning = class_meaning(function.class.unwrap_or(Class::Unclassed));
    text += &format!(
        "\n{}: {}\n",
        function.class.map_or("unjudged", Class::name),
        function.reason.as_deref().unwrap_or(meaning)
    );
    text.extend(
        function
            .class_by_checks
            .map(|class| format!("By the tests' own checks alone, it is {}.\n", class.name())),
    );
    if outputs::only_crashes_protect(function) {
        text += "Only a crash protects it: with another result the tests fail, but none of their own checks does.\n";
    }
    text += &tests_of(function);
    let own = || sources.run.mutants.iter().filter(|it| it.function_id.as_ref() == Some(&function.id));
    for mutant in own() {
        text += &format!(
            "  {}  line {}  {:<11}  {}\n",
            short_id(&mutant.id),
            mutant.line,
            verdict_name(mutant),
            mutant.description
        );
    }
    text += &outputs::detail(function);
    text.extend(own().any(Mutant::is_missed).then(|| next_steps(sources.run, &function.id)));
    printable(&text)
}
