//! SARIF 2.1.0, for code scanning: a result for each pseudo-tested function, and for each missed mutant.

use std::collections::HashMap;

use model::{Result, Verdict};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use serde_sarif::sarif::{
    self, ArtifactLocation, Location, Message, MultiformatMessageString, PhysicalLocation, Region,
    ReportingDescriptor, ResultLevel, Sarif, ToolComponent,
};

use crate::Sources;
use crate::span::Span;
use crate::survivors::Survivors;
use crate::words::{advice, verdict_name};

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');
const RULES: [(&str, &str); 4] = [
    ("pseudo-tested", "Tests run this function, and pass without its body"),
    ("survived", "Tests pass with this code changed"),
    ("not-covered", "No test runs this code"),
    ("flaky", "Only a test that fails by chance noticed this change"),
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
    let mut results = Vec::new();
    for function in Survivors::of(sources.run).pseudo_tested {
        let text = format!("Tests run {}, and pass without its body.", function.name);
        let region =
            Region::builder().start_line(function.line as i64).end_line(function.end_line as i64).build();
        results.push(result(RULES[0].0, &function.id, &function.file, region, &text));
    }
    for mutant in sources.run.mutants.iter().filter(|it| it.is_missed()) {
        let Span { start, end, .. } = Span::of(&files[&mutant.file], mutant);
        let region = Region::builder()
            .start_line(start.line as i64)
            .start_column(start.column as i64)
            .end_line(end.line as i64)
            .end_column(end.column as i64)
            .build();
        let text = format!("{}: {}", mutant.description, advice(mutant));
        results.push(result(verdict_name(mutant), &mutant.id, &mutant.file, region, &text));
    }
    let rules = RULES.map(|(id, text)| {
        let about = MultiformatMessageString::builder().text(text).build();
        ReportingDescriptor::builder().id(id).short_description(about).build()
    });
    let driver =
        ToolComponent::builder().name("mutascope").version(env!("CARGO_PKG_VERSION")).rules(rules).build();
    let run = sarif::Run::builder().tool(driver).column_kind("utf16CodeUnits").results(results).build();
    let report = Sarif::builder()
        .schema("https://json.schemastore.org/sarif-2.1.0.json")
        .version("2.1.0")
        .runs([run])
        .build();
    Ok(format!("{}\n", json!(report)))
}
