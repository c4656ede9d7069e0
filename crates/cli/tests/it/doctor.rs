use crate::harness::Project;

const AGES: (&str, &str) = ("ages.py", "def is_adult(age):\n    return age >= 18\n");
const EDGE: (&str, &str) = ("test_edge.py", "import ages\ndef test_edge():\n    assert ages.is_adult(18)\n");

#[test]
#[ignore = "slow"]
fn doctor_waits_for_a_test_however_slow_the_start() {
    let conftest = "import time\ntime.sleep(5)\nraise RuntimeError('DATABASE_URL is not set')\n";
    let project = Project::with(&[AGES, EDGE, ("conftest.py", conftest)]);
    project.mutascope(&["doctor"]).expect(3, "DATABASE_URL").expect(3, "none was seen to run");
}

#[test]
fn doctor_names_failing_tests_and_unjudged_code_and_gives_a_cost() {
    let broken = ("test_broken.py", "def test_printer():\n    raise OSError('no such printer')\n");
    let project = Project::with(&[AGES, EDGE, broken, ("idle.py", AGES.1), ("vendor/old.py", AGES.1)]);
    let found = project.json(&["doctor"], 0);
    assert_eq!((&found["tests"]["collected"], &found["tests"]["passed"]), (&2.into(), &1.into()));
    assert_eq!(found["tests"]["failing"]["test_broken.py::test_printer"], "OSError: no such printer");
    assert_eq!(found["notes"][0], "No test runs any mutant of idle.py.");
    assert!(found["left_out"].to_string().contains("vendor/old.py"));
    assert_eq!(found["cost"]["mutants"], project.run(&[]).mutants.len());
}

#[test]
#[ignore = "slow"]
fn doctor_tries_only_the_start_of_a_long_suite() {
    let tests = "import ages, time\ndef test_first():\n    time.sleep(4.5)\n    assert ages.is_adult(18)\n\ndef test_next():\n    time.sleep(600)\n";
    Project::with(&[AGES, (EDGE.0, tests)])
        .mutascope(&["doctor"])
        .expect(0, "2 collected, only the first 1 tried");
}
