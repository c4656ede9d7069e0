use model::{Class, Mutant, Run, Sanitized, Verdict};

/// Enough of an id to be unique in any real project; commands take any prefix.
pub fn short_id(id: &str) -> &str {
    id.get(..10).unwrap_or(id)
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few of `total` names.
pub fn some_of<'a>(names: impl IntoIterator<Item = &'a String>, shown: usize, total: usize) -> String {
    let names: Vec<&str> = names.into_iter().take(shown).map(String::as_str).collect();
    let more = total - names.len();
    names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

pub fn verdict_name(mutant: &Mutant) -> &'static str {
    mutant
        .verdict()
        .map_or(if mutant.is_suspect() { "suspect" } else { "unjudged" }, |verdict| verdict.name())
}

/// Source and test names may hold control characters, which a terminal would obey, and the marks that start a
/// command to a CI runner: `::` at the start of a line, and `##[` or `##vso[` anywhere.
pub fn printable(text: &str) -> String {
    let text = text.replace(|it: char| it.is_control() && !matches!(it, '\n' | '\t'), "\u{fffd}");
    let disarmed = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen("::", "\\::", 1),
        false => line.to_owned(),
    };
    String::from_iter(text.split_inclusive('\n').map(disarmed))
        .replace("##[", "##\\[")
        .replace("##vso[", "##vso\\[")
}

pub(crate) fn class_meaning(class: Class) -> &'static str {
    match class {
        Class::PseudoTested => "tests run it, and pass whatever replaces its body",
        Class::PartiallyTested => "tests notice some replacements of its body, but not all",
        Class::Tested => "tests notice each replacement of its body",
        Class::NotCovered => "it never runs",
        Class::Trivial => "its body is already empty, or only returns a literal",
        Class::NotBuilt => "this build leaves it out",
        Class::Unclassed => "no run has judged it yet",
    }
}

/// Where new tests belong.
pub fn tests_folder(run: &Run) -> &str {
    run.test_files.keys().next().map_or("tests", |it| it.rsplit_once('/').map_or(".", |it| it.0))
}

/// The commands that act on a missed mutant, or on those of a function; `ID` stands for its id. `accept` refuses
/// its own until a reason has been filled in.
pub(crate) fn commands(run: &Run) -> [(&'static str, String); 3] {
    let folder =
        shlex::try_quote(tests_folder(run)).ok().filter(|it| !it.starts_with('-')).unwrap_or("tests".into());
    [
        ("Write its test", format!("mutascope generate ID --output {folder}")),
        ("Judge it again", "mutascope recheck ID".into()),
        ("Accept it, with your reason", "mutascope accept ID --reason \"\"".into()),
    ]
}

pub fn why(mutant: &Mutant) -> String {
    let twin =
        mutant.insight.same_code_as.as_ref().map(|id| format!("it compiles to the code of {}", short_id(id)));
    let sanitized = mutant.insight.sanitizers.and_then(|it| match it {
        Sanitized::Overruns => Some("it uses memory that is not its own"),
        Sanitized::Undefined => Some("its behaviour is undefined"),
        Sanitized::Leaks => Some("it leaks"),
        Sanitized::Clean => (!mutant.is_killed()).then_some("it neither leaks nor overruns"),
    });
    let asides = twin.into_iter().chain(sanitized.map(|it| format!("under the sanitizers {it}")));
    Vec::from_iter([cause(mutant)].into_iter().chain(asides)).join("; ")
}

fn cause(mutant: &Mutant) -> String {
    if mutant.is_suspect() {
        return "no test that reaches it fails, and the time ran out before the whole suite ran with it"
            .into();
    }
    let Some(judgement) = &mutant.judgement else { return "no run has judged it yet".into() };
    if let Some(how) = judgement.how {
        let by = if judgement.killed_by.is_empty() {
            "the suite".into()
        } else {
            some_of(&judgement.killed_by, 5, judgement.killed_by.len())
        };
        return format!("{by} fails ({})", how.name());
    }
    let cause = mutant.insight.why.as_ref().filter(|_| mutant.is_missed()).map(|it| it.text.clone());
    cause.or(judgement.reason.clone()).unwrap_or_else(|| match judgement.verdict {
        Verdict::NotCovered => "no test, fixture or import runs this code".into(),
        Verdict::NotBuilt => "this build leaves the code out".into(),
        _ => "tests run this code, and all of them still pass".into(),
    })
}

pub fn nearest_test(mutant: &Mutant) -> Option<&String> {
    mutant.insight.why.as_ref().filter(|_| mutant.is_missed())?.nearest_test.as_ref()
}

/// Why it has its verdict, and what to do about it.
pub fn advice(mutant: &Mutant) -> String {
    why(mutant)
        + &nearest_test(mutant).map(|test| format!("; the nearest test is {test}")).unwrap_or_default()
}
