//! What fails a pull request's gate, and what its reviewer is told.

use model::Verdict;

use crate::harness::{COMMIT, Project};

#[test]
fn wording_logging_and_metrics_fail_no_gate() {
    let code = "import logging\nfrom gettext import gettext as _\nimport stats\nlog = logging.getLogger('gate')\nREFUSED = 'not allowed: {}'\n\
        class Crate(list['Crate']):\n    def __repr__(self):\n        return f'<Crate of {len(self)}>'\n\
        def check(ok, tries):\n    if tries > 3:\n        log.warning('again')\n    stats.bump('checks', 1)\n    \
        if not ok:\n        raise ValueError(_(REFUSED).format(tries + 1))\n";
    let tests = "import pytest, gate\ndef test_check():\n    gate.check(True, 0)\n    with pytest.raises(ValueError):\n        gate.check(False, 0)\n";
    let project =
        Project::with(&[("gate.py", code), ("stats.py", "def bump(*_): pass\n"), ("test_gate.py", tests)]);
    project.write("pyproject.toml", "[tool.mutascope]\nignore-calls = ['stats.bump()']\n");
    project.mutascope(&["run"]).expect(2, "is not a pattern of names");
    project.edit("pyproject.toml", "bump()", "*");
    project
        .mutascope(&["run", "--fail-on-survivors"])
        .expect(0, "Gate:      met (rule: no survivor)")
        .expect(0, "mutants, incidental)");
    project
        .mutascope(&["run", "--fail-on-survivors", "--disable-filters=ignore-calls"])
        .expect(1, "stats.bump");
}

#[test]
fn a_constant_has_no_mutant_only_if_the_whole_project_takes_it_for_a_message() {
    let project = Project::with(&[
        (
            "texts.py",
            "REFUSED = 'not allowed'\nGREETING = 'good day'\ndef fail():\n    raise ValueError(GREETING)\n",
        ),
        (
            "door.py",
            "import texts\ndef enter(ok):\n    if ok:\n        return texts.GREETING\n    raise ValueError(texts.REFUSED)\n",
        ),
        ("test_door.py", "import texts\ndef test_it():\n    assert texts.REFUSED\n"),
    ]);
    let listed =
        project.mutascope(&["list", "--operators=string", "texts.py"]).expect(0, "XXgood day").stdout;
    assert!(!listed.contains("not allowed"), "{listed}");
}

#[test]
fn a_keyword_is_equivalent_only_if_it_repeats_the_default_of_what_is_always_called() {
    let code = "import json\ndef pad(text, width=1, *, fill=' '):\n    return text\ndef spy(text, **options):\n    return text\n\
        def show(rows, render):\n    a = sorted(rows, reverse=False)\n    b = json.dumps(a, indent=None)\n    c = pad(b, width=1)\n    \
        d = pad(c, width=True)\n    e = pad(d, fill='-')\n    f = spy(e, width=1)\n    return render(f, width=1)\n";
    let tests = "import rows\ndef test_show():\n    assert rows.show([1], rows.pad) == '[1]'\n";
    let project = Project::with(&[("rows.py", code), ("test_rows.py", tests)]);
    let equivalent_lines = |arguments: &[&str]| {
        let run = project.run(&[&["--operators=keyword"], arguments].concat());
        assert_eq!(run.mutants.len(), 7);
        Vec::from_iter(
            run.mutants.iter().filter(|it| it.verdict() == Some(Verdict::Equivalent)).map(|it| it.line),
        )
    };
    assert_eq!(equivalent_lines(&[]), [7, 8, 9]);
    assert_eq!(equivalent_lines(&["--disable-filters=repeated-defaults"]), [0; 0]);
}

#[test]
fn the_comment_has_the_gate_the_diffs_the_change_and_every_new_exemption() {
    let code = "def add(a, b):\n    return a + b\n\ndef half(a):\n    return a / 2  # pragma: no mutate (old)\n\ndef double(a):\n    return a * 2\n";
    let project = Project::with(&[
        ("calc.py", code),
        ("test_calc.py", "import calc\ndef test_add():\n    assert calc.add(1, 0) == 1\n"),
        ("pyproject.toml", "[tool.mutascope]\noperators = ['arithmetic']\n"),
    ]);
    project.shell(&format!("git init -q && {COMMIT} && $MUTASCOPE run --json ../main.json"));
    project.edit("test_calc.py", "(1, 0) == 1", "(1, 2) == 3");
    let added = "\ndef less(a):\n    return a - 1\n\ndef more(a):\n    return a + 1\n\ndef less2(a):\n    return a - 2  # pragma: no mutate\n";
    project.write("calc.py", format!("{code}{added}"));
    project.write("legacy.py", "def f(a):\n    return a + 1\n");
    project.edit("pyproject.toml", "operators", "exclude = ['legacy.py']\noperators");
    let run = project.run(&["--since=HEAD"]);
    let id = &project.mutants_making(&run, "calc.py", 14, "return a - 1")[0].id;
    project.mutascope(&["accept", id, "--reason", ""]).expect(2, "say why");
    project.shell(&format!("$MUTASCOPE accept {id} --reason '@all ``` </details> is fine'"));
    project.mutascope(&["run", "--since=HEAD", "--fail-on-survivors"]).expect(1, "");
    project
        .mutascope(&["report", "--format=markdown", "--against=calc.py"])
        .expect(2, "not the JSON of a run");
    let comment =
        project.mutascope(&["report", "--format=markdown", "--against=../main.json"]).expect(0, "").stdout;
    for part in [
        "**The gate is not met.**",
        "-    return a - 1\n+    return a + 1\n",
        "Newly missed: 1\n- Missed there too: 0\n- Missed there, and killed now: 1",
        "Accepted in ` calc.py (more) `: ```` `+` → `-` because: @all ``` </details> is fine ````",
        "A pragma in ` calc.py:17 `",
        "exclude gains \"legacy.py\"",
    ] {
        assert!(comment.contains(part), "no {part:?} in\n{comment}");
    }
    assert!(!comment.contains("(old)"), "{comment}");
    std::fs::write(project.outside("comment.md"), comment).unwrap();
    project.shell(&format!(
        "python '{}/../../tests/reports/check_comment.py' ../comment.md",
        env!("CARGO_MANIFEST_DIR")
    ));
}

#[test]
fn the_action_compares_with_the_first_parent_of_the_merge_and_with_the_last_run_of_main() {
    let project = Project::with(&[
        ("calc.py", "def add(a, b):\n    return a + b\n"),
        ("test_calc.py", "import calc\ndef test_add():\n    assert calc.add(1, 2) == 3\n"),
        ("pyproject.toml", "[tool.mutascope]\noperators = ['arithmetic']\n"),
    ]);
    let variables = format!(
        "export PATH=$(dirname \"$MUTASCOPE\"):$PATH GITHUB_ACTION_PATH='{}/../..' RUNNER_TEMP='{}' INPUT_SINCE=auto GITHUB_BASE_REF=; \
         export GITHUB_OUTPUT=$RUNNER_TEMP/output GITHUB_STEP_SUMMARY=$RUNNER_TEMP/summary; ",
        env!("CARGO_MANIFEST_DIR"),
        project.outside("").display()
    );
    let step = |line: &str| project.shell(&format!("{variables}{line}"));
    project.shell(&format!("git init -q -b main && {COMMIT} && git branch topic"));
    project.write("theirs.py", "def less(a):\n    return a - 1\n");
    let said = step(&format!("{COMMIT} && \"$GITHUB_ACTION_PATH/action/run\" && cat \"$GITHUB_OUTPUT\""));
    assert!(said.contains("theirs.py") && said.contains("is-main=true"), "{said}");

    project.shell("git checkout -q topic");
    project.edit("calc.py", "a + b", "b + a");
    let merge = "git checkout -q --detach main && git -c user.name=A -c user.email=a@example.invalid merge -q --no-ff -m Merge topic";
    project.shell(&format!("{COMMIT} && {merge} && git clone -q --depth=1 \"file://$PWD\" ../shallow"));
    let summary = step(
        "cd ../shallow && : > \"$GITHUB_STEP_SUMMARY\" && GITHUB_BASE_REF=main GITHUB_REF=refs/pull/7/merge GITHUB_SHA=$(git rev-parse HEAD) \
         INPUT_FAIL_ON_SURVIVORS=true \"$GITHUB_ACTION_PATH/action/run\" >&2 && cat \"$GITHUB_STEP_SUMMARY\"",
    );
    assert!(summary.contains("The gate is met") && summary.contains("Mutants:   1 killed\n"), "{summary}");
    assert!(summary.contains("Score there: 50.0% of 2 mutants"), "{summary}");

    let keys = |key: &str| {
        step(&format!(
            ": > \"$GITHUB_OUTPUT\"; GITHUB_WORKFLOW=w GITHUB_JOB=j RUNNER_OS=Linux RUNNER_ARCH=X64 INPUT_WORKING_DIRECTORY=. \
             INPUT_KEY={key} \"$GITHUB_ACTION_PATH/action/keys\" && cat \"$GITHUB_OUTPUT\""
        ))
    };
    assert!(keys("3.12") == keys("3.12") && keys("3.12") != keys("3.13"));
}
