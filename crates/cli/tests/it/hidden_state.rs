//! One test reaches the mutant and checks nothing; another sees the result without reaching it.

use model::Verdict;

use crate::harness::{PADDING, Project, check_case_with};

/// `carry` runs in a function of `a` and `b`; `check` is the body of a later test.
fn is_killed_through(top: &str, carry: &str, check: &str) {
    let source = format!("{top}\ndef work(a, b):\n    total = a + b\n    {carry}\n");
    let tests =
        format!("import os, shop\ndef test_first():\n    shop.work(5, 2)\ndef test_second():\n    {check}\n");
    let project = Project::with(&[("shop.py", &source), ("test_shop.py", &tests), PADDING]);
    let run = project.run(&["--operators", "arithmetic"]);
    assert_eq!(project.verdict(&run, "shop.py", top.lines().count() + 2, "total = a - b"), Verdict::Killed);
}

#[test]
fn a_global_carries_a_kill() {
    is_killed_through("LAST = 0", "global LAST; LAST = total", "assert shop.LAST == 7");
}

#[test]
fn a_class_attribute_carries_a_kill() {
    is_killed_through("class Till: total = 0", "Till.total = total", "assert shop.Till.total == 7");
}

#[test]
fn a_nested_container_carries_a_kill() {
    is_killed_through(
        "BOOK = {'rows': [[0]]}",
        "BOOK['rows'][0][0] = total",
        "assert shop.BOOK['rows'] == [[7]]",
    );
}

#[test]
fn the_environment_carries_a_kill() {
    is_killed_through("import os", "os.environ['TOTAL'] = str(total)", "assert os.environ['TOTAL'] == '7'");
}

#[test]
fn a_file_carries_a_kill() {
    is_killed_through(
        "import pathlib",
        "pathlib.Path('total').write_text(str(total))",
        "assert open('total').read() == '7'",
    );
}

#[test]
fn another_packages_state_carries_a_kill() {
    let check = "import mimetypes; assert mimetypes.types_map['.shop'] == '7'";
    is_killed_through("import mimetypes", "mimetypes.types_map['.shop'] = str(total)", check);
}

#[test]
fn state_that_only_the_mutant_writes_carries_a_kill() {
    is_killed_through("ERRORS = []", "total == 7 or ERRORS.append(total)", "assert not shop.ERRORS");
}

#[test]
fn a_wide_fixture_that_only_the_mutant_changes_carries_a_kill() {
    let tests = "import pytest, shop\n@pytest.fixture(scope='module')\ndef basket():\n    return []\n\
                 def test_first(basket):\n    shop.fill(basket, 3)\ndef test_second(basket):\n    assert not basket\n";
    let project = Project::with(&[
        ("shop.py", "def fill(basket, n):\n    if n > 3:\n        basket.append(n)\n"),
        ("test_shop.py", tests),
        PADDING,
    ]);
    assert_eq!(project.verdict(&project.run(&[]), "shop.py", 2, "if n >= 3:"), Verdict::Killed);
}

#[test]
fn an_earlier_tests_state_can_save_a_mutant() {
    let source = "RATES = [0]\ndef fee(n):\n    return n * RATES[0]\n";
    let tests = "import shop\ndef test_first():\n    shop.RATES[0] = 1\ndef test_second():\n    assert shop.fee(0) == 0\n";
    let project = Project::with(&[("shop.py", source), ("test_shop.py", tests), PADDING]);
    assert_eq!(project.verdict(&project.run(&[]), "shop.py", 3, "return n / RATES[0]"), Verdict::Survived);
}

fn padded(case: &str) {
    check_case_with(case, |project| project.write(PADDING.0, PADDING.1));
}

#[test]
fn a_cache_carries_a_kill() {
    padded("harness/lru-cache");
}

#[test]
fn a_session_fixture_carries_a_kill() {
    padded("harness/session-fixture");
}

#[test]
fn a_test_that_needs_an_earlier_one_still_kills() {
    padded("harness/order-dependent");
}

#[test]
fn a_thread_started_at_import_gets_the_mutant() {
    padded("harness/thread-pool-at-import");
}

#[test]
fn a_child_interpreter_gets_the_mutant() {
    padded("harness/subprocess-only");
}
