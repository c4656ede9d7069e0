use crate::harness::Project;

fn project() -> Project {
    Project::with(&[
        ("calc.py", "def add(a, b):\n    return a + b\n\ndef double(a):\n    return a * 2\n"),
        (
            "test_calc.py",
            "import calc\ndef test_it():\n    assert calc.add(1, 2) == 3 and calc.double(2) == 4\n",
        ),
    ])
}

#[test]
fn a_report_does_not_pass_off_an_old_run_as_one_that_has_failed() {
    let project = project();
    project.run(&["--operators=arithmetic"]);
    project.mutascope(&["run", "missing.py"]).expect(2, "cannot mutate");
    project.mutascope(&["report"]).expect(0, "Score");
    project.write("conftest.py", "import missing\n");
    project.mutascope(&["run"]).expect(3, "missing");
    assert_eq!(project.mutascope(&["report", "--format=markdown"]).expect(3, "No module named").stdout, "");
    project.mutascope(&["report", "--last-complete"]).expect(0, "Score");
}

#[test]
fn an_interrupted_run_leaves_the_complete_one_in_reach_and_unjudged_is_not_killed() {
    let project = project();
    let mut run = project.run(&["--operators=arithmetic"]);
    run.complete = false;
    run.mutants[0].judgement = None;
    let mut store = store::Store::open(&project.root.join(".mutascope")).unwrap();
    store.save(&run, None).and_then(|()| store.save(&run, None)).unwrap();
    project.mutascope(&["report"]).expect(0, "1 unjudged");
    project.mutascope(&["report", "--last-complete"]).expect(0, "2 killed");
    project.mutascope(&["generate", "--output=new"]).expect(2, "has not judged 1");
    project.mutascope(&["recheck", &run.mutants[0].id]).expect(2, "has not judged 1");
}

#[test]
#[ignore = "slow"]
fn a_long_trace_names_the_test_that_it_is_at() {
    let project = project();
    project.write("test_slow.py", "import time\ndef test_wait():\n    time.sleep(17)\n");
    let stderr = project.mutascope(&["run", "--operators=arithmetic", "--sample=1"]).stderr;
    assert!(stderr.contains("Tracing the tests: run 1 is at test_slow.py::test_wait"), "{stderr}");
}

#[test]
fn a_statement_past_the_limit_is_named_and_the_rows_of_a_smaller_table_are_judged() {
    let project = project();
    let rows = |count| String::from_iter((0..count).map(|it| format!("    ({it}, -0),\n")));
    project.write("tables.py", format!("LARGE = [\n{}]\nSMALL = [\n{}]\n", rows(10_000), rows(1)));
    project.write("test_tables.py", "import tables\ndef test_it():\n    assert tables.SMALL[0][0] == 0\n");
    let run =
        project.mutascope(&["run", "tables.py", "--operators=number"]).expect(0, "1 killed, 1 survived");
    assert!(run.stderr.contains("warning: the statement at tables.py:1 is left out"));
}
