use model::{How, Verdict};

use crate::harness::{PADDING, Project, shop, verdicts};

#[test]
fn verdicts_are_the_same_with_every_shortcut_off() {
    let project = shop();
    assert_eq!(verdicts(&project.run(&[])), verdicts(&project.run(&["--no-shortcuts"])));
}

#[test]
fn a_slow_session_fixture_is_shared_but_its_own_code_and_its_state_still_kill() {
    let source = "def size():\n    return 2 + 1\ndef push(rows, n):\n    rows.append(n + 1)\ndef last(rows):\n    return rows[-1] * 1\n";
    let fixture = "import time, pytest, table\n@pytest.fixture(scope='session')\ndef rows():\n    time.sleep(0.15)\n    rows = [0] * table.size()\n    yield rows\n    assert 7 not in rows\n";
    let tests = "import table\ndef test_size(rows):\n    assert len(rows) == 3\ndef test_push(rows):\n    table.push(rows, 5)\n    table.push(rows, 1)\ndef test_later(rows):\n    assert table.last(rows) > 0\n";
    let project =
        Project::with(&[("table.py", source), ("conftest.py", fixture), ("test_table.py", tests), PADDING]);
    let run = project.run(&["--operators", "arithmetic,number"]);
    for (line, becomes, verdict) in [
        (2, "return 2 - 1", Verdict::Killed),
        (4, "rows.append(n - 1)", Verdict::Killed),
        (4, "rows.append(n + 2)", Verdict::Killed),
        (6, "return rows[-1] * 2", Verdict::Survived),
    ] {
        assert_eq!(project.verdict(&run, "table.py", line, becomes), verdict, "{becomes}");
    }
}

const TESTS_WITH_FIXTURES: &str = r#"
import pytest, rules

@pytest.fixture
def ledger():
    rows = []
    yield rows
    assert rows == [3]

@pytest.fixture
def soft(request):
    def check(holds):
        call = pytest.CallInfo.from_call(lambda: holds or pytest.fail("no"), "call")
        request.node.ihook.pytest_runtest_logreport(report=pytest.TestReport.from_item_and_call(request.node, call))
    return check

def test_teardown(ledger):
    ledger.append(rules.a(2))

def test_reported(soft):
    soft(rules.b(2) == 3)

def test_excused(request):
    if rules.c(2) != 3:
        request.applymarker(pytest.mark.xfail)
        assert False

def test_strictly_excused(request):
    if rules.d(2) != 3:
        request.applymarker(pytest.mark.xfail(strict=True))

def test_skipped(monkeypatch):
    if rules.e(2) != 3:
        pytest.skip()
"#;

#[test]
fn teardowns_reports_and_late_marks_decide_as_they_do_in_pytest() {
    let source = ["a", "b", "c", "d", "e"].map(|name| format!("def {name}(n):\n    return n + 1\n")).concat();
    let project = Project::with(&[("rules.py", &source), ("test_rules.py", TESTS_WITH_FIXTURES), PADDING]);
    let run = project.run(&["--operators", "arithmetic"]);
    let verdicts = [2, 4, 6, 8, 10].map(|line| project.verdict(&run, "rules.py", line, "return n - 1"));
    assert_eq!(
        verdicts,
        [Verdict::Killed, Verdict::Killed, Verdict::Survived, Verdict::Killed, Verdict::Survived]
    );
}

#[test]
fn a_log_level_in_the_settings_still_formats_messages() {
    let project = Project::with(&[
        ("note.py", "import logging\ndef note(n):\n    logging.getLogger('note').debug('%d', n)\n"),
        ("test_note.py", "import note\ndef test_note():\n    note.note(1)\n"),
        ("pytest.ini", "[pytest]\nlog_level = DEBUG\n"),
        PADDING,
    ]);
    let run = project.run(&["--operators", "argument-none", "--disable-filters", "logging"]);
    assert_eq!(
        project.verdict(&run, "note.py", 3, "logging.getLogger('note').debug('%d', None)"),
        Verdict::Killed
    );
}

#[test]
fn a_plugin_that_is_mostly_idle_still_acts_on_the_tests_that_ask_for_it() {
    let tests = "import time, pytest, pace\n@pytest.mark.timeout(0.3)\ndef test_limited():\n    time.sleep(pace.a())\n\
                 def test_free():\n    time.sleep(pace.b())\n";
    let source = "def a():\n    return 0.3 - 0.3\ndef b():\n    return 0.3 - 0.3\n";
    let project = Project::with(&[("pace.py", source), ("test_pace.py", tests), PADDING])
        .needing(&["pytest", "pytest-timeout"]);
    let run = project.run(&["--operators", "arithmetic"]);
    let verdicts = [2, 4].map(|line| project.verdict(&run, "pace.py", line, "return 0.3 + 0.3"));
    assert_eq!(verdicts, [Verdict::Killed, Verdict::Survived]);
}

#[test]
fn modules_that_skip_themselves_change_no_verdict() {
    let project = Project::with(&[
        ("rules.py", "LIMIT = 1 + 2\ndef a(n):\n    return n + 1\ndef b(n):\n    return n + 1\n"),
        ("test_rules.py", "import rules\ndef test_a():\n    assert rules.a(2) == 3 and rules.b(2)\n"),
        ("test_absent.py", "import pytest, rules\npytest.importorskip('no_such_package')\n"),
        ("test_elsewhere.py", "import rules, unittest\nraise unittest.SkipTest('not here')\n"),
        PADDING,
    ]);
    let run = project.run(&["--operators", "arithmetic"]);
    let edits = [(1, "LIMIT = 1 - 2"), (3, "return n - 1"), (5, "return n - 1")];
    assert_eq!(
        edits.map(|(line, becomes)| project.verdict(&run, "rules.py", line, becomes)),
        [Verdict::Survived, Verdict::Killed, Verdict::Survived]
    );
}

#[test]
fn a_loop_is_a_hang_once_it_goes_round_a_thousand_times_as_often_however_slow_its_test_is() {
    let source = "import time\n\
        def count(step):\n    total = 0\n    while total != 3:\n        total += step\n    return total\n\
        def spin(seconds):\n    end = time.process_time() + seconds\n    while time.process_time() < end:\n        pass\n\
        def pause():\n    spin(0.15 / 10)\n";
    let tests = "import loops, time\n\
        def test_count():\n    end = time.process_time() + 0.05\n    while time.process_time() < end:\n        pass\n    \
        assert loops.count(1) == 3\n\
        def test_pause():\n    loops.pause()\n";
    let project = Project::with(&[("loops.py", source), ("test_loops.py", tests)]);
    let run = project.run(&["--operators=arithmetic,augmented", "--timeout=900", "--timings"]);
    let how = project.mutants_making(&run, "loops.py", 5, "total -= step")[0].judgement.as_ref().unwrap().how;
    assert_eq!(how, Some(How::Timeout));
    // It takes over a second, and goes round only a hundred times as often.
    assert_eq!(project.verdict(&run, "loops.py", 12, "spin(0.15 * 10)"), Verdict::Survived);
    assert!(run.timings.unwrap().activities.iter().any(|it| it.name == "counting loops' turns"));
}

#[test]
fn a_constant_that_fails_a_test_only_after_another_is_killed_though_tests_are_called_directly() {
    let source = "STEP = 1 + 1\nstock = []\ndef add():\n    stock.append(STEP)\n";
    let cases = "import pytest, store\n@pytest.mark.parametrize('n', range(20))\ndef test_add(n):\n    store.add()\n\
        def test_stock():\n    assert all(store.stock)\n";
    let project = Project::with(&[("store.py", source), ("test_store.py", cases), PADDING]);
    let run = project.run(&["--operators=arithmetic"]);
    assert_eq!(project.verdict(&run, "store.py", 1, "STEP = 1 - 1"), Verdict::Killed);
}

#[test]
fn a_mutant_that_breaks_the_kept_process_does_not_end_the_run() {
    let source = "def spoil(items, level):\n    if level > 0:\n        for item in items:\n            item.own_markers = int\n\
        def double(n):\n    return n + n\n";
    let tests = "import vandal\ndef test_spoil(request):\n    vandal.spoil(request.session.items[1:2], 0)\n\
        def test_double():\n    assert vandal.double(2) == 4\n";
    let project = Project::with(&[("vandal.py", source), ("test_vandal.py", tests)]);
    let run = project.run(&["--operators=arithmetic,boundary", "--jobs=1"]);
    assert!(run.mutants.len() == 2 && run.mutants.iter().all(|it| it.verdict() == Some(Verdict::Killed)));
}
