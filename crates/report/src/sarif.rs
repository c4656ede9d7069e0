//! SARIF 2.1.0, for code scanning: a result for each pseudo-tested function, and for each missed mutant.

use std::collections::HashMap;

use model::{Result, Verdict};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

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

fn result(rule: &str, id: &str, file: &str, region: Value, text: &str) -> Value {
    // Braces mark a placeholder in a message, and `[text](target)` a link.
    let text = text.replace('{', "{{").replace('}', "}}");
    let text = if text.contains("](") {
        text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")
    } else {
        text
    };
    let artifact =
        json!({"uri": utf8_percent_encode(file, NOT_IN_A_PATH).to_string(), "uriBaseId": "%SRCROOT%"});
    json!({
        "ruleId": rule,
        "level": if rule == Verdict::NotCovered.name() { "note" } else { "warning" },
        "message": {"text": text},
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}],
        "partialFingerprints": {"mutascopeId/v1": id},
    })
}

pub fn sarif(sources: &Sources) -> Result<String> {
    let files: HashMap<String, _> =
        sources.files()?.into_iter().map(|(source, _)| (source.file.clone(), source)).collect();
    let mut results = Vec::new();
    for function in Survivors::of(sources.run).pseudo_tested {
        let text = format!("Tests run {}, and pass without its body.", function.name);
        let region = json!({"startLine": function.line, "endLine": function.end_line});
        results.push(result(RULES[0].0, &function.id, &function.file, region, &text));
    }
    for mutant in sources.run.mutants.iter().filter(|it| it.is_missed()) {
        let Span { start, end, .. } = Span::of(&files[&mutant.file], mutant);
        let region = json!({"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column});
        let text = format!("{}: {}", mutant.description, advice(mutant));
        results.push(result(verdict_name(mutant), &mutant.id, &mutant.file, region, &text));
    }
    let rules = RULES.map(|(id, text)| json!({"id": id, "shortDescription": {"text": text}}));
    let driver = json!({"name": "mutascope", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let report = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "utf16CodeUnits", "results": results}],
    });
    Ok(format!("{report}\n"))
}
