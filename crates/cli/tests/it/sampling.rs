use model::Run;

use crate::harness::{Project, shop, verdicts};

fn sampled(project: &Project, arguments: &[&str], status: i32) -> Run {
    serde_json::from_value(project.json(&[&["run"], arguments].concat(), status)).unwrap()
}

fn judged(run: &Run) -> Vec<&String> {
    run.mutants.iter().filter(|it| it.judgement.is_some()).map(|it| &it.id).collect()
}

#[test]
fn a_larger_sample_goes_on_from_a_smaller_and_a_gate_needs_the_whole_interval() {
    let project = shop();
    let small = sampled(&project, &["--sample=6"], 0);
    let estimate = small.estimate.unwrap();
    assert!(small.complete && judged(&small).len() == 6 && estimate.low < estimate.high);
    let between = format!("--fail-under={}", estimate.low + 0.1);
    project.mutascope(&["run", "--sample=6", &between]).expect(1, "which is not all above");
    project
        .mutascope(&["run", "--sample=6", &format!("--fail-under={}", estimate.low)])
        .expect(0, "Estimate:");
    let large = sampled(&project, &["--sample=9"], 0);
    assert!(large.reused == 6 && judged(&small).iter().all(|it| judged(&large).contains(it)));
    assert_ne!(judged(&sampled(&project, &["--sample=6", "--seed=1"], 0)), judged(&small));
    let whole = sampled(&project, &["--max-time=1h"], 0);
    assert!(whole.reused >= 9 && whole.estimate.is_some_and(|it| it.low == it.high));
    assert_eq!(verdicts(&whole), verdicts(&project.run(&["--no-cache"])));
}

#[test]
fn a_sample_of_functions_classes_each_of_them_and_meets_no_gate() {
    let project = shop();
    let is_judged = |run: &Run, id| {
        let own = run.mutants.iter().filter(|it| it.function_id.as_ref() == Some(id));
        std::collections::BTreeSet::from_iter(own.map(|it| it.judgement.is_some()))
    };
    let run = sampled(&project, &["--sample-functions=2"], 0);
    let whole = Vec::from_iter(run.functions.iter().filter(|it| is_judged(&run, &it.id) == [true].into()));
    assert_eq!((whole.len(), run.function_sample.unwrap().size, run.estimate), (2, 2, None));
    assert!(whole.iter().all(|it| it.class != Some(model::Class::Unclassed)));
    project.mutascope(&["run", "--sample-functions=2", "--fail-under=1"]).expect(1, "a sample of functions");
}

#[test]
fn a_deadline_fails_a_gate_on_suspects_and_not_on_what_was_not_judged() {
    // Only a run of the whole suite with a mutant in the source comes to the sleep.
    let tests = "import time, calc\ndef test_it():\n    assert calc.adult(30)\n\
                 def test_slow():\n    time.sleep(600 if 'age > 18' in open('calc.py').read() else 0)\n";
    let project =
        Project::with(&[("calc.py", "def adult(age):\n    return age >= 18\n"), ("test_calc.py", tests)]);
    let arguments = ["run", "--operators=boundary", "--timeout=900", "--max-time=20s", "--fail-on-survivors"];
    project.mutascope(&arguments).expect(1, "Suspects, which pass their own tests");
    let mut run: Run = serde_json::from_value(project.json(&["report"], 0)).unwrap();
    assert!(run.complete && run.mutants[0].is_suspect() && run.mutants[0].verdict().is_none());
    run.mutants[0].insight.suspect = false;
    let settings =
        project::Settings { fail_under: Some(100.0), fail_on_survivors: true, ..Default::default() };
    let gates = project::Gates::new(&project::Project::around(&project.root).unwrap(), &settings).unwrap();
    assert!(gates.check(&run).unwrap().met);
    assert!(
        report::summary(&report::Sources { root: &project.root, run: &run })
            .contains("Not judged in time:\n  calc.py  adult: 1")
    );
}

#[test]
fn a_time_that_is_no_time_or_too_short_for_any_verdict_is_refused() {
    let project = shop();
    project.mutascope(&["run", "--max-time=soon"]).expect(2, "such as 90s");
    project.mutascope(&["run", "--max-time=1ms"]).expect(3, "give it more time");
}
