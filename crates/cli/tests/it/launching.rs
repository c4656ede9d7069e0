//! The ways in which people start their suites.

use crate::harness::Project;

const ADULT: (&str, &str) = ("src/ages.py", "def is_adult(age):\n    return age >= 18\n");
const SETTINGS: (&str, &str) = ("pytest.ini", "[pytest]\npythonpath = src\n");
const TEST: (&str, &str) =
    ("tests/test_ages.py", "import ages\ndef test_edge():\n    assert ages.is_adult(18)\n");

#[track_caller]
fn killers(project: &Project, arguments: &[&str]) -> Vec<String> {
    let run = project.run(&[&["src", "--operators=boundary"], arguments].concat());
    assert!(run.mutants[0].is_killed(), "{:?}", run.mutants[0].judgement);
    run.mutants[0].judgement.clone().unwrap().killed_by
}

#[test]
fn a_suite_that_needs_the_console_script_is_run_and_audited_that_way() {
    let tests = "import sys, ages\ndef test_edge():\n    from colorsys import ONE_THIRD\n    \
                 assert sys.argv[0].endswith('pytest') and ages.is_adult(18)\n";
    let project = Project::with(&[ADULT, SETTINGS, (TEST.0, tests), ("colorsys.py", "")]);
    assert_eq!(killers(&project, &[]), ["tests/test_ages.py::test_edge"]);
    project.mutascope(&["audit"]).expect(0, "right");
}

#[test]
fn a_command_may_name_the_environment_by_its_path() {
    let project = Project::with(&[ADULT, SETTINGS, TEST, ("check", ".venv/bin/pytest -q\n")])
        .with_environment_in(".venv", &["pytest"]);
    // As its first use would, which is no change of ours.
    project.shell("sh check");
    killers(&project, &["--test-command=sh check"]);
    for command in ["--test-command=.venv/bin/pytest -q", "--test-command=uv run python -m pytest"] {
        assert_eq!(killers(&project, &[command]), ["tests/test_ages.py::test_edge"]);
    }
}

#[test]
fn a_cache_outside_the_project_is_left_alone() {
    let mut project = Project::with(&[ADULT, SETTINGS, TEST]);
    let environment = project.outside("tox");
    project.variables.push(("TOX_ENV_DIR", environment.clone()));
    killers(&project, &[]);
    assert!(!environment.exists());
}
