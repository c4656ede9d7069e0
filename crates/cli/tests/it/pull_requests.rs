use std::collections::BTreeSet;
use std::process::Command;

use crate::harness::{COMMIT, Project};

const CALC: &str = "def add(a, b):\n    return a + b\n\ndef double(a):\n    return a * 2\n\ndef spare(a):\n    return a - 1\n";
const TESTS: &str = "import calc\ndef test_add():\n    assert calc.add(1, 2) == 3\n";

/// A project in a folder of its repository.
fn committed() -> Project {
    let mut project = Project::with(&[]);
    project.shell("git init -q");
    project.root.push("my api");
    project.write("pyproject.toml", "[tool.mutascope]\noperators = ['arithmetic']\n");
    project.write("calc.py", CALC);
    project.write("test_add.py", TESTS);
    project.write("test_double.py", "import calc\ndef test_double():\n    assert calc.double(3) == 6\n");
    project.shell(COMMIT);
    project
}

fn missed_since(project: &Project) -> BTreeSet<(String, bool)> {
    let run = project.run(&["--since=HEAD"]);
    run.mutants.iter().map(|it| (it.function.clone().unwrap(), it.is_missed())).collect()
}

#[test]
fn since_judges_what_a_weakened_or_deleted_test_reached_and_nothing_for_a_new_one() {
    let project = committed();
    project.write("test_add.py", format!("{TESTS}\ndef test_more():\n    assert calc.double(1)\n"));
    assert_eq!(missed_since(&project), [].into());
    project.edit("test_add.py", "assert calc.add(1, 2) == 3", "pass");
    assert_eq!(missed_since(&project), [("add".into(), true)].into());
    project.shell("git checkout -q . && git mv test_double.py double_checks.py");
    project
        .mutascope(&["run", "--since=HEAD", "--fail-under=1"])
        .expect(1, "deleted tests reached are judged too: 1");
}

#[test]
fn since_judges_what_tests_reached_that_a_setting_or_a_new_conftest_leaves_out() {
    let project = committed();
    project.write("conftest.py", "collect_ignore = ['test_double.py']\n");
    project.write("pytest.ini", "[pytest]\naddopts = -k 'not test_add'\n");
    project.write("test_other.py", "def test_nothing():\n    pass\n");
    assert_eq!(missed_since(&project), [("add".into(), true), ("double".into(), true)].into());
}

#[test]
fn a_test_that_moves_to_a_large_folder_beside_the_project_counts_as_deleted_and_stays_there() {
    let project = committed();
    project
        .shell("mkdir ../other && git mv test_double.py ../other && cd ../other && seq 3000 | xargs touch");
    assert_eq!(missed_since(&project), [("double".into(), true)].into());
    assert!(project.read("../other/test_double.py").contains("calc.double"));
}

#[test]
fn since_judges_a_constant_data_and_a_helper_whose_checks_have_weakened() {
    let project = committed();
    project.write("pyproject.toml", "[tool.mutascope]\nexclude = ['checks.py']\npaths = ['.']\n");
    project.write("calc.py", format!("{CALC}LIMIT = 5\n"));
    project.write("checks.py", "def same(a, b):\n    assert a == b\n");
    project.write("tests/sizes.txt", "3");
    project.write(
        "test_double.py",
        "import calc, checks\nSIZE = int(open('tests/sizes.txt').read())\ndef test_double():\n    assert calc.double(SIZE) == SIZE + SIZE\n\
         def test_limit():\n    assert calc.LIMIT == 5\ndef test_spare():\n    checks.same(calc.spare(3), 2)\n",
    );
    project.shell(COMMIT);
    for (file, old, new, function) in [
        ("test_double.py", " == 5", "", None),
        ("tests/sizes.txt", "3", "0", Some("double")),
        ("checks.py", "assert a == b", "pass", Some("spare")),
    ] {
        project.edit(file, old, new);
        let run = project.run(&["--since=HEAD"]);
        assert_eq!(
            BTreeSet::from_iter(run.mutants.iter().map(|it| it.function.as_deref())),
            [function].into()
        );
        assert!(run.mutants.iter().any(|it| it.is_missed()), "{file}");
        project.shell("git checkout -q .");
    }
}

#[test]
fn moved_code_is_not_charged_to_a_change_and_a_copy_is() {
    let (project, spare) = (committed(), "def spare(a):\n    return a - 1\n");
    project.write("calc.py", format!("{spare}\n{}", CALC.replace(spare, "")));
    assert_eq!(missed_since(&project), [].into());
    project.write("other.py", spare);
    assert_eq!(missed_since(&project), [("spare".into(), true)].into());
    project.edit("calc.py", spare, "");
    assert_eq!(missed_since(&project), [].into());
    project.shell("git checkout -q . && rm other.py && mv calc.py sums.py && sed -i.old s/calc/sums/g test_*.py && rm *.old");
    assert_eq!(missed_since(&project), [].into());
}

#[test]
fn a_baseline_and_an_acceptance_follow_their_code_and_one_that_is_lost_is_named() {
    let project = committed();
    project.shell("$MUTASCOPE run --json known.json");
    let spare = project.run(&[]).mutants.into_iter().find(|it| it.is_missed()).unwrap();
    project.shell("git mv calc.py sums.py && sed -i.old s/calc/sums/g test_*.py && rm *.old");
    project.mutascope(&["run", "--fail-on-survivors"]).expect(1, "sums.py:8");
    project.mutascope(&["run", "--baseline=known.json"]).expect(0, "1 not-covered");
    project.shell(&format!(
        "git reset -q --hard && $MUTASCOPE run && $MUTASCOPE accept {} --reason unused",
        spare.id
    ));
    project.edit("calc.py", "def spare(a):\n    return a - 1\n", "");
    project.mutascope(&["run"]).expect(0, "has lost its mutant");
    project.write("other.py", "def spare(a):\n    return a - 1\n");
    assert!(
        !project.mutascope(&["run", "--fail-on-survivors"]).expect(0, "1 accepted").stdout.contains("lost")
    );
}

#[test]
fn a_second_suite_trails_the_trace_and_serves_the_kills_of_changed_code() {
    let project = committed();
    project.write("calc.py", format!("{CALC}\ndef area(a, b):\n    return a * b + a * 2 - b * 3 + 1\n"));
    project.write("test_z.py", "import calc\ndef test_area():\n    assert calc.area(5, 7) == 25\n");
    let said = project
        .mutascope(&["run", "--since=HEAD", "--jobs=2", "-v"])
        .expect(0, "Mutants:   6 killed\n")
        .stderr;
    assert!(said.contains("trailed the trace"), "{said}");
}

#[test]
fn a_baseline_fails_only_on_a_survivor_that_it_does_not_have() {
    let project = committed();
    project.mutascope(&["run", "--baseline=calc.py"]).expect(2, "not the JSON of a run");
    project.shell("$MUTASCOPE run --json known.json");
    project.write("calc.py", format!("\u{feff}# Sums.\n\n{CALC}").replace('\n', "\r\n"));
    project.mutascope(&["run", "--baseline=known.json"]).expect(0, "1 not-covered");
    project.mutascope(&["run", "--baseline=known.json", "--sample=1"]).expect(1, "A sample can't show");
    project.edit("test_add.py", " == 3", "");
    let said =
        project.mutascope(&["run", "--baseline=known.json"]).expect(1, "baseline does not have: 1").stderr;
    assert!(said.contains("calc.py:4  `+` → `-`"), "{said}");
}

#[test]
fn the_action_annotates_from_the_top_of_the_repository_and_posts_no_old_score() {
    let project = committed();
    let (action, summary) = (format!("{}/../..", env!("CARGO_MANIFEST_DIR")), project.outside("summary"));
    let step = || {
        std::fs::write(&summary, "").unwrap();
        let mut step = project.activate(Command::new("sh"));
        step.args(["-c", "PATH=$(dirname \"$MUTASCOPE\"):$PATH \"$GITHUB_ACTION_PATH/action/run\""]);
        step.env("MUTASCOPE", env!("CARGO_BIN_EXE_mutascope")).env("GITHUB_ACTION_PATH", &action);
        step.envs([
            ("INPUT_SINCE", "HEAD"),
            ("INPUT_FAIL_UNDER", "80"),
            ("INPUT_ARGUMENTS", "--\n-k\nadd or double\n"),
        ]);
        let output = step.env("GITHUB_STEP_SUMMARY", &summary).output().unwrap();
        (
            output.status.code(),
            String::from_utf8(output.stdout).unwrap(),
            std::fs::read_to_string(&summary).unwrap(),
        )
    };
    project.edit("calc.py", "a - 1", "a - 2");
    let (status, said, posted) = step();
    assert!(status == Some(1) && posted.contains("Score:     0.0%"), "{said}{posted}");
    assert!(
        said.contains("\n::warning title=mutascope%3A not-covered,file=my api/calc.py,line=8::`-` → `+`"),
        "{said}"
    );
    project.mutascope(&["report", "--format=sarif"]).expect(0, "\"uri\":\"my%20api/calc.py\"");
    project.write("conftest.py", "import missing\n");
    let (status, said, posted) = step();
    assert!(
        status == Some(3) && posted.contains("has no score") && !said.contains("::warning"),
        "{said}{posted}"
    );
}

#[test]
fn users_text_starts_no_workflow_command() {
    let project = Project::with(&[
        ("::error::a.py", "def f(n):\n    \"\"\"\n::error::x ##[error]y\n    \"\"\"\n    return n + 1\n"),
        ("::error::b/test_a.py", "def test_it():\n    pass\n"),
    ]);
    let id = &project.json(&["list"], 0)["mutants"][0]["id"];
    for arguments in [&["list"][..], &["show", id.as_str().unwrap()]] {
        let said = project.mutascope(arguments).expect(0, "error").stdout;
        assert!(!said.contains("##[") && !said.lines().any(|it| it.trim_start().starts_with("::")), "{said}");
    }
}
