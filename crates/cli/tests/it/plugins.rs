//! Common plugins and runners stay on the fastest route, and any other route is explained.

use model::{How, Run};

use crate::harness::Project;

const AGES: (&str, &str) = ("ages.py", "def is_adult(age):\n    return age >= 18\n");
const EDGE: (&str, &str) = ("test_edge.py", "import ages\ndef test_edge():\n    assert ages.is_adult(18)\n");

#[track_caller]
fn assert_fast(project: &Project, arguments: &[&str], killer: &str) -> Run {
    let run = project.run(&[&["ages.py", "--operators=boundary"], arguments].concat());
    assert_eq!(run.mutants[0].judgement.clone().unwrap().killed_by, [killer]);
    assert!(!run.notes.concat().contains("Slower"), "{:?}", run.notes);
    run
}

#[test]
#[ignore = "slow"]
fn hypothesis_in_ci_may_have_warnings_as_errors() {
    let tests = "import ages\nfrom hypothesis import given, strategies\n@given(strategies.just(18))\ndef test_edge(age):\n    assert ages.is_adult(age)\n";
    let mut project = Project::with(&[AGES, (EDGE.0, tests)]).needing(&["pytest", "hypothesis"]);
    project.variables.push(("CI", "true".into()));
    assert_fast(&project, &["--", "-Werror"], "test_edge.py::test_edge");
}

#[test]
#[ignore = "slow"]
fn django_may_be_asked_for_several_processes() {
    let case = |name: &str| {
        format!(
            "class {name}(SimpleTestCase):\n    def test_edge(self):\n        assert ages.is_adult({})\n",
            name.len() * 6
        )
    };
    let tests =
        format!("import ages\nfrom django.test import SimpleTestCase\n{}{}", case("Low"), case("Higher"));
    let project = Project::with(&[AGES, ("tests.py", &tests), ("settings.py", "SECRET_KEY = 'x'\n")])
        .needing(&["django"]);
    assert_fast(
        &project,
        &["--test-command=python -m django test --settings=settings --parallel 2"],
        "tests.Low.test_edge",
    );
}

#[test]
fn xdist_hands_values_to_its_worker_and_reruns_hide_no_exception() {
    let conftest = "def pytest_configure_node(node):\n    node.workerinput['age'] = 18\n";
    let tests =
        "import ages\ndef test_edge(pytestconfig):\n    1 / ages.is_adult(pytestconfig.workerinput['age'])\n";
    let project = Project::with(&[AGES, (EDGE.0, tests), ("conftest.py", conftest)]).needing(&[
        "pytest",
        "pytest-xdist",
        "pytest-rerunfailures",
    ]);
    let run = assert_fast(&project, &["--", "-n1", "--reruns=1"], "test_edge.py::test_edge");
    assert_eq!(run.mutants[0].judgement.clone().unwrap().how, Some(How::Exception));
}

#[test]
fn pytest_chooses_its_own_root() {
    let tests = "import ages\ndef test_edge(pytestconfig):\n    assert ages.is_adult(int((pytestconfig.rootpath / 'age').read_text()))\n";
    let project = Project::with(&[
        AGES,
        ("checks/test_edge.py", tests),
        ("checks/pytest.ini", "[pytest]\n"),
        ("checks/age", "18"),
    ]);
    assert_fast(&project, &["--", "checks"], "checks/test_edge.py::test_edge");
    project.write("other/test_edge.py", tests);
    assert_fast(&project, &["--", "-c", "checks/pytest.ini", "other"], "other/test_edge.py::test_edge");
}

#[test]
fn a_whole_command_loads_only_the_copys_conftest_and_says_why_it_is_slow() {
    let conftest = "import os\nassert os.path.dirname(__file__) == os.getcwd()\n";
    let project = Project::with(&[AGES, EDGE, ("conftest.py", conftest)]).needing(&["pytest==7.2.2"]);
    let run =
        project.run(&["--operators=boundary", "--test-command=true && python -m pytest --assert=plain"]);
    assert!(
        run.mutants[0].is_killed() && run.notes.concat().contains("Slower: the whole command"),
        "{:?}",
        run.notes
    );
}

#[test]
fn what_keeps_a_suite_from_being_forked_is_named() {
    let conftest = "import threading\nthreading.Thread(target=threading.Event().wait, name='poller', daemon=True).start()\n";
    let notes = Project::with(&[AGES, EDGE, ("conftest.py", conftest)]).run(&["--operators=boundary"]).notes;
    assert!(
        notes.concat().contains("can't be forked before 1 of 1 tests, since the thread `poller`"),
        "{notes:?}"
    );
}

/// The module that macOS has is stood in for by one that, as it does, crashes a fork.
#[test]
fn the_systems_proxies_are_read_before_any_fork() {
    let system = "import os\npid = os.getpid()\ndef _get_proxy_settings():\n    return {'exclude_simple': True}\n\
                  def _get_proxies():\n    return {'http': 'http://proxy.invalid'} if pid == os.getpid() else os.abort()\n";
    let tests = "import _scproxy, ages\ndef test_edge():\n    assert _scproxy._get_proxies()['http'] and ages.is_adult(30)\n";
    let mut project = Project::with(&[AGES, (EDGE.0, tests), ("../system/_scproxy.py", system)]);
    project.variables.push(("PYTHONPATH", project.outside("system")));
    assert!(project.run(&["--operators=boundary,number"]).mutants.iter().all(|it| !it.is_killed()));
}

#[test]
fn the_source_may_have_an_audit_hook() {
    let hook = "import sys\ndef note(event, _):\n    return event == 'ages.asked'\nsys.addaudithook(note)\n";
    let run =
        Project::with(&[(AGES.0, &format!("{}{hook}", AGES.1)), EDGE]).run(&["--operators=equality,body"]);
    assert_eq!(run.notes, [""; 0]);
}
