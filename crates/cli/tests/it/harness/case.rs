//! Projects with known answers; tests/cases/README.md gives the format.

use model::{Class, Run, Verdict};
use serde::Deserialize;

use super::Project;

#[derive(Deserialize)]
struct Expect {
    #[serde(default)]
    requires: Vec<String>,
    install: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    mutant: Vec<ExpectedMutant>,
    #[serde(default)]
    function: Vec<ExpectedFunction>,
}

#[derive(Deserialize)]
struct ExpectedMutant {
    file: String,
    line: usize,
    becomes: String,
    verdict: Verdict,
    #[serde(default)]
    or: Vec<Verdict>,
}

#[derive(Deserialize)]
struct ExpectedFunction {
    file: String,
    name: String,
    class: Class,
    #[serde(default)]
    or: Vec<Class>,
}

/// Runs mutascope on a folder of tests/cases, and checks each answer in its expect.toml.
pub fn check_case(case: &str) -> (Project, Run) {
    check_case_with(case, |_| {})
}

pub fn check_case_with(case: &str, prepare: impl FnOnce(&Project)) -> (Project, Run) {
    let project = Project::copy_of(&format!("tests/cases/{case}"));
    prepare(&project);
    let expect: Expect =
        toml::from_str(&std::fs::read_to_string(project.root.join("expect.toml")).unwrap()).unwrap();
    assert!(!expect.mutant.is_empty() || !expect.function.is_empty(), "{case} expects nothing");
    let packages: Vec<&str> =
        std::iter::once("pytest").chain(expect.requires.iter().map(String::as_str)).collect();
    let project = match &expect.install {
        Some(how) => project.installed(&packages, how == "editable"),
        None => project.needing(&packages),
    };
    // No case has a test that is slow, so a hang need not be waited out for long.
    let arguments: Vec<&str> =
        ["--timeout", "2"].into_iter().chain(expect.args.iter().map(String::as_str)).collect();
    let run = project.run(&arguments);
    let mut faults = Vec::new();
    for want in &expect.mutant {
        let got: Vec<_> = project
            .mutants_making(&run, &want.file, want.line, &want.becomes)
            .iter()
            .map(|it| it.judgement.clone().unwrap())
            .collect();
        if got.is_empty() || got.iter().any(|it| it.verdict != want.verdict && !want.or.contains(&it.verdict))
        {
            faults.push(format!(
                "{}:{} `{}`: want {:?}, got {got:?}",
                want.file, want.line, want.becomes, want.verdict
            ));
        }
    }
    for want in &expect.function {
        let got: Vec<_> =
            run.functions.iter().filter(|it| it.file == want.file && it.name == want.name).collect();
        if !matches!(got[..], [function] if function.class.is_some_and(|it| it == want.class || want.or.contains(&it)))
        {
            faults.push(format!("{}: want {:?}, got {got:?}", want.name, want.class));
        }
    }
    assert!(faults.is_empty(), "{case}:\n{}", faults.join("\n"));
    (project, run)
}
