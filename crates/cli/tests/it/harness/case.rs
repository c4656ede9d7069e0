//! Projects with known answers; tests/cases/README.md gives the format.

use model::{Class, Run, Verdict};
use serde::Deserialize;

use super::{Project, Server};

#[derive(Deserialize)]
struct Expect {
    #[serde(default)]
    requires: Vec<String>,
    install: Option<String>,
    cwd: Option<String>,
    #[serde(default)]
    git: bool,
    #[serde(default)]
    postgres: bool,
    #[serde(default)]
    never_mutated: Vec<String>,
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

fn expectations(case: &str) -> Expect {
    let file = format!("{}/../../tests/cases/{case}/expect.toml", env!("CARGO_MANIFEST_DIR"));
    toml::from_str(&std::fs::read_to_string(file).unwrap()).unwrap()
}

/// Skips a case that needs PostgreSQL on a machine that has none.
pub fn check_case_if_possible(case: &str) {
    if !expectations(case).postgres {
        check_case(case);
    } else if let Some(server) = Server::postgres() {
        check_case_with(case, |it| it.variables.extend(server.postgres_variables()));
    }
}

/// Runs mutascope on a folder of tests/cases, and checks each answer in its expect.toml.
pub fn check_case(case: &str) -> (Project, Run) {
    check_case_with(case, |_| {})
}

pub fn check_case_with(case: &str, prepare: impl FnOnce(&mut Project)) -> (Project, Run) {
    let (mut project, expect) = (Project::copy_of(&format!("tests/cases/{case}")), expectations(case));
    assert!(!expect.mutant.is_empty() || !expect.function.is_empty(), "{case} expects nothing");
    prepare(&mut project);
    std::fs::create_dir(project.outside("elsewhere")).unwrap();
    project.variables.push(("CASE_OUTSIDE", project.outside("elsewhere")));
    if expect.git {
        project.shell("git init -q . && git add . && git -c user.name=Case -c user.email=case@example.invalid commit -qm Start");
    }
    let top = project.root.clone();
    project.root.extend(&expect.cwd);
    let packages: Vec<&str> =
        std::iter::once("pytest").chain(expect.requires.iter().map(String::as_str)).collect();
    let mut project = match &expect.install {
        Some(how) => project.installed(&packages, how == "editable"),
        None if packages.iter().any(|it| it.starts_with("--editable")) => {
            project.with_own_environment(&packages)
        }
        None => project.needing(&packages),
    };
    // No case has a test that is slow, so a hang need not be waited out for long.
    let no_fork = std::env::var_os("MUTASCOPE_TEST_NO_FORK")
        .map(|_| "--no-fork")
        .filter(|it| !expect.args.contains(&it.to_string()));
    let arguments: Vec<&str> =
        ["--timeout", "2"].into_iter().chain(no_fork).chain(expect.args.iter().map(String::as_str)).collect();
    let run = project.run(&arguments);
    let root = project.root.ancestors().find(|it| it.join(".mutascope").exists()).unwrap().to_owned();
    project.root.clone_from(&root);
    let name =
        |file: &str| system::Base { top: top.clone(), root: root.clone() }.name(&top.join(file)).unwrap();
    let mutated =
        expect.never_mutated.iter().filter(|path| run.sources.keys().any(|it| it.starts_with(&name(path))));
    let mut faults = Vec::from_iter(mutated.map(|path| format!("{path} is mutated")));
    for want in &expect.mutant {
        let got: Vec<_> = project
            .mutants_making(&run, &name(&want.file), want.line, &want.becomes)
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
            run.functions.iter().filter(|it| it.file == name(&want.file) && it.name == want.name).collect();
        if !matches!(got[..], [function] if function.class.is_some_and(|it| it == want.class || want.or.contains(&it)))
        {
            faults.push(format!("{}: want {:?}, got {got:?}", want.name, want.class));
        }
    }
    assert!(faults.is_empty(), "{case}:\n{}", faults.join("\n"));
    (project, run)
}
