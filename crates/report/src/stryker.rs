//! The mutation-testing-report-schema, which Stryker's viewer and dashboard read.

use std::collections::BTreeMap;

use model::{How, Mutant, Result, Verdict};
use serde_json::{Value, json};

use crate::span::Span;
use crate::words::why;
use crate::{Sources, gate};

/// It gives the viewer the same score as ours.
fn status(mutant: &Mutant) -> &'static str {
    match mutant.judgement.as_ref().map(|it| (it.verdict, it.how)) {
        None => "Pending",
        Some((Verdict::Killed, Some(How::Timeout))) => "Timeout",
        Some((Verdict::Killed, _)) => "Killed",
        Some((Verdict::Survived | Verdict::Flaky, _)) => "Survived",
        Some((Verdict::NotCovered, _)) => "NoCoverage",
        Some((Verdict::Unviable, _)) => "CompileError",
        Some(_) => "Ignored",
    }
}

pub fn stryker(sources: &Sources) -> Result<String> {
    let run = sources.run;
    let mut files = BTreeMap::new();
    for (source, mutants) in sources.files()? {
        let describe = |mutant: &&Mutant| {
            let span = Span::of(&source, mutant);
            json!({
                "id": mutant.id,
                "mutatorName": mutant.operator,
                "description": mutant.description,
                "replacement": span.replacement,
                "location": {"start": span.start, "end": span.end},
                "status": status(mutant),
                "statusReason": why(mutant),
                "killedBy": mutant.judgement.as_ref().map_or(&[][..], |it| &it.killed_by),
                "coveredBy": Vec::from_iter(mutant.insight.reached_by.iter().map(|&test| &run.tests[test].id)),
            })
        };
        let file = json!({
            "language": mutants[0].language,
            "source": source.text.trim_start_matches('\u{feff}'),
            "mutants": Vec::from_iter(mutants.iter().map(describe)),
        });
        files.insert(source.file.clone(), file);
    }
    let mut test_files: BTreeMap<&str, BTreeMap<&str, Vec<Value>>> = BTreeMap::new();
    for test in &run.tests {
        let (file, name) = test.id.split_once("::").unwrap_or((&test.id, &test.id));
        test_files
            .entry(file)
            .or_default()
            .entry("tests")
            .or_default()
            .push(json!({"id": test.id, "name": name}));
    }
    let mut report = json!({
        "schemaVersion": "2",
        "thresholds": {"high": 80, "low": 60},
        "framework": {"name": "mutascope", "version": env!("CARGO_PKG_VERSION")},
        "files": files,
        "testFiles": test_files,
    });
    if let Some(own) = &run.gate {
        report["config"] = json!({"gate": own, "result": gate::sentence(run)});
    }
    Ok(format!("{report}\n"))
}
