use model::{TestStatus, Verdict};

use crate::harness::{PADDING, Project};

#[test]
fn a_test_that_fails_one_time_in_three_kills_none_of_120_mutants() {
    let terms: String = (0..120).map(|n| format!("    total += n * {n}\n")).collect();
    let source = format!(
        "def weigh(n):\n    total = 0\n{terms}    return total\n\ndef sound(n):\n    n += 1\n    return n\n"
    );
    let tests = "import os, scales\ndef test_by_chance():\n    scales.weigh(1), scales.sound(1)\n    assert os.urandom(1)[0] % 3\n\
                 def test_sound():\n    assert scales.sound(1) == 2\n";
    let project = Project::with(&[("scales.py", &source), ("test_scales.py", tests), PADDING]);
    let outcome = project.mutascope(&["run", "--operators=augmented", "--json=-"]);
    let outcome = outcome.expect(0, "test_scales.py::test_by_chance").expect(0, "Score:     0.8% (1 of 121)");
    let run: model::Run = serde_json::from_str(&outcome.stdout).unwrap();
    let killed: Vec<_> = run.mutants.iter().filter(|it| it.verdict() == Some(Verdict::Killed)).collect();
    assert_eq!(killed[0].judgement.as_ref().unwrap().killed_by, ["test_scales.py::test_sound"]);
}

#[test]
#[ignore = "slow"]
fn earlier_kills_are_taken_back_when_a_test_turns_flaky() {
    // It is sound for its first 30 runs, and then fails every third time.
    let project = Project::with(&[PADDING]);
    let tests = format!(
        "import scales\ndef test_tiring():\n    with open({:?}, 'ab') as runs:\n        runs.write(b'.')\n        count = runs.tell()\n    \
         assert scales.weigh(1) == 20 and (count < 30 or count % 3)\n",
        project.outside("runs")
    );
    project.write("test_scales.py", tests);
    project
        .write("pyproject.toml", format!("[tool.mutascope]\ndisposable = [{:?}]\n", project.outside("runs")));
    project.write(
        "scales.py",
        format!("def weigh(n):\n    total = 0\n{}    return total\n", "    total += n\n".repeat(20)),
    );
    let outcome = project.mutascope(&["run", "--operators=augmented", "--jobs=1"]);
    outcome
        .expect(0, "Score:     0.0% (0 of 20); 100.0% with the flaky tests' luck")
        .expect(0, "Flaky, so trusted with no kill: test_scales.py::test_tiring");
}

#[test]
fn tests_that_fail_anyway_are_named_and_left_out() {
    let tests = "import os, fees\ndef test_wrong():\n    assert fees.fee(2) == 0\ndef test_dies():\n    os._exit(1)\ndef test_weak():\n    assert fees.fee(2)\n";
    let project = Project::with(&[
        ("fees.py", "def fee(n):\n    return n + 1\n"),
        ("test_fees.py", tests),
        ("test_broken.py", "import missing\n"),
    ]);
    let run = project.run(&["--operators=arithmetic"]);
    assert_eq!(project.verdict(&run, "fees.py", 2, "return n - 1"), Verdict::Survived);
    let failing: Vec<&str> =
        run.tests.iter().filter(|it| it.status == TestStatus::Failing).map(|it| &*it.id).collect();
    assert_eq!(failing, ["test_broken.py", "test_fees.py::test_dies", "test_fees.py::test_wrong"]);
    project.mutascope(&["audit"]).expect(0, "0 wrong");
}

#[test]
fn failing_tests_cost_the_trace_one_more_run() {
    let tests = "import os, fees\ndef test_wrong():\n    assert fees.fee(2) == 0\n\
                 def test_counted():\n    open(os.environ['RUNS'], 'a').write('.')\n";
    let mut project = Project::with(&[("fees.py", "def fee(n):\n    return n\n"), ("test_fees.py", tests)]);
    let runs = project.outside("runs");
    project.write("pyproject.toml", format!("[tool.mutascope]\ndisposable = [{runs:?}]\n"));
    project.variables.push(("RUNS", runs.clone()));
    project.mutascope(&["run", "--operators=arithmetic"]).expect(3, "the source has no mutants");
    // The trace, the trace without the failing test, and the last check of any suite that uses something disposable.
    assert_eq!(std::fs::read_to_string(runs).unwrap(), "...");
}

#[test]
fn a_test_that_needs_a_failing_one_is_left_out_with_it() {
    let tests = "import fees\nseen = []\ndef test_wrong():\n    seen.append(fees.rate())\n    assert False\n\
                 def test_needy():\n    assert seen == [3]\ndef test_fee():\n    assert fees.fee(2) == 3\n";
    let source = "def fee(n):\n    return n + 1\ndef rate():\n    return 1 + 2\n";
    let project = Project::with(&[("fees.py", source), ("test_fees.py", tests)]);
    let run = project.run(&["--operators=arithmetic"]);
    assert_eq!(project.verdict(&run, "fees.py", 2, "return n - 1"), Verdict::Killed);
    assert_eq!(project.verdict(&run, "fees.py", 4, "return 1 - 2"), Verdict::NotCovered);
    assert_eq!(run.tests.iter().filter(|it| it.status == TestStatus::Failing).count(), 2);
}

#[test]
fn a_mutant_that_fails_by_a_random_draw_is_flaky_and_its_test_stays_trusted() {
    let functions: String = (0..12)
        .map(|n| format!("def pick_{n}():\n    low = 4\n    return random.choice([5, low + 1])\n\n"))
        .collect();
    let source = format!("import random\n\n{functions}def double(n):\n    return n + n\n");
    let picks: String = (0..12).map(|n| format!("    assert dice.pick_{n}() == 5\n")).collect();
    let tests = format!("import dice\ndef test_all():\n    assert dice.double(2) == 4\n{picks}");
    let project = Project::with(&[("dice.py", &source), ("test_dice.py", &tests), PADDING]);
    let run = project.run(&["--operators=arithmetic"]);
    let verdicts: Vec<_> = run.mutants.iter().filter_map(|it| it.verdict()).collect();
    assert_eq!(verdicts, [[Verdict::Flaky; 12].as_slice(), &[Verdict::Killed]].concat());
    assert!(run.tests.iter().all(|it| it.status != TestStatus::Flaky));
}
