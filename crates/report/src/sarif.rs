//! SARIF 2.1.0, for code scanning: a result for each pseudo-tested function, and for each missed mutant.

use std::collections::HashMap;

use model::{Result, Verdict};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use serde_sarif::sarif::{
    self, ArtifactLocation, Invocation, Location, Message, MultiformatMessageString, Notification,
    PhysicalLocation, Region, ReportingDescriptor, ResultLevel, RunAutomationDetails, Sarif, ToolComponent,
};

use crate::span::Span;
use crate::survivors::{Survivors, ranked};
use crate::words::{advice, verdict_name};
use crate::{Sources, gate};

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');
/// GitHub keeps no more, and would choose them by their level and not by our rank.
const MOST_RESULTS: usize = 5_000;
/// Each with what it means, and what to do.
const RULES: [(&str, &str, &str); 4] = [
    (
        "pseudo-tested",
        "Tests run this function, and pass without its body",
        "Assert what the function returns or does.",
    ),
    (
        "survived",
        "Tests pass with this code changed",
        "Add an assertion or an input that tells the two apart, or record with `mutascope accept` that it does not matter.",
    ),
    (
        "not-covered",
        "No test runs this code",
        "Write a test that runs it, or have `mutascope generate` write one.",
    ),
    ("flaky", "Only a test that fails by chance noticed this change", "Make that test repeatable."),
];

fn result(rule: &str, id: &str, file: &str, region: Region, text: &str) -> sarif::Result {
    // Braces mark a placeholder in a message, and `[text](target)` a link.
    let text = text.replace('{', "{{").replace('}', "}}");
    let text = if text.contains("](") {
        text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")
    } else {
        text
    };
    let uri = utf8_percent_encode(file, NOT_IN_A_PATH).to_string();
    let artifact = ArtifactLocation::builder().uri(uri).uri_base_id("%SRCROOT%").build();
    let place = PhysicalLocation::builder().artifact_location(artifact).region(region).build();
    sarif::Result::builder()
        .rule_id(rule)
        .level(if rule == Verdict::NotCovered.name() { ResultLevel::Note } else { ResultLevel::Warning })
        .message(Message::builder().text(text).build())
        .locations([Location::builder().physical_location(place).build()])
        .partial_fingerprints([("mutascopeId/v1".to_owned(), id.to_owned())])
        .build()
}

pub fn sarif(sources: &Sources) -> Result<String> {
    let files: HashMap<String, _> =
        sources.files()?.into_iter().map(|(source, _)| (source.file.clone(), source)).collect();
    let (mut results, path) = (Vec::new(), sources.in_repository());
    for function in Survivors::of(sources.run).pseudo_tested {
        let text = format!("Tests run {}, and pass without its body.", function.name);
        let region =
            Region::builder().start_line(function.line as i64).end_line(function.end_line as i64).build();
        results.push(result(RULES[0].0, &function.id, &path(&function.file), region, &text));
    }
    let missed = Vec::from_iter(ranked(sources.run).into_iter().flatten());
    let count = results.len() + missed.len();
    for mutant in missed.into_iter().take(MOST_RESULTS) {
        let Span { start, end, .. } = Span::of(&files[&mutant.file], mutant);
        let region = Region::builder()
            .start_line(start.line as i64)
            .start_column(start.column as i64)
            .end_line(end.line as i64)
            .end_column(end.column as i64)
            .build();
        let text = format!("{}: {}", mutant.description, advice(mutant));
        results.push(result(verdict_name(mutant), &mutant.id, &path(&mutant.file), region, &text));
    }
    results.truncate(MOST_RESULTS);
    let rules = RULES.map(|(id, meaning, cure)| {
        let text = |text: &str| MultiformatMessageString::builder().text(text).build();
        ReportingDescriptor::builder()
            .id(id)
            .short_description(text(meaning))
            .full_description(text(&format!("{meaning}. {cure}")))
            .help(text(cure))
            .build()
    });
    let driver =
        ToolComponent::builder().name("mutascope").version(env!("CARGO_PKG_VERSION")).rules(rules).build();
    let is_a_sample = sources.run.complete && !sources.run.has_every_verdict();
    let warnings = [
        is_a_sample.then(|| "Only a sample of the mutants was judged.".to_owned()),
        (count > MOST_RESULTS).then(|| format!("These are the first {MOST_RESULTS} of {count} results.")),
    ];
    let warning =
        |text: String| Notification::builder().message(Message::builder().text(text).build()).build();
    let invocation = Invocation::builder()
        .execution_successful(sources.run.complete)
        .tool_execution_notifications(Vec::from_iter(warnings.into_iter().flatten().map(warning)))
        .build();
    let mut run = sarif::Run::builder()
        .tool(driver)
        .invocations([invocation])
        .column_kind("utf16CodeUnits")
        .results(results)
        .build();
    // Code scanning closes each alert that the next run of its category lacks, so a sample has its own.
    run.automation_details =
        is_a_sample.then(|| RunAutomationDetails::builder().id("mutascope-sample/").build());
    let report = Sarif::builder()
        .schema("https://json.schemastore.org/sarif-2.1.0.json")
        .version("2.1.0")
        .runs([run])
        .build();
    let mut report = json!(report);
    if let Some(own) = &sources.run.gate {
        report["runs"][0]["properties"] = json!({"gate": own, "result": gate::sentence(sources.run)});
    }
    Ok(format!("{report}\n"))
}
