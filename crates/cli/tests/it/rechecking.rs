use model::{Class, Run, Verdict};

use crate::harness::Project;

const AGES: (&str, &str) = ("ages.py", "LIMIT = [18]\n\ndef is_adult(age):\n    return age >= LIMIT[0]\n");
const WEAK: (&str, &str) = ("test_a.py", "import ages\ndef test_adult():\n    assert ages.is_adult(30)\n");
const SLOW: &str = "import time\ndef test_slow():\n    time.sleep(0.6)\n";
const EIGHTEEN: &str = "import ages\ndef test_eighteen():\n    assert ages.is_adult(18)\n";

fn stored(project: &Project) -> Run {
    serde_json::from_value(project.json(&["report"], 0)).unwrap()
}

#[test]
#[ignore = "slow"]
fn a_new_test_kills_a_named_survivor_with_no_run_of_the_tests_after_it() {
    let project = Project::with(&[AGES, WEAK]);
    project.write("test_y.py", SLOW);
    project.write("test_z.py", "import os\ndef test_last():\n    assert not os.path.exists('marker')\n");
    let id = &project.run(&["--operators=boundary"]).mutants[0].id;
    project.mutascope(&["recheck", "test_a.py"]).expect(2, "no mutant in test_a.py");
    project.write("test_b.py", EIGHTEEN.replace("assert", "assert not"));
    project.mutascope(&["recheck", &id[..6]]).expect(1, "failing with no mutant: test_b.py::test_eighteen");
    project.write("test_b.py", EIGHTEEN);
    project.write("marker", "");
    let said = project.mutascope(&["recheck", "ages.py"]).expect(0, "kill 1 of these 1").stderr;
    assert!(said.contains("is killed by test_b.py::test_eighteen in its own file"), "{said}");
    let run = stored(&project);
    assert_eq!(run.mutants[0].judgement.as_ref().unwrap().killed_by, ["test_b.py::test_eighteen"]);
    assert!(run.tests.len() == 4 && run.tests.iter().all(|it| it.status == model::TestStatus::Passed));
}

#[test]
#[ignore = "slow"]
fn a_test_that_kills_only_in_its_own_file_is_no_killer() {
    let project = Project::with(&[AGES, WEAK]);
    project.write("test_b.py", format!("import ages\n{SLOW}    ages.LIMIT[0] = 10\n"));
    let id = &project.run(&["--operators=boundary"]).mutants[0].id;
    project.write("test_c.py", EIGHTEEN);
    project.mutascope(&["recheck", id]).expect(1, "in its own file");
    assert_eq!(stored(&project).mutants[0].verdict(), Some(Verdict::Survived));
}

#[test]
fn a_function_gets_its_class_again_from_the_bodies_that_the_new_tests_give_it() {
    let project = Project::with(&[AGES, ("test_a.py", "def test_nothing():\n    import ages\n")]);
    let run = project.run(&["--operators=extreme", "--matrix"]);
    assert_eq!(run.functions[0].class, Some(Class::NotCovered));
    project.write("test_b.py", format!("{EIGHTEEN}    assert not ages.is_adult(17)\n"));
    let rechecked = project.json(&["recheck", &run.mutants[0].id], 0);
    assert_eq!(serde_json::from_value::<Run>(rechecked).unwrap(), stored(&project));
    let run = stored(&project);
    assert_eq!((run.functions[0].class, run.mutants.len()), (Some(Class::Tested), 2));
    project.mutascope(&["tests"]).expect(2, "--matrix");
}

#[test]
fn changed_source_is_refused_and_several_survivors_are_accepted_at_once_or_not_at_all() {
    let project = Project::with(&[AGES, WEAK]);
    let run = project.run(&["--operators=boundary,number"]);
    let (missed, killed): (Vec<_>, Vec<_>) = run.mutants.iter().partition(|it| it.is_missed());
    let [first, second] = [&missed[0].id, &missed[1].id];
    project.mutascope(&["show", first]).expect(0, &format!("mutascope recheck {}", &first[..10]));
    project.mutascope(&["accept", first, &killed[0].id, "--reason=x"]).expect(2, "is killed");
    project.write("ages.py", format!("\n{}", AGES.1));
    project.mutascope(&["recheck"]).expect(2, "ages.py has changed");
    project.write("ages.py", AGES.1);
    project.shell(&format!("$MUTASCOPE accept {first} {second} --reason=x"));
    project.mutascope(&["recheck"]).expect(0, "no survivor");
}
